"""Triggers, which turn a webhook or a Flow's event into a start or a signal."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.scripts import Script, Site, Use

_WEBHOOK_NAMES = ("body", "headers", "query")
_EVENT_NAMES = ("type", "flow_id", "goals", "tags", "result", "error", "attention")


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


class EventFilter(Struct, frozen=True, omit_defaults=True):
    types: tuple[Cause, ...]
    tags: tuple[str, ...] = ()  # all of them
    goals: tuple[str, ...] = ()  # any of them


class Trigger(Struct, frozen=True, omit_defaults=True):
    """It has either `webhook` or `events`."""

    id: str
    script: Script
    webhook: Webhook | None = None
    events: EventFilter | None = None

    @property
    def site(self) -> Site:
        return Site(self.script, Use.TRIGGER, _WEBHOOK_NAMES if self.webhook else _EVENT_NAMES)
