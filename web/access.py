"""Who may send what: the Host, the Origin, and the role of the token."""

import hmac
from base64 import urlsafe_b64decode
from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import urlsplit

from flask import Response, request

from argyll.model.errors import Forbidden, Unauthenticated
from argyll.model.operations.access import ANONYMOUS, Caller
from argyll.settings import SettingError, Settings

_TOKEN_PROTOCOL = "bearer."
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, Content-Encoding, traceparent, tracestate, Argyll-On-Behalf-Of"
    ),
    "Access-Control-Max-Age": "600",
}


def insist_on_tokens(settings: Settings) -> None:
    if not settings.tokens and not settings.auth_off:
        raise SettingError(
            "ARGYLL_API_TOKENS",
            "is not set: give it a list such as admin:TOKEN,operator:TOKEN,reader:TOKEN, "
            "or set ARGYLL_AUTH=off to let anyone in",
        )


class Guard:
    def __init__(self, settings: Settings) -> None:
        insist_on_tokens(settings)
        self._open = settings.auth_off
        self._origins = settings.cors_origins
        self._digests = [(sha256(token.encode()).digest(), who) for token, who in settings.tokens.items()]
        self._hosts = set(settings.allowed_hosts)
        if self._hosts:  # callbacks arrive under this name
            self._hosts.add(urlsplit(settings.policy.webhook_base_url).netloc.lower())

    def check_site(self) -> None:
        """For every request, also one that has no route."""
        environ, rule = request.environ, request.url_rule
        host = environ.get("HTTP_HOST", "").lower()
        if not (rule and rule.rule == "/health"):  # a load balancer checks each machine by its address
            self._check_host(host)
        self._check_origin(host, environ.get("HTTP_ORIGIN"))

    def share(self, response: Response) -> Response:
        response.vary.add("Origin")
        if (origin := request.headers.get("Origin", "")).lower() in self._origins:
            response.headers["Access-Control-Allow-Origin"] = origin
            response.headers["Access-Control-Expose-Headers"] = "Retry-After"
            if request.method == "OPTIONS":
                response.headers.update(_PREFLIGHT)
        return response

    def _check_host(self, host: str) -> None:
        if self._hosts and host not in self._hosts and host.rpartition(":")[0] not in self._hosts:
            raise Forbidden(f"the Host {host[:200]!r} is not this engine's; see ARGYLL_ALLOWED_HOSTS")

    def _check_origin(self, host: str, origin: str | None) -> None:
        # Either scheme is our own, since a proxy may have ended the TLS.
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}", *self._origins):
            raise Forbidden(f"the Origin {origin[:200]!r} is another site; see ARGYLL_CORS_ORIGINS")

    def caller_of(self, environ: Mapping[str, str]) -> Caller:
        """Digests have one length, and all are compared, so the time taken tells nothing."""
        if self._open:
            return ANONYMOUS
        given = sha256(_token(environ)).digest()
        callers = [who for digest, who in self._digests if hmac.compare_digest(digest, given)]
        if not callers:
            raise Unauthenticated("the token is not valid")
        return callers[0]


def _token(environ: Mapping[str, str]) -> bytes:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip().encode()
    # A browser can't set a WebSocket's headers, but it can offer subprotocols.
    for offer in map(str.strip, environ.get("HTTP_SEC_WEBSOCKET_PROTOCOL", "").split(",")):
        if offer.startswith(_TOKEN_PROTOCOL):
            try:
                return urlsafe_b64decode(offer.removeprefix(_TOKEN_PROTOCOL) + "==")
            except ValueError:
                raise Unauthenticated("the token in the subprotocol must be in base64url") from None
    raise Unauthenticated("a token is needed: send the header Authorization: Bearer TOKEN")
