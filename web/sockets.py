"""The WebSocket: a task serves each client, for as long as it stays and keeps up."""

import asyncio
import logging
import struct
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from typing import cast

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.abc import AbstractStreamWriter

from argyll.api import streaming
from argyll.engine.live import Watch
from argyll.engine.use_cases import UseCases
from argyll.model.errors import Invalid, Refusal, Unavailable
from argyll.model.limits import MIB
from web.connections import Connection
from web.lanes import Threads
from web.subscriptions import Recent, Subscriptions

_STALL_SECONDS = 5  # a client that takes no byte for this long, with its buffers full, is closed
_PING_SECONDS = 25
_RETRY_SECONDS = 1
_GOODBYE_SECONDS = 1
_LARGEST_MESSAGE = MIB
_LAST_FRAME = 0x80
_CLOSING: set[asyncio.Task[bool]] = set()  # the loop keeps no task alive

# It warns of subprotocols that it doesn't know by quoting them, and a browser's token is one.
logging.getLogger("aiohttp.websocket").setLevel(logging.ERROR)


async def accept(request: web.BaseRequest) -> web.WebSocketResponse:
    peer = web.WebSocketResponse(
        timeout=_GOODBYE_SECONDS,
        heartbeat=_PING_SECONDS,
        protocols=["argyll"],
        compress=False,  # it costs each socket a third of a megabyte
        max_msg_size=2 * _LARGEST_MESSAGE,  # past which aiohttp hangs up, and its goodbye may be lost
    )
    try:
        await peer.prepare(request)
    except web.HTTPBadRequest as error:
        raise Invalid(f"the WebSocket handshake is not valid: {error.text}") from None
    except ConnectionError:
        raise Invalid("the WebSocket handshake was cut short") from None
    return peer


async def serve(
    peer: web.WebSocketResponse, request: web.BaseRequest, engine: UseCases, recent: Recent
) -> None:
    connection = cast(Connection, request.protocol)
    connection.patience, connection.is_socket = _STALL_SECONDS, True
    inbox: asyncio.Queue[str | bytes] = asyncio.Queue(1)
    with engine.live.watch() as watch, suppress(ConnectionError):
        reading = asyncio.create_task(_read(peer, inbox, watch))
        subscriptions = Subscriptions(engine, watch, recent, _Sender(peer, request.writer, recent.threads))
        pause: float = 0
        try:
            while not watch.has_ended:
                subscriptions.hear(await watch.wait(pause))
                if not inbox.empty():
                    await subscriptions.obey(inbox.get_nowait())
                try:
                    busy = await subscriptions.catch_up()
                except Unavailable:
                    pause = _RETRY_SECONDS  # what is owed stays owed
                else:
                    pause = 0 if busy or not inbox.empty() else _PING_SECONDS
            await peer.close(code=WSCloseCode.GOING_AWAY, message=b"the engine is stopping")
        finally:
            reading.cancel()
    connection.force_close()


def dismiss(peer: web.WebSocketResponse) -> None:
    """Nothing more is sent once it is closing, even in the middle of a message."""
    closing = peer.close(code=WSCloseCode.POLICY_VIOLATION, message=b"the token is not valid")
    _CLOSING.add(task := asyncio.create_task(closing))
    task.add_done_callback(_CLOSING.discard)


async def _read(peer: web.WebSocketResponse, inbox: asyncio.Queue[str | bytes], watch: Watch) -> None:
    """aiohttp answers pings and goodbyes only while somebody reads."""
    try:
        with suppress(ConnectionError):
            async for message in peer:
                if message.type not in (WSMsgType.TEXT, WSMsgType.BINARY):
                    continue
                if len(message.data) > _LARGEST_MESSAGE:
                    await peer.close(code=WSCloseCode.MESSAGE_TOO_BIG)
                else:
                    await inbox.put(message.data)
                    watch.wake()
    finally:
        watch.end()


class _Sender:
    """Writes frames by itself, since aiohttp sends only whole messages, and a state may be very large."""

    def __init__(self, peer: web.WebSocketResponse, writer: AbstractStreamWriter, threads: Threads) -> None:
        self._peer = peer
        self._writer = writer
        self._threads = threads

    async def send(self, messages: Iterable[bytes]) -> None:
        await self._write(b"".join(_frame(_LAST_FRAME | WSMsgType.TEXT, each) for each in messages))

    async def stream(self, pieces: Iterable[str]) -> None:
        """One message, made on a thread. If that fails part of the way, it can only end the socket."""
        blocks, kind, is_last = streaming.blocks(pieces), WSMsgType.TEXT, False
        while not is_last:
            try:
                block, is_last = await self._threads.run(partial(next, blocks))
            except Refusal:
                if kind is WSMsgType.TEXT:
                    raise
                reason = b"the engine could not read all of this; try again"
                await self._peer.close(code=WSCloseCode.TRY_AGAIN_LATER, message=reason)
                raise ConnectionResetError from None
            await self._write(_frame(kind | (_LAST_FRAME if is_last else 0), block.encode()))
            kind = WSMsgType.CONTINUATION

    async def _write(self, frames: bytes) -> None:
        if self._peer.closed:
            raise ConnectionResetError
        await self._writer.write(frames)  # which waits while the client is behind


def _frame(first_byte: int, payload: bytes) -> bytes:
    """RFC 6455, 5.2. A server masks nothing."""
    if (size := len(payload)) < 126:
        return struct.pack("!BB", first_byte, size) + payload
    if size < 2**16:
        return struct.pack("!BBH", first_byte, 126, size) + payload
    return struct.pack("!BBQ", first_byte, 127, size) + payload
