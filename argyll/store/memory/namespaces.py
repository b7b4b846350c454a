"""The namespaces in memory, each of which is a store of its own."""

from itertools import count
from typing import TYPE_CHECKING

from msgspec.structs import replace

from argyll.model.definitions.catalog import Kind
from argyll.model.operations.namespaces import Directory, Namespace
from argyll.store.interface.namespaces import Need

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryNamespaces:
    def __init__(self, default: "MemoryStore") -> None:
        self.stores = {0: default}  # by number, once they have been asked for
        self._directory = Directory(0)
        self._numbers = count(1)

    def load(self, known: Directory) -> Directory:
        return self._directory

    def save(self, known: Directory, namespace: Namespace) -> bool:
        if known.revision != self._directory.revision:
            return False
        number = known.by_id[namespace.id].number if namespace.id in known.by_id else next(self._numbers)
        self._replace(namespace.id, replace(namespace, number=number))
        return True

    def delete(self, namespace: Namespace) -> bool:
        store = self.stores.get(namespace.number)
        if store and (store.flows or any(map(store.catalog.latest.of_kind, Kind))):
            return False
        self.stores.pop(namespace.number, None)
        self._replace(namespace.id)
        return True

    def needing(self, need: Need, instant: int) -> set[int]:
        return set(self.stores)

    def polled(self) -> dict[int, int]:
        catalogs = {number: store.catalog.latest for number, store in self.stores.items()}
        return {number: catalog.revision for number, catalog in catalogs.items() if catalog.is_polled}

    def _replace(self, id: str, *new: Namespace) -> None:
        self.stores[0].audit.record_change()
        others = [*(each for each in self._directory.others if each.id != id), *new]
        self._directory = Directory(
            self._directory.revision + 1, tuple(sorted(others, key=lambda each: each.id))
        )
