"""URLs and their parts, checked before anything is sent."""

import re
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import quote, urlsplit

from argyll.sdk._errors import ArgyllError, EngineError
from argyll.sdk._references import Reference, id_of

_ID = re.compile(r"(?!\.+$)[A-Za-z0-9_.+:-]+")  # only a child Flow's id has colons


def base_url(text: str, whose: str) -> str:
    """A URL to which paths can be added."""
    with suppress(ValueError):
        parts = urlsplit(text := text.strip())
        is_plain = not (parts.query or parts.fragment or parts.username)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            return text.rstrip("/")
    shown = re.sub(r"[^/]*@", "...@", text)
    raise ArgyllError(f"{whose} URL must look like http://host:port, and {shown!r} does not")


def segment(reference: Reference) -> str:
    """An id as part of a path. Quoting is not enough: servers and proxies decode `/` and resolve `..`."""
    if not _ID.fullmatch(id := id_of(reference)):
        raise EngineError(f"{id[:200]!r} is not an id: ids are made of A-Z a-z 0-9 _ . + -", 400)
    return quote(id, safe=":")


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def origin(url: str) -> str:
    """Without path and query, where a webhook URL has its secrets."""
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc}"
