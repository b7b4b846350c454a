"""Who may send what: the Host and the Origin. `callers.py` has the token."""

from urllib.parse import urlsplit

from flask import Response, request

from argyll.model.errors import Forbidden
from argyll.settings import SettingError, Settings

_PREFLIGHT = {
    "Access-Control-Allow-Methods": "GET, POST, PUT, DELETE",
    "Access-Control-Allow-Headers": (
        "Authorization, Content-Type, Content-Encoding, traceparent, tracestate, Argyll-On-Behalf-Of"
    ),
    "Access-Control-Max-Age": "600",
}


def insist_on_tokens(settings: Settings) -> None:
    if not (settings.tokens or settings.sign_on or settings.auth_off):
        raise SettingError(
            "ARGYLL_API_TOKENS",
            "is not set: give it a list such as admin:TOKEN,operator:TOKEN,reader:TOKEN, "
            "or set ARGYLL_AUTH=off to let anyone in",
        )


class Guard:
    def __init__(self, settings: Settings) -> None:
        insist_on_tokens(settings)
        self._origins = settings.cors_origins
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
