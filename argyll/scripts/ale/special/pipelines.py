"""Special forms that pass a value from one step to the next."""

from functools import partial
from typing import Final

from argyll.scripts.ale.calling import RUN, Code, Frame, call, derived
from argyll.scripts.ale.context import Context, SpecialForm, malformed
from argyll.scripts.ale.library import BUILTINS
from argyll.scripts.ale.reader import Form, Name, Parens
from argyll.scripts.ale.run import Run
from argyll.scripts.ale.values import Value

_PASSED: Final = "the value so far"
"""A name with blanks in it, which no script can write."""


def _inserted(value: Form, step: Form, last: bool) -> Form:
    if not isinstance(step, Parens) or not step.items:
        return Parens([step, value], step.at)
    head, *arguments = step.items
    return Parens([head, *arguments, value] if last else [head, value, *arguments], step.at)


def _parts(form: Parens) -> list[Form]:
    if len(form.items) < 2:
        raise malformed(form, "a value and the steps to pass it through")
    return form.items[1:]


def _thread(form: Parens, context: Context, *, last: bool) -> Code:
    value, *steps = _parts(form)
    for step in steps:
        value = _inserted(value, step, last)
    return context.result(value)


def _thread_until_null(form: Parens, context: Context, *, last: bool) -> Code:
    first, *steps = _parts(form)
    start = context.value(first)
    inner = context.within(context.scope.block())
    stages = [
        (inner.scope.bind(_PASSED), inner.value(_inserted(Name(_PASSED, step.at), step, last)))
        for step in steps
    ]

    def thread(frame: Frame) -> Value:
        value = start(frame)
        for slot, code in stages:
            if value is None:
                break
            frame[slot] = value
            value = code(frame)
        return value

    return thread


def _comp(form: Parens, context: Context) -> Code:
    parts = [context.value(item) for item in form.items[1:]]

    def comp(frame: Frame) -> Value:
        first, *others = [code(frame) for code in parts] or [BUILTINS["identity"]]

        def composed(run: Run, *arguments: Value) -> Value:
            value = call(run, first, arguments)
            for function in others:
                value = call(run, function, (value,))
            return value

        return derived(frame[RUN], composed, len(parts))

    return comp


FORMS: Final[dict[str, SpecialForm]] = {
    "->": partial(_thread, last=False),
    "->>": partial(_thread, last=True),
    "some->": partial(_thread_until_null, last=False),
    "some->>": partial(_thread_until_null, last=True),
    "comp": _comp,
}
