"""A runner's request, and the answer to it."""

from collections.abc import Callable
from datetime import datetime
from typing import Annotated, Any

from marshmallow import ValidationError, post_load

from argyll.model.calls.attempts import Action, Success
from argyll.model.errors import Invalid
from argyll.model.flows.leases import (
    LONGEST_WAIT_MS,
    MOST_PROGRESS_BYTES,
    Ask,
    Failed,
    Lease,
    NotBegun,
    Progress,
    Refused,
    Reported,
    Word,
    names_nothing,
)
from argyll.model.values.json import Json, JsonObject, dumps
from argyll.schemas.answers import view
from argyll.schemas.base import Shape, read
from argyll.schemas.fields import Flag, Id, Items, Map, Object, Plain, SetOf, Text, Value, Whole

_LONGEST_TEXT = 1000


def checked_progress(value: Json) -> Json:
    if (size := len(dumps(value))) > MOST_PROGRESS_BYTES:
        raise Invalid(f"progress may be {MOST_PROGRESS_BYTES} bytes of JSON, and this is {size}")
    return value


class ReportSchema(Shape):
    nullable = ("progress",)

    lease = Text(required=True)
    outputs = Map(Value(), "The attempt succeeds. For a compensation it is {}")
    fail = Text("It fails for good, with this text")
    retry = Text("It ends as a 500 would, with this text")
    in_doubt = Flag("With retry: false if this attempt has surely changed nothing")
    release = Text("It never began, for this reason")
    progress = Value("It goes on, and has come this far")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Reported | Refused:
        if "in_doubt" in data and "retry" not in data:
            raise ValidationError("in_doubt goes only with retry")
        text, in_doubt = data.pop("lease"), data.pop("in_doubt", True)
        if len(data) != 1:
            raise ValidationError("must have exactly one of outputs, fail, retry, release and progress")
        lease = Lease.parse(text)
        return Reported(lease, _word(*data.popitem(), in_doubt)) if lease else names_nothing(text)


def _word(name: str, value: Any, in_doubt: bool) -> Word:
    if name == "outputs":
        return Success(value)
    if name == "progress":
        return Progress(value=checked_progress(value))
    text = value.strip() or f"the runner said {name}, and gave no reason"
    text = text if len(text) <= _LONGEST_TEXT else f"{text[: _LONGEST_TEXT - 3]}..."
    return NotBegun(text) if name == "release" else Failed(text, name == "fail", in_doubt)


class _Report(Plain):
    """One that is malformed is refused by itself, and the others still count."""

    _schema = ReportSchema()

    def deserialize(self, value: Json, *_: Any, **__: Any) -> Reported | Refused:
        text = value.get("lease") if isinstance(value, dict) else None
        text = text if isinstance(text, str) else None
        # Nearly every report is a plain success, for which the schema would cost more than its transition.
        if text and len(value) == 2 and type(value.get("outputs")) is dict and (lease := Lease.parse(text)):
            return Reported(lease, Success(value["outputs"]))
        try:
            report: Reported | Refused = read(self._schema, value, "the report")
        except Invalid as error:
            return Refused(text, str(error))
        return report

    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return describe(Object(ReportSchema))


class AskSchema(Shape):
    runner = Id("A name that the process picks", required=True)
    steps = SetOf(Id(), "Those that it can run and undo. [] ends its other requests' waits", 1000, "steps")
    room = Whole("How many attempts it will take now; 0 by default", most=1000)
    wait = Whole("How many milliseconds to wait if there are none", most=LONGEST_WAIT_MS)
    holding = Items(Text(), "The leases that it is working on. This is their heartbeat", of="leases")
    reports = Items(_Report(), "They are applied first, and in order", of="reports")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Ask:
        steps = frozenset(data.pop("steps")) if "steps" in data else None
        return Ask(steps=steps, holding={text: Lease.parse(text) for text in data.pop("holding", ())}, **data)


_WORK = view(
    "Work",
    lease=Annotated[str, "Names this attempt"],
    flow_id=str,
    step_id=str,
    action=Action,
    token=Annotated[str, "The receipt token"],
    idempotency_key=str,
    attempt=Annotated[int, "1 for the first"],
    inputs=JsonObject,
    in_doubt=Annotated[bool, "It undoes work that may never have been done"],
    progress=Annotated[Json, "The last that an earlier attempt reported, or null"],
    deadline=datetime,
    heartbeat=Annotated[int, "For how many milliseconds it may be silent"],
    traceparent=Annotated[Json, "The W3C header, or null"],
    types=Annotated[JsonObject, "Of the Step's `inputs` and `outputs`, as its Flow was planned with them"],
)
WORK_ANSWER = view(
    "WorkAnswer",
    work=list[type(_WORK)],  # type: ignore[misc]
    stop=Annotated[list[str], "Held leases whose attempt has ended, and invocations whose Flow has failed"],
    refused=list[type(view("RefusedReport", lease=Json, error=str))],  # type: ignore[misc]
)
