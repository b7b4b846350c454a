"""One spelling of a Redis URL, which kombu and redis-py read alike. Each refuses some of the other's."""

from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

_TLS_TEXTS = {"ssl_ca_certs", "ssl_ca_path", "ssl_ca_data", "ssl_certfile", "ssl_keyfile", "ssl_password"}
_TLS = {"ssl_cert_reqs", "ssl_check_hostname", "ssl_ciphers", *_TLS_TEXTS}
_ALIASES = {"virtual_host": "db", "userid": "username"}
# A URL that other programs share may tune these. The engine's promises depend on its own values.
_IGNORED = {
    "client_name",
    "connect_timeout",
    "decode_responses",
    "health_check_interval",
    "heartbeat",
    "max_connections",
    "protocol",
    "retry_on_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "socket_timeout",
    "timeout",
}
_SWITCH = dict.fromkeys(("true", "yes", "1"), "true") | dict.fromkeys(("false", "no", "0"), "false")


def normalise(url: str) -> str:
    """Raises ValueError with the end of a sentence about the URL, which quotes nothing from it."""
    parts = urlsplit(url)
    options = {_ALIASES.get(name, name): value for name, value in parse_qsl(parts.query)}
    database = options.pop("db", parts.path.strip("/")) or "0"
    if not (database.isascii() and database.isdigit()):
        raise ValueError("must name its database by a number, as in redis://host:6379/0")
    user = quote(unquote(parts.username or "") or options.get("username", ""), safe="")
    password = quote(unquote(parts.password or "") or options.get("password", ""), safe="")
    if options.keys() - _TLS - _IGNORED - {"username", "password"}:
        raise ValueError(f"has an unknown option; it takes db, username, password, {', '.join(sorted(_TLS))}")
    tls = {name: value for name, value in options.items() if name in _TLS}
    if tls and parts.scheme != "rediss":
        raise ValueError("has ssl_ options, so it must begin with rediss://")

    login = f"{user}:{password}@" if user or password else ""
    address = parts.netloc.rpartition("@")[2]
    query = f"?{urlencode(with_verification(tls))}" if parts.scheme == "rediss" else ""
    return f"{parts.scheme}://{login}{address}/{int(database)}{query}"


def advice(error: Exception) -> str:
    """What to add to the text of an error. Clients wrap the one from TLS, and keep only its words."""
    if "certificate verify failed" not in str(error):
        return ""
    return (
        " To trust this certificate, add ssl_ca_certs=FILE to the URL's query;"
        " or ssl_cert_reqs=none, which accepts any server"
    )


def with_verification(tls: dict[str, str]) -> dict[str, str]:
    """Says what to verify even where the URL does not, because kombu would then verify nothing."""
    certificate = tls.get("ssl_cert_reqs", "required").lower().removeprefix("ssl.").removeprefix("cert_")
    if certificate not in ("required", "optional", "none"):
        raise ValueError("must give ssl_cert_reqs as required, optional or none")
    if not (host_name := _SWITCH.get(tls.get("ssl_check_hostname", "true").lower())):
        raise ValueError("must give ssl_check_hostname as true or false")
    return tls | {
        "ssl_cert_reqs": certificate,
        "ssl_check_hostname": "false" if certificate == "none" else host_name,
    }
