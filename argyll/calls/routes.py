"""How to reach a service: directly or through the environment's proxy, and which authorities to trust."""

import os
import ssl
from base64 import b64encode
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.parse import unquote_to_bytes, urlsplit

import certifi
from msgspec import Struct

from argyll.model.definitions.templates import USUAL_PORTS, ascii_host
from argyll.model.errors import Invalid

_CA_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


class Server(Struct, frozen=True):
    scheme: str
    host: str
    port: int
    credentials: str | None  # the URL's user and password, encoded for Basic authentication

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self}"

    @property
    def name(self) -> str:
        """As its certificate has it. Only DNS knows a name that ends in a dot."""
        return self.host.removesuffix(".")

    @property
    def authority(self) -> str:
        """As the header Host has it."""
        name = f"[{self.host}]" if ":" in self.host else self.name
        return name if self.port == USUAL_PORTS[self.scheme] else f"{name}:{self.port}"


class Route(Struct, frozen=True):
    service: Server
    proxy: Server | None

    @property
    def forwarded(self) -> bool:
        """A proxy reads and forwards plain HTTP. For HTTPS it only opens a tunnel."""
        return self.proxy is not None and self.service.scheme == "http"

    @property
    def proxy_headers(self) -> dict[str, str]:
        if self.proxy and self.proxy.credentials:
            return {"Proxy-Authorization": f"Basic {self.proxy.credentials}"}
        return {}


def find_route(origin: str, environ: Mapping[str, str]) -> Route:
    service = _server(origin, "the endpoint")
    if not _exempt(service, environ.get("no_proxy") or environ.get("NO_PROXY", "")):
        for name in (f"{service.scheme}_proxy", f"{service.scheme.upper()}_PROXY", "all_proxy", "ALL_PROXY"):
            if proxy := environ.get(name, "").strip():
                return Route(service, _server(proxy if "://" in proxy else f"http://{proxy}", name))
    return Route(service, None)


def tls_context(environ: Mapping[str, str]) -> ssl.SSLContext:
    name = next((name for name in _CA_VARIABLES if environ.get(name)), None)
    if name is None:
        return ssl.create_default_context(cafile=certifi.where())
    if any(map(os.path.isdir, environ[name].split(os.pathsep))):
        return ssl.create_default_context(capath=environ[name])
    try:
        return ssl.create_default_context(cafile=environ[name])
    except OSError as error:
        raise OSError(f"the certificates that {name} names cannot be read: {error}") from None


def _server(url: str, source: str) -> Server:
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.scheme in USUAL_PORTS and parts.hostname:
            credentials = None
            if parts.username or parts.password:
                login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
                credentials = b64encode(login).decode()
            host = ascii_host(parts.hostname)
            return Server(parts.scheme, host, parts.port or USUAL_PORTS[parts.scheme], credentials)
    raise Invalid(f"{source} is not a usable http(s) URL")


def _exempt(service: Server, no_proxy: str) -> bool:
    """An entry is *, a domain, a host with a port, an address or a network."""
    for entry in no_proxy.lower().replace(",", " ").split():
        domain = "." + entry.lstrip("*.")
        if entry == "*" or f".{service.host}".endswith(domain) or f".{service}".endswith(domain):
            return True
        with suppress(ValueError):
            if ip_address(service.host) in ip_network(entry.strip("[]"), strict=False):
                return True
    return False
