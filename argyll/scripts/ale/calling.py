"""Functions, and the other values that can be called."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, NamedTuple, TypeAlias, TypeVar

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.elements import indexed, key_of, member, part
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Function, Keyword, Value, expected, kind
from argyll.scripts.budget import OBJECT_BYTES, SLOT_BYTES

Frame: TypeAlias = list[Value]
"""One call of a function: the run, the frame in which the function was made, then a slot for each name."""

RUN: Final = 0
OUTER: Final = 1
FIRST_SLOT: Final = 2

Code: TypeAlias = Callable[[Frame], Value]

FUNCTION_BYTES: Final = 256

F = TypeVar("F", bound=Callable[..., Value])

BUILTINS: Final[dict[str, Value]] = {"true": True, "false": False, "null": None}
"""The names that every script starts with. `library` enters the functions."""


class Arity(NamedTuple):
    least: int
    most: int | None

    def takes(self, count: int) -> bool:
        return self.least <= count and (self.most is None or count <= self.most)

    def __str__(self) -> str:
        if self.most is None:
            return f"at least {self.least}"
        return str(self.least) if self.least == self.most else f"{self.least} to {self.most}"


def miscounted(name: str, wanted: object, count: int) -> str:
    return f"wrong number of arguments: {name} takes {wanted}, got {count}"


@dataclass(slots=True, eq=False)
class Builtin(Function):
    name: str
    arity: Arity
    apply: Callable[..., Value]
    """Takes the run, then the arguments."""


def builtin(*names: str) -> Callable[[F], F]:
    """Enters a function under these names. Its parameters after the run give its arity."""

    def enter(function: F) -> F:
        parameters = inspect.getfullargspec(function)
        most = len(parameters.args) - 1
        arity = Arity(most - len(parameters.defaults or ()), None if parameters.varargs else most)
        BUILTINS.update({name: Builtin(name, arity, function) for name in names})
        return function

    return enter


@dataclass(slots=True)
class Clause:
    """One parameter list of a lambda, with its body."""

    arity: Arity
    body: Code
    blank_slots: tuple[Value, ...]
    steps: int


@dataclass(slots=True)
class TailCall:
    """A call that is left to the caller's caller, so that a loop takes no stack."""

    body: Code
    frame: Frame


@dataclass(slots=True, eq=False)
class Closure(Function):
    clauses: list[Clause]
    outer: Frame

    def enter(self, run: Run, arguments: Sequence[Value]) -> TailCall:
        count = len(arguments)
        for clause in self.clauses:
            least, most = clause.arity
            if count == most:
                run.step(clause.steps + len(self.clauses))
                return TailCall(clause.body, [run, self.outer, *arguments, *clause.blank_slots])
            if most is None and count >= least:
                run.step(clause.steps + len(self.clauses))
                run.allocate(OBJECT_BYTES + SLOT_BYTES * count)
                more = tuple(arguments[least:])
                return TailCall(clause.body, [run, self.outer, *arguments[:least], more, *clause.blank_slots])
        wanted = " or ".join(str(clause.arity) for clause in self.clauses)
        raise ScriptError(miscounted("the function", wanted, count))


def call(run: Run, callee: Value, arguments: Sequence[Value]) -> Value:
    if type(callee) is Closure:
        result: Value = callee.enter(run, arguments)
        while type(result) is TailCall:
            result = result.body(result.frame)
        return result
    run.step(1 + len(arguments))
    if type(callee) is Keyword and len(arguments) == 1:
        return member(run, arguments[0], callee.name, None)
    if type(callee) is not Builtin:
        return _call_data(run, callee, arguments)
    if not callee.arity.takes(len(arguments)):
        raise ScriptError(miscounted(callee.name, callee.arity, len(arguments)))
    return callee.apply(run, *arguments)


def derived(run: Run, apply: Callable[..., Value], held: int) -> Builtin:
    """A function of any number of arguments, made at run time from `held` other values."""
    run.allocate(FUNCTION_BYTES + SLOT_BYTES * held)
    return Builtin("the function", Arity(0, None), apply)


def position(value: Value) -> int:
    if type(value) is not int:
        raise expected("an integer position", value)
    return value


def _call_data(run: Run, callee: Value, arguments: Sequence[Value]) -> Value:
    if not (callee is None or type(callee) is int or isinstance(callee, Keyword | dict | str | tuple)):
        raise expected("a function", callee)
    if len(arguments) not in (1, 2):
        raise ScriptError(miscounted(kind(callee), Arity(1, 2), len(arguments)))
    subject, default = arguments[0], arguments[1] if len(arguments) == 2 else None
    if type(callee) is Keyword:
        return member(run, subject, key_of(run, callee), default)
    if isinstance(callee, dict):
        return member(run, callee, key_of(run, subject), default)
    if type(callee) is int:
        items = indexed(subject)
        return items[callee] if 0 <= callee < len(items) else default
    return _slice(run, callee, arguments)


def _slice(run: Run, sequence: Value, bounds: Sequence[Value]) -> Value:
    length = len(indexed(sequence))
    start, stop = position(bounds[0]), position(bounds[1]) if len(bounds) == 2 else length
    if not 0 <= start <= stop <= length:
        raise ScriptError(f"the slice is out of range for a length of {length}")
    return part(run, sequence, slice(start, stop))
