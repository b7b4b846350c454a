import pytest

from argyll.engine.deleting import Retention
from argyll.model.definitions.triggers import Firing
from argyll.model.errors import NewerFormat
from argyll.model.events import CATALOG, CLUSTER, Aggregate, flow_key
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.deleting import Erasure, Family, Member
from argyll.model.flows.due import RESUME, DueKey, DueKind, DueTime
from argyll.model.flows.effects import Memo, Post
from argyll.model.flows.holds import Hold
from argyll.model.flows.labels import Label, LabelKind
from argyll.model.flows.messages import YourTurn
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from argyll.model.operations.health import Finding
from argyll.model.waiting.signals import Content, SignalUse
from tests.store.both.test_flows import MANY
from tests.store.both.test_signals import send
from tests.store.both.test_triggers import FAILED, trigger
from tests.store.writer import DAY, HOUR, NOW, REFUSED, ended, event, tagged
from tests.support.catalogs import feed, step

F = flow_key("f")
OLD = NOW - 2 * HOUR
LETTER = DueKey(DueKind.LETTER, "hello")
TOTAL, COUNT = feed("total", "n"), feed("count", "n", key="who")


def family(writer, id="f", at=OLD, failure=None):
    """A root and a child that both deactivated then."""
    writer.commit(id, ended(at, failure), MANY, [f"{id}:child"], events=[event()])
    writer.commit(f"{id}:child", ended(at), MANY, events=[event()], owed={RESUME: None})
    return writer.store.deleting.family(flow_key(id))


def expire(store, keep_ms=HOUR, peek=lambda flow_id: None):
    Retention(store, peek).expire(keep_ms)


def kept(store):
    return {each.head.id for each in store.finding.page(FlowQuery(limit=1000)).flows}


def test_a_family_is_read_with_all_that_could_keep_it(writer, store):
    writer.define(trigger("t"))
    writer.commit("f", ended(OLD, REFUSED), starts=["f:child"], events=[FAILED])
    writer.commit("f:child", attention={("f:child", "token"): AttentionKind.IN_DOUBT})

    assert store.deleting.family(F) == Family(
        Member(F, "f", 1, FlowStatus.FAILED, OLD, False, (), (Firing("f", 0, "t"),)),
        (Member(flow_key("f:child"), "f:child", 2, FlowStatus.ACTIVE, None, True, (RESUME,), ()),),
    )
    assert [store.deleting.family(flow_key(id)) for id in ("f:child", "unknown")] == [None, None]


def test_a_family_goes_whole_and_leaves_nothing_to_the_next_flow_of_its_id(writer, store):
    writer.commit("f", tagged("eu"), labels=[("f", Label(LabelKind.TAG, "eu"))])
    assert store.deleting.delete([family(writer), family(writer, "g")][:1]) == 1
    assert (kept(store), store.load_flow(flow_key("f:child"))) == ({"g"}, None)

    writer.commit("f", starts=["f:child"])
    for id in ("f", "f:child"):
        assert store.load_flow(flow_key(id), whole=True).read("record1", list) is None
        assert list(store.events.read(Aggregate("flow", id), 0, None)) == []
    assert store.finding.page(FlowQuery(tags=("eu",))).flows == []


@pytest.mark.parametrize("member", ["f", "f:child"])
@pytest.mark.parametrize("by_letter", [False, True])
def test_a_family_that_has_changed_since_it_was_read_is_left_alone(writer, store, member, by_letter):
    read = family(writer)
    if by_letter:
        writer.commit("other", posts=[Post(member, LETTER, YourTurn())])
    else:
        writer.commit(member)

    assert (store.deleting.delete([read]), store.deleting.put_off({read: NOW})) == (0, 0)
    assert not store.deleting.erase(read, Erasure("f", OLD, OLD, set(), set()))
    assert store.deleting.expired(OLD + 1) == [store.deleting.family(F)]


def test_erasing_takes_the_familys_values_out_of_signals_memos_and_logs(writer, store):
    writer.define(step("b", gives=["n"]), TOTAL)
    send(store, "s", content=Content({"n": 1}))
    family(writer)
    memos = [Memo(key, NOW + HOUR, {"n": 1}) for key in ("own", "other")]
    writer.commit("f:child", memos=memos, signals_used=[SignalUse("s", "a")])
    for value, flow_id in enumerate(["f", "f:child", "ff"]):
        writer.fold(TOTAL.address(), value, flow_id)
    log = TOTAL.address().aggregate

    assert store.deleting.erase(store.deleting.family(F), Erasure("f", NOW, NOW, {log}, {"own"}))

    assert [each.data.get("value", "erased") for each in store.events.read(log, 0, None)] == [
        "erased",
        "erased",
        2,
    ]
    assert (store.recall("own", NOW), store.recall("other", NOW), kept(store)) == (None, {"n": 1}, {"ff"})
    assert (store.signals.content("s"), store.signals.find("s").key, send(store, "s")) == (
        Content(),
        "",
        None,
    )


