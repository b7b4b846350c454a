"""What a person on call sees first. Its cost has a bound, however many Flows there are."""

from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import WaitKind
from argyll.model.operations.overview import Overview, Period, Queue
from argyll.store.postgres import overview
from argyll.store.postgres.database import Database

MOST_COUNTED = 200_000

_MOST_QUEUES = 100
_LATE_MS = 5000  # work that is less overdue than this is only on its way to a worker


def read(database: Database, stride: int, periods: int, most: int = MOST_COUNTED) -> Overview:
    """The last of the periods is the one that holds the present."""
    now = database.now()
    first = (now // stride - periods + 1) * stride
    starts = overview.starts(database, first, stride, most)
    totals = overview.totals(database, most)
    groups = _queues(database, now, most)
    queues = sorted((queue for group in groups for queue in group), key=lambda queue: queue.since)
    counted = [*totals, sum(starts.values()), *(sum(queue.count for queue in group) for group in groups)]
    return Overview(
        *totals,
        periods=[
            Period(since, since + stride, **{each.value: starts.get((since, each), 0) for each in FlowStatus})
            for since in range(first, now + 1, stride)
        ],
        queues=queues[:_MOST_QUEUES],
        incomplete=max(counted) >= most or len(queues) > _MOST_QUEUES,
    )


def _queues(database: Database, now: int, most: int) -> list[list[Queue]]:
    late = overview.overdue(database, now, now - _LATE_MS, most)
    return [
        [_held(Hold.parse(line.name), line) for line in overview.held(database, most)],
        [Queue(WaitKind.WORKER, *line[1:], step_id=line.name) for line in late],
        [Queue(WaitKind.EXCLUSIVE, *line[1:]) for line in overview.behind_keys(database, most)],
    ]


def _held(hold: Hold, line: overview.Line) -> Queue:
    kind = WaitKind.WORKER if hold.kind is HoldKind.THREAD else hold.kind
    if hold.connection:
        return Queue(kind, *line[1:], connection_id=hold.connection)
    return Queue(kind, *line[1:], step_id=hold.step_id)
