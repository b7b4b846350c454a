"""Which signal goes to which waiting item. Whoever works it out from the same rows gets the same pairs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from argyll.model.definitions.steps import Attribute, Collect, Step, ValueType
from argyll.model.values.decimals import is_digits
from argyll.model.values.json import JsonObject
from argyll.model.waiting.signals import KeptSignal, OpenWait, Pending

_ALSO_FITS: dict[str, str] = {ValueType.DECIMAL: ValueType.STRING, ValueType.NUMBER: ValueType.DECIMAL}


class Pairing(NamedTuple):
    wait: OpenWait
    signal: KeptSignal | None
    refused: list[tuple[KeptSignal, str]]  # those that it passed over, and why


def types_of(values: JsonObject) -> dict[str, str]:
    """Digits in a string count as a decimal."""
    given = {name: value for name, value in values.items() if value is not None}
    return {
        name: ValueType.DECIMAL if is_digits(each) else ValueType.of(each) for name, each in given.items()
    }


def types_wanted(step: Step) -> dict[str, str]:
    """An output with a mapping script may be made from anything."""
    typed = (
        each for each in step.item_outputs if step.item_type(each) is not ValueType.ANY and not each.transform
    )
    return {each.invocation_name: each.type for each in typed}


def types_of_inputs(inputs: Iterable[Attribute]) -> dict[str, str]:
    """Of those that a Step receives as they are declared."""
    plain = (each for each in inputs if each.collect in (Collect.FIRST, Collect.LAST) and not each.transform)
    return {each.invocation_name: each.type for each in plain if each.type is not ValueType.ANY}


def misfit(given: dict[str, str], wanted: dict[str, str]) -> str | None:
    wrong = (
        name
        for name in wanted
        if name in given and wanted[name] not in (given[name], _ALSO_FITS.get(given[name]))
    )
    as_sent = {name: ValueType.STRING if each == ValueType.DECIMAL else each for name, each in given.items()}
    return (
        "; ".join(f"{each!r} must be of type {wanted[each]}, not {as_sent[each]}" for each in wrong) or None
    )


def pair_off(pending: Pending) -> Iterator[Pairing]:
    """Each wait in turn takes the oldest signal that it can. It stops once the signals have run out."""
    unread, waits = iter(pending.signals), iter(pending.waits)
    free: list[KeptSignal] = []

    def candidates() -> Iterator[KeptSignal]:
        yield from list(free)
        for signal in unread:
            free.append(signal)
            yield signal

    while next(candidates(), None) and (wait := next(waits, None)):
        taken, refused = None, []
        for signal in candidates():
            if not (_is_for(signal, wait) and _overlap(signal, wait)):
                continue
            if not (problem := misfit(signal.types, wait.types)):
                free.remove(taken := signal)
                break
            refused.append((signal, problem))
        yield Pairing(wait, taken, refused)


def _is_for(signal: KeptSignal, wait: OpenWait) -> bool:
    """Only a signal with its token was checked against a wait's assignee when it was sent."""
    return signal.token == wait.token if signal.token else not wait.assignee


def _overlap(signal: KeptSignal, wait: OpenWait) -> bool:
    """Judged by when each was there, so that it makes no difference how late they are paired."""
    came_in_time = wait.until is None or signal.accepted_at <= wait.until
    came_too_early = signal.accepted_at < wait.sent_since or signal.id in wait.not_signals
    return came_in_time and not came_too_early and signal.expires_at > wait.since
