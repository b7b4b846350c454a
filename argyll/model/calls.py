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


class Success(Struct, frozen=True):
    response: JsonObject


class Accepted(Struct, frozen=True):
    """An async action was acknowledged; its result comes by callback."""


class Failure(Struct, frozen=True):
    error: str
    status: int | None = None  # of a non-2xx answer; the core decides whether that is worth a retry
    unanswered: bool = False  # a transport error or a timeout
    retry_after: int = 0  # milliseconds


Result: TypeAlias = Success | Accepted | Failure
