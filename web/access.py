"""Who may send what: the Host, the Origin and the token's role. Every view declares the role it needs."""

import hmac
from base64 import urlsafe_b64decode
from collections.abc import Callable, Mapping
from hashlib import sha256
from typing import Any, TypeVar
from urllib.parse import urlsplit

from flask import Flask, Response, request

from argyll.model.errors import Forbidden, Refusal
from argyll.settings import AccessRole, SettingError, Settings

View = TypeVar("View", bound=Callable[..., Any])

READER, OPERATOR, ADMIN = AccessRole

_ROLE = "argyll.role"
_TOKEN_PROTOCOL = "bearer."
_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": "Authorization, Content-Type, Content-Encoding, traceparent, tracestate",
    "Access-Control-Max-Age": "600",
}


class Unauthenticated(Refusal):
    status = 401


def needs(role: AccessRole | None) -> Callable[[View], View]:
    """Declares the least role that may call a view. With None, anyone may."""

    def declare(view: View) -> View:
        vars(view)[_ROLE] = role
        return view

    return declare


def role_needed(view: Callable[..., Any]) -> AccessRole | None:
    try:
        role: AccessRole | None = vars(view)[_ROLE]
    except KeyError:
        raise TypeError(f"the view {view.__name__} must declare its role with @needs") from None
    return role


def caller_role() -> AccessRole:
    role: AccessRole = request.environ[_ROLE]
    return role


def insist_on_role(needed: AccessRole) -> None:
    if (role := caller_role()) < needed:
        raise Forbidden(f"this needs the role {needed.name.lower()}; the token's is {role.name.lower()}")


def insist_on_tokens(settings: Settings) -> None:
    if not settings.tokens and not settings.auth_off:
        raise SettingError(
            "ARGYLL_API_TOKENS",
            "is not set: give it a list such as admin:TOKEN,operator:TOKEN,reader:TOKEN, "
            "or set ARGYLL_AUTH=off to let anyone in",
        )


class GuardedFlask(Flask):
    """An app on which no route can exist without a declared role."""

    def __init__(self, import_name: str, settings: Settings) -> None:
        insist_on_tokens(settings)
        super().__init__(import_name, static_folder=None)
        guard = _Guard(settings, self.view_functions)
        self.before_request(guard.admit)
        if settings.cors_origins:
            self.after_request(guard.share)

    def add_url_rule(
        self, rule: str, endpoint: Any = None, view_func: Any = None, *args: Any, **options: Any
    ) -> None:
        role_needed(view_func)
        super().add_url_rule(rule, endpoint, view_func, *args, **options)


class _Guard:
    def __init__(self, settings: Settings, views: Mapping[str, Callable[..., Any]]) -> None:
        self._views = views
        self._open = settings.auth_off
        self._origins = settings.cors_origins
        self._digests = [(sha256(token.encode()).digest(), role) for token, role in settings.tokens.items()]
        self._hosts = set(settings.allowed_hosts)
        if self._hosts:  # callbacks arrive under this name
            self._hosts.add(urlsplit(settings.policy.webhook_base_url).netloc.lower())

    def admit(self) -> None:
        environ, rule = request.environ, request.url_rule
        host = environ.get("HTTP_HOST", "").lower()
        if not (rule and rule.rule == "/health"):  # a load balancer checks each machine by its address
            self._check_host(host)
        self._check_origin(host, environ.get("HTTP_ORIGIN"))
        # Flask answers these itself, with no view: an unknown route, or a preflight, which has no token.
        if rule is None or environ["REQUEST_METHOD"] == "OPTIONS":
            return
        if (needed := role_needed(self._views[rule.endpoint])) is None:
            return
        environ[_ROLE] = ADMIN if self._open else self._role_of(_token(environ))
        insist_on_role(needed)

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

    def _role_of(self, token: bytes) -> AccessRole:
        """Digests have one length, and all are compared, so the time taken tells nothing."""
        given = sha256(token).digest()
        roles = [role for digest, role in self._digests if hmac.compare_digest(digest, given)]
        if not roles:
            raise Unauthenticated("the token is not valid")
        return roles[0]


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
