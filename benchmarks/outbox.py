"""From an application's commit to its Flow's start, and the cost of an outbox that is empty or full."""

import random
import time

import psycopg
import sqlalchemy as sql

from argyll.sdk import outbox
from argyll.sdk.sqlalchemy import add_tables
from benchmarks.workload import spread
from tests.support import Stack, until

_COMMITS = 100
_BACKLOG = 3000
_STEP = {"id": "note", "type": "script", "script": {"language": "argyll", "script": "{}"}}


def main(seconds: float) -> None:
    with Stack("web", HEALTH_INTERVAL=None) as stack, stack.connect(autocommit=True) as engine:
        engine.execute("CREATE DATABASE shop")
        url = stack.processes["postgres"].url_of("shop")
        add_tables(tables := sql.MetaData())
        tables.create_all(sql.create_engine(url.replace("://", "+psycopg://"), poolclass=sql.NullPool))
        stack.start("worker", ARGYLL_SECRET_SHOP=url)
        until(lambda: stack.api.read("/engine/cluster")["nodes"])

        def idle_share() -> float:
            before = stack.cpu_seconds("worker", "postgres")
            time.sleep(seconds)
            return (stack.cpu_seconds("worker", "postgres") - before) / seconds

        def await_flows(count: int, pause: float) -> None:
            while engine.execute("SELECT count(*) FROM flow_state").fetchone()[0] < count:
                time.sleep(pause)

        without = idle_share()
        stack.api.register(_STEP, triggers=[{"id": "shop", "outbox": {"database": "${ARGYLL_SECRET_SHOP}"}}])
        with psycopg.connect(url) as app:
            delays = []
            for count in range(1, _COMMITS + 2):
                time.sleep(random.uniform(0.02, 0.1))
                outbox.start(app, "note")
                app.commit()
                committed = time.monotonic()
                await_flows(count, 0.001)
                delays.append(1000 * (time.monotonic() - committed))
            print(f"From the application's commit to the Flow's: {spread(delays[1:], 0)} ms")
            print(f"An empty outbox costs the worker and Postgres {idle_share() - without:.1%} of a core")
            for _ in range(_BACKLOG):
                outbox.start(app, "note")
            app.commit()
            committed = time.monotonic()
            await_flows(len(delays) + _BACKLOG, 0.05)
            print(f"{_BACKLOG:,} rows go at {_BACKLOG / (time.monotonic() - committed):.0f} a second")
