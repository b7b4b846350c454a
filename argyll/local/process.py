"""A child process that can be started again and never outlives its parent, and ports on loopback."""

import fcntl
import signal
import socket
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, TimeoutExpired
from typing import IO, Any, Self

LOOPBACK = "127.0.0.1"

# Its input is a pipe from us, which closes when we die, even by SIGKILL.
_GUARD = 'read line; kill -s "$1" -- "-$2"; kill -s CONT -- "-$2"'
_TAIL_LINES = 15


class LocalError(Exception):
    """Its message is written for the person at the terminal."""


def free_port(wanted: int = 0) -> int:
    """The wanted port, or any free one for 0. Raises OSError if it cannot be had."""
    with socket.create_server((LOOPBACK, wanted)) as listener:
        return int(listener.getsockname()[1])


class Process(ABC):
    """Leads a process group of its own, so that Ctrl-C reaches only the parent, which stops it in turn."""

    start_seconds = 60
    stop_signal = signal.SIGTERM
    stop_seconds = 10
    crash_signal = signal.SIGKILL

    def __init__(self, name: str, log: Path) -> None:
        self.name = name
        self.log = log
        self._child: Popen[bytes] | None = None
        self._guard: Popen[bytes] | None = None

    def __enter__(self) -> Self:
        try:
            self.start()
        except BaseException:
            self.crash()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @abstractmethod
    def start(self) -> None: ...

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        return self._child.pid if self._child and self._child.poll() is None else None

    def send(self, number: signal.Signals) -> None:
        """Signals the leader alone, as a platform does."""
        if self._child:
            self._child.send_signal(number)

    def stop(self) -> int | None:
        """Asks it to end, makes sure of it after a while, and returns its exit status."""
        self.send(self.stop_signal)
        return self.wait(self.stop_seconds)

    def wait(self, seconds: float) -> int | None:
        """Gives it a while to end, makes sure of it, and returns its exit status."""
        try:
            if self._child:
                with suppress(TimeoutExpired):
                    self._child.wait(seconds)
        finally:
            self.crash()  # at once, on a second Ctrl-C
        return self._child.returncode if self._child else None

    def crash(self) -> None:
        """Has the guard do now what it would do at our death."""
        if self._child and self._guard:
            self._guard.communicate()
            self._guard = None
            self._child.wait()

    def check(self) -> None:
        """Raises if it has ended."""
        if self._child and (status := self._child.poll()) is not None:
            cause = f"signal {-status}" if status < 0 else f"status {status}"
            raise self._failure(f"ended with {cause}")

    def wait_until(self, ready: Callable[[], object]) -> None:
        deadline = time.monotonic() + self.start_seconds
        while not ready():
            self.check()
            if time.monotonic() > deadline:
                raise self._failure(f"was not ready after {self.start_seconds} s")
            time.sleep(0.02)

    def _clear(self) -> None:
        """Forgets an earlier run, and ends the children that it may have left."""
        if self.pid:
            raise LocalError(f"{self.name} is already running")
        self.crash()
        self._child = None

    def _spawn(self, command: Sequence[str | Path], **options: Any) -> Popen[bytes]:
        self._clear()
        with self.log.open("ab") as log:
            self._child = Popen(
                command, stdin=DEVNULL, stdout=log, stderr=log, start_new_session=True, **options
            )
        guard = ["/bin/sh", "-c", _GUARD, "guard", self.crash_signal.name[3:], str(self._child.pid)]
        self._guard = Popen(guard, stdin=PIPE, stdout=DEVNULL, stderr=DEVNULL, start_new_session=True)
        return self._child

    def _failure(self, problem: str) -> LocalError:
        with self.log.open("rb") as log:
            log.seek(max(0, self.log.stat().st_size - 4096))
            tail = log.read().decode(errors="replace").strip().splitlines()[-_TAIL_LINES:]
        return LocalError("\n  ".join([f"{self.name} {problem}. Its log is {self.log}", *tail]))


def try_lock(file: IO[str]) -> bool:
    """The kernel frees the lock once its last holder has ended, however that ended."""
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
