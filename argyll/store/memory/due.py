"""Due rows, slots and pauses, for the store in memory."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import chain
from math import inf
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.connections import subject_of
from argyll.model.flows.due import HINT_MS, RELEASED_MS, DueKey, DueTime, Hint
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Letter
from argyll.model.waiting.priority import Rank
from argyll.store.changes import Change, DueRow
from argyll.store.forms import letters
from argyll.store.forms.structs import encode
from argyll.store.interface.due import LONGEST_ERROR, Front, Raised

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


_Row: TypeAlias = tuple[bytes, DueKey]


class DueEntry(NamedTuple):
    owed: DueTime
    letter: str | None


@dataclass(slots=True)
class _Marks:
    left_until: int  # by the sweep, or by `release` if the row is held
    sweeps: int = 0
    turn: float = inf


class MemoryDue:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self.rows: dict[_Row, DueEntry] = {}
        self.raised: dict[_Row, Raised] = {}
        self.slots: set[tuple[str, int]] = set()
        self._marks: dict[_Row, _Marks] = {}
        self._paused: frozenset[str] = frozenset()

    def allow(self, changes: Sequence[Change]) -> bool:
        """Whether each slot that these take is free, and taken by only one of them."""
        slots = [(slot.step_id, slot.number) for change in changes for slot in change.effects.slots_taken]
        return len(set(slots) - self.slots) == len(slots)

    def write(self, change: Change) -> None:
        for key in change.settled():
            self.rows.pop((change.flow.key, key), None)
            self._marks.pop((change.flow.key, key), None)
        due_rows = list(change.due_rows())
        assert len({row[:2] for row in due_rows}) == len(due_rows), "Postgres can't write one row twice"
        turns = self._turns_for([row for row in due_rows if row.owed.tenant and row.owed.hold])
        for due_row in due_rows:
            self._put(due_row, change.letter_text(due_row), change.now, turns.get(due_row[:2], inf))
        self.slots.update((slot.step_id, slot.number) for slot in change.effects.slots_taken)
        for slot in change.effects.slots_freed:
            self.slots.remove((slot.step_id, slot.number))

    def follow(self, catalog: Catalog) -> None:
        """A pause ends with its definition."""
        self._paused = self._paused.intersection([*catalog.steps, *map(subject_of, catalog.connections)])

    def owe(self, row: DueRow) -> None:
        self._put(row, encode(row.letter) if row.letter else None, self._store.now())

    def _put(self, due_row: DueRow, letter: str | None, now: int, turn: float = inf) -> None:
        owed, before = due_row.owed, self.rows.get(row := (due_row.flow, due_row.key))
        if before and (before.owed.rank, before.owed.at) == (Rank.PROMOTED, owed.at):
            owed = owed._replace(rank=Rank.PROMOTED)  # it is held again, so it has not had its turn yet
        if before and owed.hold and (before.owed.hold, before.owed.at) == (owed.hold, owed.at):
            turn = self._marks[row].turn
        self.rows[row], self._marks[row] = DueEntry(owed, letter), _Marks(owed.first_sweep(now) or 0, 0, turn)
        self.raised.pop(row, None)

    def _turns_for(self, joining: list[DueRow]) -> dict[_Row, float]:
        groups: dict[tuple[Hold | None, Rank, int], list[DueRow]] = {}
        for each in sorted(joining, key=lambda each: each.owed.at):
            groups.setdefault((each.owed.hold, each.owed.rank, each.owed.tenant), []).append(each)
        turns = {}
        for (hold, rank, tenant), rows in groups.items():
            assert hold
            places = {row: self._order(row) for row in self._queue(hold)}
            queue = [row for row, place in places.items() if place[0] == rank and place[1] < inf]
            own = [places[row] for row in queue if self.rows[row].owed.tenant == tenant]
            last = own[-1][1] if own else places[queue[0]][1] if queue else 0
            for number, each in enumerate(rows, 1):
                turns[each.flow, each.key] = own[0][1] if own and each.owed.at < own[0][2] else last + number
        return turns

    def letter(self, flow: bytes, key: DueKey) -> Letter | None:
        entry = self.rows.get((flow, key))
        return letters.read(entry.letter, flow, self._store.encryption) if entry and entry.letter else None

    def letters(self, rows: Collection[tuple[bytes, DueKey]]) -> dict[tuple[bytes, DueKey], Letter]:
        return {row: letter for row in rows if (letter := self.letter(*row)) is not None}

    def sweep(self, needs_worker: bool, now: int, limit: int) -> list[Hint]:
        rows = [
            row for row, (owed, _) in self.rows.items() if not owed.hold and owed.needs_worker == needs_worker
        ]
        found = [row for row in rows if self._marks[row].left_until <= now]
        found = sorted(found, key=lambda row: self._marks[row].left_until)[:limit]
        for row in found:
            marks = self._marks[row]
            marks.left_until = max(self.rows[row].owed.at, now) + min(5000 << marks.sweeps, 60_000)
            marks.sweeps = min(marks.sweeps + 1, 4)
        return [self.rows[row].owed.hint(*row) for row in sorted(found, key=self._order)]

    # Held work

    def holds(self) -> list[Hold]:
        return sorted({owed.hold for owed, _ in self.rows.values() if owed.hold}, key=str)

    def release(self, hold: Hold, room: int) -> Front:
        front, now = self._queue(hold)[:room], self._store.now()
        released = [self.rows[row].owed.hint(*row) for row in front if self._marks[row].left_until <= now]
        self.leave_to_taker(released)
        return Front(released, len(front))

    def open_to(self, hold: Hold, runners: Collection[str]) -> list[Hint]:
        now, rows = self._store.now(), ((row, self.rows[row].owed) for row in self._queue(hold))
        return [
            owed.hint(*row)
            for row, owed in rows
            if self._marks[row].left_until <= now
            and any((owed.not_to or {}).get(id, 0) <= now for id in runners)
        ]

    def leave_to_taker(self, released: Collection[Hint]) -> None:
        for hint in released:
            self._marks[hint.flow, hint.key].left_until = self._store.now() + RELEASED_MS

    def promote(self, hold: Hold, count: int) -> None:
        queue = [(self.rows[row].owed, row) for row in self._queue(hold)]
        queue = [(owed, row) for owed, row in queue if owed.rank >= Rank.HIGH]
        lower = [rank for rank in Rank if queue and rank > queue[0][0].rank]
        fronts = ([(owed.at, row) for owed, row in queue if owed.rank == rank][:count] for rank in lower)
        for _, row in sorted(chain(*fronts))[:count]:
            self.rows[row] = DueEntry(self.rows[row].owed._replace(rank=Rank.PROMOTED), None)

    def give_turns(self, hold: Hold, count: int) -> None:
        queue = [
            DueRow(*row, self.rows[row].owed) for row in self._queue(hold) if self._marks[row].turn == inf
        ]
        for rank in Rank:
            for row, turn in self._turns_for(
                [each for each in queue if each.owed.rank == rank][:count]
            ).items():
                self._marks[row].turn = turn

    def slots_taken(self, step_id: str) -> frozenset[int]:
        return frozenset(number for subject, number in self.slots if subject == step_id)

    def paused(self) -> frozenset[str]:
        return self._paused

    def set_paused(self, subject: str, paused: bool) -> None:
        before, self._paused = self._paused, self._paused | {subject} if paused else self._paused - {subject}
        self.follow(self._store.catalog.latest)
        if self._paused != before:
            self._store.audit.record_change()

    # Due rows whose transition has failed

    def record_error(self, flow: bytes, key: DueKey, error: str, awaits: str | None = None) -> None:
        if entry := self.rows.get((flow, key)):
            self.raised[flow, key] = Raised(error[:LONGEST_ERROR], awaits)
            if entry.owed.hold:
                self.rows[flow, key] = entry._replace(owed=entry.owed._replace(hold=None))
                self._marks[flow, key] = _Marks(self._store.now() + HINT_MS)

    def errors(self, flow: bytes) -> list[Raised]:
        return list({each: None for row, each in self.raised.items() if row[0] == flow and row in self.rows})

    def drop_orphans(self, flow: bytes) -> None:
        if flow not in self._store.flows:
            for place in [place for place in self.rows if place[0] == flow]:
                del self.rows[place]

    def _queue(self, hold: Hold) -> list[_Row]:
        return sorted((row for row, (owed, _) in self.rows.items() if owed.hold == hold), key=self._order)

    def _order(self, row: _Row) -> tuple[Rank, float, int]:
        return self.rows[row].owed.rank, self._marks[row].turn, self.rows[row].owed.at
