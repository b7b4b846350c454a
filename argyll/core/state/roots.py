"""A new root Flow, be it started by a request, a retry or a Step that detaches it."""

from msgspec.structs import replace

from argyll.core.state.flow import EXCLUSIVE, FINGERPRINT, Flow, init_records
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.flows.effects import NewFlow
from argyll.model.flows.state import Head, KeyState, Start
from argyll.model.waiting import tenants
from argyll.model.waiting.exclusive import KeyChange, KeyMove, OnConflict
from argyll.model.waiting.priority import Priority


def new(
    flow_id: str, request: FlowRequest, plan: Plan, seed: str, now: int, is_sensitive: bool = False
) -> NewFlow:
    """`is_sensitive` if the Flow that starts it has found more to be so than the plan says."""
    tags = tuple(sorted({*request.tags, tenants.tag_of(request.tenant)})) if request.tenant else request.tags
    start = Start(
        request.fingerprint,
        request.space_id,
        tags,
        request.chain,
        request.started_by,
        request.warn_after,
        request.timeout,
    )
    records = init_records(request.init)
    if plan.is_sensitive or is_sensitive:
        start, records[FINGERPRINT] = replace(start, fingerprint=""), start.fingerprint
    head = Head(flow_id, plan.hash, seed, now, now, start, priority=request.priority or Priority.NORMAL)
    head.tenant = request.tenant
    if not request.exclusive:
        return NewFlow(head, records)
    head.keys, records[EXCLUSIVE] = KeyState.QUEUED, list(request.exclusive)
    move = KeyMove.JOIN_IF_FREE if request.on_conflict is OnConflict.REJECT else KeyMove.JOIN
    return NewFlow(head, records, KeyChange(move, request.exclusive))


def is_repeat(request: FlowRequest, flow: Flow) -> bool:
    """Whether the Flow was started by this same request."""
    return flow.fingerprint() in (request.fingerprint, request.rounded_fingerprint)


def started_otherwise(flow_id: str) -> str:
    return (
        f"flow {flow_id!r} was started with other goals, values, space, exclusive keys, tenant or time limits"
    )
