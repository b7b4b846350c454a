"""Triggers, which turn a webhook or a Flow's event into a start or a signal."""

from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.errors import Refusal
from argyll.model.events import EventType
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject

_WEBHOOK_NAMES = ("body", "headers", "query")
_EVENT_NAMES = ("type", "flow_id", "goals", "tags", "result", "error", "code", "attention")
_LONGEST_ERROR = 2000


class Scheme(StrEnum):
    """How the sender of a webhook proves who it is."""

    STANDARD = "standard"
    STRIPE = "stripe"
    GITHUB = "github"
    TOKEN = "token"


class Webhook(Struct, frozen=True):
    scheme: Scheme
    secret: str  # a reference, such as ${ARGYLL_SECRET_PAYMENTS}

    @property
    def variable(self) -> str:
        return self.secret.removeprefix("${").removesuffix("}")


class Cause(StrEnum):
    """The events of a root Flow that can fire a Trigger."""

    FLOW_COMPLETED = "flow_completed"
    FLOW_FAILED = "flow_failed"
    ATTENTION_NEEDED = "attention_needed"


def cause_of(event_type: str, data: JsonObject) -> Cause | None:
    """An outcome counts once its Flow has deactivated, so that any rollback is over by then."""
    if event_type == EventType.FLOW_DEACTIVATED:
        return Cause(f"flow_{data['status']}")
    return Cause.ATTENTION_NEEDED if event_type == EventType.ATTENTION_NEEDED else None


class EventFilter(Struct, frozen=True, omit_defaults=True):
    types: tuple[Cause, ...]
    tags: tuple[str, ...] = ()  # all of them
    goals: tuple[str, ...] = ()  # any of them

    def matches(self, cause: Cause, tags: Collection[str], goals: Collection[str]) -> bool:
        has_goal = not self.goals or any(goal in goals for goal in self.goals)
        return cause in self.types and has_goal and all(tag in tags for tag in self.tags)


class Trigger(Struct, frozen=True, omit_defaults=True):
    """It has either `webhook` or `events`."""

    id: str
    script: Script
    webhook: Webhook | None = None
    events: EventFilter | None = None

    @property
    def site(self) -> Site:
        return Site(self.script, Use.TRIGGER, _WEBHOOK_NAMES if self.webhook else _EVENT_NAMES)

    def effect_id(self, *cause: str | int) -> str:
        """The id of the Flow or signal that one delivery or event leads to. It is at most 200 long."""
        return f"{self.id[:160]}-{digest(self.id, *cause)[:32]}"


class Firing(NamedTuple):
    """An event for which a Trigger has yet to fire."""

    flow_id: str
    sequence: int
    trigger_id: str


class Fired(Struct, frozen=True):
    """What a Trigger did. With neither id, its script chose to do nothing."""

    flow_id: str | None = None
    signal_id: str | None = None


class TriggerError(Refusal):
    """A Trigger's script failed, or the start or signal that it asked for was refused."""

    status = 422

    def __init__(self, text: str) -> None:
        super().__init__(text[:_LONGEST_ERROR])
