"""The hints that a worker has yet to act on."""

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import TypeAlias

from argyll.model.due import DueKind, Hint

_Line: TypeAlias = tuple[DueKind, str]

_MOST = 50_000
_SHORT_LINE = 1000


class Backlog:
    """Each Step has a line, oldest first, and the lines take turns.

    Deadlines, letters and Flows that have more to decide have lines of their own.
    """

    def __init__(self) -> None:
        self.skipped: set[str] = set()  # the Steps that get no turn for now
        self._known: set[Hint] = set()
        self._early: list[tuple[int, Hint]] = []
        self._lines: dict[_Line, list[tuple[int, Hint]]] = {}
        self._turns: deque[_Line] = deque()

    def __len__(self) -> int:
        return len(self._known)

    def __iter__(self) -> Iterator[Hint]:
        return iter(self._known)

    @property
    def room_for_sweep(self) -> int:
        """Twice what other hints may fill, so that new work can't keep older work out."""
        return max(2 * _MOST - len(self), 0)

    @property
    def next_at(self) -> int | None:
        """When `take` will next have something."""
        if any(step_id not in self.skipped for _, step_id in self._turns):
            return 0
        return self._early[0][0] if self._early else None

    def add(self, hint: Hint, swept: bool = False) -> None:
        """When it is full, it leaves the work of a long line for the sweep."""
        is_full = len(self) >= _MOST and len(self._lines.get(_line_of(hint), ())) >= _SHORT_LINE
        if hint not in self._known and (swept or not is_full):
            self._known.add(hint)
            heappush(self._early, (hint.at, hint))

    def take(self, now: int, count: int) -> list[Hint]:
        while self._early and self._early[0][0] <= now:
            place = heappop(self._early)
            if (line := _line_of(place[1])) not in self._lines:
                self._lines[line] = []
                self._turns.append(line)
            heappush(self._lines[line], place)
        taken: list[Hint] = []
        skipped = []
        while self._turns and len(taken) < count:
            if (line := self._turns.popleft())[1] in self.skipped:
                skipped.append(line)
                continue
            taken.append(heappop(self._lines[line])[1])
            if self._lines[line]:
                self._turns.append(line)
            else:
                del self._lines[line]
        self._turns += skipped
        self._known.difference_update(taken)
        return taken


def _line_of(hint: Hint) -> _Line:
    return hint.key.kind, hint.step_id if hint.needs_worker else ""
