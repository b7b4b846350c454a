"""Whether a Flow may be erased, and where else its values are."""

from collections.abc import Callable, Container, Iterator

from argyll.core.items import attention, folds, settling
from argyll.core.state.flow import Flow
from argyll.model.errors import Conflict
from argyll.model.flows.erasing import Erasure
from argyll.model.flows.state import CarryOver, FlowStatus, Head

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
    retries = list(_retries(root, peek)) if root.graph.plan.children else []
    last, ids = retries[-1] if retries else None, {each.head.id for each in retries}
    if last and last.head.status is not FlowStatus.COMPLETED and _rests_on_others(last, ids, peek):
        raise Conflict(
            f"the retry {last.head.id!r} has yet to take over the work of earlier children, and would"
            " repeat it: let that retry complete, or erase it first"
        )
    return erasure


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

    Those before the erased one count too, since they could later be erased with nothing to lead here.
    """
    sources = filter(None, map(peek, _may_take_over_from(flow)))
    return any(
        each.head.root_id not in root_ids or _rests_on_others(each, root_ids, peek) for each in sources
    )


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
