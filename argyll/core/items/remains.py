"""What a Step's work has left in the world, as far as its Flow knows. It changes nothing.

A child reports the same of its whole Flow, so a flow Step answers for the work inside it.
"""

from collections.abc import Callable, Iterator

from argyll.core.state.flow import Flow
from argyll.model.definitions.steps import Handling, OnFailure
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.state import NO_REMAINS, Doubt, EarlierChild, Item, ItemStatus, Remains, StepStatus

Peek = Callable[[str], Flow | None]

_UNRESOLVED = (AttentionKind.IN_DOUBT, AttentionKind.KEPT, AttentionKind.NOT_UNDONE)


def is_final(flow: Flow, step_id: str) -> bool:
    """By its definition, or because a cancel came too late for it, here or in an earlier Flow."""
    if flow.graph.steps[step_id].handling is Handling.FINAL or flow.step(step_id).final:
        return True
    return bool((carry_over := flow.carry_over(step_id)) and carry_over.final)


def is_delivered(flow: Flow, item: Item) -> bool:
    """It is final work that is known to have been done, whatever became of its outputs."""
    is_done = item.outputs is not None and item.status is not ItemStatus.COMPENSATED
    return is_done and is_final(flow, item.step)


def has_detached(flow: Flow, item: Item) -> bool:
    """It has started a Flow that goes on by itself."""
    return item.status is ItemStatus.SUCCEEDED and flow.graph.steps[item.step].detach is not None


def is_unaccounted(flow: Flow, item: Item) -> bool:
    """It has no compensation, and was or may have been done although the Flow has no result of it."""
    if item.step in flow.graph.pure or item.step in flow.graph.undoable or item.stands:
        return False
    if item.status is ItemStatus.SUCCEEDED:
        return item.unusable and not (is_final(flow, item.step) or has_detached(flow, item))
    return item.status is ItemStatus.FAILED and (item.invocation.in_doubt or item.outputs is not None)


def may_succeed_late(item: Item) -> bool:
    was_left_open = item.invocation.unanswered or item.invocation.doubt is not Doubt.NONE
    return item.has_failed and item.outputs is None and was_left_open


def was_built_on(flow: Flow, item: Item) -> bool:
    """Other Steps get only the outputs of a completed Step's own successes."""
    is_completed = flow.step(item.step).status is StepStatus.COMPLETED
    return is_completed and not item.has_failed and not flow.is_leftover(item)


def of_flow(flow: Flow, peek: Peek | None = None) -> Remains:
    found = Remains.FINAL if flow.head.parent and flow.head.parent.has_earlier_final_work else NO_REMAINS
    for step_id in flow.graph.steps:
        found |= of_step(flow, step_id, peek)
    return found


def of_step(flow: Flow, step_id: str, peek: Peek | None = None) -> Remains:
    """With `peek`, it goes by what children have now, since a person may have resolved what they reported."""
    found, items = NO_REMAINS, items_of_note(flow, step_id)
    for item in items:
        found |= _of_item(flow, item)
    reports = [(flow.child_id(item), item.remains) for item in items if item.child]
    for earlier in earlier_children(flow, step_id):
        reports.append((earlier.flow_id, earlier.remains))
        found |= Remains.FINAL if earlier.delivered else NO_REMAINS
    for child_id, reported in reports:
        found |= of_child(child_id, reported, peek)
    is_in_doubt = Remains.IN_DOUBT in found
    return found | Remains.FINAL if is_in_doubt and is_final(flow, step_id) else found


def of_child(child_id: str, reported: Remains, peek: Peek | None) -> Remains:
    child = peek(child_id) if peek and reported & (Remains.OPEN | Remains.LISTED) else None
    return of_flow(child, peek) if child else reported


def has_final_work(flow: Flow, step_id: str) -> bool:
    may_have = step_id in flow.graph.children or is_final(flow, step_id)
    return may_have and Remains.FINAL in of_step(flow, step_id)


def upheld_by(flow: Flow, step_id: str) -> str | None:
    """In a retry: a Step whose final work was built on what this one did in an earlier Flow."""
    if not (flow.kept_tokens(step_id) or flow.carry_over(step_id)):
        return None
    if (parent := flow.head.parent) and parent.upholds and not parent.rolls_back:
        return parent.upholds
    return next(final_work_built_on(flow, step_id), None)


def final_work_built_on(flow: Flow, step_id: str) -> Iterator[str]:
    """The Steps that have such work, by this Flow's plan or by that of an earlier Flow of its line."""
    earlier = carry_over.upheld_by if (carry_over := flow.carry_over(step_id)) else []
    later = sorted({*flow.graph.onward([step_id]), *earlier} - {step_id})
    return (each for each in later if each not in flow.graph.steps or has_final_work(flow, each))


def earlier_children(flow: Flow, step_id: str) -> list[EarlierChild]:
    """Those of the Flows before this one, from which none of its own children has taken over."""
    if not (step_id in flow.graph.children and (carry_over := flow.carry_over(step_id))):
        return []
    unstarted = [item.earlier.child for item in flow.items(step_id) if item.earlier.child and not item.child]
    return unstarted + [child for unused in carry_over.children.values() for child in unused]


def items_of_note(flow: Flow, step_id: str) -> list[Item]:
    """The Step's items, unless its own record shows that they plainly succeeded, so that none is read."""
    graph, state = flow.graph, flow.step(step_id)
    is_plain = (
        state.status is StepStatus.COMPLETED
        and graph.steps[step_id].work.on_failure is OnFailure.FAIL
        and not (state.undo or flow.head.retry_of or step_id in graph.children or is_final(flow, step_id))
    )
    return [] if is_plain or step_id in graph.pure else flow.all_items(step_id)


def _of_item(flow: Flow, item: Item) -> Remains:
    found, is_undoable = NO_REMAINS, item.step in flow.graph.undoable
    if is_delivered(flow, item) or (item.earlier.child and item.earlier.child.delivered):
        found |= Remains.FINAL
    if is_unaccounted(flow, item):
        found |= Remains.IN_DOUBT | Remains.OPEN
    elif may_succeed_late(item) and not is_undoable:
        found |= Remains.OPEN
    if item.attention in _UNRESOLVED:
        found |= Remains.LISTED
    if item.invocation.in_doubt and item.stands and is_final(flow, item.step):
        found |= Remains.FINAL
    if item.compensation and item.step not in flow.graph.children and was_built_on(flow, item):
        found |= Remains.UNDONE
    return found
