"""A call to a service, and how it can end."""

from enum import StrEnum
from typing import TypeAlias

from msgspec import Struct

from argyll.model.definitions.echoes import NO_SECRETS, Secrets
from argyll.model.definitions.steps import Exchange, HttpAction
from argyll.model.values.json import Json, JsonObject
from argyll.model.values.traces import TraceContext


class Action(StrEnum):
    INVOKE = "invoke"
    COMPENSATE = "compensate"


class Body(Struct, frozen=True):
    type: str  # for the header Content-Type
    text: str


class Shaped(Struct, frozen=True):
    """What a `request` script gave, checked and encoded."""

    query: str = ""
    headers: dict[str, str] = {}  # plain text, in which no secret is filled in
    body: Body | None = None


class Follow(Struct, frozen=True, omit_defaults=True):
    """The request with which an invocation or a compensation goes on. It is stored in its Work Item."""

    target: str  # the path and query; the scheme, host and port are always the endpoint's
    state: Json = None
    count: int = 0  # how many follows the script has asked for in this Flow
    resumed: bool = False  # the first request was sent by an earlier Flow
    number: int = 0  # for its key. Unlike `count` it never starts again, or a key would be used twice
    body: Body | None = None  # with one it is a POST, and otherwise a GET


class TaskMessage(Struct, frozen=True):
    """Where a call goes that is a Celery message."""

    broker: str  # a secret's reference
    to: str | Exchange  # a queue's name, or an exchange
    name: str
    output: str | None = None  # as in its TaskAction


class SensitiveInCall(Struct, frozen=True):
    """What to mask in a call's errors."""

    texts: tuple[str, ...] = ()  # that its service has been sent, or has given
    fields: tuple[str, ...] = ()  # of an answer, which would be sensitive outputs


class Call(Struct, frozen=True):
    flow_id: str
    step_id: str
    token: str
    action: Action
    http: HttpAction
    headers: tuple[tuple[str, str], ...]  # as defined, with secrets still unresolved
    body: JsonObject  # sent by POST, PUT and PATCH, unless the call is shaped
    placeholders: JsonObject
    webhook_url: str | None  # for an async action
    signature: str | None  # the part of webhook URLs that must never be stored or logged
    trace: TraceContext | None = None
    outcome_unknown: bool = False  # a compensation of work that may never have been done
    late: bool = False  # a second compensation, of a success that was reported after the first
    fresh_key: int = 0  # the number of a compensation's key, if a person asked for a new one
    shaped: Shaped | None = None
    follow: Follow | None = None  # the method in `http` is then the follow's
    attempt: int = 1
    task: TaskMessage | None = None  # `http` then has no endpoint
    sensitive: SensitiveInCall | None = None  # None in a Flow with no sensitive names
    connection: str | None = None  # the endpoint in `http` is then a path
    token_refused_at: int | None = None  # it repeats a call of that time, and needs a newer access token
    progress: Json = None  # the last that an earlier attempt reported

    @property
    def idempotency_key(self) -> str:
        """A follow has its own, or the provider would give it the first request's answer again."""
        key = key_of(self.token, self.action, self.fresh_key, self.late)
        return f"{key}:follow:{self.follow.number}" if self.follow else key


def key_of(token: str, action: Action, fresh_key: int, late: bool) -> str:
    if action is Action.INVOKE:
        return token
    if fresh_key:
        return f"{token}:compensate:{fresh_key}"
    return f"{token}:compensate:late" if late else f"{token}:compensate"


class Success(Struct, frozen=True):
    response: JsonObject
    secrets: Secrets = NO_SECRETS  # which it may repeat


class Accepted(Struct, frozen=True):
    """An async action was acknowledged; its result comes by callback."""


class FailedAttempt(Struct, frozen=True):
    """The rules decide whether it is tried again, or becomes its item's Failure."""

    error: str
    status: int | None = None  # of a non-2xx answer; the core decides whether that is worth a retry
    unanswered: bool = False  # a transport error or a timeout, which is worth a retry
    retry_after: int | None = None  # milliseconds, if the answer had that header
    in_doubt: bool = False  # without a status: the service may have done the work
    stale_token: bool = False  # a first refusal of a Connection's access token
    is_problem: bool = False  # by its media type, so the service itself is speaking and not a router


class Response(Struct, frozen=True):
    """An answer as HTTP gave it, for a `response` script to judge."""

    url: str  # that was called
    status: int
    headers: dict[str, str]  # by their names in lower case
    body: Json  # text if it is not JSON, and None if it is empty
    usual: Success | FailedAttempt  # what it means without a script
    secrets: Secrets = NO_SECRETS  # which it may repeat
    links: dict[str, str] = {}  # of the header Link, by relation
    binary: bool = False  # `body` is then base64


Result: TypeAlias = Success | Accepted | FailedAttempt | Response
