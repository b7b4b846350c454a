"""Detached Flows: roots that a flow Step starts as its work, or a wait as its reminders.

The commit that records the start also stores the new Flow, so each starts once. If its id is taken meanwhile
that commit fails, and the transition is decided again. From then on the two Flows tell each other nothing.
"""

from contextlib import suppress

from msgspec.structs import replace

from argyll.core.items import copies, parallelism, requests, settling, spans
from argyll.core.kinds.kind import StepKind
from argyll.core.planning.planner import check_start
from argyll.core.state import labels, roots
from argyll.core.state.flow import FINGERPRINT
from argyll.core.state.transition import Transition
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import Detach, Step
from argyll.model.definitions.waits import filled
from argyll.model.errors import Conflict, Invalid
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Head, Item, Start
from argyll.model.limits import ID, ID_RULE
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject
from argyll.model.waiting.exclusive import LONGEST_KEY
from argyll.model.waiting.tenants import LONGEST_TENANT

_IDS_IN_ONE_QUERY = 64


class DetachKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        parallelism.begin_attempt(t, item)
        try:
            flow_id = _start_once(t, item)
        except Invalid as error:
            settling.fail(t, item, Failure(Code.BAD_INPUT, str(error)))
        else:
            settling.succeed(t, item, {"flow_id": flow_id})

    def end_by_hand(self, t: Transition, item: Item, result: JsonObject | Failure) -> None:
        """A success says that the Flow is stored, so no retry would ever start it."""
        if not isinstance(result, Failure):
            raise Conflict(f"step {item.step!r} succeeds only by starting its flow: let it go on, or fail it")
        super().end_by_hand(t, item, result)


def _start_once(t: Transition, item: Item) -> str:
    step, given = t.graph.steps[item.step], requests.inputs_with_meta(t, item)
    assert step.detach
    if problem := copies.why_no_key(t.flow, step.shown_inputs):
        raise Invalid(problem)
    request = _with_options(_request(t, step, given), step.detach, given)
    flow_id = _id_for(t, item, step.detach)
    # Nobody else knows a token, so only an earlier Flow of this line can have used the id that it fixes.
    is_repeat = _is_repeat(t, item, flow_id, request) if step.detach.id or t.head.retry_of else None
    if is_repeat is None:
        check_start(t.graph.plan.detached[step.id], request.init)
        _start(t, item, flow_id, request, given)
    elif not is_repeat:
        raise Invalid(roots.started_otherwise(flow_id))
    return flow_id


def start_reminder(t: Transition, item: Item, number: int, after: int) -> None:
    given = requests.inputs_with_meta(t, item)
    # A replan may have numbered the reminders anew, but never starts one again whose time has passed.
    name = f"after/{after}" if item.step in t.graph.plan.earlier else number
    flow_id = _id_from(t.flow.secret(f"reminder/{item.token}/{name}"))
    _start(t, item, flow_id, _request(t, t.graph.steps[item.step], given), given, reminder=number)


def inherited(head: Head, step: Step) -> Start:
    """What a Flow that the Step starts has from this one. A child keeps it for its own detached Flows."""
    assert step.starts
    return Start(space_id=step.starts.space_id or head.start.space_id, chain=head.start.chain)


def _request(t: Transition, step: Step, given: JsonObject) -> FlowRequest:
    assert step.starts
    start = inherited(t.head, step)
    return FlowRequest(
        step.starts.goals,
        requests.as_init(step, given),
        start.space_id,
        chain=start.chain,
        priority=t.head.priority,
        started_by=t.head.id,
        tenant=t.head.tenant,
    )


def _with_options(request: FlowRequest, detach: Detach, given: JsonObject) -> FlowRequest:
    tags = sorted({filled(each, given, "a tag") for each in detach.tags})
    keys = sorted({filled(each, given, "a key") for each in detach.exclusive})
    if not all(1 <= len(key) <= LONGEST_KEY for key in keys):
        raise Invalid(f"an exclusive key must have 1 to {LONGEST_KEY} characters")
    tenant = filled(detach.tenant, given, "a tenant") if detach.tenant else request.tenant
    if tenant is not None and not 1 <= len(tenant) <= LONGEST_TENANT:
        raise Invalid(f"a tenant must have 1 to {LONGEST_TENANT} characters")
    return replace(
        request,
        tags=tuple(tags),
        exclusive=tuple(keys),
        priority=detach.priority or request.priority,
        tenant=tenant,
        warn_after=detach.warn_after,
        timeout=detach.timeout,
    )


def _id_for(t: Transition, item: Item, detach: Detach) -> str:
    if not detach.id:
        return _id_from(item.token)
    if not ID.fullmatch(flow_id := filled(detach.id, requests.inputs_with_meta(t, item), "an id")):
        raise Invalid(f"the flow's id would be {flow_id[:60]!r}, but {ID_RULE}")
    return flow_id


def _id_from(secret: str) -> str:
    """Written as a UUID, like the ids that the engine makes for requests."""
    text = digest("detached", secret)
    return "-".join((text[:8], text[8:12], text[12:16], text[16:20], text[20:32]))


def _is_repeat(t: Transition, item: Item, flow_id: str, request: FlowRequest) -> bool | None:
    """None if there is no such Flow. This one, and those that it has just started, may not be stored yet."""
    if new := t.effects.new_flows.get(flow_id):
        return request.fingerprint == (new.head.start.fingerprint or new.records[FINGERPRINT])
    if flow_id == t.head.id:
        return roots.is_repeat(request, t.flow)
    if flow_id not in t.is_taken:
        _look_up_ids(t, item)
    other = t.world.peek(flow_id) if t.is_taken[flow_id] else None
    return roots.is_repeat(request, other) if other else None


def _look_up_ids(t: Transition, first: Item) -> None:
    """Those of the next items too. A query for each would leave a transition time for only a few."""
    detach, ids = t.graph.steps[first.step].detach, []
    assert detach
    for item in t.flow.items(first.step, slice(first.place, first.place + _IDS_IN_ONE_QUERY)):
        with suppress(Invalid):  # it fails in its own turn
            ids.append(_id_for(t, item, detach))
    t.is_taken |= dict.fromkeys(ids, False) | dict.fromkeys(t.world.existing(ids), True)


def _start(
    t: Transition, item: Item, flow_id: str, request: FlowRequest, given: JsonObject, **about: int
) -> None:
    plan, seed = t.graph.plan.detached[item.step], t.flow.secret(f"detached/{flow_id}")
    new = t.effects.new_flows[flow_id] = roots.new(flow_id, request, plan, seed, t.now, t.flow.is_sensitive)
    new.head.trace = spans.trace_of_detached(t, flow_id)
    copies.give_to_new_flow(t.flow, t.graph.steps[item.step], given, new)
    labels.add_first(t, new.head, plan)
    t.emit_for(item, EventType.FLOW_DETACHED, detached_flow_id=flow_id, **about)
