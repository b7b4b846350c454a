import pytest
from msgspec.structs import replace

from argyll.core.planning.planner import aim_of, make_plan
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.triggers import Cause, EventFilter, Firing, Trigger
from argyll.model.events import CATALOG, EventType, Notice, flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import TriggerFailed
from argyll.model.limits import Limits
from argyll.store.changes import DueRow
from argyll.store.interface.definitions import Ticks
from argyll.store.interface.operations import TRIGGERS_FAILED
from tests.core.story import code
from tests.store.writer import MINUTE, NOW, ODD, event, tagged
from tests.support.catalogs import flow_step, request, schedule, space, step

REPORT = schedule("report", request("a"))
FIRST, SECOND = NOW + MINUTE, NOW + 2 * MINUTE
FAILED = event(EventType.FLOW_DEACTIVATED, status="failed")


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
        Ticks("report", revision + 1, store.now(), REPORT.flow_id(FIRST))
    ]
    writer.define(without=[REPORT])
    assert store.schedules.find(["report"]) == []


def trigger(id, cause=Cause.FLOW_FAILED, **filters):
    return Trigger(id, code("null"), events=EventFilter((cause,), **filters))


def test_the_event_of_a_root_owes_a_firing_to_each_trigger_that_matches(writer, store):
    matching = trigger("any"), trigger("tagged", tags=(ODD,), goals=("a", "b"))
    others = (
        trigger("cause", Cause.FLOW_COMPLETED),
        trigger("tag", tags=(ODD, "eu")),
        trigger("goal", goals=("b",)),
    )
    writer.define(step("b"), *matching, *others)
    writer.commit("f", tagged(ODD), events=[event(), FAILED], starts=["f:child"])
    writer.commit("f:child", events=[FAILED])
    assert sorted(store.triggers.take(10, FIRST)) == [Firing("f", 1, "any"), Firing("f", 1, "tagged")]


def test_a_firing_is_due_again_unless_it_is_finished_and_it_is_reported_once(writer, store):
    writer.define(trigger("t"))
    for flow_id in "gf":
        writer.commit(flow_id, events=[FAILED])
        writer.wait(1)
    f, g = Firing("f", 0, "t"), Firing("g", 0, "t")
    assert [store.triggers.take(1, FIRST) for _ in range(3)] == [[g], [f], []]

    report = DueRow(flow_key("f"), DueKey(DueKind.LETTER, "t"), DueTime(NOW, False), TriggerFailed("t", ODD))
    second = report._replace(key=DueKey(DueKind.LETTER, "again"))
    assert (store.triggers.finish(f, report), store.triggers.finish(f, second)) == (True, False)
    assert [store.due.letter(*each[:2]) for each in (report, second)] == [report.letter, None]
    writer.wait(MINUTE)
    assert (store.triggers.take(10, SECOND), store.triggers.finish(g)) == ([g], True)


def test_an_error_is_counted_and_lasts_until_it_is_forgotten_or_its_trigger_changes(writer, store):
    ids = ["kept", "forgotten", "changed", "deleted", "registered"]
    writer.define(*map(trigger, ids[:-1]))
    for id in ids:
        store.triggers.record_failure(id, ODD)
    store.triggers.forget_error("forgotten")
    writer.define(trigger("changed", tags=("eu",)), trigger("registered"), without=[trigger("deleted")])
    assert (store.triggers.errors(ids), store.metrics.totals()[TRIGGERS_FAILED]) == ({"kept": ODD}, 5)
