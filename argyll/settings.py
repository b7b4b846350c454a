"""Settings, read from the environment and checked once at start."""

import os
from base64 import b64decode
from collections.abc import Mapping
from hashlib import sha256
from urllib.parse import urlsplit

from msgspec import Struct

from argyll import redis_urls
from argyll.model.definitions.sensitive import KEY_BYTES, KEYS_VARIABLE
from argyll.model.definitions.steps import Backoff
from argyll.model.limits import ID, Limits
from argyll.model.operations.access import AccessRole, Caller
from argyll.model.operations.policy import Policy

_LOG_LEVELS = ("debug", "info", "warning", "error")
_LARGEST = 10**13


class SettingError(SystemExit):
    """Stops the process with one line that names the variable."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"argyll: {name} {problem}")


class SignOn(Struct, frozen=True):
    issuer: str  # with no last slash
    audience: str
    roles_claim: str
    groups_claim: str
    client_id: str | None  # the console's
    scope: str  # that the console asks for


class Settings(Struct, frozen=True):
    database_url: str
    redis_url: str
    api_host: str
    port: int
    tokens: Mapping[str, Caller]
    sign_on: SignOn | None
    auth_off: bool
    encryption_keys: tuple[bytes, ...]
    cors_origins: tuple[str, ...]
    allowed_hosts: tuple[str, ...]
    health_interval: int
    log_level: str
    log_format: str
    database_pool_size: int
    worker_threads: int
    step_concurrency: int
    web_processes: int
    web_connections: int
    policy: Policy

    def __repr__(self) -> str:
        return "Settings(...)"  # it holds passwords and tokens


def load(environ: Mapping[str, str] = os.environ) -> Settings:
    env = _Environment(environ)
    port = env.number("PORT", 8080, most=65535)
    tokens, sign_on = _tokens(env), _sign_on(env)
    auth_off = env.choice("ARGYLL_AUTH", "on", ("on", "off")) == "off" and not (tokens or sign_on)
    return Settings(
        database_url=env.url("DATABASE_URL", ("postgresql", "postgres")),
        redis_url=_redis_url(env),
        api_host=env.text("API_HOST") or "0.0.0.0",
        port=port,
        tokens=tokens,
        sign_on=sign_on,
        auth_off=auth_off,
        encryption_keys=encryption_keys(environ),
        cors_origins=_origins(env),
        allowed_hosts=tuple(host.lower() for host in env.items("ARGYLL_ALLOWED_HOSTS")),
        health_interval=env.number("HEALTH_INTERVAL", 30_000),
        log_level=env.choice("LOG_LEVEL", "info", _LOG_LEVELS),
        log_format=env.choice("LOG_FORMAT", "text", ("text", "json")),
        database_pool_size=env.number("DATABASE_POOL_SIZE", 6, least=2, most=1000),
        worker_threads=env.number("WORKER_THREADS", 10_000, most=100_000),
        step_concurrency=env.number("STEP_CONCURRENCY", 200, most=100_000),
        web_processes=env.number("WEB_CONCURRENCY", 1, most=1000),
        web_connections=env.number("WEB_CONNECTIONS", 10_000, least=10, most=1_000_000),
        policy=_policy(env, port, sign_callbacks=not auth_off),
    )


def encryption_keys(environ: Mapping[str, str]) -> tuple[bytes, ...]:
    keys = []
    for place, entry in enumerate(_Environment(environ).items(KEYS_VARIABLE), 1):
        try:
            key = b64decode(f"{entry.rstrip('=')}=", altchars="-_", validate=True)
        except ValueError:
            key = b""
        if len(key) != KEY_BYTES:
            raise SettingError(
                KEYS_VARIABLE,
                f"entry {place} must be {KEY_BYTES} bytes in base64, as `openssl rand -base64 32` gives",
            )
        keys.append(key)
    return tuple(keys)


def _redis_url(env: "_Environment") -> str:
    try:
        return redis_urls.normalise(env.url("REDIS_URL", ("redis", "rediss")))
    except ValueError as error:
        raise SettingError("REDIS_URL", str(error)) from None


def _policy(env: "_Environment", port: int, sign_callbacks: bool) -> Policy:
    usual = Policy()
    base_url = env.url("WEBHOOK_BASE_URL", ("http", "https"), f"http://localhost:{port}")
    if not urlsplit(base_url).hostname or not all(
        "!" <= each <= "~" and each not in "?#" for each in base_url
    ):
        raise SettingError("WEBHOOK_BASE_URL", "must be an ASCII URL with a host, and no query or fragment")
    init_backoff = env.number("RETRY_INITIAL_BACKOFF", usual.init_backoff, least=0)
    return Policy(
        webhook_base_url=base_url.rstrip("/"),
        takes_callbacks=bool(env.text("WEBHOOK_BASE_URL")),
        sign_callbacks=sign_callbacks,
        step_timeout=env.number("STEP_TIMEOUT", usual.step_timeout),
        max_retries=env.number("RETRY_MAX_RETRIES", usual.max_retries, least=-1),
        init_backoff=init_backoff,
        max_backoff=env.number("RETRY_MAX_BACKOFF", max(usual.max_backoff, init_backoff), least=init_backoff),
        backoff_type=Backoff(env.choice("RETRY_BACKOFF_TYPE", usual.backoff_type, tuple(Backoff))),
        memo_ttl=env.number("MEMO_TTL", usual.memo_ttl),
        flow_retention=env.number("FLOW_RETENTION", 0) or None,
        limits=_limits(env),
    )


def _limits(env: "_Environment") -> Limits:
    usual = Limits()
    return Limits(
        body_bytes=env.number("MAX_BODY_BYTES", usual.body_bytes),
        json_depth=env.number("MAX_JSON_DEPTH", usual.json_depth, most=250),  # Python's stack sets the most
        script_bytes=env.number("MAX_SCRIPT_BYTES", usual.script_bytes),
        script_ms=env.number("SCRIPT_TIMEOUT", usual.script_ms, most=600_000),
        script_memory_bytes=env.number("SCRIPT_MEMORY_BYTES", usual.script_memory_bytes),
        work_items=env.number("MAX_WORK_ITEMS", usual.work_items),
        output_bytes=env.number("MAX_OUTPUT_BYTES", usual.output_bytes),
        plan_steps=env.number("MAX_PLAN_STEPS", usual.plan_steps),
        flow_depth=env.number("MAX_FLOW_DEPTH", usual.flow_depth, most=32),  # a child's id must fit a URL
    )


def _tokens(env: "_Environment") -> dict[str, Caller]:
    tokens = {}
    for place, entry in enumerate(env.items("ARGYLL_API_TOKENS"), 1):
        label, _, token = (part.strip() for part in entry.partition(":"))
        name, is_named, role = (part.strip() for part in label.rpartition("="))
        if role.upper() not in AccessRole.__members__ or not token:
            roles = ", ".join(map(str, AccessRole))
            raise SettingError(
                "ARGYLL_API_TOKENS",
                f"entry {place} must be ROLE:TOKEN or NAME=ROLE:TOKEN; the roles are {roles}",
            )
        if is_named and not ID.fullmatch(name):
            raise SettingError(
                "ARGYLL_API_TOKENS", f"entry {place} must have a name of letters, digits and _.+-"
            )
        if not all("!" <= character <= "~" for character in token):
            raise SettingError("ARGYLL_API_TOKENS", f"entry {place} must be printable ASCII without spaces")
        if token in tokens:
            raise SettingError("ARGYLL_API_TOKENS", f"entry {place} repeats an earlier token")
        name = name or f"{role.lower()}-{sha256(token.encode()).hexdigest()[:6]}"
        tokens[token] = Caller.root(name, AccessRole[role.upper()])
    return tokens


def _sign_on(env: "_Environment") -> SignOn | None:
    audience, client_id = env.text("ARGYLL_OIDC_AUDIENCE"), env.text("ARGYLL_OIDC_CLIENT_ID")
    if not (env.text("ARGYLL_OIDC_ISSUER") or audience or client_id):
        return None
    if not is_protected(issuer := env.url("ARGYLL_OIDC_ISSUER", ("https", "http"))):
        raise SettingError("ARGYLL_OIDC_ISSUER", "must be an https:// URL, unless it is on this machine")
    if not audience:
        raise SettingError(
            "ARGYLL_OIDC_AUDIENCE", "must be set, or a token for any application would be good"
        )
    return SignOn(
        issuer=issuer.rstrip("/").removesuffix("/.well-known/openid-configuration"),
        audience=audience,
        roles_claim=env.text("ARGYLL_OIDC_ROLES_CLAIM") or "roles",
        groups_claim=env.text("ARGYLL_OIDC_GROUPS_CLAIM") or "groups",
        client_id=client_id or None,
        scope=env.text("ARGYLL_OIDC_SCOPE") or "openid email profile",
    )


def is_protected(url: str) -> bool:
    """Whether nobody on the way could change its answer."""
    parts = urlsplit(url)
    return bool(parts.hostname) if parts.scheme == "https" else parts.hostname in ("localhost", "127.0.0.1")


def _origins(env: "_Environment") -> tuple[str, ...]:
    origins = tuple(origin.rstrip("/").lower() for origin in env.items("ARGYLL_CORS_ORIGINS"))
    for origin in origins:
        scheme, _, host = origin.partition("://")
        if scheme not in ("http", "https") or not host or set(host) & set("/*?# "):
            raise SettingError(
                "ARGYLL_CORS_ORIGINS", f"must list origins such as https://app.example, not {origin!r}"
            )
    return origins


class _Environment:
    """A variable that is empty counts as unset."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ

    def text(self, name: str) -> str:
        return self._environ.get(name, "").strip()

    def items(self, name: str) -> list[str]:
        return [item.strip() for item in self.text(name).split(",") if item.strip()]

    def number(self, name: str, default: int, least: int = 1, most: int = _LARGEST) -> int:
        if not (text := self.text(name)):
            return default
        try:
            if least <= (number := int(text)) <= most:
                return number
        except ValueError:
            pass
        span = f"of at least {least}" if most == _LARGEST else f"from {least} to {most}"
        raise SettingError(name, f"must be a whole number {span}, not {text!r}")

    def choice(self, name: str, default: str, choices: tuple[str, ...]) -> str:
        if (text := self.text(name).lower() or default) not in choices:
            raise SettingError(name, f"must be one of {', '.join(choices)}, not {text!r}")
        return text

    def url(self, name: str, schemes: tuple[str, ...], default: str = "") -> str:
        text = self.text(name) or default
        try:
            parts = urlsplit(text)
            # Postgres allows several hosts, each with a port; elsewhere reading the port checks it.
            several_hosts = "postgres" in schemes and "," in parts.netloc
            if parts.scheme in schemes and (several_hosts or parts.port != 0):
                return text
        except ValueError:
            pass
        # The value is never echoed: it may hold a password.
        raise SettingError(name, f"must be set to a {schemes[0]}:// URL")
