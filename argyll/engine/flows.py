"""Starting and cancelling Flows, and callbacks. Each returns only once its change is committed.

Every start has a first try, which asks the store nothing before its commit: alone, in a batch, or on web's
loop. If that is refused or not written, `start_with_care` has the last word.
"""

import secrets
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from typing import NamedTuple, NoReturn, TypeVar

from argyll.calls.callbacks import Posted
from argyll.calls.redaction import Redactor
from argyll.core.flows import exclusive
from argyll.core.state import masking, roots
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.engine import transitions
from argyll.engine.catalog import CatalogService
from argyll.engine.commit.committer import KEYED, PLAIN, Group
from argyll.engine.connections import secrets_of
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.tracing import Tracing
from argyll.engine.transitions import Job, NoSuchFlow, Opened, Transitions
from argyll.engine.world import Hurry
from argyll.loops import TooSlow, at_once
from argyll.model.calls.attempts import Action, SensitiveInCall
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Conflict, Forbidden, Invalid, NotFound, Outage, Refusal, Stale
from argyll.model.events import flow_key
from argyll.model.flows.due import RESUME
from argyll.model.flows.effects import Effects
from argyll.model.flows.leases import BeatAnswer, Progress
from argyll.model.flows.messages import Callback, Cancel, Due, Message, Reveal
from argyll.model.flows.state import FlowStatus
from argyll.model.values.traces import TraceContext
from argyll.model.waiting.exclusive import OnConflict
from argyll.schemas.requests import Start
from argyll.store.interface import Store

T = TypeVar("T")

_STEPS_AT_ONCE = 100
_STARTS_IN_A_COMMIT = 100
_BATCH_SECONDS = 10
_NOT_TRIED = Outage("the engine could not get to this start; send it again")


def _too_slow(*_: object) -> NoReturn:
    raise TooSlow


_NO_SCRIPTS = Hurry(_too_slow, seconds=0.05)


def new_flow_id(key: str | None = None) -> str:
    """An idempotency key fixes it, in every release, so that a repeated start names the same Flow."""
    if not key:
        return str(uuid.uuid4())
    return str(uuid.UUID(bytes=sha256(key.encode(errors="surrogatepass")).digest()[:16], version=4))


def random_seed(flow_id: str) -> str:
    return secrets.token_hex(16)


