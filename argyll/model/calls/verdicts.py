"""What a `response` script may return."""

from collections.abc import Callable
from math import ceil
from typing import TypeAlias

from msgspec import Struct

from argyll.model.calls.attempts import Body
from argyll.model.calls.shaping import BODY_KEYS, read_body, read_query
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import ValueType
from argyll.model.values.json import Json, JsonObject, dumps


class Outputs(Struct, frozen=True):
    values: JsonObject


class Fail(Struct, frozen=True):
    error: str


class TryAgain(Struct, frozen=True):
    error: str
    after: int | None


class GoOn(Struct, frozen=True):
    url: str
    after: int
    state: Json
    query: str = ""  # encoded
    body: Body | None = None


Verdict: TypeAlias = Outputs | Fail | TryAgain | GoOn | None

_MAY_COME_WITH = {
    "outputs": (),
    "fail": (),
    "retry": ("after",),
    "follow": ("after", "state", "query", *BODY_KEYS),
}
_EXPECTED = "null, or an object with one of outputs, fail, retry and follow"
_LONGEST_ERROR = 1000
_LONGEST_WAIT = 10**12  # as for a duration in a definition


def read_verdict(result: Json, most_bytes: int, mask: Callable[[str], str] = str) -> Verdict:
    """Raises ScriptError, which never quotes a value. `most_bytes` bounds a follow's state and body."""
    if result is None:
        return None
    match _kind(result):
        case "outputs":
            return Outputs(_typed(result, "outputs", ValueType.OBJECT))
        case "fail":
            return Fail(_error(result, "fail", mask))
        case "retry":
            return TryAgain(_error(result, "retry", mask), _after(result))
    if len(dumps(state := result.get("state"))) > most_bytes:
        raise ScriptError(f"state is larger than the limit of {most_bytes} bytes")
    url = _typed(result, "follow", ValueType.STRING)
    body = read_body({key: value for key, value in result.items() if value is not None}, most_bytes)
    if body and len(body.text) > most_bytes:
        raise ScriptError(f"the follow's body is larger than the limit of {most_bytes} bytes")
    return GoOn(url, _after(result) or 0, state, read_query(result, most_bytes), body)


def _kind(result: Json) -> str:
    if not isinstance(result, dict):
        raise ScriptError(f"the script must return {_EXPECTED}, not {ValueType.of(result)}")
    kinds: list[str] = [key for key in result if key in _MAY_COME_WITH]
    if len(kinds) != 1:
        keys = ", ".join(repr(key[:100]) for key in list(result)[:5]) or "no key"
        raise ScriptError(f"the script must return {_EXPECTED}, and gave {keys}")
    kind, allowed = kinds[0], _MAY_COME_WITH[kinds[0]]
    if unknown := [key for key in result if key != kind and key not in allowed]:
        expected = f"only {', '.join(allowed)}" if allowed else "no other key"
        raise ScriptError(f"{kind} takes {expected}, and the script gave {unknown[0][:100]!r}")
    return kind


def _typed(result: JsonObject, key: str, expected: ValueType) -> Json:
    if (found := ValueType.of(result[key])) is not expected:
        raise ScriptError(f"{key} must be of type {expected}, not {found}")
    return result[key]


def _error(result: JsonObject, key: str, mask: Callable[[str], str]) -> str:
    given: str = _typed(result, key, ValueType.STRING)
    text = mask(given).strip() or f"the response script said {key}"
    return text if len(text) <= _LONGEST_ERROR else f"{text[: _LONGEST_ERROR - 3]}..."


def _after(result: JsonObject) -> int | None:
    if result.get("after") is None:
        return None
    after: float = _typed(result, "after", ValueType.NUMBER)
    if not 0 <= after <= _LONGEST_WAIT:
        raise ScriptError(f"after must be from 0 to {_LONGEST_WAIT} milliseconds")
    return ceil(after)
