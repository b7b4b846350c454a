"""A loopback proxy that serves an engine below a path, as nginx does with `proxy_pass http://web/`."""

import re
import socket
import threading
from contextlib import suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"


class PrefixProxy(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, prefix, port):
        super().__init__(("127.0.0.1", 0), _Link)
        self.prefix, self.target = prefix.encode(), ("127.0.0.1", port)
        self.url = f"http://127.0.0.1:{self.server_address[1]}{prefix}"
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Link(StreamRequestHandler):
    rbufsize = 0  # whatever follows the head is left in the socket

    def handle(self):
        head = b""
        while not head.endswith(b"\r\n\r\n") and (line := self.rfile.readline()):
            head += line
        method, _, rest = head.partition(b" ")
        with suppress(OSError):
            if not rest.startswith(self.server.prefix + b"/"):
                self.wfile.write(_NOT_FOUND)
                return
            # One request for each connection, so that no other head needs rewriting.
            rest = re.sub(rb"(?im)^Connection: keep-alive\r$", b"Connection: close\r", rest)
            with socket.create_connection(self.server.target) as web:
                web.sendall(method + b" " + rest.removeprefix(self.server.prefix))
                threading.Thread(target=_pipe, args=[self.request, web], daemon=True).start()
                _pipe(web, self.request)


def _pipe(source, sink):
    with suppress(OSError):
        while data := source.recv(2**16):
            sink.sendall(data)
        sink.shutdown(socket.SHUT_WR)
