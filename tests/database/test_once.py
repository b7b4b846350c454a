"""`once=` with SQLAlchemy, on Postgres and on SQLite."""

import asyncio
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
import sqlalchemy as sql
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine
from sqlalchemy.orm import Session, scoped_session, sessionmaker

from argyll.sdk import Call, DefinitionError, Fail, Service, step
from argyll.sdk.sqlalchemy import prune_receipts
from argyll.testing import Sandbox, rehearse
from tests.database.shop import Hold, Served, Shop


def reserving(sessions, then=lambda session: None, **options):
    """The Step, and the list of what has run."""
    ran = []

    @step(output="hold_id", once=sessions, **options)
    def reserve(sku: str, session: Session) -> int:
        ran.append("reserve")
        session.add(hold := Hold(sku=sku))
        session.flush()
        return then(session) or hold.id

    @reserve.compensator
    def release(hold_id: int, session: Session, call: Call) -> None:
        ran.append(("release", hold_id, call.in_doubt))
        session.delete(session.get_one(Hold, hold_id))

    return reserve, ran


def raising(error):
    def then(session):
        raise error

    return then


@step
def ship(hold_id: int) -> None:
    raise Fail("no carrier")


def test_a_repeat_gets_the_stored_result_without_running(shop):
    reserve, ran = reserving(shop.sessions)
    served = Served(reserve)
    assert served.invoke(sku="A") == served.invoke(attempt=2, sku="A") == (200, {"hold_id": 1})
    assert served.invoke("other", sku="A") == (200, {"hold_id": 2})
    assert (ran, shop.held) == (["reserve"] * 2, ["A", "A"])


def test_simultaneous_repeats_run_once_and_so_do_their_undos(shop):
    reserve, ran = reserving(shop.sessions, lambda _: time.sleep(0.2))
    served = Served(reserve)
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(lambda _: served.invoke(sku="A"), range(6))) == [(200, {"hold_id": 1})] * 6
        assert list(pool.map(lambda _: served.undo(), range(6))) == [(200, {})] * 6
    assert (ran, shop.held) == (["reserve", ("release", 1, False)], [])


def test_an_undo_waits_for_an_invocation_that_is_under_way(shop):
    reserve, ran = reserving(
        shop.sessions, lambda _: undos.append(pool.submit(served.undo)) or time.sleep(0.2)
    )
    served, undos = Served(reserve), []
    with ThreadPoolExecutor(1) as pool:
        assert served.invoke(sku="A")[0] == undos[0].result()[0] == 200
    assert (ran, shop.held) == (["reserve", ("release", 1, False)], [])


def test_an_undo_that_comes_first_does_not_run_and_the_work_is_refused(shop):
    reserve, ran = reserving(shop.sessions)
    served = Served(reserve)
    assert served.undo() == served.undo() == (200, {})
    assert served.invoke(sku="A") == (422, "this work was refused before, so it is not done now")
    assert (ran, shop.held) == ([], [])


def test_work_that_was_undone_is_not_reported_as_done(shop):
    served = Served(reserving(shop.sessions)[0])
    served.invoke(sku="A")
    served.undo(in_doubt=False, hold_id=1)
    assert (served.invoke(sku="A")[0], served.undo(in_doubt=False), shop.held) == (422, (200, {}), [])


def test_a_success_with_no_receipt_is_never_taken_as_undone(shop):
    """As when a Step gets once= while Flows are under way."""
    reserve, ran = reserving(shop.sessions)
    for _ in range(2):
        status, error = Served(reserve).undo(in_doubt=False, hold_id=1)
        assert (status, "no receipt" in error, ran) == (422, True, [])


def commit_and_raise(session):
    session.commit()
    raise OSError("after its own commit")


