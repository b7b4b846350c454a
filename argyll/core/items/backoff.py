"""Whether a failed attempt is tried again, and when."""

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
    allowed = policy.max_retries if work.max_retries is None else work.max_retries
    return None if 0 <= allowed <= retries else _jittered(_delay(work, policy, retries), policy, chance)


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
