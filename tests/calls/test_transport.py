"""Deadlines, broken connections and kept ones."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from argyll.calls import transport
from argyll.model.calls.attempts import FailedAttempt, Success
from argyll.model.definitions.steps import Method, Mode
from argyll.model.limits import MIB, Limits
from tests.calls.wire import PATIENT, BlockingCaller, answer, call, drip, then_hang_up


def timed_out(port, milliseconds, in_doubt=True):
    error = f"the call to 127.0.0.1:{port} timed out after {milliseconds} ms"
    return FailedAttempt(error, unanswered=True, in_doubt=in_doubt)


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        drip(b"HTTP/1.1 200 "),
        drip(b"HTTP/1.1 200 OK\r\nX-Slow: "),
        drip(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n{}"),
        drip(b"HTTP/1.0 200 OK\r\n\r\n{}"),
        drip(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    ],
    ids=["silence", "status", "headers", "body", "unmeasured body", "interim answers"],
)
def test_the_timeout_bounds_the_attempt_however_bytes_drip(caller, serve, reply):
    service = serve(answer(), reply)
    assert caller.perform(call(service.url), PATIENT) == Success({})
    start = time.monotonic()
    assert caller.perform(call(service.url), 100) == timed_out(service.port, 100)
    assert 0.1 <= time.monotonic() - start < 5


def test_the_timeout_bounds_a_tls_handshake(caller, serve):
    service = serve(drip(b"\x16\x03\x03\x3f\xff"), reads=False)
    result = caller.perform(call(f"https://127.0.0.1:{service.port}"), 500)
    assert result == timed_out(service.port, 500, in_doubt=False)


def test_the_timeout_bounds_sending_to_a_service_that_does_not_read(caller, opened):
    listener = opened(socket.create_server(("127.0.0.1", 0)))
    port = listener.getsockname()[1]
    large = call(f"http://127.0.0.1:{port}", body={"a": "x" * 16 * MIB})
    assert caller.perform(large, 300) == timed_out(port, 300)
    assert len(opened(opened(listener.accept()[0]).makefile("rb")).read()) < 16 * MIB


def test_the_timeout_bounds_connecting(caller, opened):
    address = opened(socket.create_server(("127.0.0.1", 0), backlog=0)).getsockname()
    opened(socket.create_connection(address))  # fills the backlog
    result = caller.perform(call(f"http://127.0.0.1:{address[1]}"), 100)
    assert result == timed_out(address[1], 100, in_doubt=False)


def test_a_timeout_of_centuries_works(caller, serve):
    assert caller.perform(call(serve(answer()).url), 10**30) == Success({})


def test_a_host_name_is_looked_up(caller, serve):
    assert caller.perform(call(f"http://localhost:{serve(answer()).port}"), PATIENT) == Success({})


@pytest.mark.parametrize(
    ("sent", "cause"),
    [
        (b"", "closed before an answer"),
        (b"\0\xff garbage\r\n", "not HTTP"),
        (b"HTTP/1.1 200 OK\r\nContent-Ty", "closed before an answer"),
        (b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 1100, "headers"),
        (answer(b'{"a":1}')[:-2], "broke off"),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n", "broke off"),
    ],
    ids=["nothing", "garbage", "half the headers", "too many headers", "half the body", "no last chunk"],
)
def test_a_broken_answer_is_unanswered_sent_once_and_harms_no_other_call(caller, serve, sent, cause):
    service = serve(answer(), then_hang_up(sent), answer())
    before, broken, after = (caller.perform(call(service.url), PATIENT) for _ in range(3))
    assert before == after == Success({})
    assert broken == FailedAttempt(broken.error, unanswered=True, in_doubt=True)
    assert cause in broken.error
    assert len(service.requests) == 3


@pytest.mark.parametrize("method", Method)
def test_a_request_lost_on_a_kept_connection_is_not_repeated(caller, serve, method):
    service = serve(answer(), then_hang_up(b""), answer())
    assert caller.perform(call(service.url, method), PATIENT) == Success({})
    assert caller.perform(call(service.url, method), PATIENT).in_doubt
    assert len(service.requests) == 2


def test_names_that_are_slow_to_look_up_delay_no_other(caller, serve, monkeypatch):
    over, asked, look_up = threading.Event(), threading.Semaphore(0), socket.getaddrinfo

    def hang_unless_local(host, *arguments, **options):
        if host == "localhost":
            return look_up(host, *arguments, **options)
        asked.release()
        over.wait(20)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    url = f"http://localhost:{serve(answer()).port}"
    monkeypatch.setattr(socket, "getaddrinfo", hang_unless_local)
    with ThreadPoolExecutor(8) as pool:
        slow = [pool.submit(caller.perform, call(f"http://host{n}.test"), PATIENT) for n in range(8)]
        assert all(asked.acquire(timeout=5) for _ in slow)
        assert caller.perform(call(url), PATIENT) == Success({})
        over.set()
    error = "the call to host0.test:80 failed: Name or service not known"
    assert slow[0].result() == FailedAttempt(error, unanswered=True, in_doubt=False)


def test_a_refused_connection_is_unanswered_and_unhealthy(caller, opened):
    deaf = opened(socket.socket())
    deaf.bind(("127.0.0.1", 0))
    place = f"127.0.0.1:{deaf.getsockname()[1]}"
    error = f"the call to {place} failed: Connection refused"
    assert caller.perform(call(f"http://me:password@{place}"), PATIENT) == FailedAttempt(
        error, unanswered=True
    )
    assert caller.probe(f"http://{place}", ()) == error


def test_an_answer_counts_even_if_the_service_left_the_request_unread(caller, serve):
    service = serve(lambda sock: (sock.recv(1), then_hang_up(answer(b"", 413))(sock)), reads=False)
    large = call(service.url, body={"a": "x" * 16 * MIB})
    assert caller.perform(large, PATIENT) == FailedAttempt("HTTP 413", 413)


def test_one_connection_serves_successes_failures_and_acknowledgements(caller, serve):
    service = serve(answer(), answer(b"no", 500), answer())
    for mode in (Mode.SYNC, Mode.SYNC, Mode.ASYNC, Mode.SYNC):
        caller.perform(call(service.url, mode=mode), PATIENT)
    assert [each.connection for each in service.requests] == [service.requests[0].connection] * 4


def test_a_connection_that_the_service_closed_costs_nothing(caller, serve):
    sockets = []
    service = serve(lambda sock: (sockets.append(sock), sock.sendall(answer())))
    assert caller.perform(call(service.url), PATIENT) == Success({})
    sockets[0].shutdown(socket.SHUT_RDWR)
    assert caller.perform(call(service.url), PATIENT) == Success({})
    assert len(service.requests) == 2


@pytest.mark.parametrize(
    "first",
    [answer() + answer(b'{"stale":1}'), answer() + b"HTTP/1.1 20", answer(b"{}", 200, "Connection: close")],
    ids=["a second answer", "the start of one", "close"],
)
def test_what_follows_an_answer_is_never_the_next_calls_answer(caller, serve, first):
    service = serve(first, answer())
    assert [caller.perform(call(service.url), PATIENT) for _ in range(2)] == [Success({})] * 2
    assert len({each.connection for each in service.requests}) == 2


def test_an_answer_that_comes_unasked_or_too_late_is_never_the_next_calls(caller, serve):
    sockets = []
    service = serve(lambda sock: (sockets.append(sock), sock.sendall(answer())), sockets.append, answer())
    assert caller.perform(call(service.url), PATIENT) == Success({})
    sockets[0].sendall(answer(b"", 408))
    assert caller.perform(call(service.url), 300) == timed_out(service.port, 300)
    assert caller.perform(call(service.url), PATIENT) == Success({})
    assert len({each.connection for each in service.requests}) == 3


@pytest.mark.parametrize(
    "start", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX: "]
)
def test_an_endless_header_is_given_up_long_before_the_timeout(caller, serve, start):
    result = caller.perform(call(serve(drip(start, b"x" * MIB)).url), 10**9)
    assert result == FailedAttempt(result.error, unanswered=True, in_doubt=True)


def test_a_connection_whose_request_was_answered_half_way_is_not_kept(caller, serve):
    over = threading.Event()
    early = serve(lambda sock: (sock.recv(1), sock.sendall(answer(b"", 413)), over.wait(20)), reads=False)
    large = call(early.url, body={"a": "x" * 16 * MIB})
    assert [caller.perform(large, PATIENT) for _ in range(2)] == [FailedAttempt("HTTP 413", 413)] * 2
    over.set()


def test_the_next_address_of_a_name_is_tried_when_one_does_not_answer(caller, serve, opened, monkeypatch):
    silent = opened(socket.create_server(("127.0.0.1", 0), backlog=0)).getsockname()
    opened(socket.create_connection(silent))  # fills the backlog
    addresses = [silent, ("127.0.0.1", serve(answer()).port)]
    found = [(socket.AF_INET, socket.SOCK_STREAM, 0, "", each) for each in addresses]
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: found)
    assert caller.perform(call("http://shop.test"), PATIENT) == Success({})


def test_a_connection_that_was_idle_too_long_is_not_used(caller, serve, monkeypatch):
    monkeypatch.setattr(transport, "IDLE_SECONDS", 0)
    service = serve(answer())
    for _ in range(2):
        caller.perform(call(service.url), PATIENT)
    assert len({each.connection for each in service.requests}) == 2


def test_the_deadline_of_a_finished_call_leaves_its_connection_alone(caller, serve):
    def answer_after_that_deadline(sock):
        caller.perform(call(serve(b"").url), 500)
        sock.sendall(answer())

    service = serve(answer(), answer_after_that_deadline)
    assert caller.perform(call(service.url), 400) == Success({})
    assert caller.perform(call(service.url), PATIENT) == Success({})
    assert service.requests[0].connection == service.requests[1].connection


def test_many_calls_run_side_by_side_on_one_thread(serve):
    earlier, started = set(threading.enumerate()), []
    all_arrived = threading.Barrier(150, lambda: started.extend(set(threading.enumerate()) - earlier), 10)
    service = serve(lambda sock: (all_arrived.wait(), sock.sendall(answer())))
    with closing(BlockingCaller(Limits(), {})) as caller, ThreadPoolExecutor(150) as pool:
        results = list(pool.map(caller.perform, [call(service.url)] * 150, [PATIENT] * 150))
    assert results == [Success({})] * 150
    [loop] = [thread for thread in started if thread.name.startswith(("loop", "calls-helper"))]
    assert not loop.is_alive()
