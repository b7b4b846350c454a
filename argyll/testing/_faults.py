"""What the guarantees allow to happen to a call, and a Sandbox in which it does."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from enum import Enum, auto
from http import HTTPStatus
from typing import NamedTuple

from argyll.core.items import backoff
from argyll.model.calls.attempts import Action, Call, FailedAttempt, Result
from argyll.model.definitions.steps import Step
from argyll.model.errors import Conflict
from argyll.model.events import flow_key
from argyll.model.flows.effects import Attempt
from argyll.model.flows.state import FlowStatus
from argyll.testing._engine import MOST_ATTEMPTS
from argyll.testing._sandbox import Sandbox

_NO_ANSWER = FailedAttempt("no answer came, in this rehearsal", unanswered=True, in_doubt=True)
_REFUSAL = FailedAttempt(
    "HTTP 422: refused in this rehearsal", HTTPStatus.UNPROCESSABLE_ENTITY.value, is_problem=True
)


class Kind(Enum):
    """Simplest first, which is how stories with as many faults are ranked."""

    REPEAT = auto()
    LOSE_ANSWER = auto()
    REFUSE = auto()
    CANCEL = auto()
    LOSE_EVERY_ANSWER = auto()
    LOSE_EVERY_CALL = auto()
    OVERTAKE = auto()


class Target(NamedTuple):
    """A call with all its attempts. Tokens differ from run to run, so a Step's items are numbered."""

    step_id: str
    item: int
    action: Action


class Fault(NamedTuple):
    kind: Kind
    target: Target


class Happening(NamedTuple):
    """An attempt, or a cancel. `kind` is what the rehearsal did to it."""

    target: Target
    result: Result | None  # None if the call did not reach the service
    kind: Kind | None = None
    is_extra: bool = False  # a copy or a delayed call, whose answer the engine never hears
    follow: int = 0  # which follow of the call it is, if any


class FaultySandbox(Sandbox):
    """Calls go as usual until `begin`."""

    _runs_schedules = False  # or a rehearsal would depend on the time of day

    def __init__(self, original: Sandbox, now: datetime) -> None:
        super().__init__(now=now)
        self._copy_definitions(original)
        self.happenings: list[Happening] = []
        self.possible: dict[Target, list[Kind]] = {}  # in the order of their first attempts
        self._flow_id = ""
        self._faults: Sequence[Fault] = ()
        self._items: dict[str, dict[str, int]] = defaultdict(dict)  # by Step and token
        self._delayed: dict[str, tuple[Target, Attempt]] = {}  # by token

    def begin(self, flow_id: str, faults: Sequence[Fault]) -> None:
        self._flow_id, self._faults = flow_id, faults

    def finish(self) -> None:
        """A success that is reported late is undone even after the Flow has deactivated."""
        store, ended = self._memory.store, set[bytes]()
        while flow_id := next((each for each in self.roots() if flow_key(each) not in ended), None):
            ended.add(flow_key(flow_id))
            self.wait(flow_id)
            self._pass_time(
                flow_id, lambda: all(store.flows[flow].root not in ended for flow, _ in store.due.rows)
            )

    def roots(self) -> list[str]:
        """The Flow that is rehearsed, and those that were detached from it or from one of them."""
        found = [self._flow_id]
        for head in self._memory.store.roots():
            if (head.start.started_by or "").partition(":")[0] in found:
                found.append(head.id)
        return found

    def _root_of(self, call: Call) -> str:
        """The Flow that a cancel just after this call is for."""
        root = call.flow_id.partition(":")[0]
        return root if root in self.roots() else self._flow_id

    def undo_names(self) -> dict[str, str]:
        return self._services.undo_names()

    def _deliver(self, attempt: Attempt) -> Result:
        if not self._flow_id:
            return super()._deliver(attempt)
        call = attempt.call
        items = self._items[call.step_id]
        target = Target(call.step_id, items.setdefault(call.token, len(items) + 1), call.action)
        step = self._memory.reading.flow(call.flow_id).graph.steps[call.step_id]
        if is_first := target not in self.possible:
            self.possible[target] = list(self._possible(step, call))
        kinds = {kind for kind, aim in self._faults if aim == target}
        result = self._attempt(attempt, target, kinds, is_first)
        never_fails = Kind.OVERTAKE in kinds and self._retries_without_end(step, call.action)
        if is_first and (Kind.CANCEL in kinds or never_fails):
            self._cancel(target, self._root_of(call))
        if call.action is Action.COMPENSATE and call.token in self._delayed:
            self._serve(*self._delayed.pop(call.token), Kind.OVERTAKE, is_extra=True)
        return result

    def _attempt(self, attempt: Attempt, target: Target, kinds: set[Kind], is_first: bool) -> Result:
        for kind in kinds & {Kind.REFUSE, Kind.LOSE_EVERY_CALL, Kind.OVERTAKE}:
            self.happenings.append(Happening(target, None, kind))
            if kind is Kind.OVERTAKE:
                self._delayed.setdefault(attempt.call.token, (target, attempt))
            return _REFUSAL if kind is Kind.REFUSE else _NO_ANSWER
        if Kind.LOSE_EVERY_ANSWER in kinds or (is_first and Kind.LOSE_ANSWER in kinds):
            with self._in_process.losing_callbacks():
                self._serve(target, attempt, Kind.LOSE_ANSWER)
            return _NO_ANSWER
        result = self._serve(target, attempt)
        if is_first and Kind.REPEAT in kinds:
            self._serve(target, attempt, Kind.REPEAT, is_extra=True)
        return result

    def _serve(
        self, target: Target, attempt: Attempt, kind: Kind | None = None, is_extra: bool = False
    ) -> Result:
        result = super()._deliver(attempt)
        follow = attempt.call.follow.count if attempt.call.follow else 0
        self.happenings.append(Happening(target, result, kind, is_extra, follow))
        return result

    def _cancel(self, target: Target, flow_id: str) -> None:
        with suppress(Conflict):  # the call's own callback has ended the Flow
            self._memory.flows.cancel(flow_id, None)
            self.happenings.append(Happening(target, None, Kind.CANCEL))

    def _possible(self, step: Step, call: Call) -> Iterator[Kind]:
        action = call.action
        yield from (Kind.REPEAT, Kind.LOSE_ANSWER, Kind.REFUSE)
        if self._memory.reading.outcome(self._root_of(call)).status is FlowStatus.ACTIVE:
            yield Kind.CANCEL
        if not self._retries_without_end(step, action):
            yield Kind.LOSE_EVERY_ANSWER
        # Only such a Step is asked to expect an undo of work that it has not done.
        if action is Action.INVOKE and step.undoes_doubt:
            if not self._retries_without_end(step, action):
                yield Kind.LOSE_EVERY_CALL
            yield Kind.OVERTAKE

    def _retries_without_end(self, step: Step, action: Action) -> bool:
        retries = backoff.settings_for(step.work, action).max_retries
        return retries is not None and not 0 <= retries < MOST_ATTEMPTS
