"""Pausing a Step, which holds its work in every Flow."""

from argyll.engine.catalog import CatalogService
from argyll.model.catalog import Kind
from argyll.model.due import Hint
from argyll.model.holds import Hold, HoldKind, Work
from argyll.store.interface import Store

_FRESH_MS = 400  # how long a process goes by what it last read
_RESUMED_AT_ONCE = 1000


class Pauses:
    """Also the Gate for them."""

    kind = HoldKind.PAUSED

    def __init__(self, store: Store, catalog: CatalogService) -> None:
        self._store = store
        self._catalog = catalog
        self._paused: frozenset[str] = frozenset()
        self._read_at = 0

    def set(self, step_id: str, paused: bool) -> None:
        self._catalog.current().get(Kind.STEP, step_id)
        self._store.set_paused(step_id, paused)
        self._read_at = 0

    def current(self) -> frozenset[str]:
        now = self._store.now()
        self._paused, self._read_at = self._store.paused(), now
        return self._paused

    def is_paused(self, step_id: str) -> bool:
        is_fresh = abs(self._store.now() - self._read_at) < _FRESH_MS
        return step_id in (self._paused if is_fresh else self.current())

    def admit(self, work: Work) -> Hold | None:
        return Hold(self.kind, work.step.id) if self.is_paused(work.step.id) else None

    def release(self, hold: Hold) -> list[Hint]:
        return [] if self.is_paused(hold.step_id) else self._store.release(hold, _RESUMED_AT_ONCE)
