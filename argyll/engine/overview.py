"""What a person on call sees first. Its cost has a bound, however many Flows there are."""

from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.views import WaitKind
from argyll.model.operations.overview import Overview, Period, Queue
from argyll.store.interface import Store
from argyll.store.interface.operations import Waiting

MOST_COUNTED = 200_000

_OUTCOMES = ("active", "completed", "failed", "cancelled")
_MOST_QUEUES = 100
_LATE_MS = 5000  # work that is less overdue than this is only on its way to a worker


class Overviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, stride: int, periods: int, most: int = MOST_COUNTED) -> Overview:
        """The last of the periods is the one that holds the present."""
        now = self._store.now()
        first = (now // stride - periods + 1) * stride
        starts = self._store.overview.starts(first, stride, most)
        totals = self._store.overview.totals(most)
        groups = self._queues(now, most)
        queues = sorted((queue for group in groups for queue in group), key=lambda queue: queue.since)
        counted = [*totals, sum(starts.values()), *(sum(queue.count for queue in group) for group in groups)]
        return Overview(
            *totals,
            periods=[
                Period(since, since + stride, **{each: starts.get((since, each), 0) for each in _OUTCOMES})
                for since in range(first, now + 1, stride)
            ],
            queues=queues[:_MOST_QUEUES],
            incomplete=max(counted) >= most or len(queues) > _MOST_QUEUES,
        )

    def _queues(self, now: int, most: int) -> list[list[Queue]]:
        late = self._store.overview.overdue(now - _LATE_MS, most)
        return [
            [_held(Hold.parse(each.name), each) for each in self._store.overview.held(most)],
            [Queue(WaitKind.WORKER, *each[1:], step_id=each.name) for each in late],
            [Queue(WaitKind.EXCLUSIVE, *each[1:]) for each in self._store.overview.behind_keys(most)],
        ]


def _held(hold: Hold, waiting: Waiting) -> Queue:
    kind = WaitKind.WORKER if hold.kind is HoldKind.THREAD else hold.kind
    if hold.connection:
        return Queue(kind, *waiting[1:], connection_id=hold.connection)
    return Queue(kind, *waiting[1:], step_id=hold.step_id)
