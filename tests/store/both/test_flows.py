import pytest

from argyll.model.errors import Stale
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.due import RESUME, DueKey, DueTime
from argyll.model.flows.effects import Memo
from argyll.model.flows.messages import YourTurn
from argyll.model.flows.state import FlowEnd, FlowStatus, Head
from argyll.model.waiting.exclusive import KeyChange, KeyMove
from argyll.store.forms.large_values import LARGE_BYTES
from tests.store.writer import MINUTE, NOW, ODD, REFUSED, ended, event, tagged
from tests.support.catalogs import step

F, G = flow_key("f"), flow_key("g")
MANY = {f"record{n}": ["x" * 1000] for n in range(10)}  # too many for the Flow's own row


@pytest.mark.parametrize("value", [ODD, ["x" * 1000] * 9, "x" * LARGE_BYTES], ids=["small", "wide", "large"])
@pytest.mark.parametrize("whole", [False, True])
def test_a_flow_reads_back_as_it_was_last_committed(writer, store, value, whole):
    writer.commit("f", records={"kept": {"value": value}, "changed": {"n": 1}}, events=[event(), event()])
    writer.commit("f", tagged(ODD), {"changed": {"n": 2}})

    flow = store.load_flow(F, whole)
    assert (flow.head.all_tags, flow.version, flow.next_sequence) == ((ODD,), 2, 2)
    assert [flow.read(name, dict) for name in ("kept", "changed", "none")] == [
        {"value": value},
        {"n": 2},
        None,
    ]


def test_a_flow_exists_only_once_it_is_written(writer, store):
    new = store.new_flow(Head("g", writer.plan.hash, "seed", NOW, NOW))
    writer.commit("f")
    assert (new.key, new.root, new.version, store.now()) == (G, G, 0, NOW)
    assert (store.load_flow(G), store.status(G), list(store.load_flows([F, G]))) == (None, None, [F])


def test_a_flow_is_active_until_it_deactivates(writer, store):
    writer.commit("f", {"end": FlowEnd(NOW, failure=REFUSED)})
    assert store.status(F) is FlowStatus.ACTIVE
    writer.commit("f", ended(NOW, REFUSED))
    assert store.status(F) is FlowStatus.FAILED


def test_a_change_that_lost_its_race_writes_nothing_and_spoils_no_other(writer, store):
    writer.commit("f")
    late = writer.change("f", events=[event()], owed={RESUME: DueTime(NOW, True)}, starts=["f:child"])
    writer.commit("f")

    assert store.write([late, writer.change("g")]) == {G}

    family = store.deleting.family(F)
    assert (family.root.version, family.root.due, family.children) == (2, (), ())
    assert store.load_flow(F).next_sequence == 0


def test_a_start_needs_a_free_id_a_stored_plan_and_the_latest_catalog(writer, store):
    repeat, unplanned, outdated = (
        writer.change("f"),
        writer.change("g", {"plan": "other"}),
        writer.change("h"),
    )
    writer.commit("f")
    assert store.write([repeat, unplanned]) == set()
    writer.define(step("b"))
    assert store.write([outdated]) == set()


def test_children_start_with_their_parents_commit_and_a_taken_id_fails_the_whole_batch(writer, store):
    writer.commit("f", starts=["f:child"])
    [child] = store.deleting.family(F).children
    assert (store.load_flow(child.key).root, child.due) == (F, (RESUME,))

    with pytest.raises(Stale):
        store.write([writer.change("g"), writer.change("f", starts=["f:child"])])
    assert (store.load_flow(G), store.load_flow(F).version) == (None, 1)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_records_of_another_version_are_never_read(writer, store, is_deleted):
    writer.commit("f", ended(NOW), MANY)
    partial, whole = store.load_flow(F), store.load_flow(F, whole=True)
    writer.commit("f", records={"record1": ["changed"]})
    store.deleting.delete([store.deleting.family(F)] if is_deleted else [])

    assert whole.read("record1", list) == MANY["record1"]
    with pytest.raises(Stale):
        partial.read("record1", list)


def test_a_reservation_beats_the_changes_that_are_under_way(writer, store):
    writer.commit("f")
    under_way = writer.change("f")
    assert (store.reserve(F, NOW, NOW + 10), store.reserve(G, NOW, NOW + 10)) == (True, False)
    assert store.write([under_way]) == set()
    writer.commit("f")
    assert store.load_flow(F).reserved_until == 0


def test_events_are_numbered_within_their_flow_and_read_from_any_sequence(writer, store):
    log, other = Aggregate("flow", "f"), Aggregate("flow", "g")
    writer.commit("f", events=[event(n=n) for n in range(150)])
    writer.wait(1)
    writer.commit("f", events=[event(n=ODD), event(n="x" * LARGE_BYTES)])

    def read(first, limit):
        return [(each.sequence, each.at, each.data["n"]) for each in store.events.read(log, first, limit)]

    assert read(149, 2) == [(149, NOW, 149), (150, NOW + 1, ODD)]
    assert (read(151, None), len(read(0, None)), read(152, 5)) == (
        [(151, NOW + 1, "x" * LARGE_BYTES)],
        152,
        [],
    )
    assert [each.data for each in store.events.read(log, 0, 1)] == [{"flow_id": "f", "n": 0}]
    assert store.events.next_sequences([log, other]) == {log: 152, other: 0}


def test_the_latest_memo_is_recalled_until_it_expires(writer, store):
    writer.commit("f", memos=[Memo("key", NOW + 1, {"n": 1})])
    writer.commit("g", memos=[Memo("key", NOW + MINUTE, {"n": ODD})])
    assert [store.recall("key", NOW + ms) for ms in (MINUTE - 1, MINUTE)] == [{"n": ODD}, None]


def moving(writer, flow_id, move, *keys):
    return writer.change(flow_id, exclusive={flow_id: KeyChange(move, keys)})


def test_a_flow_that_leaves_a_queue_wakes_the_next(writer, store):
    for flow_id, keys in {"f": [ODD, "k"], "g": [ODD], "h": [ODD]}.items():
        store.write([moving(writer, flow_id, KeyMove.JOIN, *keys)])
    store.write([moving(writer, "f", KeyMove.TAKE, ODD, "k")])
    assert store.first_in_queues([ODD, "k", "free"]) == {ODD: "f", "k": "f"}

    store.write([behind := moving(writer, "h", KeyMove.LEAVE, ODD)])
    store.write([first := moving(writer, "f", KeyMove.LEAVE, ODD, "k")])

    [hint] = first.woken
    assert (behind.woken, hint.flow, store.due.letter(G, hint.key)) == ([], G, YourTurn())
    assert store.first_in_queues([ODD, "k"]) == {ODD: "g"}


def test_a_start_that_needs_free_keys_is_stored_only_if_all_are(writer, store):
    assert store.write([moving(writer, "f", KeyMove.JOIN_IF_FREE, "k")]) == {F}
    assert store.write([moving(writer, "g", KeyMove.JOIN_IF_FREE, "free", "k")]) == set()
    assert (store.first_in_queues(["k", "free"]), store.due.letter(G, DueKey.work("t"))) == ({"k": "f"}, None)
