"""The state of one evaluation."""

import sys
from collections.abc import Callable
from functools import cached_property
from typing import Final, TypeVar

from argyll.model.values.json import LongDecimal
from argyll.scripts.ale.values import Value
from argyll.scripts.budget import OBJECT_BYTES, Meter

T = TypeVar("T")

_LARGE_BYTES: Final = 1024
_WATCHED: Final = 8
_REFERENCES_WHEN_DROPPED: Final = 2  # the watch list's, and getrefcount's argument


class Run(Meter):
    @cached_property
    def vectors(self) -> dict[int, tuple[Value, ...]]:
        """The input arrays that have been converted, by id. Inputs outlive the run, so ids stay unique."""
        return {}

    @cached_property
    def long_decimals(self) -> dict[int, tuple[float, LongDecimal]]:
        """The floats that stand for long decimals among the inputs, by id."""
        return {}

    @cached_property
    def identities(self) -> dict[object, int]:
        """A number for each distinct value that has served as a key, or as part of one."""
        return {}

    @cached_property
    def _watched(self) -> list[tuple[object, int]]:
        return []

    def make(self, size: int, build: Callable[[], T]) -> T:
        """Pays for a string or collection with contents of `size` bytes, then builds it.

        A loop that grows a value copies it at every turn. So that it pays for the copies it holds and
        not for all it ever made, the latest large values are watched, and refunded once dropped.
        """
        size += OBJECT_BYTES
        if size < _LARGE_BYTES:
            self.allocate(size)
            return build()
        self._refund()
        self.allocate(size)
        value = build()
        self._watched.append((value, size))
        return value

    def _refund(self) -> None:
        held = []
        for entry in self._watched:
            if sys.getrefcount(entry[0]) > _REFERENCES_WHEN_DROPPED:
                held.append(entry)
            else:
                self.allocated -= entry[1]
        self._watched[:] = held[-_WATCHED:]


def text_bytes(text: str) -> int:
    return len(text) if text.isascii() else 4 * len(text)
