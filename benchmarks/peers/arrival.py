"""How a function that calls no service tells the benchmark that it has run, at next to no cost."""

import os
import socket
from urllib.parse import urlsplit

_LOAD = urlsplit(os.environ["SERVICE_URL"])
_socket = socket.socket(type=socket.SOCK_DGRAM)


def arrived(order: int) -> None:
    _socket.sendto(b"%d" % order, (_LOAD.hostname, _LOAD.port))
