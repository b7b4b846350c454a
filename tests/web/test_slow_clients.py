"""Clients that stall, trickle or leave, in greater numbers than there are threads."""

import asyncio
import json
import select
import socket
import ssl
import time
from contextlib import ExitStack

import pytest
import uvloop

from tests.support import Stack, until
from tests.web.clients import read_raw, script_step, send_raw
from web.connections import Connections

CONNECTIONS = 40
THREADS = 20
WAITERS = CONNECTIONS * 7 // 10
PATIENCE = 15  # seconds; half the silence after which any client is dropped
UPLOAD = b"POST /engine/flows HTTP/1.1\r\nHost: a\r\nContent-Length: 100000\r\n\r\n{"


@pytest.fixture(scope="module")
def stack():
    with Stack("web", WEB_CONNECTIONS=CONNECTIONS) as running:
        yield running


@pytest.fixture
def connect(stack):
    with ExitStack() as clients:
        yield lambda data, **options: clients.enter_context(send_raw(stack.url, data, **options))
    assert "Traceback" not in stack.logs("web")


@pytest.mark.parametrize(
    "sent",
    [
        b"GET /health HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
        b"NOT HTTP\r\n\r\n",
        b"GET /health HTTP/1.1\r\nHo",
        UPLOAD,
        b"POST /nowhere HTTP/1.1\r\nHost: a\r\nContent-Length: 100\r\n\r\n",
        b"POST /engine/flows HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n9\r\n{",
    ],
    ids=["slow to close", "refused", "half a head", "half a body", "unwanted body", "half a chunk"],
)
def test_clients_that_stall_do_not_keep_another_out(api, connect, sent):
    for _ in range(THREADS + 5):
        connect(sent)

    assert api.get("/health", timeout=PATIENCE).ok


def test_idle_connections_make_room_for_a_new_one(api, connect):
    for _ in range(5 * THREADS):
        connect(b"")

    assert api.get("/health", timeout=PATIENCE).ok


def test_clients_that_read_no_answer_do_not_keep_another_out(api, connect):
    api.register(script_step("echo"))
    flow_id = api.start("echo", {"init": {"large": ["x" * 9_000_000]}})
    for _ in range(THREADS + 1):
        connect(f"GET /engine/flows/{flow_id} HTTP/1.1\r\nHost: a\r\n\r\n".encode())

    # On a slow machine those reads have every connection to Postgres for a while, and health says so.
    assert until(lambda: api.get("/health", timeout=PATIENCE).ok, PATIENCE)


def test_a_slow_upload_is_served_while_threads_are_free(api, connect):
    client = connect(b"POST /engine/flows/query HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n{")
    time.sleep(2)
    client.sendall(b"}")

    assert read_raw(client)[0] == 200


def test_a_waiter_whose_caller_hung_up_gives_way_to_a_new_one(api, connect, service):
    api.register(service.step("never"))
    flow_id = api.start("never")
    wait = f"GET /engine/flows/{flow_id}?wait=60000 HTTP/1.1\r\nHost: a\r\n\r\n".encode()
    callers = [connect(wait) for _ in range(WAITERS + 1)]
    until(lambda: select.select(callers, [], [], 0)[0])  # the one for which there was no room
    for caller in callers:
        caller.close()

    patient = connect(wait, then_close=True)  # it has shut only its own side
    assert select.select([patient], [], [], 1)[0] == []
    api.post(f"/engine/flows/{flow_id}/cancel")
    assert json.loads(read_raw(patient)[1])["status"] == "failed"


def test_clients_that_never_finish_a_tls_handshake_count_as_connections():
    async def story():
        connections, tls = Connections(None, most=5), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with socket.create_server(("127.0.0.1", 0)) as listener, ExitStack() as closing:
            listener.setblocking(False)
            clients = []
            for _ in range(12):
                clients.append(closing.enter_context(socket.create_connection(listener.getsockname())))
                connections.accept(listener, tls)
                await asyncio.sleep(0.01)
            assert select.select(clients, [], [], 0)[0] == clients[:7]
        await asyncio.sleep(0.01)

    uvloop.run(story())
