"""A server for Steps that have no app of their own."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask
from werkzeug.serving import ThreadedWSGIServer, WSGIRequestHandler, select_address_family

from argyll.sdk._errors import ArgyllError


class _Server(ThreadedWSGIServer):
    daemon_threads = False  # so that closing waits for the calls under way


class _Handler(WSGIRequestHandler):
    timeout = 10  # a silent connection can't hold up the closing for longer

    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """The engine records every call, and health polls would flood the terminal."""


@contextmanager
def listening(app: Flask, host: str, port: int) -> Iterator[str]:
    """Gives the server's URL."""
    family = select_address_family(host, port)
    try:  # left to bind for itself, Werkzeug would exit the program
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        raise ArgyllError(f"can't listen on {host}:{port}: {error.strerror}") from None
    with listener:
        port = listener.getsockname()[1]
        server = _Server(host, port, app, _Handler, fd=listener.fileno())
    thread = threading.Thread(target=server.serve_forever, args=[0.05], daemon=True)
    thread.start()
    try:
        yield f"http://[{host}]:{port}" if family == socket.AF_INET6 else f"http://{host}:{port}"
    finally:
        server.shutdown()
        thread.join()
