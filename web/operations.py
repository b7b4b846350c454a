"""What the engine tells about itself, and pausing a Step."""

from flask import Response, current_app
from msgspec.structs import replace
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4

from argyll.model.operations.health import StepHealth
from argyll.model.operations.overview import Overview
from argyll.model.operations.policy import Policy
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import AccessSchema, MessageSchema
from argyll.schemas.base import write
from argyll.schemas.health import ClusterSchema, EngineHealthSchema, HealthByNodeSchema, StepHealthSchema
from argyll.schemas.overview import DefaultsSchema, OverviewQuerySchema, OverviewSchema
from web import openapi
from web.access import OPERATOR, READER, caller_role
from web.bodies import json_response
from web.context import engine
from web.errors import RETRY_SOON
from web.resource import Resource

_ENGINE_HEALTH = EngineHealthSchema()

routes = Resource("operations")


@routes.operation("GET /health", "Tell whether the engine can serve", None, _ENGINE_HEALTH, also_with=(503,))
def read_health() -> Response:
    details = engine().health.details()
    answer = write(_ENGINE_HEALTH, {"service": "argyll-engine", "status": details.status, "details": details})
    return json_response(answer) if details.postgres else json_response(answer, 503, RETRY_SOON)


@routes.operation(
    "GET /engine/health", "Read every Step's health on every node", READER, HealthByNodeSchema()
)
def list_step_health() -> JsonObject:
    return {"health": engine().health.by_node()}


@routes.operation("GET /engine/health/<step>", "Read a Step's worst health", READER, StepHealthSchema())
def read_step_health(step: str) -> StepHealth:
    return replace(engine().health.of_step(step), paused=step in engine().pauses.current() or None)


@routes.operation(
    "POST /engine/steps/<id>/pause", "Hold a Step's work in every Flow", OPERATOR, MessageSchema()
)
def pause_step(id: str) -> JsonObject:
    engine().pauses.set(id, paused=True)
    return {"message": "step paused"}


@routes.operation("POST /engine/steps/<id>/resume", "End a Step's pause", OPERATOR, MessageSchema())
def resume_step(id: str) -> JsonObject:
    engine().pauses.set(id, paused=False)
    return {"message": "step resumed"}


@routes.operation("GET /engine/cluster", "List the live nodes", READER, ClusterSchema())
def read_cluster() -> JsonObject:
    return {"nodes": engine().health.cluster(), "paused": sorted(engine().pauses.current()) or None}


@routes.operation(
    "GET /engine/overview",
    "Count Flows and queued work",
    READER,
    OverviewSchema(),
    query=OverviewQuerySchema(),
)
def read_overview(stride: int = 3_600_000, periods: int = 24) -> Overview:
    return engine().overview.read(stride, periods)


@routes.operation(
    "GET /engine/defaults", "Read the settings that Steps fall back on", READER, DefaultsSchema()
)
def read_defaults() -> Policy:
    return engine().policy


@routes.operation("GET /engine/access", "Read the caller's own role", READER, AccessSchema())
def read_access() -> JsonObject:
    return {"role": caller_role().name.lower()}


@routes.operation("GET /metrics", "Read the Prometheus metrics", READER, CONTENT_TYPE_PLAIN_0_0_4)
def read_metrics() -> bytes:
    return engine().metrics.render(engine().connections.statuses())


@routes.operation("GET /openapi.json", "Read this document", READER, "application/json")
def read_openapi() -> Response:
    return json_response(openapi.document(current_app))
