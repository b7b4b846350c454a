"""Step definitions. Durations are milliseconds, and a literal is compact JSON text.

Field names and defaults are part of the stored form and of content hashes: add fields, with a
default, but never rename one or change its default.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from functools import cached_property
from typing import TypeAlias

from msgspec import Struct

from argyll.model.definitions.loops import PASS, Repeat
from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.definitions.waits import WaitFor, key_placeholders
from argyll.model.values.decimals import is_digits
from argyll.model.values.json import Json
from argyll.model.waiting.priority import Priority

GoalSets: TypeAlias = tuple[tuple[str, ...], ...]
"""The first set of goals, then each fallback in turn."""

FAILURES = "failures"
AFTER = ""  # where an Attribute's name would be, for a Step that comes after another
MAX_FOLLOWS = 1000
RUNNER_HEARTBEAT = 15_000
TIMEOUT_WITH_HEARTBEAT = 3_600_000
KEY_LIFETIME = 24 * 3_600_000  # after which most providers forget an idempotency key
RESPONSE_NAMES = ("status", "headers", "links", "body", "binary", "inputs", "state")


class StepType(StrEnum):
    SERVICE = "service"
    SCRIPT = "script"
    FLOW = "flow"
    WAIT = "wait"
    TASK = "task"
    RUNNER = "runner"


class Handling(StrEnum):
    STANDARD = "standard"
    MEMOIZED = "memoized"
    COMPENSATED = "compensated"
    PURE = "pure"  # it changes nothing
    FINAL = "final"  # it can't be taken back, so what it was built on must stand too


class Role(StrEnum):
    REQUIRED = "required"
    OPTIONAL = "optional"
    CONST = "const"
    META = "meta"
    FEED = "feed"
    OUTPUT = "output"


class ValueType(StrEnum):
    STRING = "string"
    NUMBER = "number"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    OBJECT = "object"
    ARRAY = "array"
    NULL = "null"
    ANY = "any"

    @staticmethod
    def of(value: Json) -> "ValueType":
        return next((name for kind, name in _VALUE_TYPES if isinstance(value, kind)), ValueType.NULL)

    def allows(self, value: Json) -> bool:
        """Null passes for every type."""
        if self is ValueType.DECIMAL:
            return is_digits(value) or ValueType.NUMBER.allows(value)
        return self is ValueType.ANY or value is None or self is ValueType.of(value)


_VALUE_TYPES = (
    (str, ValueType.STRING),
    (bool, ValueType.BOOLEAN),  # before int, of which it is a subclass
    (int, ValueType.NUMBER),
    (float, ValueType.NUMBER),
    (dict, ValueType.OBJECT),
    (list, ValueType.ARRAY),
)


class Collect(StrEnum):
    FIRST = "first"
    LAST = "last"
    SOME = "some"
    ALL = "all"
    NONE = "none"


class MetaKey(StrEnum):
    FLOW_ID = "flow_id"
    STEP_ID = "step_id"
    RECEIPT_TOKEN = "receipt_token"
    WEBHOOK_URL = "webhook_url"
    PARENT_FLOW_ID = "parent_flow_id"
    PARENT_STEP_ID = "parent_step_id"
    PARENT_WORK_ITEM_TOKEN = "parent_work_item_token"
    PASS = "pass"


class Method(StrEnum):
    GET = "GET"
    POST = "POST"
    PUT = "PUT"
    PATCH = "PATCH"
    DELETE = "DELETE"

    @property
    def has_body(self) -> bool:
        """Whether it sends the call's values, in an action with no `request` script."""
        return self in (Method.POST, Method.PUT, Method.PATCH)


class Mode(StrEnum):
    SYNC = "sync"
    ASYNC = "async"


class Backoff(StrEnum):
    FIXED = "fixed"
    LINEAR = "linear"
    EXPONENTIAL = "exponential"


class UndoWhen(StrEnum):
    SUCCEEDED = "succeeded"
    ATTEMPTED = "attempted"  # work in doubt is undone too


class OnFailure(StrEnum):
    FAIL = "fail"
    CONTINUE = "continue"


