"""Every error in the one JSON shape."""

import logging

from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, MethodNotAllowed, NotFound

from argyll.model.errors import Refusal
from web.bodies import discard_unread, json_response

RETRY_SOON = {"Retry-After": "1"}

_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: RETRY_SOON}

log = logging.getLogger(__name__)


def register(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, _not_routed)
    app.register_error_handler(Exception, _failed)


def _refused(refusal: Refusal) -> Response:
    return _error(refusal.status, str(refusal))


def _not_routed(error: HTTPException) -> Response:
    path = request.path[:300]
    if request.headers.get("Upgrade", "").lower() == "websocket":
        return _error(400, f"{path} is not a WebSocket; that is /engine/ws")
    if isinstance(error, MethodNotAllowed):
        allowed = ", ".join(sorted(error.valid_methods or ()))
        response = _error(405, f"{path} takes {allowed}, not {request.method}")
        response.headers["Allow"] = allowed
        return response
    if isinstance(error, NotFound):
        return _error(404, f"there is no route {path}")
    return _error(error.code or 400, error.description or error.name)


def _failed(error: Exception) -> Response:
    # The rule and not the URL, which may hold a receipt token and a signature.
    log.error("%s %s failed", request.method, request.url_rule, exc_info=error)
    return _error(500, "the engine failed on this request; its log has the cause")


def _error(status: int, message: str) -> Response:
    discard_unread()
    return json_response({"error": message, "status": status}, status, _HEADERS.get(status))
