"""Closures for `let`, patterns and pipelines, which put values into the slots of a frame.

In a pipeline, each element passes through all the stages of a run before the next starts.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Final, NamedTuple, TypeAlias

from lark import Token

from argyll.model.values.json import MISSING
from argyll.scripts.argex.errors import UNPLACED, ExpressionError, placed, quoted
from argyll.scripts.argex.values import (
    ELEMENT_BYTES,
    METER,
    TYPE_NAMES,
    Code,
    Frame,
    Value,
    described,
    footprint,
    sorted_keys,
    wrong_type,
)
from argyll.scripts.language import OBJECT_BYTES, Meter

Bind: TypeAlias = Callable[[Frame, Value], None]

STREAMING: Final = frozenset({"map", "filter"})
"""The stages that pass elements on. Any other ends its run."""


class Part(NamedTuple):
    """One element or member that a pattern reads."""

    at: Token
    key: int | str
    default: Code | None
    bind: Bind


def variable(position: int) -> Bind:
    def bind(frame: Frame, value: Value) -> None:
        frame[position] = value

    return bind


def pattern(at: Token, shape: type[Value], parts: Sequence[Part]) -> Bind:
    def bind(frame: Frame, value: Value) -> None:
        if type(value) is not shape:
            message = f"the pattern needs {TYPE_NAMES[shape]}, not {described(value)}"
            raise ExpressionError("missing" if value is None or value is MISSING else "type", message, at)
        for where, key, default, bind_part in parts:
            try:
                part = value[key]
            except LookupError:
                part = MISSING
            if part is MISSING:
                if default is None:
                    wanted = f"member {quoted(key)}" if isinstance(key, str) else f"element {key}"
                    raise ExpressionError("missing", f"the pattern finds no {wanted}", where)
                part = default(frame)
            bind_part(frame, part)

    return bind


def let(bindings: Sequence[tuple[Bind, Code]], body: Code) -> Code:
    def run(frame: Frame) -> Value:
        for bind, value in bindings:
            bind(frame, value(frame))
        return body(frame)

    return run


class Stage(NamedTuple):
    word: str
    at: Token
    accumulator: Bind | None
    key: Bind | None
    value: Bind | None
    body: Code


class Run(NamedTuple):
    source: Code
    stages: Sequence[Stage]
    initial: Code | None = None
    """Only for a run that ends in `reduce`."""


def pipeline(run: Run, steps: int, slots: range, garbage_bytes: int) -> Code:
    """Each element costs `steps`. Memory is taken stock of whenever `garbage_bytes` more were allocated."""
    source, stages, initial = run
    at, ending = stages[0].at, stages[-1].word

    def evaluate(frame: Frame) -> Value:
        meter, collection = frame[METER], source(frame)
        try:
            before = meter.allocated
            meter.allocate(OBJECT_BYTES)
            result: Value = initial(frame) if initial else [] if ending in STREAMING else ending == "all"
            take_stock_at = meter.allocated + garbage_bytes
            reached = [0] * len(stages)
            for source_key, value in _entries(collection, at, meter):
                meter.step(steps)
                if meter.allocated > take_stock_at:
                    kept = _release_all_but(result, before, slots, frame)
                    take_stock_at = meter.allocated + max(garbage_bytes, kept)
                for position, (word, where, bind_result, bind_key, bind_value, body) in enumerate(stages):
                    if bind_result:
                        bind_result(frame, result)
                    if bind_key:
                        bind_key(frame, reached[position] if position else source_key)
                        reached[position] += 1
                    if bind_value:
                        bind_value(frame, value)
                    answer = body(frame)
                    if word == "map":
                        value = answer
                    elif word == "reduce":
                        result = answer
                        break
                    elif type(answer) is not bool:
                        raise placed(wrong_type(word, "a boolean from its body", answer), where)
                    elif word != "filter" and answer is not result:
                        return answer
                    elif word != "filter" or not answer:
                        break
                else:
                    meter.allocate(ELEMENT_BYTES)
                    result.append(value)
        except UNPLACED as error:
            raise placed(error, at) from None
        return result

    return evaluate


def _entries(collection: Value, word: str, meter: Meter) -> Iterable[tuple[int | str, Value]]:
    if type(collection) is list:
        return enumerate(collection)
    if type(collection) is dict:
        return ((key, collection[key]) for key in sorted_keys(collection, meter))
    raise wrong_type(word, "an array or an object", collection)


def _release_all_but(result: Value, before: int, slots: range, frame: Frame) -> int:
    """Between elements only the result so far is alive, so the meter gets the rest back.

    Otherwise an accumulator that is copied at each element would be charged for every copy.
    """
    meter = frame[METER]
    frame[slots.start : slots.stop] = [None] * len(slots)
    kept = footprint(result, meter.allocated - before, meter)
    meter.allocated = before + kept
    return kept
