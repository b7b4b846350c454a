"""The gates of a worker, beside its admission, and what one transition has got from them."""

from collections.abc import Iterable

from argyll.core.kinds import kind_of
from argyll.engine.connections.gate import ConnectionGate
from argyll.engine.gates import Gate, Gates, SlotGate
from argyll.engine.use_cases import UseCases
from argyll.engine.worker.admission import Admission, Place
from argyll.engine.worker.polls import Polls
from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold, HoldKind, Slot, Work
from argyll.store.interface import Store

_RELEASED_AT_ONCE = 2000


class HealthGate:
    kind = HoldKind.HEALTH

    def __init__(self, store: Store, polls: Polls) -> None:
        self._store = store
        self._polls = polls

    def admit(self, work: Work) -> Hold | None:
        if not (failing := self._polls.failing) or not (probe := kind_of(work.step).probe(work.step)):
            return None
        hold = Hold.for_health(work.step.id, probe.url)
        return hold if hold in failing else None

    def release(self, hold: Hold) -> list[Hint]:
        return [] if hold in self._polls.failing else self._store.due.release(hold, _RELEASED_AT_ONCE)


class WorkerGates(Gates):
    """`first` are asked before the slots. Connections come last, so that held work takes none of a rate."""

    def __init__(self, engine: UseCases, first: Iterable[Gate], admission: Admission) -> None:
        self.slots = SlotGate(store := engine.store)
        self.connections = ConnectionGate(store, engine.connections, engine.pauses, self.slots.set_aside)
        self.admission = admission
        super().__init__([*first, self.slots, self.connections])
        self._store = store
        self._catalog = engine.catalog

    def release(self, hold: Hold) -> list[Hint]:
        """Work that waits under a cap which the catalog has changed asks again, and joins today's line."""
        if hold.kind is self.admission.kind:
            return self.admission.release(hold)
        step = self._catalog.cached().steps.get(hold.step_id)
        if hold.kind is HoldKind.SLOT and step and kind_of(step).cap(step) != hold.cap:
            return self._store.due.release(hold, _RELEASED_AT_ONCE)
        return super().release(hold)


class Grants(Gates):
    """Sets aside what one transition is admitted to, until it is known whether that was committed."""

    def __init__(self, gates: WorkerGates, claim: str) -> None:
        self.claim = claim
        self._worker = gates
        self._places: set[Place] = set()
        self._slots: list[Slot] = []
        self._connections: dict[str, str] = {}  # by token

    def admit(self, work: Work) -> Hold | list[Slot]:
        """Admission comes last, so that it counts no work that a gate holds back."""
        if isinstance(verdict := self._worker.admit(work), Hold):
            return verdict
        if work.step.connection:
            self._connections[work.token] = work.step.connection
        if hold := self._worker.admission.admit(work, self.claim):
            return hold
        self._places.add(Place(self.claim, work.token))
        self._slots += verdict
        self._worker.slots.set_aside.update(verdict)
        return verdict

    def settle(self, had: set[Place], keeps: set[Place]) -> None:
        """`had` are the places that the job brought along."""
        self._worker.admission.free((self._places | had) - keeps)
        self._worker.slots.set_aside.difference_update(self._slots)
        for token, connection_id in self._connections.items():
            if Place(self.claim, token) not in keeps:
                self._worker.connections.forget(connection_id, token)
