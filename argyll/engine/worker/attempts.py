"""Making the attempts that rounds have claimed, on the event loop."""

import logging
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from argyll.calls import Caller, EventLoop
from argyll.engine.metrics import Metrics
from argyll.engine.namespaces import Environ
from argyll.engine.worker.connected import ConnectedCalls, Report, Sent, refusal_for_rate
from argyll.model.calls.attempts import Accepted, Call, FailedAttempt, Response, Result, Success
from argyll.model.definitions.sensitive import MASK
from argyll.model.definitions.steps import Mode
from argyll.model.errors import Unavailable
from argyll.model.flows.effects import Attempt
from argyll.model.flows.holds import Place
from argyll.model.flows.messages import Renew
from argyll.model.operations.namespaces import Namespace

log = logging.getLogger(__name__)

_LOST_CLAIM_MS = 20_000  # a claim older than this has been through an outage, and is given back
_OUTCOMES = {Success: "succeeded", Accepted: "accepted", FailedAttempt: "failed"}


class Claimed(NamedTuple):
    flow: bytes
    attempt: Attempt
    decided_at: int


class Done(NamedTuple):
    """An attempt is no longer under way. With no report, there is nothing to record."""

    flow: bytes
    place: Place
    report: Report | None


class Sender(Protocol):
    def send(self, claimed: list[Claimed], tell: Callable[[Done], None]) -> None:
        """Returns at once, and later tells of each attempt exactly once."""

    def stop(self) -> None:
        """From now on it gives claims back."""


def instead_of_sending(claimed: Claimed, now: int) -> Report | None:
    """Renews a claim that has grown old. If it were given back, slow commits would let no call out."""
    attempt = claimed.attempt
    is_sync = attempt.call.http.mode is Mode.SYNC  # only then has its deadline a grace
    age = now - attempt.claimed_at
    if age <= (1000 if is_sync else min(max(attempt.timeout // 4, 50), 1000)):
        return None
    if age >= _LOST_CLAIM_MS:
        return attempt.ended(None)
    last_commit = now - claimed.decided_at  # the renewal's own may take as long
    return Renew(attempt.call.token, attempt.claim, now + last_commit)


class LoopSender:
    def __init__(
        self,
        loop: EventLoop,
        caller: Caller,
        connected: ConnectedCalls,
        metrics: Metrics,
        clock: Callable[[], int],
        environ: Environ,
        namespace: Namespace,
    ) -> None:
        self._where = f" namespace={namespace.id}" if namespace.number else ""
        self._environ = environ
        self._loop = loop
        self._caller = caller
        self._connected = connected
        self._metrics = metrics
        self._clock = clock
        self._stopping = False

    def send(self, claimed: list[Claimed], tell: Callable[[Done], None]) -> None:
        self._loop.start([self._make(each, tell) for each in claimed])

    def stop(self) -> None:
        self._stopping = True

    async def _make(self, claimed: Claimed, tell: Callable[[Done], None]) -> None:
        attempt, now = claimed.attempt, self._clock()
        report = None
        try:
            report = self._instead(claimed, now) or await self._call(claimed, now)
        finally:
            tell(Done(claimed.flow, attempt.place, report))

    def _instead(self, claimed: Claimed, now: int) -> Report | None:
        return claimed.attempt.ended(None) if self._stopping else instead_of_sending(claimed, now)

    async def _call(self, claimed: Claimed, sent_at: int) -> Report | None:
        attempt = claimed.attempt
        if attempt.call.headers or attempt.call.task:
            try:
                await self._environ.catch_up(
                    attempt.call.headers, attempt.call.task and attempt.call.task.broker
                )
            except Unavailable:
                return attempt.ended(None)
        if not attempt.call.connection:
            result = await self._caller.perform(attempt.call, attempt.timeout)
        elif isinstance(sent := await self._connected.make(attempt, partial(self._instead, claimed)), Sent):
            result, sent_at = sent
        else:
            return sent
        self._note(attempt, result, self._clock() - sent_at)
        # The deadline was set at the claim. It is moved only if the call went out noticeably later.
        if isinstance(result, Accepted) and abs(sent_at - attempt.claimed_at) <= max(
            attempt.timeout // 50, 20
        ):
            return None
        return attempt.ended(result, sent_at)

    def _note(self, attempt: Attempt, result: Result, ms: int) -> None:
        if isinstance(result, Response):  # its script has yet to run, so the status is all there is to go by
            result = Success({}) if 200 <= result.status < 300 else result.usual
        call, outcome = attempt.call, _OUTCOMES[type(result)]
        self._metrics.attempt(call.action, outcome, ms)
        if call.connection:
            self._metrics.connection_call(
                call.connection, "throttled" if refusal_for_rate(result) else outcome
            )
        error = f" error={_loggable(call, result)!r}" if isinstance(result, FailedAttempt) else ""
        if not (error or log.isEnabledFor(logging.DEBUG)):
            return
        log.log(
            logging.INFO if error else logging.DEBUG,
            "flow=%s step=%s action=%s attempt=%d %s in %d ms%s%s",
            *(call.flow_id, call.step_id, call.action, call.attempt, outcome, ms, self._where, error),
            extra={"flow_id": call.flow_id, "step_id": call.step_id}
            | ({"trace_id": call.trace.trace_id} if call.trace else {}),
        )


def _loggable(call: Call, failure: FailedAttempt) -> str:
    """A service may echo what an earlier call gave it, which only the transition can recognise."""
    if call.sensitive is None:
        return failure.error
    return f"HTTP {failure.status}: {MASK}" if failure.status else MASK
