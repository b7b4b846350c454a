"""What a form is compiled in, and how a special form compiles its parts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final, TypeAlias

from argyll.scripts.ale.calling import Code, Frame
from argyll.scripts.ale.reader import Form, Parens
from argyll.scripts.ale.scope import Scope
from argyll.scripts.ale.values import Value
from argyll.scripts.language import PlacedError

MAX_NESTING: Final = 128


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
