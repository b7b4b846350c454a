"""The one rule for what may be deleted, by retention or by erasing; and where else a Flow's values are."""

from collections.abc import Callable, Container, Iterator

from argyll.core.items import folds, settling
from argyll.core.retry.refusing import left_behind
from argyll.core.state.flow import Flow
from argyll.model.errors import Conflict
from argyll.model.flows.deleting import Erasure, Family
from argyll.model.flows.due import DueKind
from argyll.model.flows.state import CarryOver, FlowStatus, ItemStatus, KeyState

Peek = Callable[[str], Flow | None]


class StillOwed(Conflict):
    """The family has only letters to read or Triggers to fire, which takes a moment."""


def check_may_go(family: Family, peek: Peek) -> None:
    """Raises Conflict if deleting it would lose work, or have a retry repeat some."""
    root, members = family.root, family.members
    if root.status is FlowStatus.ACTIVE:
        raise Conflict(f"flow {root.id!r} is active: cancel it, or let it end, and then erase it")
    if family.needs_attention:
        raise Conflict(f"flow {root.id!r} needs attention: resolve that, and then erase it")
    if root.status is FlowStatus.FAILED and (why := _retry_that_needs(root.id, peek)):
        raise Conflict(f"{why}, and would repeat it: let that retry complete, or erase it first")
    if any(key.kind is not DueKind.LETTER for each in members for key in each.due):
        raise Conflict(f"flow {root.id!r} is still undoing work: let that end, and then erase it")
    if any(each.due or each.firings for each in members):
        raise StillOwed(f"flow {root.id!r} has letters to read or Triggers to fire; try again")
    if active := next((each for each in members if each.status is FlowStatus.ACTIVE), None):
        raise Conflict(f"the child {active.id!r} is active: let it end, and then erase {root.id!r}")


def plan_erasure(root: Flow, peek: Peek) -> Erasure:
    head = root.head
    erasure = Erasure(head.id, head.created_at, head.updated_at, set(), set())
    for flow in _family(root, peek):
        erasure = erasure._replace(until=max(erasure.until, flow.head.updated_at))  # a child may fold again
        erasure.feeds.update(folds.logs_of(flow))
        items = (item for step_id in flow.graph.memoized for item in flow.items(step_id))
        erasure.memo_keys.update(filter(None, (settling.memo_key(flow, item) for item in items)))
    return erasure


def _retry_that_needs(flow_id: str, peek: Peek) -> str | None:
    """Which one, and why.

    A retry copies its root's results at once, but those of a child only when that child's turn comes. Of a
    Step that it lacks it copies nothing, so retries and replans find that work only back along the line.
    """
    root = peek(flow_id)
    if not (root and (first := next(_retries(root, peek), None))):
        return None
    if not (root.graph.plan.children or any(left_behind(peek, first))):
        return None
    retries = [first, *_retries(first, peek)]
    last, ids = retries[-1], {each.head.id for each in retries}
    if last.head.status is FlowStatus.COMPLETED:
        return None
    if root.graph.plan.children and _rests_on_others(last, ids, peek):
        return f"the retry {last.head.id!r} has yet to take over the work of earlier children"
    for work in left_behind(peek, last):
        return f"a retry of {last.head.id!r} could no longer find the work of step {work.step_id!r}"
    return None


def _family(flow: Flow, peek: Peek) -> Iterator[Flow]:
    yield flow
    for step_id in flow.graph.plan.children:
        for item in flow.items(step_id):
            if child := item.child and peek(flow.child_id(item)):
                yield from _family(child, peek)


def _retries(flow: Flow, peek: Peek) -> Iterator[Flow]:
    while (
        retry := flow.head.retried_by and peek(flow.head.retried_by)
    ) and retry.head.retry_of == flow.head.id:
        yield (flow := retry)


def _rests_on_others(flow: Flow, root_ids: Container[str], peek: Peek) -> bool:
    """Whether it may take over from a Flow outside these families.

    Those before the deleted one count too, since they could later be deleted with nothing to lead here.
    """
    sources = filter(None, map(peek, _may_take_over_from(flow, peek)))
    return any(
        each.head.root_id not in root_ids or _rests_on_others(each, root_ids, peek) for each in sources
    )


def _may_take_over_from(flow: Flow, peek: Peek) -> Iterator[str]:
    """The Flows from which this one, or a retry of it, may still take results and tokens."""
    if flow.head.parent and flow.head.retry_of and not flow.head.begun:
        yield flow.head.retry_of
    for step_id in flow.graph.plan.children:
        for item in flow.items(step_id):
            if item.child:
                yield flow.child_id(item)
            elif item.earlier.child:
                yield item.earlier.child.flow_id
        carry_over = flow.carry_over(step_id) or CarryOver()
        # Under exclusive keys, a kept result holds only while its children's readings can be compared.
        may_be_stale = flow.head.keys is not KeyState.NONE and flow.graph.children[step_id].all_feeds_read
        cannot_be_redone = step_id in flow.graph.final or flow.graph.children[step_id].detaches
        is_kept = carry_over.kept or flow.step(step_id).carried
        for id in (child.flow_id for some in carry_over.children.values() for child in some):
            if may_be_stale or cannot_be_redone or not is_kept or _holds_tokens(peek(id), peek):
                yield id


def _holds_tokens(child: Flow | None, peek: Peek) -> bool:
    """Even a Step whose result was kept runs again if it gets new inputs, and its child then needs them."""
    if not child:
        return False
    for step_id in child.graph.steps:
        if any((child.carry_over(step_id) or CarryOver()).tokens.values()):
            return True
        for item in child.all_items(step_id):
            was_left_open = item.invocation.unanswered or item.invocation.in_doubt or item.outputs is not None
            if item.stands or (item.status is ItemStatus.FAILED and was_left_open and not item.child):
                return True
    return any(_holds_tokens(peek(id), peek) for id in _may_take_over_from(child, peek))
