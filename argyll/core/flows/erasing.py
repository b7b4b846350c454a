"""Whether a Flow may be erased, and where else its values are."""

from collections.abc import Callable, Iterator

from argyll.core.items import attention, folds, settling
from argyll.core.state.flow import Flow
from argyll.model.erasing import Erasure
from argyll.model.errors import Conflict
from argyll.model.flows import CarryOver, FlowStatus, Head

Peek = Callable[[str], Flow | None]


def check_has_ended(head: Head) -> None:
    if head.parent:
        raise Conflict(f"flow {head.id!r} is a child: erase its root, {head.root_id!r}")
    if head.deactivated_at is None:
        raise Conflict(f"flow {head.id!r} is active: cancel it, or let it end, and then erase it")


def plan_erasure(root: Flow, version: int, peek: Peek) -> Erasure:
    """Raises Conflict if erasing would lose work that a person must see to, or have a retry repeat some."""
    head = root.head
    erasure = Erasure(head.id, version, head.created_at, head.updated_at, set(), set())
    for flow in _family(root, peek):
        if any(attention.entries(flow)):
            raise Conflict(f"flow {head.id!r} needs attention: resolve that, and then erase it")
        erasure.feeds.update(folds.logs_of(flow))
        items = (item for step_id in flow.graph.memoized for item in flow.items(step_id))
        erasure.memo_keys.update(filter(None, (settling.memo_key(flow, item) for item in items)))
    last = _last_retry(root, peek) if root.graph.plan.children else None
    if last and last.head.status is not FlowStatus.COMPLETED and _rests_on(head.id, last, peek):
        raise Conflict(
            f"the retry {last.head.id!r} has yet to take over the work of this flow's children, and would"
            " repeat it: let that retry complete, or erase it first"
        )
    return erasure


def _family(flow: Flow, peek: Peek) -> Iterator[Flow]:
    yield flow
    for step_id in flow.graph.plan.children:
        for item in flow.items(step_id):
            if child := item.child and peek(flow.child_id(item)):
                yield from _family(child, peek)


def _last_retry(flow: Flow, peek: Peek) -> Flow | None:
    """None if it has none, or if one has been deleted, after which the line can't be retried from here."""
    retry = peek(flow.head.retried_by) if flow.head.retried_by else None
    if not retry or retry.head.retry_of != flow.head.id:
        return None
    return _last_retry(retry, peek) if retry.head.retried_by else retry


def _rests_on(root_id: str, flow: Flow, peek: Peek) -> bool:
    for other in _may_take_over_from(flow):
        if other.startswith(f"{root_id}:") or ((found := peek(other)) and _rests_on(root_id, found, peek)):
            return True
    return False


def _may_take_over_from(flow: Flow) -> Iterator[str]:
    """The Flows from which this one, or a retry of it, may still take results and tokens."""
    if flow.head.parent and flow.head.retry_of and not flow.head.begun:
        yield flow.head.retry_of
    for step_id in flow.graph.plan.children:
        for item in flow.items(step_id):
            if item.child:
                yield flow.child_id(item)
            elif item.earlier_child:
                yield item.earlier_child.flow_id
        carry_over = flow.carry_over(step_id) or CarryOver()
        if not (carry_over.kept or flow.step(step_id).carried):
            yield from (child.flow_id for some in carry_over.children.values() for child in some)
