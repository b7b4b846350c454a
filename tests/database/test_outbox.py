"""Writing to the outbox through each kind of connection, and the rules for its rows, in a Sandbox."""

import asyncio

import psycopg
import pytest
import sqlalchemy as sql
from opentelemetry import trace
from psycopg.rows import dict_row
from sqlalchemy.ext.asyncio import AsyncSession, create_async_engine
from sqlalchemy.orm import scoped_session

from argyll.engine import triggers
from argyll.sdk import ArgyllError, EngineError, Service, outbox, step, wait_for
from argyll.testing import Sandbox
from tests.database.shop import Shop

TRIGGER = {"id": "shop", "outbox": {"database": "${ARGYLL_SECRET_SHOP_DB}"}}
ODD = "it's 100% :odd\0\ud800"


@step(output="shipped", pure=True)
def ship(order: str) -> str:
    return order


@pytest.fixture
def sandbox():
    return Sandbox(Service(ship, wait_for("paid", "{order}", outputs={"amount": int})))


def insert(shop, *bodies):
    with shop.engine.begin() as connection:
        for body in bodies:
            connection.execute(sql.text("INSERT INTO argyll_outbox (body) VALUES (:body)"), {"body": body})


def left(shop):
    return shop.column("SELECT body FROM argyll_outbox")


def test_a_flow_starts_if_and_only_if_the_transaction_commits(shop, sandbox):
    with shop.sessions() as session:
        outbox.start(session, "ship", {"order": "rolled back"})
        session.rollback()
        flow_id = outbox.start(session, "ship", {"order": ODD}, tags=["a"])
        session.commit()
    assert (sandbox.drain(shop.sessions), sandbox.drain(shop.sessions), left(shop)) == (1, 0, [])
    assert [(each.id, each.tags) for each in sandbox.flows()] == [(flow_id, ["a"])]
    assert sandbox.state(flow_id).result == {"shipped": ODD}


def test_the_rows_of_one_transaction_keep_their_order(shop, sandbox):
    with shop.engine.connect() as connection:
        flow_id = outbox.start(connection, "paid", {"order": "1"}, id="mine")
        first, *_ = [outbox.signal(connection, "paid", "1", {"amount": amount}) for amount in range(20)]
        connection.commit()
        sandbox.drain(connection)
    assert (flow_id, sandbox.state("mine").result) == ("mine", {"amount": 0})
    assert sandbox.signal_state(first).status == "used"


def test_every_kind_of_postgres_connection_is_taken(empty_database_url, sandbox):
    url = sql.make_url(empty_database_url)

    async def write():
        async with await psycopg.AsyncConnection.connect(empty_database_url) as connection:
            await outbox.astart(connection, "paid", {"order": "1"}, id="waits")
            with pytest.raises(TypeError, match="given AsyncConnection"):
                outbox.start(connection, "ship")
        engine = create_async_engine(url.set(drivername="postgresql+asyncpg"), poolclass=sql.NullPool)
        async with AsyncSession(engine) as session, session.begin():
            await outbox.asignal(session, "paid", "1", {"amount": 5}, ttl=60)

    with Shop(url.set(drivername="postgresql+psycopg")) as shop:
        asyncio.run(write())
        outbox.start(scoped := scoped_session(shop.sessions), "ship", {"order": "2"})
        scoped.commit()
        with psycopg.connect(empty_database_url, row_factory=dict_row) as connection:
            outbox.start(connection, "ship", {"order": "3"})
            assert sandbox.drain(connection) == 4
    assert sandbox.state("waits").result == {"amount": 5}


def test_what_has_no_transaction_or_no_json_form_is_refused_at_once(shop):
    for unfit in (shop.engine, shop.sessions):
        with pytest.raises(TypeError, match="the connection that has your transaction"):
            outbox.start(unfit, "ship")
    with shop.sessions() as session:
        with pytest.raises(ArgyllError, match="can't be sent as JSON"):
            outbox.start(session, "ship", {"order": object()})
        session.execute(sql.text("DROP TABLE argyll_outbox"))
        with pytest.raises(ArgyllError, match="no table argyll_outbox"):
            outbox.start(session, "ship")


def test_with_no_trigger_a_row_that_fails_raises_and_stays(shop, sandbox):
    insert(shop, '{"start": {"goals": ["shp"]}}')
    with pytest.raises(ArgyllError, match=r"the row was refused.*shp"):
        sandbox.drain(shop.sessions)
    assert len(left(shop)) == 1


def test_a_failed_row_never_expires_and_a_script_can_mend_it(shop, sandbox):
    sandbox.apply(triggers=[TRIGGER])
    insert(shop, "not JSON", '"17"')
    assert (sandbox.drain(shop.sessions), left(shop)) == (2, [])
    sandbox.advance(days=400)
    sandbox._memory.retention.expire(1000)
    errors = sorted(each.error[:32] for each in sandbox.triggers.failures("shop"))
    assert errors == ["the row was refused: it: must be", "the row's body is not valid JSON"]
    assert sandbox.triggers.replay("shop").failed == 2
    with pytest.raises(EngineError, match="the only copy of 2 failed rows"):
        sandbox.triggers.delete("shop")
    script = {"language": "argyll", "script": '{start: {goals: ["ship"], inputs: {order: body}}}'}
    sandbox.apply(triggers=[TRIGGER | {"script": script}])
    assert sandbox.triggers.replay("shop").replayed == 2
    assert {sandbox.state(each.id).result["shipped"] for each in sandbox.flows()} == {"not JSON", "17"}


def test_a_row_stays_in_the_table_when_the_failures_are_full(shop, sandbox, monkeypatch):
    monkeypatch.setattr(triggers, "MOST_FAILURES", 1)
    sandbox.apply(triggers=[TRIGGER])
    insert(shop, "1", "1", '{"start": {"goals": ["ship"], "inputs": {"order": "1"}}}')
    with pytest.raises(ArgyllError, match="not kept for a replay"):
        sandbox.drain(shop.sessions)
    assert (left(shop), len(list(sandbox.flows()))) == (["1"], 1)


@pytest.mark.parametrize(
    ("trigger", "error"),
    [
        (
            {"id": "other", "outbox": {"database": "postgresql://me:hunter2@db/shop"}},
            "must name an environment",
        ),
        (TRIGGER | {"id": "other"}, "read by the Trigger 'shop' already"),
        (TRIGGER | {"events": {"types": ["flow_failed"]}}, "only one"),
        ({"id": "other", "events": {"types": ["flow_failed"]}}, "script.* is required"),
    ],
)
def test_a_trigger_that_could_not_work_is_refused(sandbox, trigger, error):
    sandbox.apply(triggers=[TRIGGER])
    with pytest.raises(EngineError, match=error) as refused:
        sandbox.apply(triggers=[trigger])
    assert "hunter2" not in str(refused.value)


def test_a_flow_joins_the_trace_of_the_transaction_that_started_it(shop, sandbox):
    span = trace.NonRecordingSpan(
        trace.SpanContext(0xABC, 1, is_remote=False, trace_flags=trace.TraceFlags(1))
    )
    with trace.use_span(span), shop.sessions.begin() as session:
        flow_id = outbox.start(session, "ship", {"order": "A"})
        outbox.signal(session, "paid", "A")
    insert(shop, '{"start": {"goals": ["ship"], "inputs": {"order": "B"}}, "traceparent": 7}')
    assert sandbox.drain(shop.sessions) == 3
    [call] = [each for each in sandbox.calls if each.flow_id == flow_id]
    assert call.request.headers["traceparent"].startswith(f"00-{0xABC:032x}-")
