"""A Step definition."""

from typing import Any

from marshmallow import post_load, pre_dump, validates_schema
from msgspec.structs import asdict

from argyll.model.definitions.steps import (
    Attribute,
    Backoff,
    Handling,
    OnFailure,
    Step,
    StepType,
    SubFlow,
    UndoRetries,
    WorkConfig,
)
from argyll.model.values.json import JsonObject
from argyll.schemas import spellings
from argyll.schemas.attributes import AttributeSchema
from argyll.schemas.base import Built, Shape, mistake, parts
from argyll.schemas.fields import Choice, Duration, Flag, Id, Map, Name, Object, SetOf, Text, Whole
from argyll.schemas.goals import Goals
from argyll.schemas.http import HttpSchema
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.step_checks import check_step
from argyll.schemas.tasks import TaskSchema
from argyll.schemas.waits import WaitForSchema


class NamedSchema(Shape):
    """What Steps, Spaces and Feeds begin with."""

    id = Id(required=True)
    name = Text("The id by default")
    description = Text()

    @staticmethod
    def named(data: JsonObject) -> JsonObject:
        return data | {"name": data.get("name") or data["id"]}


class SubFlowSchema(Built):
    builds = SubFlow
    goals = Goals(required=True)
    space_id = Id("The parent's Space by default")


class RetriesSchema(Built):
    max_retries = Whole("0 is none, and -1 has no end", least=-1)
    init_backoff = Duration("The first delay before a retry")
    max_backoff = Duration("The longest delay before a retry")
    backoff_type = Choice(Backoff)
    retry_on = SetOf(Whole(least=300, most=599), "Statuses to retry besides 5xx")

    @validates_schema
    def _check(self, data: JsonObject, **_: Any) -> None:
        if "max_backoff" in data and data["max_backoff"] < data.get("init_backoff", 0):
            raise mistake("max_backoff", f"must not be below init_backoff, which is {data['init_backoff']}")


class UndoRetriesSchema(RetriesSchema):
    builds = UndoRetries


class WorkConfigSchema(RetriesSchema):
    builds = WorkConfig
    parallelism = Whole("How many of the Step's Work Items run at once; 1 by default", least=1)
    memo_ttl = Duration("How long a memoized result is kept")
    max_concurrency = Whole("A cap on invocations under way, over all Flows", least=1)
    on_failure = Choice(
        OnFailure, "fail by default; with continue, an item that fails does not fail the Step"
    )
    compensate = Object(UndoRetriesSchema)
    key_lifetime = Duration(
        "How long the service remembers an idempotency key (24 hours by default; -1 has no end)", least=-1
    )

    respell = staticmethod(spellings.work_config)

    @pre_dump
    def _take_apart(self, work: WorkConfig, **_: Any) -> JsonObject:
        usual = asdict(WorkConfig())
        return {name: value for name, value in asdict(work).items() if value != usual[name]}


class StepSchema(NamedSchema):
    type = Choice(StepType, required=True)
    tags = SetOf(Text())
    attributes = Map(Object(AttributeSchema), keys=Name())
    predicate = Object(ScriptSchema)
    handling = Choice(Handling, "standard by default")
    http = Object(HttpSchema)
    script = Object(ScriptSchema)
    flow = Object(SubFlowSchema)
    wait = Object(WaitForSchema)
    task = Object(TaskSchema)
    work = Object(WorkConfigSchema, data_key="work_config")
    strict = Flag("A missing or ill-typed output fails the Step")

    respell = staticmethod(spellings.step)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Step:
        given = data.pop("attributes", {})
        attributes = tuple(Attribute(name, **given[name]) for name in sorted(given))
        step = Step(attributes=attributes, **self.named(data))
        check_step(step)
        return step

    @pre_dump
    def _take_apart(self, step: Step, **_: Any) -> JsonObject:
        return parts(step) | {
            "tags": step.tags,
            "attributes": {attribute.name: attribute for attribute in step.attributes},
            "work": None if step.work == WorkConfig() else step.work,
        }
