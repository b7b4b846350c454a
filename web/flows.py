"""Planning, starting, reading, cancelling, retrying and resolving Flows."""

from contextlib import AbstractContextManager, suppress
from itertools import chain, islice

from flask import Response, request
from msgspec.structs import asdict

from argyll.calls import trace_context
from argyll.engine.flows import new_flow_id
from argyll.engine.live import Watch
from argyll.model.definitions.plans import Plan
from argyll.model.errors import Unavailable
from argyll.model.events import Aggregate
from argyll.model.flows.attention import Resolution, Resolved
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowPage, FlowQuery, Outcome
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import EVENTS, MessageSchema
from argyll.schemas.base import write
from argyll.schemas.flows import FlowPageSchema, FlowSchema, FlowStatusSchema, ResolvedSchema, StartedSchema
from argyll.schemas.plans import PlanSchema
from argyll.schemas.queries import (
    EventsQuerySchema,
    FlowQuerySchema,
    PageQuerySchema,
    StateQuerySchema,
    WaitQuerySchema,
)
from argyll.schemas.requests import CancelSchema, ResolveSchema, RetrySchema, Start, StartSchema
from web import streaming
from web.access import ADMIN, OPERATOR, READER, insist_on_role
from web.context import context, engine
from web.resource import Resource

_FLOW = FlowSchema()

routes = Resource("flows")


@routes.operation(
    "POST /engine/plan",
    "Show the plan that a start would run",
    READER,
    PlanSchema(),
    body=StartSchema(),
    refusals=(404,),
)
def plan(body: Start) -> Plan:
    catalog = engine().catalog
    return catalog.plan(catalog.current(), body.request)


@routes.operation(
    "POST /engine/flows",
    "Start a Flow",
    OPERATOR,
    StartedSchema(),
    status=201,
    query=WaitQuerySchema(),
    body=StartSchema(),
    refusals=(404, 409),
)
def start_flow(body: Start, wait: int | None = None) -> JsonObject:
    caller = (
        trace_context.from_headers({name.lower(): value for name, value in request.headers})
        if "HTTP_TRACEPARENT" in request.environ
        else None
    )
    if wait is None:
        return {"flow_id": engine().flows.start(body.flow_id, body.request, caller)}
    flow_id = body.flow_id or new_flow_id()
    with _watch(flow_id) as watch:
        is_active = engine().flows.start_as(flow_id, body.request, caller) is FlowStatus.ACTIVE
        outcome = Outcome(FlowStatus.ACTIVE)
        with suppress(Unavailable):  # the Flow is committed, and a 503 would invite a second start
            outcome = _await_outcome(flow_id, watch, wait, is_active)
    return {"flow_id": flow_id, **asdict(outcome)}


@routes.operation("GET /engine/flows", "List Flows", READER, FlowPageSchema(), query=PageQuerySchema())
def list_flows(limit: int = FlowQuery().limit, cursor: str = "") -> FlowPage:
    return engine().reading.flows(FlowQuery(limit=limit, cursor=cursor or None))


@routes.operation(
    "POST /engine/flows/query",
    "Search for Flows",
    READER,
    FlowPageSchema(),
    body=FlowQuerySchema(),
    body_optional=True,
)
def query_flows(body: FlowQuery) -> FlowPage:
    return engine().reading.flows(body)


@routes.operation("GET /engine/flows/<id>", "Read a Flow's state", READER, _FLOW, query=StateQuerySchema())
def read_flow(id: str, wait: int = 0, reveal: bool = False) -> Response:
    if reveal:
        insist_on_role(ADMIN)
    if wait:
        with _watch(id) as watch:
            _await_outcome(id, watch, wait)
    state = engine().reveal(id) if reveal else engine().reading.state(id)[0]
    response = streaming.response(streaming.of_state(write(_FLOW, state)))
    if reveal:
        response.cache_control.no_store = True
    return response


@routes.operation(
    "DELETE /engine/flows/<id>",
    "Erase a root Flow that has deactivated",
    ADMIN,
    MessageSchema(),
    refusals=(409,),
)
def erase_flow(id: str) -> JsonObject:
    engine().erasing.erase(id)
    return {"message": "flow erased"}


@routes.operation("GET /engine/flows/<id>/status", "Read a Flow's status", READER, FlowStatusSchema())
def read_flow_status(id: str) -> JsonObject:
    return {"id": id, "status": engine().reading.status(id)}


@routes.operation(
    "GET /engine/flows/<id>/events", "List a Flow's events", READER, EVENTS, query=EventsQuerySchema()
)
def list_flow_events(id: str, first: int = 0, limit: int | None = None) -> Response:
    reading = engine().reading
    events = reading.each_event(Aggregate("flow", id), first, limit)
    if not (earliest := list(islice(events, 1))):
        reading.status(id)  # tells an unknown Flow from one with no more events
    return streaming.response(streaming.of_events(chain(earliest, events)))


@routes.operation(
    "POST /engine/flows/<id>/cancel",
    "Fail a Flow, and roll it back",
    OPERATOR,
    MessageSchema(),
    body=CancelSchema(),
    body_optional=True,
    refusals=(409,),
)
def cancel_flow(id: str, body: JsonObject) -> JsonObject:
    engine().flows.cancel(id, body.get("reason") or None, body.get("abandon", False))
    return {"message": "flow cancelled"}


@routes.operation(
    "POST /engine/flows/<id>/retry",
    "Start a new Flow from where this one, or its last retry, failed",
    OPERATOR,
    StartedSchema(),
    status=201,
    body=RetrySchema(),
    body_optional=True,
    refusals=(409,),
)
def retry_flow(id: str, body: JsonObject) -> JsonObject:
    return {"flow_id": engine().recovery.retry(id, body.get("id"), body.get("inputs"))}


@routes.operation(
    "POST /engine/flows/<id>/resolve",
    "Resolve what needs attention in a Flow and its children",
    OPERATOR,
    ResolvedSchema(),
    body=ResolveSchema(),
    refusals=(409,),
)
def resolve_flow(id: str, body: Resolution) -> Resolved:
    return engine().recovery.resolve(id, body)


def _watch(flow_id: str) -> AbstractContextManager[Watch]:
    return engine().live.watch(Aggregate("flow", flow_id), outcomes_only=True)


def _await_outcome(flow_id: str, watch: Watch, wait: int, was_active: bool = False) -> Outcome:
    with context().waiters.admit(watch, request.environ.get("gunicorn.socket")):
        return engine().reading.await_outcome(flow_id, watch, wait, was_active)
