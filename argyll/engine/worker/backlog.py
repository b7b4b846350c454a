"""The hints that a worker has yet to act on."""

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterator
from heapq import heappop, heappush
from itertools import count
from typing import TypeAlias

from argyll.model.flows.due import DueKind, Hint
from argyll.model.waiting.priority import Rank, Turns

_Name: TypeAlias = tuple[DueKind, str]
_Entry: TypeAlias = tuple[int, int, Hint]  # by when it falls due, and then by when it came

_MOST = 50_000
_SHORT_QUEUE = 1000


class _Tenants(OrderedDict[int, list[_Entry]]):
    """The hints of one rank. Tenants take turns, and each has a heap with its oldest first."""

    @property
    def first(self) -> _Entry:
        return next(iter(self.values()))[0]

    def take(self) -> Hint:
        tenant, entries = self.popitem(last=False)
        _, _, hint = heappop(entries)
        if entries:
            self[tenant] = entries
        return hint


class _Queue:
    """In the order of held work: by rank, but for the turns that go to lower work."""

    def __init__(self) -> None:
        self.by_rank: defaultdict[Rank, _Tenants] = defaultdict(_Tenants)
        self._turns = Turns()
        self._next_goes_lower = False

    def push(self, entry: _Entry) -> None:
        heappush(self.by_rank[entry[2].rank].setdefault(entry[2].tenant, []), entry)

    def pop(self) -> Hint:
        rank = min(self.by_rank)
        if self._next_goes_lower and rank >= Rank.HIGH:
            rank = min(self.by_rank.keys() - {rank}, key=lambda each: self.by_rank[each].first, default=rank)
        hint = self.by_rank[rank].take()
        # Released work has had its turn in its hold's queue, and lower work has had its share there.
        self._next_goes_lower = not hint.hold and bool(self._turns.count(1))
        if not self.by_rank[rank]:
            del self.by_rank[rank]
        return hint


class Backlog:
    """Each Step has a queue, and the queues take turns.

    Deadlines, letters and Flows that have more to decide have queues of their own.
    """

    def __init__(self) -> None:
        self.skipped: set[str] = set()  # the Steps that get no turn for now
        self._known: set[Hint] = set()
        self._numbers = count()
        self._early: list[_Entry] = []
        self._queues: dict[_Name, _Queue] = {}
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
        """When it is full, it leaves the work of a long queue for the sweep."""
        if hint not in self._known and (swept or len(self) < _MOST or self._has_few_like(hint)):
            self._known.add(hint)
            heappush(self._early, (hint.at, next(self._numbers), hint))

    def _has_few_like(self, hint: Hint) -> bool:
        queue = self._queues.get(_name_of(hint))
        if not (tenants := queue and queue.by_rank.get(hint.rank)):
            return True
        return len(tenants) < _SHORT_QUEUE and len(tenants.get(hint.tenant, ())) * len(tenants) < _SHORT_QUEUE

    def take(self, now: int, most: int) -> list[Hint]:
        while self._early and self._early[0][0] <= now:
            entry = heappop(self._early)
            if (name := _name_of(entry[2])) not in self._queues:
                self._queues[name] = _Queue()
                self._turns.append(name)
            self._queues[name].push(entry)
        taken: list[Hint] = []
        skipped = []
        while self._turns and len(taken) < most:
            if (name := self._turns.popleft())[1] in self.skipped:
                skipped.append(name)
                continue
            taken.append(self._queues[name].pop())
            if self._queues[name].by_rank:
                self._turns.append(name)
            else:
                del self._queues[name]
        self._turns += skipped
        self._known.difference_update(taken)
        return taken


def _name_of(hint: Hint) -> _Name:
    return hint.key.kind, hint.step_id if hint.needs_worker else ""
