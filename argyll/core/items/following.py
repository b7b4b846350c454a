"""Invocations and compensations that go on, because their `response` script said `follow`."""

from argyll.core.items import parallelism, settling
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, Follow
from argyll.model.definitions.steps import MAX_FOLLOWS
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import HAS_TURN, Doubt, FlowStatus, Item, ItemStatus
from argyll.model.values.instants import rfc3339

ABANDONED = "it was abandoned"


def schedule(t: Transition, item: Item, follow: Follow, after: int) -> None:
    """The follow is kept even if it is never sent, since a retry of the Flow or of the undo goes on there."""
    action, is_invocation = item.current, item.action is Action.INVOKE
    action.follow, action.doubt, action.failure, action.retries = follow, Doubt.OPEN, None, 0
    http = t.flow.definition(item).http
    defined = http and (http.invoke if is_invocation else http.compensate)
    most = (defined and defined.max_follows) or MAX_FOLLOWS
    if follow.count > most:
        text = f"response: the script asks for more than {most} follows, the step's max_follows"
        settling.fail_action(t, item, Failure(Code.GAVE_UP, text))
    elif because := why_halted(t, item):
        stop(t, item, because)
    else:
        parallelism.end_attempt_and_stay(t, item)
        item.move(ItemStatus.PENDING if is_invocation else ItemStatus.COMPENSATE_PENDING)
        if after:
            parallelism.set_due(t, item, t.now + after)
        else:
            parallelism.await_worker(t, item)
        scheduled = EventType.WORK_FOLLOW_SCHEDULED if is_invocation else EventType.COMP_FOLLOW_SCHEDULED
        t.emit_for(item, scheduled, follow_count=follow.count, next_follow_at=rfc3339(t.now + after))


def why_halted(t: Transition, item: Item) -> str | None:
    """Why the item's current action may make no further call, if that is so."""
    is_abandoned = item.attempt and item.attempt.abandoned
    if item.action is Action.COMPENSATE:
        return ABANDONED if is_abandoned and item.is_following else None
    if is_abandoned:
        return ABANDONED
    if outlasts_halt(t, item):
        return None
    if t.head.status is FlowStatus.FAILED:
        return "the flow failed"
    return None if t.flow.step(item.step).failure is None else "the step failed"


def outlasts_halt(t: Transition, item: Item) -> bool:
    """A compensated Step's job is followed to its end, to learn whether there is anything to undo."""
    return bool(item.invocation.follow) and item.step in t.graph.undoable and item.turn in HAS_TURN


def stop(t: Transition, item: Item, because: str) -> None:
    text = f"stopped following because {because}"
    if item.action is Action.INVOKE:
        settling.stop(t, item, because, text)
    else:
        settling.fail_action(t, item, Failure(Code.STOPPED, text))