class Attribute(Struct, frozen=True, omit_defaults=True):
    name: str
    role: Role
    type: ValueType = ValueType.ANY
    compensated: bool = False
    collect: Collect = Collect.FIRST
    match: Script | None = None
    for_each: bool = False
    rename: str | None = None  # mapping.name
    transform: Script | None = None  # mapping.script
    literal: str | None = None  # an optional input's default, or a const's value
    deadline: int = 0
    meta_key: MetaKey | None = None
    feed_id: str | None = None
    providers: tuple[str, ...] = ()  # `from`, sorted; with none, every provider counts
    indexed: bool = False
    sensitive: bool = False
    feed_key: str | None = None  # names the input that has the key

    @property
    def invocation_name(self) -> str:
        return self.rename or self.name

    @property
    def receives_value(self) -> bool:
        return self.collect is not Collect.NONE

    @property
    def match_site(self) -> Site | None:
        return Site(self.match, Use.MATCH, ("value",), (), _decimals([self], "value")) if self.match else None

    @property
    def mapping_site(self) -> Site | None:
        if self.transform is None:
            return None
        lists = (None,) if self.type is ValueType.ARRAY or self.for_each else ()
        if self.role is Role.OUTPUT:
            return Site(self.transform, Use.OUTPUT_MAPPING, (self.name,), lists)
        return Site(self.transform, Use.INPUT_MAPPING, (self.invocation_name,), lists, _decimals([self]))


def _decimals(attributes: Iterable[Attribute], given_as: str = "") -> tuple[tuple[str, str], ...]:
    """For a Site, whose script is given each under its invocation name, or all under one name."""
    found = (each for each in attributes if each.type is ValueType.DECIMAL)
    pairs = {
        (given_as or each.invocation_name, name): None
        for each in found
        for name in (each.name, each.invocation_name)
    }
    return tuple(pairs)


def called(name: str | None, attributes: Sequence[Attribute]) -> list[Attribute]:
    """Those that have it as their name, and then those that have it as their invocation name."""
    return [each for each in attributes if each.name == name] + [
        each for each in attributes if name and each.rename == name
    ]


class HttpAction(Struct, frozen=True, omit_defaults=True):
    endpoint: str
    method: Method = Method.POST
    mode: Mode = Mode.SYNC
    timeout: int | None = None
    envelope: bool = False  # compensation only: the body is {"input": ..., "output": ...}
    when: UndoWhen = UndoWhen.SUCCEEDED  # compensation only
    request: Script | None = None
    response: Script | None = None  # sync only
    max_follows: int | None = None  # MAX_FOLLOWS if None
    heartbeat: int | None = None  # async only


class Http(Struct, frozen=True, omit_defaults=True):
    invoke: HttpAction
    compensate: HttpAction | None = None
    health: str | None = None
    headers: tuple[tuple[str, str], ...] = ()  # sorted by name
    connection: str | None = None  # the endpoints and `health` are then paths


class ExchangeType(StrEnum):
    DIRECT = "direct"
    TOPIC = "topic"


class Exchange(Struct, frozen=True, omit_defaults=True):
    name: str
    routing_key: str
    type: ExchangeType = ExchangeType.DIRECT


class TaskAction(Struct, frozen=True, omit_defaults=True):
    name: str  # of a Celery task
    queue: str | None = None
    timeout: int | None = None
    when: UndoWhen = UndoWhen.SUCCEEDED  # compensation only
    exchange: Exchange | None = None  # in place of a queue
    output: str | None = None  # invocation only: the task's result is the value of this output
    heartbeat: int | None = None

    @property
    def as_async(self) -> HttpAction:
        return HttpAction("", mode=Mode.ASYNC, timeout=self.timeout, when=self.when, heartbeat=self.heartbeat)


class Task(Struct, frozen=True, omit_defaults=True):
    broker: str  # a secret's reference
    invoke: TaskAction
    compensate: TaskAction | None = None


class RunnerAction(Struct, frozen=True, omit_defaults=True):
    timeout: int | None = None
    heartbeat: int | None = None  # RUNNER_HEARTBEAT if None
    when: UndoWhen = UndoWhen.SUCCEEDED  # compensation only

    @property
    def as_async(self) -> HttpAction:
        heartbeat = self.heartbeat or RUNNER_HEARTBEAT
        return HttpAction("", mode=Mode.ASYNC, timeout=self.timeout, when=self.when, heartbeat=heartbeat)


