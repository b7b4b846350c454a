"""Running one scenario under each fault that the guarantees allow, and telling what happened."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count, dropwhile, groupby

from argyll.model.calls.attempts import Accepted, Action, FailedAttempt
from argyll.model.definitions.steps import StepType
from argyll.model.flows.failures import Code
from argyll.sdk import Attention, Flow
from argyll.sdk._client.bodies import Goals, Values
from argyll.sdk._references import Reference
from argyll.testing._definitions import Source
from argyll.testing._errors import Stuck
from argyll.testing._faults import Fault, FaultySandbox, Happening, Kind, Target
from argyll.testing._loop import finished
from argyll.testing._sandbox import Sandbox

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

_log = logging.getLogger("argyll.testing")

_Possible = dict[Target, list[Kind]]


@dataclass(frozen=True)
class Rehearsal:
    """What `rehearse` returns when no run broke the check."""

    runs: int
    attention: list[str]
    """A line for each run that left work for a person."""
    unreached: list[str]
    """The Steps that no run called, because even the run with no fault failed before them."""

    def __str__(self) -> str:
        text = f"{self.runs} runs, and the check held in all."
        if self.attention:
            held = f"{self.runs} runs. The check held, apart from {len(self.attention)} left for a person:"
            text = "\n  ".join([held, *self.attention])
        if self.unreached:
            text += f"\nEven with no fault the Flow fails, and no run called {', '.join(self.unreached)}."
        return text


@dataclass(frozen=True)
class Run:
    faults: tuple[Fault, ...]
    happenings: Sequence[Happening]
    undo_names: Mapping[str, str]
    flow: Flow
    attention: Sequence[Attention]  # also that of its detached Flows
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
        entries = (f"{each.step_id} is {each.kind.replace('_', ' ')}" for each in self.attention)
        return ", ".join(dict.fromkeys(entries))

    def not_run(self) -> list[str]:
        """The Steps with calls that a failure kept from starting."""
        return [
            id
            for id, execution in self.flow.executions.items()
            if self.flow.status == "failed"
            and execution.code == Code.STOPPED
            and not execution.work_items
            and self.flow.plan.steps[id]["type"] not in (StepType.WAIT, StepType.SCRIPT)
        ]

    def story(self) -> str:
        lines = [f"  {number}. {line}" for number, line in enumerate(self._lines(), 1)]
        if len(lines) > _MOST_LINES:
            lines[_MOST_LINES // 2 : -_MOST_LINES // 2] = ["  ..."]
        return "\n".join([f"{self.headline()}:", *lines, *self._ending()])

    def _ending(self) -> Iterator[str]:
        if self.flow.status != "active":
            yield f"The Flow failed: {self.flow.error}" if self.flow.error else "The Flow completed."
        if self.attention:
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


def rehearse(
    definitions: Source,
    goals: Goals,
    inputs: Values | None = None,
    *,
    check: Callable[[Flow], object],
    reset: Callable[[], object] | None = None,
    setup: Callable[[Sandbox], object] | None = None,
    faults: int = 1,
    strict: bool = False,
    init: Values | None = None,
    space_id: Reference | None = None,
) -> Rehearsal:
    """Runs a Flow once for each thing that can happen to its calls, and `check`s each ending.

    Before each run, `reset` clears your own state, and `setup` gets the new Sandbox, to add stubs or send
    signals. Raises an AssertionError with the shortest story in which `check` returned false or raised.
    A run that ends with `attention` fails only with `strict`. With `faults=2`, pairs are tried too.
    """
    __tracebackhide__ = True
    if faults < 1:
        raise ValueError(f"faults must be 1 or more, not {faults}")
    original = Sandbox(definitions)

    def start(sandbox: Sandbox, flow_id: str) -> None:
        sandbox.start(goals, inputs, init=init, space_id=space_id, id=flow_id)

    scenario = _Scenario(original, original.now, start, check, reset, setup, count(1))
    runs, attention = 0, []
    unreached: list[str] = []
    for played in scenario.play_all(faults):
        if broken := [run for run in played if _is_broken(run, strict)]:
            shortest = min(broken, key=lambda run: run.length)
            raise AssertionError(shortest.story()) from shortest.cause
        if not runs:
            unreached = played[0].not_run()
            if unreached and not setup:
                _check_nothing_went_unanswered(played[0].flow, unreached)
        called = {each.target.step_id for run in played for each in run.happenings}
        unreached = [id for id in unreached if id not in called]
        runs += len(played)
        attention += [f"{run.headline()}: {run.left_for_a_person()}" for run in played if run.attention]
    rehearsal = Rehearsal(runs, attention, unreached)
    if attention or unreached:
        _log.warning("%s", rehearsal)
    return rehearsal


def _check_nothing_went_unanswered(flow: Flow, unreached: Sequence[str]) -> None:
    """Most checks hold for a Flow that always fails at its approval, so they would pass and prove little."""
    if flow.code == Code.EXPIRED:
        raise AssertionError(
            f"no run would call {', '.join(unreached)}: {flow.error}.\n"
            "Send the signal, with setup=lambda engine: engine.signal(name, key, values)."
            " To rehearse the silence, give a setup that sends none."
        )


def _is_broken(run: Run, strict: bool) -> bool:
    has_ended_with_attention = run.attention and not isinstance(run.cause, Stuck)
    return strict if has_ended_with_attention else run.problem is not None


@dataclass(frozen=True)
class _Scenario:
    original: Sandbox
    now: datetime
    start: Callable[[Sandbox, str], None]
    check: Callable[[Flow], object]
    reset: Callable[[], object] | None
    setup: Callable[[Sandbox], object] | None
    numbers: Iterator[int]

    def play_all(self, most_faults: int) -> Iterator[list[Run]]:
        """The runs with no fault, then those with one, and so on.

        One fault must bring a rollback about before another can strike it. So that a plain rehearsal of a
        Flow that completes tests its compensations too, the last runs repeat each of them once.
        """
        played = [self._play(())]
        usual = set(played[0][1])
        for _ in range(most_faults):
            yield [run for run, _ in played]
            played = [
                self._play(faults) for run, possible in played for faults in _with_one_more(run, possible)
            ]
        yield [run for run, _ in played]
        yield [
            self._play(faults)[0]
            for run, possible in played
            for faults in _with_one_more(run, possible)
            if _repeats_an_undo(faults[-1]) and faults[-1].target not in usual
        ]

    def _play(self, faults: tuple[Fault, ...]) -> tuple[Run, _Possible]:
        if self.reset:
            finished(self.reset())
        sandbox = FaultySandbox(self.original, self.now)
        if self.setup:
            finished(self.setup(sandbox))
        # As in production, no two Flows share a token: each run has its own id.
        sandbox.begin(flow_id := f"rehearsal-{next(self.numbers)}", faults)
        problem: str | None
        cause: BaseException | None
        try:
            self.start(sandbox, flow_id)
            sandbox.finish()
        except Stuck as stuck:
            if not faults:
                raise
            flow, problem, cause = sandbox.state(flow_id), f"It never ended: {stuck.reason}", stuck
        else:
            problem, cause = self._judge(flow := sandbox.state(flow_id))
        attention = [entry for each in sandbox.roots() for entry in sandbox.state(each).attention]
        run = Run(faults, sandbox.happenings, sandbox.undo_names(), flow, attention, problem, cause)
        return run, sandbox.possible

    def _judge(self, flow: Flow) -> tuple[str | None, BaseException | None]:
        """A check that only asserts returns None."""
        try:
            verdict = finished(self.check(flow))
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # what `pytest.fail` raises is no Exception
            said = f": {error}" if str(error) else "."
            return f"The check raised {type(error).__name__}{said}", error
        return (None if verdict is None or verdict else "The check returned false."), None


def _with_one_more(run: Run, possible: _Possible) -> Iterator[tuple[Fault, ...]]:
    """Only calls from the run's last fault on are tried, so each set of faults comes once."""
    last = run.faults[-1] if run.faults else None
    for target in dropwhile(lambda target: last and target != last.target, possible):
        for kind in possible[target]:
            # A call suffers one fault, and then perhaps a cancel. To refuse work that a lost answer has
            # hidden would break the service's side of the guarantees.
            is_struck = last and target == last.target
            if not is_struck or (kind is Kind.CANCEL and Kind.CANCEL not in dict(run.faults)):
                yield (*run.faults, Fault(kind, target))


def _repeats_an_undo(fault: Fault) -> bool:
    return fault.kind is Kind.REPEAT and fault.target.action is Action.COMPENSATE
