"""Endpoints: http(s) URLs, or paths on a Connection, whose path and query may hold `{name}` placeholders."""

import re
from collections.abc import Mapping
from functools import lru_cache
from urllib.parse import quote, urljoin, urlsplit

import idna
from msgspec import Struct

from argyll.model.errors import Invalid
from argyll.model.values.json import Json, as_text

PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
USUAL_PORTS = {"http": 80, "https": 443}

_ORIGIN = re.compile(r"https?://[^/?#]*", re.IGNORECASE)
_HOST_AND_PORT = re.compile(r"(\[[0-9A-Fa-f:.]+\]|[\w.\x80-\U0010ffff-]+)(:[0-9]*)?")
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f\ud800-\udfff]")
_BARE_PERCENT = re.compile(r"%(?![0-9A-Fa-f]{2})")
_URL_PUNCTUATION = "%/?:@!$&'()*+,;="


class _Slot(Struct, frozen=True):
    name: str
    in_path: bool


def placeholders(endpoint: str) -> tuple[str, ...]:
    """The names in an endpoint, each once. Errors never quote the URL, which may hold a password."""
    return tuple(dict.fromkeys(part.name for part in _parse(endpoint) if isinstance(part, _Slot)))


def is_path(endpoint: str) -> bool:
    return endpoint.lstrip().startswith("/")


def check_url(url: str) -> None:
    """Of one that is called as it stands."""
    _origin(url.strip())
    if names := placeholders(url):
        raise Invalid(f"has no inputs, so it can't fill the placeholder {{{names[0]}}}")


def expand(endpoint: str, values: Mapping[str, Json]) -> str:
    """The URL to call. No value can change its host, or the shape of its path or query."""
    return "".join([part if isinstance(part, str) else _fill(part, values) for part in _parse(endpoint)])


def follow_target(last_url: str, reference: str) -> str:
    """The path and query that a reference leads to. Raises Invalid if it leads to another server."""
    if _UNPRINTABLE.search(reference):
        raise Invalid("the URL to follow has a line break or another unprintable character")
    try:
        url = urljoin(last_url, reference.strip())
        is_same_server = server_of(url) == server_of(last_url)
    except ValueError:
        raise Invalid("the URL to follow has no valid host and port") from None
    if not is_same_server:
        raise Invalid("the URL to follow must have the endpoint's scheme, host and port")
    parts = urlsplit(url)
    return _encode((parts.path or "/") + (f"?{parts.query}" if parts.query else ""))


def at_same_origin(url: str, target: str) -> str:
    """The URL with another path and query."""
    return _origin(url) + target


def ascii_host(host: str) -> str:
    """As DNS spells it. Raises ValueError if it has no such spelling."""
    return ".".join(label if label.isascii() else idna.alabel(label).decode() for label in host.split("."))


def server_of(url: str) -> tuple[str, str, int | None]:
    parts = urlsplit(url)
    port = USUAL_PORTS.get(parts.scheme) if parts.port is None else parts.port
    return parts.scheme, ascii_host(parts.hostname or ""), port


def _fill(slot: _Slot, values: Mapping[str, Json]) -> str:
    if slot.name not in values:
        raise Invalid(f"the endpoint's placeholder {{{slot.name}}} has no value")
    text = as_text(values[slot.name])
    if slot.in_path and text in ("", ".", ".."):
        raise Invalid(f"the endpoint's placeholder {{{slot.name}}} is in the path, so it cannot be {text!r}")
    return quote(text, safe="", errors="surrogatepass")


@lru_cache(maxsize=4096)
def _parse(endpoint: str) -> tuple[str | _Slot, ...]:
    endpoint = endpoint.strip()
    origin = "" if is_path(endpoint) else _origin(endpoint)
    pieces = PLACEHOLDER.split(endpoint[len(origin) :])
    parts: list[str | _Slot] = [origin]
    in_path = True
    for literal, name in zip(pieces[::2], [*pieces[1::2], None], strict=True):
        parts.append(_escape(literal))
        in_path = in_path and "?" not in literal
        if name is None:
            break
        if not name:
            raise Invalid("the endpoint has a placeholder with no name")
        if "#" in literal:
            raise Invalid(f"the endpoint has the placeholder {{{name}}} after a #, which is never sent")
        parts.append(_Slot(name, in_path))
    return tuple(parts)


def _escape(literal: str) -> str:
    """Encodes what a URL cannot carry, keeps what is encoded already, and drops a fragment."""
    if "{" in literal or "}" in literal:
        raise Invalid("the endpoint has unbalanced braces; write a literal brace as %7B or %7D")
    if _UNPRINTABLE.search(literal):
        raise Invalid("the endpoint has a line break or another unprintable character")
    return _encode(literal.partition("#")[0])


def _encode(text: str) -> str:
    return quote(_BARE_PERCENT.sub("%25", text), safe=_URL_PUNCTUATION)


def _origin(endpoint: str) -> str:
    if not (found := _ORIGIN.match(endpoint)):
        raise Invalid("the endpoint must be a URL that starts with http:// or https://")
    origin = found[0]
    if "{" in origin or "}" in origin:
        raise Invalid("the endpoint cannot have a placeholder before its path, such as in its host or port")
    if _UNPRINTABLE.search(origin) or "\\" in origin or not _names_a_server(origin):
        raise Invalid("the endpoint needs a valid host, and any port must be from 1 to 65535")
    return origin


def _names_a_server(origin: str) -> bool:
    try:
        parts = urlsplit(origin)
        if not _HOST_AND_PORT.fullmatch(parts.netloc.rpartition("@")[2]) or parts.port == 0:
            return False
        labels = ascii_host(parts.hostname or "").removesuffix(".").split(".")
        return all(0 < len(label) < 64 for label in labels)
    except ValueError:
        return False
