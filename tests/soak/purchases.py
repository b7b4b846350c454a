"""Purchases go from an outbox to `once=` Steps on runners that are killed; and the promises about them."""

import json
import random
import signal
import sys
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psycopg
import sqlalchemy as sql

from argyll.local.process import Process
from argyll.sdk import outbox
from tests.soak import bookkeeping
from tests.support import clean_environ

_STEPS = ("debit", "allot", "confirm")
_MOST_FAULTS = 60  # each has a runner start again, which takes a second of a core
_LEAST_BURST = 12
_CALM_SECONDS = 90


class Runner(Process):
    def __init__(self, name, log, environ):
        super().__init__(name, log)
        self._environ = environ

    def start(self):
        command = [sys.executable, "-m", bookkeeping.__name__]
        self._spawn(command, cwd=Path(__file__).parents[2], env=self._environ)


@dataclass
class Books:
    """All that is known of the purchases once nothing moves any more."""

    committed: set
    flows: dict  # by purchase, their summaries
    entries: dict  # by purchase: each one's id, Step, and the id of what it undoes
    rows_left: int  # in the outbox, or among its Trigger's failures


class Purchases:
    """The application's database is on the engine's server, so it crashes with that."""

    def __init__(self, stack, api, workers, webs, seed):
        self.totals = Counter()
        self._api, self._dice = api, random.Random(seed)
        with psycopg.connect(stack.database_url, autocommit=True) as connection:
            connection.execute("CREATE DATABASE books")
        secret = {"ARGYLL_SECRET_BOOKS": stack.processes["postgres"].url_of("books")}
        url = bookkeeping.url_of(*secret.values())
        self._database = sql.create_engine(url, poolclass=sql.NullPool)
        bookkeeping.metadata.create_all(self._database)
        trigger = {"id": "books", "outbox": {"database": "${ARGYLL_SECRET_BOOKS}"}}
        api.register(*bookkeeping.service(url).definitions(), triggers=[trigger])
        for name in workers:
            stack.kill(name)
            stack.start("worker", name, **secret)
        self._runners = []
        for number, web in enumerate(webs, 1):
            name, environ = f"runner-{number}", clean_environ(ARGYLL_URL=stack.url_of(web), **secret)
            stack.processes[name] = runner = Runner(name, stack.folder / f"{name}.log", environ)
            self._runners.append(runner)
            runner.start()

    def run(self, count, is_due, done):
        """Writes them in bursts, each once `is_due` says so of its share, and breaks a runner in each."""
        size = max(count // _MOST_FAULTS, _LEAST_BURST)
        for first in range(0, count, size):
            while not is_due(first / count):
                if done.wait(0.2) and not is_due(first / count):
                    return
            before = self._count("entry")
            for n in range(first, min(first + size, count)):
                self._buy(n)
            deadline = time.monotonic() + 10
            while self._count("entry") == before and time.monotonic() < deadline:
                time.sleep(0.05)
            time.sleep(self._dice.uniform(0, 0.2))
            self._break(self._dice.choice(self._runners))

    def books(self):
        deadline = time.monotonic() + _CALM_SECONDS
        while time.monotonic() < deadline and (
            self._count("argyll_outbox") or self._flows(statuses="active")
        ):
            time.sleep(0.5)
        flows, entries = defaultdict(list), defaultdict(list)
        for flow in self._flows():
            flows[int(flow["tags"][0].removeprefix("purchase-"))].append(flow)
            self.totals[f"Flows that {flow['status']}"] += 1
        with self._database.connect() as connection:
            committed = set(connection.scalars(bookkeeping.purchases.select()))
            for id, purchase, step, undoes in connection.execute(bookkeeping.entries.select()):
                entries[purchase].append((id, step, undoes))
            for status in connection.scalars(sql.text("SELECT status FROM argyll_receipt")):
                self.totals[f"receipts {status}"] += 1
        failures = self._api.read("/engine/triggers/books").get("failures", 0)
        return Books(committed, flows, entries, self._count("argyll_outbox") + failures)

    def _buy(self, n):
        """If the database is down, only its table can tell afterwards whether this was committed."""
        start = {"goals": ["confirm"], "inputs": {"purchase": n}, "tags": [f"purchase-{n}"]}
        with suppress(sql.exc.OperationalError), self._database.connect() as connection:
            connection.execute(bookkeeping.purchases.insert().values(n=n))
            if n % 2:
                outbox.start(connection, **start)
            else:  # its Flow has no id but the one that the row gives it
                connection.exec_driver_sql(
                    "INSERT INTO argyll_outbox (body) VALUES (%s)", (json.dumps({"start": start}),)
                )
            connection.rollback() if n % 7 == 0 else connection.commit()

    def _break(self, runner):
        runner.check()
        fault = self._dice.choice(["killed", "killed", "killed", "frozen"]) if self.totals else "killed"
        self.totals[f"runners {fault}"] += 1
        if fault == "frozen":
            runner.send(signal.SIGSTOP)
            time.sleep(4)
            runner.send(signal.SIGCONT)
        else:
            runner.crash()
            runner.start()

    def _count(self, table):
        with suppress(sql.exc.OperationalError), self._database.connect() as connection:
            return connection.scalar(sql.text(f"SELECT count(*) FROM {table}"))
        return -1

    def _flows(self, **query):
        found = []
        while True:
            page = self._api.read("/engine/flows", goals="confirm", limit=1000, **query)
            found += page["flows"]
            if not page.get("next_cursor"):
                return found
            query["cursor"] = page["next_cursor"]


def each_committed_purchase_has_one_flow_and_no_other_has_any(books):
    for n in books.committed | books.flows.keys():
        if (count := len(books.flows.get(n, ()))) != (n in books.committed):
            yield f"purchase {n} has {count} Flows, and was {'' if n in books.committed else 'not '}committed"
    if books.rows_left:
        yield f"{books.rows_left} rows of the outbox never took effect"


def the_entries_are_exactly_what_the_flows_say(books):
    for n in books.flows.keys() | books.entries.keys():
        entries = books.entries.get(n, ())
        done = [(id, step) for id, step, undoes in entries if not undoes]
        undone = [(undoes, step) for _, step, undoes in entries if undoes]
        steps = Counter(step for _, step in done)
        if any(flow["status"] == "completed" for flow in books.flows.get(n, ())):
            if steps != Counter(_STEPS) or undone:
                yield f"purchase {n} completed, but its entries are {entries}"
        elif sorted(done) != sorted(undone) or steps - Counter(_STEPS):
            yield f"purchase {n} did not complete, but its entries are {entries}"


def each_flow_ends_for_a_cause_and_needs_nobody(books):
    for n, flows in books.flows.items():
        for flow in flows:
            usual = ("failed", "confirm") if bookkeeping.is_refused(n) else ("completed", None)
            if (flow["status"], flow.get("failed_step")) not in (usual, ("failed", "allot")):
                yield f"purchase {n} is {flow['status']} with no cause: {flow.get('error')}"
            if flow["attention"]:
                yield f"purchase {n} needs attention"


def breaches(books):
    yield from each_committed_purchase_has_one_flow_and_no_other_has_any(books)
    yield from the_entries_are_exactly_what_the_flows_say(books)
    yield from each_flow_ends_for_a_cause_and_needs_nobody(books)
