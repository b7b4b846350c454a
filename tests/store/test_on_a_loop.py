"""A strand uses the store as a thread does, and its loop goes on meanwhile."""

import asyncio

import pytest
import uvloop
from psycopg.errors import DivisionByZero

from argyll import loops
from argyll.model.errors import Outage

LOCK = "SELECT pg_advisory_xact_lock(7)"


def test_the_loop_goes_on_while_more_strands_wait_than_the_pool_has_connections(database):
    async def scenario():
        with database.transaction() as connection:
            connection.execute(LOCK)
            waiting = [loops.start(database.rows, f"SELECT {n} FROM ({LOCK}) AS _") for n in range(10)]
            await asyncio.sleep(0.3)
            assert not any(each.done() for each in waiting)
        return await asyncio.gather(*waiting)

    assert uvloop.run(scenario()) == [[(n,)] for n in range(10)]


def test_a_strand_sends_and_reads_more_than_a_socket_holds(database):
    async def scenario():
        return await loops.start(database.rows, "SELECT %s::text", ["x" * 20_000_000])

    assert uvloop.run(scenario()) == [("x" * 20_000_000,)]


def test_a_strand_gets_the_errors_that_a_thread_would_and_can_go_on(database):
    def work():
        with pytest.raises(DivisionByZero):
            database.rows("SELECT 1 / 0")
        with pytest.raises(Outage):
            database.rows("SELECT pg_terminate_backend(pg_backend_pid())")
        return database.rows("SELECT 7")

    async def scenario():
        return await loops.start(work)

    assert uvloop.run(scenario()) == [(7,)]


def test_at_once_only_a_strand_may_ask_postgres(database):
    def ask():
        with loops.at_once():
            return database.rows("SELECT 7")

    async def scenario():
        with pytest.raises(loops.TooSlow):
            ask()
        return await loops.start(ask)

    assert uvloop.run(scenario()) == [(7,)]


def test_while_one_item_waits_for_postgres_other_strands_go_on_with_the_next(database):
    done = []

    def work(query):
        database.rows(query)
        done.append(query)

    async def scenario():
        with database.transaction() as connection:
            connection.execute(LOCK)
            working = loops.start(loops.each, work, [LOCK, "SELECT 1", "SELECT 2"], 2)
            async with asyncio.timeout(8):
                while len(done) < 2:
                    await asyncio.sleep(0.01)
        await working

    uvloop.run(scenario())
    assert done == ["SELECT 1", "SELECT 2", LOCK]


def test_at_once_a_transaction_does_not_wait_for_a_lock(database):
    def lock():
        with loops.at_once(), database.transaction() as connection:
            connection.execute(LOCK)

    async def scenario():
        with database.transaction() as connection:
            connection.execute(LOCK)
            with pytest.raises(loops.TooSlow):
                await loops.start(lock)
        await loops.start(lock)

    uvloop.run(scenario())


def test_queries_that_follow_each_other_use_one_connection_however_many_are_idle(database):
    with database.connection(), database.connection(), database.connection():
        pass
    assert len({database.rows("SELECT pg_backend_pid()")[0] for _ in range(6)}) == 1
