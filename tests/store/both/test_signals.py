import pytest

from argyll.engine.deleting import Retention
from argyll.model.errors import Conflict, Stale
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import YourTurn
from argyll.model.waiting.signals import (
    Address,
    Content,
    EndedWait,
    KeptSignal,
    OpenWait,
    SignalRequest,
    SignalUse,
    SignalView,
    WaitQuery,
    WaitRef,
)
from argyll.store.changes import DueRow
from argyll.store.interface.flows import Routing
from argyll.store.interface.operations import SIGNALS_EXPIRED
from tests.store.writer import DAY, MINUTE, NOW, ODD, ended

HERE = Address("paid", ODD)


def send(store, id, address=HERE, content=None, choose=lambda *_: Routing()):
    return store.signals.accept(id, SignalRequest(address, content or Content(), ttl=MINUTE), {}, choose)


def open_wait(writer, flow_id, address=HERE):
    wait = OpenWait(flow_id, "a", "token", address, writer.store.now(), None, {})
    writer.commit(flow_id, waits={"token": wait})
    return wait


def status(store, id):
    return (found := store.signals.find(id)) and found.status


def test_a_signal_is_stored_once_and_its_id_takes_no_other_content(store):
    content = Content({"n": ODD}, fail=ODD)
    send(store, "s", content=content)
    assert send(store, "s", content=content, choose=lambda *_: pytest.fail("chosen for again")) is None
    with pytest.raises(Conflict, match="other"):
        send(store, "s")
    assert store.signals.content("s") == content
    assert store.signals.find("s") == SignalView("s", *HERE, ODD, "kept", NOW, NOW + MINUTE, None, None)
    assert store.signals.find("other") is None


def test_an_address_is_without_signals_while_none_is_kept_there(store):
    others = [Address("paid", "other"), Address("other", ODD)]
    send(store, "s")
    assert store.signals.without_signals([others[0], HERE, others[1]]) == set(others)
    store.signals.withdraw("s")
    assert store.signals.without_signals([HERE]) == {HERE}


def test_a_sender_sees_all_that_is_pending_at_its_address_and_its_letter_is_stored(writer, store):
    waits = [open_wait(writer, "g"), open_wait(writer, "f")]
    open_wait(writer, "h", Address("paid", "other"))
    send(store, "older")
    send(store, "elsewhere", Address("other", ODD))
    row = DueRow(flow_key("g"), DueKey(DueKind.LETTER, "s"), DueTime(NOW, False), YourTurn())
    expected = [[KeptSignal(id, NOW, NOW + MINUTE, {}) for id in ("older", "newer")], waits]

    def choose(signal, pending, last_failed):
        assert (signal.id, list(map(list, pending))) == ("newer", expected)
        return Routing(letter=row)

    assert (send(store, "newer", choose=choose), store.due.letter(*row[:2])) == (row, row.letter)
    assert list(map(list, store.signals.pending(HERE))) == expected


def test_a_signal_is_used_once_and_never_after_it_is_withdrawn(writer, store):
    def using(flow_id, id):
        return writer.change(flow_id, signals_used=[SignalUse(id, "a")])

    for id in ("used", "withdrawn", "wanted"):
        send(store, id)
    store.write([using("f", "used")])
    for id in ("used", "withdrawn", "unknown"):
        store.signals.withdraw(id)

    for changes in ([using("g", "used")], [using("g", "withdrawn")], [using(id, "wanted") for id in "gh"]):
        with pytest.raises(Stale):
            store.write(changes)
    assert [status(store, id) for id in ("used", "withdrawn", "wanted")] == ["used", "withdrawn", "kept"]
    assert (store.signals.find("used").flow_id, store.load_flow(flow_key("g"))) == ("f", None)
    assert [each.id for each in store.signals.pending(HERE).signals] == ["wanted"]


