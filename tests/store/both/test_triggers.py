import pytest
from msgspec.structs import replace

from argyll.model.definitions.triggers import (
    Cause,
    EventFilter,
    FailedTrigger,
    Fired,
    Firing,
    Outbox,
    Refused,
    Trigger,
    TriggerInput,
    TriggerStatus,
)
from argyll.model.events import EventType, flow_key
from argyll.model.flows.deleting import Erasure
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import TriggerFailed
from argyll.model.flows.state import Start
from argyll.store.changes import DueRow
from argyll.store.interface.operations import TRIGGERS_FAILED
from tests.core.story import code
from tests.store.both.test_signals import send
from tests.store.writer import MINUTE, NOW, ODD, ended, event
from tests.support.catalogs import step

LATER = NOW + MINUTE
FAILED = event(EventType.FLOW_DEACTIVATED, status="failed")


def trigger(id, cause=Cause.FLOW_FAILED, **filters):
    return Trigger(id, code("null"), events=EventFilter((cause,), **filters))


def given(id):
    return TriggerInput(id, f"t-{id}", {"body": ODD}, ("t",))


def kept_ids(store):
    return [failure.id for _, failure in store.triggers.failures("t", 0, 10)]


@pytest.fixture
def defined(writer):
    writer.define(trigger("t"))


def test_the_event_of_a_root_owes_a_firing_to_each_trigger_that_matches_and_is_not_in_its_chain(
    writer, store
):
    matching = trigger("any"), trigger("tagged", tags=(ODD,), goals=("a", "b"))
    others = (
        trigger("cause", Cause.FLOW_COMPLETED),
        trigger("tag", tags=(ODD, "eu")),
        trigger("goal", goals=("b",)),
    )
    writer.define(step("b"), *matching, *others, trigger("chained"))
    start = Start(tags=(ODD,), chain=("chained", "deleted"))
    writer.commit("f", {"start": start}, events=[event(), FAILED], starts=["f:child"])
    writer.commit("f:child", events=[FAILED])
    assert store.triggers.owing() == ["any", "tagged"]
    assert store.triggers.take("any", 10, LATER) == [Firing("f", 1, "any")]
    assert store.triggers.owing() == ["tagged"]


def test_a_firing_is_overdue_until_it_is_finished_and_it_is_reported_once(writer, store, defined):
    for flow_id in "gf":
        writer.commit(flow_id, events=[FAILED])
        writer.wait(1)
    f, g = Firing("f", 0, "t"), Firing("g", 0, "t")
    assert store.triggers.take("t", 1, LATER) == [g]
    store.triggers.put_back([g])
    assert [store.triggers.take("t", 1, LATER) for _ in range(3)] == [[g], [f], []]
    assert store.metrics.gauges().overdue_ms == 2

    report = DueRow(flow_key("f"), DueKey(DueKind.LETTER, "t"), DueTime(NOW, False), TriggerFailed("t", ODD))
    second = report._replace(key=DueKey(DueKind.LETTER, "again"))
    assert [store.triggers.finish_with(f, each) for each in (report, second)] == [True, False]
    assert [store.due.letter(*each[:2]) for each in (report, second)] == [report.letter, None]
    writer.wait(MINUTE)
    assert store.triggers.take("t", 10, 0) == [g]
    store.triggers.finish([f, g])
    assert store.triggers.owing() == []


def test_effects_are_found_by_their_ids(writer, store):
    writer.commit("f")
    send(store, "s")
    assert store.triggers.effects(["f", "s", "other"]) == {"f": Fired("f"), "s": Fired(signal_id="s")}


def test_an_error_is_counted_and_lasts_until_a_success_or_its_trigger_changes(writer, store):
    ids = ["kept", "succeeded", "changed", "deleted", "registered"]
    writer.define(*map(trigger, ids[:-1]))
    for id in ids:
        store.triggers.record_failure(id, "d", ODD)
    store.triggers.record_success("succeeded", [])
    writer.define(trigger("changed", tags=("eu",)), trigger("registered"), without=[trigger("deleted")])
    assert store.triggers.statuses(ids) == dict.fromkeys(ids, TriggerStatus()) | {"kept": TriggerStatus(ODD)}
    assert store.metrics.totals()[TRIGGERS_FAILED] == 5


def test_a_failure_is_kept_once_up_to_a_limit_until_it_succeeds_or_expires(writer, store, defined):
    assert [store.triggers.keep("t", given(id), "no", 3) for id in "cbadc"] == [True] * 3 + [False, True]
    store.triggers.record_failure("t", "b", ODD)
    [(cursor, _)] = store.triggers.failures("t", 0, 1)
    assert store.triggers.failures("t", cursor, 1)[0][1] == FailedTrigger("b", NOW, ODD, None)
    assert (store.triggers.kept("t", "b"), store.triggers.kept("t", "d")) == (given("b"), None)

    store.triggers.record_success("t", ["b"])
    writer.wait(1)
    store.triggers.keep("t", given("c"), "again", 3)
    assert kept_ids(store) == ["c", "a"]
    store.triggers.delete_failures(NOW + 1)
    assert kept_ids(store) == ["c"]


def test_a_row_of_an_outbox_does_not_expire(store, defined):
    store.triggers.keep("t", replace(given("row"), lasts=True), "no", 3)
    store.triggers.delete_failures(LATER)
    assert kept_ids(store) == ["row"]


def test_one_reader_has_an_outbox_at_a_time_and_its_trouble_is_shown_first(writer, store):
    assert not store.triggers.lease("t", "a", LATER)
    writer.define(reading := Trigger("t", outbox=Outbox("${ARGYLL_SECRET_DB}")))
    assert [store.triggers.lease("t", reader, LATER) for reader in "aba"] == [True, False, True]
    store.triggers.record_failure("t", "row", "refused")
    assert [store.triggers.record_trouble("t", ODD) for _ in range(2)] == [True, False]
    writer.wait(MINUTE)
    assert store.triggers.lease("t", "b", LATER + MINUTE)
    assert store.triggers.statuses(["t"])["t"].last_error == ODD
    store.triggers.record_trouble("t", None)
    assert store.triggers.statuses(["t"])["t"].last_error == "refused"
    writer.define(without=[reading])
    assert not store.triggers.record_trouble("t", "down")


def test_failures_and_refusals_outlast_a_change_of_their_trigger_but_not_its_deletion(writer, store, defined):
    def add(at):
        store.triggers.keep("t", given("d"), "no", 10)
        store.triggers.add_refused({"t": Refused(2, at, f"{ODD}{at}")})

    add(2), add(1)
    writer.define(trigger("t", tags=("eu",)))
    assert store.triggers.statuses(["t"]) == {"t": TriggerStatus(None, 1, Refused(4, 2, f"{ODD}2"))}
    writer.define(without=[trigger("t")])
    add(3)
    writer.define(trigger("t"))
    assert store.triggers.statuses(["t"]) == {"t": TriggerStatus()}


def test_a_failed_firing_is_kept_only_while_it_is_owed_and_is_erased_with_its_flow(writer, store, defined):
    firings = [Firing(id, 0, "t") for id in "fg"]
    for firing in firings:
        writer.commit(firing.flow_id, ended(NOW), events=[FAILED])
        assert store.triggers.keep("t", given(firing.flow_id), "no", 10, firing)
    store.triggers.finish(firings)
    assert store.deleting.erase(store.deleting.family(flow_key("f")), Erasure("f", NOW, NOW, set(), set()))
    assert not store.triggers.keep("t", given("f"), "no", 10, firings[0])
    assert kept_ids(store) == ["g"]
