import pytest
from msgspec.structs import replace

from argyll.model.definitions.connections import Connection, Workload, subject_of
from argyll.model.errors import Stale
from argyll.model.events import flow_key
from argyll.model.flows.due import HINT_MS, RELEASED_MS, DueKey, DueKind, DueTime, Hint
from argyll.model.flows.effects import Post
from argyll.model.flows.holds import Hold, Slot
from argyll.model.flows.messages import TriggerFailed
from argyll.model.waiting.priority import Rank
from argyll.store.interface.due import Traffic
from tests.store.writer import MINUTE, NOW, ODD
from tests.support.catalogs import step

F = flow_key("f")
SLOT = Hold.for_slot("a", 2)
API = Connection("api", "http://127.0.0.1/")
LETTER = DueKey(DueKind.LETTER, "hello")


def owe(writer, **rows):
    """Work of the Step "a" in the Flow "f", by token."""
    owed = {DueKey.work(token): row for token, row in rows.items()}
    writer.commit("f", owed={key: row and row._replace(step_id="a") for key, row in owed.items()})


def held(age, rank=Rank.NORMAL):
    return DueTime(NOW - age, True, SLOT, rank)


def tokens(hints):
    return [hint.key.subject for hint in hints]


def test_a_letter_stays_until_its_flow_settles_it_or_is_found_not_to_exist(writer, store):
    letter, gone = TriggerFailed("t", ODD), flow_key("gone")
    writer.commit("f")
    writer.commit("g", posts=[Post(id, LETTER, letter) for id in ("f", "gone")])
    for flow in (F, gone):
        assert store.due.letter(flow, LETTER) == letter
        store.due.drop_orphans(flow)
    assert store.due.letters([(gone, LETTER), (F, LETTER)]) == {(F, LETTER): letter}
    assert (store.due.letter(F, LETTER), store.due.letter(gone, LETTER)) == (letter, None)
    writer.commit("f", owed={LETTER: None})
    assert store.due.letter(F, LETTER) is None


def test_the_sweep_takes_what_no_hint_has_brought(writer, store):
    owe(
        writer,
        work=DueTime(NOW, True),
        deadline=DueTime(NOW, False),
        far=DueTime(NOW + MINUTE, True),
        held=held(9),
    )
    first = NOW + HINT_MS
    assert store.due.sweep(True, first - 1, 9) == []
    assert store.due.sweep(True, first, 9) == [Hint(F, DueKey.work("work"), NOW, True, "a")]
    assert tokens(store.due.sweep(False, first, 9)) == ["deadline"]
    assert [tokens(store.due.sweep(True, NOW + MINUTE, 1)) for _ in range(2)] == [["work"], ["far"]]


def test_a_row_that_nobody_handles_is_found_again_after_longer_and_longer(writer, store):
    owe(writer, lost=DueTime(NOW, True))
    found_at = [second for second in range(200) if store.due.sweep(True, NOW + HINT_MS + 1000 * second, 9)]
    assert found_at == [0, 5, 15, 35, 75, 135, 195]


def test_held_work_is_released_by_rank_and_age_and_keeps_its_place(writer, store):
    other = Hold.for_health("a", "url")
    owe(
        writer,
        young=held(1),
        old=held(2),
        low=held(9, Rank.LOW),
        high=held(0, Rank.HIGH),
        other=DueTime(0, True, other),
    )
    assert set(store.due.holds()) == {SLOT, other}
    assert tokens(store.due.release(SLOT, 2).released) == ["high", "old"]
    released, rows = store.due.release(SLOT, 9)
    assert (tokens(released), rows) == (["young", "low"], 4)

    owe(writer, old=held(2), high=None)
    assert tokens(store.due.release(SLOT, 2).released) == ["old"]
    writer.wait(RELEASED_MS)
    assert tokens(store.due.release(SLOT, 2).released) == ["old", "young"]


def test_the_oldest_lower_work_is_promoted_and_stays_so_until_it_has_had_its_turn(writer, store):
    owe(writer, high=held(9, Rank.HIGH), normal=held(1), low=held(2, Rank.LOW))
    store.due.promote(SLOT, 1)
    owe(writer, low=held(2, Rank.LOW))
    assert tokens(store.due.release(SLOT, 9).released) == ["low", "high", "normal"]
    writer.wait(RELEASED_MS)
    owe(writer, low=held(0, Rank.LOW))
    assert tokens(store.due.release(SLOT, 9).released) == ["high", "normal", "low"]


