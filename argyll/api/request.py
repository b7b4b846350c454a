"""One request, as a server hands it to an operation."""

import zlib
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Hashable, Mapping
from contextlib import AbstractContextManager, suppress
from enum import Enum, auto
from functools import partial
from typing import Any, TypeAlias, TypeVar

from werkzeug import Response
from werkzeug.sansio.request import Request as Head

from argyll.api import senders
from argyll.engine.holds.runners import Asker
from argyll.engine.runners.rounds import RunnerRounds
from argyll.engine.use_cases import UseCases
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.triggers import Webhook
from argyll.model.errors import Forbidden, Invalid, TooLarge
from argyll.model.flows.leases import Ask
from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import Outcome
from argyll.model.operations.access import AccessRole, Caller
from argyll.model.operations.namespaces import DEFAULT, id_in
from argyll.model.values.json import Json, parse
from argyll.model.values.texts import is_blank
from argyll.model.values.traces import TraceContext

T = TypeVar("T")

AwaitOutcome: TypeAlias = Callable[[int, bool], Awaitable[Outcome]]
"""Takes the most milliseconds to wait, and whether the Flow has been seen active since the watch began."""

SMALL_BYTES = 16 * 1024  # a body that is no larger can be parsed and checked on an event loop
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class Lane(Enum):
    """Requests of one lane compete for its threads, and never for another's."""

    START = auto()  # they add work, and are the first to be refused
    REPORT = auto()  # they end work, or report on it. Starts give way to what they `run`
    HEALTH = auto()
    FOLLOW = auto()  # the reads for sockets, and for requests that wait
    OTHER = auto()


class Request(ABC):
    """`head` has all but the body, which is read only when asked for, so a caller can be checked first.

    As written here, its coroutines do everything on the calling thread. A server on an event loop overrides
    those that would block it.
    """

    # `Operation.serve` sets these before it runs the use case.
    caller: Caller  # unless the operation needs no token
    lane: Lane
    parts: Mapping[str, Any]  # of the path
    query: dict[str, Any]  # as its schema loaded it
    body: Any  # likewise, if the operation has a schema for it

    def __init__(self, engine: UseCases, head: Head) -> None:
        self.engine = engine  # that of `default`, until `enter_namespace`
        self.head = head  # its root_path is the namespace's prefix, if the URL has one
        self.namespace = id_in(head.root_path)  # the id that the URL names, which may be nobody's
        self.limits = engine.policy.limits
        self.is_small = True  # as far as its body has been read

    @property
    def id(self) -> str:
        """The `<id>` in the path."""
        return str(self.parts["id"])

    @abstractmethod
    async def identify(self) -> Caller:
        """Raises Unauthenticated, or Forbidden for a caller that has no role here."""

    @abstractmethod
    async def body_as_sent(self) -> bytes:
        """Raises TooLarge past the limit. It can be read only once."""

    @abstractmethod
    def watching(self, flow_id: str) -> AbstractContextManager[AwaitOutcome]:
        """The only way in which an operation waits. Enter it before the Flow is started or read."""

    @abstractmethod
    async def open_socket(self) -> Response: ...

    @abstractmethod
    def console_file(self, name: str) -> Response: ...

    def insist_on_role(self, needed: AccessRole) -> None:
        if self.caller.role < needed:
            named = "runner or admin" if needed is AccessRole.RUNNER else needed  # which may rest on the body
            raise Forbidden(f"this needs the role {named}; the token's is {self.caller.role}")

    def check_new_token(self, name: str) -> None:  # noqa: B027
        """Raises Conflict if the server's own settings rule it out."""

    async def enter(self, lane: Lane) -> None:
        """Waits for its turn in the lane. Raises Unavailable."""
        self.lane = lane

    async def enter_namespace(self) -> None:
        """Raises NotFound. The caller is checked first, so a foreign token gets 403 for any id."""
        if self.namespace != DEFAULT.id:
            namespaces = self.engine.namespaces
            if not ((known := namespaces.if_fresh()) and self.namespace in known.by_id):
                known = await self.read_once("namespaces", namespaces.current)
            self.engine = self.engine.of(known.get(self.namespace))

    async def run(self, work: Callable[[], T], kind: Hashable = None) -> T:
        """Does what may take long. Work of one `kind` may all be slow for the same reason."""
        return work()

    async def read_once(self, key: Hashable, read: Callable[[], T]) -> T:
        """For what many requests may want at the same moment. They may all get the same object."""
        return read()

    async def digest(self, work: Callable[[], T]) -> T:
        """Does what takes long only if the body is large."""
        return work() if self.is_small else await self.run(work)

    async def make_room(self, size: int) -> None:
        """For a body of this size to be parsed. Raises Unavailable."""
        self.is_small = size <= SMALL_BYTES

    async def start(
        self, flow_id: str, wanted: FlowRequest, caller: TraceContext | None
    ) -> FlowStatus | None:
        """As `Flows.start_as`."""
        return await self.run(partial(self.engine.flows.start_as, flow_id, wanted, caller), wanted.goals)

    async def ask_for_work(self, ask: Ask) -> Asker:
        """Returns once it is answered. Only a server on an event loop lets it wait."""
        RunnerRounds(self.engine).serve(asker := Asker(ask))
        return asker

    async def delivery(self, webhook: Webhook, now: int) -> tuple[str, bytes]:
        """The webhook's secret and the body as sent, if the sender has proved that it knows that secret."""
        secret = senders.secret_of(webhook)
        senders.check_head(self.head, webhook.scheme, secret)
        raw = await self.body_as_sent()
        self.is_small = len(raw) <= SMALL_BYTES
        await self.digest(partial(senders.check_sender, self.head, webhook.scheme, secret, raw, now))
        return secret, raw

    async def read_body(self) -> bytes:
        return await self.decoded(await self.body_as_sent())

    async def decoded(self, raw: bytes) -> bytes:
        """Undoes the Content-Encoding."""
        if (encoding := self.head.headers.get("Content-Encoding", "").lower()) in ("gzip", "deflate"):
            raw = await self.run(partial(_inflated, raw, encoding, self.limits.body_bytes))
        await self.make_room(len(raw))
        return raw

    def parsed(self, body: bytes | str, optional: bool) -> Json:
        """Whatever its Content-Type. An optional body that is empty counts as {}."""
        if is_blank(body):
            if optional:
                return {}
            raise Invalid("the body is empty; it must be a JSON object")
        try:
            return parse(body, self.limits.json_depth)
        except Invalid as error:
            raise Invalid(f"the body is {error}") from None


def _inflated(raw: bytes, encoding: str, limit: int) -> bytes:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    with suppress(zlib.error):
        if len(body := inflater.decompress(raw, limit + 1)) > limit:
            del body  # the traceback would keep it, and no budget has counted it
            raise TooLarge(limit)
        if inflater.eof and not inflater.unused_data:
            return body
        del body
    raise Invalid(f"the body is not valid {encoding}, which its Content-Encoding names")
