"""The blocks of a Step: its Attributes, `http`, `task` and `wait`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from marshmallow import ValidationError, post_load, pre_dump, validate, validates_schema
from msgspec.structs import asdict

from argyll.model.definitions import waits
from argyll.model.definitions.headers import (
    SECRET_PREFIX,
    check_header,
    check_is_not_hidden,
    is_secret_reference,
    without_credential,
    without_login,
)
from argyll.model.definitions.steps import (
    MAX_FOLLOWS,
    Attribute,
    Collect,
    Exchange,
    ExchangeType,
    Http,
    HttpAction,
    MetaKey,
    Method,
    Mode,
    Role,
    Runner,
    RunnerAction,
    Task,
    TaskAction,
    UndoWhen,
    ValueType,
)
from argyll.model.definitions.templates import is_path, placeholders
from argyll.model.definitions.waits import WaitFor
from argyll.model.values.json import Json, JsonObject, dumps, loads
from argyll.model.waiting.signals import check_key
from argyll.schemas import spellings
from argyll.schemas.base import Built, Shape, at, mistake, parts
from argyll.schemas.fields import (
    NOT_EMPTY,
    Choice,
    Duration,
    Flag,
    Id,
    Literal,
    Map,
    Name,
    Object,
    Plain,
    SetOf,
    Text,
    Values,
    Whole,
)
from argyll.schemas.goals import Goals
from argyll.schemas.scripts import ScriptSchema

_NEEDS_BLOCK = {Role.CONST: "value", Role.META: "key", Role.FEED: "id"}

_PRINTABLE = validate.Regexp(
    r"[^\s\x00-\x1f\ud800-\udfff]{1,255}\Z", error="must be 1 to 255 printable characters, with no spaces"
)


class MappingSchema(Shape):
    rename = Name("The name under which the Step sees or gives the value", data_key="name")
    transform = Object(ScriptSchema, data_key="script")

    respell = staticmethod(spellings.mapping)

    @post_load
    def _check(self, data: JsonObject, **_: Any) -> JsonObject:
        if not data:
            raise ValidationError("needs a name, a script or both")
        return data


class OutputBlockSchema(Shape):
    mapping = Object(MappingSchema)


class RequiredBlockSchema(OutputBlockSchema):
    collect = Choice(Collect, "Which of the candidates the Step receives; first by default")
    match = Object(ScriptSchema)
    for_each = Flag("One Work Item for each element")
    providers = SetOf(Id(), "The only Steps whose values count", data_key="from")


class OptionalBlockSchema(RequiredBlockSchema):
    literal = Literal("A JSON literal in a string", data_key="default")
    deadline = Duration("How long to wait for a value")


class ConstBlockSchema(Shape):
    nullable = ("value",)
    literal = Literal("A JSON literal in a string", data_key="value", required=True)


class MetaBlockSchema(Shape):
    meta_key = Choice(MetaKey, data_key="key", required=True)


class FeedBlockSchema(Shape):
    feed_id = Id(data_key="id", required=True)
    feed_key = Name("For a keyed Feed: the required input that has the key", data_key="key")


class AttributeSchema(Shape):
    """Loads as the fields of an Attribute, all but its name."""

    role = Choice(Role, required=True)
    type = Choice(ValueType, "any by default")
    compensated = Flag("Sent to the compensation endpoint")
    indexed = Flag("Its values tag the root Flow as NAME:VALUE")
    sensitive = Flag("Its values are stored encrypted, and shown as [sensitive]")
    required = Object(RequiredBlockSchema)
    optional = Object(OptionalBlockSchema)
    const = Object(ConstBlockSchema)
    meta = Object(MetaBlockSchema)
    feed = Object(FeedBlockSchema)
    output = Object(OutputBlockSchema)

    @post_load
    def _flatten(self, data: JsonObject, **_: Any) -> JsonObject:
        role = data["role"]
        block: JsonObject = data.pop(role, {})
        for other in Role:
            if other in data:
                raise mistake(other, f"is the block of another role; this Attribute's role is {role}")
        if not block and role in _NEEDS_BLOCK:
            raise mistake(f"{role}.{_NEEDS_BLOCK[role]}", f"is required for the role {role}")
        if block.get("providers") == ():
            raise mistake(f"{role}.from", "must name at least one Step")
        if data.get("indexed") and role is Role.META:
            raise mistake("indexed", "does not apply to the role meta")
        mapping: JsonObject = block.pop("mapping", {})
        return data | block | mapping

    @pre_dump
    def _nest(self, attribute: Attribute, **_: Any) -> JsonObject:
        block = _given(
            collect=attribute.collect is not Collect.FIRST and attribute.collect,
            match=attribute.match,
            for_each=attribute.for_each,
            mapping=_given(rename=attribute.rename, transform=attribute.transform),
            literal=attribute.literal,
            deadline=attribute.deadline,
            meta_key=attribute.meta_key,
            feed_id=attribute.feed_id,
            feed_key=attribute.feed_key,
            providers=attribute.providers,
        )
        head = {"role": attribute.role, "type": attribute.type}
        return head | _given(
            compensated=attribute.compensated,
            indexed=attribute.indexed,
            sensitive=attribute.sensitive,
            **{attribute.role.value: block},
        )


def _given(**fields: Any) -> JsonObject:
    return {name: value for name, value in fields.items() if value}


def _times_set(data: JsonObject) -> JsonObject:
    """Clients that can't leave a number out send 0 for "not set"."""
    return data | {name: data.get(name) or None for name in ("timeout", "heartbeat")}


