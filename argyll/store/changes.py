"""A decided transition, in the form that any store takes."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Struct

from argyll.model.audit import NOBODY, Actor
from argyll.model.definitions.feeds import FeedState
from argyll.model.definitions.triggers import Cause, cause_of
from argyll.model.events import Event, flow_key
from argyll.model.flows.due import RESUME, DueKey, DueTime, Hint
from argyll.model.flows.effects import Contribution, Effects
from argyll.model.flows.messages import Letter
from argyll.model.waiting import tenants
from argyll.store.forms import letters
from argyll.store.forms.flows import StoredFlow


class Staged(NamedTuple):
    flow: StoredFlow
    records: dict[str, str]  # those that need a row of their own

    @property
    def size(self) -> int:
        return len(self.flow.head_text) + sum(map(len, self.records.values()))


class DueRow(NamedTuple):
    flow: bytes
    key: DueKey
    owed: DueTime
    letter: Letter | None = None


class Change(Struct):
    flow: StoredFlow
    records: dict[str, str]
    relatives: list[Staged]  # the children, the detached Flows or the retry that it starts
    effects: Effects
    events: list[Event]  # those of `effects`
    now: int
    revision: int = 0  # a Flow's first change counts only while the catalog is still at this revision
    goals: tuple[str, ...] = ()  # the Flow's, for Triggers to match
    is_sensitive: bool = False  # the Flow has sensitive names, so the values in its letters are encrypted
    list_failed: "Callable[[Change, list[tuple[Contribution, Event]]], None] | None" = None  # if it folds
    actor: Actor = NOBODY  # whom the events of its folds name
    woken: list[Hint] = []  # set by the store: its letters to the Flows that are next for exclusive keys

    @property
    def size(self) -> int:
        return Staged(self.flow, self.records).size + sum(each.size for each in self.relatives)

    def record_failed_folds(self, failed: list[tuple[Contribution, Event]]) -> None:
        """Each time that its contributions have been folded. Only the last time counts."""
        assert self.list_failed
        self.list_failed(self, failed)

    def due_rows(self) -> Iterator[DueRow]:
        """Those that it adds or moves, for any Flow."""
        tenant = tenants.number_of(self.flow.head.tenant)
        for key, owed in self.effects.owed.items():
            if owed:
                yield DueRow(self.flow.key, key, owed._replace(tenant=tenant) if tenant else owed)
        for flow_id, key, letter in self.effects.posts:
            yield DueRow(flow_key(flow_id), key, DueTime(self.now, needs_worker=False, tenant=tenant), letter)
        for relative in self.relatives:
            its_tenant = tenants.number_of(relative.flow.head.tenant)
            yield DueRow(relative.flow.key, RESUME, DueTime(self.now, needs_worker=True, tenant=its_tenant))

    def letter_text(self, row: DueRow) -> str | None:
        keys = self.flow.keys if self.is_sensitive else None
        return None if row.letter is None else letters.text_of(row.letter, row.flow, keys)

    def causes(self) -> Iterator[tuple[int, Cause]]:
        """Its events that may fire a Trigger, each with its sequence."""
        if not self.flow.head.parent:
            for sequence, event in enumerate(self.events, self.flow.next_sequence):
                if cause := cause_of(*event):
                    yield sequence, cause

    def settled(self) -> Iterator[DueKey]:
        """The Flow's due rows that it deletes."""
        return (key for key, owed in self.effects.owed.items() if owed is None)


class FoldedFeed(NamedTuple):
    """A Feed's state after some folds, and their events."""

    state: FeedState
    events: list[Event]
