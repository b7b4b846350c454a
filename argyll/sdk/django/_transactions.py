"""A Step's transaction, and other statements, on a Django database."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.db import connections, transaction

from argyll.sdk._actions import Outputs
from argyll.sdk._databases import Rows, with_percent_names
from argyll.sdk._once import Transaction


def execute(alias: str, statement: str, values: Mapping[str, Any]) -> Rows:
    with connections[alias].cursor() as cursor:
        cursor.execute(with_percent_names(statement), values)
        return cursor.fetchall() if cursor.description else []


class Alias:
    is_async = False
    session_type: type | None = None

    def __init__(self, name: str) -> None:
        self.name = name

    def run(self, work: Callable[[], Outputs]) -> Outputs:
        """Django drops broken and old connections around each request, and a runner serves none."""
        self._drop_if_stale()
        try:
            return work()
        finally:
            self._drop_if_stale()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        with transaction.atomic(self.name):
            yield Transaction(partial(execute, self.name))

    def _drop_if_stale(self) -> None:
        if not connections[self.name].in_atomic_block:  # as it is in a TestCase
            connections[self.name].close_if_unusable_or_obsolete()
