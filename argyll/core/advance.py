"""The one function that moves a Flow: a message goes in, and changed state and effects come out."""

from collections.abc import Callable

from argyll.core import (
    attempts,
    beginning,
    callbacks,
    children,
    deactivation,
    dispatch,
    heirs,
    inputs,
    outcome,
    pruning,
    rollback,
    starting,
    steps,
)
from argyll.core.transition import Task, Transition
from argyll.model.effects import RESUME, Owed
from argyll.model.messages import (
    Abort,
    Callback,
    Cancel,
    Decline,
    Delivery,
    Due,
    Ended,
    Letter,
    Message,
    Offer,
    Release,
    Report,
)

_RULES: dict[Task, Callable[[Transition, str], None]] = {
    Task.REVIEW: steps.review,
    Task.DECIDE: inputs.decide,
    Task.PRUNE: pruning.prune,
    Task.JUDGE: outcome.judge,
    Task.CARRY: heirs.carry_over,
    Task.START: starting.start,
    Task.RUN: dispatch.run,
    Task.TALLY: rollback.tally,
    Task.UNDO: rollback.undo,
}
_MAY_RUN_SCRIPTS = frozenset({Task.EXAMINE, Task.START, Task.RUN})


def advance(t: Transition, message: Message) -> None:
    """Raises a Refusal for a callback or cancel that does not apply."""
    was_resuming = not t.head.begun or bool(t.head.agenda)
    if not t.head.begun:
        beginning.begin(t)
    _receive(t, message)
    _work_through(t)
    _claim_next(t)

    t.head.agenda = t.left_over()
    if t.head.agenda:
        t.owe(RESUME, Owed(t.now, pooled=True))
    else:
        if was_resuming:
            t.owe(RESUME, None)
        outcome.complete_if_done(t)
        deactivation.deactivate_if_quiet(t)
    children.report_to_parent(t)
    if t.effects.events:
        t.head.updated_at = t.now


def _receive(t: Transition, message: Message) -> None:
    match message:
        case Ended():
            attempts.ended(t, message)
        case Due(name):
            kind, _, subject = name.partition("/")
            if kind == "work" and (item := t.flow.find_item(subject)):
                attempts.fell_due(t, item)
            elif kind == "window":
                t.add(Task.DECIDE, subject)
        case Callback():
            callbacks.receive(t, message)
        case Cancel(reason):
            outcome.cancel(t, reason)
        case Delivery(name, letter):
            t.owe(name, None)
            _read(t, letter)


def _read(t: Transition, letter: Letter) -> None:
    match letter:
        case Report():
            children.hear(t, letter)
        case Abort(error):
            outcome.abort(t, error)
        case Release(undo):
            deactivation.release(t, undo)
        case Offer():
            heirs.consider(t, letter)
        case Decline(token):
            heirs.take_back(t, token)


def _work_through(t: Transition) -> None:
    """Empties the agenda. When time runs out it stops, but never before it has made some headway."""
    made_headway = False
    while (task := t.next_task) is not None:
        if task in _MAY_RUN_SCRIPTS:
            if made_headway and t.world.out_of_time():
                return
            made_headway = True
        _, step_id, name = t.take()
        if task is Task.EXAMINE:
            inputs.examine(t, step_id, name)
        else:
            _RULES[task](t, step_id)


def _claim_next(t: Transition) -> None:
    """Spares a free worker the trip through the broker, by claiming an attempt that has just fallen due."""
    # The list grows while it is read, because a memo hit makes more work ready.
    for item in t.claimable:
        if not t.claim or t.effects.attempt or t.next_task is not None:
            return
        attempts.fell_due(t, item)
        _work_through(t)
        if t.world.out_of_time():
            return
