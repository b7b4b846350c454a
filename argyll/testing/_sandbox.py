"""A client whose engine is in the same process."""

import math
from bisect import insort
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from typing import Any, Unpack, cast

from argyll.core.kinds import kind_of
from argyll.model.calls.attempts import Action, Result
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.steps import Step
from argyll.model.errors import NotFound
from argyll.model.events import flow_key
from argyll.model.flows.effects import Attempt
from argyll.model.flows.state import FlowStatus
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.sdk import Batch, Client, EngineError, Event, Flow, Service, StillActive
from argyll.sdk._client.batches import Batches, is_over
from argyll.sdk._client.bodies import Goals, StartOptions, Values
from argyll.sdk._client.exchanges import Engine
from argyll.sdk._client.transports import IN_PROCESS, Transport
from argyll.sdk._options import Duration
from argyll.sdk._references import Reference, id_of
from argyll.store.memory.store import MemoryStore
from argyll.testing import _definitions, _outbox
from argyll.testing._definitions import Source
from argyll.testing._engine import MOST_ATTEMPTS, Endless, MemoryEngine, Worker
from argyll.testing._errors import Stuck, waits_of
from argyll.testing._loop import finished
from argyll.testing._services import Services
from argyll.testing._stubs import SentCall
from argyll.testing._transport import InProcess

_EPOCH = datetime.fromtimestamp(0, UTC)
_MILLISECOND = timedelta(milliseconds=1)
_SCRIPTS = Scripts(Policy().limits)  # shared, so that a script is compiled once for all tests
_NOT_GIVEN = object()
_MOST_TICKS = 1000  # while a Flow that is waited for has nothing due itself

_numbers = count(1)


