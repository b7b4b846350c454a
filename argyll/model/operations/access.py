"""Who calls the API, and in which role."""

from enum import IntEnum
from typing import Self

from msgspec import Struct

EVERYWHERE = "*"  # in place of a namespace's id


class AccessRole(IntEnum):
    """Each role may do all that the ones before it may, except that only an approver may act as one."""

    APPROVER = 1
    READER = 2
    OPERATOR = 3
    RUNNER = 4
    ADMIN = 5

    def __str__(self) -> str:
        return self.name.lower()


class Caller(Struct, frozen=True):
    """Whoever sent a request, as its namespace knows them."""

    name: str
    role: AccessRole  # the highest that it has here
    groups: tuple[str, ...] = ()
    root_role: AccessRole | None = None  # the highest that it has in every namespace
    is_approver: bool = False  # which a person may be beside a higher role
    namespaces: tuple[str, ...] = ()  # in which it has a role, besides any as root
    token_made_at: int | None = None  # with its name, this tells a stored token from any other

    @classmethod
    def root(cls, name: str, role: AccessRole) -> Self:
        return cls(name, role, root_role=role, is_approver=role is AccessRole.APPROVER)


ANONYMOUS = Caller.root("anonymous", AccessRole.ADMIN)
"""Everybody, while access control is off."""


class Token(Struct, frozen=True):
    """One that an admin has made, without its text."""

    name: str
    role: AccessRole
    groups: tuple[str, ...]
    created_at: int
    expires_at: int | None = None
    last_used: int | None = None


class Holder(Struct, frozen=True):
    """Whose a stored token or a JWT is, wherever it is sent."""

    name: str
    roles: tuple[tuple[str, AccessRole], ...]  # each with its namespace's id, or EVERYWHERE
    groups: tuple[str, ...]
    expires_at: int | None
    token_made_at: int | None = None

    @classmethod
    def of(cls, token: Token, namespace: str) -> Self:
        return cls(token.name, ((namespace, token.role),), token.groups, token.expires_at, token.created_at)

    def caller_in(self, namespace: str) -> Caller | None:
        if not (here := [role for place, role in self.roles if place in (namespace, EVERYWHERE)]):
            return None
        root_role = max((role for place, role in self.roles if place == EVERYWHERE), default=None)
        places = tuple(place for place, _ in self.roles if place != EVERYWHERE)
        is_approver = AccessRole.APPROVER in here
        return Caller(self.name, max(here), self.groups, root_role, is_approver, places, self.token_made_at)