class ActionSchema(Shape):
    endpoint = Text(
        "An http(s) URL, or with a connection a path; its path and query may hold {placeholders}",
        required=True,
    )
    method = Choice(Method, "POST by default")
    mode = Choice(Mode, "sync by default")
    timeout = Duration("How long one attempt may take, through any callback")
    heartbeat = Duration("With the mode async: for how long an attempt may be silent")
    request = Object(ScriptSchema)
    response = Object(ScriptSchema)
    max_follows = Whole(f"How often the response script may follow; {MAX_FOLLOWS} by default", least=1)

    @validates_schema
    def _check(self, data: JsonObject, **_: Any) -> None:
        if "response" in data and data.get("mode") is Mode.ASYNC:
            raise mistake("response", "needs the mode sync, since an async action's result comes by callback")
        if data.get("heartbeat") and data.get("mode") is not Mode.ASYNC:
            raise mistake("heartbeat", "needs the mode async, since a sync service has no webhook URL")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> HttpAction:
        return HttpAction(**_times_set(data))

    @pre_dump
    def _take_apart(self, action: HttpAction, **_: Any) -> JsonObject:
        return parts(action) | {
            "endpoint": shown_url(action.endpoint),
            "when": None if action.when is UndoWhen.SUCCEEDED else action.when,
        }


class CompensateSchema(ActionSchema):
    envelope = Flag('Send {"input": ..., "output": ...} in place of the compensated Attributes')
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class HttpSchema(Shape):
    invoke = Object(ActionSchema, required=True)
    compensate = Object(CompensateSchema)
    health = Text("A URL to poll with GET, or with a connection a path")
    headers = Map(Text(), "Added to every call; a value may hold ${ARGYLL_SECRET_NAME}")
    connection = Id("The Connection through which all its calls go")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Http:
        has_connection = "connection" in data
        for action in ("invoke", "compensate"):
            if action in data:
                _check_endpoint(f"{action}.endpoint", data[action].endpoint, has_connection)
        if "health" in data and (names := _check_endpoint("health", data["health"], has_connection)):
            raise mistake("health", f"has no inputs, so it can't fill the placeholder {{{names[0]}}}")
        return Http(headers=sorted_headers(data.pop("headers", {})), **data)

    @pre_dump
    def _take_apart(self, http: Http, **_: Any) -> JsonObject:
        return parts(http) | {
            "headers": shown_headers(http.headers),
            "health": http.health and shown_url(http.health),
        }


def _check_endpoint(field: str, endpoint: str, has_connection: bool) -> tuple[str, ...]:
    """Returns its placeholders."""
    if has_connection and not is_path(endpoint):
        raise mistake(field, "must be a path that starts with /, since the step has a connection")
    if is_path(endpoint) and not has_connection:
        raise mistake(field, "must start with http:// or https://, unless http.connection names a connection")
    with at(field):
        check_is_not_hidden(endpoint)
        return placeholders(endpoint)


_shows_keys = ContextVar("shows_keys", default=False)


@contextmanager
def showing_keys() -> Iterator[None]:
    """A key that was written into a header or a URL is shown only to whoever could have written it."""
    token = _shows_keys.set(True)
    try:
        yield
    finally:
        _shows_keys.reset(token)


def shown_headers(headers: tuple[tuple[str, str], ...]) -> dict[str, str] | None:
    shown = {name: value if _shows_keys.get() else without_credential(name, value) for name, value in headers}
    return shown or None


def shown_url(url: str) -> str:
    return url if _shows_keys.get() else without_login(url)


def sorted_headers(given: dict[str, str]) -> tuple[tuple[str, str], ...]:
    """Checks them too."""
    headers, seen = tuple(sorted(given.items())), set()
    for name, value in headers:
        with at("headers"):
            check_is_not_hidden(value)
            check_header(name, value)
        if name.lower() in seen:
            raise mistake("headers", f"the header {name} is given twice")
        seen.add(name.lower())
    return headers


class ExchangeSchema(Shape):
    name = Text("The exchange's", required=True, validate=_PRINTABLE)
    routing_key = Text("The message's", required=True, validate=_PRINTABLE)
    type = Choice(ExchangeType, "direct by default")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Exchange:
        return Exchange(**data)