class Sandbox(Client):
    """The engine's own rules and scripts, in memory. It takes Services, definitions, and paths to files.

    Each request runs all that it makes ready. The clock starts at `now`, and moves only in `advance`, `run`,
    `wait` and `follow`. Use it from one thread at a time.
    """

    _runs_schedules = True

    def __init__(self, *definitions: Source, now: datetime | None = None) -> None:
        own_url = f"sandbox://{next(_numbers)}"  # no network can be reached by this scheme
        store = MemoryStore(((now or datetime.now()).astimezone(UTC) - _EPOCH) // _MILLISECOND)
        self._memory = MemoryEngine(store, _SCRIPTS, Policy(webhook_base_url=own_url, jitter=False))
        self._services = Services(self._memory)
        self._planned: list[tuple[int, Callable[[], object]]] = []  # by `at`, in order of time
        self._worker = Worker(self._memory, self._deliver, self._services.can_answer)
        self._in_process = IN_PROCESS[own_url] = InProcess(self._memory, self._after_request)
        super().__init__(_definitions.NOWHERE, token="")
        if definitions:
            self._services.add(_definitions.load(self, definitions))

    @property
    def calls(self) -> list[SentCall]:
        """Every attempt so far, in order."""
        return self._services.calls

    @property
    def now(self) -> datetime:
        return _EPOCH + self._memory.store.clock * _MILLISECOND

    def stub(self, step_id: Reference, *answers: object, undo: object = _NOT_GIVEN) -> None:
        """Answers a Step's calls with outputs, an exception, a `Response`, or a function that gives one.

        Several answers are given in turn, and the last is repeated. `undo` is the same for the Step's
        compensation: one answer, or a list.
        """
        step_id = str(id_of(step_id))
        try:
            step = cast(Step, self._memory.catalog.current().get(Kind.STEP, step_id))
        except NotFound as refusal:
            raise EngineError(str(refusal), refusal.status) from None
        if not kind_of(step).makes_calls:
            raise TypeError(f"{step_id!r} is a {step.type} Step, which makes no call and so takes no stub")
        if undo is not _NOT_GIVEN:
            self._services.stub(step_id, Action.COMPENSATE, undo if isinstance(undo, list) else [undo])
        if answers or undo is _NOT_GIVEN:
            self._services.stub(step_id, Action.INVOKE, answers)

    def drain(self, connection: Any, trigger: str | None = None) -> int:
        """Reads an outbox as the workers would, commits the connection, and returns how many rows it took.

        `trigger` is needed only if several Triggers have an outbox. With none, a row that fails raises.
        """
        try:
            return _outbox.drain(self._memory, connection, trigger)
        finally:
            self._after_request()

    def at(self, seconds: Duration, function: Callable[[], object]) -> None:
        """Calls the function once the clock has moved this far from now, after all else that is due then."""
        insort(self._planned, (self._after(_as_timedelta(seconds)), function), key=lambda each: each[0])

    def advance(self, seconds: Duration = 0, **units: float) -> None:
        """Moves the clock, and runs what falls due at its own time. `units` are those of a `timedelta`."""
        end = self._after(_as_timedelta(seconds) + timedelta(**units))
        self._after_request()
        while self._move_clock(end):
            self._worker.forget_retries()  # this much time has an end, however many retries fit in it

    def run(
        self,
        goals: Goals,
        inputs: Values | None = None,
        *,
        timeout: Duration | None = None,
        **options: Unpack[StartOptions],
    ) -> Flow:
        """Starts a Flow, and moves the clock until it has deactivated."""
        return self.wait(self.start(goals, inputs, **options), timeout=timeout)

    def wait(self, flow_id: str, *, timeout: Duration | None = None, deactivated: bool = True) -> Flow:
        """Moves the clock as far as the Flow needs, or by `timeout`. Raises Stuck if no time would do."""
        self.status(flow_id)

        def has_outcome() -> bool:
            return self._memory.reading.outcome(flow_id).status is not FlowStatus.ACTIVE

        self._pass_time(flow_id, (lambda: self._is_over(flow_id)) if deactivated else has_outcome, timeout)
        return self.state(flow_id)

    def follow(self, flow_id: str, *, first: int = 0) -> Iterator[Event]:
        """Moves the clock whenever the next event is asked for and has yet to happen."""

        def has_news() -> bool:
            return bool(self.events(flow_id, first=first, limit=1)) or self._is_over(flow_id)

        self._worker.forget_retries()
        while True:
            self._go_on(flow_id, has_news, math.inf)
            if not (events := self.events(flow_id, first=first)):
                return
            yield from events
            first = events[-1].sequence + 1

    def _use(self, engine: Engine, transport: Transport) -> None:
        super()._use(engine, transport)
        self.batches = _Batches(self)

    def _new_transport(self) -> Transport:
        return self._in_process

    def _runs_itself(self, steps: Mapping[str, Any]) -> bool:
        self._services.add([Service(*steps.values())])
        self._after_request()
        return True

    def _wait_for_batch(self, id: str, timeout: Duration | None) -> Batch:
        end = math.inf if timeout is None else self._after(_as_timedelta(timeout))
        self._after_request()
        while not is_over(batch := self.batches.get(id)):
            if batch.ended_at:
                break
            if not self._move_clock(end):
                return self.batches.get(id)
        for each in self.batches.flows(id):
            flow_id = (each.answer or {}).get("retried_by", each.flow_id)
            with suppress(StillActive):
                self._go_on(flow_id, partial(self._is_settled, id, flow_id), end)
        return self.batches.get(id)

    def _is_settled(self, batch_id: str, flow_id: str) -> bool:
        """Whether the batch has no more to wait for in this Flow."""
        if not (status := self._memory.store.status(flow_key(flow_id))):
            return True
        may_go_on = status is FlowStatus.ACTIVE or self._worker.has_due(flow_id)
        return not (may_go_on and self._memory.store.batches.outcomes(batch_id).active)

    def _is_over(self, flow_id: str) -> bool:
        return self._memory.store.status(flow_key(flow_id)) is not FlowStatus.ACTIVE

    def _pass_time(self, flow_id: str, is_done: Callable[[], bool], timeout: Duration | None = None) -> None:
        self._worker.forget_retries()
        self._go_on(flow_id, is_done, math.inf if timeout is None else self._after(_as_timedelta(timeout)))

    def _go_on(self, flow_id: str, is_done: Callable[[], bool], end: float) -> None:
        """Ticks never end, so they are no reason to go on, and nor for ever are the Flows that they start."""
        self._run_ready()
        ticks = 0
        while not is_done():
            if end == math.inf and (self._next_due() is None or ticks > _MOST_TICKS):
                raise Stuck(flow_id, waits_of(flow_id, self.state))
            tick = self._next_tick()
            if not self._move_clock(end):
                raise StillActive(flow_id)
            if tick != self._next_tick():
                ticks = 0 if self._planned or self._worker.has_due(flow_id) else ticks + 1

    def _move_clock(self, end: float) -> bool:
        """Goes to the next thing that is due, and runs it. If nothing is due by `end`, goes there: False."""
        if self._worker.is_busy:
            raise RuntimeError("a Step or a stub can't move the clock of the Sandbox that is calling it")
        store, tick = self._memory.store, self._next_tick()
        due_at = min((at for at in (self._next_due(), tick) if at is not None), default=None)
        if due_at is None or due_at > end:
            store.clock = int(end)
            return False
        store.clock = max(store.clock, due_at)
        self._run_ready()
        if self._runs_schedules and store.schedules.due(store.clock):
            self._memory.schedules.run_due()
            self._run_ready()
        while self._planned and self._planned[0][0] <= store.clock:
            finished(self._planned.pop(0)[1]())
        return True

    def _next_due(self) -> int | None:
        times = [self._worker.next_due(), *(at for at, _ in self._planned[:1])]
        return min((each for each in times if each is not None), default=None)

    def _next_tick(self) -> int | None:
        store = self._memory.store
        return store.schedules.next_tick(after=store.clock) if self._runs_schedules else None

    def _after(self, duration: timedelta) -> int:
        if duration < timedelta():
            raise ValueError("the clock can't go back")
        return self._memory.store.clock + duration // _MILLISECOND

    def _after_request(self) -> None:
        if not self._worker.is_busy:
            self._worker.forget_retries()
        self._run_ready()

    def _run_ready(self) -> None:
        try:
            self._worker.run_ready()
        except Endless as endless:
            step_id, error = endless.step_id, endless.error
            raise Stuck(endless.flow_id, f"{step_id} has failed {MOST_ATTEMPTS} times: {error}") from None

    def _deliver(self, attempt: Attempt) -> Result:
        return self._services.answer(attempt)

    def _copy_definitions(self, original: "Sandbox") -> None:
        """Quicker than reading and checking them again."""
        self._memory.store.catalog.set(original._memory.store.catalog.latest)
        self._services.add(original._services.served)


class _Batches(Batches[Transport]):
    def __init__(self, sandbox: Sandbox) -> None:
        super().__init__(sandbox._engine, sandbox._transport)
        self._sandbox = sandbox

    def wait(self, id: str, *, timeout: Duration | None = None) -> Batch:
        """Moves the clock as far as the batch needs, or by `timeout`. Raises Stuck if no time would do."""
        return self._sandbox._wait_for_batch(id, timeout)


def _as_timedelta(duration: Duration) -> timedelta:
    return duration if isinstance(duration, timedelta) else timedelta(seconds=duration)
