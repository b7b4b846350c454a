"""The gates of a worker, beside its admission, and what one transition has got from them."""

from collections.abc import Iterable

from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.engine.gates import Gate, Gates, SlotGate
from argyll.engine.worker.admission import Admission
from argyll.engine.worker.polls import Polls
from argyll.model.due import Hint
from argyll.model.effects import Attempt
from argyll.model.holds import Hold, HoldKind, Slot, Work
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
        return [] if hold in self._polls.failing else self._store.release(hold, _RELEASED_AT_ONCE)


class WorkerGates(Gates):
    """Admission comes last, so that it counts no work that another gate holds back."""

    def __init__(
        self, store: Store, catalog: CatalogService, first: Iterable[Gate], admission: Admission
    ) -> None:
        self.slots = SlotGate(store)
        self.admission = admission
        super().__init__([*first, self.slots, admission])
        self._store = store
        self._catalog = catalog

    def release(self, hold: Hold) -> list[Hint]:
        """Work that waits under a cap which the catalog has changed asks again, and joins today's line."""
        step = self._catalog.cached().steps.get(hold.step_id)
        if hold.kind is HoldKind.SLOT and step and kind_of(step).cap(step) != hold.cap:
            return self._store.release(hold, _RELEASED_AT_ONCE)
        return super().release(hold)


class Grants(Gates):
    """Sets aside what one transition is admitted to, until it is known whether that was committed."""

    def __init__(self, gates: WorkerGates) -> None:
        self._worker = gates
        self._calls: list[str] = []  # the Step of each
        self._slots: list[Slot] = []

    def admit(self, work: Work) -> Hold | Slot | None:
        verdict = self._worker.admit(work)
        if isinstance(verdict, Slot):
            self._slots.append(verdict)
            self._worker.slots.set_aside.add(verdict)
        if not isinstance(verdict, Hold) and kind_of(work.step).makes_calls:
            self._calls.append(work.step.id)
        return verdict

    def settle(self, attempts: Iterable[Attempt]) -> None:
        """From now on, only these attempts count as under way."""
        self._worker.admission.end(self._calls, begun=[attempt.call.step_id for attempt in attempts])
        self._worker.slots.set_aside.difference_update(self._slots)
