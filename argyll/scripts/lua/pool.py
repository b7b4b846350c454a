"""A few Lua processes, each lent to one evaluation at a time."""

import marshal
import os
import signal
import socket
import subprocess
import sys
import threading
from pathlib import Path
from typing import NamedTuple

import lupa
import tzdata  # type: ignore[import-untyped]

from argyll.model.limits import MIB, Limits
from argyll.scripts.language import RunnerUnavailable

MAX_PROCESSES = 8
GRACE_SECONDS = 0.1
"""Lets the sandbox stop a plain loop first, which names its line and spares the process."""

CONVERSION_SECONDS_PER_MIB = 0.3
"""Turning large inputs into tables, and back, is not the script's own time."""

PATIENCE_SECONDS = 30
"""How long past a script's time a silent process is taken to be starved, and not frozen."""

COMMAND = [sys.executable, "-S", "-P", str(Path(__file__).with_name("process.py"))]
INHERITED = ("LD_LIBRARY_PATH", "PYTHONHOME")
"""What some builds of Python need in order to start. The rest of the environment may hold secrets."""

FATAL_SIGNALS: dict[int, bytes] = {
    signal.SIGPROF: b"not enough time",
    signal.SIGABRT: b"the script crashed Lua",
    signal.SIGSEGV: b"the script crashed Lua",
}
"""The deaths that a script brings about, and so would bring about again."""


class Answer(NamedTuple):
    ok: bool
    text: bytes
    position: int | None


class LuaProcess:
    def __init__(self) -> None:
        environment = {name: os.environ[name] for name in INHERITED if name in os.environ}
        folders = (str(Path(each).parent.parent) for each in (lupa.__file__, tzdata.__file__))
        environment |= {"LC_ALL": "C", "PYTHONPATH": os.pathsep.join(folders)}
        self._socket, theirs = socket.socketpair()
        with theirs:
            end = theirs.fileno()
            try:
                self._child = subprocess.Popen(COMMAND, stdin=end, stdout=end, env=environment, cwd="/")
            except OSError:
                self._socket.close()
                raise
        self._answers = self._socket.makefile("rb")

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    def ask(self, operation: bytes, arguments: tuple[bytes | float, ...], limits: Limits) -> Answer:
        size = sum(len(argument) for argument in arguments if isinstance(argument, bytes))
        seconds = limits.script_ms / 1000 + GRACE_SECONDS + CONVERSION_SECONDS_PER_MIB * size / MIB
        self._socket.settimeout(seconds + PATIENCE_SECONDS)
        try:
            self._socket.sendall(marshal.dumps((operation, arguments, seconds, limits.script_memory_bytes)))
            return Answer(*marshal.load(self._answers))
        except (EOFError, OSError) as error:
            self.stop()
            status = self._child.returncode
            if -status in FATAL_SIGNALS:
                return Answer(False, FATAL_SIGNALS[-status], None)
            raise RunnerUnavailable(
                f"a Lua process gave no answer, and ended with status {status}"
            ) from error
        except BaseException:
            self.stop()  # its answer must not reach the next evaluation
            raise

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        self._answers.close()
        self._socket.close()


class Pool:
    """Starts a process only when all the others are busy."""

    def __init__(self) -> None:
        self._turns = threading.Semaphore(MAX_PROCESSES)
        self._lock = threading.Lock()
        self._idle: list[LuaProcess] = []

    def ask(self, operation: bytes, arguments: tuple[bytes | float, ...], limits: Limits) -> Answer:
        with self._turns:
            process = self._take()
            answer = process.ask(operation, arguments, limits)
            with self._lock:
                self._idle.append(process)
            return answer

    def close(self) -> None:
        """Ends the idle processes. A later evaluation starts new ones."""
        with self._lock:
            while self._idle:
                self._idle.pop().stop()

    def _take(self) -> LuaProcess:
        with self._lock:
            while self._idle:
                process = self._idle.pop()
                if process.alive:
                    return process
                process.stop()
        try:
            return LuaProcess()
        except OSError as error:
            raise RunnerUnavailable(f"a Lua process could not start: {error}") from error
