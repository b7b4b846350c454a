"""What a function may know of the call that it serves, its trace, and how it reports later."""

import logging
import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Literal, TypeVar
from urllib.parse import urlencode

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from argyll.model.definitions.sensitive import SECRET_MASK
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject, loads
from argyll.sdk._client.exchanges import Engine
from argyll.sdk._client.transports import IN_PROCESS, RequestsTransport
from argyll.sdk._errors import ArgyllError, Fail, UnfitInput
from argyll.sdk._heartbeats import Heartbeat, PostedHeartbeat
from argyll.sdk._options import Duration, given, milliseconds, seconds
from argyll.sdk._types import json_text, to_json
from argyll.sdk._urls import origin

C = TypeVar("C", bound="Call")

PROBLEM = "application/problem+json"
PLAIN_JSON = "application/json"
ROLLED_BACK = "Its transaction was rolled back, so this attempt has changed nothing."
"""A note on an exception."""

_FAILED_FOR_GOOD = 422
_TIMEOUT = 30
_BEAT_TIMEOUT = 5
_MOST_PROGRESS_BYTES = 64 * 1024
_LOGIN = re.compile(r"(?<=://)[^\s/'\"]*@")
_QUERY_VALUE = re.compile(r"([?&][\w.%\[\]-]+=)[^\s&'\"]*[^\s&'\")\].,:;]")

_log = logging.getLogger("argyll.sdk")


@dataclass(frozen=True)
class Call:
    """A parameter of this type gets the call's details, and is no input."""

    receipt_token: str
    """The same on every attempt of a Work Item and on its compensation: it names the work."""

    flow_id: str = ""
    step_id: str = ""
    webhook_url: str = field(default="", repr=False)
    """Where an async function's result goes. It holds a secret, so it stays out of logs."""

    idempotency_key: str = ""
    """The same on every repeat of this call, and no other: the key against doing or undoing work twice."""

    in_doubt: bool = False
    """In a compensator: the work may never have been done, or may yet arrive, and there are no outputs."""

    attempt: int = field(default=1, compare=False)
    """1 for the first. The repeats of one call are equal, whatever their number."""

    last_progress: Any = field(default=None, compare=False, repr=False)
    """The last that an earlier attempt gave to `progress`, as JSON: a checkpoint to go on from."""

    def __post_init__(self) -> None:
        if not self.idempotency_key:
            object.__setattr__(self, "idempotency_key", self.receipt_token)

    def __getstate__(self) -> dict[str, Any]:
        """A Call may be pickled for another process, and its heartbeat belongs to this one."""
        return {name: value for name, value in vars(self).items() if name != "_heartbeat"}

    @property
    def stopping(self) -> bool:
        """True once the engine has said that this attempt has ended, or its Flow has failed."""
        return self._heartbeat.stopping

    def progress(self, value: Any = None) -> None:
        """Says how far the work has come, in up to 64 KiB of JSON. It never waits, so call it freely."""
        self._heartbeat.report(_as_progress(value))

    @cached_property
    def _heartbeat(self) -> Heartbeat:
        return posted_heartbeat(self, None) if self.webhook_url else Heartbeat()


def with_heartbeat(call: C, heartbeat: Heartbeat) -> C:
    object.__setattr__(call, "_heartbeat", heartbeat)
    return call


def posted_heartbeat(call: Call, seconds: float | None) -> PostedHeartbeat:
    webhook = Webhook(call.webhook_url, patience=0)
    webhook._engine = replace(webhook._engine, timeout=_BEAT_TIMEOUT)
    return PostedHeartbeat(partial(webhook.progress, attempt=call.attempt), seconds)


def _as_progress(value: Any) -> Json:
    """A copy, since it is sent later."""
    if len(text := json_text(value)) > _MOST_PROGRESS_BYTES:
        raise ValueError(f"progress may be {_MOST_PROGRESS_BYTES} bytes of JSON, and this is {len(text)}")
    return loads(text)


def call_in(headers: Mapping[str, str]) -> Call:
    """Their names are in lower case."""
    if not (token := headers.get("argyll-receipt-token")):
        raise Invalid("the header Argyll-Receipt-Token is missing")
    try:
        progress = loads(headers.get("argyll-progress", "null"))
    except ValueError:
        raise Invalid("the header Argyll-Progress must be JSON") from None
    call = Call(
        token,
        headers.get("argyll-flow-id", ""),
        headers.get("argyll-step-id", ""),
        headers.get("argyll-webhook-url", ""),
        headers.get("idempotency-key", ""),
        headers.get("argyll-outcome") == "unknown",
        _whole_number(headers, "Argyll-Attempt", "1"),
        progress,
    )
    if call.webhook_url and (heartbeat := _whole_number(headers, "Argyll-Heartbeat", "0")):
        with_heartbeat(call, posted_heartbeat(call, heartbeat / 1000))
    return call


