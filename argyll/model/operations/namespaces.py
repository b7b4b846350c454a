"""Namespaces, and which secrets each may name."""

import re

from msgspec import Struct

from argyll.model.errors import NotFound

_PREFIX = re.compile(r"/ns/[^/]+")


class Namespace(Struct, frozen=True):
    id: str
    name: str
    secrets: tuple[str, ...] = ()  # names of variables, each of which may end in `*`
    number: int = 0  # by which it is stored. Another with the same id, made later, has another

    @property
    def path(self) -> str:
        """What its routes begin with."""
        return f"/ns/{self.id}" if self.number else ""

    def lists(self, variable: str) -> bool:
        return any(
            variable.startswith(each[:-1]) if each.endswith("*") else variable == each
            for each in self.secrets
        )


DEFAULT = Namespace("default", "default")


class Directory:
    """All the namespaces, at one revision. Shared between threads, so never changed."""

    def __init__(self, revision: int = -1, others: tuple[Namespace, ...] = ()) -> None:
        self.revision = revision
        self.others = others  # all but `default`
        self.by_id = {each.id: each for each in (DEFAULT, *others)}
        self.by_number = {each.number: each for each in (DEFAULT, *others)}
        self._listed = Namespace("", "", tuple({secret for each in others for secret in each.secrets}))

    def get(self, id: str) -> Namespace:
        if id not in self.by_id:
            raise NotFound(f"there is no namespace {id[:200]!r}")
        return self.by_id[id]

    def refusal(self, number: int, variable: str) -> str | None:
        """Why that namespace may not use the secret, if it may not."""
        if not number:
            is_taken = self._listed.lists(variable)
            return f"the secret {variable} belongs to another namespace" if is_taken else None
        if (own := self.by_number.get(number)) and own.lists(variable):
            return None
        return f"the secret {variable} is not among this namespace's secrets; a root admin can add it"


def split(path: str) -> tuple[str, str]:
    """Its prefix, such as /ns/billing, and the rest. Either may be empty."""
    prefix = _PREFIX.match(path)
    return (prefix[0], path[prefix.end() :]) if prefix else ("", path)


def id_in(prefix: str) -> str:
    return prefix.removeprefix("/ns/") or DEFAULT.id
