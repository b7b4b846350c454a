"""The hints that a worker has yet to act on."""

from collections import deque
from collections.abc import Iterator
from heapq import heappop, heappush
from typing import TypeAlias

from argyll.model.flows.due import DueKind, Hint
from argyll.model.waiting.priority import ONE_TURN_IN, Rank

_Name: TypeAlias = tuple[DueKind, str]

_MOST = 50_000
_SHORT_LINE = 1000


class _Line:
    """By rank and then oldest first, except for the turns that go to lower work."""

    def __init__(self) -> None:
        self.by_rank: dict[Rank, list[tuple[int, Hint]]] = {}
        self._turns = 0

    def push(self, hint: Hint) -> None:
        heappush(self.by_rank.setdefault(hint.rank, []), (hint.at, hint))

    def pop(self) -> Hint:
        self._turns += 1
        rank = min(self.by_rank)
        if rank >= Rank.HIGH and not self._turns % ONE_TURN_IN:
            rank = min(self.by_rank.keys() - {rank}, key=lambda each: self.by_rank[each][0], default=rank)
        _, hint = heappop(self.by_rank[rank])
        if not self.by_rank[rank]:
            del self.by_rank[rank]
        return hint


class Backlog:
    """Each Step has a line, and the lines take turns.

    Deadlines, letters and Flows that have more to decide have lines of their own.
    """

    def __init__(self) -> None:
        self.skipped: set[str] = set()  # the Steps that get no turn for now
        self._known: set[Hint] = set()
        self._early: list[tuple[int, Hint]] = []
        self._lines: dict[_Name, _Line] = {}
        self._turns: deque[_Name] = deque()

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
        if hint not in self._known and (swept or len(self) < _MOST or self._has_few_like(hint)):
            self._known.add(hint)
            heappush(self._early, (hint.at, hint))

    def _has_few_like(self, hint: Hint) -> bool:
        line = self._lines.get(_line_of(hint))
        return not line or len(line.by_rank.get(hint.rank, ())) < _SHORT_LINE

    def take(self, now: int, count: int) -> list[Hint]:
        while self._early and self._early[0][0] <= now:
            _, hint = heappop(self._early)
            if (line := _line_of(hint)) not in self._lines:
                self._lines[line] = _Line()
                self._turns.append(line)
            self._lines[line].push(hint)
        taken: list[Hint] = []
        skipped = []
        while self._turns and len(taken) < count:
            if (line := self._turns.popleft())[1] in self.skipped:
                skipped.append(line)
                continue
            taken.append(self._lines[line].pop())
            if self._lines[line].by_rank:
                self._turns.append(line)
            else:
                del self._lines[line]
        self._turns += skipped
        self._known.difference_update(taken)
        return taken


def _line_of(hint: Hint) -> _Name:
    return hint.key.kind, hint.step_id if hint.needs_worker else ""
