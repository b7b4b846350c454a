"""SQL on whatever connection an application has. Its library is imported only if the connection is its own.

Statements name their parameters as `:name`, and read the same on Postgres and SQLite.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeAlias

from argyll.sdk._errors import ArgyllError

Rows: TypeAlias = Sequence[Sequence[Any]]
Execute: TypeAlias = Callable[[str, Mapping[str, Any]], Rows]

_MISSING = re.compile(r'relation "(argyll_\w+)" does not exist|no such table: (argyll_\w+)')


def is_from(value: Any, package: str, *names: str) -> bool:
    """Whether it is, or is a subclass of, one of these classes of a package that need not be installed."""
    kinds = (value if isinstance(value, type) else type(value)).__mro__
    return any(each.__module__.partition(".")[0] == package and each.__name__ in names for each in kinds)


def executor(connection: Any) -> Execute:
    """Its statements join the connection's transaction."""
    if isinstance(connection, str):
        from argyll.sdk.django._transactions import execute

        return partial(execute, connection)
    if is_from(connection, "sqlalchemy", "Session", "scoped_session", "Connection"):
        from argyll.sdk.sqlalchemy import _execute

        return partial(_execute, connection)
    if is_from(connection, "psycopg", "Connection"):
        return partial(_on_psycopg, connection)
    raise _unfit(connection, "a SQLAlchemy Session or Connection, a psycopg Connection")


async def execute_async(connection: Any, statement: str, values: Mapping[str, Any]) -> None:
    if isinstance(connection, str):
        from asgiref.sync import sync_to_async

        await sync_to_async(executor(connection))(statement, values)
    elif is_from(connection, "sqlalchemy", "AsyncSession", "async_scoped_session", "AsyncConnection"):
        from sqlalchemy import text

        await connection.execute(text(statement), values)
    elif is_from(connection, "psycopg", "AsyncConnection"):
        await connection.execute(with_percent_names(statement), values)
    else:
        raise _unfit(connection, "a SQLAlchemy AsyncSession or AsyncConnection, a psycopg AsyncConnection")


def with_percent_names(statement: str) -> str:
    return re.sub(r":(\w+)", r"%(\1)s", statement)


@contextmanager
def naming_missing_tables() -> Iterator[None]:
    """Each driver has its own class for this error."""
    try:
        yield
    except Exception as error:
        if not (missing := _MISSING.search(str(error))):
            raise
        raise ArgyllError(
            f"the database has no table {missing[1] or missing[2]}: create it with"
            " argyll.sdk.sqlalchemy.add_tables, or add argyll.sdk.django to INSTALLED_APPS and migrate"
        ) from None


def _on_psycopg(connection: Any, statement: str, values: Mapping[str, Any]) -> Rows:
    # The connection may be set to give rows as dicts.
    with connection.cursor(row_factory=lambda _: tuple) as cursor:
        cursor.execute(with_percent_names(statement), values)
        return cursor.fetchall() if cursor.description else []


def _unfit(connection: Any, kinds: str) -> TypeError:
    return TypeError(
        f"this needs the connection that has your transaction: {kinds}, or the alias of a Django database."
        f" It was given {type(connection).__name__}"
    )
