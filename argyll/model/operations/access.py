"""Who calls the API, and in which role."""

from enum import IntEnum
from typing import Self

from msgspec import Struct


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

    @classmethod
    def root(cls, name: str, role: AccessRole) -> Self:
        return cls(name, role, root_role=role, is_approver=role is AccessRole.APPROVER)


ANONYMOUS = Caller.root("anonymous", AccessRole.ADMIN)
"""Everybody, while access control is off."""
