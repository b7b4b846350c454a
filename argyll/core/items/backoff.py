"""Whether a failed attempt is tried again, and when."""

from http import HTTPStatus

from msgspec.structs import asdict, replace

from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.definitions.steps import Backoff, Step, WorkConfig
from argyll.model.operations.policy import Policy

_MOST_DOUBLINGS = 64
_CONFLICT = 409  # what a service answers while it is still at work on the same idempotency key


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
    still_in_progress = in_doubt and failure.status == _CONFLICT
    return failure.status >= 500 or failure.status in work.retry_on or still_in_progress


def is_throttled(step: Step, status: int | None) -> bool:
    """A 429 through a Connection, which is worth a retry whatever `retry_on` or a script says."""
    return status == HTTPStatus.TOO_MANY_REQUESTS and step.connection is not None


def next_delay(work: WorkConfig, policy: Policy, retries: int, chance: float) -> int | None:
    """How long to wait after this many earlier retries, or None when they are spent.

    `chance`, from 0 to 1, sets the jitter.
    """
    allowed = policy.max_retries if work.max_retries is None else work.max_retries
    if 0 <= allowed <= retries:
        return None
    base = policy.init_backoff if work.init_backoff is None else work.init_backoff
    # The engine's cap never cuts a Step's own first delay short.
    cap = max(policy.max_backoff, base) if work.max_backoff is None else work.max_backoff
    factors = {
        Backoff.FIXED: 1,
        Backoff.LINEAR: retries + 1,
        Backoff.EXPONENTIAL: 1 << min(retries, _MOST_DOUBLINGS),
    }
    delay = min(base * factors[work.backoff_type or policy.backoff_type], cap)
    return delay + int(delay * chance / 10) if policy.jitter else delay
