"""The API's routes, as far as they need no server. The web process's schemas read and write the bodies."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from marshmallow import Schema
from werkzeug.exceptions import HTTPException
from werkzeug.routing import Map, Rule

from argyll.calls.callbacks import Posted
from argyll.engine.use_cases import UseCases
from argyll.model.calls.attempts import Action
from argyll.model.definitions.catalog import Bundle, Definition, Kind
from argyll.model.definitions.feeds import ValueQuery
from argyll.model.errors import Invalid, NotFound, TooLarge
from argyll.model.events import Aggregate
from argyll.model.flows.attention import Resolution
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject, parse
from argyll.model.waiting.signals import SignalRequest, WaitQuery
from argyll.schemas import answers, definitions, feeds, flows, health, plans, queries, requests, signals
from argyll.schemas.base import read, write
from argyll.schemas.fields import LimitsInForce


class _Route(NamedTuple):
    """The handler is given the engine, and then the path's parts, the query's fields and `body` by name."""

    handler: Callable[..., object]
    answer: Schema
    query: Schema | None
    body: Schema | None


_NO_ANSWER = answers.MessageSchema()
_ROUTES: dict[str, _Route] = {}
_PATHS = Map(strict_slashes=False, merge_slashes=False)


def respond(engine: UseCases, method: str, path: str, query: Mapping[str, str], body: bytes) -> JsonObject:
    """Raises the Refusal that a web process would answer with."""
    try:
        name, parts = _PATHS.bind("").match(path, method)
    except HTTPException:
        raise NotFound(f"a Sandbox has no route {method} {path[:300]}") from None
    route, arguments = _ROUTES[name], dict(parts)
    if route.query:
        arguments |= read(route.query, dict(query))
    if route.body:
        with LimitsInForce(engine.policy.limits):
            arguments["body"] = read(route.body, _json(engine, body))
    answer = route.handler(engine, **arguments)
    return write(route.answer, {} if answer is None else answer)


def call_back(engine: UseCases, path: str, query: Mapping[str, str], body: bytes, is_problem: bool) -> None:
    flow_id, step_id, token, action = path.split("/")[-4:]
    if not isinstance(json := _json(engine, body), dict):
        raise Invalid("the body must be a JSON object, or empty")
    posted = Posted(
        json,
        body if is_problem else None,
        None,
        "late" in query,
        **read(queries.CallbackQuerySchema(), dict(query)),
    )
    engine.flows.callback(flow_id, step_id, token, Action(action), posted)


def _json(engine: UseCases, body: bytes) -> Any:
    limits = engine.policy.limits
    if len(body) > limits.body_bytes:
        raise TooLarge(limits.body_bytes)
    try:
        return parse(body or b"{}", limits.json_depth)
    except Invalid as error:
        raise Invalid(f"the body is {error}") from None


def _route(
    name: str, answer: Schema = _NO_ANSWER, query: Schema | None = None, body: Schema | None = None
) -> Callable[[Callable[..., object]], None]:
    def add(handler: Callable[..., object]) -> None:
        method, path = name.split()
        _ROUTES[name] = _Route(handler, answer, query, body)
        _PATHS.add(Rule(path, endpoint=name, methods=[method]))

    return add


# Flows


@_route("POST /engine/plan", plans.PlanSchema(), body=requests.StartSchema())
def _plan(engine: UseCases, body: requests.Start) -> object:
    return engine.catalog.plan(engine.catalog.current(), body.request)


@_route("POST /engine/flows", flows.StartedSchema(), body=requests.StartSchema())
def _start(engine: UseCases, body: requests.Start) -> object:
    return {"flow_id": engine.flows.start(body.flow_id, body.request)}


@_route("POST /engine/flows/query", flows.FlowPageSchema(), body=queries.FlowQuerySchema())
def _query(engine: UseCases, body: FlowQuery) -> object:
    return engine.reading.flows(body)


@_route("GET /engine/flows/<id>", flows.FlowSchema(), query=queries.StateQuerySchema())
def _state(engine: UseCases, id: str, wait: int = 0, reveal: bool = False) -> object:
    return engine.reveal(id) if reveal else engine.reading.state(id)[0]


@_route("DELETE /engine/flows/<id>")
def _erase(engine: UseCases, id: str) -> None:
    engine.erasing.erase(id)


@_route("GET /engine/flows/<id>/status", flows.FlowStatusSchema())
def _status(engine: UseCases, id: str) -> object:
    return {"id": id, "status": engine.reading.status(id)}


@_route("GET /engine/flows/<id>/events", answers.EVENTS, query=queries.EventsQuerySchema())
def _events(engine: UseCases, id: str, first: int = 0, limit: int | None = None) -> object:
    engine.reading.status(id)
    return engine.reading.events(Aggregate("flow", id), first, limit)


@_route("POST /engine/flows/<id>/cancel", body=requests.CancelSchema())
def _cancel(engine: UseCases, id: str, body: JsonObject) -> None:
    engine.flows.cancel(id, body.get("reason") or None, body.get("abandon", False))


@_route("POST /engine/flows/<id>/retry", flows.StartedSchema(), body=requests.RetrySchema())
def _retry(engine: UseCases, id: str, body: JsonObject) -> object:
    return {"flow_id": engine.recovery.retry(id, body.get("id"), body.get("inputs"))}


@_route("POST /engine/flows/<id>/resolve", flows.ResolvedSchema(), body=requests.ResolveSchema())
def _resolve(engine: UseCases, id: str, body: Resolution) -> object:
    return engine.recovery.resolve(id, body)


@_route("POST /engine/steps/<id>/<any(pause,resume):verb>")
def _pause(engine: UseCases, id: str, verb: str) -> None:
    engine.pauses.set(id, paused=verb == "pause")


@_route("POST /engine/connections/<id>/<any(pause,resume):verb>")
def _pause_connection(engine: UseCases, id: str, verb: str) -> None:
    engine.pauses.set(id, verb == "pause", Kind.CONNECTION)


@_route("GET /engine/cluster", health.ClusterSchema())
def _cluster(engine: UseCases) -> object:
    return {"nodes": {}, "paused": sorted(engine.pauses.current()) or None}


# Signals


@_route("POST /engine/signals", signals.SentSchema(), body=signals.SignalSchema())
def _send_signal(engine: UseCases, body: SignalRequest) -> object:
    return {"signal_id": engine.signals.send(body)}


@_route("GET /engine/signals/<id>", signals.SignalStateSchema())
def _signal(engine: UseCases, id: str) -> object:
    return engine.signals.get(id)


@_route("DELETE /engine/signals/<id>")
def _withdraw_signal(engine: UseCases, id: str) -> None:
    engine.signals.withdraw(id)


@_route("GET /engine/waits", signals.WaitPageSchema(), query=signals.WaitsQuerySchema())
def _waits(engine: UseCases, **query: Any) -> object:
    return engine.signals.waits(WaitQuery(**query))


# The catalog and Feeds


@_route(
    "POST /engine/apply", definitions.AppliedSchema(), queries.DryRunQuerySchema(), definitions.BundleSchema()
)
def _apply(engine: UseCases, body: Bundle, dry_run: bool = False) -> object:
    return engine.catalog.apply(body, dry_run)


@_route("GET /engine/catalog", plans.CatalogSchema())
def _catalog(engine: UseCases) -> object:
    return engine.catalog.current()


_FEED, _SAVED_FEED = definitions.SCHEMAS[Kind.FEED], answers.saved(Kind.FEED, feeds.FeedSchema)


@_route("GET /engine/feeds", answers.listing("feeds", feeds.FeedSchema))
def _feeds(engine: UseCases) -> object:
    return [feed for _, feed in sorted(engine.catalog.current().feeds.items())]


@_route("POST /engine/feeds", _SAVED_FEED, body=_FEED)
def _register_feed(engine: UseCases, body: Definition) -> object:
    return {"definition": body, "warnings": engine.catalog.register(body)}


@_route("PUT /engine/feeds/<id>", _SAVED_FEED, body=_FEED)
def _replace_feed(engine: UseCases, id: str, body: Definition) -> object:
    return {"definition": body, "warnings": engine.catalog.replace(body)}


@_route("DELETE /engine/feeds/<id>")
def _delete_feed(engine: UseCases, id: str) -> None:
    engine.catalog.delete(Kind.FEED, id)


@_route("GET /engine/feeds/<id>", feeds.FeedWithStateSchema(), feeds.KeyQuerySchema())
def _feed_and_state(engine: UseCases, id: str, key: str = "") -> object:
    feed, state = engine.feeds.with_state(id, key)
    return {"feed": feed, "state": state}


@_route("GET /engine/feeds/<id>/events", answers.EVENTS, feeds.FeedEventsQuerySchema())
def _feed_events(
    engine: UseCases, id: str, key: str = "", first: int = 0, limit: int | None = None
) -> object:
    return engine.reading.events(engine.feeds.aggregate(id, key), first, limit)


@_route("GET /engine/feeds/<id>/values", feeds.ValuePageSchema(), feeds.ValuesQuerySchema())
def _feed_values(engine: UseCases, id: str, **query: Any) -> object:
    return engine.feeds.values(id, ValueQuery(**query))


@_route("DELETE /engine/feeds/<id>/values", query=feeds.ForgetQuerySchema())
def _forget_key(engine: UseCases, id: str, key: str) -> None:
    engine.feeds.forget(id, key)
