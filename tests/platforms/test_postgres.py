"""Postgres as others set it up."""

import os
import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest
from psycopg.conninfo import make_conninfo

from argyll.local.database import migrate
from argyll.model.errors import Unavailable
from argyll.settings import SettingError
from argyll.store.postgres.database import Database, connect
from tests.support import Stack, until

SESSIONS = "FROM pg_stat_activity WHERE application_name = 'argyll' AND datname = current_database()"


def test_flows_run_on_an_ascii_database_that_defaults_to_serializable(service):
    with Stack(None) as stack:
        with psycopg.connect(stack.database_url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE odd ENCODING 'SQL_ASCII' TEMPLATE template0")
            admin.execute("ALTER DATABASE odd SET default_transaction_isolation = 'serializable'")
        url = stack.environ["DATABASE_URL"] = stack.processes["postgres"].url_of("odd")
        with ThreadPoolExecutor(8) as pool:
            assert sorted(map(bool, pool.map(migrate, [url] * 3))) == [False, False, True]
            for kind in ("worker", "web"):
                stack.start(kind)
            api = stack.api
            steps = [service.step(f"echo{n}", {"said": "naïve ☃"}, gives=["said"]) for n in range(16)]
            list(pool.map(api.register, steps))

        assert api.run("echo0", {"tags": ["é"]})["result"] == {"said": "naïve ☃"}
        with closing(Database(url, 2)) as database, database.transaction() as connection:
            assert database.rows("SHOW transaction_isolation") == [("read committed",)]
            assert connection.execute("SHOW transaction_isolation").fetchall() == [("read committed",)]


def test_connections_that_were_closed_while_idle_fail_no_statement(database, database_url):
    with psycopg.connect(database_url, autocommit=True) as admin:
        with database.connection(), database.connection(), database.connection(), database.connection():
            assert admin.execute(f"SELECT count(*) {SESSIONS}").fetchone() == (4,)
        admin.execute(f"SELECT pg_terminate_backend(pid, 5000) {SESSIONS}")

    assert [database.rows("SELECT 7") for _ in range(5)] == [[(7,)]] * 5


def test_connections_are_opened_only_as_they_are_needed(database):
    until(lambda: database.rows("SELECT 7"))
    time.sleep(0.3)

    assert database.rows(f"SELECT count(*) {SESSIONS}")[0][0] <= 2  # the first request may outrun the first


def test_a_read_only_server_is_told_of_once_and_not_reconnected_to_for_each_refusal(database_url, caplog):
    url = make_conninfo(database_url, options="-c default_transaction_read_only=on")
    sessions = set()
    with closing(Database(url, 2)) as database:
        for _ in range(40):
            with pytest.raises(Unavailable, match="read-only"):
                database.check_takes_writes()
            sessions.update(database.rows("SELECT pg_backend_pid()"))

    assert len(sessions) < 10
    assert caplog.messages == ["Postgres takes no writes: it is read-only"]


def test_a_full_disk_counts_from_a_refused_write_until_there_is_room(database, caplog):
    database.execute(
        "CREATE FUNCTION no_room() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN RAISE disk_full; END'"
    )
    database.execute("CREATE EVENT TRIGGER no_room ON ddl_command_start EXECUTE FUNCTION no_room()")
    with pytest.raises(Unavailable, match="disk is full"):
        database.execute("CREATE TABLE more ()")
    with pytest.raises(Unavailable, match="disk is full"):
        database.check_takes_writes()

    database.execute("DROP EVENT TRIGGER no_room")
    database.check_takes_writes()
    assert caplog.messages == ["Postgres takes no writes: its disk is full"]


def test_a_plan_with_no_connection_left_is_named_in_the_log(database, database_url, caplog):
    database.execute("CREATE ROLE small_plan LOGIN PASSWORD 'hush' CONNECTION LIMIT 0")
    url = make_conninfo(database_url, user="small_plan", password="hush")
    with closing(Database(url, 2)) as refused, pytest.raises(Unavailable):
        refused.check_takes_writes()

    [message] = caplog.messages
    assert "too many connections" in message


def test_a_urls_connect_timeout_is_honoured():
    with socket.create_server(("127.0.0.1", 0)) as mute:
        url = f"postgresql://127.0.0.1:{mute.getsockname()[1]}/argyll?connect_timeout=4"
        began = time.monotonic()
        with pytest.raises(Unavailable, match="timeout"), connect(url):
            pass

    assert time.monotonic() - began >= 4


def test_a_malformed_url_stops_the_process_without_showing_the_password():
    with pytest.raises(SettingError, match="DATABASE_URL") as stop:
        Database("postgresql://me:hush%zz@127.0.0.1/argyll", 2)
    assert "hush" not in str(stop.value)


def test_a_slow_statement_is_not_taken_for_a_frozen_server(database):
    assert database.rows("SELECT 7 FROM pg_sleep(5.5)") == [(7,)]


def test_a_session_that_alone_is_frozen_is_given_up(database):
    began = time.monotonic()
    try:
        with pytest.raises(Unavailable), database.connection() as connection:
            os.kill(pid := connection.info.backend_pid, signal.SIGSTOP)
            connection.execute("SELECT 7")
    finally:
        os.kill(pid, signal.SIGCONT)

    assert time.monotonic() - began < 10
    assert database.rows("SELECT 7") == [(7,)]


def test_a_plan_prepared_while_a_table_was_small_does_not_read_all_of_it(database):
    with database.connection() as connection:
        connection.execute("ANALYZE all_memo")
        connection.execute("PREPARE look (text) AS SELECT * FROM memo WHERE key = $1")
        connection.execute("SET plan_cache_mode = force_generic_plan")

        plan = str(connection.execute("EXPLAIN EXECUTE look('a')").fetchall())
        assert "Index Cond" in plan and "Seq Scan" not in plan
