"""Keeps slow work off an event loop, where everything else would wait for it.

Code that runs `at_once` is stopped at the first thing that may take long, before that has had any effect.
Its caller then does it all again on a thread.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_at_once = ContextVar("is_at_once", default=False)


class TooSlow(Exception):
    """This may take long, so it must be done again with no hurry."""


@contextmanager
def at_once() -> Iterator[None]:
    """Await nothing within it."""
    token = _is_at_once.set(True)
    try:
        yield
    finally:
        _is_at_once.reset(token)


def may_take_long() -> None:
    """Whatever waits for Postgres, or computes without a small bound, calls this first."""
    if _is_at_once.get():
        raise TooSlow
