import time
from contextlib import ExitStack, closing

import pytest
from msgspec.structs import replace

from argyll.calls import Caller, EventLoop
from argyll.engine.catalog import CatalogService
from argyll.engine.health import Health
from argyll.engine.live import Channel
from argyll.engine.worker.polls import Polls
from argyll.model.definitions.catalog import Bundle, Kind
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Step, StepType
from argyll.model.errors import NotFound
from argyll.model.events import CLUSTER
from argyll.model.flows.holds import Hold
from argyll.model.limits import Limits
from argyll.model.operations.health import HEALTHY, UNKNOWN, Details
from argyll.scripts import Scripts
from argyll.settings import load
from argyll.store.postgres.store import PostgresStore
from tests.support import problem, until
from tests.support.catalogs import flow_step, step

NEVER_AGAIN = 3_600_000


@pytest.fixture
def settings(database_url, redis_url):
    return load({"DATABASE_URL": database_url, "REDIS_URL": redis_url})


@pytest.fixture
def catalog(database):
    with closing(Scripts(Limits())) as scripts:
        yield CatalogService(PostgresStore(database), scripts, Limits(), lambda _: None)


@pytest.fixture
def health(database, catalog, settings):
    store = PostgresStore(database)
    with closing(Channel(settings.redis_url)) as live:
        yield Health(store, catalog, live.ping)


@pytest.fixture
def notices():
    return []


@pytest.fixture
def node(database, catalog, settings, notices, service):
    """Makes the polls of one more worker."""
    with ExitStack() as opened:

        def make(id="one", interval=1, **environ):
            loop, caller = EventLoop(), Caller(Limits(), environ)
            opened.callback(lambda: loop.close(caller.close()))
            polls = Polls(
                PostgresStore(database),
                catalog,
                loop,
                caller,
                notices.extend,
                replace(settings, health_interval=interval),
                id,
            )
            return opened.enter_context(closing(polls))

        yield make


def checked(id, url, headers=(), **fields):
    plain = step(id, **fields)
    return replace(plain, http=replace(plain.http, health=url, headers=headers))


def tick_until(condition, *nodes):
    def ticked():
        for polls in nodes:
            polls.tick(beat_seen=False)
        return condition()

    until(ticked, 5)


def changes(database):
    return [
        (event.data["step_id"], event.data["status"])
        for event in PostgresStore(database).events.read(CLUSTER, 0, None)
    ]


def test_a_step_is_held_while_its_url_fails_and_only_changes_are_recorded(
    node, catalog, health, service, database, notices
):
    charge = checked("charge", service.route("/up", {}))
    catalog.register(charge)
    polls = node()
    assert health.of_step("charge") == UNKNOWN

    tick_until(lambda: health.of_step("charge") == HEALTHY and len(service.calls("/up")) > 2, polls)
    for error in ("full", "it\0broke"):
        service.route("/up", problem(503, error))
        tick_until(lambda error=error: error in (health.of_step("charge").error or ""), polls)
    assert polls.failing == {Hold.for_health(charge.id, charge.http.health)}
    service.route("/up", {})
    tick_until(lambda: health.of_step("charge") == HEALTHY, polls)

    assert polls.failing == frozenset()
    assert changes(database) == [("charge", "healthy"), ("charge", "unhealthy"), ("charge", "healthy")]
    assert [notice.next_sequence for notice in notices] == [1, 2, 3]
    assert "full" in list(PostgresStore(database).events.read(CLUSTER, 0, None))[1].data["error"]


def test_steps_share_a_probe_only_when_url_and_headers_agree(node, catalog, health, service):
    url = service.route("/up")
    catalog.apply(Bundle((checked("a", url), checked("b", url), checked("c", url, (("X-Shop", "7"),)))))
    polls = node(interval=NEVER_AGAIN)

    tick_until(lambda: health.by_node()["one"] == dict.fromkeys("abc", HEALTHY), polls)

    assert sorted(call.headers.get("X-Shop", "") for call in service.calls("/up")) == ["", "7"]


def test_only_new_and_changed_steps_are_probed_before_their_time(node, catalog, health, service):
    catalog.apply(
        Bundle((checked("a", service.route("/a")), checked("b", service.route("/b", problem(503)))))
    )
    polls = node(interval=NEVER_AGAIN)
    tick_until(lambda: UNKNOWN not in health.by_node()["one"].values(), polls)

    catalog.replace(checked("b", service.route("/moved")))
    assert health.of_step("b") == UNKNOWN
    tick_until(lambda: health.of_step("b") == HEALTHY, polls)
    assert (polls.failing, len(service.calls("/a"))) == (frozenset(), 1)

    catalog.register(checked("c", service.url + "/a"))
    tick_until(lambda: health.of_step("c") == HEALTHY, polls)


