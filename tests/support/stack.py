"""A running engine on its own Postgres and Redis, with every way to break it."""

import os
import shutil
import signal
import tempfile
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
import redis

from argyll.local.database import migrate
from argyll.local.engine import COMMANDS, EngineProcess, is_healthy, loopback_settings
from argyll.local.process import free_port
from argyll.local.servers import Postgres, Redis
from argyll.store.forms.formats import NEWEST
from tests.support.api import Api

_INHERITED = ("PATH", "HOME", "LANG", "TMPDIR", "XDG_CACHE_HOME", "LD_LIBRARY_PATH")


def clean_environ(**settings):
    """An environment with none of the developer's own settings. None leaves a setting out."""
    environ = {name: os.environ.get(name) for name in _INHERITED} | settings
    return {name: str(value) for name, value in environ.items() if value is not None}


class Stack:
    """Processes go by name: postgres, redis, web, worker, beat, and those that `start` adds.

    `Stack("web")` starts only the kinds named, and `Stack(None)` only the two servers.
    """

    def __init__(self, *kinds, **settings):
        self._kinds = [kind for kind in kinds or COMMANDS if kind]
        self._settings = {"ARGYLL_AUTH": "off", "HEALTH_INTERVAL": 300, **settings}
        self.processes = {}

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="argyll-test-"))
        try:
            self._start_servers()
            self._start_engine()
        except BaseException as error:
            self.__exit__(error)
            raise
        return self

    def __exit__(self, failure, *_):
        for name in reversed(self.processes):
            self.kill(name)
        if failure:
            print(self.log_tails())
        shutil.rmtree(self.folder)

    def start(self, kind, name=None, wait=True, **settings):
        """Starts a process again, or one more of a kind under a new name. Another web gets its own port."""
        name = name or kind
        if name not in self.processes:
            port = {"PORT": free_port()} if kind == "web" and name != "web" else {}
            environ = clean_environ(**self.environ | port)
            self.processes[name] = EngineProcess(kind, environ, self.folder / "empty", self._log(name))
        process = self.processes[name]
        if settings:
            process.environ = clean_environ(**process.environ | settings)
        process.start()
        if wait and process.name == "web":
            process.wait_until(lambda: is_healthy(int(process.environ["PORT"])))
        return process

    def connect(self, **options):
        """A connection to the database that may write to the engine's tables."""
        return psycopg.connect(self.database_url, options=f"-c argyll.format={NEWEST}", **options)

    def url_of(self, web):
        return f"http://127.0.0.1:{self.processes[web].environ['PORT']}"

    def kill(self, name):
        """Ends it and its children at once. Postgres gets no checkpoint, and recovers from its log."""
        if name == "postgres":
            self.thaw(name)  # a frozen backend cannot obey the order to quit
        self.processes[name].crash()

    def terminate(self, name, wait=True, seconds=40):
        """Sends SIGTERM, and returns the exit status; with wait=False, `wait` returns it later."""
        self.processes[name].send(self.processes[name].stop_signal)
        return self.wait(name, seconds) if wait else None

    def wait(self, name, seconds=40):
        return self.processes[name].wait(seconds)

    def freeze(self, name):
        _signal_family(self.processes[name], signal.SIGSTOP)

    def thaw(self, name):
        _signal_family(self.processes[name], signal.SIGCONT)

    def crash_postgres(self):
        """`start("postgres")` brings it back."""
        self.kill("postgres")

    def flush_redis(self):
        with redis.Redis.from_url(self.redis_url) as client:
            client.flushall()

    def pids(self, name):
        """The process first, then its descendants; none if it is not running."""
        return [member.pid for member in _family(self.processes[name])]

    def cpu_seconds(self, *names):
        """Used so far by the running processes named, or by all, with their descendants."""
        total = 0
        for name in names or self.processes:
            for member in _family(self.processes[name]):
                with suppress(psutil.NoSuchProcess):
                    used = member.cpu_times()
                    total += used.user + used.system + used.children_user + used.children_system
        return total

    def logs(self, *names):
        return "".join(self._log(name).read_text(errors="replace") for name in names or self.processes)

    def log_tails(self):
        return "\n".join(f"--- {name}\n{self.logs(name)[-3000:]}" for name in self.processes)

    def _start_servers(self):
        postgres = self.processes["postgres"] = Postgres(self.folder / "postgres", self._log("postgres"))
        postgres.start()
        broker = self.processes["redis"] = Redis(self.folder / "redis", self._log("redis"))
        broker.start()
        self.database_url, self.redis_url = postgres.url, broker.url
        migrate(self.database_url)

    def _start_engine(self):
        servers = {"DATABASE_URL": self.database_url, "REDIS_URL": self.redis_url}
        self.environ = clean_environ(**servers | loopback_settings(free_port()) | self._settings)
        self.port = int(self.environ["PORT"])
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = Api(self.url, self._strongest_token())
        started = {kind: self.start(kind, wait=False) for kind in self._kinds}
        if "web" in started:
            started["web"].wait_until(lambda: is_healthy(self.port))
            if "worker" in started:
                started["worker"].wait_until(lambda: self.api.read("/engine/cluster")["nodes"])

    def _strongest_token(self):
        entries = (
            entry.strip().partition(":") for entry in self.environ.get("ARGYLL_API_TOKENS", "").split(",")
        )
        tokens = {label.rpartition("=")[2]: token for label, _, token in entries}
        return tokens.get("admin") or tokens.get("operator") or tokens.get("reader")

    def _log(self, name):
        return self.folder / f"{name}.log"


def _family(process):
    with suppress(psutil.NoSuchProcess):
        if pid := process.pid:
            leader = psutil.Process(pid)
            return [leader, *leader.children(recursive=True)]
    return []


def _signal_family(process, number):
    """Postgres's backends leave its process group, so a signal to the group would miss them."""
    process.send(number)
    for member in _family(process):
        with suppress(psutil.NoSuchProcess):
            member.send_signal(number)
