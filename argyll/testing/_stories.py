"""What happened in a rehearsal's runs, told in plain words."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from argyll.model.calls.attempts import Accepted, Action, FailedAttempt
from argyll.sdk import Flow
from argyll.testing._faults import Fault, Happening, Kind, Target

_HEADLINES = {
    Kind.REPEAT: "{} was called twice with one token",
    Kind.LOSE_ANSWER: "{} ran, but its answer was lost",
    Kind.REFUSE: "{} was refused",
    Kind.CANCEL: "the Flow was cancelled just after {} ran",
    Kind.LOSE_EVERY_ANSWER: "{} ran, but every answer was lost",
    Kind.LOSE_EVERY_CALL: "{} timed out without ever running, and was undone",
    Kind.OVERTAKE: "{} was so slow that its undo overtook it",
}
_NOT_SERVED = {
    Kind.REFUSE: "{} was refused, and did nothing",
    Kind.CANCEL: "the Flow was cancelled",
    Kind.LOSE_EVERY_CALL: "{} timed out, and never arrived",
    Kind.OVERTAKE: "{} timed out, still on its way",
}
_MOST_LINES = 20


@dataclass(frozen=True)
class Rehearsal:
    """What `rehearse` returns when no run broke the check."""

    runs: int
    attention: list[str]
    """A line for each run that left work for a person."""

    def __str__(self) -> str:
        if not self.attention:
            return f"{self.runs} runs, and the check held in all."
        held = f"{self.runs} runs. The check held, apart from {len(self.attention)} left for a person:"
        return "\n  ".join([held, *self.attention])


@dataclass(frozen=True)
class Run:
    faults: tuple[Fault, ...]
    happenings: Sequence[Happening]
    undo_names: Mapping[str, str]
    flow: Flow
    problem: str | None  # how the check failed, or why the Flow never ended
    cause: BaseException | None

    @property
    def length(self) -> tuple[int, list[int], int]:
        """The simplest fault names the bug best, even if the Flow goes on for longer after it."""
        return len(self.faults), [kind.value for kind, _ in self.faults], len(self.happenings)

    def headline(self) -> str:
        told = [_HEADLINES[kind].format(self._name(target)) for kind, target in self.faults]
        return ", and then ".join(told) or "with no fault at all"

    def left_for_a_person(self) -> str:
        entries = (f"{each.step_id} is {each.kind.replace('_', ' ')}" for each in self.flow.attention)
        return ", ".join(dict.fromkeys(entries))

    def story(self) -> str:
        lines = [f"  {number}. {line}" for number, line in enumerate(self._lines(), 1)]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["  ..."]
        return "\n".join([f"{self.headline()}:", *lines, *self._ending()])

    def _ending(self) -> Iterator[str]:
        if self.flow.status != "active":
            yield f"The Flow failed: {self.flow.error}" if self.flow.error else "The Flow completed."
        if self.flow.attention:
            yield f"It needs attention: {self.left_for_a_person()}."
        if self.problem:
            yield self.problem

    def _lines(self) -> list[str]:
        """Attempts that went alike share a line."""
        lines, served = [], set()
        for _, (first, *others) in groupby(self.happenings, lambda each: (self._text(each), each.is_extra)):
            text = self._text(first, is_repeat=first.target in served)
            if first.result is not None:
                served.add(first.target)
            lines.append(f"{text} ({1 + len(others)} times)" if others else text)
        return lines

    def _text(self, happening: Happening, is_repeat: bool = False) -> str:
        target, result, kind, _, follow = happening
        if kind and result is None:
            return _NOT_SERVED[kind].format(self._name(target))
        ran = f"made follow {follow}" if follow else "ran again with the same token" if is_repeat else "ran"
        text = f"{self._name(target)} {'arrived at last, and ran' if kind is Kind.OVERTAKE else ran}"
        if kind is Kind.LOSE_ANSWER:
            return f"{text}, but its answer was lost"
        if isinstance(result, FailedAttempt):
            return f"{text}: {result.error}"
        return f"{text}, to report by callback" if isinstance(result, Accepted) else text

    def _name(self, target: Target) -> str:
        items = Counter(step_id for step_id, _ in {each.target[:2] for each in self.happenings})
        name = f"item {target.item} of {target.step_id}" if items[target.step_id] > 1 else target.step_id
        if target.action is Action.INVOKE:
            return name
        function = self.undo_names.get(target.step_id)
        return f"{function} (the undo of {name})" if function else f"the undo of {name}"
