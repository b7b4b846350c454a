"""The console's files. They need no token: all that the console shows, it reads from the API."""

from pathlib import Path

from flask import Blueprint, Response, send_from_directory

from web.access import needs

_FILES = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
}

routes = Blueprint("console", __name__)


@routes.get("/")
@needs(None)
def read_page() -> Response:
    return read_file("index.html")


@routes.get("/console/<path:name>")
@needs(None)
def read_file(name: str) -> Response:
    response = send_from_directory(_FILES, name)
    response.headers.update(_HEADERS)
    return response
