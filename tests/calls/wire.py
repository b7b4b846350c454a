"""Loopback servers that answer with any bytes at all, and the Calls to aim at them."""

import http.client
import socket
import threading
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass

from argyll.calls import Caller, EventLoop
from argyll.model.calls.attempts import Action, Call
from argyll.model.definitions.steps import HttpAction, Method, Mode

PATIENT = 10_000


class BlockingCaller:
    """A Caller on a loop of its own, for tests to wait on."""

    def __init__(self, limits, environ):
        self._loop, self._caller = EventLoop(), Caller(limits, environ)

    def perform(self, *arguments):
        return self._wait(self._caller.perform(*arguments))

    def probe(self, *arguments):
        return self._wait(self._caller.probe(*arguments))

    def close(self):
        self._loop.close(self._caller.close())

    def _wait(self, coroutine):
        async def run():
            result.set_result(await coroutine)

        result = Future()
        self._loop.start([run()])
        return result.result(30)


def call(endpoint, method=Method.POST, mode=Mode.SYNC, **changes):
    fields = {
        "flow_id": "flow",
        "step_id": "step",
        "token": "token",
        "action": Action.INVOKE,
        "headers": (),
        "body": {},
        "placeholders": {},
        "webhook_url": None,
        "signature": None,
    }
    return Call(http=HttpAction(endpoint, method, mode), **fields | changes)


def answer(body=b"{}", status=200, *headers):
    lines = [f"HTTP/1.1 {status} Reason", f"Content-Length: {len(body)}", *headers, "", ""]
    return "\r\n".join(lines).encode() + body


def then_hang_up(data):
    def reply(sock):
        sock.sendall(data)
        sock.shutdown(socket.SHUT_RDWR)

    return reply


def drip(start, drop=b" "):
    def reply(sock):
        sock.sendall(start)
        for _ in range(2000):
            threading.Event().wait(0.01)
            sock.sendall(drop)

    return reply


@dataclass
class Received:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes
    connection: int


class Server:
    """Gives each request the next reply, and then the last again: bytes, or a function of the socket."""

    def __init__(self, replies, tls=None, reads=True):
        self.requests = []
        self._replies, self._tls, self._reads = list(replies), tls, reads
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.port = self._listener.getsockname()[1]
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        with self._listener, suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)

    def _accept(self):
        with suppress(OSError):
            while True:
                sock, (_, port) = self._listener.accept()
                threading.Thread(target=self._serve, args=(sock, port), daemon=True).start()

    def _serve(self, plain, port):
        with (
            suppress(OSError),
            plain,
            self._tls.wrap_socket(plain, server_side=True) if self._tls else plain as sock,
            sock.makefile("rb") as stream,
        ):
            while not self._reads or self._receive(stream, port):
                reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
                reply(sock) if callable(reply) else sock.sendall(reply)

    def _receive(self, stream, port):
        if line := stream.readline():
            method, target, _ = line.decode().split()
            headers = http.client.parse_headers(stream)
            body = stream.read(int(headers.get("Content-Length", 0)))
            self.requests.append(Received(method, target, headers, body, port))
        return bool(line)