class TaskActionSchema(Shape):
    name = Text("The Celery task's", required=True, validate=_PRINTABLE)
    queue = Text("celery by default; for a compensation, the invocation's", validate=_PRINTABLE)
    exchange = Object(ExchangeSchema)
    timeout = Duration("How long one attempt may take, from its message to its callback")
    heartbeat = Duration("For how long an attempt may be silent, from its first beat on")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> TaskAction:
        if "queue" in data and "exchange" in data:
            raise mistake("exchange", "takes the place of queue, so give only one of them")
        return TaskAction(**_times_set(data))

    @pre_dump
    def _take_apart(self, action: TaskAction, **_: Any) -> JsonObject:
        return parts(action) | {"when": None if action.when is UndoWhen.SUCCEEDED else action.when}


class TaskInvokeSchema(TaskActionSchema):
    output = Text("The output whose value the task returns, if it returns no dict of outputs")


class TaskUndoSchema(TaskActionSchema):
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class TaskSchema(Shape):
    broker = Text("${ARGYLL_SECRET_NAME}, which holds the broker's URL", required=True)
    invoke = Object(TaskInvokeSchema, required=True)
    compensate = Object(TaskUndoSchema)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Task:
        if not is_secret_reference(data["broker"]):
            raise mistake(
                "broker", f"must be a secret's reference, as in ${{{SECRET_PREFIX}BROKER}}, and not a URL"
            )
        return Task(**data)


class RunnerActionSchema(Shape):
    timeout = Duration("How long one attempt may take from when it is handed over (an hour by default)")
    heartbeat = Duration("For how long an attempt may be silent (15 seconds by default)")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> RunnerAction:
        return RunnerAction(**_times_set(data))

    @pre_dump
    def _take_apart(self, action: RunnerAction, **_: Any) -> JsonObject:
        return parts(action) | {"when": None if action.when is UndoWhen.SUCCEEDED else action.when}


class RunnerUndoSchema(RunnerActionSchema):
    when = Choice(UndoWhen, "succeeded by default; with attempted, work in doubt is undone too")


class RunnerSchema(Shape):
    invoke = Object(RunnerActionSchema)
    compensate = Object(RunnerUndoSchema)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Runner:
        return Runner(**data)

    @pre_dump
    def _take_apart(self, runner: Runner, **_: Any) -> JsonObject:
        return {name: action for name, action in asdict(runner).items() if action != RunnerAction()}


class DurationOrInput(Plain):
    def json_schema(self, describe: Callable[[Any], Json]) -> Json:
        return {"type": ["number", "string"]}


class RemindSchema(Built):
    builds = waits.Remind
    after = SetOf(
        Duration("From the item's start"),
        most=waits.MOST_REMINDERS,
        of="times",
        validate=NOT_EMPTY,
        required=True,
    )
    goals = Goals("Those of a detached Flow, which starts with the wait's inputs", required=True)


class WaitForSchema(Shape):
    duration = DurationOrInput('Milliseconds from the item\'s start, or "{input}"', data_key="for")
    until = Text('An RFC 3339 time with its offset, or "{input}"')
    signal = Id("The name of the signal to wait for")
    key = Text("Text with {placeholders} for required inputs; the root Flow's id by default")
    otherwise = Values("The response if time runs out before the signal comes")
    remind = Object(RemindSchema)
    assignee = Text("The name or group that alone may answer. It may have {placeholders}, as a key may")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> WaitFor:
        _check_together(data)
        if "duration" in data and waits.named_input(data["duration"]) is None:
            with at("for"):
                data["duration"] = waits.duration(data["duration"])
        if "until" in data and waits.named_input(data["until"]) is None:
            with at("until"):
                waits.instant(data["until"])
        for name in ("key", "assignee"):
            with at(name):
                if name in data and not waits.key_placeholders(data[name]):
                    check_key(data[name].strip() if name == "assignee" else data[name])
        if "otherwise" in data:
            if not isinstance(data["otherwise"], dict):
                raise mistake("otherwise", "must be an object")
            data["otherwise"] = dumps(data["otherwise"])
        return WaitFor(**data)

    @pre_dump
    def _take_apart(self, block: WaitFor, **_: Any) -> JsonObject:
        return asdict(block) | {"otherwise": block.otherwise and loads(block.otherwise)}


def _check_together(data: JsonObject) -> None:
    times = data.keys() & {"duration", "until"}
    if not times and "signal" not in data:
        raise ValidationError("needs signal, for or until")
    if len(times) > 1:
        raise mistake("until", "can't be given together with for")
    for name in ("key", "otherwise", "assignee"):
        if name in data and "signal" not in data:
            raise mistake(name, "needs a signal to wait for")
    if "otherwise" in data and not times:
        raise mistake("otherwise", "needs for or until, since without them time never runs out")
