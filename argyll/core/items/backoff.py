"""Whether a failed attempt is tried again, and when."""

from functools import lru_cache
from http import HTTPStatus

from msgspec.structs import asdict, replace

from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.definitions.steps import Backoff, Step, WorkConfig
from argyll.model.operations.policy import Policy

_MOST_DOUBLINGS = 64
_LONGEST_DELAY = 15 * 60_000
_NOT_NOW = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS)


def settings_for(work: WorkConfig, action: Action) -> WorkConfig:
    """A compensation has the Step's retry settings, but for those that it sets itself."""
    if action is Action.INVOKE:
        return work
    own = {name: value for name, value in asdict(work.compensate).items() if value is not None}
    if work.max_backoff is not None:  # the Step's cap never cuts the compensation's own first delay short
        own.setdefault("max_backoff", max(work.max_backoff, own.get("init_backoff", 0)))
    return replace(work, **own)


def is_retryable(work: WorkConfig, failure: FailedAttempt, in_doubt: bool) -> bool:
    if failure.status is None:
        return failure.unanswered
    return failure.status >= 500 or failure.status in work.retry_on or is_at_work(failure.status, in_doubt)


def is_at_work(status: int, in_doubt: bool) -> bool:
    """A 409 is what a service answers while it is still at work on the same idempotency key."""
    return in_doubt and status == HTTPStatus.CONFLICT


def is_throttled(step: Step, action: Action, status: int | None) -> bool:
    """Whether it is worth a retry whatever `retry_on` or a script says."""
    return status in _NOT_NOW and (step.connection is not None or action is Action.COMPENSATE)


def next_delay(work: WorkConfig, policy: Policy, retries: int, chance: float) -> int | None:
    """How long to wait after this many earlier retries, or None when they are spent.

    `chance`, from 0 to 1, sets the jitter.
    """
    is_spent = 0 <= retries_allowed(work, policy) <= retries
    return None if is_spent else _jittered(_delay(work, policy, retries), policy, chance)


def retries_allowed(work: WorkConfig, policy: Policy) -> int:
    """Negative if they have no end."""
    return policy.max_retries if work.max_retries is None else work.max_retries


@lru_cache(1024)
def delays_left(work: WorkConfig, policy: Policy, retries: int) -> int | None:
    """The sum of those that follow this many retries, without jitter. None if they have no end."""
    if (allowed := retries_allowed(work, policy)) < 0:
        return None
    total = 0
    for number in range(retries, allowed):
        if (delay := _delay(work, policy, number)) == _delay(work, policy, number + 1):
            return total + delay * (allowed - number)
        total += delay
    return total


def longer_delay(work: WorkConfig, policy: Policy, retries: int, chance: float) -> int:
    """For a compensation that has spent the engine's retries: each delay is twice the one before."""
    last = max(_delay(work, policy, max(policy.max_retries - 1, 0)), 1)
    cap = max(_LONGEST_DELAY, last) if work.max_backoff is None else work.max_backoff
    doublings = min(retries - policy.max_retries + 1, _MOST_DOUBLINGS)
    return _jittered(min(last << doublings, cap), policy, chance)


def _delay(work: WorkConfig, policy: Policy, retries: int) -> int:
    base = policy.init_backoff if work.init_backoff is None else work.init_backoff
    # The engine's cap never cuts a Step's own first delay short.
    cap = max(policy.max_backoff, base) if work.max_backoff is None else work.max_backoff
    factors = {
        Backoff.FIXED: 1,
        Backoff.LINEAR: retries + 1,
        Backoff.EXPONENTIAL: 1 << min(retries, _MOST_DOUBLINGS),
    }
    return min(base * factors[work.backoff_type or policy.backoff_type], cap)


def _jittered(delay: int, policy: Policy, chance: float) -> int:
    return delay + int(delay * chance / 10) if policy.jitter else delay
