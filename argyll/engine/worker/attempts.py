"""What a worker does with a due row: claim, call and settle, or only decide."""

import logging
import os
import secrets
import socket
import time
from contextlib import suppress

from argyll.calls import Caller
from argyll.engine.engine import Engine
from argyll.engine.gates import Gates
from argyll.engine.transitions import NOBODY, Claimant, ClaimInDoubt, NoSuchFlow
from argyll.engine.worker.gates import HealthGate, ThreadGate
from argyll.engine.worker.polls import Polls
from argyll.model.calls import Accepted, Failure, Result, Success
from argyll.model.due import DueKey, Hint
from argyll.model.effects import Attempt
from argyll.model.errors import NewerFormat, Outage
from argyll.model.messages import Due, Ended, Message, Renew
from argyll.model.steps import Mode
from argyll.scripts.language import RunnerUnavailable
from argyll.store import due

log = logging.getLogger(__name__)

_MOST_CALLS = 100  # in one task; then the Flow takes its place in the queue again
_LOST_CLAIM_MS = 20_000  # a claim older than this has been through an outage, and is given back
_PAUSE_SECONDS = 0.2
_MOST_RUNNER_FAILURES = 25
_OUTCOMES = {Success: "succeeded", Accepted: "accepted", Failure: "failed"}


def _stale_after(attempt: Attempt) -> int:
    """A claim older than this is too close to its deadline to be used. Only a sync one has a grace."""
    return 1000 if attempt.call.http.mode is Mode.SYNC else min(max(attempt.timeout // 4, 50), 1000)


class Worker:
    def __init__(self, engine: Engine) -> None:
        settings = engine.settings
        self.stopping = False
        self._engine = engine
        self._database = engine.database
        self._caller = Caller(settings.policy.limits, os.environ)
        node_id = f"{socket.gethostname()}-{secrets.token_hex(3)}"  # workers may share a host name
        self.polls = Polls(
            engine.database, engine.catalog, self._caller, engine.live.announce, settings, node_id
        )
        self._threads = ThreadGate(engine.database, settings.worker_threads)
        self._gates = Gates(
            [engine.pauses, HealthGate(engine.database, self.polls), self._threads, engine.slots]
        )

    def handle(self, hint: Hint) -> None:
        """Never raises. Whatever goes wrong, the row is still there for the sweep."""
        try:
            with self._engine.transitions.keeping(hint.flow):
                self._handle(hint)
        except (Outage, NewerFormat) as error:
            log.warning("flow_key=%s due=%s is left for the sweep: %s", hint.flow.hex(), hint.key, error)
        except NoSuchFlow:
            with suppress(Exception):
                due.drop_orphans(self._database, hint.flow)
        except Exception as error:
            log.exception("flow_key=%s due=%s raised, and will be tried again", hint.flow.hex(), hint.key)
            with suppress(Exception):
                due.record_error(self._database, hint.flow, hint.key, repr(error), self._database.now())
        finally:
            self._threads.end_call()

    def release_held(self) -> None:
        """Looks once at each hold, however much work waits for it."""
        for hold in due.holds(self._database):
            self._engine.hints.send(self._gates.release(hold), self._database.guess_now())

    def close(self) -> None:
        self.polls.close()
        self._caller.close()

    def _handle(self, hint: Hint) -> None:
        # Each process has its own estimate of the database's clock, and the sender's may be a little ahead.
        if (early := hint.at - self._database.now()) > 0:
            time.sleep(min(early + 1, 1000) / 1000)
        if not (message := self._engine.transitions.message_for(hint.flow, hint.key)):
            return
        if self.stopping and hint.needs_worker:
            self._engine.hints.send([hint], hint.at)
            return
        try:
            attempt = self._apply(hint.flow, message, self._claimant(hint.needs_worker))
        except ClaimInDoubt as doubt:
            attempt = self._insist(hint.flow, message, NOBODY, doubt.attempts[0])
        calls = 0
        while attempt := self._renewed(hint.flow, attempt):
            calls += 1
            if not (ended := self._perform(attempt)):
                break
            claimant = self._claimant(calls < _MOST_CALLS and ended.result is not None)
            attempt = self._insist(hint.flow, ended, claimant)
        if calls:
            self._threads.end_call()
            self._engine.hints.send(self._threads.next_in_turn(), self._database.guess_now())

    def _apply(self, key: bytes, message: Message, claimant: Claimant = NOBODY) -> Attempt | None:
        return next(iter(self._engine.transitions.apply(key, message, claimant=claimant).attempts), None)

    def _claimant(self, is_free: bool) -> Claimant:
        return Claimant(secrets.token_hex(8), self._gates) if is_free and not self.stopping else NOBODY

    def _renewed(self, key: bytes, attempt: Attempt | None) -> Attempt | None:
        """Moves a stale claim's deadline on. If it were given back, slow commits would let no call out."""
        allowance = 0
        while attempt and not self.stopping:
            now = self._database.guess_now()
            age = now - attempt.claimed_at
            is_fresh, is_lost = age <= _stale_after(attempt), age + allowance >= _LOST_CLAIM_MS
            if is_fresh or is_lost:
                break
            allowance += age  # for the renewal's own commit
            attempt = self._insist(key, Renew(attempt.call.token, attempt.claim, now + allowance), NOBODY)
        return attempt

    def _perform(self, attempt: Attempt) -> Ended | None:
        """Makes the call, or gives its claim back. None if there is nothing to record."""
        call, sent_at = attempt.call, self._database.guess_now()
        delay = sent_at - attempt.claimed_at
        if self.stopping or delay > _stale_after(attempt):
            return attempt.ended(None)
        result = self._caller.perform(call, attempt.timeout)
        self._note(attempt, result, self._database.guess_now() - sent_at)
        # The deadline was set at the claim. It is moved only if the call went out noticeably later.
        if isinstance(result, Accepted) and abs(delay) <= max(attempt.timeout // 50, 20):
            return None
        return attempt.ended(result, sent_at)

    def _insist(
        self, key: bytes, message: Message, claimant: Claimant, in_doubt: Attempt | None = None
    ) -> Attempt | None:
        """Goes on until Postgres answers, so as to drop no result, nor a claim that may be ours."""
        runner_failures = 0
        while True:
            try:
                if not in_doubt:
                    return self._apply(key, message, claimant)
                self._apply(key, message)
                return self._apply(
                    key, Due(DueKey.work(in_doubt.call.token)), Claimant(in_doubt.claim, self._gates)
                )
            except ClaimInDoubt as doubt:
                in_doubt = doubt.attempts[0]
            except Outage:
                pass
            except RunnerUnavailable:
                # It may never recover here. The attempt's deadline then gives the work to any worker.
                if (runner_failures := runner_failures + 1) > _MOST_RUNNER_FAILURES:
                    raise
            time.sleep(_PAUSE_SECONDS)

    def _note(self, attempt: Attempt, result: Result, ms: int) -> None:
        call, outcome = attempt.call, _OUTCOMES[type(result)]
        self._engine.metrics.attempt(call.action, outcome, ms)
        error = f" error={result.error!r}" if isinstance(result, Failure) else ""
        log.log(
            logging.INFO if error else logging.DEBUG,
            "flow=%s step=%s action=%s attempt=%d %s in %d ms%s",
            *(call.flow_id, call.step_id, call.action, attempt.number, outcome, ms, error),
        )
