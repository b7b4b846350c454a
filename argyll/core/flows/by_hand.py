"""A person settles a Work Item that waits: its invocation, or its compensation.

| It waits for | `complete` and `fail` | `now` |
| --- | --- | --- |
| A retry or a follow | End it | Makes that fall due |
| A hold or a runner | End it | Changes nothing: it is due already |
| A timer or a signal | End it | Has its time run out, if it has one |
| A callback | End it. After `fail` it is in doubt | Gives up the attempt and makes the next, if it has one |

A call that is out will bring its own answer, and a child has items of its own, so neither can be settled.
"""

from argyll.core.flows import waiting_for
from argyll.core.items import outputs, parallelism, requests
from argyll.core.kinds import kind_of, wait
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.core.steps import attempts
from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.definitions.steps import Role
from argyll.model.errors import Conflict, Invalid
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Settle
from argyll.model.flows.settlements import SettleAction, Settlement
from argyll.model.flows.state import UNDER_WAY, WAITING, Doubt, Item, StepStatus
from argyll.model.flows.views import WaitKind
from argyll.model.values.json import JsonObject

_AWAITED = (WaitKind.RETRY, WaitKind.FOLLOW, WaitKind.TIMER, WaitKind.SIGNAL, WaitKind.CALLBACK)


def items_to_settle(flow: Flow, said: Settlement) -> list[Item]:
    if said.step_id not in flow.graph.steps:
        return []
    named = [flow.find_item(said.token)] if said.token else flow.all_items(said.step_id)
    return [item for item in named if item and item.step == said.step_id and _fits(flow, item, said)]


def _fits(flow: Flow, item: Item, said: Settlement) -> bool:
    if said.compensation not in (None, item.action is Action.COMPENSATE):
        return False
    awaited = waiting_for.of_item(flow, item, item.status)
    return awaited is not None and (awaited.kind in _AWAITED or _is_held(item))


def _is_held(item: Item) -> bool:
    return bool(item.due and item.due.hold)


def nothing_to_settle(flow: Flow, said: Settlement) -> Conflict:
    which = f" with the token {said.token!r}" if said.token else ""
    return Conflict(
        f"step {said.step_id!r} has no work item{which} in flow {flow.head.id!r}"
        " that waits for a retry, a follow, a hold, a runner, a timer, a signal or a callback"
    )


def assignee_of(flow: Flow, item: Item) -> str | None:
    """Also of a wait that a pause keeps from opening."""
    if not (block := flow.definition(item).wait):
        return None
    try:
        return block.filled_assignee(requests.meta_inputs(flow, item) | flow.item_inputs(item))
    except Invalid:
        return block.assignee  # which names nobody


def settle(t: Transition, message: Settle) -> None:
    said = message.settlement
    if not (items := items_to_settle(t.flow, said)):
        raise nothing_to_settle(t.flow, said)
    (item,) = items
    if said.action is SettleAction.NOW and _is_held(item):
        return
    kind, is_undo = kind_of(t.flow.definition(item)), item.action is Action.COMPENSATE
    note = {"note": said.note} if said.note else {}
    t.emit_for(item, EventType.WORK_SETTLED, action=said.action.value, compensation=is_undo, **note)
    is_awaiting_callback = item.status in UNDER_WAY and kind.makes_calls
    match said.action:
        case SettleAction.COMPLETE:
            kind.end_by_hand(t, item, _outputs(t, item, said.outputs or {}))
        case SettleAction.FAIL:
            if is_awaiting_callback:
                item.current.doubt, item.current.unanswered = Doubt.OPEN, True
            text = f"failed by hand: {said.note}" if said.note else "failed by hand"
            kind.end_by_hand(t, item, Failure(Code.REFUSED, text))
        case SettleAction.NOW if is_awaiting_callback:
            _attempt_again(t, item)
        case SettleAction.NOW:
            kind.hasten(t, item)


def _outputs(t: Transition, item: Item, given: JsonObject) -> JsonObject:
    """A mistake in them is refused, where a service's would fail the Flow."""
    if item.action is Action.COMPENSATE:
        if given:
            raise Invalid(f"outputs: step {item.step!r} waits to undo this work, and an undo gives none")
        return {}
    step = t.graph.steps[item.step]
    is_timer = step.wait and not step.wait.signal
    found = outputs.from_person(t, step, wait.on_waking(t, item) | given if is_timer else given, {})
    if lacking := outputs.lacking_for_undo(step, found):
        raise Invalid(f"outputs: the work could not be undone without {lacking}")
    for later, name in t.graph.consumers[step.id]:
        if name not in found and _fails_without(t.flow, later, name):
            raise Invalid(f"outputs: step {later!r} would fail without {name!r}")
    return found


def _fails_without(flow: Flow, step_id: str, name: str) -> bool:
    wanted = flow.graph.steps[step_id].collected.get(name)
    if not wanted or flow.step(step_id).status is not StepStatus.PENDING:
        return False
    is_needed = wanted.role is Role.REQUIRED and wanted.receives_value and not wanted.match
    return is_needed and len(flow.graph.providers(wanted)) == 1


def _attempt_again(t: Transition, item: Item) -> None:
    """A Step that allows no more attempts may not be safe to repeat."""
    action = item.action
    text = "a person stopped waiting for its callback"
    attempts.failed(t, item, FailedAttempt(text, unanswered=True, in_doubt=True))
    if item.action is not action or item.status not in WAITING:
        raise Conflict(
            f"step {item.step!r} waits for a callback, and has no next attempt: complete or fail it"
        )
    parallelism.set_due(t, item, t.now)
