"""Where services report the end of async work, and providers deliver webhooks."""

from contextlib import suppress
from functools import partial
from operator import itemgetter

from werkzeug import Response

from argyll.api import forms, senders
from argyll.api.operation import json_response
from argyll.api.request import Request
from argyll.calls.callbacks import Posted
from argyll.engine.use_cases import UseCases
from argyll.model.calls.attempts import Action
from argyll.model.definitions.echoes import Secrets
from argyll.model.definitions.triggers import Fired, Scheme, Trigger
from argyll.model.errors import Invalid, NotFound, Unavailable
from argyll.model.values.json import Json, JsonObject
from argyll.model.values.texts import is_blank, json_source, text_or_base64
from argyll.schemas.work import checked_progress

_PROBLEM = "application/problem+json"
_CREDENTIALS = frozenset(
    {"authorization", "proxy-authorization", "cookie", "x-api-key", "x-hub-signature"}
    | {name.lower() for names in senders.SIGNATURE_HEADERS.values() for name in names}
)

CALLBACK_BODIES = ("application/json", _PROBLEM)
WEBHOOK_BODIES = ("application/json", *forms.TYPES)


async def call_back(engine: UseCases, request: Request, action: Action) -> JsonObject:
    head, (flow_id, step_id, token) = request.head, itemgetter("flow", "step", "token")(request.parts)
    signature = head.args.get("signature") if engine.policy.sign_callbacks else None
    check = partial(engine.flows.addressee, flow_id, step_id, token, signature, engine.policy.sign_callbacks)
    addressee = await request.run(check)
    body = await request.read_body()

    def report() -> JsonObject:
        json, checkpoint = _json(request, body), None
        if request.query.get("progress"):
            json, checkpoint = {}, None if is_blank(body) else checked_progress(json)
        if not isinstance(json, dict):
            raise Invalid("the body must be a JSON object, or empty")
        problem = body if head.mimetype == _PROBLEM else None
        options: JsonObject = request.query | {"checkpoint": checkpoint}
        posted = Posted(json, problem, signature, "late" in head.args, head.content_type or "", **options)
        to_beat = engine.flows.callback(flow_id, step_id, token, action, posted, addressee)
        return to_beat._asdict() if to_beat else {}

    return await request.run(report, step_id)


def answer_check(engine: UseCases, request: Request) -> Fired:
    """Some providers try a URL before they accept it, and sign nothing when they do."""
    _trigger(engine, request.id)
    return Fired()


async def deliver(engine: UseCases, request: Request) -> Fired | Response:
    def look_up() -> tuple[Trigger, int]:
        trigger = _trigger(engine, request.id)
        if trigger.webhook and (why := engine.environ.refusal(trigger.webhook.variable)):
            raise Unavailable(why)
        return trigger, engine.store.now()

    trigger, now = await request.run(look_up)
    assert trigger.webhook
    with engine.triggers.counting_refusals(trigger, now):
        secret, raw = await request.delivery(trigger.webhook, now)
        decoded = await request.decoded(raw)
        return await request.run(partial(_fire, request, trigger, secret, raw, decoded), trigger.id)


def _trigger(engine: UseCases, id: str) -> Trigger:
    if not ((trigger := engine.catalog.current().triggers.get(id)) and trigger.webhook):
        raise NotFound(f"no webhook has the id {id[:200]!r}")
    return trigger


def _fire(request: Request, trigger: Trigger, secret: str, raw: bytes, decoded: bytes) -> Fired | Response:
    assert trigger.webhook
    head, scheme = request.head, trigger.webhook.scheme
    body = _body(request, scheme, decoded)
    if (challenge := senders.challenge(scheme, body)) is not None:
        return json_response({"challenge": challenge})
    text, binary = text_or_base64(decoded, head.content_type or "")
    headers = {name.lower(): value for name, value in head.headers if name.lower() not in _CREDENTIALS}
    query = forms.grouped(pair for pair in head.args.items(multi=True) if pair[0] != "token")
    # A proxy may repeat the whole URL, token and all, in a header of its own.
    masked = Secrets(frozenset([secret])).masked_in
    values = {
        "body": body,
        "text": text,
        "binary": binary,
        "headers": masked(headers),
        "query": masked(query),
    }
    delivery_id = senders.delivery_id(head, scheme, secret, raw, body)
    likeness = None if delivery_id else senders.likeness(head, secret, raw)
    return request.engine.triggers.deliver(trigger, values, delivery_id, likeness)


def _body(request: Request, scheme: Scheme, sent: bytes) -> Json:
    media_type = request.head.mimetype
    # The id is in this JSON, and no signature covers the Content-Type that could hide it.
    if scheme is Scheme.STRIPE or (scheme is Scheme.SLACK and sent.lstrip().startswith(b"{")):
        return request.parsed(sent, optional=True)
    if media_type in forms.TYPES:
        fields = forms.read(request.head, sent)
        if scheme in (Scheme.GITHUB, Scheme.SLACK) and isinstance(payload := fields.get("payload"), str):
            return request.parsed(payload, optional=False)
        return fields
    if not media_type or media_type.endswith(("/json", "+json", "/x-json")):
        return _json(request, sent)
    if media_type == "text/plain":  # under which Amazon SNS, and a plain fetch(), send JSON
        with suppress(Invalid):
            if sent and isinstance(json := _json(request, sent), dict | list):
                return json
    return None


def _json(request: Request, body: bytes) -> Json:
    return request.parsed(json_source(body, request.head.content_type or ""), optional=True)
