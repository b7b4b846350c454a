"""Ale, a small Lisp with immutable data.

`reader` turns the text into forms, and `compiler` turns each form into a closure that takes a frame: a list
with a slot for each name. The special forms are in `special`, and the built-in functions in `library`.
Inputs become Ale's values only as far as the script reads them.

It runs in the caller's thread and nothing can interrupt it. So whatever loops or allocates must tell its
`Run`, which stops the script at its limits.
"""

import gc
from typing import Final

from argyll.model.definitions.scripts import ScriptError, Site, Use
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import Json, JsonObject
from argyll.scripts.ale.calling import RUN, Code, Context, Frame, Scope
from argyll.scripts.ale.compiler import compile_form
from argyll.scripts.ale.printing import result
from argyll.scripts.ale.reader import Form, read
from argyll.scripts.ale.run import FAULTS, Run, from_json, placed
from argyll.scripts.ale.values import ABSENT
from argyll.scripts.language import CONDITIONS, Place, PlacedError, Program

__all__ = ["compile_script"]

_MAPPINGS: Final = (Use.INPUT_MAPPING, Use.OUTPUT_MAPPING)
_WORTH_COLLECTING: Final = MIB


def compile_script(site: Site, limits: Limits) -> Program:
    forms = read(site.script.text)
    if not forms:
        raise PlacedError(Place(1, 1), "the script is empty")
    scope = _parameters(site)
    body = _compile(forms, scope)
    inputs = [(name, scope.slots[name]) for name in site.names if scope.slots[name] in scope.read_slots]
    blank = [ABSENT] * scope.layout.size
    is_condition, end = site.use in CONDITIONS, forms[-1].at

    def program(values: JsonObject) -> Json:
        frame: Frame = blank.copy()
        run = frame[RUN] = Run(limits)
        try:
            for name, slot in inputs:
                frame[slot] = from_json(run, values.get(name))
            value = body(frame)
            if is_condition:
                return value is not False and value is not None
            return result(run, value, limits)
        except FAULTS as fault:
            # The traceback holds all that the script built, and the error may be kept for long.
            message = str(placed(fault, end))
        finally:
            if run.allocated > _WORTH_COLLECTING:
                _release(frame)
        raise ScriptError(message)

    return program


def _release(frame: Frame) -> None:
    """A function and its frame can refer to each other, and the collector counts objects, not bytes."""
    frame.clear()
    gc.collect(1)


def _parameters(site: Site) -> Scope:
    scope = Scope()
    for name in site.names:
        scope.bind(name)
    if site.use in _MAPPINGS and site.names:
        scope.slots.setdefault("value", scope.slots[site.names[0]])
    return scope


def _compile(forms: list[Form], scope: Scope) -> Code:
    try:
        return Context(compile_form, scope).body(forms)
    except RecursionError as fault:
        raise placed(fault, forms[0].at) from None