class Runner(Struct, frozen=True, omit_defaults=True):
    invoke: RunnerAction = RunnerAction()
    compensate: RunnerAction = RunnerAction()  # it applies if the Step is compensated


class Detach(Struct, frozen=True, omit_defaults=True):
    """As in a start. The texts may hold {placeholders} for the Step's inputs."""

    id: str | None = None
    tags: tuple[str, ...] = ()
    exclusive: tuple[str, ...] = ()
    priority: Priority | None = None
    tenant: str | None = None
    warn_after: int | None = None
    timeout: int | None = None

    @property
    def texts(self) -> dict[str, tuple[str, ...]]:
        """By field."""
        single = {name: (text,) for name, text in (("id", self.id), ("tenant", self.tenant)) if text}
        return single | {"tags": self.tags, "exclusive": self.exclusive}


class SubFlow(Struct, frozen=True, omit_defaults=True):
    goals: GoalSets
    space_id: str | None = None
    detach: Detach | None = None
    repeat: Repeat | None = None


class UndoRetries(Struct, frozen=True, omit_defaults=True):
    """Retry settings for the compensation alone. A field that is None takes the Step's."""

    max_retries: int | None = None
    init_backoff: int | None = None
    max_backoff: int | None = None
    backoff_type: Backoff | None = None
    retry_on: tuple[int, ...] | None = None  # sorted


class WorkConfig(Struct, frozen=True, omit_defaults=True):
    """A field that is None takes the engine's setting."""

    max_retries: int | None = None
    init_backoff: int | None = None
    max_backoff: int | None = None
    backoff_type: Backoff | None = None
    parallelism: int = 1
    memo_ttl: int | None = None
    retry_on: tuple[int, ...] = ()  # sorted
    max_concurrency: int | None = None
    on_failure: OnFailure = OnFailure.FAIL
    compensate: UndoRetries = UndoRetries()
    key_lifetime: int = KEY_LIFETIME  # -1 has no end


