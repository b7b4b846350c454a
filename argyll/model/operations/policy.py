"""The engine's own settings, as far as the rules need them. Durations are milliseconds."""

from msgspec import Struct

from argyll.model.definitions.steps import Backoff
from argyll.model.limits import Limits


class Policy(Struct, frozen=True):
    webhook_base_url: str = "http://localhost:8080"
    takes_callbacks: bool = True  # False if that address is only a guess, since nobody has set it
    sign_callbacks: bool = False
    step_timeout: int = 30_000
    max_retries: int = 10
    init_backoff: int = 1000
    max_backoff: int = 60_000
    backoff_type: Backoff = Backoff.EXPONENTIAL
    jitter: bool = True  # off only where a test must know when a retry comes
    memo_ttl: int = 86_400_000
    flow_retention: int | None = None
    limits: Limits = Limits()
