"""The engine with Postgres 2 ms away, as a managed database is, in turns with Postgres next to it.

Both go through the same proxy, so that what the proxy costs is in both.
"""

import select
import socket
import statistics
import time
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from ctypes import c_double
from multiprocessing import get_context

import psycopg

from argyll.local.process import LOOPBACK
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import IN_FLIGHT, spread, step, wait_step
from tests.support import Stack, until

_DELAY_SECONDS = 0.002
_SIGNALS = 1000


def _relay(listener: socket.socket, port: int, delay: c_double) -> None:
    """Holds back what goes to Postgres. It uses `select`, since event loops round timers to milliseconds."""
    other_end: dict[socket.socket, socket.socket] = {}
    clients: set[socket.socket] = set()
    held: deque[tuple[float, socket.socket, bytes]] = deque()

    def pass_on(source: socket.socket, data: bytes) -> None:
        with suppress(OSError):
            other_end[source].sendall(data)

    while True:
        pause = max(0, held[0][0] - time.monotonic()) if held else None
        for source in select.select([listener, *other_end], [], [], pause)[0]:
            if source is listener:
                client, server = listener.accept()[0], socket.create_connection((LOOPBACK, port))
                for each in (client, server):
                    each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                other_end |= {client: server, server: client}
                clients.add(client)
            elif source in other_end:
                data = b""
                with suppress(OSError):
                    data = source.recv(2**16)
                if not data:
                    for each in (other_end[source], source):
                        other_end.pop(each, None)
                        clients.discard(each)
                        each.close()
                elif source in clients and delay.value:
                    held.append((time.monotonic() + delay.value, source, data))
                else:
                    pass_on(source, data)
        while held and held[0][0] <= time.monotonic():
            _, source, data = held.popleft()
            if source in other_end:
                pass_on(source, data)


@contextmanager
def _behind_a_proxy() -> Iterator[tuple[Stack, c_double]]:
    """An engine, and the seconds that its proxy adds to a round trip, which can be set at any time."""
    processes = get_context("spawn")
    delay = processes.RawValue(c_double)
    with Stack(None, HEALTH_INTERVAL=None) as stack, socket.create_server((LOOPBACK, 0)) as listener:
        port = stack.processes["postgres"].port
        proxy = processes.Process(target=_relay, args=(listener, port, delay), daemon=True)
        proxy.start()
        try:
            url = stack.database_url.replace(f":{port}/", f":{listener.getsockname()[1]}/")
            stack.environ["DATABASE_URL"] = url
            for kind in ("worker", "beat", "web"):
                stack.start(kind)
            until(lambda: stack.api.read("/engine/cluster")["nodes"], 60)
            yield stack, delay
        finally:
            proxy.kill()


def _round_trip_ms(stack: Stack) -> float:
    times = []
    with psycopg.connect(stack.environ["DATABASE_URL"], autocommit=True) as connection:
        for _ in range(50):
            began = time.monotonic()
            connection.execute("SELECT")
            times.append(time.monotonic() - began)
    return 1000 * statistics.median(times)


def _signal_rate(load: Load, stack: Stack) -> float:
    """The Flows already wait. A signal counts as done when the next Step's call arrives."""
    orders = workload.start(load, workload.starting(stack, "heard"), _SIGNALS)
    until(lambda: workload.value(stack, "SELECT count(*) FROM wait") == _SIGNALS, 60)
    began = time.monotonic()
    load.send(stack.port, "/engine/signals", workload.signal, orders, IN_FLIGHT, to_the_end=True)
    return _SIGNALS / (time.monotonic() - began)


def main(load: Load, rounds: int, seconds: float) -> None:
    with _behind_a_proxy() as (stack, delay):

        def near_and_far(measure: Callable[[], float]) -> list[float]:
            found = []
            for added in (0, _DELAY_SECONDS):
                delay.value = added
                found.append(measure())
            return found

        def report(what: str, rates: list[list[float]]) -> None:
            near, far = (spread(list(each), 0) for each in zip(*rates, strict=True))
            print(f"| {what} | {near} | {far} | {spread([far / near for near, far in rates], 2)} |")

        plain = workload.on_argyll(stack, load.url)
        stack.api.register(
            wait_step("listen", ["order"], ["answer"], {"signal": "go", "key": "{order}"}),
            step("heard", f"{load.url}/last", ["order", "answer"], []),
        )
        near, far = near_and_far(lambda: _round_trip_ms(stack))
        print(f"| A second | At {near:.1f} ms a round trip | At {far:.1f} ms | Share |")
        print("| --- | --- | --- | --- |")
        workload.run(load, plain, 2)
        flows = [
            near_and_far(lambda: workload.pace(load, plain, seconds / 3).rate) for _ in range(2 * rounds)
        ]
        report("Three-Step Flows", flows)
        report("Signals", [near_and_far(lambda: _signal_rate(load, stack)) for _ in range(rounds)])
