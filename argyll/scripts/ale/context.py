"""What a form is compiled in: where each name lives, and how a special form compiles its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Final, TypeAlias

from argyll.scripts.ale.calling import FIRST_SLOT, OUTER, Code, Frame
from argyll.scripts.ale.reader import Form, Name, Parens
from argyll.scripts.ale.values import ABSENT, Value
from argyll.scripts.language import PlacedError, brief

MAX_NESTING: Final = 128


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