def _whole_number(headers: Mapping[str, str], name: str, default: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text := headers.get(name.lower(), default)):
        raise Invalid(f"the header {name} must be a whole number")
    return int(text)


class Webhook:
    """Reports the end of async work, from any process. Reporting twice is harmless."""

    def __init__(self, url: str, *, patience: Duration = 60) -> None:
        if not url:
            raise ArgyllError('there is no webhook URL: only a function with mode="async" gets one')
        self._engine = Engine(url, "", _TIMEOUT, seconds(patience))

    def complete(self, outputs: Any = None) -> None:
        """`outputs` is a dict, a dataclass, a NamedTuple or a Pydantic model, with the outputs' names."""
        named = outputs._asdict() if hasattr(outputs, "_asdict") else outputs
        self._post({} if named is None else to_json(named), PLAIN_JSON)

    def fail(self, reason: str) -> None:
        """Fails the work for good."""
        self._post(problem(_FAILED_FOR_GOOD, reason), PROBLEM)

    def retry(self, reason: str, attempt: int) -> None:
        """Ends the attempt with that `Call.attempt`, so that the engine calls again."""
        self._post(problem(500, reason), PROBLEM, f"retry=true&attempt={attempt:d}")

    def progress(
        self, value: Any = None, *, attempt: int | None = None, within: Duration | None = None
    ) -> bool:
        """Says that the work goes on, and how far it has come. Returns true if it may stop.

        `within` asks for longer until the next. With `Call.attempt`, it never counts for a later attempt.
        """
        return bool(self._beat(value, attempt, within).get("stop"))

    def _beat(self, value: Any, attempt: int | None, within: Duration | None) -> JsonObject:
        query = urlencode(given(progress="true", within=milliseconds(within, "within"), attempt=attempt))
        return self._post(_as_progress(value), PLAIN_JSON, query)

    def _post(self, body: Json, content_type: str, query: str = "") -> JsonObject:
        query = query and ("&" if "?" in self._engine.url else "?") + query
        with closing(IN_PROCESS.get(origin(self._engine.url)) or RequestsTransport()) as transport:
            return transport.run(self._engine.insist("POST", query, body, content_type=content_type))


def problem(status: int, detail: str) -> JsonObject:
    return {"status": status, "detail": detail}


def answer_to(error: BaseException) -> tuple[int, str, str]:
    """The status, the content type and the detail with which a call that raised it is answered."""
    if not isinstance(error, Fail):
        # A 503 that is a problem leaves no doubt.
        return (
            503 if is_rolled_back(error) else 500,
            PROBLEM,
            f"{type(error).__name__}: {_without_keys(str(error))}",
        )
    # A 422 that is a problem ends the doubt of earlier attempts, which an older function may have served.
    content_type = PLAIN_JSON if isinstance(error, UnfitInput) else PROBLEM
    return _FAILED_FOR_GOOD, content_type, str(error) or type(error).__name__


def is_rolled_back(error: BaseException) -> bool:
    return ROLLED_BACK in getattr(error, "__notes__", ())


def report_of(error: BaseException, call: Call) -> tuple[Literal["fail", "retry"], str]:
    """How a task or a runner, which gives no HTTP answer, reports that its function raised it."""
    # To fail it would say that no attempt did the work, though a process with older code may have.
    may_be_done = isinstance(error, UnfitInput) and call.attempt > 1
    return "fail" if isinstance(error, Fail) and not may_be_done else "retry", answer_to(error)[2]


def log_failure(error: BaseException, function_name: str, call: Call) -> None:
    """The engine hears only the error's text."""
    if not isinstance(error, Fail):
        _log.error("%s raised an error in flow %r", function_name, call.flow_id, exc_info=error)


@contextmanager
def under_trace(headers: Mapping[str, str]) -> Iterator[None]:
    """An instrumented framework has begun a span in that trace already, and it stays the current one."""
    current = context.get_current()
    sent = TraceContextTextMapPropagator().extract(headers, current)
    token = context.attach(current if _trace_id(sent) == _trace_id(current) else sent)
    try:
        yield
    finally:
        context.detach(token)


def _trace_id(within: context.Context) -> int:
    return trace.get_current_span(within).get_span_context().trace_id


def _without_keys(text: str) -> str:
    """HTTP and database libraries quote URLs, logins and queries included, and every reader sees an error."""
    return _QUERY_VALUE.sub(rf"\1{SECRET_MASK}", _LOGIN.sub(f"{SECRET_MASK}@", text))
