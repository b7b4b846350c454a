"""A call to a service, and how it can end."""

from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct

from argyll.model.steps import HttpAction
from argyll.model.values import JsonObject


class Action(StrEnum):
    INVOKE = "invoke"
    COMPENSATE = "compensate"


class Call(Struct, frozen=True):
    flow_id: str
    step_id: str
    token: str
    action: Action
    http: HttpAction
    headers: tuple[tuple[str, str], ...]  # as defined, with secrets still unresolved
    body: JsonObject  # sent by POST and PUT only
    placeholders: JsonObject
    webhook_url: str | None  # for an async action
    signature: str | None  # the part of webhook URLs that must never be stored or logged
    outcome_unknown: bool = False  # a compensation of work that may never have been done
    late: bool = False  # a second compensation, of a success that was reported after the first

    @property
    def idempotency_key(self) -> str:
        if self.action is Action.INVOKE:
            return self.token
        return f"{self.token}:compensate:late" if self.late else f"{self.token}:compensate"


class Success(Struct, frozen=True):
    response: JsonObject


class Accepted(Struct, frozen=True):
    """An async action was acknowledged; its result comes by callback."""


class Failure(Struct, frozen=True):
    error: str
    status: int | None = None  # of a non-2xx answer; the core decides whether that is worth a retry
    unanswered: bool = False  # a transport error or a timeout, which is worth a retry
    retry_after: int = 0  # milliseconds
    in_doubt: bool = False  # without a status: the service may have done the work


Result: TypeAlias = Success | Accepted | Failure
