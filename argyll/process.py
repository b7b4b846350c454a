"""What every long-running process sets up for itself."""

import ctypes
import gc
import os
import platform
import resource

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # of glibc's malloc.h


def ignore_celery_variables() -> None:
    """Celery prefers CELERY_BROKER_URL and its like to our settings, and they are meant for another app."""
    for name in [name for name in os.environ if name.startswith("CELERY_")]:
        del os.environ[name]


def allow_open_files(wanted: int) -> int:
    """Returns how many of those the hard limit allows."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    allowed = min(wanted, hard) if hard >= 0 else wanted
    if 0 <= soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


def give_back_large_blocks() -> None:
    """Left to itself, glibc keeps freed blocks of up to 32 MB, in a heap for each of many threads."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**20)
        mallopt(_M_TRIM_THRESHOLD, 2**21)  # its default would shrink and grow the heap for each read


def calm_the_collector() -> None:
    """Call it once everything is imported. By default Python looks for cycles several times in each Flow."""
    gc.freeze()
    gc.set_threshold(20_000)
