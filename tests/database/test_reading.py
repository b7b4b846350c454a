"""Real workers that read an application's Postgres."""

import json
from contextlib import closing

import psycopg
import pytest
from click.testing import CliRunner

from argyll.cli import main
from argyll.model.definitions.triggers import OutboxTrouble
from argyll.sdk import outbox
from argyll.store.postgres import outbox as reading
from argyll.store.postgres.outbox import PostgresOutbox
from tests.support import Stack, until
from tests.support.proxy import PostgresProxy

TABLE = """
    CREATE TABLE argyll_outbox (
        id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
        body text NOT NULL,
        created_at timestamptz NOT NULL DEFAULT now())
"""
OURS = (
    "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'argyll'"
)


@pytest.fixture
def app(empty_database_url):
    with psycopg.connect(empty_database_url, autocommit=True) as connection:
        yield connection


def value(app, query):
    return app.execute(query).fetchone()[0]


def test_rows_take_effect_once_through_trouble_and_crashes(app, empty_database_url, service):
    def last_error(id="shop"):
        return stack.api.read(f"/engine/triggers/{id}").get("last_error", "")

    def is_empty():
        assert value(app, OURS) <= 2
        return not value(app, "SELECT count(*) FROM argyll_outbox")

    with Stack(ARGYLL_SECRET_SHOP_DB=empty_database_url, MAX_BODY_BYTES=100_000) as stack:
        stack.start("worker", "worker-2")
        triggers = [
            {"id": id, "outbox": {"database": f"${{ARGYLL_SECRET_{id.upper()}_DB}}"}} for id in ("shop", "x")
        ]
        stack.api.register(service.step("ship", needs=["order"]), triggers=triggers)
        until(lambda: "no table argyll_outbox" in last_error())
        until(lambda: "ARGYLL_SECRET_X_DB is not set" in last_error("x"))
        listed = CliRunner().invoke(main, ["triggers", "--url", stack.api.url], env={"COLUMNS": "300"}).output
        assert "the outbox in ${ARGYLL_SECRET_SHOP_DB}" in listed and "no table argyll_outbox" in listed
        app.execute(TABLE)
        until(lambda: not last_error())

        with app.transaction():
            app.execute("LOCK argyll_outbox")
            outbox.start(app, "ship", {"order": -1})
            until(lambda: "is locked" in last_error())
            assert stack.api.run("ship", order=-2)["status"] == "completed"
        until(lambda: is_empty() and not last_error())

        bodies = [[json.dumps({"start": {"goals": ["ship"], "inputs": {"order": n}}})] for n in range(600)]
        app.cursor().executemany("INSERT INTO argyll_outbox (body) VALUES (%s)", bodies)
        until(lambda: len(service.calls("/ship")) > 20)
        for name in ("worker", "worker-2"):
            stack.kill(name)
        stack.start("worker")
        until(is_empty)
        with stack.connect() as engine:
            assert value(engine, "SELECT count(*) FROM flow_state") == 602

        app.execute("INSERT INTO argyll_outbox (body) VALUES (repeat(' ', 100001)), ('{}')")
        behind = outbox.start(app, "ship", {"order": -3})
        until(lambda: "1 of its rows stay" in last_error() and "MAX_BODY_BYTES" in last_error())
        until(lambda: value(app, "SELECT count(*) FROM argyll_outbox") == 1)
        assert (stack.api.state(behind)["id"], stack.api.read("/engine/triggers/shop")["failures"]) == (
            behind,
            1,
        )

        stack.freeze("worker")
        until(lambda: not value(app, OURS))
        stack.thaw("worker")
        until(lambda: value(app, OURS))

        stack.api.register(triggers=[triggers[0] | {"script": {"language": "argyll", "script": "null"}}])
        assert stack.api.post("/engine/triggers/shop/replay", {}).json()["replayed"] == 1
        stack.api.empty_catalog()
        until(lambda: not value(app, OURS))


def test_a_locked_row_holds_up_no_other_and_a_read_is_bounded(app, empty_database_url):
    app.execute(TABLE)
    for order in range(3):
        outbox.start(app, "ship", {"order": order})
    with closing(PostgresOutbox(empty_database_url.replace("://", "+asyncpg://"))) as table:
        first, *others = [row.id for row in table.read(10, 1000, [])]
        assert [row.id for row in table.read(10, 200, [first])] == others
        assert [row.id for row in table.read(10, 10, [])] == [first]
        with app.transaction():
            app.execute("SELECT FROM argyll_outbox WHERE id = %s FOR UPDATE", [first])
            assert table.delete([first, *others]) == others


def test_a_database_that_does_not_answer_is_given_up(app, empty_database_url, monkeypatch):
    app.execute(TABLE)
    monkeypatch.setattr(reading, "_SILENCE_SECONDS", 0.3)
    with PostgresProxy(empty_database_url) as proxy, proxy.slowing("octet_length", 5):
        table = PostgresOutbox(proxy.url)
        with pytest.raises(OutboxTrouble, match="does not answer"):
            table.read(10, 1000, [])


def test_a_table_that_can_not_be_emptied_is_not_read(app, empty_database_url):
    app.execute(TABLE)
    app.execute(f"ALTER DATABASE {app.info.dbname} SET default_transaction_read_only = on")
    with pytest.raises(OutboxTrouble, match="read-only"):
        PostgresOutbox(empty_database_url).read(10, 1000, [])


@pytest.mark.parametrize(
    ("spoil", "error"),
    [
        (lambda url: f"{url}hunter2", "out of reach"),
        (lambda url: f"{url}?hunter2=1", "unknown option"),
        (lambda url: "sqlite:///hunter2.db", "postgresql://"),
    ],
)
def test_trouble_quotes_nothing_of_the_url(empty_database_url, spoil, error):
    with pytest.raises(OutboxTrouble, match=error) as trouble:
        PostgresOutbox(spoil(empty_database_url)).read(10, 1000, [])
    assert "hunter2" not in str(trouble.value)


def test_a_table_is_read_for_one_trigger_whatever_its_url(app, empty_database_url):
    app.execute(TABLE)
    outbox.start(app, "ship")
    other = PostgresOutbox(empty_database_url.replace("://", "+asyncpg://"), "other")
    with closing(PostgresOutbox(empty_database_url, "shop")) as first, closing(other):
        [row] = first.read(10, 1000, [])
        with pytest.raises(OutboxTrouble, match="another Trigger reads that table"):
            other.read(10, 1000, [])
        with closing(PostgresOutbox(empty_database_url, "shop")) as next_worker:
            assert next_worker.read(10, 1000, []) == [row]
        first.close()
        until(lambda: not value(app, OURS))
        assert other.read(10, 1000, []) == [row]
