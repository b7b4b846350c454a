"""Triggers, which turn a webhook, a Flow's event or a row of an outbox into a start or a signal."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.errors import Refusal
from argyll.model.events import EventType
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject
from argyll.model.values.traces import TraceContext

MOST_EFFECTS = 100  # of one delivery or event
MOST_FAILURES = 10_000  # that are kept for one Trigger
FAILURES_KEPT_MS = 30 * 86_400_000

_WEBHOOK_NAMES = ("body", "text", "binary", "headers", "query")
_EVENT_NAMES = ("type", "flow_id", "goals", "tags", "result", "error", "code", "attention")
_LONGEST_ERROR = 2000


class Scheme(StrEnum):
    """How the sender of a webhook proves who it is."""

    STANDARD = "standard"
    STRIPE = "stripe"
    GITHUB = "github"
    SHOPIFY = "shopify"
    SLACK = "slack"
    TOKEN = "token"


class Webhook(Struct, frozen=True, omit_defaults=True):
    scheme: Scheme
    secret: str  # a reference, such as ${ARGYLL_SECRET_PAYMENTS}
    delivery_id: Script | None = None  # only with `token`

    @property
    def variable(self) -> str:
        return self.secret.removeprefix("${").removesuffix("}")


class Outbox(Struct, frozen=True):
    """The table `argyll_outbox` in an application's database."""

    database: str  # a reference to the secret that holds its URL


class OutboxRow(NamedTuple):
    id: str
    body: str | None  # None if it is too large to read


class OutboxTrouble(Exception):
    """An application's database can't be read now. The text has no part of its URL."""


class Cause(StrEnum):
    """The events of a root Flow that can fire a Trigger."""

    FLOW_COMPLETED = "flow_completed"
    FLOW_FAILED = "flow_failed"
    ATTENTION_NEEDED = "attention_needed"
    FLOW_OVERDUE = "flow_overdue"


_OWN_CAUSES = frozenset({EventType.ATTENTION_NEEDED, EventType.FLOW_OVERDUE})


def cause_of(event_type: str, data: JsonObject) -> Cause | None:
    """An outcome counts once its Flow has deactivated, so that any rollback is over by then."""
    if event_type == EventType.FLOW_DEACTIVATED:
        return Cause(f"flow_{data['status']}")
    return Cause(event_type) if event_type in _OWN_CAUSES else None


class EventFilter(Struct, frozen=True, omit_defaults=True):
    types: tuple[Cause, ...]
    tags: tuple[str, ...] = ()  # all of them
    goals: tuple[str, ...] = ()  # any of them

    def matches(self, cause: Cause, tags: Collection[str], goals: Collection[str]) -> bool:
        has_goal = not self.goals or any(goal in goals for goal in self.goals)
        return cause in self.types and has_goal and all(tag in tags for tag in self.tags)


class Trigger(Struct, frozen=True, omit_defaults=True):
    """It has one of `webhook`, `events` and `outbox`. Only the last may do without a script."""

    id: str
    script: Script | None = None
    webhook: Webhook | None = None
    events: EventFilter | None = None
    outbox: Outbox | None = None

    @property
    def site(self) -> Site | None:
        names = _WEBHOOK_NAMES if self.webhook else _EVENT_NAMES if self.events else ("body",)
        return Site(self.script, Use.TRIGGER, names) if self.script else None

    @property
    def delivery_id_site(self) -> Site | None:
        script = self.webhook and self.webhook.delivery_id
        return Site(script, Use.TRIGGER, _WEBHOOK_NAMES) if script else None

    def effect_id(self, *cause: str | int) -> str:
        """The id of the Flow or signal that one delivery or event leads to. It is at most 193 long."""
        return f"{self.id[:160]}-{digest(self.id, *cause)[:32]}"


class Firing(NamedTuple):
    """An event for which a Trigger has yet to fire."""

    flow_id: str
    sequence: int
    trigger_id: str


class TriggerInput(Struct, frozen=True, omit_defaults=True):
    """A delivery or an event, as a Trigger runs on it. It is kept if that fails, so it is a stored form."""

    id: str  # among the Trigger's failures
    effect_id: str
    values: JsonObject  # what the script sees
    chain: tuple[str, ...] = ()  # of any Flow that it starts
    needs_id: bool = False  # the webhook's `delivery_id` script has yet to pick one
    lasts: bool = False  # it is a row of an outbox, which nobody will send again, so it never expires
    trace: TraceContext | None = None  # of whatever wrote that row

    def id_in_list(self, place: int) -> str:
        """Takes the place of `effect_id` when the script returns a list."""
        return f"{self.effect_id}.{place}"


class FailedTrigger(Struct, frozen=True):
    id: str
    at: int
    error: str
    flow_id: str | None  # that a firing was about


class FailurePage(NamedTuple):
    failures: list[FailedTrigger]
    next_cursor: int | None


class Refused(NamedTuple):
    """The deliveries that a webhook has turned away before its script ran."""

    deliveries: int
    last_at: int
    last_reason: str

    def with_those(self, others: "Refused | None") -> "Refused":
        if not others:
            return self
        latest = others if others.last_at > self.last_at else self
        return latest._replace(deliveries=self.deliveries + others.deliveries)


class TriggerStatus(Struct, frozen=True):
    last_error: str | None = None
    failures: int = 0  # that are kept
    refused: Refused | None = None


class Fired(Struct, frozen=True):
    """What a Trigger did. With no field, its script chose to do nothing."""

    flow_id: str | None = None
    signal_id: str | None = None
    effects: list["Fired"] | None = None  # if its script returned a list


class TriggerError(Refusal):
    """A Trigger's script failed, or the start or signal that it asked for was refused."""

    status = 422

    def __init__(self, text: str) -> None:
        super().__init__(text[:_LONGEST_ERROR])
