"""Finds Postgres and Redis on the machine, or else fetches conda-forge's builds."""

import asyncio
import fcntl
import os
import re
import shutil
import stat
import subprocess
import sys
from pathlib import Path

import platformdirs

from argyll.local.errors import LocalError

_DEBIAN_POSTGRES = Path("/usr/lib/postgresql")
_OLDEST_POSTGRES = 14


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
