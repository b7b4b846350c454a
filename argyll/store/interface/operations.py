"""What operators see: the workers and their findings, the metrics, and the overview."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol, TypeAlias

from argyll.model.audit import AuditEntry, AuditQuery
from argyll.model.events import Notice
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.due import Retrying
from argyll.model.flows.failures import Failure
from argyll.model.flows.holds import HoldKind
from argyll.model.operations.health import Finding

SILENCE_MS = 10_000  # after which a node no longer counts as live
FLOWS_NAMED = 3  # of those that wait for one thing

Series: TypeAlias = tuple[str, ...]
"""A counter's name and its labels, none of which has a space."""

TRIGGERS_FAILED: Series = ("triggers", "failed")
SIGNALS_EXPIRED: Series = ("signals", "expired")
TICKS_MISSED: Series = ("ticks", "missed")


class Report(NamedTuple):
    last_seen: int
    findings: dict[str, Finding]  # by Step


class Census(NamedTuple):
    workers: int  # that are live
    last_beat: int | None


class NodeStore(Protocol):
    """A node is a worker, for as long as it reports."""

    def report(self, node_id: str, now: int, beat_seen: bool) -> bool:
        """Says that the node is alive. Returns whether it was on record before."""

    def save(self, node_id: str, found: Mapping[str, Finding], gone: Collection[str]) -> Notice | None:
        """Each Step whose status is not the one that was stored gets an event in the cluster's log."""

    def live(self, step_ids: Collection[str]) -> dict[str, Report]:
        """In the order of their ids, each with its findings about these Steps."""

    def census(self) -> Census: ...

    def check_takes_writes(self) -> None:
        """Raises Outage if the store would refuse a write."""

    def remove(self, node_id: str) -> None:
        """Its findings go with it."""

    def remove_silent(self, since: int) -> None: ...


class Gauges(NamedTuple):
    overdue_ms: int  # of the oldest firing, or row that is due and not held
    raising: int  # due rows whose transition raised
    held: Counter[HoldKind]
    entries: Counter[AttentionKind]
    open_waits: int
    kept_signals: int
    longest_queue: int  # how many Flows wait for the exclusive key that has the most
    overdue_flows: int = 0


class MetricStore(Protocol):
    def add(self, counts: Mapping[Series, int]) -> None: ...

    def totals(self) -> Counter[Series]: ...

    def gauges(self) -> Gauges: ...


class Totals(NamedTuple):
    active: int
    attention: int
    waits: int
    overdue: int = 0


class Waiting(NamedTuple):
    """All that waits for one thing."""

    name: str
    size: int
    since: int
    flows: list[str]  # the few that have waited longest


class Retries(NamedTuple):
    """The items of one Step that retry the same action, after the same HTTP status or none."""

    items: Waiting  # named after the Step
    newest: Retrying  # of the one that began to fail last


class Failures(NamedTuple):
    """The root Flows whose causes have the same innermost Step, code and HTTP status."""

    size: int
    latest: int
    cause: Failure  # of the latest


class OverviewStore(Protocol):
    """Each count stops at `most`."""

    def totals(self, most: int) -> Totals: ...

    def starts(self, since: int, stride: int, most: int) -> dict[tuple[int, str], int]:
        """How many root Flows started, by the multiple of `stride` before their start and by outcome.

        That is `active`, `completed`, `failed` or `cancelled`. The last two count from the failure on.
        """

    def failures(self, since: int, most: int) -> list[Failures]:
        """Of the Flows that have failed since then, but for those that were cancelled or retried."""

    def retrying(self, most: int) -> list[Retries]: ...

    def rolling_back(self, most: int) -> Waiting | None:
        """The root Flows that have failed and have not deactivated, by when they failed."""

    def held(self, most: int) -> list[Waiting]:
        """Named after their holds."""

    def overdue(self, before: int, most: int) -> list[Waiting]:
        """Work that fell due before then and that no worker has begun. Named after its Step."""

    def behind_keys(self, most: int) -> list[Waiting]:
        """One for all the Flows that queue for an exclusive key, if any do."""


class AuditStore(Protocol):
    """An entry is written with its change, as `model/audit.py` tells, and is never deleted."""

    def entries(self, query: AuditQuery) -> list[tuple[int, AuditEntry]]:
        """Newest first, each with its cursor, and one more than the limit if there are more."""
