"""Connections as calls and operators read them."""

import os
from collections.abc import Sequence

from argyll.core.kinds import kind_of
from argyll.engine.catalog import CatalogService
from argyll.engine.pauses import Pauses
from argyll.model.definitions.connections import Connection, ConnectionStatus, Workload, subject_of
from argyll.model.definitions.headers import secrets_in
from argyll.model.definitions.steps import Step
from argyll.store.interface import Store

FRESH_MS = 250  # how long a process goes by what it last read


def secrets_of(store: Store, steps: Sequence[Step | None]) -> list[str]:
    """Those that the calls of these definitions carry."""
    headers = [header for step in steps if step for header in kind_of(step).headers(step)]
    for connection_id in {step.connection for step in steps if step and step.connection}:
        headers += store.traffic.last_version(connection_id).headers
    return secrets_in(headers, os.environ)


class Connections:
    def __init__(self, store: Store, catalog: CatalogService, pauses: Pauses) -> None:
        self._catalog = catalog
        self._store = store
        self._pauses = pauses
        self._read: dict[str, tuple[int, Connection]] = {}

    def get(self, id: str) -> Connection:
        """The one that a call uses now. If it has been deleted, that is its last version."""
        if not (connection := self.if_fresh(id, now := self._store.now())):
            self._read[id] = now, (connection := self._store.traffic.last_version(id))
        return connection

    def if_fresh(self, id: str, now: int) -> Connection | None:
        """The same, unless the store would have to be asked."""
        read_at, connection = self._read.get(id, (0, None))
        return connection if abs(now - read_at) < FRESH_MS else None

    def statuses(self) -> list[ConnectionStatus]:
        """Of all in the catalog, by id."""
        return self.statuses_of([each for _, each in sorted(self._catalog.current().connections.items())])

    def statuses_of(self, connections: list[Connection]) -> list[ConnectionStatus]:
        paused, workloads, now = self._pauses.subjects(), self._store.traffic.workloads(), self._store.now()
        held = {each.id: self._store.traffic.read(each.id).held_until for each in connections}
        return [
            ConnectionStatus(
                each,
                subject_of(each.id) in paused,
                workloads.get(each.id, Workload()),
                held[each.id] if held[each.id] > now else None,
            )
            for each in connections
        ]
