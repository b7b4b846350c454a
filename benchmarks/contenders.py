"""Each engine, running on fresh data and ready for the workload. The peers live in their own environment."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

from argyll.local.engine import is_healthy
from argyll.local.process import LOOPBACK, Process, free_port
from argyll.local.servers import fetch
from benchmarks.workload import Target, on_argyll
from tests.support import Stack, clean_environ

_PEERS = Path(__file__).parent / "peers"
_CORES_USED = 2  # as many processes as Argyll's web and worker


class _Program(Process):
    def __init__(self, name: str, stack: Stack, command: list[object], environ: dict[str, str]) -> None:
        super().__init__(name, stack.folder / f"{name}.log")
        self._start = partial(self._spawn, list(map(str, command)), cwd=_PEERS, env=environ)
        stack.processes[name] = self
        self.start()

    def start(self) -> None:
        self._start()


@cache
def _python() -> Path:
    folder = Path(sys.prefix) / "peers"
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    install = ["-m", "pip", "install", "--quiet", "--no-warn-conflicts", "-r", _PEERS / "requirements.txt"]
    subprocess.run([folder / "bin/python", *install], check=True)
    return folder / "bin/python"


def _serve(stack: Stack, app: str, processes: int, environ: dict[str, str], kind: str = "gthread") -> Target:
    options = ["--bind", f"{LOOPBACK}:{stack.port}", "--workers", processes, "--worker-class", kind]
    options += ["--threads", 64, "--keep-alive", 75]
    web = _Program("web", stack, [_python(), "-m", "gunicorn", "--no-control-socket", *options, app], environ)
    web.wait_until(lambda: is_healthy(stack.port))
    return Target(stack, "/flows", lambda order: {"order": order})


@contextmanager
def argyll(url: str) -> Iterator[Target]:
    with Stack(HEALTH_INTERVAL=None) as stack:
        yield on_argyll(stack, url)


@contextmanager
def dbos(url: str, queued: bool) -> Iterator[Target]:
    with Stack(None) as stack:
        stack.kill("redis")
        environ = clean_environ(DATABASE_URL=stack.database_url, SERVICE_URL=url)
        target = _serve(stack, f"on_dbos:create_app({queued})", 1 if queued else _CORES_USED, environ)
        for number in range(_CORES_USED if queued else 0):
            _Program(f"worker{number}", stack, [_python(), "on_dbos.py"], environ)
        yield target


@contextmanager
def dbos_async(url: str) -> Iterator[Target]:
    with Stack(None) as stack:
        stack.kill("redis")
        environ = clean_environ(DATABASE_URL=stack.database_url, SERVICE_URL=url)
        yield _serve(
            stack, "on_dbos_async:create_app", _CORES_USED, environ, "aiohttp.GunicornUVLoopWebWorker"
        )


@contextmanager
def temporal(url: str) -> Iterator[Target]:
    with Stack(None) as stack:
        stack.kill("redis")
        stack.kill("postgres")
        program, port = fetch("temporalio-cli") / "bin/temporal", free_port()
        environ = clean_environ(TEMPORAL_ADDRESS=f"{LOOPBACK}:{port}", SERVICE_URL=url)
        options = [
            "--headless",
            "--ip",
            LOOPBACK,
            "--port",
            port,
            "--db-filename",
            stack.folder / "temporal.db",
        ]
        options += ["--sqlite-pragma", "journal_mode=wal", "--log-level", "error"]
        server = _Program("server", stack, [program, "server", "start-dev", *options], environ)
        check = [program, "operator", "namespace", "describe", "--namespace", "default"]
        server.wait_until(lambda: subprocess.run(check, env=environ, capture_output=True).returncode == 0)
        _Program("worker", stack, [_python(), "on_temporal.py"], environ)
        yield _serve(stack, "on_temporal:create_app()", 1, environ)


CONTENDERS = {
    "Argyll": argyll,
    "DBOS, async": dbos_async,
    "DBOS, direct": partial(dbos, queued=False),
    "DBOS, queued": partial(dbos, queued=True),
    "Temporal": temporal,
}
