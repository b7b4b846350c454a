"""A Step definition, and the rules that tie its fields together."""

from collections.abc import Iterable
from typing import Any

from marshmallow import post_load, pre_dump, validates_schema
from msgspec.structs import asdict

from argyll.model.definitions.steps import (
    Attribute,
    Backoff,
    Handling,
    HttpAction,
    OnFailure,
    Role,
    Runner,
    RunnerAction,
    Step,
    StepType,
    UndoRetries,
    UndoWhen,
    WorkConfig,
)
from argyll.model.definitions.templates import placeholders
from argyll.model.definitions.waits import WaitFor, key_placeholders, named_input
from argyll.model.values.json import JsonObject
from argyll.schemas import spellings
from argyll.schemas.base import Built, DefinitionSchema, mistake, parts
from argyll.schemas.blocks import AttributeSchema, HttpSchema, RunnerSchema, TaskSchema, WaitForSchema
from argyll.schemas.fields import Choice, Duration, Flag, Id, Map, Name, Object, SetOf, Tags, Text, Whole
from argyll.schemas.scripts import ScriptSchema
from argyll.schemas.subflows import SubFlowSchema, check_flow

_BLOCKS = {
    StepType.SERVICE: "http",
    StepType.SCRIPT: "script",
    StepType.FLOW: "flow",
    StepType.WAIT: "wait",
    StepType.TASK: "task",
    StepType.RUNNER: "runner",
}


class NamedSchema(DefinitionSchema):
    """What Steps, Spaces and Feeds begin with."""

    id = Id(required=True)
    name = Text("The id by default")
    description = Text()

    @staticmethod
    def named(data: JsonObject) -> JsonObject:
        return data | {"name": data.get("name") or data["id"]}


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
    tags = Tags()
    attributes = Map(Object(AttributeSchema), keys=Name())
    after = SetOf(Id(), "Steps that must complete or be skipped first", 100, "steps")
    predicate = Object(ScriptSchema)
    require = Object(ScriptSchema)
    handling = Choice(Handling, "standard by default")
    http = Object(HttpSchema)
    script = Object(ScriptSchema)
    flow = Object(SubFlowSchema)
    wait = Object(WaitForSchema)
    task = Object(TaskSchema)
    runner = Object(RunnerSchema)
    work = Object(WorkConfigSchema, data_key="work_config")
    strict = Flag("A missing output fails the Step")

    respell = staticmethod(spellings.step)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Step:
        if data["type"] is StepType.RUNNER:
            data.setdefault("runner", Runner())
        given = data.pop("attributes", {})
        attributes = tuple(Attribute(name, **given[name]) for name in sorted(given))
        step = Step(attributes=attributes, **self.named(data))
        check_step(step)
        return step

    @pre_dump
    def _take_apart(self, step: Step, **_: Any) -> JsonObject:
        return parts(step) | {
            "tags": step.tags,
            "runner": None if step.runner == Runner() else step.runner,
            "after": step.after or None,
            "attributes": {attribute.name: attribute for attribute in step.attributes},
            "work": None if step.work == WorkConfig() else step.work,
        }


def check_step(step: Step) -> None:
    _check_block(step)
    _check_handling(step)
    _check_failures(step)
    _check_feed_keys(step)
    if step.wait:
        _check_wait(step, step.wait)
    if step.flow:
        check_flow(step, step.flow)
    compensated = [attribute for attribute in step.attributes if attribute.compensated]
    _check_distinct("inputs", (each for each in step.attributes if each.role is not Role.OUTPUT))
    _check_distinct("outputs", step.outputs)
    _check_distinct("compensated Attributes", compensated)
    if step.http is None:
        return
    required = (attribute for attribute in step.inputs if attribute.role is Role.REQUIRED)
    _check_placeholders("invoke", step.http.invoke, required, "a required input that receives a value")
    if (undo := step.http.compensate) and undo.envelope:
        _check_placeholders("compensate", undo, step.inputs + step.outputs, "an input or an output")
    elif undo:
        _check_placeholders("compensate", undo, compensated, "a compensated Attribute")
    if undo and undo.when is UndoWhen.ATTEMPTED:
        sent = [each for each in step.inputs if each.compensated or undo.envelope]
        _check_placeholders(
            "compensate", undo, sent, "an input; with when: attempted there may be no outputs"
        )


def _check_block(step: Step) -> None:
    for step_type, block in _BLOCKS.items():
        if step_type is not step.type and getattr(step, block):
            raise mistake(block, f"belongs to a {step_type} Step, and this one's type is {step.type}")
    if not getattr(step, _BLOCKS[step.type]):
        raise mistake(_BLOCKS[step.type], f"is required for a {step.type} Step")
    if step.script and step.script.language == "jpath":
        raise mistake("script.language", "jpath only selects and tests, so it can't be a Step's script")


def _check_handling(step: Step) -> None:
    has_compensator = bool(step.actions and step.actions.compensate)
    if step.handling is Handling.COMPENSATED:
        if not has_compensator:
            raise mistake(
                "handling",
                "compensated needs a service Step with http.compensate, task.compensate or a runner",
            )
        return
    if has_compensator or (step.runner and step.runner.compensate != RunnerAction()):
        raise mistake(
            f"{_BLOCKS[step.type]}.compensate", f"needs the handling compensated, not {step.handling}"
        )
    if step.work.compensate != UndoRetries():
        raise mistake("work_config.compensate", "needs the handling compensated")
    for attribute in step.attributes:
        if attribute.compensated:
            raise mistake(f"attributes.{attribute.name}.compensated", "needs the handling compensated")


def _check_failures(step: Step) -> None:
    for each in set(step.outputs) - set(step.item_outputs):
        if each.rename or each.transform or not each.type.allows([]):
            problem = "is a list that the engine fills, so it takes no mapping and no other type"
            raise mistake(f"attributes.{each.name}", problem)


def _check_feed_keys(step: Step) -> None:
    for each in step.feed_inputs:
        if each.feed_key and not step.key_input(each):
            problem = f"{each.feed_key!r} is not a required input that receives a value"
            raise mistake(f"attributes.{each.name}.feed.key", problem)


def _check_wait(step: Step, block: WaitFor) -> None:
    if step.handling is Handling.MEMOIZED:
        raise mistake("handling", f"a wait Step can't be {step.handling}")
    inputs = {each.invocation_name: each for each in step.inputs}
    for field, given in (("for", block.duration), ("until", block.until)):
        if (name := named_input(given)) is not None and name not in inputs:
            raise mistake(
                f"wait.{field}", f"the placeholder {{{name[:200]}}} is not the invocation name of an input"
            )
    for field, (text,) in step.shown_texts.items():
        for name in key_placeholders(text):
            if name not in inputs or inputs[name].role is Role.OPTIONAL:
                problem = f"the placeholder {{{name[:200]}}} is not the invocation name of a required input"
                raise mistake(field, problem)


def _check_distinct(group: str, attributes: Iterable[Attribute]) -> None:
    owners: dict[str, str] = {}
    for attribute in attributes:
        name = attribute.invocation_name
        if (first := owners.setdefault(name, attribute.name)) != attribute.name:
            problem = f"the {group} {first!r} and {attribute.name!r} share the invocation name {name!r}"
            raise mistake("attributes", problem)


def _check_placeholders(field: str, action: HttpAction, sources: Iterable[Attribute], what: str) -> None:
    names = {attribute.invocation_name for attribute in sources}
    for name in placeholders(action.endpoint):
        if name not in names:
            problem = f"the placeholder {{{name[:200]}}} is not the invocation name of {what}"
            raise mistake(f"http.{field}.endpoint", problem)
