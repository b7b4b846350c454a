"""The health of Steps, of nodes and of the engine."""

from argyll.model.operations.health import HealthStatus
from argyll.schemas.base import View
from argyll.schemas.fields import Choice, Count, Flag, Instant, Items, Map, Object, Text


class StepHealthSchema(View):
    status = Choice(HealthStatus, required=True)
    error = Text()
    paused = Flag("Absent unless the Step is paused")


class HealthByNodeSchema(View):
    health = Map(Map(Object(StepHealthSchema)), "By node, then by Step", required=True)


class NodeSchema(View):
    last_seen = Instant(required=True)
    health = Map(Object(StepHealthSchema), "By Step", required=True)


class ClusterSchema(View):
    nodes = Map(Object(NodeSchema), required=True)
    paused = Items(Text(), "The Steps that are paused, if any are")


class DetailsSchema(View):
    postgres = Flag("Whether it answers", required=True)
    redis = Flag("Whether it answers", required=True)
    workers = Count("How many are reporting")
    last_beat = Instant("When a worker last heard from beat")


class EngineHealthSchema(View):
    service = Text(required=True)
    status = Choice(HealthStatus, required=True)
    details = Object(DetailsSchema, required=True)