def test_retention_takes_only_families_that_ended_long_enough_ago(writer, store):
    family(writer, "old")
    family(writer, "recent", at=NOW - HOUR)
    writer.commit("active")
    writer.commit("with-active-child", ended(OLD), starts=["with-active-child:child"])
    writer.commit("with-active-child:child", owed={RESUME: None})

    expire(store, keep_ms=None)
    assert len(kept(store)) == 4
    expire(store)
    assert kept(store) == {"recent", "active", "with-active-child"}


@pytest.mark.parametrize("member", ["f", "f:child"])
@pytest.mark.parametrize("reason", ["attention", "owed"])
def test_a_family_that_must_stay_is_not_read_again_until_the_reason_ends(writer, store, member, reason):
    key, value = (
        ((member, "t"), AttentionKind.IN_DOUBT) if reason == "attention" else (RESUME, DueTime(NOW, True))
    )
    family(writer)
    writer.commit(member, **{reason: {key: value}})

    expire(store)
    writer.wait(HOUR // 10)
    assert (kept(store), store.deleting.expired(store.now() - HOUR)) == ({"f"}, [])

    writer.commit(member, **{reason: {key: None}})
    expire(store)
    assert kept(store) == set()


def test_a_family_stays_until_its_trigger_has_fired(writer, store):
    writer.define(trigger("t"))
    writer.commit("f", ended(OLD), events=[FAILED])
    expire(store)
    assert (kept(store), store.triggers.take("t", 1, 0)) == ({"f"}, [Firing("f", 0, "t")])
    store.triggers.finish([Firing("f", 0, "t")])
    writer.wait(HOUR)
    expire(store)
    assert kept(store) == set()


def test_a_family_that_was_put_off_stays_for_a_retention_that_has_grown(writer, store):
    store.deleting.put_off({family(writer): NOW})
    writer.commit("f")
    expire(store, keep_ms=DAY)
    assert (kept(store), store.deleting.expired(NOW - DAY)) == ({"f"}, [])
    expire(store)
    assert kept(store) == set()


def test_a_flow_that_cannot_be_read_stays_and_holds_up_no_other(writer, store):
    def unreadable(flow_id):
        raise NewerFormat("from a later release")

    family(writer, at=OLD - 1, failure=REFUSED)
    family(writer, "g")
    expire(store, peek=unreadable)
    assert kept(store) == {"f"}


def test_old_events_of_feeds_and_health_go_and_their_sequences_go_on(writer, store):
    def record(error):
        writer.fold(TOTAL.address(), 1)
        writer.fold(COUNT.address("ann"), 1)
        writer.commit("f", events=[event()])
        store.nodes.save("node", {"a": Finding(Hold.for_health("a", "url"), error)}, ())

    def sequences(*logs):
        return [[each.sequence for each in store.events.read(log, 0, None)] for log in logs]

    logs = TOTAL.address().aggregate, COUNT.address("ann").aggregate, CLUSTER
    writer.define(step("b", ["who"], ["n"]), TOTAL, COUNT)
    store.nodes.report("node", NOW, beat_seen=False)
    record(None)
    record("down")
    store.deleting.delete_events(NOW)
    assert sequences(*logs) == [[0, 1]] * 3

    store.deleting.delete_events(NOW + 1)
    record(None)
    assert sequences(*logs, CATALOG, Aggregate("flow", "f")) == [[1, 2], [1, 2], [1, 2], [0, 1], [0, 1, 2]]


def test_only_expired_memos_go(writer, store):
    writer.commit("f", memos=[Memo("expired", NOW, {}), Memo("fresh", NOW + 1, {})])
    assert store.deleting.delete_memos(NOW) is False
    assert (store.recall("expired", 0), store.recall("fresh", 0)) == (None, {})


def test_expired_memos_and_long_dead_nodes_go_without_a_retention(writer, store):
    writer.commit("f", memos=[Memo(str(n), NOW, {}) for n in range(1500)])
    store.nodes.report("dead", NOW - HOUR, beat_seen=False)
    store.nodes.report("silent", NOW - 30_000, beat_seen=False)
    expire(store, keep_ms=None)
    assert [store.recall(str(n), 0) for n in range(0, 1500, 100)] == [None] * 15
    assert [store.nodes.report(id, NOW, beat_seen=False) for id in ("dead", "silent")] == [False, True]
