from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from msgspec.structs import replace

from argyll.engine.catalog import CatalogService
from argyll.engine.schedules import Schedules
from argyll.model.answers import Applied
from argyll.model.definitions.catalog import Bundle, Kind, Space
from argyll.model.definitions.scripts import Script
from argyll.model.errors import Conflict, Invalid, Refusal, Unavailable
from argyll.model.events import CATALOG, Notice
from argyll.model.limits import Limits
from argyll.schemas.definitions import dump
from argyll.scripts import Scripts
from argyll.store.postgres.store import PostgresStore
from tests.core.story import ASYNC, service
from tests.support.catalogs import feed, flow_step, reader, request, schedule, space, step

SCRIPTS = Scripts(Limits())
YEARLY = schedule("report", request("a", n=[1]), "0 0 1 1 *")
YEAR = 366 * 86_400_000


@pytest.fixture
def notices():
    return []


@pytest.fixture
def process(database, notices):
    """Makes the catalog service of one more process."""
    return lambda: CatalogService(PostgresStore(database), SCRIPTS, Limits(), notices.extend)


@pytest.fixture
def catalog(process):
    return process()


@pytest.mark.parametrize("actions", [{"invoke": ASYNC}, {"undo": ASYNC}])
def test_a_step_that_calls_back_is_refused_until_the_engine_has_an_address(database, actions):
    catalog = CatalogService(
        PostgresStore(database), SCRIPTS, Limits(), lambda _: None, takes_callbacks=False
    )
    with pytest.raises(Invalid, match="step 'job' reports by callback, so set WEBHOOK_BASE_URL"):
        catalog.register(service("job", **actions))
    catalog.register(service("job"))


def test_each_write_that_changes_something_is_recorded_and_announced(catalog, database, notices):
    catalog.register(step("a"))
    catalog.register(step("a"))
    catalog.replace(step("a", ["x"]))
    catalog.delete(Kind.STEP, "a")
    assert [(event.type, event.data) for event in PostgresStore(database).events.read(CATALOG, 0, None)] == [
        ("step_registered", {"step": dump(step("a"))}),
        ("step_updated", {"step": dump(step("a", ["x"]))}),
        ("step_unregistered", {"step_id": "a"}),
    ]
    assert notices == [Notice(CATALOG, n, n + 1) for n in range(3)]


def test_a_process_reloads_only_what_changed_and_only_when_it_asks(catalog, process):
    catalog.apply(Bundle(steps=(step("kept"), step("gone"))))
    other = process()
    before = other.cached()
    assert other.current() is before
    catalog.delete(Kind.STEP, "gone")
    assert other.cached() is before
    assert other.current() == catalog.cached()
    assert other.cached().steps["kept"] is before.steps["kept"]


def test_every_process_sees_the_same_membership_however_late_it_looks(catalog, process):
    eager, late = process(), process()
    for write in (
        lambda: catalog.apply(Bundle((step("a", tags=("x",)), step("b", tags=("y",))), (space("s", "x"),))),
        late.current,
        lambda: catalog.register(step("c", tags=("x",))),
        lambda: catalog.replace(step("a")),
        lambda: catalog.replace(space("s", "y")),
        lambda: catalog.delete(Kind.STEP, "b"),
        lambda: catalog.register(space("t", "x")),
        lambda: catalog.register(step("d", tags=("x", "y"))),
        lambda: catalog.delete(Kind.SPACE, "s"),
    ):
        write()
        assert eager.current() == process().current() == catalog.cached()
    assert late.current().members == {"t": {"c", "d"}}


def test_a_process_follows_a_database_that_was_restored(catalog, database):
    catalog.register(step("a"))
    catalog.register(step("b"))
    database.execute("DELETE FROM definition WHERE revision = 2; UPDATE catalog SET revision = 1")
    assert list(catalog.current().steps) == ["a"]


def test_users_text_and_values_are_stored_exactly(catalog, process):
    odd = "\0\ud800é'%s"
    timed = schedule("s", request("a", **{odd: [2**70, {"z": 1.0, "a": []}]}))
    catalog.apply(Bundle((step("a", [odd], tags=(odd,)),), (space("odd", odd),), schedules=(timed,)))
    assert repr(process().current().schedules["s"]) == repr(timed)
    assert process().current() == catalog.cached()


def test_a_bundle_is_stored_whole_or_not_at_all(catalog, database):
    total = feed("total", "x", seed="5")
    bundle = Bundle(steps=(reader("r", "total"), step("a", [], ["x"])), feeds=(total,))
    with pytest.raises(Invalid, match="ghost"):
        catalog.apply(replace(bundle, schedules=(schedule("s", request("ghost")),)))
    created = Applied(["step/r", "step/a", "feed/total"], [], [])
    assert catalog.apply(bundle, dry_run=True) == created
    assert catalog.current().revision == 0
    assert catalog.apply(bundle) == created
    assert [state.value for state in PostgresStore(database).feeds.read([total.address()])] == [5]
    assert catalog.apply(bundle) == Applied([], [], created.created)


