"""What `argyll dev` runs."""

import os
from base64 import b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Self

from argyll import settings
from argyll.local.database import bring_up_to_date, database_url, is_in_use
from argyll.local.engine import COMMANDS, ROOT, EngineProcess, is_healthy, loopback_settings
from argyll.local.process import LOOPBACK, LocalError, Process, free_port, try_lock
from argyll.local.servers import Postgres, Redis
from argyll.model.definitions.sensitive import KEYS_VARIABLE
from argyll.store.forms.encryption import new_key


@contextmanager
def claim(data: Path) -> Iterator[None]:
    """Creates the data folder if need be, and keeps every other copy out of it."""
    if not data.exists():
        data.mkdir(mode=0o700, parents=True, exist_ok=True)
        (data / ".gitignore").write_text("*\n")
    with (data / "lock").open("w") as lock:
        if not try_lock(lock):
            raise LocalError(f"another `argyll dev` is using {data}: stop it, or choose a folder with --data")
        yield


class LocalStack:
    """Runs in a claimed data folder. A DATABASE_URL or REDIS_URL that is set replaces the private server."""

    def __init__(
        self,
        port: int,
        data: Path,
        environ: Mapping[str, str] = os.environ,
        adopt: bool = False,
        more_settings: Callable[[str], Mapping[str, str]] = lambda _: {},
    ) -> None:
        """`more_settings` gets the database's URL, and gives variables for the engine's processes."""
        self.url = f"http://{LOOPBACK}:{port}"
        self.logs = data / "logs"
        self._port = port
        self._data = data
        self._adopt = adopt
        self._more_settings = more_settings
        self._environ = _dev_environ(port, environ)
        self._processes: list[Process] = []

    def __enter__(self) -> Self:
        self._check_port()
        self._check_database()
        self.logs.mkdir(exist_ok=True)
        for log in list(self.logs.glob("*.log")):
            log.replace(log.with_suffix(".previous"))
        with ExitStack() as running:
            self._start_servers(running)
            self._add_own_key()
            self.settings = settings.load(self._environ)
            bring_up_to_date(self._environ)
            self.database_url = database_url(self._environ)
            self._environ |= self._more_settings(self.database_url)
            self._start_engine(running)
            self._running = running.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._running.close()

    def check(self) -> None:
        """Raises if any of its processes has ended."""
        for process in self._processes:
            process.check()

    def _check_port(self) -> None:
        try:
            free_port(self._port)
        except OSError as error:
            cause = os.strerror(error.errno or 0).lower()
            raise LocalError(
                f"cannot listen on port {self._port} ({cause}): choose another with --port"
            ) from error

    def _check_database(self) -> None:
        """A shell's DATABASE_URL may be production's, which this would migrate and then run."""
        if not (url := self._environ.get("DATABASE_URL", "").strip()):
            return
        mark = self._data / f"database-{sha256(os.fsencode(url)).hexdigest()[:8]}"
        if not (self._adopt or mark.exists()) and is_in_use(self._environ):
            raise LocalError(
                "the database at DATABASE_URL is in use, and `argyll dev` would migrate it and run its Flows:"
                " unset DATABASE_URL to get a private one, or give --adopt if it is yours to develop on"
            )
        mark.touch()

    def _start_servers(self, running: ExitStack) -> None:
        for variable, name, kind in (("DATABASE_URL", "postgres", Postgres), ("REDIS_URL", "redis", Redis)):
            if not self._environ.get(variable, "").strip():
                server = kind(self._data / name, self.logs / f"{name}.log")
                self._processes.append(running.enter_context(server))
                self._environ[variable] = server.url

    def _add_own_key(self) -> None:
        """After any that are set, so that what an earlier run stored can still be read."""
        file = self._data / "encryption.key"
        if not file.exists():
            draft = file.with_suffix(".new")
            draft.touch(0o600)
            draft.write_bytes(b64encode(new_key()) + b"\n")
            draft.replace(file)
        self._environ[KEYS_VARIABLE] = f"{self._environ.get(KEYS_VARIABLE, '')},{file.read_text().strip()}"

    def _start_engine(self, running: ExitStack) -> None:
        engine = {
            kind: EngineProcess(kind, self._environ, self._data / "empty", self.logs / f"{kind}.log")
            for kind in COMMANDS
        }
        running.callback(_stop_together, list(engine.values()))
        for process in engine.values():
            process.start()
            self._processes.append(process)
        engine["web"].wait_until(self._is_ready)

    def _is_ready(self) -> bool:
        self.check()
        return is_healthy(self._port)


def _stop_together(processes: list[Process]) -> None:
    with ExitStack() as waits:
        for process in processes:
            process.send(process.stop_signal)
            waits.callback(process.wait, process.stop_seconds)


def _dev_environ(port: int, environ: Mapping[str, str]) -> dict[str, str]:
    ours = loopback_settings(port)
    if theirs := environ.get("PYTHONPATH"):  # which may lead to a web.py of the user's
        ours["PYTHONPATH"] = f"{ROOT}{os.pathsep}{theirs}"
    return {
        **environ,
        **ours,
        "ARGYLL_AUTH": "off",
        "ARGYLL_ALLOWED_HOSTS": ",".join([LOOPBACK, "localhost", environ.get("ARGYLL_ALLOWED_HOSTS", "")]),
        "WEBHOOK_BASE_URL": environ.get("WEBHOOK_BASE_URL", "").strip() or ours["WEBHOOK_BASE_URL"],
    }
