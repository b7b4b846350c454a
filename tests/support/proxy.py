"""A loopback proxy in front of Postgres, which breaks one connection at a chosen commit."""

import selectors
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from socketserver import BaseRequestHandler, ThreadingTCPServer
from urllib.parse import urlsplit

_COMMITTED = b"Z\0\0\0\x05I"  # the server is ready for a query, and in no transaction


@dataclass
class Trap:
    words: tuple  # all of these are in the request that it waits for
    loses: str  # "request" or "answer"
    then: object  # is called while the client still waits
    sprung: threading.Event = field(default_factory=threading.Event)


class PostgresProxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, database_url):
        super().__init__(("127.0.0.1", 0), _Link)
        self.target = ("127.0.0.1", urlsplit(database_url).port)
        self.url = database_url.replace(f":{self.target[1]}/", f":{self.server_address[1]}/")
        self._trap = None
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def lose(self, what, *words, then=None):
        """Cuts the next commit that holds all these words. With its "answer" lost, it has still happened."""
        self._trap = Trap(tuple(word.encode() for word in words), what, then)
        return self._trap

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
                        trap = trap or self.server.trap_for(data)
                    if trap and (trap.loses == "request" or data.endswith(_COMMITTED)):
                        return trap
                    ready.data.sendall(data)
