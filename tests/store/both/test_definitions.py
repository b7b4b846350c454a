import pytest
from msgspec.structs import replace

from argyll.core.planning.planner import aim_of, make_plan
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.schedules import Missed
from argyll.model.events import CATALOG, Notice
from argyll.model.limits import Limits
from argyll.store.interface.definitions import Ticks
from argyll.store.interface.operations import TICKS_MISSED
from tests.store.writer import MINUTE, NOW, ODD
from tests.support.catalogs import flow_step, request, schedule, space, step

REPORT = schedule("report", request("a"))
FIRST, SECOND = NOW + MINUTE, NOW + 2 * MINUTE


def test_a_catalog_is_loaded_the_same_from_any_earlier_one(writer, store):
    earlier = store.catalog.load(Catalog())
    assert writer.define(step("b", tags=("eu",)), space("europe", "eu"), without=[step("a")]) == Notice(
        CATALOG, 1, 2
    )

    latest = store.catalog.load(earlier)
    assert latest == store.catalog.load(Catalog()) == writer.catalog
    assert store.catalog.revise(earlier, lambda found: None) is None
    assert store.catalog.load(latest) is latest


def test_a_plan_is_stored_with_those_of_its_children(writer, store):
    writer.define(step("inner"), flow_step("outer", ["inner"]))
    plan = make_plan(writer.catalog, Limits(), aim_of(writer.catalog, request("outer")))
    for _ in range(2):
        store.catalog.save_plan(plan)
    assert [store.catalog.load_plan(each.hash) for each in plan.family()] == list(plan.family())


@pytest.fixture
def revision(writer):
    writer.define(REPORT)
    return writer.catalog.revision


def test_a_schedule_is_due_from_its_next_tick_until_that_is_recorded(store, revision):
    assert (store.schedules.due(FIRST - 1), store.schedules.due(FIRST)) == (
        [],
        [Ticks("report", revision, NOW)],
    )
    store.schedules.record_start(REPORT, revision - 1, FIRST)
    assert store.schedules.due(FIRST)
    store.schedules.record_start(REPORT, revision, FIRST)
    assert store.schedules.due(SECOND - 1) == []
    assert store.schedules.due(SECOND) == [Ticks("report", revision, FIRST, REPORT.flow_id(FIRST))]


@pytest.mark.parametrize("error", [None, ODD], ids=["skipped", "refused"])
def test_a_start_outranks_a_miss_of_the_same_tick(store, revision, error):
    store.schedules.record_miss(REPORT, revision, FIRST, error)
    assert store.schedules.find(["report", "other"]) == [
        Ticks("report", revision, FIRST, None, None if error else FIRST, error)
    ]
    store.schedules.record_start(REPORT, revision, FIRST)
    store.schedules.record_miss(REPORT, revision, FIRST, error)
    assert store.schedules.find(["report"]) == [Ticks("report", revision, FIRST, REPORT.flow_id(FIRST))]


def test_a_changed_schedule_ticks_from_then_on_and_remembers_its_last_flow(writer, store, revision):
    store.schedules.record_start(REPORT, revision, FIRST)
    store.schedules.record_miss(REPORT, revision, SECOND, "refused")
    writer.wait(10 * MINUTE)
    writer.define(replace(REPORT, paused=True))
    assert store.schedules.due(2 * NOW) == []
    assert store.schedules.find(["report"]) == [
        Ticks(
            "report",
            revision + 1,
            store.now(),
            REPORT.flow_id(FIRST),
            missed=Missed(8, SECOND + MINUTE, store.now() + 1),
        )
    ]
    writer.define(without=[REPORT])
    assert store.schedules.find(["report"]) == []


def test_missed_ticks_are_counted_once_and_kept_until_all_are_made_up_for(store, revision):
    third = SECOND + MINUTE
    for _ in range(2):
        store.schedules.add_missed(REPORT, revision, Missed(1, FIRST, SECOND))
    assert not store.schedules.add_missed(REPORT, revision, Missed(2, FIRST, third))
    assert store.schedules.add_missed(REPORT, revision, Missed(1, SECOND, third), ODD)
    store.schedules.clear_missed("report", FIRST, SECOND)
    [ticks] = store.schedules.due(third)
    assert (ticks.missed, ticks.error, store.schedules.due(third - 1)) == ((2, FIRST, third), ODD, [])
    store.schedules.clear_missed("report", FIRST, third)
    assert (store.schedules.find(["report"])[0].missed, store.metrics.totals()[TICKS_MISSED]) == (None, 2)
