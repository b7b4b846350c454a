"""The console's files."""

from pathlib import Path

from flask import Response, jsonify, send_from_directory

from argyll.settings import SignOn

_FILES = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "frame-src 'self'",  # for sign-on.html, which renews a token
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
# An issuer may take codes on another host than its own. This page shows nothing of the engine's.
_SIGN_ON_POLICY = (
    _HEADERS["Content-Security-Policy"]
    .replace("connect-src 'self'", "connect-src 'self' https: http://localhost:* http://127.0.0.1:*")
    .replace("frame-ancestors 'none'", "frame-ancestors 'self'")
)
_PUBLIC_SETTINGS = ("issuer", "audience", "client_id", "scope")


def read_file(name: str, sign_on: SignOn | None = None) -> Response:
    if name == "sign-on.json":
        shown = _PUBLIC_SETTINGS if sign_on and sign_on.client_id else ()
        return jsonify({each: getattr(sign_on, each) for each in shown})
    response = send_from_directory(_FILES, name)
    response.headers.update(_HEADERS)
    if name == "sign-on.html":
        response.headers["Content-Security-Policy"] = _SIGN_ON_POLICY
    response.make_sequence()  # the files are small
    response.close()
    return response
