"""A loopback proxy in front of Postgres, which breaks one connection at a chosen commit."""

import selectors
import socket
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

_SYNC = b"S\0\0\0\x04"  # ends a request; drivers may send it in a packet of its own
_COMMITTED = b"Z\0\0\0\x05I"  # the server is ready for a query, and in no transaction


@dataclass
class Trap:
    words: tuple  # all of these are in the request that it waits for
    loses: str  # "request", "answer" or "client"
    then: object  # is called while the client still waits
    sprung: threading.Event = field(default_factory=threading.Event)


class PostgresProxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target = ("127.0.0.1", urlsplit(database_url).port)
        self.url = database_url.replace(f":{self.target[1]}/", f":{self.server_address[1]}/")
        self.slow_words, self.lag = (), 0
        self.requests = 0  # that it has passed on
        self._trap = None
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def lose(self, what, *words, then=None):
        """Cuts the next commit that holds all these words. With its "answer" lost, it has still happened.

        A lost "client" vanishes as a machine does: in mid-commit, and with no word to Postgres.
        """
        self._trap = Trap(tuple(word.encode() for word in words), what, then)
        return self._trap

    @contextmanager
    def slowing(self, word, seconds):
        """Holds up every request that holds this word."""
        self.slow_words, self.lag = [word.encode()], seconds
        try:
            yield
        finally:
            self.slow_words = ()

    def trap_for(self, request):
        with self._lock:
            if (trap := self._trap) and all(word in request for word in trap.words):
                self._trap = None
                return trap
        return None


class _Link(BaseRequestHandler):
    def handle(self):
        with suppress(OSError), socket.create_connection(self.server.target) as postgres:
            if trap := self._relay(self.request, postgres):
                if trap.then:
                    trap.then()
                trap.sprung.set()
                if trap.loses == "client":
                    self.request.shutdown(socket.SHUT_RDWR)
                    while postgres.recv(2**20):
                        pass

    def _relay(self, client, postgres):
        """Until either end hangs up, or the moment of a trap has come."""
        trap = None
        with selectors.DefaultSelector() as selector:
            for source, sink in ((client, postgres), (postgres, client)):
                source.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
                selector.register(source, selectors.EVENT_READ, sink)
            while True:
                for ready, _ in selector.select():
                    if not (data := ready.fileobj.recv(2**20)):
                        return None
                    if ready.fileobj is client:
                        self.server.requests += data.count(_SYNC)
                        trap = trap or self.server.trap_for(data)
                        if any(word in data for word in self.server.slow_words):
                            time.sleep(self.server.lag)
                    if trap and trap.loses == "client":
                        postgres.sendall(data.partition(_SYNC)[0])
                        return trap
                    if trap and (trap.loses == "request" or data.endswith(_COMMITTED)):
                        return trap
                    ready.data.sendall(data)
