"""The catalog: a blueprint for each kind of definition, and one for the whole."""

from typing import Any, cast

from flask import Response

from argyll.model.definitions.catalog import Applied, Bundle, Catalog, Definition, Kind
from argyll.model.definitions.connections import ConnectionStatus
from argyll.model.definitions.feeds import Feed, ValuePage, ValueQuery
from argyll.model.definitions.schedules import Schedule, ScheduleStatus
from argyll.model.definitions.spaces import Space
from argyll.model.definitions.steps import Step
from argyll.model.definitions.triggers import Trigger
from argyll.model.errors import Invalid
from argyll.model.events import CATALOG, Aggregate
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import EVENTS, MessageSchema, listing, saved
from argyll.schemas.connections import ConnectionWithStatusSchema
from argyll.schemas.definitions import SCHEMAS, AppliedSchema, BundleSchema
from argyll.schemas.feeds import (
    FeedEventsQuerySchema,
    FeedSchema,
    FeedWithStateSchema,
    ForgetQuerySchema,
    KeyQuerySchema,
    ValuePageSchema,
    ValuesQuerySchema,
)
from argyll.schemas.plans import CatalogSchema
from argyll.schemas.queries import DryRunQuerySchema, EventsQuerySchema
from argyll.schemas.schedules import ScheduleWithStatusSchema
from argyll.schemas.spaces import DraftSpaceSchema, PreviewSchema, SpaceSchema
from argyll.schemas.steps import StepSchema
from argyll.schemas.triggers import TriggerWithStatusSchema
from web import streaming
from web.access import ADMIN, OPERATOR, READER
from web.context import engine
from web.resource import Resource


def _writable(kind: Kind) -> Resource:
    """Every kind is written in the same three ways."""
    routes, path, schema = Resource(kind.plural), f"/engine/{kind.plural}", SCHEMAS[kind]
    answer = saved(kind, type(schema))

    @routes.operation(
        f"POST {path}",
        f"Register a {kind}",
        ADMIN,
        answer,
        name=f"register_{kind}",
        status=201,
        body=schema,
        refusals=(409,),
    )
    def register(body: Definition) -> JsonObject:
        warnings = engine().catalog.register(body)
        return {"message": f"{kind} registered", "definition": body, "warnings": warnings}

    @routes.operation(
        f"PUT {path}/<id>",
        f"Replace a {kind}",
        ADMIN,
        answer,
        name=f"replace_{kind}",
        body=schema,
        refusals=(409,),
    )
    def replace(id: str, body: Definition) -> JsonObject:
        if body.id != id:
            raise Invalid(f"id: the body has {body.id!r}, and the path {id[:200]!r}")
        warnings = engine().catalog.replace(body)
        return {"message": f"{kind} updated", "definition": body, "warnings": warnings}

    @routes.operation(
        f"DELETE {path}/<id>",
        f"Delete a {kind}",
        ADMIN,
        MessageSchema(),
        name=f"delete_{kind}",
        refusals=(409,),
    )
    def delete(id: str) -> JsonObject:
        engine().catalog.delete(kind, id)
        return {"message": f"{kind} unregistered"}

    return routes


steps, spaces, feeds, schedules, triggers, connections = map(_writable, Kind)
whole = Resource("catalog")
RESOURCES = (steps, spaces, feeds, schedules, triggers, connections, whole)


@steps.operation("GET /engine/steps", "List the Steps", READER, listing("steps", StepSchema))
def list_steps() -> list[Step]:
    return _all(Kind.STEP)


@steps.operation("GET /engine/steps/<id>", "Read a Step", READER, StepSchema())
def read_step(id: str) -> Definition:
    return _one(Kind.STEP, id)


@spaces.operation("GET /engine/spaces", "List the Spaces", READER, listing("spaces", SpaceSchema))
def list_spaces() -> list[Space]:
    return _all(Kind.SPACE)


@spaces.operation("GET /engine/spaces/<id>", "Read a Space", READER, SpaceSchema())
def read_space(id: str) -> Definition:
    return _one(Kind.SPACE, id)


@spaces.operation(
    "GET /engine/spaces/<id>/steps", "List a Space's Steps", READER, listing("steps", StepSchema)
)
def list_space_steps(id: str) -> list[Step]:
    catalog = engine().catalog.current()
    space = catalog.get(Kind.SPACE, id)
    return [catalog.steps[step_id] for step_id in sorted(catalog.members[space.id])]


@spaces.operation(
    "POST /engine/spaces/preview",
    "Show what a Space would select",
    READER,
    PreviewSchema(),
    body=DraftSpaceSchema(),
)
def preview_space(body: Space) -> JsonObject:
    return {"space": body, "step_ids": engine().catalog.preview_space(body)}


@feeds.operation("GET /engine/feeds", "List the Feeds", READER, listing("feeds", FeedSchema))
def list_feeds() -> list[Feed]:
    return _all(Kind.FEED)


@feeds.operation(
    "GET /engine/feeds/<id>",
    "Read a Feed and its value",
    READER,
    FeedWithStateSchema(),
    query=KeyQuerySchema(),
)
def read_feed(id: str, key: str = "") -> JsonObject:
    feed, state = engine().feeds.with_state(id, key)
    return {"feed": feed, "state": state}


