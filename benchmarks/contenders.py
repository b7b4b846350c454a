"""Each engine, running on fresh data and ready for the workload.

The peers, and each earlier Argyll, are installed on first use into folders of their own inside this
environment. Restate's server comes from npm, which must be on the PATH.
"""

import os
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import cache, partial
from pathlib import Path

import requests

from argyll.local.engine import is_healthy
from argyll.local.process import LOOPBACK, Process, free_port
from argyll.local.servers import fetch
from benchmarks.workload import Target, on_argyll
from tests.support import Api, Stack, clean_environ

_ROOT = Path(__file__).parents[1]
_PEERS = Path(__file__).parent / "peers"
_CORES_USED = 2  # as many processes as Argyll's web and worker
_RESTATE = "@restatedev/restate-server@1.8.1"

Contender = Callable[[str], AbstractContextManager[Target]]
"""Takes the address of the service that the workload calls."""


class Program(Process):
    def __init__(
        self, name: str, stack: Stack, command: list[object], environ: dict[str, str], folder: Path = _PEERS
    ) -> None:
        super().__init__(name, stack.folder / f"{name}.log")
        self._start = partial(self._spawn, list(map(str, command)), cwd=folder, env=environ)
        stack.processes[name] = self
        self.start()

    def start(self) -> None:
        self._start()


def _install(environment: Path, requirements: Path, *more: object) -> None:
    installed = environment / requirements.name
    if not installed.exists() or installed.read_text() != requirements.read_text():
        subprocess.run([sys.executable, "-m", "venv", environment], check=True)
        install = ["-m", "pip", "install", "--quiet", "--no-warn-conflicts", "-r", requirements, *more]
        subprocess.run([environment / "bin/python", *install], check=True)
        installed.write_text(requirements.read_text())


def _python() -> Path:
    folder = Path(sys.prefix) / "peers"
    _install(folder, _PEERS / "requirements.txt")
    return folder / "bin/python"


@cache
def _restate_server() -> Path:
    """The program itself, without the package's wrapper in Node or the scripts that report an install."""
    folder = Path(sys.prefix) / "restate"
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder, _RESTATE], check=True
    )
    return next(folder.glob("node_modules/@restatedev/restate-server-*/bin/restate-server"))


def commit_of(revision: str) -> str | None:
    command = ["git", "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"]
    return subprocess.run(command, cwd=_ROOT, capture_output=True, text=True).stdout.strip() or None


@cache
def _checked_out(commit: str) -> Path:
    folder = Path(sys.prefix) / "revisions" / commit
    folder.mkdir(parents=True, exist_ok=True)
    files = subprocess.run(["git", "archive", commit], cwd=_ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=files, check=True)
    _install(folder / ".venv", folder / "requirements.txt", "--editable", folder)
    return folder


def _serve(stack: Stack, app: str, processes: int, environ: dict[str, str], kind: str = "gthread") -> Target:
    options = ["--bind", f"{LOOPBACK}:{stack.port}", "--workers", processes, "--worker-class", kind]
    options += ["--threads", 64, "--keep-alive", 75]
    web = Program("web", stack, [_python(), "-m", "gunicorn", "--no-control-socket", *options, app], environ)
    web.wait_until(lambda: is_healthy(stack.port))
    return Target(stack, "/flows", lambda order: {"order": order})


@contextmanager
def argyll(url: str) -> Iterator[Target]:
    with Stack(HEALTH_INTERVAL=None) as stack:
        yield on_argyll(stack, url)


@contextmanager
def earlier_argyll(commit: str, url: str) -> Iterator[Target]:
    """That commit's Procfile, on a database that it has migrated itself."""
    folder = _checked_out(commit)
    lines = (line.partition(": ") for line in (folder / "Procfile").read_text().splitlines())
    commands = {kind: shlex.split(command) for kind, _, command in lines}
    with Stack(None, HEALTH_INTERVAL=None) as stack:
        with stack.connect(autocommit=True) as connection:
            connection.execute("CREATE DATABASE earlier")
        environ = stack.environ | {
            "DATABASE_URL": stack.processes["postgres"].url_of("earlier"),
            "PATH": f"{folder / '.venv/bin'}{os.pathsep}{os.environ['PATH']}",
        }
        subprocess.run(
            commands.pop("release"), cwd=folder, env=environ, stdout=subprocess.DEVNULL, check=True
        )
        for kind, command in commands.items():
            Program(kind, stack, command, environ, folder)
        stack.processes["web"].wait_until(lambda: is_healthy(stack.port))
        stack.processes["worker"].wait_until(lambda: stack.api.read("/engine/cluster")["nodes"])
        yield on_argyll(stack, url)


