"""The tables of `once=` and the outbox for an application that uses SQLAlchemy, and a Step's transaction."""

from collections.abc import Awaitable, Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NoReturn

import sqlalchemy as sql
from sqlalchemy import event
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.orm import Session
from sqlalchemy.schema import BLANK_SCHEMA
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.util import await_only, greenlet_spawn

from argyll.sdk._actions import IS_ON_OTHER_LOOP, Outputs, awaited
from argyll.sdk._databases import Rows, is_from
from argyll.sdk._errors import ArgyllError
from argyll.sdk._once import Transaction
from argyll.sdk._options import Duration, seconds

__all__ = ["add_tables", "prune_receipts"]


def add_tables(metadata: sql.MetaData) -> None:
    """Adds `argyll_receipt` and `argyll_outbox`, for `create_all` or Alembic to make."""
    if "argyll_receipt" in metadata.tables:
        return
    # In the connection's own schema, whatever the metadata's, since that is where they are looked for.
    table = partial(sql.Table, schema=BLANK_SCHEMA)
    created_at = partial(
        sql.Column, "created_at", sql.DateTime(timezone=True), nullable=False, server_default=sql.func.now()
    )
    table(
        "argyll_receipt",
        metadata,
        sql.Column("digest", sql.Text, primary_key=True),
        sql.Column("token", sql.Text),
        sql.Column("step_id", sql.Text, nullable=False),
        sql.Column("status", sql.Text, nullable=False),
        sql.Column("inputs", sql.Text),
        sql.Column("outputs", sql.Text),
        created_at(),
    )
    table(
        "argyll_outbox",
        metadata,
        sql.Column("id", sql.Uuid, primary_key=True, server_default=_NewId()),
        sql.Column("body", sql.Text, nullable=False),
        created_at(),
        sql.Index("argyll_outbox_order", "created_at", "id"),
    )


def prune_receipts(connection: Session | sql.Connection, older_than: Duration) -> int:
    """Drops the results of old receipts, in the connection's transaction, and returns how many."""
    add_tables(metadata := sql.MetaData())
    receipts = metadata.tables["argyll_receipt"]
    before = datetime.now(UTC) - timedelta(seconds=seconds(older_than))
    old = receipts.update().where(receipts.c.created_at <= before, receipts.c.outputs.is_not(None))
    result: Any = connection.execute(old.values(inputs=None, outputs=None))
    return int(result.rowcount)


class _NewId(FunctionElement[Any]):
    inherit_cache = True


@compiles(_NewId)
def _new_id(element: _NewId, compiler: Any, **_: Any) -> str:
    return "lower(hex(randomblob(16)))" if compiler.dialect.name == "sqlite" else "gen_random_uuid()"


def _execute(connection: Session | sql.Connection, statement: str, values: Mapping[str, Any]) -> Rows:
    result: Any = connection.execute(sql.text(statement), values)
    return result.all() if result.returns_rows else []


class _Sessions:
    """The function's session joins the receipt's transaction by savepoints, so it can't commit early."""

    def __init__(self, maker: Any) -> None:
        self._maker = maker
        self.is_async = is_from(maker.class_, "sqlalchemy", "AsyncSession")
        self.session_type: type | None = Session
        if self.is_async:
            from sqlalchemy.ext.asyncio import AsyncSession

            self.session_type = AsyncSession

    def run(self, work: Callable[[], Outputs]) -> Outputs | Awaitable[Outputs]:
        return greenlet_spawn(work) if self.is_async else work()

    @contextmanager
    def transaction(self) -> Iterator[Transaction]:
        given = self._maker(join_transaction_mode="create_savepoint")
        session: Session = given.sync_session if self.is_async else given
        with _connect(session.get_bind().engine) as connection, connection.begin():
            _make_sure_of_a_transaction(connection)
            _confine(session, connection)
            with closing(session), _refusing_commits(connection):
                wait_for = (lambda value: await_only(awaited(value))) if self.is_async else None
                yield Transaction(partial(_execute, connection), given, wait_for, session.commit)


@contextmanager
def _connect(engine: sql.Engine) -> Iterator[sql.Connection]:
    """A connection of asyncpg works only on the loop that opened it, so another loop avoids the pool."""
    with ExitStack() as opened:
        if engine.driver == "asyncpg" and IS_ON_OTHER_LOOP.get():
            opened.callback((pool := engine.pool.recreate()).dispose)
            yield opened.enter_context(sql.Connection(engine, pool.connect()))
        else:
            yield opened.enter_context(engine.connect())


def _make_sure_of_a_transaction(connection: sql.Connection) -> None:
    driver: Any = connection.connection.driver_connection
    if connection.dialect.name == "sqlite":
        if not driver.in_transaction:  # its driver begins none by itself before a savepoint
            connection.exec_driver_sql("BEGIN IMMEDIATE")
    elif getattr(connection.connection.dbapi_connection, "autocommit", False):
        raise ArgyllError("once= needs a transaction, and its sessionmaker's engine is set to AUTOCOMMIT")


def _confine(session: Session, connection: sql.Connection) -> None:
    """A session may pick an engine for each table. It then gets this connection, or nothing."""
    pick = session.get_bind

    def get_bind(*arguments: Any, **options: Any) -> sql.Connection:
        if pick(*arguments, **options).engine.pool is not connection.engine.pool:
            raise ArgyllError("with once= a session reaches only the database that has the receipt")
        return connection

    session.get_bind = get_bind  # type: ignore[method-assign]


@contextmanager
def _refusing_commits(connection: sql.Connection) -> Iterator[None]:
    def refuse(_: sql.Connection) -> NoReturn:
        connection.connection.rollback()  # or it would go back to the pool with its transaction open
        raise ArgyllError("with once= the connection is committed with the receipt: use the session's commit")

    event.listen(connection, "commit", refuse)
    try:
        yield
    finally:
        event.remove(connection, "commit", refuse)
