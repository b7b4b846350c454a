"""Compiled code: what can be called, its frames, and the context that gives each name its place in one."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Final, NamedTuple, TypeAlias, TypeVar

from argyll.model.definitions.scripts import ScriptError
from argyll.scripts.ale.elements import indexed, key_of, member, part
from argyll.scripts.ale.reader import Form, Name, Parens
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import ABSENT, Function, Keyword, Value, expected, kind
from argyll.scripts.language import OBJECT_BYTES, SLOT_BYTES, PlacedError, brief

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

MAX_NESTING: Final = 128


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


@dataclass
class Layout:
    """The frame of one function. No form runs twice in one call, so each binding has a slot of its own."""

    level: int = 0
    size: int = FIRST_SLOT
    steps: int = 1


@dataclass
class Scope:
    layout: Layout = field(default_factory=Layout)
    outer: "Scope | None" = None
    recursive: bool = False
    """Its names are in sight before they have values."""
    slots: dict[str, int] = field(default_factory=dict)
    read_slots: set[int] = field(default_factory=set)

    def block(self, *, recursive: bool = False) -> "Scope":
        return Scope(self.layout, self, recursive)

    def function(self) -> "Scope":
        return Scope(Layout(self.layout.level + 1), self)

    def bind(self, name: str) -> int:
        slot = self.slots[name] = self.layout.size
        self.layout.size += 1
        return slot

    def blank_slots(self) -> tuple[Value, ...]:
        """What follows the parameters in a new frame of this function."""
        return (ABSENT,) * (self.layout.size - FIRST_SLOT - len(self.slots))

    def owner(self, name: str) -> "Scope | None":
        scope: Scope | None = self
        while scope and name not in scope.slots:
            scope = scope.outer
        return scope

    def reader(self, name: Name) -> Code | None:
        """Code that reads a local name, or None if there is no such name."""
        owner = self.owner(name.text)
        if owner is None:
            return None
        slot = owner.slots[name.text]
        owner.read_slots.add(slot)
        read = _slot_reader(self.layout.level - owner.layout.level, slot)
        return _once_set(read, name) if owner.recursive else read


def _slot_reader(levels_out: int, slot: int) -> Code:
    if levels_out == 0:
        return itemgetter(slot)
    if levels_out == 1:
        return lambda frame: frame[OUTER][slot]

    def read(frame: Frame) -> Value:
        for _ in range(levels_out):
            frame = frame[OUTER]
        return frame[slot]

    return read


def _once_set(read: Code, name: Name) -> Code:
    def checked(frame: Frame) -> Value:
        value = read(frame)
        if value is ABSENT:
            raise PlacedError(name.at, f"{brief(name.text)!r} is used before it has a value")
        return value

    return checked


@dataclass(frozen=True)
class Context:
    compile_form: Callable[[Form, "Context"], Code]
    scope: Scope
    tail: bool = False
    """The form's value is its function's result, so it may hand back a TailCall."""
    depth: int = 0

    def within(self, scope: Scope) -> "Context":
        return Context(self.compile_form, scope, self.tail, self.depth)

    def function(self) -> "Context":
        return Context(self.compile_form, self.scope.function(), True, self.depth)

    def deeper(self, form: Form, *, tail: bool = False) -> "Context":
        if self.depth >= MAX_NESTING:
            raise PlacedError(form.at, f"the script is nested deeper than {MAX_NESTING} levels")
        self.scope.layout.steps += 1
        return Context(self.compile_form, self.scope, tail, self.depth + 1)

    def value(self, form: Form) -> Code:
        """For a part whose value the enclosing form goes on to use."""
        return self.compile_form(form, self.deeper(form))

    def result(self, form: Form) -> Code:
        """For a part whose value is the enclosing form's own."""
        return self.compile_form(form, self.deeper(form, tail=self.tail))

    def body(self, forms: Sequence[Form]) -> Code:
        if not forms:
            return constant(None)
        leading = [self.value(form) for form in forms[:-1]]
        last = self.result(forms[-1])

        def in_order(frame: Frame) -> Value:
            for code in leading:
                code(frame)
            return last(frame)

        return in_order if leading else last


SpecialForm: TypeAlias = Callable[[Parens, Context], Code]


def constant(value: Value) -> Code:
    return lambda frame: value


def malformed(form: Form, usage: str) -> PlacedError:
    return PlacedError(form.at, f"expected {usage}")