class Flows:
    """`seed` makes a new Flow's secret. Only a run that must repeat exactly gives a predictable one."""

    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        plans: Plans,
        transitions: Transitions,
        tracing: Tracing,
        seed: Callable[[str], str] = random_seed,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._plans = plans
        self._transitions = transitions
        self._tracing = tracing
        self._seed = seed

    def start(self, flow_id: str | None, request: FlowRequest, caller: TraceContext | None = None) -> str:
        """Starts a Flow and returns its id. The same id with the same request again does nothing."""
        flow_id = flow_id or new_flow_id()
        self.start_as(flow_id, request, caller)
        return flow_id

    def start_as(
        self, flow_id: str, request: FlowRequest, caller: TraceContext | None = None
    ) -> FlowStatus | None:
        """The status that the Flow has once it has begun, or None if this start is a repeat."""
        with suppress(Invalid, NotFound):
            if (job := self._first_try(flow_id, request, caller)) and (status := self._create(job)):
                return status
        return self.start_with_care(flow_id, request, caller)

    def start_with_care(
        self, flow_id: str, request: FlowRequest, caller: TraceContext | None
    ) -> FlowStatus | None:
        """As `start_as`, but assumes nothing. It is for a start whose first try was not written."""
        while True:
            # The queues are read first, so that a repeat which has only just been stored is not rejected.
            rejects = request.on_conflict is OnConflict.REJECT
            ahead = rejects and exclusive.ahead_of(flow_id, self._store.first_in_queues(request.exclusive))
            if (is_repeat := self._is_repeat(flow_id, request)) is not None:
                break
            if ahead:
                raise Conflict(f"the exclusive key {ahead.key!r} is taken by flow {ahead.flow_id!r}")
            if status := self._create(self._job(flow_id, request, self._catalog.current(), caller)):
                return status
        if not is_repeat:
            raise Conflict(roots.started_otherwise(flow_id))
        return None

    def decide_at_once(self, flow_id: str, request: FlowRequest, caller: TraceContext | None) -> Job | None:
        """For an event loop: a start that can share a commit, or None if it needs more."""
        with suppress(TooSlow), at_once():
            if job := self._first_try(flow_id, request, caller):
                self._transitions.load([job])
            if job and job.opened and _begins_quickly(job.opened.flow.graph):
                self._transitions.decide(job, _NO_SCRIPTS)
                if job.change and Group.of(job.change) == (KEYED if request.exclusive else PLAIN):
                    return job
        return None

    def status_of(self, job: Job) -> FlowStatus | None:
        """Of a first try that has been through `write`. After None, use `start_with_care`."""
        self._transitions.settle(job)
        error, job.error = job.error, None  # its traceback refers to the job
        if error and not isinstance(error, Stale | Invalid | NotFound):
            raise error
        assert job.start
        return None if error else job.start.new.head.status

    def start_many(
        self, starts: Sequence[Start | Refusal], caller: TraceContext | None, key: str | None = None
    ) -> list[str | Refusal]:
        """The id of each Flow, or why it was refused. It is as if they were started one by one."""
        results: list[str | Refusal] = [each if isinstance(each, Refusal) else _NOT_TRIED for each in starts]
        wanted = [
            _Placed(place, each.flow_id or new_flow_id(key and f"{key}\n{place}"), each.request)
            for place, each in enumerate(starts)
            if isinstance(each, Start)
        ]
        deadline = time.monotonic() + _BATCH_SECONDS
        for independent in _independent(wanted):
            for place, result in self._start_together(independent, caller, deadline):
                results[place] = result
            if any(isinstance(results[each.place], Outage) for each in independent):
                break  # or a later start could get ahead of it in the queue of a key
        return results

    def _start_together(
        self, starts: list["_Placed"], caller: TraceContext | None, deadline: float
    ) -> Iterator[tuple[int, str | Refusal]]:
        jobs: dict[int, Job] = {}
        for place, flow_id, request in starts:
            try:
                if time.monotonic() < deadline and (job := self._first_try(flow_id, request, caller)):
                    jobs[place] = job
                    self._transitions.load([job])
                    self._transitions.decide(job)
            except Outage:
                return
        for together in self._transitions.by_group(list(jobs.values())).values():
            self._transitions.write(together)
        for place, flow_id, request in starts:
            try:
                if place in jobs and self.status_of(jobs[place]):
                    yield place, flow_id
                elif time.monotonic() < deadline:
                    self.start_with_care(flow_id, request, caller)
                    yield place, flow_id
            except Refusal as refusal:
                if isinstance(refusal, Outage):
                    deadline = 0  # or each would wait for Postgres in turn
                yield place, refusal.with_traceback(None)

    def addressee(
        self, flow_id: str, step_id: str, token: str, signature: str | None, is_signed: bool
    ) -> Opened:
        """A callback's Flow. It refuses a wrong signature, for which it needs no body."""
        if not (stored := self._store.load_flow(flow_key(flow_id))):
            raise Invalid(str(unknown_flow(flow_id)))
        flow = self._plans.open(stored)
        if is_signed and not flow.has_signed(token, signature):
            if self._read(flow_id, lambda flow: flow.find_item(token)):
                raise Forbidden(
                    "the signature is missing or wrong: post to the webhook URL exactly as it was given"
                )
            raise Invalid(f"step {step_id!r} has no work item with the token {token!r}")
        return Opened(stored, flow)

    def callback(
        self, flow_id: str, step_id: str, token: str, action: Action, posted: Posted, to: Opened
    ) -> BeatAnswer | None:
        """Only progress has an answer. Raises Invalid if it names nothing that awaits it.

        `to` is from `addressee`.
        """
        # A service may echo its webhook URL and the Step's headers, which for a repeated undo are today's.
        steps = (to.flow.graph.steps.get(step_id), self._catalog.cached().steps.get(step_id))
        sensitive = self._sensitive_in(flow_id, token) if posted.problem else None
        redactor = Redactor(secrets_of(self._store, steps), posted.signature, sensitive)
        result = Progress(posted.within, posted.checkpoint) if posted.progress else posted.result(redactor)
        message = Callback(
            step_id, token, action, result, posted.signature, posted.late, posted.retry, posted.attempt
        )
        try:
            return self._apply(flow_id, message, None if to.stored.reserved_until else to).to_beat
        except NotFound as error:
            raise Invalid(str(error)) from None

    def cancel(self, flow_id: str, reason: str | None, abandon: bool = False, undo: bool = True) -> None:
        self._apply(flow_id, Cancel(reason, abandon, undo))

    def record_reveal(self, flow_id: str) -> None:
        self._apply(flow_id, Reveal())

    def _apply(self, flow_id: str, message: Message, kept: Opened | None = None) -> Effects:
        try:
            return self._transitions.finish(Job(flow_key(flow_id), [message], kept=kept))
        except NoSuchFlow:
            raise unknown_flow(flow_id) from None

    def _first_try(self, flow_id: str, request: FlowRequest, caller: TraceContext | None) -> Job | None:
        """Assuming a current catalog and a new id saves two queries. The commit checks both."""
        try:
            return self._job(flow_id, request, self._catalog.cached(), caller)
        except Outage:
            raise
        except Refusal:  # which may rest on an old catalog
            return None

    def _job(self, flow_id: str, request: FlowRequest, catalog: Catalog, caller: TraceContext | None) -> Job:
        plan = self._plans.to_start(request, catalog)
        new = roots.new(flow_id, request, plan, self._seed(flow_id), self._store.now())
        new.head.trace = self._tracing.begin(caller)
        return Job(flow_key(flow_id), [Due(RESUME)], start=transitions.Start(new, catalog.revision))

    def _create(self, job: Job) -> FlowStatus | None:
        """None if the id is taken, a key that must be free is not, or the catalog has changed."""
        assert job.start
        try:
            self._transitions.finish(job)
        except Stale:
            if job.opened:
                self._plans.forget(job.opened.flow.graph.plan)
            return None
        return job.start.new.head.status

    def _is_repeat(self, flow_id: str, request: FlowRequest) -> bool | None:
        """None if there is no such Flow."""
        return self._read(flow_id, lambda flow: roots.is_repeat(request, flow))

    def _sensitive_in(self, flow_id: str, token: str) -> SensitiveInCall | None:
        def find(flow: Flow) -> SensitiveInCall | None:
            item = flow.find_item(token) if flow.is_sensitive else None
            return masking.in_call(flow, item) if item else None

        return self._read(flow_id, find)

    def _read(self, flow_id: str, read: Callable[[Flow], T]) -> T | None:
        """Loads the Flow whole only if it changes while its records are being read."""
        try:
            stored = self._store.load_flow(flow_key(flow_id))
            return read(self._plans.open(stored)) if stored else None
        except Stale:
            stored = self._store.load_flow(flow_key(flow_id), whole=True)
            return read(self._plans.open(stored)) if stored else None


class _Placed(NamedTuple):
    place: int  # in its batch
    flow_id: str
    request: FlowRequest


def _independent(starts: list[_Placed]) -> Iterator[list[_Placed]]:
    """Cuts them wherever a start has the id, or an exclusive key, of one before it."""
    together: list[_Placed] = []
    taken: set[tuple[str, str]] = set()
    for start in starts:
        needs = {("id", start.flow_id), *(("key", key) for key in start.request.exclusive)}
        if needs & taken or len(together) == _STARTS_IN_A_COMMIT:
            yield together
            together, taken = [], set()
        together.append(start)
        taken |= needs
    yield together


@lru_cache(256)
def _begins_quickly(graph: Graph) -> bool:
    """The start of a fan-out can't stop half-way, and a few short lists can make thousands of items."""
    return len(graph.steps) <= _STEPS_AT_ONCE and not any(step.for_each for step in graph.steps.values())
