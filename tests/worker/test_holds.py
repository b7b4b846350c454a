"""What every queue of held work does, whichever gate holds it."""

from argyll.engine.holds.gates import Gate, Room
from argyll.model.definitions.catalog import Kind
from argyll.model.flows.due import RELEASED_MS
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.waiting.priority import Priority
from tests.worker.rig import Rig
from tests.worker.test_admission import steps


class Tickets(Gate):
    """Lets one call begin for each ticket that it is given."""

    kind = HoldKind.HEALTH
    left = 0

    def hold_for(self, work):
        return Hold(self.kind, work.step.id)

    def room(self, hold, queues):
        return Room(self.left, ask_again_in=50)

    def take(self, hold, work, place):
        if not self.left:
            return hold
        self.left -= 1
        return None


def test_a_gate_that_only_counts_its_room_gets_the_order_of_every_queue():
    rig = Rig(*steps("pay"), gates=[tickets := Tickets()])
    low, high = rig.start("pay", 3, Priority.LOW), rig.start("pay", 12, Priority.HIGH)
    rig.play()
    for begun in range(15):
        assert len(rig.sent) == begun
        tickets.left = 1
        rig.wait(100)
    assert rig.calling("pay") == [*high[:9], low[0], *high[9:], *low[1:]]


def test_work_that_must_pass_two_queues_waits_once_in_each():
    rig = Rig(*steps("pay", max_concurrency=3), cap=1)
    flow_ids = rig.start("pay", 12)
    rig.finish()
    assert [call.flow_id for call in rig.sent] == flow_ids
    assert max(rig.events(each).count("dispatch_deferred") for each in flow_ids) <= 2


def test_a_long_queue_is_neither_loaded_nor_written_when_one_slot_is_freed():
    rig = Rig(*steps("pay", max_concurrency=1))
    rig.start("pay", 200)
    rig.play(10)
    rig.store.loads.clear()
    rig.store.writes.clear()
    rig.answer()
    rig.play()
    assert (rig.store.loads, rig.store.writes, len(rig.sent)) == ([1], [1, 1], 2)


def test_work_that_a_dead_worker_had_released_keeps_its_place_and_goes_on():
    rig = Rig(*steps("pay"), gates=[tickets := Tickets()])
    first, _ = rig.start("pay", 2)
    rig.play()
    tickets.left = 1
    rig.store.due.release(Hold(HoldKind.HEALTH, "pay"), 1)
    rig.wait(100)
    assert not rig.sent
    rig.wait(RELEASED_MS)
    assert rig.calling("pay") == [first]


def test_one_look_after_a_pause_lets_all_of_a_long_queue_go():
    rig = Rig(*steps("pay"))
    rig.engine.pauses.set("pay", True, Kind.STEP)
    flow_ids = rig.start("pay", 600)
    rig.play(12)
    assert (rig.sent, rig.rounds.next_at()) == ([], None)
    rig.engine.pauses.set("pay", False, Kind.STEP)
    rig.sweep()
    rig.play(12)
    assert rig.calling("pay") == flow_ids


def test_a_flow_that_cannot_be_read_does_not_stay_at_the_front():
    rig = Rig(*steps("pay", max_concurrency=1))
    _, _, sound = rig.start("pay", 3)
    rig.play()
    list(rig.store.flows.values())[1].head = "!"
    rig.answer()
    rig.play()
    assert rig.calling("pay") == [sound]
