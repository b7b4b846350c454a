"""A loopback HTTP service whose routes are Python functions, and which records every call."""

import json
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from socket import SHUT_RDWR

from tests.support.api import Api


@dataclass
class Reply:
    """A route returns one of these, or just a body: bytes, JSON, or None for an empty one."""

    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)

    @property
    def content(self):
        if self.body is None:
            return b""
        return self.body if isinstance(self.body, bytes) else json.dumps(self.body).encode()


def problem(status, detail="it went wrong", headers=None):
    headers = {"Content-Type": "application/problem+json", **(headers or {})}
    return Reply(status, {"status": status, "detail": detail}, headers)


@dataclass
class Call:
    method: str
    path: str  # as it was sent, with its query
    headers: Message
    body: bytes
    time: float  # of time.monotonic()

    @property
    def json(self):
        return json.loads(self.body) if self.body else None

    @property
    def flow_id(self):
        return self.headers["Argyll-Flow-ID"]

    @property
    def token(self):
        return self.headers["Argyll-Receipt-Token"]

    def call_back(self, answer=None):
        """Posts outputs or a `problem` to this call's webhook, and returns the response."""
        reply = _reply(answer)
        return Api(self.headers["Argyll-Webhook-URL"]).post("", data=reply.content, headers=reply.headers)


class Service:
    """A route also serves the paths below it. What a route raises is raised again when the service closes.

    In a busy process one thread takes connections so slowly that calls come seconds late, so there may be
    several `acceptors`.
    """

    def __init__(self, acceptors=1):
        self._acceptors = acceptors
        self._routes = {}
        self._calls = []
        self._errors = []
        self._gates = []
        self._server = _Server(self._answer)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        for _ in range(self._acceptors):
            threading.Thread(target=self._server.accept_until_closed, daemon=True).start()
        return self

    def __exit__(self, *_):
        for gate in self._gates:
            gate.set()
        self._server.close()
        if self._errors:
            raise self._errors[0]

    def route(self, path, *answers):
        """Returns its URL. Calls take the answers, values or functions, in turn; the last one stays."""
        remaining = list(answers or [None])
        lock = threading.Lock()

        def respond(call):
            with lock:
                answer = remaining.pop(0) if len(remaining) > 1 else remaining[0]
            return answer(call) if callable(answer) else answer

        self._routes[path] = respond
        return self.url + path

    def step(self, id, *answers, needs=(), gives=(), undo=None, mode="sync", timeout=None, **fields):
        """A Step served at /ID. `undo` is the answer of /undo/ID, which gets all its attributes."""
        marks = {} if undo is None else {"compensated": True}
        attributes = {name: {"role": "required", **marks} for name in needs}
        attributes |= {name: {"role": "output", **marks} for name in gives}
        attributes |= fields.pop("attributes", {})
        http = {"invoke": {"endpoint": self.route(f"/{id}", *answers), "mode": mode}}
        if timeout is not None:
            http["invoke"]["timeout"] = timeout
        if undo is not None:
            http["compensate"] = {"endpoint": self.route(f"/undo/{id}", undo)}
            fields["handling"] = "compensated"
        http |= fields.pop("http", {})
        return {"id": id, "type": "service", "http": http, "attributes": attributes, **fields}

    def calls(self, path=""):
        """The calls so far, at or below a path, in order of arrival."""
        return [call for call in list(self._calls) if _is_below(call.path, path)]

    def gate(self):
        """An Event for a route to wait on. Closing the service sets it."""
        self._gates.append(gate := threading.Event())
        return gate

    def _answer(self, call):
        self._calls.append(call)
        routes = [path for path in list(self._routes) if _is_below(call.path, path)]
        if not routes:
            return problem(404, f"no route for {call.path}")
        try:
            return _reply(self._routes[max(routes, key=len)](call))
        except Exception as error:
            self._errors.append(error)
            return problem(500, repr(error))


def _reply(answer):
    return answer if isinstance(answer, Reply) else Reply(body=answer)


def _is_below(path, route):
    return f"{path.partition('?')[0]}/".startswith(f"{route.rstrip('/')}/")


class _Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, answer):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.connections = set()
        self._is_closed = False

    def accept_until_closed(self):
        while not self._is_closed:
            with suppress(OSError):
                self.process_request(*self.get_request())

    def close(self):
        self._is_closed = True
        for each in (self.socket, *list(self.connections)):
            with suppress(OSError):
                each.shutdown(SHUT_RDWR)
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        with suppress(ConnectionError):  # callers time out and get killed
            super().handle()
        self.server.connections.discard(self.connection)

    def respond(self):
        length = int(self.headers.get("Content-Length", 0))
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionResetError
        reply = self.server.answer(Call(self.command, self.path, self.headers, body, time.monotonic()))
        content = reply.content
        self.send_response_only(reply.status)
        usual = {"Content-Type": "application/json", "Content-Length": len(content)}
        for name, value in (usual | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = respond
