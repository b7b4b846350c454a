"""One HTTP/1.1 connection, which carries a request and its answer at a time. llhttp does the parsing."""

import asyncio
from typing import Any

from httptools import HttpParserError, HttpParserUpgrade, HttpResponseParser
from multidict import CIMultiDict

from argyll.model.limits import MIB

ERROR_BODY_BYTES = 64 * 1024

_PIECE_BYTES = 64 * 1024
_MOST_HEADERS = 1000
_MOST_BYTES_WITHOUT_BODY = MIB  # the parser would gather an endless header or trailer
_DRAIN_SECONDS = 0.1


class Broken(Exception):
    """The text never quotes the answer, which may hold a secret."""


class Reading:
    """An answer as it arrives. `ended` is set once it is whole, is past its limit, or has an `error`.

    The methods that begin with `on_` are the parser's callbacks.
    """

    def __init__(self, deadline: float, body_limit: int | None, error_limit: int) -> None:
        """Without a `body_limit`, the body of a 2xx is worth only a short wait."""
        self._loop = asyncio.get_running_loop()
        self.ended: asyncio.Future[None] = self._loop.create_future()
        self.status: int | None = None  # until the head is whole
        self.headers: CIMultiDict[str] = CIMultiDict()
        self.body = bytearray()
        self.limit = error_limit
        self.is_past_limit = False
        self.error: Exception | None = None
        self.leaves_line_fit = False  # for another request
        self._body_limit = body_limit
        self._bytes_without_body = 0
        self._timers = [self._loop.call_at(deadline, self._time_out)]
        self._parser = HttpResponseParser(self)
        # Real servers do these. None can join two answers, since a line never has two requests out.
        self._parser.set_dangerous_leniencies(
            lenient_headers=True, lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True
        )

    @property
    def is_success(self) -> bool:
        return self.status is not None and 200 <= self.status < 300

    def take(self, data: bytes) -> None:
        had_head = self.status is not None
        self._bytes_without_body += len(data)
        try:
            self._parser.feed_data(data)
        except (HttpParserError, HttpParserUpgrade):
            self._break_off()
        if self.ended.done():
            return
        if self._bytes_without_body > _MOST_BYTES_WITHOUT_BODY:
            self._break_off()
        elif self.is_success and self._body_limit is None and not had_head:
            self._timers.append(self._loop.call_later(_DRAIN_SECONDS, self._time_out))

    def take_close(self, error: Exception | None) -> None:
        if self.status is None:
            self._end(error or Broken("the connection was closed before an answer came"))
        elif "Content-Length" in self.headers or "chunked" in self._transfer_encoding():
            self._break_off()
        else:  # the close is what ends such a body
            self._end()

    def release(self) -> None:
        """These refer back to it, and would keep the body in memory until the collector came."""
        for timer in self._timers:
            timer.cancel()
        del self._timers, self._parser

    def on_message_begin(self) -> None:
        if self.ended.done():
            raise Broken("the service said more than it was asked")

    def on_header(self, name: bytes, value: bytes) -> None:
        if self.status is None:  # or else it is a trailer
            if len(self.headers) >= _MOST_HEADERS:
                raise Broken("too many headers")
            self.headers.add(name.decode("latin-1"), value.rstrip(b" \t").decode(errors="surrogateescape"))

    def on_headers_complete(self) -> None:
        if 100 <= (status := self._parser.get_status_code()) < 200 and status != 101:
            self.headers.clear()  # the real answer is yet to come
            return
        self.status = status
        if self.is_success:
            self.limit = ERROR_BODY_BYTES if self._body_limit is None else self._body_limit
            length = self.headers.get("Content-Length", "")
            if self._body_limit and status != 204 and length.isdecimal() and int(length) > self.limit:
                self.is_past_limit = True
                self._end()

    def on_body(self, piece: bytes) -> None:
        if not self.ended.done():
            self.body += piece
            self._bytes_without_body = 0
            if len(self.body) > self.limit:
                self.is_past_limit = True
                self._end()

    def on_message_complete(self) -> None:
        if self.status is not None and not self.ended.done():
            self.leaves_line_fit = self._parser.should_keep_alive() and self.status != 101
            self._end()

    def _transfer_encoding(self) -> str:
        return ",".join(self.headers.getall("Transfer-Encoding", ())).lower()

    def _break_off(self) -> None:
        self.leaves_line_fit = False
        if self.status is None:
            self._end(Broken("the answer is not HTTP, or has malformed or too many headers"))
        else:
            self._end(Broken("the body of the answer broke off"))

    def _time_out(self) -> None:
        self._end(TimeoutError())

    def _end(self, error: Exception | None = None) -> None:
        if not self.ended.done():
            self.error = error
            self.ended.set_result(None)


class Opening(Reading):
    """A proxy's answer to CONNECT, which ends with its head."""

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        if self.status is not None:
            self._end()


class Line(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self) -> None:
        self.idle_since = 0.0
        self._reading: Reading | None = None
        self._unsent = memoryview(b"")
        self._is_full = False

    async def ask(self, request: bytes, reading: Reading) -> None:
        """Returns when the reading has ended."""
        self._reading, self._unsent = reading, memoryview(request)
        try:
            if self.transport.is_closing():
                reading.take_close(None)
            self.resume_writing()
            await reading.ended
        finally:
            reading.release()
            if self._unsent:  # the service answered early, and would take the next request for the rest
                reading.leaves_line_fit = False
            self._reading, self._unsent = None, memoryview(b"")

    def connection_made(self, transport: Any) -> None:
        self.transport = transport

    def data_received(self, data: bytes) -> None:
        if self._reading and not self._reading.ended.done():
            self._reading.take(data)
        else:  # or it could pass for the answer to the next request
            self.transport.abort()

    def connection_lost(self, error: Exception | None) -> None:
        if self._reading:
            self._reading.take_close(error)

    def pause_writing(self) -> None:
        self._is_full = True

    def resume_writing(self) -> None:
        """In pieces, so that TLS encrypts no more at once than the service will take."""
        self._is_full = False
        while self._unsent and not (self._is_full or self.transport.is_closing()):
            piece, self._unsent = self._unsent[:_PIECE_BYTES], self._unsent[_PIECE_BYTES:]
            self.transport.write(piece)
