"""One interface for whatever holds work back. A new kind of hold is one more Gate."""

from collections.abc import Iterable
from typing import Protocol

from argyll.model.flows.due import Hint
from argyll.model.flows.effects import Effects
from argyll.model.flows.holds import Hold, HoldKind, Slot, Work
from argyll.model.waiting.priority import Turns
from argyll.store.interface import Store


class Gate(Protocol):
    @property
    def kind(self) -> HoldKind: ...

    def admit(self, work: Work) -> Hold | Slot | None:
        """The hold that keeps the work back. If there is none, any slot that it must take."""

    def release(self, hold: Hold) -> list[Hint]:
        """The work under this hold that should ask again now."""


class Gates:
    """Several gates, which work must pass in their order."""

    def __init__(self, gates: Iterable[Gate] = ()) -> None:
        self._gates = {gate.kind: gate for gate in gates}

    def admit(self, work: Work) -> Hold | list[Slot]:
        slots = []
        for gate in self._gates.values():
            verdict = gate.admit(work)
            if isinstance(verdict, Hold):
                return verdict
            if verdict:
                slots.append(verdict)
        return slots

    def release(self, hold: Hold) -> list[Hint]:
        return self._gates[hold.kind].release(hold)


class SlotGate:
    """Keeps a Step within its max_concurrency, over all Flows and workers."""

    kind = HoldKind.SLOT

    def __init__(self, store: Store) -> None:
        self._store = store
        self._turns = Turns()
        self.set_aside: set[Slot] = set()  # for transitions that are decided and not yet committed

    def admit(self, work: Work) -> Hold | Slot | None:
        if not work.cap:
            return None
        unusable = {slot.number for slot in self.set_aside.copy() if slot.step_id == work.step.id}
        number = self._store.due.free_slot(work, work.cap, unusable)
        return (
            Hold.for_slot(work.step.id, work.cap) if number is None else Slot(work.step.id, number, work.cap)
        )

    def release(self, hold: Hold) -> list[Hint]:
        return self._store.due.next_for_slots(hold)

    def after(self, effects: Effects) -> list[Hint]:
        """The work that a commit with these effects may have made room for."""
        freed = [Hold.for_slot(slot.step_id, slot.cap) for slot in effects.slots_freed if slot.cap]
        for hold in freed:
            if self._turns.for_lower_work(hold.step_id, 1):
                self._store.due.promote(hold, 1)
        # A slot may have been freed between the look that found none and this commit.
        held = [owed.hold for owed in effects.owed.values() if owed and owed.hold]
        holds = dict.fromkeys(hold for hold in freed + held if hold.kind is self.kind)
        return [hint for hold in holds for hint in self.release(hold)]
