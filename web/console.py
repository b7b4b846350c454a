"""The console's files."""

from pathlib import Path

from flask import Response, send_from_directory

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


def read_file(name: str) -> Response:
    response = send_from_directory(_FILES, name)
    response.headers.update(_HEADERS)
    response.make_sequence()  # the files are small
    response.close()
    return response
