from collections import Counter

import pytest

from argyll.model.events import CLUSTER, Notice
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import DueKey, DueTime, Retrying
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.labels import OVERDUE, Label, LabelKind, of_failure
from argyll.model.flows.state import FlowEnd, FlowStatus
from argyll.model.flows.views import FlowQuery
from argyll.model.operations.health import Finding
from argyll.model.waiting.exclusive import KeyChange, KeyMove
from argyll.store.interface.operations import (
    SILENCE_MS,
    Census,
    Failures,
    Gauges,
    Report,
    Retries,
    Totals,
    Waiting,
)
from tests.store.both.test_signals import open_wait, send
from tests.store.writer import MINUTE, NOW, ODD, ended

UP, DOWN = (Finding(Hold.for_health("a", "url"), error) for error in (None, ODD))
SLOT = Hold.for_slot("a", 1)
WORK = DueKey.work("token")


def test_asking_whether_the_store_takes_writes_changes_nothing(store):
    store.nodes.report("a", NOW, beat_seen=False)
    store.nodes.check_takes_writes()
    assert list(store.nodes.live([])) == ["a"]


def test_a_node_is_live_while_it_reports_and_on_record_until_it_is_removed(writer, store):
    assert store.nodes.census() == Census(0, None)
    assert [store.nodes.report(id, NOW, beat_seen=id == "b") for id in "baa"] == [False, False, True]
    assert list(store.nodes.live([])) == ["a", "b"]
    writer.wait(SILENCE_MS)
    store.nodes.report("b", store.now(), beat_seen=False)
    assert (store.nodes.live([]), store.nodes.census()) == ({"b": Report(store.now(), {})}, Census(1, NOW))

    store.nodes.remove_silent(NOW + 1)
    assert [store.nodes.report(id, NOW, beat_seen=False) for id in "ab"] == [False, True]
    store.nodes.save("b", {"a": UP}, ())
    store.nodes.remove("b")
    assert (store.nodes.report("b", store.now(), False), store.nodes.live(["a"])["b"].findings) == (False, {})


def test_only_a_finding_that_changes_a_status_is_an_event(store):
    store.nodes.report("node", NOW, beat_seen=False)
    assert store.nodes.save("node", {"b": UP, "a": UP, "c": UP}, ()) == Notice(CLUSTER, 0, 3)
    assert store.nodes.save("node", {"a": DOWN._replace(error="other"), "b": UP}, ()) == Notice(CLUSTER, 3, 4)
    assert store.nodes.save("node", {"a": DOWN}, ["b"]) is None

    assert store.nodes.live(["a", "b"]) == {"node": Report(NOW, {"a": DOWN})}
    assert [each.data["step_id"] for each in store.events.read(CLUSTER, 0, None)] == ["a", "b", "c", "a"]


def test_counts_add_up(store):
    store.metrics.add({("flows", "failed"): 1, ("other",): 2})
    store.metrics.add({("flows", "failed"): 2})
    assert store.metrics.totals() == {("flows", "failed"): 3, ("other",): 2}


def test_an_empty_store_has_nothing_to_tell(store):
    assert store.metrics.gauges() == Gauges(0, 0, Counter(), Counter(), 0, 0, 0)
    assert (store.overview.totals(9), store.overview.behind_keys(9)) == (Totals(0, 0, 0), [])


@pytest.fixture
def busy(writer, store):
    """Some of everything that is counted."""
    owed = {f"held{n}": DueTime(NOW - MINUTE - n, True, SLOT) for n in range(4)}
    owed |= {
        "late": DueTime(NOW - 9000, True),
        "deadline": DueTime(NOW - 8000, False),
        "soon": DueTime(NOW + 1, True),
    }
    for flow_id, row in owed.items():
        change = writer.commit(flow_id, owed={WORK: row._replace(step_id="a")})
    store.due.record_error(change.flow.key, WORK, "raised")
    for flow_id in ("holder", "next", "last"):
        writer.commit(flow_id, exclusive={flow_id: KeyChange(KeyMove.JOIN, ("k", "l"))})
    writer.commit("holder", exclusive={"holder": KeyChange(KeyMove.TAKE, ("k", "l"))})
    writer.commit("f", ended(NOW), starts=["f:child"])
    for flow_id in ("f", "f:child"):
        writer.commit(flow_id, attention={(flow_id, "token"): AttentionKind.IN_DOUBT})
    open_wait(writer, "holder")
    send(store, "s")


def test_the_gauges_tell_of_all_that_waits(writer, store, busy):
    held, entries = Counter({HoldKind.SLOT: 4}), Counter({AttentionKind.IN_DOUBT: 2})
    assert store.metrics.gauges() == Gauges(9000, 1, held, entries, 1, 1, 2)
    writer.wait(MINUTE)
    assert store.metrics.gauges().kept_signals == 0


