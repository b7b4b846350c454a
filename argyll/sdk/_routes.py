"""The routes that the engine calls."""

import hmac
import logging
from collections.abc import Mapping
from typing import Any

from flask import Blueprint, Response, request

from argyll.model.errors import Invalid
from argyll.model.limits import Limits
from argyll.model.values import JsonObject, dumps, parse
from argyll.sdk._calls import FAILED_FOR_GOOD, PROBLEM, Call, problem
from argyll.sdk._errors import Fail
from argyll.sdk._steps import Action, Step

_log = logging.getLogger("argyll.sdk")


def blueprint(steps: Mapping[str, Step[..., Any]], prefix: str, secret: str | None) -> Blueprint:
    routes = Blueprint(f"argyll:{prefix}", __name__, url_prefix=prefix)

    @routes.before_request
    def check_secret() -> Response | None:
        sent = request.headers.get("Authorization", "")
        if secret and not hmac.compare_digest(sent.encode(), f"Bearer {secret}".encode()):
            return _problem(401, "the service's secret is missing or wrong")
        return None

    @routes.get("/health")
    def health() -> Response:
        return _json({"status": "healthy"})

    @routes.post("/steps/<id>/<any(invoke, compensate):name>")
    def perform(id: str, name: str) -> Response:
        if id not in steps or name not in steps[id]._actions:
            # Retryable: during a deploy, an older replica can get the call meant for a newer one.
            return _problem(503, f"this service has no function to {name} {id!r}")
        return _perform(steps[id]._actions[name])

    return routes


def _perform(action: Action) -> Response:
    try:
        body, call = _body(), _call()
    except Invalid as mistake:
        return _problem(400, str(mistake))
    try:
        return _json(action.perform(body, call))
    except Fail as failure:
        return _problem(FAILED_FOR_GOOD, str(failure) or type(failure).__name__)
    except Exception as error:
        _log.exception("%s raised an error in flow %r", action.function.__name__, call.flow_id)
        return _problem(500, f"{type(error).__name__}: {error}")


def _body() -> JsonObject:
    try:
        # Mappings and for_each can wrap a value that was already as deep as the engine allows.
        body = parse(request.get_data() or "{}", 2 * Limits().json_depth)
    except Invalid as mistake:
        raise Invalid(f"the body is {mistake}") from None
    if not isinstance(body, dict):
        raise Invalid("the body must be a JSON object")
    return body


def _call() -> Call:
    headers = request.headers
    if not (token := headers.get("Argyll-Receipt-Token")):
        raise Invalid("the header Argyll-Receipt-Token is missing")
    return Call(
        token,
        headers.get("Argyll-Flow-ID", ""),
        headers.get("Argyll-Step-ID", ""),
        headers.get("Argyll-Webhook-URL", ""),
        headers.get("Idempotency-Key", ""),
        headers.get("Argyll-Outcome") == "unknown",
    )


def _problem(status: int, detail: str) -> Response:
    return _json(problem(status, detail), status, PROBLEM)


def _json(body: JsonObject, status: int = 200, content_type: str = "application/json") -> Response:
    """Not jsonify: the app's own JSON settings must not change a value."""
    return Response(dumps(body), status, content_type=content_type)
