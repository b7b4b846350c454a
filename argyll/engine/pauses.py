"""Pausing a Step or a Connection, which holds its work in every Flow."""

from argyll.engine.catalog import CatalogService
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.connections import connection_in, subject_of
from argyll.store.interface import Store

_FRESH_MS = 400  # how long a process goes by what it last read


class Pauses:
    def __init__(self, store: Store, catalog: CatalogService) -> None:
        self._store = store
        self._catalog = catalog
        self._paused: frozenset[str] = frozenset()
        self._read_at = 0

    def set(self, id: str, paused: bool, kind: Kind = Kind.STEP) -> None:
        self._catalog.current().get(kind, id)
        self._store.due.set_paused(subject_of(id) if kind is Kind.CONNECTION else id, paused)
        self._read_at = 0

    def current(self) -> frozenset[str]:
        """The ids of the Steps that are paused."""
        return frozenset(subject for subject in self.subjects() if not connection_in(subject))

    def subjects(self) -> frozenset[str]:
        """Those ids, and the subjects of the Connections that are paused."""
        now = self._store.now()
        self._paused, self._read_at = self._store.due.paused(), now
        return self._paused

    def is_paused(self, subject: str) -> bool:
        is_fresh = abs(self._store.now() - self._read_at) < _FRESH_MS
        return subject in (self._paused if is_fresh else self.subjects())
