"""Finding in the store the work that no hint has brought. It needs no Redis."""

from collections.abc import Iterator, Sequence

from argyll.model.flows.due import AnyHint
from argyll.store.interface.due import DueStore

_AT_ONCE = 500  # small enough for several workers to share what is found
_MOST_QUERIES = 10


def sweep(due: DueStore, now: int, room: int) -> Iterator[Sequence[AnyHint]]:
    """Each hold, and the oldest rows that nobody seems to be handling, however much newer work is queued."""
    yield due.holds()
    for needs_worker in (False, True):  # apart, so that deadlines and letters never wait behind a backlog
        for _ in range(_MOST_QUERIES):
            if room <= 0:
                return
            yield (found := due.sweep(needs_worker, now, min(room, _AT_ONCE)))
            room -= len(found)
            if len(found) < _AT_ONCE:
                break
