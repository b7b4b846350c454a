"""The options of `@step`, checked and put as the engine wants them. A duration is seconds or a timedelta."""

import math
from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from typing import Any, Literal, TypeAlias, TypedDict, get_type_hints

import msgspec

from argyll.model.values.json import JsonObject
from argyll.sdk._errors import DefinitionError
from argyll.sdk._references import Reference

Duration: TypeAlias = float | timedelta

Mode: TypeAlias = Literal["sync", "async"]


def seconds(duration: Duration) -> float:
    return duration.total_seconds() if isinstance(duration, timedelta) else duration


class ActionOptions(TypedDict, total=False):
    mode: Mode
    timeout: Duration
    heartbeat: Duration
    retries: int
    backoff: Duration
    max_backoff: Duration
    backoff_type: Literal["fixed", "linear", "exponential"]
    retry_on: Sequence[int]


class FunctionOptions(ActionOptions, total=False):
    fail_on: type[Exception] | Sequence[type[Exception]]


class CompensatorOptions(FunctionOptions, total=False):
    when: Literal["succeeded", "attempted"]


class CommonOptions(TypedDict, total=False):
    """What every type of Step takes."""

    name: str
    description: str
    tags: str | Sequence[str]
    when: str
    require: str
    after: Reference | Sequence[Reference]  # Steps, and the names of Attributes
    names: Mapping[str, str]
    providers: Mapping[str, Reference | Sequence[Reference]]
    collect: Mapping[str, Literal["first", "last", "some", "all", "none"]]
    match: Mapping[str, str]
    deadlines: Mapping[str, Duration]
    feeds: Mapping[str, Reference | tuple[Reference, str]]  # the Feed, and any input that has its key
    for_each: str | Sequence[str]
    parallelism: int
    indexed: str | Sequence[str]
    sensitive: str | Sequence[str]
    strict: bool
    pure: bool
    final: bool
    on_failure: Literal["fail", "continue"]


class CalledOptions(CommonOptions, ActionOptions, total=False):
    """What every Step that is called takes."""

    connection: Reference
    max_concurrency: int
    key_lifetime: Duration
    memoize: Duration


class StepOptions(CalledOptions, FunctionOptions, total=False):
    id: str
    output: str
    once: Any  # a SQLAlchemy sessionmaker, or the alias of a Django database


_LEAST = {"retries": -1, "parallelism": 1, "max_concurrency": 1}


def check(options: Mapping[str, Any], known: type) -> None:
    for name, value in options.items():
        if name not in known.__annotations__:
            raise DefinitionError(f"there is no option {name!r}; there are {listed(known.__annotations__)}")
        if name == "fail_on":  # classes are no JSON, so `exception_types` checks it
            continue
        try:
            msgspec.convert(value, get_type_hints(known)[name])
        except msgspec.ValidationError as error:
            raise DefinitionError(f"the option {name}: {error}") from None
        if name in _LEAST and value < _LEAST[name]:
            raise DefinitionError(f"the option {name} must be at least {_LEAST[name]}")


def handling(options: CommonOptions) -> str | None:
    chosen = ["memoized"] if "memoize" in options else ["pure"] if options.get("pure") else []
    if options.get("final"):
        if chosen:
            raise DefinitionError(f"it can't be both final and {chosen[0]}: {chosen[0]} work changes nothing")
        return "final"
    return chosen[0] if chosen else None


def action(options: ActionOptions) -> JsonObject:
    times = given(timeout=options.get("timeout"), heartbeat=options.get("heartbeat"))
    for name, duration in times.items():
        times[name] = milliseconds(duration, name)
        if not times[name]:
            raise DefinitionError(f"the option {name} must be more than 0")
    return given(mode=options.get("mode")) | times


def exception_types(options: FunctionOptions) -> tuple[type[Exception], ...]:
    kinds = options.get("fail_on", ())
    kinds = tuple(kinds) if isinstance(kinds, Iterable) else (kinds,)
    if not all(isinstance(each, type) and issubclass(each, Exception) for each in kinds):
        raise DefinitionError("the option fail_on takes one class of exception or several, such as KeyError")
    return kinds


def work_config(options: CalledOptions) -> JsonObject:
    lifetime = options.get("key_lifetime", -1 if "once" in options else None)  # a receipt is kept for good
    return retry_config(options) | given(
        max_concurrency=options.get("max_concurrency"),
        memo_ttl=milliseconds(options.get("memoize"), "memoize"),
        key_lifetime=-1 if lifetime == -1 else milliseconds(lifetime, "key_lifetime"),
    )


def retry_config(options: ActionOptions) -> JsonObject:
    config = given(
        max_retries=options.get("retries"),
        init_backoff=milliseconds(options.get("backoff"), "backoff"),
        max_backoff=milliseconds(options.get("max_backoff"), "max_backoff"),
        backoff_type=options.get("backoff_type"),
        retry_on=list(options["retry_on"]) if "retry_on" in options else None,
    )
    if config.get("max_backoff", math.inf) < config.get("init_backoff", 0):
        raise DefinitionError("the option max_backoff must not be below backoff")
    return config


def milliseconds(duration: Duration | None, option: str) -> int | None:
    if duration is None:
        return None
    if not (isinstance(length := seconds(duration), int | float) and 0 <= length < math.inf):
        raise DefinitionError(f"the option {option} must be a number of seconds or a timedelta: {duration!r}")
    return max(round(length * 1000), 1) if length else 0


def script(expression: str | None) -> JsonObject | None:
    return None if expression is None else {"language": "argyll", "script": expression}


def names(one_or_more: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [one_or_more] if isinstance(one_or_more, str) else list(one_or_more)


def listed(words: Iterable[str]) -> str:
    return ", ".join(sorted(words)) or "none"


def given(**fields: Any) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}
