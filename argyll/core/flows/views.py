"""A Flow's state, put together for reading."""

from typing import Any

from msgspec.structs import replace

from argyll.core.flows import by_hand, outcome, phases, waiting_for
from argyll.core.flows.exclusive import Ahead
from argyll.core.items import backoff, keys
from argyll.core.state.flow import Flow
from argyll.model import answers
from argyll.model.answers import Candidate, Execution, WorkItem, filled
from argyll.model.calls.attempts import Action
from argyll.model.flows.holds import HoldKind
from argyll.model.flows.state import (
    BEING_UNDONE,
    UNSETTLED,
    WAITING,
    FlowStatus,
    Head,
    Item,
    ItemStatus,
    StepState,
    StepStatus,
)
from argyll.model.flows.views import WAIT_OF_HOLD, Wait, WaitKind
from argyll.model.operations.policy import Policy
from argyll.model.values.instants import LATEST
from argyll.model.values.json import JsonObject


def describe(flow: Flow, attention: list[Any], ahead: Ahead | None, policy: Policy) -> Any:
    head = flow.head
    return filled(
        answers.Flow,
        id=head.id,
        status=head.status,
        created_at=head.created_at,
        last_updated=head.updated_at,
        completed_at=head.end.at if head.end else None,
        deactivated_at=head.deactivated_at,
        error=head.error,
        code=head.code,
        failed_step=next(iter(head.failed_steps), None),
        failed_child=_failed_child(flow),
        result=outcome.result(flow) if head.status is FlowStatus.COMPLETED else None,
        plan=flow.graph.plan,
        tags=head.all_tags,
        exclusive=flow.exclusive_keys() or None,
        priority=head.priority,
        tenant=head.tenant,
        warn_after=head.start.warn_after,
        timeout=head.start.timeout,
        overdue=head.is_overdue or None,
        metadata=_metadata(head),
        feeds=flow.feeds(),
        attributes=_attributes(flow),
        executions={id: _execution(flow, id, state, ahead, policy) for id, state in flow.steps().items()},
        attention=attention or None,
        retried_by=head.retried_by,
    )


def _failed_child(flow: Flow) -> str | None:
    """Other children of that Step may have failed since, or been stopped because of this one."""
    if (step_id := next(iter(flow.head.failed_steps), "")) not in flow.graph.children:
        return None
    cause = flow.step(step_id).failure or flow.step(step_id).tolerated
    alike = [
        item for item in flow.all_items(step_id) if item.child and cause and item.invocation.failure == cause
    ]
    return flow.child_id(min(alike, key=lambda item: item.completed_at or 0)) if alike else None


def _metadata(head: Head) -> dict[str, str]:
    if parent := head.parent:
        return {
            "parent_flow_id": parent.flow_id,
            "parent_step_id": parent.step_id,
            "parent_work_item_token": parent.token,
        }
    origins = {
        "retry_of": head.retry_of,
        "started_by": head.start.started_by,
        "triggered_by": next(reversed(head.start.chain), None),
    }
    return {name: origin for name, origin in origins.items() if origin}


def _attributes(flow: Flow) -> dict[str, list[Any]]:
    found = {
        name: [filled(Candidate, value=value, set_at=flow.head.created_at) for value in flow.init(name) or ()]
        for name in flow.init_names
    }
    for name in flow.graph.plan.attributes:
        if suppliers := flow.supply(name).steps:
            ends = ((id, flow.step(id).end) for id in suppliers)
            found[name] = [
                filled(Candidate, value=flow.outputs(id)[name], step=id, set_at=end.at)
                for id, end in ends
                if end
            ]
    return found


def _execution(flow: Flow, step_id: str, state: StepState, ahead: Ahead | None, policy: Policy) -> Any:
    started, end, failure = state.started_at, state.end, state.failure
    return filled(
        Execution,
        status=state.status,
        phase=phases.of_step(flow, step_id),
        started_at=started,
        duration=end.at - started if started and end else None,
        inputs=flow.inputs(step_id) if started else flow.inputs(step_id) or None,
        outputs=flow.outputs(step_id) if state.status is StepStatus.COMPLETED else None,
        error=failure.error if failure else end.skip.value if end and end.skip else None,
        code=failure.code if failure else None,
        unsatisfied=end.unsatisfied or None if end else None,
        carried_over=state.carried or None,
        work_items={
            item.token: _item(flow, state, item, policy)
            for item in flow.all_items(step_id)
            if _is_shown(flow, item)
        },
        waiting_for=waiting_for.of_step(flow, step_id, ahead) or None,
    )


