"""A private Postgres, kept in a folder, and a private Redis, from the machine's programs or conda-forge's.

Redis saves nothing, because Postgres knows all that is owed.
"""

import asyncio
import fcntl
import os
import pwd
import re
import secrets
import shutil
import signal
import socket
import stat
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import Popen

import platformdirs

from argyll.local.process import LOOPBACK, LocalError, Process, free_port, try_lock

_STATUS_LINE = 7  # of postmaster.pid, which is also how pg_ctl knows
_DESCRIPTORS = Path("/proc/self/fd")  # only Linux has it

_DEBIAN_POSTGRES = Path("/usr/lib/postgresql")
_OLDEST_POSTGRES = 14


class Postgres(Process):
    stop_signal = signal.SIGINT  # SIGTERM would wait for every client to leave
    crash_signal = signal.SIGQUIT  # ends the backends too, with no checkpoint

    def __init__(self, folder: Path, log: Path, durable: bool = True) -> None:
        super().__init__("postgres", log)
        self.port = free_port()
        self._folder = folder.absolute()
        self._data = self._folder / "data"
        self._durable = durable
        self._owner = pwd.getpwnam("nobody") if os.geteuid() == 0 else None  # Postgres refuses root

    @property
    def url(self) -> str:
        return self.url_of("postgres")

    def url_of(self, database: str) -> str:
        password = (self._folder / "password").read_text()
        return f"postgresql://argyll:{password}@{LOOPBACK}:{self.port}/{database}"

    def start(self) -> None:
        """Creates the data if there is none, and returns once connections are accepted."""
        self._clear()
        self._folder.mkdir(mode=0o700, exist_ok=True)
        self._hand_over(self._folder)
        with self._sole_access() as (path, descriptors):
            if not self._data.exists():
                self._create(path, descriptors)
            # No server holds the lock, so this file is stale even if its pid has since been reused.
            (self._data / "postmaster.pid").unlink(missing_ok=True)
            programs = postgres_folder(int((self._data / "PG_VERSION").read_text()))
            settings = {
                "listen_addresses": LOOPBACK,
                "port": self.port,
                "unix_socket_directories": "",
                "fsync": self._durable,
            }
            options = [f"--{name}={value}" for name, value in settings.items()]
            self._run(descriptors, programs / "postgres", "-D", path / "data", *options)
        self.wait_until(self._is_ready)

    @contextmanager
    def _sole_access(self) -> Iterator[tuple[Path, list[int]]]:
        """The folder's path as the server must spell it, and the descriptors that it must inherit."""
        folder = os.open(self._folder, os.O_RDONLY)
        try:
            with (self._folder / "lock").open("w") as lock:
                # Every backend inherits the lock, so this waits out what a crashed server left behind.
                self.wait_until(lambda: try_lock(lock))
                yield self._path_for_owner(folder), [folder, lock.fileno()]
        finally:
            os.close(folder)

    def _path_for_owner(self, descriptor: int) -> Path:
        folder = self._folder.resolve()
        if not self._owner or open_to_all(folder.parent):
            return folder
        # Through a descriptor, the owner reaches a folder whose parents, like /root, shut it out.
        if _DESCRIPTORS.is_dir():
            return _DESCRIPTORS / str(descriptor)
        raise LocalError(
            f"Postgres refuses to run as root, and no other user can enter {folder.parent}: "
            "run this as another user"
        )

    def _create(self, path: Path, descriptors: list[int]) -> None:
        """Builds the data under another name, so that an interrupted attempt is never taken for data."""
        shutil.rmtree(self._folder / "draft", ignore_errors=True)
        (self._folder / "password").write_text(secrets.token_hex(16))
        self._hand_over(self._folder / "password")
        options = ["--username=argyll", "--auth=scram-sha-256", "--encoding=UTF8", "--locale=C"]
        options += [f"--pwfile={path / 'password'}", *([] if self._durable else ["--no-sync"])]
        if self._run(descriptors, postgres_folder() / "initdb", "-D", path / "draft", *options).wait():
            raise self._failure("could not create its data")
        (self._folder / "draft").rename(self._data)

    def _run(self, descriptors: list[int], *command: str | Path) -> Popen[bytes]:
        owner = self._owner
        identity = {"user": owner.pw_uid, "group": owner.pw_gid, "extra_groups": []} if owner else {}
        return self._spawn(command, cwd="/", env={"LC_ALL": "C"}, pass_fds=descriptors, **identity)

    def _hand_over(self, path: Path) -> None:
        if self._owner:
            os.chown(path, self._owner.pw_uid, self._owner.pw_gid, follow_symlinks=False)

    def _is_ready(self) -> bool:
        try:
            return (self._data / "postmaster.pid").read_text().splitlines()[_STATUS_LINE].strip() == "ready"
        except (FileNotFoundError, IndexError):
            return False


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


def postgres_folder(major: int | None = None) -> Path:
    """The folder of `postgres` and `initdb`. Data can be read only by the major version that wrote it."""
    places = [shutil.which("postgres"), *sorted(_DEBIAN_POSTGRES.glob("*/bin/postgres"), reverse=True)]
    for program in (Path(place).resolve() for place in places if place):
        if os.geteuid() == 0 and not open_to_all(program):
            continue
        found = _major_version(program)
        if found == major or (major is None and found >= _OLDEST_POSTGRES):
            return program.parent
    return fetch("postgresql", f"{major or 17}.*") / "bin"


def redis_server() -> Path:
    return Path(shutil.which("redis-server") or fetch("redis-server") / "bin/redis-server")


def fetch(package: str, version: str = "*") -> Path:
    """Installs a package into the cache, once, and returns its prefix."""
    # Root runs Postgres as another user, who cannot enter root's home.
    cache = (platformdirs.site_cache_path if os.geteuid() == 0 else platformdirs.user_cache_path)("argyll")
    prefix = cache / f"{package}-{version}".rstrip("-.*")
    usual_mask = os.umask(0o022)
    try:
        prefix.mkdir(parents=True, exist_ok=True)
        with (cache / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (prefix / "fetched").exists():
                print(f"Fetching {package} from conda-forge into {prefix}", file=sys.stderr)
                asyncio.run(_install(f"{package} {version}", prefix, cache))
                (prefix / "fetched").touch()
    except Exception as error:  # rattler's errors share no narrower base
        raise LocalError(f"{package} is not installed, and fetching it failed: {error}") from error
    finally:
        os.umask(usual_mask)
    return prefix


async def _install(spec: str, prefix: Path, cache: Path) -> None:
    import rattler  # large, and needed once

    records = await rattler.solve(
        ["conda-forge"],
        [spec],
        gateway=rattler.Gateway(cache_dir=cache / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=cache / "packages", show_progress=False)


def open_to_all(path: Path) -> bool:
    return all(part.stat().st_mode & stat.S_IXOTH for part in (path, *path.parents))


def _major_version(program: Path) -> int:
    answer = subprocess.run([program, "--version"], capture_output=True, text=True, cwd="/").stdout
    return int(found[0]) if (found := re.search(r"\d+", answer)) else 0