@feeds.operation(
    "GET /engine/feeds/<id>/events",
    "List the events of a Feed's current version, or of one of its keys",
    READER,
    EVENTS,
    query=FeedEventsQuerySchema(),
)
def list_feed_events(id: str, key: str = "", first: int = 0, limit: int | None = None) -> Response:
    return _events(engine().feeds.aggregate(id, key), first, limit)


@feeds.operation(
    "GET /engine/feeds/<id>/values",
    "List a keyed Feed's values",
    READER,
    ValuePageSchema(),
    query=ValuesQuerySchema(),
)
def list_feed_values(id: str, **query: Any) -> ValuePage:
    return engine().feeds.values(id, ValueQuery(**query))


@feeds.operation(
    "DELETE /engine/feeds/<id>/values",
    "Forget one key's value and events",
    ADMIN,
    MessageSchema(),
    query=ForgetQuerySchema(),
)
def forget_feed_key(id: str, key: str) -> JsonObject:
    engine().feeds.forget(id, key)
    return {"message": "key forgotten"}


@schedules.operation(
    "GET /engine/schedules", "List the schedules", READER, listing("schedules", ScheduleWithStatusSchema)
)
def list_schedules() -> list[tuple[Schedule, ScheduleStatus]]:
    return _with_status(_all(Kind.SCHEDULE))


@schedules.operation("GET /engine/schedules/<id>", "Read a schedule", READER, ScheduleWithStatusSchema())
def read_schedule(id: str) -> tuple[Schedule, ScheduleStatus]:
    [found] = _with_status([cast(Schedule, _one(Kind.SCHEDULE, id))])
    return found


@triggers.operation(
    "GET /engine/triggers", "List the Triggers", READER, listing("triggers", TriggerWithStatusSchema)
)
def list_triggers() -> list[tuple[Trigger, str | None]]:
    return _with_errors(_all(Kind.TRIGGER))


@triggers.operation("GET /engine/triggers/<id>", "Read a Trigger", READER, TriggerWithStatusSchema())
def read_trigger(id: str) -> tuple[Trigger, str | None]:
    [found] = _with_errors([cast(Trigger, _one(Kind.TRIGGER, id))])
    return found


@connections.operation(
    "GET /engine/connections",
    "List the Connections",
    READER,
    listing("connections", ConnectionWithStatusSchema),
)
def list_connections() -> list[ConnectionStatus]:
    return engine().connections.statuses()


@connections.operation(
    "GET /engine/connections/<id>", "Read a Connection", READER, ConnectionWithStatusSchema()
)
def read_connection(id: str) -> ConnectionStatus:
    return engine().connections.status(id)


@connections.operation(
    "POST /engine/connections/<id>/pause", "Hold the calls of all its Steps", OPERATOR, MessageSchema()
)
def pause_connection(id: str) -> JsonObject:
    engine().pauses.set(id, True, Kind.CONNECTION)
    return {"message": "connection paused"}


@connections.operation(
    "POST /engine/connections/<id>/resume", "End a Connection's pause", OPERATOR, MessageSchema()
)
def resume_connection(id: str) -> JsonObject:
    engine().pauses.set(id, False, Kind.CONNECTION)
    return {"message": "connection resumed"}


@whole.operation(
    "POST /engine/apply",
    "Create or replace several definitions, all or none",
    ADMIN,
    AppliedSchema(),
    query=DryRunQuerySchema(),
    body=BundleSchema(),
    refusals=(409,),
)
def apply(body: Bundle, dry_run: bool = False) -> Applied:
    return engine().catalog.apply(body, dry_run)


@whole.operation("GET /engine", "Read the whole catalog", READER, CatalogSchema(), name="read_engine")
@whole.operation("GET /engine/catalog", "Read the whole catalog", READER, CatalogSchema())
def read_catalog() -> Catalog:
    return engine().catalog.current()


@whole.operation(
    "GET /engine/catalog/events", "List the catalog's events", READER, EVENTS, query=EventsQuerySchema()
)
def list_catalog_events(first: int = 0, limit: int | None = None) -> Response:
    return _events(CATALOG, first, limit)


def _events(aggregate: Aggregate, first: int, limit: int | None) -> Response:
    return streaming.response(streaming.of_events(engine().reading.each_event(aggregate, first, limit)))


def _all(kind: Kind) -> list[Any]:
    definitions = engine().catalog.current().of_kind(kind)
    return [definitions[id] for id in sorted(definitions)]


def _one(kind: Kind, id: str) -> Definition:
    return engine().catalog.current().get(kind, id)


def _with_status(wanted: list[Schedule]) -> list[tuple[Schedule, ScheduleStatus]]:
    found = engine().schedules.statuses(wanted)
    return [(schedule, found[schedule.id]) for schedule in wanted]


def _with_errors(wanted: list[Trigger]) -> list[tuple[Trigger, str | None]]:
    errors = engine().triggers.errors(wanted)
    return [(trigger, errors.get(trigger.id)) for trigger in wanted]
