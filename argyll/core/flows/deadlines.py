"""A root Flow's `warn_after` and `timeout`.

Every transition looks at the time first, so no work begins after a timeout, however late its due row is
handled. That row is only there so that a transition comes.
"""

from argyll.core.flows import outcome
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.due import DEADLINE, DueTime
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.labels import OVERDUE
from argyll.model.flows.state import Head


def next_at(head: Head) -> int | None:
    times = [_warning_at(head), _timeout_at(head)]
    return min((at for at in times if at is not None), default=None)


def heed(t: Transition) -> bool:
    """Returns whether it has cancelled the Flow."""
    head = t.head
    if (at := _warning_at(head)) and at <= t.now:
        head.warned = True
        t.effects.labels.append((head.id, OVERDUE))
        t.emit(EventType.FLOW_OVERDUE, warn_after=head.start.warn_after)
    if (at := _timeout_at(head)) and at <= t.now:
        outcome.abort(t, Failure(Code.TIMED_OUT, f"timed out after {head.start.timeout} ms"))
        return True
    return False


def update(t: Transition, owed_at: int | None) -> None:
    """At the end of a transition. `owed_at` is the time that the due row had before."""
    if (at := next_at(t.head)) != owed_at:
        t.owe(DEADLINE, None if at is None else DueTime(at, needs_worker=False))


def end_warning(t: Transition) -> None:
    """One statement can't both add a label and delete it."""
    if (label := (t.head.id, OVERDUE)) in t.effects.labels:
        t.effects.labels.remove(label)
    else:
        t.effects.labels_ended.append(OVERDUE)


def _warning_at(head: Head) -> int | None:
    after = head.start.warn_after
    return head.created_at + after if after and not head.warned and head.deactivated_at is None else None


def _timeout_at(head: Head) -> int | None:
    """A Flow that has an outcome can't be cancelled, so its rollback is never cut short."""
    return head.created_at + head.start.timeout if head.start.timeout and not head.end else None
