"""What a person on call sees first. Its cost has a bound, however many Flows there are."""

from typing import Any

from argyll.model.answers import FailureGroup, Overview, Period, Queue, RetryGroup, Rollbacks, filled
from argyll.model.calls.attempts import Action
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.views import WaitKind
from argyll.store.interface import Store
from argyll.store.interface.operations import Failures, Retries, Waiting

MOST_COUNTED = 200_000

_OUTCOMES = ("active", "completed", "failed", "cancelled")
_MOST_GROUPS = 100
_LATE_MS = 5000  # work that is less overdue than this is only on its way to a worker


class Overviews:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, stride: int, periods: int, most: int = MOST_COUNTED) -> Any:
        """The last of the periods is the one that holds the present."""
        now, overview = self._store.now(), self._store.overview
        first = (now // stride - periods + 1) * stride
        starts, totals = overview.starts(first, stride, most), overview.totals(most)
        failures = sorted(overview.failures(first, most), key=lambda each: (-each.size, -each.latest))
        retrying = sorted(overview.retrying(most), key=lambda each: (-each.items.size, each.items.since))
        rollbacks = overview.rolling_back(most)
        groups = self._queues(now, most)
        queues = sorted((queue for group in groups for queue in group), key=lambda queue: queue.since)
        failed = sum(each.size for each in failures)
        counted = [*totals, failed, sum(starts.values()), sum(each.items.size for each in retrying)]
        counted += [sum(queue.count for queue in group) for group in groups]
        return filled(
            Overview,
            **totals._asdict(),
            failed=failed,
            failures=[_failure_group(each) for each in failures[:_MOST_GROUPS]],
            retrying=[_retry_group(each) for each in retrying[:_MOST_GROUPS]],
            rollbacks=rollbacks and filled(Rollbacks, **_of(rollbacks)),
            periods=[_period(since, stride, starts) for since in range(first, now + 1, stride)],
            queues=queues[:_MOST_GROUPS],
            incomplete=max(counted) >= most or max(map(len, (queues, failures, retrying))) > _MOST_GROUPS,
        )

    def _queues(self, now: int, most: int) -> list[list[Any]]:
        overview = self._store.overview
        late = overview.overdue(now - _LATE_MS, most)
        return [
            [_held(Hold.parse(each.name), each) for each in overview.held(most)],
            [filled(Queue, kind=WaitKind.WORKER, step_id=each.name, **_of(each)) for each in late],
            [filled(Queue, kind=WaitKind.EXCLUSIVE, **_of(each)) for each in overview.behind_keys(most)],
        ]


def _of(waiting: Waiting) -> dict[str, object]:
    return {"count": waiting.size, "since": waiting.since, "flows": waiting.flows}


def _period(since: int, stride: int, starts: dict[tuple[int, str], int]) -> Any:
    counts = {each: starts.get((since, each), 0) for each in _OUTCOMES}
    return filled(Period, since=since, until=since + stride, **counts)


def _held(hold: Hold, waiting: Waiting) -> Any:
    kind = WaitKind.WORKER if hold.kind is HoldKind.THREAD else hold.kind
    if hold.connection:
        return filled(Queue, kind=kind, connection_id=hold.connection, **_of(waiting))
    return filled(Queue, kind=kind, step_id=hold.step_id, **_of(waiting))


def _retry_group(retries: Retries) -> Any:
    items, newest = retries
    return filled(
        RetryGroup,
        step_id=items.name,
        action=(Action.COMPENSATE if newest.undo else Action.INVOKE).value,
        http_status=newest.status,
        error=newest.error,
        **_of(items),
    )


def _failure_group(failures: Failures) -> Any:
    size, latest, cause = failures
    return filled(
        FailureGroup,
        step_id=cause.innermost_step,
        code=cause.code,
        http_status=cause.status,
        error=cause.text,
        count=size,
        latest=latest,
    )
