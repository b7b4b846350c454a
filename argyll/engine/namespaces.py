"""Making and deleting namespaces, and keeping each to its own secrets."""

import asyncio
import os
import time
from collections.abc import Iterable, Iterator, Mapping

from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog, Definition, Kind, Ref
from argyll.model.definitions.headers import SECRET_PREFIX, variables_in
from argyll.model.errors import Conflict, Invalid
from argyll.model.operations.namespaces import DEFAULT, Directory, Namespace
from argyll.store.interface import Store

_FRESH_SECONDS = 1


class Namespaces:
    """One for each process, shared by its threads and its namespaces."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._read = Directory(), -float("inf")  # and when the reading began

    def current(self) -> Directory:
        began = time.monotonic()
        directory = self._store.namespaces.load(self._read[0])
        if began > self._read[1]:
            self._read = directory, began
        return directory

    def cached(self) -> Directory:
        """As this process last saw it. Only the first call asks the store."""
        return self._read[0] if self._read[0].revision >= 0 else self.current()

    def if_fresh(self) -> Directory | None:
        directory, read_at = self._read
        return directory if time.monotonic() - read_at < _FRESH_SECONDS else None

    def register(self, new: Namespace) -> None:
        """The same again changes nothing."""
        while not (old := (known := self.current()).by_id.get(new.id)):
            if self._save(known, new):
                return
        if old != replace(new, number=old.number):
            raise Conflict(f"namespace {new.id!r} exists, with another name or other secrets: use PUT")

    def replace(self, new: Namespace) -> None:
        while (old := (known := self.current()).get(new.id)) != replace(new, number=old.number):
            if old == DEFAULT:
                raise Conflict("namespace 'default' can't be changed: it has the secrets that no other lists")
            for ref, variable in self._named_in(old):
                if not new.lists(variable):
                    raise Conflict(f"secrets: {variable} is in use by {ref} of namespace {old.id!r}")
            if self._save(known, new):
                return

    def delete(self, id: str) -> None:
        if (namespace := self.current().get(id)) == DEFAULT:
            raise Conflict("namespace 'default' can't be deleted")
        if not self._store.namespaces.delete(namespace):
            raise Conflict(f"namespace {id!r} has definitions or Flows: delete and erase them first")
        self.current()

    def _save(self, known: Directory, new: Namespace) -> bool:
        for ref, variable in self._named_in(DEFAULT) if new.secrets else ():
            if new.lists(variable):
                raise Conflict(f"secrets: {variable} is in use by {ref} of namespace 'default'")
        is_saved = self._store.namespaces.save(known, new)
        self.current()
        return is_saved

    def _named_in(self, namespace: Namespace) -> Iterator[tuple[Ref, str]]:
        catalog = self._store.of(namespace.number).catalog.load(Catalog())
        return _named(each for kind in Kind for each in catalog.of_kind(kind).values())


class Environ(Mapping[str, str]):
    """The process's environment, as one namespace may use it. To read another's secret raises Invalid.

    Reading goes by what the process last saw of the namespaces, and so can be done on an event loop.
    """

    def __init__(self, namespaces: Namespaces, number: int) -> None:
        self._namespaces = namespaces
        self._number = number

    def __getitem__(self, name: str) -> str:
        if name.startswith(SECRET_PREFIX) and (why := self._namespaces.cached().refusal(self._number, name)):
            raise Invalid(why)
        return os.environ[name]

    def __iter__(self) -> Iterator[str]:
        return (name for name in os.environ if not name.startswith(SECRET_PREFIX))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def check(self, definitions: Iterable[Definition]) -> None:
        """Raises Invalid if they name a secret that the namespace may not use now."""
        if named := list(_named(definitions)):
            directory = self._namespaces.current()
            for ref, variable in named:
                if why := directory.refusal(self._number, variable):
                    raise Invalid(f"{ref}: {why}")

    async def catch_up(self, *definitions: object) -> None:
        """Before a call, so that a secret that has just been listed is not refused. Raises Unavailable."""
        known = self._namespaces.cached()
        if known.others and any(
            known.refusal(self._number, each) for each in variables_in(repr(definitions))
        ):
            await asyncio.to_thread(self._namespaces.current)

    def refusal(self, variable: str) -> str | None:
        """It may ask the store, and always does before it refuses."""
        fresh = self._namespaces.if_fresh()
        if fresh and not fresh.refusal(self._number, variable):
            return None
        return self._namespaces.current().refusal(self._number, variable)


def _named(definitions: Iterable[Definition]) -> Iterator[tuple[Ref, str]]:
    """A reference counts wherever it stands, so that no field can be forgotten."""
    return ((Ref.to(each), variable) for each in definitions for variable in variables_in(repr(each)))
