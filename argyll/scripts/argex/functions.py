"""The built-in functions."""

import math
from collections.abc import Callable, Iterator
from typing import Final

from argyll.model.errors import Invalid
from argyll.model.values import times
from argyll.model.values.json import parse
from argyll.scripts.argex import numbers
from argyll.scripts.argex.errors import Fault, quoted
from argyll.scripts.argex.numbers import NUMBER_TYPES, Number
from argyll.scripts.argex.values import (
    CHARACTERS_PER_STEP,
    TYPE_NAMES,
    Function,
    Value,
    described,
    sorted_keys,
    text_bytes,
    wrong_type,
)
from argyll.scripts.language import OBJECT_BYTES, SLOT_BYTES, Meter

_BLANK: Final = (
    "\t\n\v\f\r \x85\xa0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u2028\u2029\u202f\u205f\u3000"
)
_CHUNK: Final = 4096
_STEPS_FOR_A_TIME: Final = 30
_DEEPEST_JSON: Final = 250  # the most that MAX_JSON_DEPTH can be


def call(function: Value, arguments: list[Value], meter: Meter) -> Value:
    if type(function) is not Function:
        raise Fault("type", f"only a function can be called, not {described(function)}")
    check_count(function, len(arguments))
    accepts = function.accepts * len(arguments) if function.variadic else function.accepts
    for argument, types in zip(arguments, accepts, strict=False):
        if type(argument) not in types:
            wanted = dict.fromkeys(name for kind, name in TYPE_NAMES.items() if kind in types)
            raise wrong_type(function.name, " or ".join(wanted), argument)
        meter.step(1 + len(argument) // CHARACTERS_PER_STEP if type(argument) is str else 1)
    return function.run(meter, *arguments)


def check_count(function: Function, count: int, *, more_may_come: bool = False) -> None:
    wanted = len(function.accepts)
    if (count < wanted - function.optional and not more_may_come) or (
        count > wanted and not function.variadic
    ):
        least = f"{wanted - function.optional} or " if function.optional else "at least " * function.variadic
        takes = f"{least}{wanted} argument{'s' * (wanted > 1)}"
        raise Fault("function", f"{function.name} takes {takes}, not {count}")


def _elements(
    name: str, needs: str, array: list[Value], types: frozenset[type], meter: Meter
) -> Iterator[Value]:
    for element in array:
        meter.step()
        if type(element) not in types:
            raise Fault("type", f"{name} needs an array of {needs}, but this one holds {described(element)}")
        yield element


def _sum(meter: Meter, array: list[Value]) -> Number:
    return numbers.total(_elements("sum", "numbers", array, _NUMBER, meter))


def _whole(rounding: Callable[[Number], int]) -> Callable[[Meter, Number], Number]:
    return lambda _, number: numbers.double(rounding(number))


def _half_away_from_zero(number: Number) -> int:
    whole = math.trunc(number)
    return whole + math.trunc(2 * (number - whole))


def _lower(meter: Meter, text: str) -> str:
    meter.allocate(text_bytes(len(text), text.isascii()))
    # Python's full mapping differs from the simple one for just these two letters.
    return text.replace("İ", "i").replace("Σ", "\N{GREEK SMALL LETTER SIGMA}").lower()


def _upper(meter: Meter, text: str) -> str:
    meter.allocate(text_bytes(len(text), text.isascii()))
    pieces = []
    for start in range(0, len(text), _CHUNK):
        chunk = text[start : start + _CHUNK]
        meter.step(len(chunk))
        full = chunk.upper()
        pieces.append(full if len(full) == len(chunk) else "".join(map(_simple_upper, chunk)))
    return "".join(pieces)


def _simple_upper(letter: str) -> str:
    """Where the full mapping makes several letters, the simple one is the title case, or none."""
    for mapped in (letter.upper(), letter.title()):
        if len(mapped) == 1:
            return mapped
    return letter


def _trim(meter: Meter, text: str) -> str:
    meter.allocate(text_bytes(len(text), text.isascii()))
    return text.strip(_BLANK)


def _split(meter: Meter, text: str, separator: str) -> list[str]:
    pieces = text.count(separator) + 1
    meter.allocate(text_bytes(len(text), text.isascii()) + (OBJECT_BYTES + SLOT_BYTES) * pieces)
    return text.split(separator) if separator else list(text)


def _join(meter: Meter, array: list[Value], separator: str) -> str:
    length = sum(map(len, _elements("join", "strings", array, _STRING, meter)))
    is_ascii = separator.isascii() and all(map(str.isascii, array))
    meter.allocate(text_bytes(length + len(separator) * max(len(array) - 1, 0), is_ascii))
    return separator.join(array)


def _number(_: Meter, value: Number | str) -> Number:
    if not isinstance(value, str):
        return value
    if (number := numbers.read(value.strip(_BLANK))) is None:
        raise Fault("type", f"{quoted(value)} is not a number")
    return number


def _string(meter: Meter, value: Number | str | None) -> str:
    if isinstance(value, str):
        return value
    if value is None or isinstance(value, bool):
        return {None: "null", True: "true", False: "false"}[value]
    text = numbers.write(value)
    meter.allocate(text_bytes(len(text), is_ascii=True))
    return text


def _parse_json(meter: Meter, text: str) -> Value:
    meter.allocate(text_bytes(len(text), text.isascii()) + OBJECT_BYTES * sum(map(text.count, ",:[{")))
    try:
        return parse(text.removeprefix("\N{BYTE ORDER MARK}"), _DEEPEST_JSON)
    except Invalid as error:
        raise Fault("type", f"parseJson: the text is {error}") from None


def _of_times(name: str, run: Callable[..., Value], *accepts: frozenset[type], optional: int = 0) -> Function:
    def metered(meter: Meter, *arguments: Value) -> Value:
        meter.step(_STEPS_FOR_A_TIME)
        meter.allocate(2 * OBJECT_BYTES)
        try:
            return run(*arguments)
        except ValueError as error:
            raise Fault("type", f"{name}: {error}") from None

    return Function(name, metered, accepts, variadic=False, optional=optional)


def _function(
    name: str, run: Callable[..., Value], *accepts: frozenset[type], variadic: bool = False
) -> Function:
    return Function(name, run, accepts, variadic)


_NUMBER: Final[frozenset[type]] = NUMBER_TYPES
_STRING: Final[frozenset[type]] = frozenset({str})
_ARRAY: Final[frozenset[type]] = frozenset({list})
_OBJECT: Final[frozenset[type]] = frozenset({dict})

BUILT_INS: Final = {
    function.name: function
    for function in (
        _function("length", lambda _, value: len(value), _STRING | _ARRAY | _OBJECT),
        _function("abs", lambda _, number: abs(numbers.double(number)), _NUMBER),
        _function("min", lambda _, *candidates: min(candidates), _NUMBER, variadic=True),
        _function("max", lambda _, *candidates: max(candidates), _NUMBER, variadic=True),
        _function("sum", _sum, _ARRAY),
        _function("round", _whole(_half_away_from_zero), _NUMBER),
        _function("floor", _whole(math.floor), _NUMBER),
        _function("ceil", _whole(math.ceil), _NUMBER),
        _function("startsWith", lambda _, text, part: text.startswith(part), _STRING, _STRING),
        _function("endsWith", lambda _, text, part: text.endswith(part), _STRING, _STRING),
        _function("includes", lambda _, text, part: part in text, _STRING, _STRING),
        _function("lower", _lower, _STRING),
        _function("upper", _upper, _STRING),
        _function("trim", _trim, _STRING),
        _function("split", _split, _STRING, _STRING),
        _function("join", _join, _ARRAY, _STRING),
        _function("number", _number, _NUMBER | _STRING),
        _function("string", _string, _STRING | _NUMBER | {bool, type(None)}),
        _function("keys", lambda meter, members: sorted_keys(members, meter), _OBJECT),
        _function(
            "values", lambda meter, members: [members[k] for k in sorted_keys(members, meter)], _OBJECT
        ),
    )
}

ONLY_CALLED: Final = {
    function.name: function
    for function in (
        _function("parseJson", _parse_json, _STRING),
        _of_times("parseTime", times.parse_time, _STRING | _NUMBER),
        _of_times("formatTime", times.format_time, _STRING | _NUMBER, _STRING, optional=1),
        _of_times("shiftTime", times.shift_time, _STRING | _NUMBER, _STRING | _NUMBER, _STRING, optional=1),
    )
}
"""Outside a call these names mean inputs, as they do in scripts that users have stored."""
