"""Why a Step or a Work Item is not moving."""

from argyll.core.flows.exclusive import Ahead, is_queued
from argyll.core.kinds import kind_of
from argyll.core.state.flow import Flow
from argyll.core.steps import after
from argyll.core.steps.inputs import is_undecided
from argyll.model.definitions.steps import Role
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.state import WAITING, Item, ItemStatus, StepState, StepStatus, Turn
from argyll.model.flows.views import WAIT_OF_HOLD, Wait, WaitKind

_WORKER = WAIT_OF_HOLD[HoldKind.THREAD]
_NOT_ENDED = (StepStatus.PENDING, StepStatus.ACTIVE)


def of_step(flow: Flow, step_id: str, ahead: Ahead | None) -> list[Wait]:
    state = flow.step(step_id)
    if state.status is not StepStatus.PENDING:
        is_owed_an_undo = state.must_undo and state.work and state.work.standing
        return [_downstream(flow, step_id)] if is_owed_an_undo and state.blockers else []
    if is_queued(flow.head):
        return [_turn(ahead) if ahead else _WORKER]
    if fallback := flow.head.fallback:
        text = f"step {fallback.awaits}, which served the goals that failed, to end or be undone"
        return [Wait(WaitKind.GOAL_SET, text, steps=(fallback.awaits,))]
    if not flow.is_awake(step_id):
        return [Wait(WaitKind.GOAL_SET, "the goals before its own to fail")]
    undecided = [name for name in flow.graph.steps[step_id].collected if is_undecided(state, name)]
    waits = [wait for name in undecided if (wait := _input(flow, step_id, state, name))]
    if earlier := after.awaited(flow, flow.graph.steps[step_id]):
        waits.append(Wait(WaitKind.AFTER, f"{', '.join(earlier)} to end", steps=earlier))
    return waits or [_WORKER]


def _turn(ahead: Ahead) -> Wait:
    text = f"the exclusive key {ahead.key!r}, for which flow {ahead.flow_id} is ahead"
    return Wait(WaitKind.EXCLUSIVE, text, flow_id=ahead.flow_id, key=ahead.key)


def _input(flow: Flow, step_id: str, state: StepState, name: str) -> Wait | None:
    attribute = flow.graph.steps[step_id].collected[name]
    providers = tuple(
        each for each in flow.graph.providers(attribute) if flow.step(each).status in _NOT_ENDED
    )
    if not providers or (attribute.role is Role.OPTIONAL and not attribute.deadline):
        return None
    until = intake.until if (intake := state.intake(name)) else None
    return Wait(WaitKind.INPUT, f"{name} from {', '.join(providers)}", name, providers, until)


def _downstream(flow: Flow, step_id: str) -> Wait:
    first = tuple(sorted({each for each, _ in flow.graph.consumers[step_id] if flow.step(each).blocking}))
    return Wait(
        WaitKind.COMPENSATION, f"{', '.join(first)} and what follows to end or be undone", steps=first
    )


def _of_connection(hold: Hold) -> Wait:
    texts = {
        WaitKind.PAUSED: f"connection {hold.connection} to be resumed",
        WaitKind.RATE: f"its turn under the rate of connection {hold.connection}",
        WaitKind.SLOT: f"a slot under the max_concurrency of connection {hold.connection}",
    }
    return Wait(kind := WaitKind(hold.reason), texts[kind], connection=hold.connection)


def of_item(flow: Flow, item: Item, status: ItemStatus) -> Wait | None:
    if wait := kind_of(flow.definition(item)).waiting_for(flow, item):
        return wait
    if status not in WAITING:
        return None
    if hold := item.due and item.due.hold:
        return _of_connection(hold) if hold.connection else WAIT_OF_HOLD[HoldKind(hold.reason)]
    if item.turn is Turn.ADMITTED:
        return _WORKER
    if item.due_at is not None:
        return Wait(WaitKind.RETRY, f"retry {item.current.retries}", until=item.due_at)
    if status is ItemStatus.COMPENSATE_PENDING and flow.step(item.step).blockers:
        return Wait(WaitKind.COMPENSATION, "later steps to end or be undone")
    return Wait(WaitKind.TURN, "its turn under the step's parallelism")