def test_a_dry_run_refuses_what_the_real_one_would(catalog):
    with pytest.raises(Invalid, match="ghost"):
        catalog.apply(Bundle(steps=(reader("r", "ghost"),)), dry_run=True)


BROKEN = Script("lua", "return (")


@pytest.mark.parametrize(
    ("definition", "field"),
    [
        (step("a", predicate=BROKEN), "step 'a': predicate: "),
        (Space("s", "S", selector=BROKEN), "space 's': selector: "),
        (replace(feed("f", "x"), fold=BROKEN), "feed 'f': fold: "),
    ],
)
def test_a_script_that_does_not_compile_is_refused_by_its_field(catalog, definition, field):
    with pytest.raises(Invalid, match=field):
        catalog.register(definition)


def test_a_preview_runs_the_selector_and_stores_nothing(catalog):
    catalog.apply(Bundle(steps=(step("c", tags=("eu",)), step("b"), step("a", tags=("eu",)))))
    selector = Script("lua", "return has(value.tags, 'eu')")
    assert catalog.preview_space(Space("s", "S", selector=selector)) == ["a", "c"]
    assert catalog.current().spaces == {}


def test_starts_share_a_plan_until_the_catalog_changes(catalog):
    catalog.register(step("a", ["n"]))
    plan = catalog.plan_to_start(catalog.cached(), request("a", n=[1]))
    assert catalog.plan_to_start(catalog.cached(), request("a", n=[2], unused=[3])) is plan
    with pytest.raises(Invalid, match="'n'"):
        catalog.plan_to_start(catalog.cached(), request("a"))
    catalog.replace(step("a"))
    assert catalog.plan_to_start(catalog.cached(), request("a", n=[1])).steps == {"a": step("a")}


def test_of_a_racing_use_and_delete_exactly_one_wins(process):
    def wins(write, *arguments):
        with suppress(Refusal):
            write(*arguments)
            return True
        return False

    one, other = process(), process()
    with ThreadPoolExecutor(2) as pool:
        for goal in map(str, range(20)):
            one.register(step(goal))
            use = pool.submit(wins, one.register, flow_step(f"uses-{goal}", [goal]))
            delete = pool.submit(wins, other.delete, Kind.STEP, goal)
            assert use.result() != delete.result()
    assert one.current() == other.current() == process().current()


@pytest.fixture
def overdue(catalog, database):
    """Has YEARLY miss several ticks, and gives the Flow id of the latest."""
    catalog.apply(Bundle(steps=(step("a"),), schedules=(YEARLY,)))
    long_ago = database.now() - 3 * YEAR
    database.execute(
        "UPDATE schedule_tick SET last_tick = %s, next_tick = %s", [long_ago, YEARLY.next_tick(long_ago)]
    )
    return YEARLY.flow_id(max(YEARLY.ticks(long_ago, database.now())))


@pytest.fixture
def run(database, process):
    """Runs what is due in a new process, with `then` inside each start, and gives the starts."""

    def run(then=lambda: None):
        starts = []
        Schedules(PostgresStore(database), process(), lambda *start: (starts.append(start), then())).run_due()
        return starts

    return run


def raising(error):
    def fail():
        raise error

    return fail


def test_only_the_latest_missed_tick_runs_and_only_once(overdue, run):
    assert run() == [(overdue, YEARLY.request(0))]
    assert run() == []


def test_callers_that_overlap_start_the_same_flow(overdue, run):
    inner = []
    assert run(then=lambda: inner.extend(run())) == inner == [(overdue, YEARLY.request(0))]


def test_a_tick_stays_due_until_its_start_has_an_answer(overdue, run):
    with pytest.raises(Unavailable):
        run(then=raising(Unavailable("no answer")))
    assert run(then=raising(RuntimeError("a fault"))) == run() == [(overdue, YEARLY.request(0))]


def test_a_refused_start_is_on_record_until_the_schedule_changes(overdue, run, catalog, database):
    statuses = Schedules(PostgresStore(database), catalog, None).statuses
    run(then=raising(Conflict("taken\0")))
    assert run() == []
    assert statuses([YEARLY])["report"][:3] == (YEARLY.next_tick(database.now()), "taken\0", None)
    paused = replace(YEARLY, paused=True)
    catalog.replace(paused)
    assert statuses([paused])["report"][:3] == (None, None, None)


def test_ticks_from_before_a_pause_ended_do_not_run(overdue, run, catalog):
    catalog.replace(replace(YEARLY, paused=True))
    assert run() == []
    catalog.replace(YEARLY)
    assert run() == []
