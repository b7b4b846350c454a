"""The options of `@step`, checked and put as the engine wants them. Durations are seconds here."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, TypeAlias, TypedDict

import msgspec

from argyll.model.values import JsonObject
from argyll.sdk._durations import Duration, seconds
from argyll.sdk._errors import DefinitionError

Mode: TypeAlias = Literal["sync", "async"]


class ActionOptions(TypedDict, total=False):
    mode: Mode
    timeout: float
    retries: int
    backoff: float
    max_backoff: float
    backoff_type: Literal["fixed", "linear", "exponential"]
    retry_on: Sequence[int]


class CompensatorOptions(ActionOptions, total=False):
    when: Literal["succeeded", "attempted"]


class StepOptions(ActionOptions, total=False):
    id: str
    output: str
    tags: str | Sequence[str]
    for_each: str | Sequence[str]
    feeds: Mapping[str, str]
    deadlines: Mapping[str, float]
    providers: Mapping[str, str | Sequence[str]]
    indexed: str | Sequence[str]
    strict: bool
    on_failure: Literal["fail", "continue"]
    parallelism: int
    max_concurrency: int
    memoize: float


_LEAST = {"retries": -1, "parallelism": 1, "max_concurrency": 1}


def check(options: Mapping[str, Any], known: type) -> None:
    for name, value in options.items():
        if name not in known.__annotations__:
            raise DefinitionError(f"there is no option {name!r}; there are {listed(known.__annotations__)}")
        try:
            msgspec.convert(value, known.__annotations__[name])
        except msgspec.ValidationError as error:
            raise DefinitionError(f"the option {name}: {error}") from None
        if name in _LEAST and value < _LEAST[name]:
            raise DefinitionError(f"the option {name} must be at least {_LEAST[name]}")


def action(options: ActionOptions) -> JsonObject:
    if options.get("timeout") == 0:
        raise DefinitionError("the option timeout must be more than 0")
    timeout = milliseconds(options.get("timeout"), "timeout")
    return given(mode=options.get("mode"), timeout=timeout)


def work_config(options: StepOptions) -> JsonObject:
    return retry_config(options) | given(
        parallelism=options.get("parallelism"),
        max_concurrency=options.get("max_concurrency"),
        memo_ttl=milliseconds(options.get("memoize"), "memoize"),
        on_failure=options.get("on_failure"),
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
    if not 0 <= (length := seconds(duration)) < math.inf:
        raise DefinitionError(f"the option {option} must be a number of seconds, and {duration} is not")
    return max(round(length * 1000), 1) if length else 0


def names(one_or_more: Iterable[str]) -> list[str]:
    """A lone string is one name, not its letters."""
    return [one_or_more] if isinstance(one_or_more, str) else list(one_or_more)


def listed(words: Iterable[str]) -> str:
    return ", ".join(sorted(words)) or "none"


def given(**fields: Any) -> JsonObject:
    return {name: value for name, value in fields.items() if value is not None}