def owe_for(writer, tenant, **ages):
    owed = {DueKey.work(token): None if age is None else held(age) for token, age in ages.items()}
    writer.commit(f"of-{len(tenant)}", {"tenant": tenant}, owed=owed)


def in_order(writer):
    writer.wait(RELEASED_MS)
    return " ".join(tokens(writer.store.due.release(SLOT, 99).released))


def test_tenants_take_turns_and_a_newcomer_stands_near_the_front(writer):
    owe_for(writer, "a", a1=99, a2=98, a3=97)
    owe_for(writer, "a", a4=96, a5=95)
    owe_for(writer, "a", a1=None)
    owe_for(writer, ODD, b1=9, b2=8)
    assert in_order(writer) == "a2 a3 b1 a4 b2 a5"
    owe_for(writer, ODD, b1=9)
    owe_for(writer, "a", given_back=100)
    assert in_order(writer) == "given_back a2 a3 b1 a4 b2 a5"


def test_work_with_no_tenant_is_given_turns_as_one_tenant(writer, store):
    owe(writer, n1=held(99), n2=held(98), n3=held(97), low=held(99, Rank.LOW), high=held(0, Rank.HIGH))
    owe_for(writer, "a", a1=9, a2=8, a3=7, a4=6, a5=5)
    for _ in range(2):
        store.due.give_turns(SLOT, 1)
    assert in_order(writer) == "high a1 n1 a2 n2 a3 a4 a5 n3 low"


def test_a_slot_has_one_holder(writer, store):
    def taking(flow_id, number):
        return writer.change(flow_id, slots_taken=[Slot("a", number, 2)])

    store.write([taking("f", 0)])
    for changes in ([taking("g", 0)], [taking("g", 1), taking("h", 1)]):
        with pytest.raises(Stale):
            store.write(changes)
    assert (set(store.due.slots_taken("a")), set(store.due.slots_taken("b"))) == ({0}, set())
    writer.commit("f", slots_freed=[Slot("a", 0, 2)])
    assert store.write([taking("g", 0)])


def test_a_pause_lasts_only_while_its_definition_does(writer, store):
    writer.define(API, step("b"))
    for subject in ("a", "a", "b", subject_of("api"), "unknown"):
        store.due.set_paused(subject, True)
    assert store.due.paused() == {"a", "b", subject_of("api")}
    store.due.set_paused("a", False)
    writer.define(without=[API, step("b")])
    assert store.due.paused() == set()


def test_a_row_that_raised_leaves_its_queue_and_keeps_the_error_until_it_is_written(writer, store):
    owe(writer, one=held(1), two=held(2))
    for token in ("one", "two", "unknown"):
        store.due.record_error(F, DueKey.work(token), ODD + "x" * 2000, "a key")
    assert (store.due.errors(F), store.due.holds()) == ([((ODD + "x" * 2000)[:1000], "a key")], [])
    assert tokens(store.due.sweep(True, NOW + HINT_MS, 9)) == ["two", "one"]
    owe(writer, one=held(1), two=None)
    assert store.due.errors(F) == []


def test_a_connections_last_version_and_traffic_outlast_it(writer, store):
    writer.define(API)
    assert store.traffic.read("api") == Traffic()
    counted = ((NOW, 3),)
    assert [store.traffic.recount("api", (), counted) for _ in range(2)] == [True, False]
    for until in (NOW + 2, NOW + 1):
        store.traffic.hold_back("api", until)
    writer.commit("f", slots_taken=[Slot(subject_of("api"), 1, 2)])
    writer.define(changed := replace(API, max_concurrency=2))
    writer.define(without=[API])
    assert (store.traffic.last_version("api"), store.traffic.read("api")) == (
        changed,
        Traffic(counted, NOW + 2, {1}),
    )


def test_a_workload_is_the_calls_under_way_and_those_that_are_held(writer, store):
    call = DueTime(NOW, False, connection="api")
    waiting = DueTime(NOW, True, Hold.for_connection("api"), connection="api")
    owe(writer, one=call, two=call, held=waiting, ready=waiting._replace(hold=None), other=held(1))
    assert store.traffic.workloads() == {"api": Workload(2, 1)}
