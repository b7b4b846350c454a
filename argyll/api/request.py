"""One request, as a server hands it to an operation."""

import zlib
from abc import ABC, abstractmethod
from codecs import BOM_UTF8
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from typing import Any, TypeAlias

from werkzeug import Response
from werkzeug.sansio.request import Request as Head

from argyll.api import senders
from argyll.engine.use_cases import UseCases
from argyll.model.definitions.triggers import Webhook
from argyll.model.errors import Forbidden, Invalid, TooLarge
from argyll.model.flows.views import Outcome
from argyll.model.values.json import Json, parse
from argyll.settings import AccessRole

AwaitOutcome: TypeAlias = Callable[[int, bool], Outcome]
"""Takes the most milliseconds to wait, and whether the Flow has been seen active since the watch began."""

_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class Request(ABC):
    """`head` has all but the body, which is read only when asked for, so a caller can be checked first."""

    # `Operation.serve` sets these before it runs the use case.
    parts: Mapping[str, Any]  # of the path
    query: dict[str, Any]  # as its schema loaded it
    body: Any  # likewise, if the operation has a schema for it

    def __init__(self, engine: UseCases, head: Head) -> None:
        self.engine = engine
        self.head = head
        self.limits = engine.policy.limits

    @property
    def id(self) -> str:
        """The `<id>` in the path."""
        return str(self.parts["id"])

    @abstractmethod
    def role(self) -> AccessRole:
        """The caller's. Raises Unauthenticated."""

    @abstractmethod
    def body_as_sent(self) -> bytes:
        """Raises TooLarge past the limit. It can be read only once."""

    @abstractmethod
    def watching(self, flow_id: str) -> AbstractContextManager[AwaitOutcome]:
        """The only way in which an operation waits. Enter it before the Flow is started or read."""

    @abstractmethod
    def open_socket(self) -> Response: ...

    @abstractmethod
    def console_file(self, name: str) -> Response: ...

    def insist_on_role(self, needed: AccessRole) -> None:
        if (role := self.role()) < needed:
            raise Forbidden(f"this needs the role {needed.name.lower()}; the token's is {role.name.lower()}")

    def delivery(self, webhook: Webhook) -> tuple[str, bytes]:
        """The webhook's secret and the body as sent, if the sender has proved that it knows that secret."""
        secret, raw = senders.secret_of(webhook), self.body_as_sent()
        senders.check_sender(self.head, webhook.scheme, secret, raw, self.engine.store.now())
        return secret, raw

    def read_body(self) -> bytes:
        return self.decoded(self.body_as_sent())

    def decoded(self, raw: bytes) -> bytes:
        """Undoes the Content-Encoding."""
        encoding, limit = self.head.headers.get("Content-Encoding", "").lower(), self.limits.body_bytes
        if encoding not in ("gzip", "deflate"):
            return raw
        inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
        with suppress(zlib.error):
            if len(body := inflater.decompress(raw, limit + 1)) > limit:
                raise TooLarge(limit)
            if inflater.eof and not inflater.unused_data:
                return body
        raise Invalid(f"the body is not valid {encoding}, which its Content-Encoding names")

    def parsed(self, body: bytes, optional: bool) -> Json:
        """Whatever its Content-Type. An optional body that is empty counts as {}."""
        if not body.removeprefix(BOM_UTF8).strip():
            if optional:
                return {}
            raise Invalid("the body is empty; it must be a JSON object")
        try:
            return parse(body, self.limits.json_depth)
        except Invalid as error:
            raise Invalid(f"the body is {error}") from None