def test_a_deleted_step_is_neither_held_nor_stored(node, catalog, health, service, database):
    catalog.register(checked("a", service.route("/a", problem(503))))
    polls = node()
    tick_until(lambda: health.of_step("a").error, polls)

    catalog.delete(Kind.STEP, "a")
    polls.tick(beat_seen=False)

    assert (polls.failing, database.rows("SELECT * FROM step_health")) == (frozenset(), [])
    with pytest.raises(NotFound, match="'a'"):
        health.of_step("a")


def test_a_hanging_url_delays_no_other_and_is_not_asked_twice_at_once(node, catalog, service):
    gate = service.gate()
    service.route("/hang", lambda _: gate.wait() and None)
    hanging = [checked(f"h{n}", f"{service.url}/hang/{n}") for n in range(40)]
    catalog.apply(Bundle((*hanging, checked("z", service.route("/quick")))))

    tick_until(
        lambda: len(service.calls("/quick")) >= 5 and len(service.calls("/hang")) >= 40, polls := node()
    )

    assert (len(service.calls("/hang")), polls.failing) == (40, frozenset())


def test_a_late_answer_from_an_earlier_url_is_not_believed(node, catalog, health, service):
    gate = service.gate()
    catalog.register(checked("a", service.route("/old", lambda _: gate.wait() and problem(503))))
    tick_until(lambda: service.calls("/old"), polls := node())
    catalog.replace(checked("a", service.route("/new", problem(500, "new"))))
    tick_until(lambda: health.of_step("a").error, polls)

    catalog.replace(checked("a", service.route("/newest")))
    polls.tick(beat_seen=False)
    gate.set()

    tick_until(lambda: len(service.calls("/newest")) >= 4, polls)
    assert (health.of_step("a"), polls.failing, len(service.calls("/old"))) == (HEALTHY, frozenset(), 1)


def test_the_worst_of_the_live_nodes_counts(node, catalog, health, service, database):
    url = service.route("/up", lambda call: problem(401) if call.headers["X-Key"] == "wrong" else {})
    catalog.register(checked("a", url, (("X-Key", "${ARGYLL_SECRET_KEY}"),)))
    good, bad = node("good", ARGYLL_SECRET_KEY="right"), node("bad", ARGYLL_SECRET_KEY="wrong")

    def seen():
        return {id: steps["a"].status for id, steps in health.by_node().items()}

    tick_until(lambda: seen() == {"good": "healthy", "bad": "unhealthy"}, good, bad)
    assert (health.of_step("a").status, len(good.failing), len(bad.failing)) == ("unhealthy", 0, 1)

    database.execute("UPDATE node SET last_seen = last_seen - 60000 WHERE id = 'bad'")
    assert (seen(), health.of_step("a")) == ({"good": "healthy"}, HEALTHY)
    good.close()
    good.tick(beat_seen=False)
    assert (health.cluster(), health.of_step("a")) == ({}, UNKNOWN)


def test_a_node_that_was_given_up_for_dead_stores_its_findings_again(
    node, catalog, health, service, database
):
    catalog.register(checked("a", service.route("/up")))
    tick_until(lambda: health.of_step("a") == HEALTHY, polls := node(interval=NEVER_AGAIN))

    database.execute("DELETE FROM node")
    polls.tick(beat_seen=False)

    assert health.of_step("a") == HEALTHY


def test_a_flow_step_has_the_worst_health_of_its_plan(node, catalog, health, service):
    steps = (
        Step("sum", "sum", StepType.SCRIPT, script=Script("lua", "return {}")),
        step("plain"),
        checked("stock", service.route("/stock", problem(503, "counting")), gives=["count"]),
        checked("pack", service.route("/pack"), needs=["count"]),
        flow_step("inner", ["pack"]),
        flow_step("outer", ["inner", "plain"]),
        flow_step("given", ["pack", "sum"], needs=["count"]),
        flow_step("unsure", ["plain", "sum"]),
    )
    catalog.apply(Bundle(steps))
    assert health.of_step("sum") == HEALTHY

    tick_until(lambda: health.of_step("stock").error and health.of_step("pack") == HEALTHY, node())

    seen = health.by_node()["one"]
    assert seen == {each.id: health.of_step(each.id) for each in steps}
    assert [seen[id] for id in ("plain", "unsure", "given")] == [UNKNOWN, UNKNOWN, HEALTHY]
    assert seen["outer"].status == "unhealthy"
    assert seen["outer"].error == f"step 'stock': {seen['stock'].error}"


def test_details_tell_of_workers_and_of_the_last_beat_that_any_heard(node, health):
    assert health.details() == Details(postgres=True, redis=True, workers=0, last_beat=None)
    one, two = node("one"), node("two")

    one.tick(beat_seen=True)
    heard = health.details().last_beat
    one.tick(beat_seen=False)
    two.tick(beat_seen=False)

    assert heard == pytest.approx(time.time() * 1000, abs=10_000)
    assert health.details() == Details(postgres=True, redis=True, workers=2, last_beat=heard)
