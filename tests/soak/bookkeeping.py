"""The application that the soak's runners run. Each Step and each undo adds an entry, blindly."""

import asyncio
import os
import random
import time

import sqlalchemy as sql
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine
from sqlalchemy.orm import Session, sessionmaker

from argyll.sdk import Fail, Service, step
from argyll.sdk.sqlalchemy import add_tables

_TIMEOUT = 3
_PATIENT = {"timeout": _TIMEOUT, "retries": -1, "backoff": 0.05, "max_backoff": 1}

metadata = sql.MetaData()
add_tables(metadata)
purchases = sql.Table("purchase", metadata, sql.Column("n", sql.Integer, primary_key=True))
entries = sql.Table(
    "entry",
    metadata,
    sql.Column("id", sql.Integer, primary_key=True),
    sql.Column("purchase", sql.Integer),
    sql.Column("step", sql.Text),
    sql.Column("undoes", sql.Integer),
)


def is_refused(purchase):
    return purchase % 3 == 0


def url_of(database_url):
    return sql.make_url(database_url).set(drivername="postgresql+psycopg")


def _entry(purchase, step, undoes=None):
    return entries.insert().values(purchase=purchase, step=step, undoes=undoes).returning(entries.c.id)


def _trouble():
    """After the work and before its commit: raises, or says how long to take, which may be too long."""
    if (luck := random.random()) < 0.05:
        raise OSError("bad luck")
    return _TIMEOUT + 0.5 if luck < 0.07 else random.uniform(0, 0.1)


def service(url):
    sessions = sessionmaker(sql.create_engine(url, pool_pre_ping=True))
    async_sessions = async_sessionmaker(create_async_engine(url, pool_pre_ping=True))

    @step(output="debit_id", once=sessions, **_PATIENT)
    def debit(purchase: int, session: Session) -> int:
        id = session.scalar(_entry(purchase, "debit"))
        session.commit()
        time.sleep(_trouble())
        return id

    # With no retry, any trouble leaves it in doubt.
    @step(output="allot_id", after="debit_id", once=async_sessions, timeout=_TIMEOUT, retries=0)
    async def allot(purchase: int, session: AsyncSession) -> int:
        id = await session.scalar(_entry(purchase, "allot"))
        await asyncio.sleep(_trouble())
        return id

    @step(after="allot_id", once=sessions, **_PATIENT)
    def confirm(purchase: int, session: Session) -> None:
        session.execute(_entry(purchase, "confirm"))
        time.sleep(_trouble())
        if is_refused(purchase):
            raise Fail("refused")

    @debit.compensator(**_PATIENT)
    def credit(purchase: int, debit_id: int, session: Session) -> None:
        session.execute(_entry(purchase, "debit", debit_id))
        time.sleep(_trouble())

    @allot.compensator(**_PATIENT)
    async def give_back(purchase: int, allot_id: int, session: AsyncSession) -> None:
        await session.execute(_entry(purchase, "allot", allot_id))
        await asyncio.sleep(_trouble())

    return Service(debit, allot, confirm)


if __name__ == "__main__":
    service(url_of(os.environ["ARGYLL_SECRET_BOOKS"])).work(register=False)
