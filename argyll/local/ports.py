"""Ports on loopback."""

import socket

LOOPBACK = "127.0.0.1"


def free_port(wanted: int = 0) -> int:
    """The wanted port, or any free one for 0. Raises OSError if it cannot be had."""
    with socket.create_server((LOOPBACK, wanted)) as listener:
        return int(listener.getsockname()[1])