def _is_shown(flow: Flow, item: Item) -> bool:
    """Of the items that a retry has taken over and not used, only some are of interest."""
    return (
        not flow.head.retry_of
        or item.step in flow.graph.undoable
        or item.step in flow.graph.final
        or bool(item.attention)
        or not flow.is_leftover(item)
    )


def _item(flow: Flow, state: StepState, item: Item, policy: Policy) -> Any:
    # An item is marked for compensation only when its turn comes, but it is owed one from the start.
    owed = state.must_undo and item.status is ItemStatus.SUCCEEDED
    status = ItemStatus.COMPENSATE_PENDING if owed else item.status
    if status is ItemStatus.SUCCEEDED and item.has_failed:  # on its `require`
        status = ItemStatus.FAILED
    wait = waiting_for.of_item(flow, item, status)
    invocation, retries = item.invocation, (item.compensation or item.invocation).retries
    action = item.compensation or invocation
    released = action.released
    at_work = ItemStatus.COMPENSATING if item.compensation else ItemStatus.ACTIVE
    ended_with = (
        item.failure if status is ItemStatus.COMPENSATE_FAILED else item.has_failed and invocation.failure
    )
    max_retries, gives_up_at = _end_of_retries(flow, state, item, policy) if retries else (None, None)
    was_passed_over = state.started_at and flow.head.retry_of and flow.is_leftover(item)
    return filled(
        WorkItem,
        status=at_work if item.is_between_follows and not retries else status,
        started_at=item.started_at,
        completed_at=item.completed_at,
        inputs=shown_inputs(flow, item),
        outputs=item.outputs,
        error=released.reason if released and status in WAITING else item.error,
        progress=action.progress,
        code=ended_with.code if ended_with else None,
        retry_count=retries,
        next_retry_at=item.due_at if status in WAITING and retries else None,
        max_retries=max_retries,
        gives_up_at=gives_up_at,
        next_reminder_at=item.due_at if item.attempt and item.attempt.reminding else None,
        assignee=by_hand.assignee_of(flow, item) if wait else None,
        child_flow_id=flow.child_id(item) if item.child else None,
        in_doubt=(item.has_failed and invocation.in_doubt and item.step not in flow.graph.pure) or None,
        carried_over=(item.outputs is not None and not (invocation.sent or was_passed_over)) or None,
        waiting_for=[wait] if wait else None,
    )


def shown_inputs(flow: Flow, item: Item) -> JsonObject:
    """Of a for_each Step only the item's own elements, since the rest is the same for all."""
    if flow.graph.steps[item.step].for_each and item.elements:
        return item.elements
    return flow.item_inputs(item) if item.invocation.sent else flow.inputs_of_work(item)


def _end_of_retries(
    flow: Flow, state: StepState, item: Item, policy: Policy
) -> tuple[int | None, int | None]:
    """How many it may have, and about when the last is made if each fails at once. None is no limit."""
    is_wanted = item.status in UNSETTLED and not (flow.head.failure or state.failure)
    if not (is_wanted or item.status in BEING_UNDONE):
        return None, None
    step, action = flow.definition(item), item.action
    if (
        action is Action.COMPENSATE
        and not item.succeeded_after_doubt
        and (end := keys.end_of_trying(step, item))
    ):
        return None, end
    work = backoff.settings_for(step.work, action)
    next_at = (item.status in WAITING and item.due_at) or flow.head.updated_at
    left = backoff.delays_left(work, policy, item.current.retries)
    end = None if left is None else min(next_at + left, LATEST)
    if keys.is_repeat_unsafe(step, item, action, end or LATEST):
        end = (keys.first_sent_at(item, action) or 0) + step.work.key_lifetime
    return None if left is None else backoff.retries_allowed(work, policy), end


def held_for_runner(view: Any, step_id: str, lacks_slot: bool) -> Any:
    """A capped Step's work waits for its runner and its slot in one queue, so only the store knows which."""
    for_runner, for_slot = WAIT_OF_HOLD[HoldKind.RUNNER], WAIT_OF_HOLD[HoldKind.SLOT]
    for item in view.executions[step_id].work_items.values():
        if (
            item.waiting_for in ([for_runner], [for_slot])
            and item.status is not ItemStatus.COMPENSATE_PENDING
        ):
            item.waiting_for[0] = for_slot if lacks_slot else for_runner
    return view


def held_for_key(view: Any, awaited: str) -> Any:
    """The whole Flow stands still, so each Step that has more to do says why."""
    wait = Wait(WaitKind.ENCRYPTION_KEY, awaited)

    def held(execution: Execution) -> Any:
        items = execution.work_items.values()
        has_more_to_do = execution.waiting_for or any(item.waiting_for for item in items)
        return replace(execution, waiting_for=[wait]) if has_more_to_do else execution

    return replace(view, executions={id: held(each) for id, each in view.executions.items()})