@pytest.mark.parametrize(
    ("then", "status", "error"),
    [
        (raising(OSError("down")), 500, "down"),
        (raising(Fail("sold out")), 422, "sold out"),
        (commit_and_raise, 500, "after its own commit"),
        (lambda session: session.connection().commit(), 500, "use the session's commit"),
        (lambda session: session.connection().rollback(), 500, "is inactive"),
        (lambda session: "no number", 500, "doesn't fit the return type"),
        (lambda session: object(), 500, "doesn't fit the return type"),
        (lambda session: session.add(Hold(sku=None)), 500, "IntegrityError"),
    ],
)
@pytest.mark.filterwarnings("ignore::sqlalchemy.exc.SAWarning")
def test_a_function_that_does_not_succeed_leaves_nothing(shop, then, status, error):
    answer = Served(reserving(shop.sessions, then)[0]).invoke(sku="A")
    assert (answer[0], error in answer[1]) == (status, True), answer
    assert Served(reserving(shop.sessions)[0]).invoke(sku="B")[0] == 200
    assert shop.held == ["B"]


def test_a_function_may_commit_roll_back_and_close_its_session_as_it_always_has(shop):
    @step(once=shop.sessions)
    def reserve(session: Session) -> None:
        with session.begin():
            session.add(Hold(sku="A"))
        session.add(Hold(sku="dropped"))
        session.flush()
        session.rollback()
        session.add(Hold(sku="B"))
        session.commit()
        session.close()
        assert shop.held == []
        session.add(Hold(sku="C"))

    assert Served(reserve).invoke() == Served(reserve).invoke() == (200, {})
    assert shop.held == ["A", "B", "C"]


def test_a_slow_attempt_can_not_commit_after_a_later_one_has_failed_for_good(shop):
    assert Served(reserving(shop.sessions, raising(Fail("sold out")))[0]).invoke(attempt=2, sku="A")[0] == 422
    assert (Served(reserving(shop.sessions)[0]).invoke(attempt=1, sku="A")[0], shop.held) == (422, [])


def test_a_token_that_comes_again_with_other_inputs_does_not_get_the_old_result(shop):
    served = Served(reserving(shop.sessions)[0])
    served.invoke(sku="A")
    assert served.invoke(sku="B") == (422, "this work was done before, with other inputs")


def test_a_compensator_that_raises_is_rolled_back_and_runs_again(shop):
    errors = [OSError("down")]

    @step(once=shop.sessions)
    def reserve(session: Session) -> None:
        session.add(Hold(sku="A"))

    @reserve.compensator
    def release(session: Session) -> None:
        session.execute(sql.delete(Hold))
        if errors:
            raise errors.pop()

    served = Served(reserve)
    served.invoke()
    assert (served.undo()[0], shop.held) == (500, ["A"])
    assert (served.undo()[0], shop.held) == (200, [])


def test_pruned_work_is_neither_done_again_nor_taken_as_not_done(shop):
    reserve, ran = reserving(shop.sessions)
    served = Served(reserve)
    served.invoke(sku="A")
    with shop.sessions.begin() as session:
        assert prune_receipts(session, timedelta(hours=1)) == 0
        assert prune_receipts(session, 0) == 1
    assert shop.column("SELECT outputs FROM argyll_receipt WHERE token = 't'") == [None]
    assert served.invoke(sku="A")[0] == 500  # a 422 would end the doubt
    assert (served.undo()[0], ran, shop.held) == (422, ["reserve"], ["A"])


def test_a_sensitive_result_can_not_be_read_from_the_table(shop):
    def defined(**options):
        @step(output="code", once=shop.sessions, **options)
        def issue(card: str, session: Session) -> str:
            return f"gift-{time.time_ns()}"

        return Served(issue)

    first = defined(sensitive="code").invoke("the-token", card="4242424242")
    with shop.engine.connect() as connection:
        stored = str(connection.execute(sql.text("SELECT * FROM argyll_receipt")).one())
    assert [each for each in ("gift-", "4242424242", "the-token") if each in stored] == []
    assert defined().invoke("the-token", card="4242424242") == first


def test_a_missing_table_is_named_with_its_remedy(shop):
    with shop.engine.begin() as connection:
        connection.execute(sql.text("DROP TABLE argyll_receipt"))
    status, error = Served(reserving(shop.sessions)[0]).invoke(sku="A")
    assert (status, "no table argyll_receipt" in error, "add_tables" in error) == (500, True, True)


