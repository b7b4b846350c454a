import pytest

from argyll.model.errors import Invalid
from argyll.model.events import flow_key
from argyll.model.flows import labels
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.labels import Label, LabelKind
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from tests.store.writer import NOW, ODD, REFUSED, ended, tagged


def found(store, **query):
    return " ".join(each.head.id for each in store.finding.page(FlowQuery(**query)).flows)


def needs_attention(writer, flow_id, kind=AttentionKind.IN_DOUBT):
    writer.commit(flow_id, attention={(flow_id, "token"): kind})


@pytest.fixture
def flows(writer):
    """A millisecond apart, each with a child and with the labels that the rules would give it."""

    def start(id, tags=(), **head):
        change = writer.change(id, head | tagged(*tags), starts=[f"{id}:child"])
        earned = [Label(LabelKind.GOAL, "a"), *(Label(LabelKind.TAG, tag) for tag in tags)]
        earned += labels.of_failure(failure) if (failure := change.flow.head.failure) else []
        earned += [Label(LabelKind.RETRIED)] if "retried_by" in head else []
        change.effects.labels = [(id, each) for each in earned]
        writer.store.write([change])
        writer.wait(1)

    start("done", (ODD, "eu"), **ended(NOW))
    start("refused", ("eu",), **ended(NOW, REFUSED), retried_by="retry")
    start("cancelled", **ended(NOW, Failure(Code.CANCELLED, "cancelled")))
    start("retry", (ODD,))
    needs_attention(writer, "refused:child")


def test_active_roots_are_counted_by_plan_whenever_they_are_summed_up(store, writer):
    old, new = writer.plan.hash, "1234"

    def leave(flow_id, head):
        writer.commit(flow_id, head, left_plan=store.load_flow(flow_key(flow_id)).head.plan)

    for flow_id in "abcdef":
        writer.commit(flow_id, starts=[f"{flow_id}:child"])
    leave("a", ended(NOW))
    writer.wait(60_000)
    leave("b", {"plan": new})
    for expected in ({old: 4, new: 1}, {old: 4, new: 1}):
        assert store.finding.active_by_plan() == expected
        writer.wait(100_000)
        store.finding.sum_up_plans(store.now())
    writer.commit("young")
    leave("c", {"plan": new})
    leave("d", ended(NOW))
    leave("e:child", ended(NOW))
    leave("f", {"plan": new} | ended(NOW))
    for _ in range(3):
        assert store.finding.active_by_plan() == {old: 2, new: 2}
        writer.wait(100_000)
        store.finding.sum_up_plans(store.now())
    assert found(store, statuses=(FlowStatus.ACTIVE,), not_plans=(old,)) == "c b"


def test_each_filter_finds_its_roots_newest_first(store, flows):
    expected = [
        ({}, "retry cancelled refused done"),
        ({"id_prefix": "re"}, "retry refused"),
        ({"id_prefix": ODD}, ""),
        ({"tags": (ODD, "eu")}, "done"),
        ({"statuses": (FlowStatus.COMPLETED, FlowStatus.ACTIVE)}, "retry done"),
        ({"goals": ("a", "b"), "since": NOW + 1, "until": NOW + 3}, "cancelled refused"),
        ({"goals": ("b",)}, ""),
        ({"failed_step": "a"}, "refused"),
        ({"codes": (Code.REFUSED, Code.CANCELLED)}, "cancelled refused"),
        ({"cancelled": True}, "cancelled"),
        ({"cancelled": False, "statuses": (FlowStatus.FAILED,)}, "refused"),
        ({"attention": True, "tags": ("eu",)}, "refused"),
        ({"attention": False, "tags": ("eu",)}, "done"),
        ({"failed": True}, "cancelled refused"),
        ({"failed": False}, "retry done"),
        ({"search": "done"}, "done"),
        ({"search": "done:child"}, "done"),
        ({"search": "done:other"}, ""),
        ({"search": ODD}, "retry done"),
        ({"search": "eu", "attention": True}, "refused"),
        ({"search": "eu", "failed": False}, "done"),
        ({"retried": True}, "refused"),
        ({"retried": False}, "retry cancelled done"),
    ]
    assert [(query, found(store, **query)) for query, _ in expected] == expected


def test_a_cursor_keeps_its_place_while_flows_start_and_are_deleted(writer, store):
    for id in "abcde":
        writer.commit(id, ended(NOW))
    cursor = store.finding.page(FlowQuery(limit=2)).next_cursor
    writer.commit("f")
    store.deleting.delete([store.deleting.family(flow_key("a"))])

    assert found(store, cursor=cursor) == "c b"
    assert store.finding.page(FlowQuery(limit=2, cursor=cursor)).next_cursor is None
    with pytest.raises(Invalid, match="cursor"):
        found(store, cursor="other")


def test_entries_count_for_their_root_and_lead_to_its_children(writer, store):
    writer.commit("f")
    for id in ("f:older", "f:newer", "f:resolved"):
        writer.commit("f", starts=[id])
    for id in ("f", "f:resolved", "f:newer", "f:older"):
        needs_attention(writer, id)
    needs_attention(writer, "f:resolved", None)

    assert store.finding.needing_attention(flow_key("f")) == [flow_key("f:older"), flow_key("f:newer")]
    assert [each.entries for each in store.finding.page(FlowQuery()).flows] == [3]


@pytest.mark.parametrize("few", [1, 1000])
def test_filters_find_the_same_whether_they_are_common_or_rare(store, flows, monkeypatch, few):
    monkeypatch.setattr("argyll.store.postgres.listing._FEW", few)

    assert found(store, tags=(ODD, "eu"), goals=("a", "b")) == "done"
    assert found(store, tags=("eu",), statuses=(FlowStatus.FAILED, FlowStatus.ACTIVE)) == "refused"
    assert found(store, tags=("eu",), goals=("a",), retried=False) == "done"
    assert found(store, tags=(ODD,), cancelled=True) == ""


def test_a_flow_is_overdue_until_its_label_ends(writer, store):
    writer.commit("early")
    for id in ("late", "later"):
        writer.commit(id, {"warned": True}, labels=[(id, labels.OVERDUE)])
    writer.commit("late", ended(NOW), labels_ended=[labels.OVERDUE])
    assert (found(store, overdue=True), found(store, overdue=False)) == ("later", "late early")
    assert store.metrics.gauges().overdue_flows == 1
