"""The queues of exclusive keys, for the memory store."""

from collections.abc import Callable, Collection, Iterator
from itertools import count

from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime, Hint
from argyll.model.flows.messages import YourTurn
from argyll.model.waiting.exclusive import KeyMove
from argyll.store.changes import Change, DueRow


class MemoryQueues:
    def __init__(self, owe: Callable[[DueRow], None]) -> None:
        self.flows: dict[str, list[str]] = {}  # the ids in each key's queue
        self._holders: set[str] = set()  # the Flows that have taken their keys
        self._owe = owe
        self._numbers = count()

    def firsts(self, keys: Collection[str]) -> dict[str, str]:
        return {key: self.flows[key][0] for key in keys if key in self.flows}

    def waiting(self) -> list[list[str]]:
        """Each queue, without the Flow that has taken its key."""
        return [[id for id in queue if id not in self._holders] for queue in self.flows.values()]

    def allow(self, change: Change) -> bool:
        moves = change.effects.exclusive.values()
        return not any(self.firsts(keys) for move, keys in moves if move is KeyMove.JOIN_IF_FREE)

    def write(self, change: Change) -> None:
        for flow_id, (move, keys) in change.effects.exclusive.items():
            if move is KeyMove.LEAVE:
                change.woken = [*change.woken, *self._leave(flow_id, keys, change.now)]
            elif move is KeyMove.TAKE:
                self._holders.add(flow_id)
            else:
                for key in keys:
                    self.flows.setdefault(key, []).append(flow_id)

    def _leave(self, flow_id: str, keys: tuple[str, ...], now: int) -> Iterator[Hint]:
        self._holders.discard(flow_id)
        for key in keys:
            self.flows[key].remove(flow_id)
            if not self.flows[key]:
                del self.flows[key]
        name = DueKey(DueKind.LETTER, f"turn/{next(self._numbers)}")
        for first in sorted(set(self.firsts(keys).values()) - self._holders):
            self._owe(DueRow(flow_key(first), name, DueTime(now, needs_worker=False), YourTurn()))
            yield Hint(flow_key(first), name, now, needs_worker=False)
