"""Who does what: the actor on events, and the entries of the audit log.

Whoever serves a request, a tick or a firing enters its `Act`. Use cases know nothing of it. It is read where
changes are made, so each commit has its actor, and has an entry if and only if it changes something:

| The change            | Finds the Act                                                          |
| --------------------- | ---------------------------------------------------------------------- |
| To a Flow             | In its job, since one statement commits the jobs of many requests      |
| To the catalog        | In its revision, which has an entry for each definition                |
| By a signal           | In the signal, since a worker may be the one to settle its item        |
| Any other             | In the store, as a transaction ends that has changed a row             |
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct


class Actor(Struct, frozen=True, omit_defaults=True):
    """A stored form."""

    actor: str | None = None  # there is no name while access control is off
    on_behalf_of: str | None = None  # the caller's word for who asked

    @property
    def data(self) -> dict[str, str]:
        """What it adds to an event."""
        named = {"actor": self.actor} if self.actor else {}
        return named | {"on_behalf_of": self.on_behalf_of} if self.on_behalf_of else named


NOBODY = Actor()


class AuditAction(StrEnum):
    CANCEL = "cancel"
    RETRY = "retry"
    RESOLVE = "resolve"
    SETTLE = "settle"
    REPLAN = "replan"
    REVEAL = "reveal"
    ERASE = "erase"
    ANSWER = "answer"
    PAUSE = "pause"
    RESUME = "resume"
    BACKFILL = "backfill"
    REPLAY = "replay"
    BATCH = "batch"
    CREATE = "create"
    UPDATE = "update"
    DELETE = "delete"


class Deed(Struct, frozen=True):
    """An entry that is yet to be committed."""

    by: Actor
    action: AuditAction
    target: str  # such as "flow/order-17"
    note: str | None = None
    id: str | None = None  # a UUID. Of several commits with the same, only the first adds the entry

    def entry(self, at: int) -> "AuditEntry":
        name = self.by.actor or "anonymous"
        return AuditEntry(at, name, self.by.on_behalf_of, self.action.value, self.target, self.note)


class Act(NamedTuple):
    by: Actor = NOBODY  # whom its events name
    deed: Deed | None = None  # if it is audited


NO_ACT = Act()

_current = ContextVar("act", default=NO_ACT)


def current_act() -> Act:
    return _current.get()


@contextmanager
def acting(act: Act) -> Iterator[None]:
    token = _current.set(act)
    try:
        yield
    finally:
        _current.reset(token)


def acting_as(name: str) -> AbstractContextManager[None]:
    """For a schedule or a Trigger. If a person has set it off, the entry is still that person's."""
    return acting(Act(Actor(name), current_act().deed))


class AuditEntry(Struct, frozen=True):
    at: int
    actor: str
    on_behalf_of: str | None
    action: str
    target: str
    note: str | None


class AuditQuery(Struct, frozen=True):
    actor: str | None = None
    action: str | None = None
    target: str | None = None
    since: int | None = None
    until: int | None = None
    limit: int = 100
    cursor: int | None = None


class AuditPage(NamedTuple):
    entries: list[AuditEntry]
    next_cursor: int | None