@contextmanager
def restate(url: str) -> Iterator[Target]:
    """Clients post straight to its server, which listens on every interface unless it is told otherwise."""
    with Stack(None) as stack:
        stack.kill("redis")
        stack.kill("postgres")
        admin, port = f"{LOOPBACK}:{free_port()}", free_port()
        environ = clean_environ(
            RESTATE_DISABLE_TELEMETRY="true",
            RESTATE_DEFAULT_NUM_PARTITIONS=os.cpu_count(),
            RESTATE_LOG_FILTER="warn",
            RESTATE_ROCKSDB_PERF_LEVEL="disable",
            RESTATE_ROCKSDB_DISABLE_STATISTICS="true",
            RESTATE_DISABLE_PROMETHEUS="true",
            RESTATE_LISTEN_MODE="tcp",
            RESTATE_BIND_IP=LOOPBACK,
            RESTATE_ADVERTISED_HOST=LOOPBACK,
            RESTATE_BIND_ADDRESS=f"{LOOPBACK}:{free_port()}",
            RESTATE_ADMIN__BIND_ADDRESS=admin,
            RESTATE_INGRESS__BIND_ADDRESS=f"{LOOPBACK}:{stack.port}",
        )
        server = Program("server", stack, [_restate_server()], environ, stack.folder)
        options = [
            "--interface",
            "asginl",
            "--http",
            2,
            "--loop",
            "uvloop",
            "--host",
            LOOPBACK,
            "--port",
            port,
        ]
        command = [_python(), "-m", "granian", *options, "on_restate:app"]
        Program("service", stack, command, clean_environ(SERVICE_URL=url))

        def is_registered() -> bool:
            with suppress(requests.ConnectionError):
                deployment = {"uri": f"http://{LOOPBACK}:{port}"}
                return Api(f"http://{admin}").post("/deployments", deployment).ok and (
                    stack.api.get("/restate/health").ok
                )
            return False

        server.wait_until(is_registered)
        yield Target(stack, "/orders/place/send", lambda order: {"order": order})


@contextmanager
def dbos(url: str, queued: bool) -> Iterator[Target]:
    with Stack(None) as stack:
        stack.kill("redis")
        environ = clean_environ(DATABASE_URL=stack.database_url, SERVICE_URL=url)
        target = _serve(stack, f"on_dbos:create_app({queued})", 1 if queued else _CORES_USED, environ)
        for number in range(_CORES_USED if queued else 0):
            Program(f"worker{number}", stack, [_python(), "on_dbos.py"], environ)
        yield target


@contextmanager
def dbos_async(url: str, module: str = "on_dbos_async") -> Iterator[Target]:
    with Stack(None) as stack:
        stack.kill("redis")
        environ = clean_environ(DATABASE_URL=stack.database_url, SERVICE_URL=url)
        yield _serve(stack, f"{module}:create_app", _CORES_USED, environ, "aiohttp.GunicornUVLoopWebWorker")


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
        server = Program("server", stack, [program, "server", "start-dev", *options], environ)
        check = [program, "operator", "namespace", "describe", "--namespace", "default"]
        server.wait_until(lambda: subprocess.run(check, env=environ, capture_output=True).returncode == 0)
        Program("worker", stack, [_python(), "on_temporal.py"], environ)
        yield _serve(stack, "on_temporal:create_app()", 1, environ)


PEERS: dict[str, tuple[str, Contender]] = {  # by the word that chooses it, with its name in a table
    "restate": ("Restate", restate),
    "dbos-async": ("DBOS, async", dbos_async),
    "dbos-direct": ("DBOS, direct", partial(dbos, queued=False)),
    "dbos-queued": ("DBOS, queued", partial(dbos, queued=True)),
    "temporal": ("Temporal", temporal),
}
