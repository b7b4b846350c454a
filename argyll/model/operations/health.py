"""The health of Steps, of nodes and of the engine. Instants are Unix milliseconds."""

from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from argyll.model.events import Event, EventType
from argyll.model.flows.holds import Hold


class HealthStatus(StrEnum):
    """From best to worst."""

    HEALTHY = "healthy"
    UNKNOWN = "unknown"
    UNHEALTHY = "unhealthy"


class StepHealth(Struct, frozen=True):
    status: HealthStatus
    error: str | None = None
    paused: bool | None = None


HEALTHY = StepHealth(HealthStatus.HEALTHY)
UNKNOWN = StepHealth(HealthStatus.UNKNOWN)

_RANKS = {status: rank for rank, status in enumerate(HealthStatus)}


def worst(healths: Iterable[StepHealth], default: StepHealth) -> StepHealth:
    return max(healths, key=lambda health: _RANKS[health.status], default=default)


class Probe(NamedTuple):
    """A request that tells whether a service is healthy."""

    url: str
    headers: tuple[tuple[str, str], ...]


class Finding(NamedTuple):
    """What one node last got from a Step's health URL."""

    hold: Hold  # tells this URL from its earlier ones
    error: str | None

    @property
    def health(self) -> StepHealth:
        return HEALTHY if self.error is None else StepHealth(HealthStatus.UNHEALTHY, self.error)

    def event(self, node_id: str, step_id: str) -> Event:
        data = {"node_id": node_id, "step_id": step_id, "status": self.health.status.value}
        error = {} if self.error is None else {"error": self.error}
        return Event(EventType.STEP_HEALTH_CHANGED, data | error)


class Details(Struct, frozen=True):
    """What the engine depends on. Only Postgres knows of workers and beat."""

    postgres: bool
    redis: bool
    workers: int | None = None
    last_beat: int | None = None

    @property
    def status(self) -> HealthStatus:
        return HealthStatus.HEALTHY if self.postgres else HealthStatus.UNHEALTHY
