"""Gets word of due rows to a worker. Postgres holds the rows, so any of this may be lost."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TypeAlias

from argyll.engine.send_buffer import SendBuffer
from argyll.model.flows.due import AnyHint, Hint
from argyll.model.flows.holds import Hold, HoldKind
from argyll.store.changes import Change

Publish: TypeAlias = Callable[[list[AnyHint], int], None]
"""Has a Celery task handle these, which are of the namespace with that number."""

_PAUSE_SECONDS = 0.004  # so that under load a message carries the hints of several commits


def hints_of(change: Change) -> list[AnyHint]:
    """For the rows of a commit that fall due soon, and for the queues to which it adds work or room."""
    hints: list[AnyHint] = [*change.woken]
    for flow, key, owed, _ in change.due_rows():
        if owed.hold:  # room may have come between the look that found none and this commit
            hints += [] if owed.hold.kind is HoldKind.RUNNER else [owed.hold]  # no worker serves that one
        elif owed.is_near(change.now):
            hints.append(owed.hint(flow, key))
    hints += filter(None, map(Hold.waiting_for, change.effects.slots_freed))
    return hints


class Hints:
    def __init__(self, publish: Publish) -> None:
        self.keep: Publish | None = None  # in a worker, hands hints to its own rounds
        self._buffer = SendBuffer(
            "hints", partial(_by_namespace, publish), pause_seconds=_PAUSE_SECONDS, fallback=self._fall_back
        )

    def send(self, change: Change, namespace: int) -> None:
        """A worker shares only new work that could begin at once, and keeps the rest."""
        keep, shared, own = self.keep, [], []
        for hint in hints_of(change):
            is_new_work = isinstance(hint, Hint) and hint.needs_worker and hint.at == change.now
            if keep and not is_new_work:
                own.append(hint)
            else:
                shared.append(hint)
        self.publish(shared, namespace)
        if keep:
            keep(own, namespace)

    def publish(self, hints: list[AnyHint], namespace: int) -> None:
        self._buffer.put([(namespace, hint) for hint in hints])

    def close(self) -> None:
        self._buffer.close()

    def _fall_back(self, hints: list[tuple[int, AnyHint]]) -> None:
        if keep := self.keep:
            _by_namespace(keep, hints)


def _by_namespace(send: Publish, hints: list[tuple[int, AnyHint]]) -> None:
    found = defaultdict(list)
    for namespace, hint in hints:
        found[namespace].append(hint)
    for namespace, own in found.items():
        send(own, namespace)
