"""Where services report the end of async work. The signature, not a token, is the proof."""

from typing import Any

from flask import request

from argyll.calls.callbacks import Posted
from argyll.model.calls.attempts import Action
from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import MessageSchema
from argyll.schemas.queries import CallbackQuerySchema
from web.bodies import parse_body, read_bytes
from web.context import context
from web.resource import Resource

_PATH = "/callbacks/<flow>/<step>/<token>"
_PROBLEM = "application/problem+json"
_BODIES = ("application/json", _PROBLEM)
_ANSWER = MessageSchema()

routes = Resource("callbacks")


@routes.operation(
    f"POST {_PATH}/invoke",
    "Report an invocation's outputs, or its problem",
    None,
    _ANSWER,
    query=CallbackQuerySchema(),
    raw_bodies=_BODIES,
)
def report_invocation(flow: str, step: str, token: str, **query: Any) -> JsonObject:
    return _report(flow, step, token, Action.INVOKE, **query)


@routes.operation(
    f"POST {_PATH}/compensate",
    "Report a compensation's end, or its problem",
    None,
    _ANSWER,
    query=CallbackQuerySchema(),
    raw_bodies=_BODIES,
)
def report_compensation(flow: str, step: str, token: str, **query: Any) -> JsonObject:
    return _report(flow, step, token, Action.COMPENSATE, **query)


def _report(flow_id: str, step_id: str, token: str, action: Action, **query: Any) -> JsonObject:
    shared = context()
    is_signed = shared.engine.settings.policy.sign_callbacks
    signature = request.args.get("signature") if is_signed else None
    body = read_bytes(shared.limits.body_bytes)
    if not isinstance(json := parse_body(body, shared.limits, optional=True), dict):
        raise Invalid("the body must be a JSON object, or empty")
    problem = body if request.mimetype == _PROBLEM else None
    posted = Posted(json, problem, signature, "late" in request.args, **query)
    shared.engine.flows.callback(flow_id, step_id, token, action, posted)
    return {"message": "callback received"}