class Step(Struct, frozen=True, omit_defaults=True, dict=True):
    id: str
    name: str
    type: StepType
    description: str = ""
    tags: tuple[str, ...] = ()  # sorted
    attributes: tuple[Attribute, ...] = ()  # sorted by name
    predicate: Script | None = None
    handling: Handling = Handling.STANDARD
    http: Http | None = None
    script: Script | None = None
    flow: SubFlow | None = None
    work: WorkConfig = WorkConfig()
    strict: bool = False  # a missing output fails it
    wait: WaitFor | None = None
    task: Task | None = None
    runner: Runner | None = None  # every runner Step has one
    after: tuple[str, ...] = ()  # the ids of Steps, sorted
    require: Script | None = None

    def having(self, *roles: Role) -> tuple[Attribute, ...]:
        return tuple(attribute for attribute in self.attributes if attribute.role in roles)

    @cached_property
    def collected(self) -> dict[str, Attribute]:
        """The inputs that come from the Flow's Attributes, by name."""
        return {attribute.name: attribute for attribute in self.having(Role.REQUIRED, Role.OPTIONAL)}

    @cached_property
    def inputs(self) -> tuple[Attribute, ...]:
        """Every Attribute through which the Step can receive a value."""
        return tuple(
            attribute
            for attribute in self.attributes
            if attribute.role is not Role.OUTPUT
            and (attribute.receives_value or attribute.literal is not None)
        )

    @cached_property
    def outputs(self) -> tuple[Attribute, ...]:
        return self.having(Role.OUTPUT)

    @cached_property
    def actions(self) -> Http | None:
        """What its attempts call. Once its message is published, a task is an async action."""
        if runner := self.runner:
            is_compensated = self.handling is Handling.COMPENSATED
            return Http(runner.invoke.as_async, runner.compensate.as_async if is_compensated else None)
        if not (task := self.task):
            return self.http
        return Http(task.invoke.as_async, task.compensate.as_async if task.compensate else None)

    @cached_property
    def starts(self) -> SubFlow | None:
        """The Flows that its items start. Reminders are detached Flows."""
        if self.wait and self.wait.remind:
            return SubFlow(self.wait.remind.goals, detach=Detach())
        return self.flow

    @property
    def detach(self) -> Detach | None:
        return self.flow.detach if self.flow else None

    @cached_property
    def repeat(self) -> Repeat | None:
        return self.flow.repeat if self.flow else None

    @cached_property
    def awaits(self) -> WaitFor | None:
        """Its wait, or that of a loop between two passes."""
        if (repeat := self.repeat) and repeat.has_delay:
            return WaitFor(signal=repeat.signal, key=repeat.key)
        return self.wait

    @cached_property
    def replaceable(self) -> tuple[Attribute, ...]:
        """The inputs of a loop for which a signal may bring new values."""
        return tuple(each for each in self.inputs if each.name in self.collected and not each.providers)

    @cached_property
    def carried(self) -> tuple[tuple[str, str], ...]:
        """Each Attribute of a pass that the loop carries, with the name of the input that gets it."""
        sources = dict(self.repeat.carry if self.repeat else ())
        inputs = (each for each in self.inputs if each.invocation_name in sources)
        return tuple((sources[each.invocation_name], each.name) for each in inputs)

    def until_site(self, inside: Iterable[Attribute]) -> Site:
        """For a loop whose passes have these Attributes, besides its inputs."""
        assert self.repeat
        named = [(each.invocation_name, each) for each in self.inputs] + [
            (each.name, each) for each in inside
        ]
        names = tuple(sorted({PASS, *(name for name, _ in named)}))
        decimals = {(name, name) for name, each in named if each.type is ValueType.DECIMAL}
        return Site(self.repeat.until, Use.PREDICATE, names, (), tuple(sorted(decimals)), checks_names=True)

    @cached_property
    def shown_texts(self) -> dict[str, tuple[str, ...]]:
        """Those with {placeholders} that are stored and listed as they are filled in, by field."""
        if self.detach:
            return {f"flow.detach.{field}": texts for field, texts in self.detach.texts.items()}
        block, awaits = "wait" if self.wait else "flow.repeat", self.awaits or WaitFor()
        texts = {"key": awaits.key, "assignee": awaits.assignee}
        return {f"{block}.{field}": (text,) for field, text in texts.items() if text}

    @cached_property
    def shown_inputs(self) -> tuple[Attribute, ...]:
        """The inputs that fill them."""
        texts = (text for some in self.shown_texts.values() for text in some)
        names = {name for text in texts for name in key_placeholders(text)}
        return tuple(each for each in self.inputs if each.invocation_name in names)

    @property
    def connection(self) -> str | None:
        return self.http.connection if self.http else None

    @property
    def is_pure(self) -> bool:
        """Whether its work changes nothing. Of a flow Step, only the plan can tell: see `Graph.pure`."""
        if self.handling is not Handling.STANDARD:
            return self.handling in (Handling.PURE, Handling.MEMOIZED)
        return bool(self.script or self.wait or (self.http and self.http.invoke.method is Method.GET))

    @property
    def undoes_doubt(self) -> bool:
        return bool(self.actions and (undo := self.actions.compensate) and undo.when is UndoWhen.ATTEMPTED)

    @cached_property
    def lists_failures(self) -> bool:
        """Whether it has the output in which the engine lists the items that failed."""
        return self.work.on_failure is OnFailure.CONTINUE and any(
            each.name == FAILURES for each in self.outputs
        )

    @cached_property
    def item_outputs(self) -> tuple[Attribute, ...]:
        """The outputs that each item gives."""
        return tuple(each for each in self.outputs if not (self.lists_failures and each.name == FAILURES))

    def item_type(self, output: Attribute) -> ValueType:
        """With for_each, `array` is true of the Step's list whatever its items give."""
        return ValueType.ANY if self.for_each and output.type is ValueType.ARRAY else output.type

    @cached_property
    def marked_sensitive(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.attributes if each.sensitive)

    @cached_property
    def meta(self) -> tuple[Attribute, ...]:
        return self.having(Role.META)

    @cached_property
    def for_each(self) -> tuple[str, ...]:
        """The invocation names of the inputs that multiply into Work Items."""
        return tuple(attribute.invocation_name for attribute in self.inputs if attribute.for_each)

    @cached_property
    def feed_inputs(self) -> tuple[Attribute, ...]:
        return self.having(Role.FEED)

    def key_input(self, reader: Attribute) -> Attribute | None:
        """The required input from which this Feed input has its key."""
        required = [each for each in self.inputs if each.role is Role.REQUIRED]
        return next(iter(called(reader.feed_key, required)), None)

    @cached_property
    def item_feeds(self) -> dict[str, str]:
        """The Feed inputs that differ by item, each with the invocation name of its for_each key."""
        keys = {each.name: self.key_input(each) for each in self.feed_inputs}
        return {name: key.invocation_name for name, key in keys.items() if key and key.for_each}

    @cached_property
    def script_site(self) -> Site | None:
        names, lists = self._names_without(Role.OUTPUT), self._array_outputs
        return Site(self.script, Use.STEP, names, lists, _decimals(self.inputs)) if self.script else None

    @cached_property
    def predicate_site(self) -> Site | None:
        names = self._names_without(Role.OUTPUT, Role.META)
        if not self.predicate:
            return None
        decimals = _decimals(self.inputs)
        return Site(self.predicate, Use.PREDICATE, names, (), decimals, checks_names=bool(self.require))

    def predicate_reads(self, attribute: Attribute) -> bool:
        word = rf"(?<!\w){re.escape(attribute.invocation_name)}(?!\w)"
        return bool(self.predicate and re.search(word, self.predicate.text))

    @cached_property
    def require_site(self) -> Site | None:
        """An output wins a clash with an input."""
        named = {each.invocation_name: each for each in (*self.inputs, *self.item_outputs)}
        if not self.require:
            return None
        return Site(self.require, Use.REQUIRE, tuple(named), (), _decimals(named.values()), checks_names=True)

    @cached_property
    def request_site(self) -> Site | None:
        script = self.http and self.http.invoke.request
        names = self._names_without(Role.OUTPUT)
        return Site(script, Use.REQUEST, names, (), _decimals(self.inputs)) if script else None

    @cached_property
    def undo_request_site(self) -> Site | None:
        if not (self.http and (undo := self.http.compensate) and undo.request):
            return None
        sent = [each for each in self.attributes if each.compensated or undo.envelope]
        names = dict.fromkeys(each.invocation_name for each in sent)
        return Site(undo.request, Use.REQUEST, tuple(names), (), _decimals(sent))

    @cached_property
    def response_site(self) -> Site | None:
        script = self.http and self.http.invoke.response
        decimals = _decimals(self.inputs, "inputs")
        return Site(script, Use.RESPONSE, RESPONSE_NAMES, self._array_outputs, decimals) if script else None

    @cached_property
    def undo_response_site(self) -> Site | None:
        script = self.http and self.http.compensate and self.http.compensate.response
        decimals = _decimals(self.attributes, "inputs")
        return Site(script, Use.RESPONSE, RESPONSE_NAMES, (), decimals) if script else None

    @cached_property
    def decimal_outputs(self) -> tuple[tuple[str, str], ...]:
        """By their own names, as a fold is given them."""
        return tuple((each.name, each.name) for each in self.outputs if each.type is ValueType.DECIMAL)

    def sites(self) -> Iterator[tuple[str, Site]]:
        """Every script of the Step, with the field that holds it."""
        found = [
            ("script", self.script_site),
            ("predicate", self.predicate_site),
            ("require", self.require_site),
            ("http.invoke.request", self.request_site),
            ("http.invoke.response", self.response_site),
            ("http.compensate.request", self.undo_request_site),
            ("http.compensate.response", self.undo_response_site),
        ]
        for attribute in self.attributes:
            block = f"attributes.{attribute.name}.{attribute.role}"
            found.append((f"{block}.match", attribute.match_site))
            found.append((f"{block}.mapping.script", attribute.mapping_site))
        return ((field, site) for field, site in found if site)

    @property
    def _array_outputs(self) -> tuple[str, ...]:
        return tuple(each.invocation_name for each in self.outputs if each.type is ValueType.ARRAY)

    def _names_without(self, *roles: Role) -> tuple[str, ...]:
        return tuple(each.invocation_name for each in self.attributes if each.role not in roles)
