"""The WebSocket: one thread serves each client, for as long as it stays and keeps up."""

import selectors
import socket
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NoReturn

from flask import Response, request
from simple_websocket import ConnectionClosed, Server
from wsproto.events import TextMessage
from wsproto.utilities import LocalProtocolError, RemoteProtocolError

from argyll.api import streaming
from argyll.engine.engine import Engine
from argyll.engine.live import Watch
from argyll.model.errors import Invalid, Refusal, Unavailable
from argyll.model.limits import MIB
from web.subscriptions import Subscriptions

_STALL_SECONDS = 5  # a client that takes no byte for this long, with its buffers full, is closed
_PING_SECONDS = 25
_RETRY_SECONDS = 1
_LARGEST_MESSAGE = MIB
_MOST_UNANSWERED = 16
_GOING_AWAY = 1001
_TRY_AGAIN = 1013
_GONE = (ConnectionClosed, LocalProtocolError, OSError)


def follow_events(engine: Engine, seats: threading.Semaphore) -> Response:
    if not (request.url_rule and request.url_rule.websocket):
        raise Invalid("/engine/ws is a WebSocket: connect to it with a WebSocket client")
    if "gunicorn.socket" not in request.environ:
        raise Invalid("/engine/ws works only when gunicorn runs the engine, as `argyll web` does")
    live = engine.live
    if live.stopping or not seats.acquire(blocking=False):
        raise Unavailable("this process can take no more WebSockets; try again")
    try:
        with live.watch() as watch, _accept(watch.wake) as peer, suppress(*_GONE):
            _serve(engine, peer, watch)
    finally:
        seats.release()
    return _Hijacked()


def _serve(engine: Engine, peer: Server, watch: Watch) -> None:
    live = engine.live
    subscriptions = Subscriptions(engine, watch, partial(_send, peer))
    pause: float = 0
    while not live.stopping:
        subscriptions.hear(watch.wait(pause))
        if (message := peer.receive(timeout=0)) is not None:
            subscriptions.obey(message)
        try:
            busy = subscriptions.catch_up()
        except Unavailable:
            pause = _RETRY_SECONDS  # what is owed stays owed
        else:
            pause = 0 if busy or message is not None else _PING_SECONDS
    peer.close(_GOING_AWAY, "the engine is stopping")


def _send(peer: Server, pieces: Iterable[str]) -> None:
    """A long message goes in several frames. One that fails part of the way can only end the socket."""
    has_begun = False
    try:
        for block, is_last in streaming.blocks(pieces):
            peer.sock.sendall(peer.ws.send(TextMessage(block, message_finished=is_last)))
            has_begun = True
    except Refusal:
        if not has_begun:
            raise
        peer.close(_TRY_AGAIN, "the engine could not read all of this; try again")
        raise ConnectionClosed from None


@contextmanager
def _accept(wake: Callable[[], None]) -> Iterator[Server]:
    """Shakes hands. `wake` is called whenever the client has sent something, or has left."""

    class WakingEvent(threading.Event):
        def set(self) -> None:
            super().set()
            wake()

    link = _Link(request.environ["gunicorn.socket"])
    environ = request.environ | {"gunicorn.socket": link}
    environ.pop("HTTP_SEC_WEBSOCKET_EXTENSIONS", None)  # compression costs each socket a third of a megabyte
    try:
        peer = Server(
            environ,
            subprotocols=["argyll"],
            ping_interval=_PING_SECONDS,
            max_message_size=_LARGEST_MESSAGE,
            event_class=WakingEvent,
            selector_class=selectors.PollSelector,
        )
    except RemoteProtocolError as error:
        raise Invalid(f"the WebSocket handshake is not valid: {error}") from None
    link.unanswered = peer.input_buffer
    link.on_close = peer.event.set
    try:
        yield peer
    finally:
        peer.thread.join(0.5)  # lets the client answer our goodbye
        link.hang_up()
        peer.thread.join()


class _Link:
    """The connection as simple-websocket's reading thread and ours share it. Gunicorn closes it."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(_STALL_SECONDS)
        self._connection = connection
        self._sending = threading.Lock()  # or a pong could land in the middle of an event
        self._open = True
        self.unanswered: list[Any] = []
        self.on_close: Callable[[], None] = lambda: None

    def fileno(self) -> int:
        return self._connection.fileno()

    def recv(self, size: int) -> bytes:
        while self._open and len(self.unanswered) > _MOST_UNANSWERED:  # the library's queue has no bound
            time.sleep(0.01)
        return self._connection.recv(size) if self._open else b""

    def sendall(self, data: bytes) -> None:
        """Bounds each silence and not the whole, so that a large state may cross a slow line."""
        rest = memoryview(data)
        with self._sending:
            while rest:
                rest = rest[self._connection.send(rest) :]

    def close(self) -> None:
        self.on_close()

    def hang_up(self) -> None:
        """Both ways, so that its thread does not linger over a client that never leaves."""
        self._open = False
        with suppress(OSError):
            self._connection.shutdown(socket.SHUT_RDWR)


class _Hijacked(Response):
    def __call__(self, *_: Any) -> NoReturn:
        raise StopIteration  # on which gunicorn closes the connection and writes nothing
