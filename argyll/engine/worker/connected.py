"""Making a claimed attempt through its Connection, on the event loop."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import NamedTuple, TypeAlias

from argyll.calls import Caller
from argyll.calls.credentials import Credentials
from argyll.calls.tokens import NoToken
from argyll.engine.connections import Connections
from argyll.engine.holds.connections import ConnectionGate
from argyll.engine.namespaces import Environ
from argyll.model.calls.attempts import FailedAttempt, Response, Result
from argyll.model.definitions.connections import Connection
from argyll.model.errors import Invalid, Unavailable
from argyll.model.flows.effects import Attempt
from argyll.model.flows.messages import Ended, Renew

Report: TypeAlias = Ended | Renew
"""A worker's word on one of its own attempts."""


class Sent(NamedTuple):
    result: Result
    at: int


def refusal_for_rate(result: Result) -> FailedAttempt | None:
    """If the answer was a 429."""
    usual = result.usual if isinstance(result, Response) else result
    return (
        usual if isinstance(usual, FailedAttempt) and usual.status == HTTPStatus.TOO_MANY_REQUESTS else None
    )


class ConnectedCalls:
    def __init__(
        self,
        connections: Connections,
        gate: ConnectionGate,
        caller: Caller,
        clock: Callable[[], int],
        environ: Environ,
    ) -> None:
        self._environ = environ
        self._connections = connections
        self._gate = gate
        self._caller = caller
        self._clock = clock

    async def make(self, attempt: Attempt, instead: Callable[[int], Report | None]) -> Sent | Report:
        """`instead` gives the report, if any, that must take the call's place at an instant."""
        id = attempt.call.connection
        assert id
        try:
            known = self._connections.if_fresh(id, self._clock())
            connection = known or await asyncio.to_thread(self._connections.get, id)
            await self._environ.catch_up(connection)
            return await self._make(attempt, connection, instead)
        except Unavailable:
            return attempt.ended(None)
        except (NoToken, Invalid) as error:
            return Sent(
                FailedAttempt(f"oauth2: {error}", unanswered=isinstance(error, NoToken)), self._clock()
            )

    async def _make(
        self, attempt: Attempt, connection: Connection, instead: Callable[[int], Report | None]
    ) -> Sent | Report:
        """Nothing may come between the rate's count of a call and its sending, so the token comes first."""
        call, token_ms, allowance = attempt.call, 0, self._gate.allowance(connection.id)
        while True:
            asked_at = self._clock()
            # With half of the timeout at most, a missing token is reported before the deadline brings doubt.
            token = await self._token(attempt, connection, attempt.timeout // 2 - token_ms)
            token_ms += (now := self._clock()) - asked_at
            if report := instead(now - token_ms):
                return report
            wait = allowance.begin(connection, attempt.place, now)
            if wait == 0:
                break
            if wait:
                await asyncio.sleep(wait / 1000)
            elif not await asyncio.to_thread(allowance.take_one, connection, now):
                return attempt.ended(None)
        timeout = attempt.timeout - token_ms if token else attempt.timeout
        result = await self._caller.perform(
            call,
            timeout,
            Credentials(connection, token),
            lambda: allowance.sent(attempt.place, self._clock()),
        )
        if (refusal := refusal_for_rate(result)) and refusal.retry_after:
            allowance.hold_back(self._clock() + refusal.retry_after)
        return Sent(result, now)

    async def _token(self, attempt: Attempt, connection: Connection, timeout_ms: int) -> str | None:
        if not connection.oauth2:
            return None
        # The worker that repeats a refused call may be another, whose own token is just as stale.
        refused_at = attempt.call.token_refused_at
        most_age_ms = None if refused_at is None else self._clock() - refused_at
        return await self._caller.tokens.get(connection.oauth2, timeout_ms, most_age_ms)
