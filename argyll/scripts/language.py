"""What a script language provides, what one evaluation may spend, and what it may hand back."""

import math
import sys
import time
from collections.abc import Callable
from typing import Final, NamedTuple, TypeAlias

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.errors import Unavailable
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import Json, JsonObject, LongDecimal, Missing

SLOT_BYTES: Final = 8
"""One element of an array."""

MEMBER_BYTES: Final = 40
"""One member of an object."""

OBJECT_BYTES: Final = 64
"""An array, object or string with nothing in it."""

_STEPS_BETWEEN_CLOCK_READS: Final = 500
_BYTES_PER_STEP: Final = 128
_FLOAT_BYTES: Final = 16
_ESCAPE_BYTES: Final = 6
_UNWRITABLE_INTEGER: Final = 10**sys.int_info.default_max_str_digits

Program: TypeAlias = Callable[[JsonObject], Json | Missing]
"""Takes values for some or all of its site's names. Safe to call from many threads at once.

It ends within the limits, leaves its inputs as they were, and gives plain JSON of bounded size and
depth, or MISSING for no value. For a predicate or match it applies its language's idea of truth and
gives a bool. Whatever the script does wrong is a ScriptError that says where.
"""

Compiler: TypeAlias = Callable[[Site, Limits], Program]
"""Raises ScriptError, with line and column, for a script that does not compile."""

CONDITIONS = frozenset({Use.PREDICATE, Use.MATCH})
"""The uses that go by the language's idea of truth. `require` does not, since "no" may be true by that."""


class OverBudget(ScriptError):
    """A limit was passed. The language adds where, and must not let the script catch it."""


class Meter:
    """Counts the work and memory of one evaluation, on the thread that runs it.

    A step is a small, bounded piece of work, a microsecond or less. The clock is the thread's own CPU
    time, so that a busy machine fails no good script, and a short script never reads it.
    """

    __slots__ = ("_deadline", "_limits", "_steps", "allocated")

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._steps = 0
        self._deadline: float | None = None
        self.allocated = 0

    def step(self, count: int = 1) -> None:
        self._steps += count
        if self._steps > _STEPS_BETWEEN_CLOCK_READS:
            self._read_clock()

    def allocate(self, size: int) -> None:
        """Call before building a value of about `size` bytes. Filling them counts as work too."""
        self.allocated += size
        if self.allocated > self._limits.script_memory_bytes:
            raise OverBudget(out_of_memory(self._limits))
        self._steps += 1 + size // _BYTES_PER_STEP
        if self._steps > _STEPS_BETWEEN_CLOCK_READS:
            self._read_clock()

    def _read_clock(self) -> None:
        self._steps = 0
        now = time.thread_time()
        if self._deadline is None:
            self._deadline = now + self._limits.script_ms / 1000
        elif now > self._deadline:
            raise OverBudget(out_of_time(self._limits))


def out_of_time(limits: Limits) -> str:
    return f"the script ran past its time limit of {limits.script_ms} ms"


def out_of_memory(limits: Limits) -> str:
    return f"the script needs more than {memory_limit(limits)} of memory"


def memory_limit(limits: Limits) -> str:
    return f"{limits.script_memory_bytes / MIB:g} MiB"


def check_result(value: object, limits: Limits) -> None:
    """Raises ScriptError unless the value is plain JSON of bounded size and depth.

    A part that is shared counts each time it is reached, as it will when it is written out. The
    walk stops at the limit, so it is short for a cycle or a value that doubles at each level.
    """
    room = limits.script_memory_bytes
    level = [value]
    for depth in range(limits.json_depth + 1):
        below: list[object] = []
        for part in level:
            if type(part) is int:
                if part.bit_length() > 64:
                    room -= _digits(part)
            elif type(part) is str:
                plain = part.isascii() and part.isprintable()
                room -= len(part) if plain else len(part) * _ESCAPE_BYTES
            elif type(part) is float and math.isfinite(part):
                room -= _FLOAT_BYTES
            elif type(part) is LongDecimal:
                room -= len(part.text)
            elif type(part) is dict and depth < limits.json_depth:
                room -= OBJECT_BYTES + MEMBER_BYTES * len(part) + _key_bytes(part)
                below += part.values()
            elif type(part) is list and depth < limits.json_depth:
                room -= OBJECT_BYTES + SLOT_BYTES * len(part)
                below += part
            elif part is not None and type(part) is not bool:
                raise _refusal(part, limits)
            if room < 0:
                raise OverBudget(f"the result is larger than the limit of {memory_limit(limits)}")
        if not below:
            return
        level = below


def _key_bytes(members: dict[str, object]) -> int:
    try:
        keys = "".join(members)
    except TypeError:
        raise ScriptError("the result has an object key that is not a string") from None
    return len(keys) if keys.isascii() and keys.isprintable() else len(keys) * _ESCAPE_BYTES


def _digits(number: int) -> int:
    if abs(number) >= _UNWRITABLE_INTEGER:
        raise OverBudget("the result holds a number that is too large to write")
    return number.bit_length() // 3


def _refusal(part: object, limits: Limits) -> ScriptError:
    if type(part) in (dict, list):
        return OverBudget(f"the result is nested deeper than {limits.json_depth} levels")
    what = repr(part) if type(part) is float else f"a {type(part).__name__.lower()} value"
    return ScriptError(f"the result holds {what}, which has no JSON form")


class RunnerUnavailable(Unavailable):
    """The script could not be run through no fault of its own, so its transition must be tried again."""


class Place(NamedTuple):
    line: int
    column: int

    @classmethod
    def of(cls, text: str, offset: int) -> "Place":
        return cls(text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))


class PlacedError(ScriptError):
    """An error that says where in the script it arose."""

    def __init__(self, at: Place, problem: str) -> None:
        super().__init__(f"line {at.line}, column {at.column}: {problem}")


def error_at(text: str, offset: int, problem: str) -> PlacedError:
    return PlacedError(Place.of(text, offset), problem)


def brief(text: str, length: int = 60) -> str:
    """As much of a script's text or value as an error quotes."""
    return text if len(text) <= length else f"{text[:length]}..."
