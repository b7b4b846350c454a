"""Where a retry's loop goes on.

A pass takes over from the earlier one with its number, as any child does, and so tries its failed Steps
again. For a pass that the loop had left behind that would be wrong: the first of three tries at a charge
would be made anew while the third is in doubt. So the retry goes past the leading passes that are *spent*.

| A pass after which the loop went on | Is spent |
| --- | --- |
| Has work that is in doubt or listed | No |
| Got by without a Step that failed, as by a fallback | Yes, unless it carried values from undone work |
| Any other | Yes, if none of its work was undone and the loop's inputs are as they were |
"""

from msgspec.structs import replace

from argyll.core.flows import deactivation
from argyll.core.items import remains
from argyll.core.kinds import loop
from argyll.core.retry import keeping
from argyll.core.state.flow import Flow, pass_key
from argyll.core.state.transition import Transition
from argyll.core.steps import starting
from argyll.model.definitions.loops import Repeat
from argyll.model.flows.state import CarryOver, EarlierChild, Item, ItemStatus, KeyState, Remains, StepStatus
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject, same


def activate(t: Transition, step_id: str, repeat: Repeat) -> None:
    carry_over = t.flow.carry_over(step_id) or CarryOver()
    earlier = _earlier_passes(t, step_id, carry_over)
    may_be_stale = t.head.keys is KeyState.TAKEN and t.graph.children[step_id].all_feeds_read
    is_current = (
        bool(earlier) and earlier[0].stands_for == digest(t.flow.inputs(step_id)) and not may_be_stale
    )
    items, inputs = list[Item](), JsonObject()
    for place, old in enumerate(earlier):
        if not (
            old.went_on and (child := t.world.peek(old.flow_id)) and _is_spent(t, child, repeat, is_current)
        ):
            break
        item = loop.new_pass(t, step_id, place, {})
        item.status, item.outputs, item.went_on = ItemStatus.SUCCEEDED, {}, True
        item.change_earlier(child=old)
        items.append(item)
        inputs |= old.signalled
        if is_current and repeat.carry:
            given = {name: values[0] for name, _ in repeat.carry if (values := child.init(name))}
            inputs |= given | repeat.carried_from(deactivation.response_of(child))
    carry_over.uncounted = min(carry_over.uncounted, len(items))
    starting.activate(t, step_id, [*items, loop.new_pass(t, step_id, len(items), inputs)])
    work = t.flow.step(step_id).work
    assert work
    work.kept_passes = max(
        (place for place, old in enumerate(earlier) if Remains.FINAL in old.remains), default=0
    )


def _earlier_passes(t: Transition, step_id: str, carry_over: CarryOver) -> list[EarlierChild]:
    """In order. A signal's value is dropped where the retry has a new one of its own."""
    found, is_outdated, changed = list[EarlierChild](), keeping.upstream_ran(t.flow, step_id), set[str]()
    while children := carry_over.children.get(pass_key(len(found))):
        old = children[0]
        if not found:
            t.world.expect_long_work()
            first, inputs = t.world.peek(old.flow_id), t.flow.inputs(step_id)
            changed = {name for name in inputs if first and not same(first.init(name), [inputs[name]])}
        signalled = {name: value for name, value in old.signalled.items() if name not in changed}
        children[0] = replace(old, signalled=signalled, stands_for=None if is_outdated else old.stands_for)
        found.append(children[0])
    return found


def _is_spent(t: Transition, child: Flow, repeat: Repeat, is_current: bool) -> bool:
    if remains.of_flow(child, t.world.peek) & loop.IN_THE_WAY:
        return False
    steps, graph = child.steps(), child.graph
    was_undone = any(
        steps[id].items and graph.serves[id] & child.live_sets and steps[id].status is StepStatus.COMPLETED
        for id in graph.undoable
    )
    if child.head.goal_set or any(state.status is StepStatus.FAILED for state in steps.values()):
        return not (was_undone and repeat.carry)
    return is_current and not was_undone
