"""Why no query can forget its namespace: the names that queries use are views of one namespace's rows.

A table `all_NAME` has a column `namespace`, whose default is the session's. The view `NAME` has the rows for
which that is the session's, and Postgres reads, locks and writes through it as through a table.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from argyll.store.postgres.database import Connection

_TABLES = """
    SELECT substr(relname, 5), ARRAY(
        SELECT quote_ident(attname) FROM pg_attribute
        WHERE attrelid = pg_class.oid AND attnum > 0 AND NOT attisdropped
        ORDER BY attname = 'namespace', attnum)
    FROM pg_class
    WHERE relkind = 'r' AND starts_with(relname, 'all_')
        AND relnamespace = (SELECT relnamespace FROM pg_class WHERE oid = 'migration'::regclass)
        AND oid IN (
            SELECT adrelid FROM pg_attrdef WHERE pg_get_expr(adbin, adrelid) = 'current_namespace()')
    ORDER BY relname <> 'all_flow_state', relname  -- as commits lock them
"""
# Postgres can use no index for this, and expects nearly every row to pass. So it changes no query's plan.
# Given a plain `=`, a plan made for a small table might read a namespace's whole index to find one row.
_IS_HERE = "CASE WHEN namespace = current_namespace() THEN true END IS NOT NULL"


def names(connection: Connection) -> list[str]:
    return [name for name, _ in connection.execute(_TABLES)]


@contextmanager
def made_anew(connection: Connection) -> Iterator[None]:
    """Around migrations, which work on the tables, and can change no column that a view has."""
    for name in names(connection):
        connection.execute(f"DROP VIEW {name}")
    yield
    for name, columns in connection.execute(_TABLES).fetchall():
        connection.execute(
            f"CREATE VIEW {name} AS SELECT {', '.join(columns)}, ctid FROM all_{name} WHERE {_IS_HERE}"
        )
