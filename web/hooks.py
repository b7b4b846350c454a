"""Where providers deliver webhooks. The Trigger's secret, not an API token, is the proof."""

from io import BytesIO

from flask import request
from werkzeug.datastructures import MultiDict
from werkzeug.formparser import FormDataParser

from argyll.calls.redaction import Redactor
from argyll.model.definitions.triggers import Fired
from argyll.model.errors import Invalid, NotFound
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject
from argyll.schemas.triggers import FiredSchema
from web import senders
from web.bodies import decoded, parse_body, read_as_sent
from web.context import context
from web.resource import Resource

_FORMS = ("application/x-www-form-urlencoded", "multipart/form-data")
_MOST_PARTS = 1000
_CREDENTIALS = frozenset(
    {
        "authorization",
        "proxy-authorization",
        "cookie",
        "x-api-key",
        "webhook-signature",
        "stripe-signature",
        "x-hub-signature",
        "x-hub-signature-256",
    }
)

routes = Resource("hooks")


@routes.operation(
    "POST /hooks/<id>",
    "Deliver a webhook to a Trigger",
    None,
    FiredSchema(),
    raw_bodies=("application/json", *_FORMS),
    refusals=(401, 422),
)
def deliver_webhook(id: str) -> Fired:
    engine, limits = context().engine, context().limits
    trigger = engine.catalog.current().triggers.get(id)
    if not (trigger and (webhook := trigger.webhook)):
        raise NotFound(f"no webhook has the id {id[:200]!r}")
    secret, raw = senders.secret_of(webhook), read_as_sent(limits.body_bytes)
    senders.check_sender(webhook.scheme, secret, raw, engine.store.now())

    body = _parse(decoded(raw, limits.body_bytes), limits)
    headers = {name.lower(): value for name, value in request.headers if name.lower() not in _CREDENTIALS}
    query = {name: value for name, value in _fields(request.args).items() if name != "token"}
    # A proxy may repeat the whole URL, token and all, in a header of its own.
    values = {"body": body, "headers": Redactor([secret]).value(headers), "query": query}
    return engine.triggers.deliver(trigger, values, senders.delivery_id(webhook.scheme, secret, raw, body))


def _parse(body: bytes, limits: Limits) -> Json:
    if request.mimetype not in _FORMS:
        return parse_body(body, limits, optional=True)
    # Files are not given to the script, and so need no room on the disk.
    parser = FormDataParser(lambda *_, **__: BytesIO(), silent=False, max_form_parts=_MOST_PARTS)
    try:
        _, form, _ = parser.parse(BytesIO(body), request.mimetype, len(body), request.mimetype_params)
    except ValueError:
        raise Invalid(f"the body is not valid {request.mimetype}, which its Content-Type names") from None
    return _fields(form)


def _fields(given: "MultiDict[str, str]") -> JsonObject:
    """A name that is repeated has a list."""
    return {name: values[0] if len(values) == 1 else values for name, values in given.lists()}
