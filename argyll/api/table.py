"""Every route of the API. The functions above a section are for what a row can't say in a line or two."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Annotated, Any

from msgspec.structs import asdict, replace
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from werkzeug import Response

from argyll.api import access, batches, hooks, namespaces, openapi, streaming, work
from argyll.api.acts import Audit, NoAudit
from argyll.api.operation import Operation, json_response
from argyll.api.request import Lane, Request
from argyll.calls import trace_context
from argyll.core.catalog.owning import Ownership
from argyll.core.steps import timing
from argyll.engine.flows import new_flow_id
from argyll.engine.use_cases import UseCases
from argyll.model import answers
from argyll.model.audit import AuditAction, AuditPage, AuditQuery
from argyll.model.calls.attempts import Action
from argyll.model.definitions.catalog import Definition, Kind, Ref
from argyll.model.definitions.feeds import ValueQuery
from argyll.model.definitions.steps import Backoff
from argyll.model.definitions.triggers import Fired
from argyll.model.errors import Invalid, Refusal, Unavailable
from argyll.model.events import CATALOG, Aggregate
from argyll.model.flows.failures import Code
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery, Outcome
from argyll.model.operations.access import AccessRole
from argyll.model.values.json import JsonObject
from argyll.model.values.traces import TraceContext
from argyll.model.waiting.signals import WaitQuery
from argyll.schemas import feeds, queries, requests, signals, starts
from argyll.schemas.answers import (
    AUDIT_PAGE,
    CLUSTER_STATE,
    FAILURE_PAGE,
    FLOW_PAGE,
    VALUE_PAGE,
    WAIT_PAGE,
    Message,
    listing,
    view,
    view_of,
    with_owner,
)
from argyll.schemas.base import View, write
from argyll.schemas.connections import ConnectionWithStatusSchema
from argyll.schemas.definitions import SCHEMAS, BundleSchema
from argyll.schemas.overview import OverviewQuerySchema
from argyll.schemas.schedules import BackfillSchema, ScheduleWithStatusSchema
from argyll.schemas.spaces import DraftSpaceSchema, SpaceSchema
from argyll.schemas.steps import StepSchema
from argyll.schemas.triggers import FailuresQuerySchema, ReplaySchema, TriggerWithStatusSchema
from argyll.schemas.work import WORK_ANSWER, AskSchema

APPROVER, READER, OPERATOR, RUNNER, ADMIN = AccessRole
ANYONE = None
READS, ROUTINE, BY_CHANGE = NoAudit

_EVENTS = listing("events", answers.Event)


# Flows

_FLOW = view_of(answers.Flow)
_STARTED = view(
    "Started",
    flow_id=str,
    status=Annotated[answers.FlowStatus | None, "Only with ?wait"],
    result=JsonObject | None,
    error=str | None,
    code=Code | None,
)


async def _start(engine: UseCases, request: Request) -> JsonObject:
    flow_id = request.body.flow_id or new_flow_id(request.head.headers.get("Idempotency-Key"))
    caller = _trace_of(request)
    if (wait := request.query.get("wait")) is None:
        await request.start(flow_id, request.body.request, caller)
        return {"flow_id": flow_id}
    with request.watching(flow_id) as await_outcome:
        is_active = await request.start(flow_id, request.body.request, caller) is FlowStatus.ACTIVE
        request.body, outcome = None, Outcome(FlowStatus.ACTIVE)  # so that waiting holds no large body
        with suppress(Unavailable):  # the Flow is committed, and a 503 would invite a second start
            outcome = await await_outcome(wait, is_active)
    return {"flow_id": flow_id, **asdict(outcome)}


def _start_many(engine: UseCases, request: Request) -> JsonObject:
    key = request.head.headers.get("Idempotency-Key")
    return {
        "results": [
            {"status": each.status, "error": str(each)} if isinstance(each, Refusal) else {"flow_id": each}
            for each in engine.flows.start_many(request.body, _trace_of(request), key)
        ]
    }


def _trace_of(request: Request) -> TraceContext | None:
    if "traceparent" not in (headers := request.head.headers):
        return None
    return trace_context.from_headers({name.lower(): value for name, value in headers})


async def _state(engine: UseCases, request: Request) -> Response:
    def read() -> JsonObject:
        return write(_FLOW, engine.reveal(request.id) if reveal else engine.reading.state(request.id)[0])

    if reveal := request.query.get("reveal"):
        request.insist_on_role(ADMIN)
    state = None
    if wait := request.query.get("wait"):
        with request.watching(request.id) as await_outcome:
            await await_outcome(wait, False)
        if not reveal:  # each of which is recorded
            request.lane, state = Lane.FOLLOW, await request.read_once(("state", request.id), read)
    response = await request.run(lambda: streaming.response(streaming.of_state(state or read())))
    if reveal:
        response.cache_control.no_store = True
    return response


def _note_of_cancel(request: Request) -> str | None:
    reason: str | None = request.body["reason"]
    return reason if request.body.get("undo", True) else ": ".join(filter(None, ["without an undo", reason]))


def _settle(engine: UseCases, request: Request) -> JsonObject:
    flow_id, token = engine.recovery.settle(request.id, request.body, request.caller)
    return {"flow_id": flow_id, "token": token}


def _list_flows(engine: UseCases, request: Request) -> object:
    return engine.reading.flows(FlowQuery(cursor=request.query.pop("cursor", "") or None, **request.query))


def _events(engine: UseCases, request: Request, aggregate: Aggregate) -> Response:
    events = engine.reading.each_event(aggregate, request.query.get("first", 0), request.query.get("limit"))
    if not (earliest := list(islice(events, 1))) and aggregate.kind == "flow":
        engine.reading.status(aggregate.id)  # tells an unknown Flow from one with no more events
    return streaming.response(streaming.of_events(chain(earliest, events)))


# fmt: off
_FLOWS = [
    Operation("plan", "POST /engine/plan", READER, "Show the plan that a start would run",
        lambda engine, request: engine.catalog.plan(engine.catalog.current(), request.body.request),
        view_of(answers.Plan), body=requests.StartSchema(), refusals=(404,), audit=READS),
    Operation("start_flow", "POST /engine/flows", OPERATOR, "Start a Flow",
        _start,
        _STARTED, status=201, query=queries.WaitQuerySchema(), body=requests.StartSchema(),
        refusals=(404, 409), lane=Lane.START, audit=ROUTINE),
    Operation("start_flows", "POST /engine/flows/batch", OPERATOR, "Start several Flows",
        _start_many,
        starts.STARTED_MANY, body=starts.StartsSchema(), lane=Lane.START, audit=ROUTINE),
    Operation("list_flows", "GET /engine/flows", READER, "List Flows",
        _list_flows,
        FLOW_PAGE, query=queries.FlowListSchema()),
    Operation("query_flows", "POST /engine/flows/query", READER, "Search for Flows",
        lambda engine, request: engine.reading.flows(request.body),
        FLOW_PAGE, body=queries.FlowQuerySchema(), body_optional=True, audit=READS),
    Operation("read_flow", "GET /engine/flows/<id>", READER, "Read a Flow's state",
        _state,
        _FLOW, query=queries.StateQuerySchema(),
        audit=Audit(AuditAction.REVEAL, "flow/{id}", when=lambda request: request.query.get("reveal"))),
    Operation("erase_flow", "DELETE /engine/flows/<id>", ADMIN, "Erase a root Flow that has deactivated",
        lambda engine, request: engine.erasing.erase(request.id),
        Message("flow erased"), refusals=(409,), audit=Audit(AuditAction.ERASE, "flow/{id}")),
    Operation("read_flow_status", "GET /engine/flows/<id>/status", READER, "Read a Flow's status",
        lambda engine, request: {"id": request.id, "status": engine.reading.status(request.id)},
        view("FlowStatus", id=str, status=Annotated[answers.FlowStatus, "active until it deactivates"])),
    Operation("list_flow_events", "GET /engine/flows/<id>/events", READER, "List a Flow's events",
        lambda engine, request: _events(engine, request, Aggregate("flow", request.id)),
        _EVENTS, query=queries.EventsQuerySchema()),
    Operation("cancel_flow", "POST /engine/flows/<id>/cancel", OPERATOR, "Fail a Flow, and roll it back",
        lambda engine, request: engine.flows.cancel(request.id, **request.body),
        Message("flow cancelled"), body=requests.CancelSchema(), body_optional=True, refusals=(409,),
        lane=Lane.REPORT,
        audit=Audit(AuditAction.CANCEL, "flow/{id}", note=_note_of_cancel)),
    Operation("retry_flow", "POST /engine/flows/<id>/retry", OPERATOR,
        "Start a new Flow from where this one, or its last retry, failed",
        lambda engine, request: {"flow_id": engine.recovery.retry(request.id, **request.body)},
        _STARTED, status=201, body=requests.RetrySchema(), body_optional=True, refusals=(409,),
        lane=Lane.START, audit=Audit(AuditAction.RETRY, "flow/{id}")),
    Operation("replan_flow", "POST /engine/flows/<id>/replan", OPERATOR,
        "Move a Flow that is under way, with its children, to today's catalog",
        lambda engine, request: engine.replanning.replan(request.id, **request.body),
        view_of(answers.Replanned), body=requests.ReplanSchema(), body_optional=True, refusals=(409,),
        audit=Audit(AuditAction.REPLAN, "flow/{id}")),
    Operation("resolve_flow", "POST /engine/flows/<id>/resolve", OPERATOR,
        "Resolve what needs attention in a Flow and its children",
        lambda engine, request: engine.recovery.resolve(request.id, request.body),
        view_of(answers.Resolved), body=requests.ResolveSchema(), refusals=(409,), lane=Lane.REPORT,
        audit=Audit(AuditAction.RESOLVE, "flow/{id}", note=lambda request: request.body.note)),
    Operation("settle_item", "POST /engine/flows/<id>/settle", OPERATOR,
        "Complete, fail or hasten a Work Item that waits",
        _settle,
        view("Settled", flow_id=Annotated[str, "The item's own, which may be a child"], token=str),
        body=requests.SettleSchema(), refusals=(409,), lane=Lane.REPORT,
        audit=Audit(AuditAction.SETTLE, "flow/{id}", note=lambda request: request.body.note)),
]
# fmt: on

# Signals, callbacks and webhooks


_RECEIVED = view(
    "Received",
    lambda to_beat: {"message": "callback received", **to_beat},
    message=str,
    stop=Annotated[bool | None, "With progress: the attempt has ended, or its Flow has failed"],
    ended=Annotated[bool | None, "With progress: the attempt has ended, and another may be running"],
)


async def _send_signal(engine: UseCases, request: Request) -> JsonObject:
    return {
        "signal_id": await request.run(
            partial(engine.signals.send, request.body, request.caller), request.body.address
        )
    }


# fmt: off
_SIGNALS = [
    Operation("send_signal", "POST /engine/signals", OPERATOR, "Send a signal",
        _send_signal,
        view("Sent", signal_id=str), status=201, body=signals.SignalSchema(), refusals=(409,),
        lane=Lane.REPORT, for_approvers=True, audit=BY_CHANGE),
    Operation("read_signal", "GET /engine/signals/<id>", READER, "Tell what became of a signal",
        lambda engine, request: engine.signals.get(request.id),
        view_of(answers.SignalState)),
    Operation("withdraw_signal", "DELETE /engine/signals/<id>", OPERATOR, "Withdraw a kept signal",
        lambda engine, request: engine.signals.withdraw(request.id),
        Message("signal withdrawn"), refusals=(409,), lane=Lane.REPORT, audit=ROUTINE),
    Operation("list_waits", "GET /engine/waits", READER, "List the items that wait for a signal",
        lambda engine, request: engine.signals.waits(WaitQuery(**request.query), request.caller),
        WAIT_PAGE, query=signals.WaitsQuerySchema(), for_approvers=True),
]
_RUNNERS = [
    Operation("work", "POST /engine/work", RUNNER, "Report on a runner's work, and take more",
        work.work,
        WORK_ANSWER, body=AskSchema(), lane=Lane.REPORT, audit=ROUTINE),
]
_CALLBACKS = [
    Operation("report_invocation", "POST /callbacks/<flow>/<step>/<token>/invoke", ANYONE,
        "Report an invocation's outputs, or its problem",
        partial(hooks.call_back, action=Action.INVOKE),
        _RECEIVED, query=queries.CallbackQuerySchema(), raw_bodies=hooks.CALLBACK_BODIES, lane=Lane.REPORT,
        audit=ROUTINE),
    Operation("report_compensation", "POST /callbacks/<flow>/<step>/<token>/compensate", ANYONE,
        "Report a compensation's end, or its problem",
        partial(hooks.call_back, action=Action.COMPENSATE),
        _RECEIVED, query=queries.CallbackQuerySchema(), raw_bodies=hooks.CALLBACK_BODIES, lane=Lane.REPORT,
        audit=ROUTINE),
]
_HOOKS = [
    Operation("deliver_webhook", "POST /hooks/<id>", ANYONE, "Deliver a webhook to a Trigger",
        hooks.deliver,
        view_of(Fired), raw_bodies=hooks.WEBHOOK_BODIES, refusals=(401, 422), lane=Lane.START, audit=ROUTINE),
    Operation("check_webhook", "GET /hooks/<id>", ANYONE, "Check that a webhook is there; nothing runs",
        hooks.answer_check,
        view_of(Fired), lane=Lane.START),
]
# fmt: on


# The catalog


def _definitions(
    kind: Kind, shown: type[View] | None = None, with_status: Callable[..., list[Any]] | None = None
) -> Iterator[Operation]:
    """The five routes of each kind. `with_status` makes of some definitions what `shown` writes."""
    path, schema = f"/engine/{kind.plural}", SCHEMAS[kind]
    writer = ADMIN if kind is Kind.CONNECTION else RUNNER  # whom the catalog keeps to what it may change
    shown, warnings = with_owner(shown or type(schema)), list[answers.ApplyWarning] | None
    saved = view(f"Saved{kind.title()}", message=str, **{kind.value: type(schema)}, warnings=warnings)

    def register(engine: UseCases, request: Request) -> JsonObject:
        warnings = engine.catalog.register(body := request.body, request.caller.role)
        return {"message": f"{kind} registered", kind: body, "warnings": warnings or None}

    def put(engine: UseCases, request: Request) -> JsonObject:
        if (body := request.body).id != request.id:
            raise Invalid(f"id: the body has {body.id!r}, and the path {request.id[:200]!r}")
        warnings = engine.catalog.replace(body, role=request.caller.role, **_with_ownership(request.query))
        return {"message": f"{kind} updated", kind: body, "warnings": warnings or None}

    def read(engine: UseCases, id: str | None = None) -> list[Any]:
        catalog = engine.catalog.current()
        found = [catalog.get(kind, each) for each in ([id] if id else sorted(catalog.of_kind(kind)))]
        owners = [catalog.owners.get(Ref.to(each)) for each in found]
        return list(zip(with_status(engine, found) if with_status else found, owners, strict=True))

    # fmt: off
    yield Operation(f"register_{kind}", f"POST {path}", writer, f"Register a {kind}",
        register, saved, status=201, body=schema, refusals=(409,), audit=BY_CHANGE)
    yield Operation(f"replace_{kind}", f"PUT {path}/<id>", writer, f"Replace a {kind}",
        put, saved, query=queries.FeedsQuerySchema() if kind is Kind.FEED else queries.OwnerQuerySchema(),
        body=schema, refusals=(409,), audit=BY_CHANGE)
    yield Operation(f"delete_{kind}", f"DELETE {path}/<id>", writer, f"Delete a {kind}",
        lambda engine, request: engine.catalog.delete(kind, request.id, request.caller.role),
        Message(f"{kind} unregistered"), refusals=(409,), audit=BY_CHANGE)
    yield Operation(f"list_{kind.plural}", f"GET {path}", READER, f"List the {kind.plural}",
        lambda engine, _: read(engine), listing(kind.plural, shown))
    if kind is not Kind.FEED:  # which is read with its value, below
        yield Operation(f"read_{kind}", f"GET {path}/<id>", READER, f"Read a {kind}",
            lambda engine, request: read(engine, request.id)[0], shown())
    # fmt: on


def _with_ownership(query: dict[str, Any]) -> dict[str, Any]:
    ownership = Ownership(**{name: query.pop(name) for name in Ownership._fields if name in query})
    return query | {"ownership": ownership}


def _apply(engine: UseCases, request: Request) -> answers.Applied:
    applied = engine.catalog.apply(request.body, role=request.caller.role, **_with_ownership(request.query))
    changed = {each.id: each for each in request.body.steps if Ref.to(each).path in applied.updated}
    with suppress(Unavailable):  # the definitions are committed, and a 503 would say that they may not be
        return replace(applied, outdated=engine.reading.outlooks.count_other_versions(changed) or None)
    return applied


def _feed(engine: UseCases, request: Request) -> JsonObject:
    feed, state = engine.feeds.with_state(request.id, **request.query)
    owner = engine.catalog.cached().owners.get(Ref.to(feed))
    return {"feed": feed, "state": state, "next_sequence": state.next_sequence, "owner": owner}


def _steps_of_space(engine: UseCases, request: Request) -> list[tuple[Definition, str | None]]:
    catalog = engine.catalog.current()
    space = catalog.get(Kind.SPACE, request.id)
    steps = (catalog.steps[step_id] for step_id in sorted(catalog.members[space.id]))
    return [(each, catalog.owners.get(Ref.to(each))) for each in steps]


def _with_statuses(engine: UseCases, schedules: list[Any]) -> list[Any]:
    statuses = engine.schedules.statuses(schedules)
    return [(each, statuses[each.id]) for each in schedules]


def _with_failures(engine: UseCases, triggers: list[Any]) -> list[Any]:
    statuses = engine.triggers.statuses(triggers)
    return [(each, statuses[each.id]) for each in triggers]


# fmt: off
_SPACES = [
    *_definitions(Kind.SPACE),
    Operation("list_space_steps", "GET /engine/spaces/<id>/steps", READER, "List a Space's Steps",
        _steps_of_space,
        listing("steps", with_owner(StepSchema))),
    Operation("preview_space", "POST /engine/spaces/preview", READER, "Show what a Space would select",
        lambda engine, request:
            {"space": request.body, "step_ids": engine.catalog.preview_space(request.body)},
        view("Preview", space=SpaceSchema, step_ids=list[str]), body=DraftSpaceSchema(), audit=READS),
]
_FEEDS = [
    *_definitions(Kind.FEED),
    Operation("read_feed", "GET /engine/feeds/<id>", READER, "Read a Feed and its value",
        _feed,
        view("FeedWithState", feed=feeds.FeedSchema, state=answers.FeedState, owner=str | None,
            next_sequence=Annotated[int, "That of the first event which the state does not reflect"]),
        query=feeds.KeyQuerySchema()),
    Operation("list_feed_events", "GET /engine/feeds/<id>/events", READER,
        "List the events of a Feed's current version, or of one of its keys",
        lambda engine, request:
            _events(engine, request, engine.feeds.aggregate(request.id, request.query.get("key", ""))),
        _EVENTS, query=feeds.FeedEventsQuerySchema()),
    Operation("list_feed_values", "GET /engine/feeds/<id>/values", READER, "List a keyed Feed's values",
        lambda engine, request: engine.feeds.values(request.id, ValueQuery(**request.query)),
        VALUE_PAGE, query=feeds.ValuesQuerySchema()),
    Operation("forget_feed_key", "DELETE /engine/feeds/<id>/values", ADMIN,
        "Forget one key's value and events",
        lambda engine, request: engine.feeds.forget(request.id, **request.query),
        Message("key forgotten"), query=feeds.ForgetQuerySchema(),
        audit=Audit(AuditAction.ERASE, "feed/{id}")),
]
_SCHEDULES = [
    *_definitions(Kind.SCHEDULE, ScheduleWithStatusSchema, _with_statuses),
    Operation("backfill_schedule", "POST /engine/schedules/<id>/backfill", OPERATOR,
        "Start the Flows of past ticks that have none",
        lambda engine, request: {"flow_ids": engine.schedules.backfill(request.id, **request.body)},
        view("Backfilled", flow_ids=list[str]), body=BackfillSchema(), refusals=(409,),
        audit=Audit(AuditAction.BACKFILL, "schedule/{id}")),
]
_TRIGGERS = [
    *_definitions(Kind.TRIGGER, TriggerWithStatusSchema, _with_failures),
    Operation("list_trigger_failures", "GET /engine/triggers/<id>/failures", READER,
        "List a Trigger's failed deliveries or firings",
        lambda engine, request: engine.triggers.failures(request.id, **request.query),
        FAILURE_PAGE, query=FailuresQuerySchema()),
    Operation("replay_trigger", "POST /engine/triggers/<id>/replay", OPERATOR,
        "Run a Trigger's failures again, with today's script",
        lambda engine, request: engine.triggers.replay(request.id, **request.body),
        view_of(answers.Replayed), body=ReplaySchema(), body_optional=True,
        audit=Audit(AuditAction.REPLAY, "trigger/{id}")),
]
_CONNECTIONS = [
    *_definitions(Kind.CONNECTION, ConnectionWithStatusSchema,
        lambda engine, connections: engine.connections.statuses_of(connections)),
    Operation("pause_connection", "POST /engine/connections/<id>/pause", OPERATOR,
        "Hold the calls of all its Steps",
        lambda engine, request: engine.pauses.set(request.id, True, Kind.CONNECTION),
        Message("connection paused"), audit=Audit(AuditAction.PAUSE, "connection/{id}")),
    Operation("resume_connection", "POST /engine/connections/<id>/resume", OPERATOR,
        "End a Connection's pause",
        lambda engine, request: engine.pauses.set(request.id, False, Kind.CONNECTION),
        Message("connection resumed"), audit=Audit(AuditAction.RESUME, "connection/{id}")),
]
_CATALOG = [
    Operation("apply", "POST /engine/apply", RUNNER, "Create or replace several definitions, all or none",
        _apply,
        view_of(answers.Applied), query=queries.ApplyQuerySchema(), body=BundleSchema(), refusals=(409,),
        audit=BY_CHANGE),
    Operation("read_catalog", "GET /engine/catalog", READER, "Read the whole catalog",
        lambda engine, _: engine.catalog.current(),
        view_of(answers.Catalog)),
    Operation("read_engine", "GET /engine", READER, "Read the whole catalog",
        lambda engine, _: engine.catalog.current(),
        view_of(answers.Catalog)),
    Operation("list_catalog_events", "GET /engine/catalog/events", READER, "List the catalog's events",
        lambda engine, request: _events(engine, request, CATALOG),
        _EVENTS, query=queries.EventsQuerySchema()),
]
# fmt: on

# The engine itself

_DEFAULTS = view(
    "Defaults",
    timeout=Annotated[int, answers.From("step_timeout")],
    max_retries=int,
    init_backoff=int,
    max_backoff=int,
    backoff_type=Backoff,
    memo_ttl=int,
)


def _health_of_step(engine: UseCases, request: Request) -> object:
    step = request.parts["step"]
    return replace(engine.health.of_step(step), paused=step in engine.pauses.current())


def _timing(engine: UseCases, step_id: str) -> object:
    catalog = engine.catalog.current()
    return timing.of_step(catalog.steps[catalog.get(Kind.STEP, step_id).id], engine.policy)


def _cluster(engine: UseCases, _: Request) -> JsonObject:
    paused = sorted(engine.pauses.current()) or None
    return {"nodes": engine.health.cluster(), "runners": engine.store.runners.live(), "paused": paused}


def _audit(engine: UseCases, request: Request) -> AuditPage:
    found = engine.store.audit.entries(query := AuditQuery(**request.query))
    next_cursor = found[query.limit - 1][0] if len(found) > query.limit else None
    return AuditPage([entry for _, entry in found[: query.limit]], next_cursor)


async def _health(engine: UseCases, request: Request) -> Response:
    details = await request.read_once("health", engine.health.details)
    answer = {"service": "argyll-engine", "status": details.status, "details": details}
    return json_response(write(view_of(answers.Health), answer), 200 if details.postgres else 503)


async def _open_socket(engine: UseCases, request: Request) -> Response:
    return await request.open_socket()


# fmt: off
_OPERATING = [
    Operation("read_health", "GET /health", ANYONE, "Tell whether the engine can serve",
        _health,
        view_of(answers.Health), also_with=(503,), lane=Lane.HEALTH),
    Operation("list_step_health", "GET /engine/health", READER, "Read every Step's health on every node",
        lambda engine, _: {"health": engine.health.by_node()},
        view("HealthByNode", health=dict[str, dict[str, answers.StepHealth]])),
    Operation("read_step_health", "GET /engine/health/<step>", READER, "Read a Step's worst health",
        _health_of_step,
        view_of(answers.StepHealth)),
    Operation("read_step_timing", "GET /engine/steps/<id>/timing", READER,
        "Read a Step's timeouts and retries as they apply",
        lambda engine, request: _timing(engine, request.id),
        view_of(answers.StepTiming)),
    Operation("pause_step", "POST /engine/steps/<id>/pause", OPERATOR, "Hold a Step's work in every Flow",
        lambda engine, request: engine.pauses.set(request.id, paused=True),
        Message("step paused"), audit=Audit(AuditAction.PAUSE, "step/{id}")),
    Operation("resume_step", "POST /engine/steps/<id>/resume", OPERATOR, "End a Step's pause",
        lambda engine, request: engine.pauses.set(request.id, paused=False),
        Message("step resumed"), audit=Audit(AuditAction.RESUME, "step/{id}")),
    Operation("read_cluster", "GET /engine/cluster", READER, "List the live nodes and runners",
        _cluster,
        CLUSTER_STATE),
    Operation("read_overview", "GET /engine/overview", READER, "Count Flows, retries and queued work",
        lambda engine, request: engine.overview.read(**{"stride": 3_600_000, "periods": 24} | request.query),
        view_of(answers.Overview), query=OverviewQuerySchema()),
    Operation("read_defaults", "GET /engine/defaults", READER, "Read the settings that Steps fall back on",
        lambda engine, _: engine.policy,
        _DEFAULTS),
    Operation("list_audit", "GET /engine/audit", ADMIN, "List who did what",
        _audit,
        AUDIT_PAGE, query=queries.AuditQuerySchema()),
    Operation("read_metrics", "GET /metrics", READER, "Read the Prometheus metrics",
        namespaces.read_metrics,
        CONTENT_TYPE_PLAIN_0_0_4, lane=Lane.REPORT),
    Operation("read_openapi", "GET /openapi.json", READER, "Read this document",
        lambda engine, _: json_response(openapi.document(SECTIONS, engine.namespace.path)),
        "application/json"),
]
_LIVE = [
    Operation("follow_events", "GET /engine/ws", READER, "Follow events over a WebSocket",
        _open_socket,
        "", status=101, refusals=(400,)),
]
# The console's files need no token: all that it shows, it reads from the API.
_CONSOLE = [
    Operation("read_console", "GET /", ANYONE, "",
        lambda engine, request: request.console_file("index.html"), ""),
    Operation("read_console_file", "GET /console/<path:name>", ANYONE, "",
        lambda engine, request: request.console_file(request.parts["name"]), ""),
]
# fmt: on

SECTIONS: dict[str, list[Operation]] = {
    "flows": _FLOWS,
    "batches": batches.OPERATIONS,
    "runners": _RUNNERS,
    "callbacks": _CALLBACKS,
    "signals": _SIGNALS,
    "hooks": _HOOKS,
    "steps": [*_definitions(Kind.STEP)],
    "spaces": _SPACES,
    "feeds": _FEEDS,
    "schedules": _SCHEDULES,
    "triggers": _TRIGGERS,
    "connections": _CONNECTIONS,
    "catalog": _CATALOG,
    "namespaces": namespaces.OPERATIONS,
    "operations": _OPERATING,
    "access": access.OPERATIONS,
    "live": _LIVE,
    "console": _CONSOLE,
}
"""By their tags in OpenAPI."""

OPERATIONS = [operation for section in SECTIONS.values() for operation in section]
