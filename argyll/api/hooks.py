"""Where services report the end of async work, and providers deliver webhooks."""

from functools import partial
from io import BytesIO
from operator import itemgetter

from werkzeug.datastructures import MultiDict
from werkzeug.formparser import FormDataParser

from argyll.api import senders
from argyll.api.request import Request
from argyll.calls.callbacks import Posted
from argyll.engine.use_cases import UseCases
from argyll.model.calls.attempts import Action
from argyll.model.definitions.echoes import Secrets
from argyll.model.definitions.triggers import Fired, Trigger
from argyll.model.errors import Invalid, NotFound
from argyll.model.values.json import Json, JsonObject

_PROBLEM = "application/problem+json"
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

CALLBACK_BODIES = ("application/json", _PROBLEM)
WEBHOOK_BODIES = ("application/json", *_FORMS)


async def call_back(engine: UseCases, request: Request, action: Action) -> None:
    head, (flow_id, step_id, token) = request.head, itemgetter("flow", "step", "token")(request.parts)
    signature = head.args.get("signature") if engine.policy.sign_callbacks else None
    check = partial(engine.flows.addressee, flow_id, step_id, token, signature, engine.policy.sign_callbacks)
    addressee = await request.run(check)
    body = await request.read_body()

    def report() -> None:
        if not isinstance(json := request.parsed(body, optional=True), dict):
            raise Invalid("the body must be a JSON object, or empty")
        problem = body if head.mimetype == _PROBLEM else None
        posted = Posted(json, problem, signature, "late" in head.args, **request.query)
        engine.flows.callback(flow_id, step_id, token, action, posted, addressee)

    await request.run(report, step_id)


async def deliver(engine: UseCases, request: Request) -> Fired:
    catalog, now = await request.run(lambda: (engine.catalog.current(), engine.store.now()))
    if not ((trigger := catalog.triggers.get(request.id)) and (webhook := trigger.webhook)):
        raise NotFound(f"no webhook has the id {request.id[:200]!r}")
    with engine.triggers.counting_refusals(trigger, now):
        secret, raw = await request.delivery(webhook, now)
        decoded = await request.decoded(raw)
        return await request.run(partial(_fire, request, trigger, secret, raw, decoded), trigger.id)


def _fire(request: Request, trigger: Trigger, secret: str, raw: bytes, decoded: bytes) -> Fired:
    assert trigger.webhook
    head, body = request.head, _parse(request, decoded)
    headers = {name.lower(): value for name, value in head.headers if name.lower() not in _CREDENTIALS}
    query = {name: value for name, value in _fields(head.args).items() if name != "token"}
    # A proxy may repeat the whole URL, token and all, in a header of its own.
    masked = Secrets(frozenset([secret])).masked_in
    values = {"body": body, "headers": masked(headers), "query": masked(query)}
    delivery_id = senders.delivery_id(head, trigger.webhook.scheme, secret, raw, body)
    return request.engine.triggers.deliver(trigger, values, delivery_id)


def _parse(request: Request, body: bytes) -> Json:
    head = request.head
    if head.mimetype not in _FORMS:
        return request.parsed(body, optional=True)
    # Files are not given to the script, and so need no room on the disk.
    parser = FormDataParser(lambda *_, **__: BytesIO(), silent=False, max_form_parts=_MOST_PARTS)
    try:
        _, form, _ = parser.parse(BytesIO(body), head.mimetype, len(body), head.mimetype_params)
    except ValueError:
        raise Invalid(f"the body is not valid {head.mimetype}, which its Content-Type names") from None
    return _fields(form)


def _fields(given: "MultiDict[str, str]") -> JsonObject:
    """A name that is repeated has a list."""
    return {name: values[0] if len(values) == 1 else values for name, values in given.lists()}
