"""A script's result on its way out."""

import math
from fractions import Fraction
from typing import Final

from argyll.model.definitions.scripts import ScriptError
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps
from argyll.scripts.ale.elements import gather
from argyll.scripts.ale.inputs import EXACT_FLOATS
from argyll.scripts.ale.numbers import as_float
from argyll.scripts.ale.printing import show
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Keyword, Lazy, Object, Pair, Symbol, Value, kind
from argyll.scripts.budget import MEMBER_BYTES, OBJECT_BYTES, SLOT_BYTES, check_result
from argyll.scripts.language import brief

_ALREADY_JSON: Final = frozenset({type(None), bool, int, str, dict})


def result(run: Run, value: Value, limits: Limits) -> Json:
    if type(value) is float:
        return _number(run, value)
    converted = _to_json(run, value, limits)
    check_result(converted, limits)
    return converted


def _to_json(run: Run, value: Value, limits: Limits) -> Json:
    if type(value) is float:
        return _number(run, value)
    if type(value) in _ALREADY_JSON:
        return value
    if type(value) is Object:
        return _object(run, value, limits)
    if isinstance(value, tuple | Lazy):
        items = gather(run, value)
        run.allocate(OBJECT_BYTES + SLOT_BYTES * len(items))
        run.step(len(items))
        return [_to_json(run, item, limits) for item in items]
    if isinstance(value, Keyword | Symbol):
        return value.name
    if type(value) is Fraction:
        return _number(run, as_float(value))
    if type(value) is Pair:
        return show(run, value)
    raise ScriptError(f"the result holds {kind(value)}, which has no JSON form")


def _number(run: Run, number: float) -> float | int:
    if id(number) in run.long_decimals:
        return run.long_decimals[id(number)][1]
    if number.is_integer():
        return int(number) if -EXACT_FLOATS <= number <= EXACT_FLOATS else number
    if not math.isfinite(number):
        raise ScriptError(f"the result holds {show(run, number)}, which has no JSON form")
    return number


def _object(run: Run, value: Object, limits: Limits) -> JsonObject:
    run.allocate(OBJECT_BYTES + MEMBER_BYTES * len(value))
    converted: JsonObject = {}
    for key, member in value.items():
        name = key if isinstance(key, str) else _key_text(run, key.value, limits)
        if name in converted:
            raise ScriptError(f"two keys of an object in the result are both {brief(name)!r} in JSON")
        converted[name] = _number(run, member) if type(member) is float else _to_json(run, member, limits)
    return converted


def _key_text(run: Run, key: Value, limits: Limits) -> str:
    if type(key) is str:
        return key
    converted = result(run, key, limits)
    text = converted if isinstance(converted, str) else dumps(converted)
    run.allocate(OBJECT_BYTES + len(text))
    run.step(len(text))
    return text
