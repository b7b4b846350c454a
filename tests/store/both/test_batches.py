from msgspec.structs import replace

from argyll.model.audit import Act, Actor, AuditAction, Deed, acting
from argyll.model.events import flow_key
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.batches import Batch, BatchAction, BatchFlow, Outcomes, Progress
from argyll.model.flows.deleting import Erasure
from argyll.model.flows.views import FlowQuery
from tests.store.writer import NOW, ODD, REFUSED, ended

OPTIONS = {"inputs": {"card": ODD}}


def add(store, id, *flow_ids):
    batch = Batch(id, BatchAction.RETRY, {}, 10, Actor("ann"), "seed", NOW, len(flow_ids), due_at=NOW)
    flows = [BatchFlow(place, each, NOW) for place, each in enumerate(flow_ids)]
    return store.batches.add(replace(batch, filter={"tags": [ODD]}), OPTIONS, flows)


def change(store, id, flow=None, **fields):
    batch = store.batches.find(id)
    assert store.batches.save(replace(batch, version=batch.version + 1, **fields), flow)


def record(store, id, place, status=Progress.DONE, **fields):
    [flow] = store.batches.flows(id, place, 1)
    change(store, id, flow := replace(flow, status=status, **fields))
    return flow


def acted_on(store, id):
    return [each.head.id for each in store.finding.page(FlowQuery(batch=id)).flows]


def test_a_batch_is_added_once_and_listed_newest_first(store):
    assert [add(store, "a", "f", "g"), add(store, "a", "h"), add(store, "b", "h")] == [True, False, True]

    assert (store.batches.find("a").filter, store.batches.find("c")) == ({"tags": [ODD]}, None)
    assert [each.flow_id for each in store.batches.flows("a", 0, 10)] == ["f", "g"]
    [(cursor, newest)] = store.batches.listed(1, None)
    assert [each.id for each in (newest, *dict(store.batches.listed(5, cursor)).values())] == ["b", "a"]


def test_a_save_from_an_old_reading_changes_nothing(store):
    add(store, "a", "f")
    late = replace(store.batches.find("a"), version=1, done=1)
    change(store, "a", due_at=NOW + 5)

    assert not store.batches.save(late, BatchFlow(0, "f", NOW, Progress.DONE))
    assert (store.batches.due(), store.batches.flows("a", 0, 1)[0].status) == ({"a": NOW + 5}, "pending")


def test_the_options_go_as_a_batch_ends_and_the_rest_when_it_has_expired(store, writer):
    writer.commit("f")
    add(store, "a", "f")
    record(store, "a", 0)
    assert (store.batches.options("a"), store.batches.delete_ended(NOW + 9)) == (OPTIONS, False)

    change(store, "a", due_at=None, ended_at=NOW)

    assert (store.batches.options("a"), store.batches.due(), acted_on(store, "a")) == (None, {}, ["f"])
    assert [store.batches.delete_ended(at) for at in (NOW, NOW + 1, NOW + 1)] == [False, True, False]
    assert add(store, "a", "g")
    assert (acted_on(store, "a"), len(store.batches.flows("a", 0, 9))) == ([], 1)


def test_only_the_flows_that_were_acted_on_are_found_and_no_later_one_with_such_an_id(store, writer):
    for id in ("done", "refused", "pending"):
        writer.commit(id)
    writer.wait(1)
    writer.commit("later")
    add(store, "a", "done", "refused", "later", "pending")

    done = record(store, "a", 0, answer={"resolved": 1}, other_entries=())
    refused = record(store, "a", 1, Progress.REFUSED, error=ODD)
    record(store, "a", 2)

    assert (acted_on(store, "a"), store.batches.refusals("a", 5)) == (["done"], [refused])
    assert store.batches.flows("a", 0, 2) == [done, refused]


def test_the_outcome_of_a_retry_is_its_status(store, writer):
    heads = {"well": ended(NOW), "badly": ended(NOW, REFUSED), "busy": {}}
    for id, head in heads.items():
        writer.commit(id, head)
    add(store, "a", *"fghij")
    for place, retry_id in enumerate([*heads, "deleted"]):
        record(store, "a", place, retry_id=retry_id)

    assert store.batches.outcomes("a") == Outcomes(completed=1, failed=1, active=1)


def test_an_undo_has_failed_once_its_entry_stays_and_nothing_is_being_undone(store, writer):
    def needs_attention(flow_id, token, **head):
        writer.commit(flow_id, head, attention={(flow_id, token): AttentionKind.NOT_UNDONE})

    ids = ["clean", "other", "failed", "undoing", "rolling-back"]
    for id in ids:
        writer.commit(id, {} if id == "rolling-back" else ended(NOW, REFUSED), starts=[f"{id}:child"])
    needs_attention("other", "not-meant")
    needs_attention("failed:child", "meant")
    needs_attention("undoing", "meant")
    needs_attention("undoing:child", "meant", busy_steps=1)
    add(store, "a", *ids, "deleted")
    for place in range(6):
        record(store, "a", place, other_entries=("not-meant",))

    assert store.batches.outcomes("a") == Outcomes(completed=2, failed=1, active=2)


def test_erasing_a_flow_takes_its_refusal_and_the_filters_that_found_it(store, writer):
    writer.commit("f", ended(NOW))
    add(store, "a", "f", "g")
    add(store, "b", "g")
    for place in range(2):
        record(store, "a", place, Progress.REFUSED, error="no")
    before = store.batches.find("a")

    assert store.deleting.erase(store.deleting.family(flow_key("f")), Erasure("f", NOW, NOW, set(), set()))

    assert store.batches.save(replace(before, version=before.version + 1))
    assert [store.batches.find(id).filter for id in "ab"] == [None, {"tags": [ODD]}]
    assert [each.error for each in store.batches.refusals("a", 5)] == [None, "no"]


def test_the_audit_log_tells_whether_a_change_was_committed(store):
    ids = [f"{digit * 8}-0000-4000-8000-000000000000" for digit in "12"]
    for deed_id in ids:
        with acting(Act(deed=Deed(Actor(), AuditAction.BATCH, "batch/a", id=deed_id))):
            add(store, "a", "f")

    assert [store.batches.is_audited(each) for each in ids] == [True, False]
