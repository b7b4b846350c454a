"""Due rows, slots and pauses, for the store in memory."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, NamedTuple

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.connections import subject_of
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, Hint, Owed
from argyll.model.flows.holds import Hold, Work
from argyll.model.flows.messages import Letter
from argyll.model.waiting.priority import Rank
from argyll.store.changes import Change, DueRow
from argyll.store.forms import letters
from argyll.store.forms.structs import encode

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class DueEntry(NamedTuple):
    owed: Owed
    letter: str | None


class MemoryDue:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self.rows: dict[tuple[bytes, DueKey], DueEntry] = {}
        self.raised: dict[tuple[bytes, DueKey], str] = {}  # why a row's transition last raised
        self.steps: dict[tuple[bytes, DueKey], str] = {}  # whose work a row is
        self.slots: set[tuple[str, int]] = set()
        self._paused: frozenset[str] = frozenset()

    def allow(self, changes: Sequence[Change]) -> bool:
        """Whether each slot that these take is free, and taken by only one of them."""
        slots = [(slot.step_id, slot.number) for change in changes for slot in change.effects.slots_taken]
        return len(set(slots) - self.slots) == len(slots)

    def write(self, change: Change) -> None:
        for key in change.settled():
            self.rows.pop((change.flow.key, key), None)
            self.steps.pop((change.flow.key, key), None)
        due_rows = list(change.due_rows())
        assert len({row[:2] for row in due_rows}) == len(due_rows), "Postgres can't write one row twice"
        for due_row in due_rows:
            self.rows[due_row.flow, due_row.key] = DueEntry(due_row.owed, letters.text_of(due_row, change))
            self.raised.pop(due_row[:2], None)
            self.steps[due_row[:2]] = change.step_of(due_row.key)
        self.slots.update((slot.step_id, slot.number) for slot in change.effects.slots_taken)
        for slot in change.effects.slots_freed:
            self.slots.remove((slot.step_id, slot.number))

    def follow(self, catalog: Catalog) -> None:
        """A pause ends with its definition."""
        self._paused = self._paused.intersection([*catalog.steps, *map(subject_of, catalog.connections)])

    def owe(self, row: DueRow) -> None:
        owed, before = row.owed, self.rows.get((row.flow, row.key))
        if before and (before.owed.rank, before.owed.at) == (Rank.PROMOTED, owed.at):
            owed = owed._replace(rank=Rank.PROMOTED)
        self.rows[row.flow, row.key] = DueEntry(owed, encode(row.letter) if row.letter else None)

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        entry = self.rows.get((flow, key))
        return letters.read(entry.letter, flow, self._store.encryption) if entry and entry.letter else None

    def free_slot(self, work: Work, cap: int, unusable: Collection[int]) -> int | None:
        line, row = (
            self._line(Hold.for_slot(work.step.id, cap)),
            (flow_key(work.flow_id), DueKey.work(work.token)),
        )
        own = next((place for place in line if place[2:] == row), (work.rank, work.since, *row))
        ahead = sum(place < own for place in line)
        free = self._free_slots(work.step.id, cap)
        return min(set(free).difference(unusable), default=None) if len(free) > ahead else None

    def next_for_slots(self, hold: Hold) -> list[Hint]:
        return self.held(hold)[: len(self._free_slots(hold.step_id, hold.cap))]

    def held(self, hold: Hold) -> list[Hint]:
        return [Hint(flow, key, at, True, hold.step_id, rank) for rank, at, flow, key in self._line(hold)]

    def _free_slots(self, step_id: str, cap: int) -> list[int]:
        taken = {number for holder, number in self.slots if holder == step_id}
        return [number for number in range(cap) if number not in taken][: max(cap - len(taken), 0)]

    def _line(self, hold: Hold) -> list[tuple[Rank, int, bytes, DueKey]]:
        held = ((place, owed) for place, (owed, _) in self.rows.items() if owed.hold)
        return sorted((owed.rank, owed.at, *place) for place, owed in held if owed.hold == hold)

    # Holds

    def paused(self) -> frozenset[str]:
        return self._paused

    def set_paused(self, subject: str, paused: bool) -> None:
        self._paused = self._paused | {subject} if paused else self._paused - {subject}

    def promote(self, hold: Hold, count: int) -> None:
        line = [place for place in self._line(hold) if place[0] >= Rank.HIGH]
        for _, flow, key in sorted(place[1:] for place in line if place[0] > line[0][0])[:count]:
            owed, letter = self.rows[flow, key]
            self.rows[flow, key] = DueEntry(owed._replace(rank=Rank.PROMOTED), letter)

    def release(self, hold: Hold, limit: int) -> list[Hint]:
        line = self._line(hold)[:limit]
        for _, _, flow, key in line:
            self._end_hold(flow, key)
        return [Hint(flow, key, at, True, hold.step_id, rank) for rank, at, flow, key in line]

    # Due rows whose transition has failed

    def record_error(self, flow: bytes, key: DueKey, error: str) -> None:
        if (flow, key) in self.rows:
            self.raised[flow, key] = error
            self._end_hold(flow, key)

    def errors(self, flow: bytes) -> list[str]:
        return [error for place, error in self.raised.items() if place[0] == flow and place in self.rows]

    def drop_orphans(self, flow: bytes) -> None:
        if flow not in self._store.flows:
            for place in [place for place in self.rows if place[0] == flow]:
                del self.rows[place]

    def _end_hold(self, flow: bytes, key: DueKey) -> None:
        owed, letter = self.rows[flow, key]
        self.rows[flow, key] = DueEntry(owed._replace(hold=None), letter)
