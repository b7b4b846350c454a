"""A private Redis. It saves nothing, because Postgres knows all that is owed."""

import secrets
import socket
from pathlib import Path

from argyll.local.ports import LOOPBACK, free_port
from argyll.local.process import Process
from argyll.local.programs import redis_server


class Redis(Process):
    def __init__(self, folder: Path, log: Path) -> None:
        super().__init__("redis", log)
        self.port = free_port()
        self._folder = folder
        self._password = secrets.token_hex(16)
        self.url = f"redis://:{self._password}@{LOOPBACK}:{self.port}/0"

    def start(self) -> None:
        """Returns once connections are accepted."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        settings = f'bind {LOOPBACK}\nport {self.port}\nrequirepass {self._password}\nsave ""\n'
        (self._folder / "redis.conf").write_text(settings)
        self._spawn([redis_server(), "redis.conf"], cwd=self._folder)
        self.wait_until(self._is_ready)

    def _is_ready(self) -> bool:
        with socket.socket() as probe:
            return probe.connect_ex((LOOPBACK, self.port)) == 0
