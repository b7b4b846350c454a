"""Where a Call goes and what it carries, once its `request` script and any follow are taken into account."""

from argyll.calls import trace_context
from argyll.model.calls.attempts import Body, Call
from argyll.model.calls.shaping import PLAIN_TEXT
from argyll.model.definitions.headers import merged
from argyll.model.definitions.templates import at_same_origin
from argyll.model.errors import Invalid
from argyll.model.values.json import dumps
from argyll.model.values.texts import charset_in

_PROGRESS_BYTES = 4096  # many servers refuse a head of twice that


def url(call: Call, endpoint: str) -> str:
    """`endpoint` is a whole URL, with its placeholders filled in."""
    if call.follow:
        return at_same_origin(endpoint, call.follow.target)
    if call.shaped and call.shaped.query:
        path, _, query = endpoint.partition("?")
        return f"{path}?{query}&{call.shaped.query}" if query else f"{path}?{call.shaped.query}"
    return endpoint


def engine_headers(call: Call) -> dict[str, str]:
    headers = {
        "Argyll-Flow-ID": call.flow_id,
        "Argyll-Step-ID": call.step_id,
        "Argyll-Receipt-Token": call.token,
        "Argyll-Attempt": str(call.attempt),
        "Idempotency-Key": call.idempotency_key,
    }
    if call.trace:
        headers |= trace_context.to_headers(call.trace)
    if call.outcome_unknown:
        headers["Argyll-Outcome"] = "unknown"
    if call.webhook_url:
        headers["Argyll-Webhook-URL"] = call.webhook_url
    if call.http.heartbeat:
        headers["Argyll-Heartbeat"] = str(call.http.heartbeat)
    if call.progress is not None and len(checkpoint := dumps(call.progress)) < _PROGRESS_BYTES:
        headers["Argyll-Progress"] = checkpoint
    return headers


def body(call: Call) -> Body | None:
    if call.follow:
        return call.follow.body
    if call.shaped:
        return call.shaped.body
    return Body("application/json", dumps(call.body)) if call.http.method.has_body else None


def encoded(body: Body, headers: dict[str, str]) -> bytes:
    """Text is sent in the charset that its header declares. JSON and forms are ASCII already."""
    declared = (charset_in(value) for name, value in headers.items() if name.lower() == "content-type")
    charset = (body.type == PLAIN_TEXT and next(declared, None)) or "utf-8"
    try:
        return body.text.encode(charset)
    except UnicodeEncodeError:
        raise Invalid(f"request: the text has a character that {charset} cannot carry") from None


def with_script_headers(call: Call, headers: dict[str, str], reserved: set[str]) -> dict[str, str]:
    """The script's replace any of the same name, but for the `reserved`, which are in lower case."""
    if not (call.shaped and (added := call.shaped.headers)):
        return headers
    for name in added:
        if name.lower() in reserved:
            raise Invalid(f"request: the header {name} cannot be set: the step or its connection sets it")
    return merged(headers, added)
