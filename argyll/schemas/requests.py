"""What a Flow is planned and started with."""

from typing import Any, NamedTuple

from marshmallow import post_load, pre_dump, validate

from argyll.model.definitions.plans import FlowRequest
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.settlements import SettleAction, Settlement
from argyll.model.values.json import JsonObject
from argyll.model.waiting.exclusive import LONGEST_KEY, MOST_KEYS, OnConflict
from argyll.model.waiting.priority import Priority
from argyll.model.waiting.tenants import LONGEST_TENANT
from argyll.schemas import spellings
from argyll.schemas.base import Shape, mistake, parts
from argyll.schemas.fields import Choice, Duration, Flag, Id, Map, Name, SetOf, Tags, Text, Value
from argyll.schemas.goals import Goals


class Start(NamedTuple):
    flow_id: str | None
    request: FlowRequest


class FlowRequestSchema(Shape):
    goals = Goals(required=True)
    init = Map(Value(), "A list of values for each name; anything but a list is one value", Name())
    inputs = Map(Value(), "One value for each name", Name())
    space_id = Id("Plan within this Space")
    tags = Tags()
    exclusive = SetOf(
        Text(validate=validate.Length(1, LONGEST_KEY, error="a key is {min} to {max} characters")),
        "Keys that no other Flow holds while this one runs",
        most=MOST_KEYS,
        of="keys",
    )
    on_conflict = Choice(OnConflict, "What to do if one of those keys is taken; queue by default")
    priority = Choice(Priority, "Its place in the queue of each Step or Connection; normal by default")
    tenant = Text(
        "Whose work it is. Tenants of equal priority take turns in queues",
        validate=validate.Length(1, LONGEST_TENANT, error="a tenant is {min} to {max} characters"),
    )
    warn_after = Duration("It is overdue if it has not deactivated this long after its start", least=1)
    timeout = Duration("It is cancelled if it has no outcome this long after its start", least=1)

    respell = staticmethod(spellings.labels)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Any:
        return _flow_request(data)

    @pre_dump
    def _take_apart(self, request: FlowRequest, **_: Any) -> JsonObject:
        return parts(request)


class StartSchema(FlowRequestSchema):
    id = Id("Makes the start safe to repeat; the engine makes one by default")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Start:
        return Start(data.get("id"), _flow_request(data))


_SHORT = validate.Length(max=1000, error="must be at most 1,000 characters")


class CancelSchema(Shape):
    reason = Text(validate=_SHORT)
    abandon = Flag("Give up the callbacks that are awaited, instead of waiting for them")
    undo = Flag("With false, nothing is undone, and the work that was done stands")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> JsonObject:
        return data | {"reason": data.get("reason") or None}


class RetrySchema(Shape):
    new_id = Id("The new Flow's id; the engine makes one by default", data_key="id")
    inputs = Map(Value(), "Values that add to the Flow's, or replace them", Name())


class ReplanSchema(Shape):
    dry_run = Flag("Answer, but change nothing")
    inputs = Map(Value(), "Values for names that have none", Name())
    force = SetOf(Text(), "Steps that take today's definition although their work is under way, or stands")


class ResolveSchema(Shape):
    action = Choice(Remedy, required=True)
    step_id = Id("Only this Step's entries, and its work in doubt that is not listed")
    token = Id("Only this Work Item's entry")
    note = Text("Recorded in the event", validate=_SHORT)
    outputs = Map(Value(), "With stands or undo, for one entry: what the work gave, as its provider has it")
    fresh_key = Flag("With undo: call the compensation under a new idempotency key")
    force = Flag("With undo: use today's definition even if it has another host than the work was done at")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Resolution:
        if "outputs" in data and data["action"] not in (Remedy.STANDS, Remedy.UNDO):
            raise mistake("outputs", "goes only with the action stands or undo")
        for flag in ("fresh_key", "force"):
            if data.get(flag) and data["action"] is not Remedy.UNDO:
                raise mistake(flag, "goes only with the action undo")
        return Resolution(**data)


class SettleSchema(Shape):
    action = Choice(SettleAction, required=True)
    step_id = Id("In the Flow or one of its children", required=True)
    token = Id("Needed if several of the Step's Work Items wait")
    note = Text("Recorded in the event", validate=_SHORT)
    outputs = Map(Value(), "With complete: what the work gave")
    compensation = Flag("Only if it is the item's compensation that waits; with false, its invocation")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Settlement:
        if "outputs" in data and data["action"] is not SettleAction.COMPLETE:
            raise mistake("outputs", "goes only with the action complete")
        return Settlement(**data)


def _flow_request(data: JsonObject) -> FlowRequest:
    init = {name: each if isinstance(each, list) else [each] for name, each in data.get("init", {}).items()}
    for name, value in data.get("inputs", {}).items():
        if name in init:
            raise mistake(f"inputs.{name}", "is also in init; give it in only one of them")
        init[name] = [value]
    options = ("space_id", "tags", "exclusive", "on_conflict", "priority", "tenant", "warn_after", "timeout")
    return FlowRequest(data["goals"], init, **{name: data[name] for name in options if name in data})