def test_an_engine_in_autocommit_never_commits_half(shop):
    engine = sql.create_engine(shop.engine.url, isolation_level="AUTOCOMMIT", poolclass=sql.NullPool)
    assert Served(reserving(sessionmaker(engine), raising(OSError()))[0]).invoke(sku="A")[0] == 500
    assert (shop.held, shop.column("SELECT token FROM argyll_receipt")) == ([], [])


def test_a_session_with_binds_stays_in_the_receipts_transaction(shop, tmp_path):
    same = sessionmaker(shop.engine, binds={Hold: shop.engine})
    assert (Served(reserving(same, commit_and_raise)[0]).invoke(sku="A")[0], shop.held) == (500, [])
    with Shop(f"sqlite:///{tmp_path}/other.db") as other:
        split = sessionmaker(shop.engine, binds={Hold: other.engine})
        assert "only the database that has the receipt" in Served(reserving(split)[0]).invoke(sku="A")[1]


def test_doubt_needs_no_person_and_a_retry_of_the_flow_does_the_work_anew(shop):
    errors = [OSError("down")] * 2

    def then(session):
        if errors:
            raise errors.pop()

    sandbox = Sandbox(Service(reserving(shop.sessions, then, retries=1, backoff=2 * 86400)[0]))
    flow = sandbox.run("reserve", {"sku": "A"})
    assert (flow.status, flow.attention, errors, shop.held) == ("failed", [], [], [])
    assert (sandbox.wait(sandbox.retry(flow.id)).status, shop.held) == ("completed", ["A"])


def test_two_sandboxes_with_one_database_share_no_receipt(shop):
    for _ in range(2):
        Sandbox(Service(reserving(shop.sessions)[0])).run("reserve", {"sku": "A"}, id="order-1")
    assert shop.held == ["A", "A"]


def test_a_stubbed_step_is_undone_with_no_receipt(shop):
    sandbox = Sandbox(Service(reserving(shop.sessions)[0], ship))
    sandbox.stub("reserve", {"hold_id": 7})
    assert sandbox.run("ship", {"sku": "A"}).attention == []


def test_it_comes_through_a_rehearsal(shop):
    def check(flow):
        assert shop.held == [] or flow.attention

    def reset():
        with shop.sessions.begin() as session:
            session.execute(sql.delete(Hold))

    rehearse(Service(reserving(shop.sessions)[0], ship), "ship", {"sku": "A"}, check=check, reset=reset)
    assert set(shop.column("SELECT status FROM argyll_receipt")) >= {"undone", "refused"}


@pytest.mark.parametrize("driver", ["postgresql+psycopg", "postgresql+asyncpg", "sqlite+aiosqlite"])
def test_an_async_def_is_run_and_undone_once_on_any_loop(driver, request, tmp_path):
    url = sql.make_url(
        f"sqlite:///{tmp_path}/shop.db"
        if "sqlite" in driver
        else request.getfixturevalue("empty_database_url").replace("postgresql:", "postgresql+psycopg:")
    )
    engine = create_async_engine(url.set(drivername=driver))

    @step(output="hold_id", once=async_sessionmaker(engine, expire_on_commit=False))
    async def reserve(sku: str, session: AsyncSession) -> int:
        session.add(hold := Hold(sku=sku))
        await session.commit()
        await asyncio.sleep(10 if sku == "slow" else 0.05)
        return hold.id

    @reserve.compensator
    async def release(hold_id: int, session: AsyncSession) -> None:
        await session.delete(await session.get_one(Hold, hold_id))

    async def on_the_apps_loop():
        def begin(token, sku):
            return reserve._actions["invoke"].begin({"sku": sku}, Call(token))

        with pytest.raises(TimeoutError):
            await asyncio.wait_for(begin("cancelled", "slow"), 0.2)
        first, *repeats = await asyncio.gather(*(begin("many", "C") for _ in range(4)))
        assert repeats == [first] * 3
        await engine.dispose()

    with Shop(url) as shop:
        served = Served(reserve)
        assert served.invoke(sku="A") == served.invoke(sku="A") == (200, {"hold_id": 1})
        assert Sandbox(Service(reserve, ship)).run("ship", {"sku": "B"}).attention == []
        asyncio.run(on_the_apps_loop())
        assert shop.held == ["A", "C"]


