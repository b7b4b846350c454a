"""What a function may know of the call that it serves, its trace, and how it reports later."""

import re
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from argyll.model.definitions.sensitive import SECRET_MASK
from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject
from argyll.sdk._client.exchanges import Engine
from argyll.sdk._client.transports import IN_PROCESS, RequestsTransport
from argyll.sdk._errors import ArgyllError, Fail, UnfitInput
from argyll.sdk._options import Duration, seconds
from argyll.sdk._types import to_json
from argyll.sdk._urls import origin

PROBLEM = "application/problem+json"
PLAIN_JSON = "application/json"

_FAILED_FOR_GOOD = 422
_TIMEOUT = 30
_LOGIN = re.compile(r"(?<=://)[^\s/'\"]*@")
_QUERY_VALUE = re.compile(r"([?&][\w.%\[\]-]+=)[^\s&'\"]*[^\s&'\")\].,:;]")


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

    def __post_init__(self) -> None:
        if not self.idempotency_key:
            object.__setattr__(self, "idempotency_key", self.receipt_token)


def call_in(headers: Mapping[str, str]) -> Call:
    """Their names are in lower case."""
    if not (token := headers.get("argyll-receipt-token")):
        raise Invalid("the header Argyll-Receipt-Token is missing")
    if not re.fullmatch("[0-9]{1,18}", attempt := headers.get("argyll-attempt", "1")):
        raise Invalid("the header Argyll-Attempt must be a whole number")
    return Call(
        token,
        headers.get("argyll-flow-id", ""),
        headers.get("argyll-step-id", ""),
        headers.get("argyll-webhook-url", ""),
        headers.get("idempotency-key", ""),
        headers.get("argyll-outcome") == "unknown",
        int(attempt),
    )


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

    def _keep_alive(self, within_ms: int, attempt: int) -> None:
        """The attempt's timeout counts anew after that long. Raises a 409 if the attempt has ended."""
        self._post({}, PLAIN_JSON, f"progress=true&within={within_ms:d}&attempt={attempt:d}")

    def _post(self, body: JsonObject, content_type: str, query: str = "") -> None:
        query = query and ("&" if "?" in self._engine.url else "?") + query
        with closing(IN_PROCESS.get(origin(self._engine.url)) or RequestsTransport()) as transport:
            transport.run(self._engine.insist("POST", query, body, content_type=content_type))


def problem(status: int, detail: str) -> JsonObject:
    return {"status": status, "detail": detail}


def answer_to(error: BaseException) -> tuple[int, str, str]:
    """The status, the content type and the detail with which a call that raised it is answered."""
    if not isinstance(error, Fail):
        return 500, PROBLEM, f"{type(error).__name__}: {_without_keys(str(error))}"
    # A 422 that is a problem ends the doubt of earlier attempts, which an older function may have served.
    content_type = PLAIN_JSON if isinstance(error, UnfitInput) else PROBLEM
    return _FAILED_FOR_GOOD, content_type, str(error) or type(error).__name__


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
