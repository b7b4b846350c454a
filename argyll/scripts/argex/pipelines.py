"""Closures for pipelines. Each element passes through all the stages of a run before the next starts."""

from collections.abc import Iterable, Sequence
from typing import Final, NamedTuple

from lark import Token

from argyll.scripts.argex.bindings import Bind
from argyll.scripts.argex.errors import UNPLACED, placed
from argyll.scripts.argex.values import (
    ELEMENT_BYTES,
    METER,
    Code,
    Frame,
    Value,
    footprint,
    sorted_keys,
    wrong_type,
)
from argyll.scripts.budget import OBJECT_BYTES, Meter

STREAMING: Final = frozenset({"map", "filter"})
"""The stages that pass elements on. Any other ends its run."""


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