def plain(session: Session) -> None: ...
async def coroutine(session: Session) -> None: ...
def wants_async(session: AsyncSession) -> None: ...
def sessionless(sku: str) -> None: ...
def with_call(session: Session, call: Call) -> None: ...


@pytest.mark.parametrize(
    ("function", "options", "error"),
    [
        (plain, {}, "needs once="),
        (plain, {"once": "default"}, "needs once= with a sessionmaker"),
        (plain, {"once": None}, "not a NoneType"),
        (plain, {"once": Session()}, "not a Session"),
        (plain, {"once": scoped_session(sessionmaker())}, "not a scoped_session"),
        (plain, {"once": async_sessionmaker()}, "must be AsyncSession"),
        (wants_async, {"once": async_sessionmaker()}, "must be an async def"),
        (coroutine, {"once": sessionmaker()}, "needs an async_sessionmaker"),
        (sessionless, {"once": sessionmaker()}, "needs a parameter of type Session"),
        (plain, {"once": sessionmaker(), "pure": True}, "can't be pure"),
        (with_call, {"once": sessionmaker(), "mode": "async"}, "can't have mode"),
    ],
)
def test_what_could_not_be_done_once_is_refused_where_it_is_defined(function, options, error):
    with pytest.raises(DefinitionError, match=error):
        step(function, **options)


def test_the_sdk_loads_neither_library_until_it_is_used():
    program = "import sys, argyll.sdk.outbox; print({'sqlalchemy', 'django'} & set(sys.modules))"
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stdout == "set()\n"


@pytest.mark.parametrize("on_a_runner", [True, False])
@pytest.mark.parametrize(("options", "in_doubt"), [({}, False), ({"key_lifetime": 3600}, True)])
def test_an_error_that_was_rolled_back_leaves_no_doubt(shop, client, on_a_runner, options, in_doubt):
    @step(once=shop.sessions, retries=0, **options)
    def reserve(session: Session) -> None:
        session.add(Hold(sku=None))

    service = Service(reserve)
    with service.working(client=client) if on_a_runner else service.serving(client=client):
        flow = client.run(reserve)
    [item] = flow.executions["reserve"].work_items.values()
    assert (item.code, item.in_doubt) == ("gave_up", in_doubt)


def test_an_error_in_the_commit_leaves_doubt(shop):
    @step(once=shop.sessions)
    def reserve(session: Session) -> None:
        session.add(Hold(sku="A"))

    sql.event.listen(shop.engine, "commit", raising(OSError("the connection was lost")))
    assert Served(reserve).invoke()[0] == 500


@pytest.mark.parametrize("has_compensator", [True, False])
def test_a_flow_that_was_refused_after_an_error_can_be_retried(shop, has_compensator):
    errors = [OSError("down"), Fail("sold out")]

    @step(once=shop.sessions)
    def reserve(session: Session) -> None:
        if errors:
            raise errors.pop(0)
        session.add(Hold(sku="A"))

    def release() -> None: ...

    if has_compensator:
        reserve.compensator(release)
    engine = Sandbox(Service(reserve))
    assert (first := engine.run(reserve)).code == "refused"
    assert (engine.wait(engine.retry(first.id)).status, shop.held) == ("completed", ["A"])


def test_a_database_error_shows_no_sensitive_input(shop, client):
    @step(once=shop.sessions, sensitive=["card"], retries=0)
    def reserve(card: str, session: Session) -> None:
        session.add_all([Hold(id=1, sku=card), Hold(id=1, sku=card * 30)])

    with Service(reserve).working(client=client):
        flow = client.run(reserve, {"card": "4000056655665556"})
    shown = str([flow.to_json(), [each.to_json() for each in client.events(flow.id)]])
    assert ("IntegrityError" in shown, "56655665" in shown) == (True, False)