def test_the_overview_counts_up_to_a_bound_and_names_the_oldest(store, busy):
    assert (store.overview.totals(99), store.overview.totals(2)) == (Totals(10, 1, 1), Totals(2, 1, 1))
    assert store.overview.held(99) == [Waiting(str(SLOT), 4, NOW - MINUTE - 3, ["held3", "held2", "held1"])]
    assert store.overview.overdue(NOW - 5000, 99) == [Waiting("a", 1, NOW - 9000, ["late"])]
    assert store.overview.behind_keys(99) == [Waiting("", 2, NOW, ["next", "last"])]
    assert store.overview.held(2)[0].size == 2


def test_the_newest_starts_are_counted_by_period_and_status(writer, store):
    for flow_id, head in {"early": {}, "active": {}, "done": ended(NOW), "last": {}}.items():
        writer.commit(flow_id, head, starts=[f"{flow_id}:child"])
        writer.wait(MINUTE // 2)
    newest = {(NOW + MINUTE, FlowStatus.COMPLETED): 1, (NOW + MINUTE, FlowStatus.ACTIVE): 1}
    assert store.overview.starts(NOW + 1, MINUTE, 9) == newest | {(NOW, FlowStatus.ACTIVE): 1}
    assert store.overview.starts(NOW, MINUTE, 2) == newest


def fail(writer, flow_id, failure, rolled_back=True):
    now = writer.store.now()
    end = FlowEnd(now, failure, deactivated_at=now if rolled_back else None)
    writer.commit(flow_id, {"end": end}, labels=[(flow_id, each) for each in of_failure(failure)])
    writer.wait(1)


def test_failures_are_grouped_by_cause_and_counted_by_when_they_failed(writer, store):
    declined, gone = (Failure(Code.REFUSED, ODD, ("outer", "a"), status) for status in (402, 404))
    latest, timed_out = Failure(Code.REFUSED, "other words", ("a",), 402), Failure(Code.TIMED_OUT, "late")
    writer.commit("old")
    fail(writer, "early", declined)
    causes = {"new": declined, "old": latest, "gone": gone, "slow": timed_out, "retried": gone}
    for flow_id, cause in (causes | {"cancelled": Failure(Code.CANCELLED, "cancelled")}).items():
        fail(writer, flow_id, cause)
    writer.commit("retried", {"retried_by": "again"}, labels=[("retried", Label(LabelKind.RETRIED))])

    found = sorted(store.overview.failures(NOW + 1, 99), key=lambda each: each.latest)
    assert found == [
        Failures(2, NOW + 2, latest),
        Failures(1, NOW + 3, gone),
        Failures(1, NOW + 4, timed_out),
    ]
    assert store.overview.failures(NOW, 1) == found[-1:]


def test_a_flow_that_rolls_back_has_failed(writer, store):
    assert store.overview.rolling_back(9) is None
    writer.commit("first to start", {"warned": True}, labels=[("first to start", OVERDUE)])
    for flow_id in ("over", "first to fail", "first to start"):
        fail(writer, flow_id, Failure(Code.REFUSED, "no", ("a",)), rolled_back=flow_id == "over")
    assert store.overview.rolling_back(9) == Waiting("", 2, NOW + 1, ["first to fail", "first to start"])
    assert store.overview.starts(NOW, MINUTE, 9) == {(NOW, "failed"): 3}
    assert store.overview.totals(9) == Totals(2, 0, 0, overdue=1)


def test_retries_are_grouped_by_step_action_and_status_until_their_rows_change(writer, store):
    old, new = Retrying(False, NOW - 9, 503, "busy"), Retrying(False, NOW - 5, 503, ODD)
    undo, silent = Retrying(True, NOW - 3, 503, "busy"), Retrying(False, NOW - 2, None, "no answer")
    for flow_id, last in {"new": new, "old": old, "undo": undo, "silent": silent, "mended": old}.items():
        writer.commit(flow_id, owed={WORK: DueTime(NOW + MINUTE, True, step_id="a", retrying=last)})
    writer.commit("mended", owed={WORK: DueTime(NOW, True, step_id="a")})

    assert sorted(store.overview.retrying(99), key=lambda each: each.items.since) == [
        Retries(Waiting("a", 2, NOW - 9, ["old", "new"]), new),
        Retries(Waiting("a", 1, NOW - 3, ["undo"]), undo),
        Retries(Waiting("a", 1, NOW - 2, ["silent"]), silent),
    ]
    assert sum(each.items.size for each in store.overview.retrying(2)) == 2


def test_the_flows_of_a_group_of_failures_are_found_by_its_time_and_status(writer, store):
    writer.commit("old")
    writer.commit("active")
    for flow_id, status in {"early": 402, "old": 402, "gone": 404, "silent": None}.items():
        fail(writer, flow_id, Failure(Code.REFUSED, "no", ("a",), status))

    def found(**query):
        return [each.head.id for each in store.finding.page(FlowQuery(**query))[0]]

    assert found(failed_since=NOW + 1) == ["silent", "gone", "old"]
    assert (found(http_status=402), found(http_status=0)) == (["early", "old"], ["silent"])
    assert found(failed_since=NOW + 1, http_status=402, failed_step="a", retried=False) == ["old"]
    assert found(failed_since=NOW + 1, search="early") == []
