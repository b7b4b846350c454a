"""The list of routes, and ways to reach them: below what an HTTP library allows, and over a WebSocket."""

import http.client
import json
import socket
from urllib.parse import urlsplit

import websocket

from argyll.api.table import OPERATIONS
from tests.support.definitions import script

TOKENS = {
    "approver": "p-first",
    "reader": "r-first",
    "operator": "o-first",
    "runner": "n-first",
    "admin": "a-first??>",
}
HOOK_SECRET = "whsec_YS1rZXktb2YtdHdlbnR5LWZvdXItYg=="
FRIEND = "https://friend.example"
NOWHERE = {"DATABASE_URL": "postgres:///unused", "REDIS_URL": "redis://unused.invalid"}


def every_route():
    return sorted((operation.method, operation.path) for operation in OPERATIONS)


def script_step(id, gives=("result",), **fields):
    return script(id, gives=gives, **fields)


def refusal(response, status):
    """The error's text, once its shape is checked."""
    assert (response.status_code, response.headers["Content-Type"]) == (status, "application/json"), (
        response.text
    )
    assert response.json().keys() == {"error", "status"} and response.json()["status"] == status
    return response.json()["error"]


def send_raw(url, data, then_close=False):
    connection = socket.create_connection(("127.0.0.1", urlsplit(url).port), timeout=20)
    connection.sendall(data)
    if then_close:
        connection.shutdown(socket.SHUT_WR)
    return connection


def read_raw(connection):
    with connection, http.client.HTTPResponse(connection) as response:
        response.begin()
        return response.status, response.read()


class Socket:
    def __init__(self, url, **options):
        options = {"timeout": 15, "http_no_proxy": ["*"], "skip_utf8_validation": True} | options
        self.raw = websocket.create_connection(url.replace("http", "ws", 1) + "/engine/ws", **options)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.raw.shutdown()

    def send(self, type, **data):
        self.raw.send(json.dumps({"type": type, "data": data}))

    def next(self):
        return json.loads(self.raw.recv())

    def subscribe(self, *aggregates, sub_id="s", **data):
        """Returns the states."""
        self.send("subscribe", sub_id=sub_id, aggregate_ids=aggregates, **data)
        answer = self.next()
        assert (answer["type"], answer["sub_id"]) == ("subscribed", sub_id), answer
        return answer["items"]

    def through(self, type):
        """The next messages, up to the first of this type."""
        messages = [self.next()]
        while messages[-1]["type"] != type:
            messages.append(self.next())
        return messages

    def close_code(self):
        opcode, data = self.raw.recv_data()
        assert opcode == websocket.ABNF.OPCODE_CLOSE
        return int.from_bytes(data[:2])