def test_open_waits_are_listed_oldest_first_by_name_and_key(writer, store):
    for flow_id, address in {
        "h": HERE,
        "closed": HERE,
        "g": Address("paid", "k"),
        "f": Address("b", ODD),
    }.items():
        open_wait(writer, flow_id, address)
    writer.commit("closed", waits={"token": None})

    def listed(**query):
        return [wait.flow_id for _, wait in store.signals.waits(WaitQuery(**query))]

    assert (listed(signal="paid"), listed(key=ODD), listed(limit=1)) == (["h", "g"], ["h", "f"], ["h", "g"])
    assert listed(cursor=store.signals.waits(WaitQuery())[0][0]) == ["g", "f"]


def test_a_signal_that_may_be_on_its_way_to_a_wait_expires_only_long_after(writer, store):
    open_wait(writer, "f")
    send(store, "awaited")
    send(store, "unwanted", Address("other", "k"))
    end = NOW + MINUTE
    assert [store.signals.mark_expired(now, long_ago=end) for now in (end - 1, end, end + 1)] == [0, 1, 0]
    store.signals.delete_ended(end + 1)
    assert (status(store, "awaited"), status(store, "unwanted")) == ("kept", None)
    assert (store.signals.mark_expired(end + 1, long_ago=end + 1), status(store, "awaited")) == (1, "expired")


def test_a_signal_that_may_have_yet_to_be_listed_as_late_expires_only_long_after(store):
    store.signals.accept("s", SignalRequest(HERE, ttl=MINUTE), {}, lambda *_: Routing(WaitRef("f", "t")))
    end = NOW + MINUTE
    assert [store.signals.mark_expired(end + 1, long_ago) for long_ago in (end, end + 1)] == [0, 1]


def test_an_expired_signal_is_counted_and_can_be_looked_up_for_a_day(writer, store):
    send(store, "s")
    seen = []
    for ms in (0, MINUTE, DAY, 1):
        writer.wait(ms)
        Retention(store, peek=None).expire(None)
        seen.append(status(store, "s"))
    assert (seen, store.metrics.totals()[SIGNALS_EXPIRED]) == (["kept", "expired", "expired", None], 1)


def test_a_signal_keeps_its_token_and_whom_it_was_meant_for_and_is_not_stored_if_it_is_refused(store):
    def refuse(*_):
        raise Conflict("no")

    wait, request = WaitRef("f", "t"), SignalRequest(HERE, token="t")
    store.signals.accept("s", request, {}, lambda *_: Routing(wait))
    with pytest.raises(Conflict):
        send(store, "refused", choose=refuse)
    assert [(each.token, each.meant_for) for each in store.signals.pending(HERE).signals] == [("t", wait)]
    assert (store.signals.fate("s"), store.signals.fate("refused")) == (("kept", wait), None)
    assert store.triggers.effects(["s"]) == {}


def test_a_withdrawal_owes_its_report_once(store):
    send(store, "s")
    rows = [DueRow(flow_key("f"), DueKey(DueKind.LETTER, n), DueTime(NOW, False), YourTurn()) for n in "ab"]
    assert [store.signals.withdraw("s", row) for row in rows] == [True, False]
    assert [store.due.letter(*row[:2]) for row in rows] == [YourTurn(), None]


def test_the_latest_failed_wait_is_found_until_a_later_one_succeeds_or_it_is_deleted(writer, store):
    def end(flow_id, since, has_failed=True, address=HERE):
        writer.commit(flow_id, ended(NOW), waits_ended=[EndedWait("t", address, since, has_failed)])

    def last(after=0):
        id = str(next(ids))
        send(store, id, choose=lambda new, pending, last_failed: Routing(last_failed(after)))
        return (wait := store.signals.fate(id).meant_for) and wait.flow_id

    ids = iter(range(10))
    end("second", 2), end("third", 3), end("first", 1), end("elsewhere", 9, address=Address("other", ODD))
    assert (last(NOW - 1), last(NOW)) == ("third", None)
    store.deleting.delete([store.deleting.family(flow_key("third"))])
    end("early", 1, has_failed=False)
    assert last() == "second"
    end("later", 4, has_failed=False)
    assert last() is None
    end("last", 5)
    for before, found in (NOW, "last"), (NOW + 1, None):
        store.signals.forget_failed_waits(before)
        assert last() == found
