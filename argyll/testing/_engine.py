"""The engine's use cases on the memory store, and a worker that handles its due rows one call at a time."""

from collections import Counter, deque
from collections.abc import Callable, Collection, Sequence
from itertools import count

from argyll.engine.holds.gates import NO_ROOM, ROOM_FOR_ALL, Room, RunnerGate, common_gates
from argyll.engine.holds.queues import Claim, Queues
from argyll.engine.transitions import Job
from argyll.engine.use_cases import UseCases
from argyll.engine.world import EngineWorld
from argyll.model.audit import NO_ACT, acting
from argyll.model.calls.attempts import Result
from argyll.model.events import Notice, flow_key
from argyll.model.flows.due import Hint
from argyll.model.flows.effects import Attempt
from argyll.model.flows.holds import Hold, Place, Seat, Work
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.store.changes import Change
from argyll.store.memory.store import MemoryStore

MOST_ATTEMPTS = 1000

_CLAIMS_AT_ONCE = 64


class MemoryEngine(UseCases):
    """Nothing happens by itself, and nothing is left to chance or to the machine's clock."""

    store: MemoryStore

    def __init__(self, store: MemoryStore, scripts: Scripts, policy: Policy) -> None:
        self.salt = ""  # of every Flow's seed
        super().__init__(store, scripts, policy, self, seed=lambda flow_id: f"{self.salt}seed of {flow_id}")

    def world(self, claim: Claim | None) -> EngineWorld:
        world = super().world(claim)
        world.out_of_time = self.out_of_time  # type: ignore[method-assign]
        return world

    def out_of_time(self) -> bool:
        return False

    def committed(self, change: Change) -> None:
        """Nobody needs waking: whoever runs this engine reads the store's due rows."""
        self.metrics.observe(change.events, change.now - change.flow.head.created_at)

    def announce(self, notices: Sequence[Notice]) -> None:
        """No request waits."""


class Endless(Exception):
    """One Work Item has been tried so often that it will not end."""

    def __init__(self, flow_id: str, step_id: str, error: str | None) -> None:
        self.flow_id, self.step_id, self.error = flow_id, step_id, error


class _OwnRunner(RunnerGate):
    """Takes the work that the Sandbox can answer. Any other waits for a request to /engine/work."""

    def __init__(self, can_answer: Callable[[str], bool]) -> None:
        self._can_answer = can_answer

    def room(self, hold: Hold, queues: Collection[Hold]) -> Room:
        return ROOM_FOR_ALL if self._can_answer(hold.step_id) else NO_ROOM

    def take(self, hold: Hold, work: Work, place: Place) -> Hold | Seat:
        return Seat("sandbox") if self._can_answer(hold.step_id) else hold


class Worker:
    """`deliver` makes a call. If it raises, the same call is the first to be made next time."""

    def __init__(
        self,
        engine: MemoryEngine,
        deliver: Callable[[Attempt], Result],
        can_answer: Callable[[str], bool] = lambda _: False,
    ) -> None:
        self._engine = engine
        self._store = engine.store
        gates = common_gates(engine.store, engine.catalog, engine.pauses)
        self._queues = Queues(engine.store, [*gates, _OwnRunner(can_answer)])
        self._deliver = deliver
        self._claimed: deque[Attempt] = deque()
        self._claims = count()
        self._retries: Counter[str] = Counter()  # by idempotency key
        self.is_busy = False

    def run_ready(self) -> None:
        """Does all that needs no time to pass."""
        if self.is_busy:  # a Step has made a request, and the loop below will find what came of it
            return
        self.is_busy = True
        try:
            with acting(NO_ACT):  # a request that waits runs this, but a worker acts for nobody
                while (hints := self._ready()) or self._claimed or self._take_turns():
                    for hint in hints:
                        self._finish(Job(hint.flow, hints={hint.key: hint}))
                    if self._claimed:
                        self._call_next()
        finally:
            self.is_busy = False

    def next_due(self) -> int | None:
        times = [owed.at for owed, _ in self._store.due.rows.values() if not owed.hold]
        times += self._store.batches.due().values()
        return min([*times, *(hint.at for hint in self._store.runners.falling_silent())], default=None)

    def has_due(self, flow_id: str) -> bool:
        """Whether time alone will move the Flow, or another of its family."""
        flows, root = self._store.flows, self._store.flows[flow_key(flow_id)].root
        waiting = (flow for (flow, _), (owed, _) in self._store.due.rows.items() if not owed.hold)
        return any(flow in flows and flows[flow].root == root for flow in waiting)

    def forget_retries(self) -> None:
        """Retries count towards MOST_ATTEMPTS from here."""
        self._retries.clear()

    def _take_turns(self) -> bool:
        return bool(self._engine.triggers.fire_due() or self._engine.batches.run_due())

    def _ready(self) -> list[Hint]:
        due, now = self._store.due, self._store.clock
        self._queues.look_at(due.holds())
        hints = [*self._queues.release(now), *self._store.runners.silent(_CLAIMS_AT_ONCE)]
        for (flow, key), (owed, _) in due.rows.items():
            if owed.at <= now and not owed.hold:
                hints.append(owed.hint(flow, key))
        return sorted(hints, key=lambda hint: hint.at)

    def _call_next(self) -> None:
        attempt = self._claimed[0]
        call = attempt.call
        self._retries[call.idempotency_key] += call.attempt > 1
        if self._retries[call.idempotency_key] >= MOST_ATTEMPTS:
            item = self._engine.reading.flow(call.flow_id).item(call.token)
            raise Endless(call.flow_id, call.step_id, item.error)
        result = self._deliver(attempt)
        self._claimed.popleft()
        self._queues.free([attempt.place])
        self._finish(Job(flow_key(call.flow_id), [attempt.ended(result, self._store.clock)]))

    def _finish(self, job: Job) -> None:
        job.claim = Claim(f"claim-{next(self._claims)}", self._queues, _CLAIMS_AT_ONCE)
        self._claimed += self._engine.transitions.finish(job).attempts
