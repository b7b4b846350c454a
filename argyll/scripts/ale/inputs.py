"""JSON on its way in, converted only as far as the script reads it."""

from typing import Final

from argyll.model.values.json import Json, LongDecimal
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Object, Value, expected
from argyll.scripts.budget import MEMBER_BYTES, OBJECT_BYTES

EXACT_FLOATS: Final = 2**53
"""Up to here, a float holds every integer."""


def from_json(run: Run, value: Json) -> Value:
    if type(value) is int:
        return float(value) if -EXACT_FLOATS <= value <= EXACT_FLOATS else value
    if type(value) is not list:
        return _nearest(run, value) if type(value) is LongDecimal else value
    vector = run.vectors.get(id(value))
    if vector is None:
        run.step(1 + len(value))
        vector = run.vectors[id(value)] = tuple([from_json(run, item) for item in value])
    return vector


def _nearest(run: Run, number: LongDecimal) -> float:
    """Arithmetic makes new floats, so if this very one is in the result, the script only passed it on."""
    run.allocate(OBJECT_BYTES + MEMBER_BYTES)
    nearest = float(number)
    run.long_decimals[id(nearest)] = nearest, number
    return nearest


def members(run: Run, value: Value) -> Object:
    """An object with all of its members as Ale values. It must not be changed."""
    if type(value) is Object:
        return value
    if type(value) is not dict:
        raise expected("an object", value)
    run.step(len(value))
    return run.make(
        MEMBER_BYTES * len(value), lambda: Object({key: from_json(run, item) for key, item in value.items()})
    )


def copy_members(run: Run, value: Value) -> Object:
    """The same, free to be changed."""
    if type(value) is Object:
        return run.make(MEMBER_BYTES * len(value), lambda: Object(value))
    return members(run, value)
