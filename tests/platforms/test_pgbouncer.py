"""The engine behind PgBouncer in transaction mode, where clients take turns with one session."""

import os
import shutil
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest

from argyll.local.database import migrate
from argyll.local.process import LocalError, Process, free_port
from argyll.local.servers import fetch
from argyll.store.postgres.database import Database
from tests.faults.sagas import register_order, sums
from tests.support import Stack

SESSION = """
    SELECT ARRAY(SELECT name FROM pg_settings WHERE source = 'session' AND name <> ALL(%s)),
           (SELECT count(*) FROM pg_prepared_statements),
           (SELECT count(*) FROM pg_locks WHERE locktype = 'advisory')
"""
TRACKED = ["application_name", "client_encoding"]  # PgBouncer itself sets these for each client


class PgBouncer(Process):
    def __init__(self, program, folder, database_url, sessions):
        super().__init__("pgbouncer", folder / "log")
        self.port, server = free_port(), urlsplit(database_url)
        self.url = database_url.replace(f":{server.port}/", f":{self.port}/")
        self._command = [program, *(["--user=nobody"] if os.geteuid() == 0 else []), folder / "ini"]
        (folder / "ini").write_text(
            f"[databases]\n* = host=127.0.0.1 port={server.port} user=argyll password={server.password}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = transaction\ndefault_pool_size = {sessions}\n"
        )

    def start(self):
        self._spawn(self._command)
        self.wait_until(self._is_ready)

    def _is_ready(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


@pytest.fixture(scope="module")
def pgbouncer():
    try:
        program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
        program = program or fetch("pgbouncer") / "bin/pgbouncer"
    except LocalError as error:
        pytest.skip(str(error))

    @contextmanager
    def run(database_url, sessions):
        with tempfile.TemporaryDirectory() as folder:
            os.chmod(folder, 0o755)
            with PgBouncer(program, Path(folder), database_url, sessions) as running:
                yield running.url

    return run


@pytest.mark.parametrize("sessions", [1, 3])
def test_flows_run_and_leave_nothing_in_a_session(pgbouncer, service, sessions):
    with Stack(None) as stack:
        with psycopg.connect(stack.database_url, autocommit=True) as admin:
            admin.execute("CREATE DATABASE pooled")
            admin.execute("ALTER DATABASE pooled SET default_transaction_isolation = 'serializable'")
        with pgbouncer(stack.processes["postgres"].url_of("pooled"), sessions) as url:
            migrate(url)
            stack.environ["DATABASE_URL"] = url
            for kind in ("worker", "web"):
                stack.start(kind)
            register_order(stack.api, service)

            with ThreadPoolExecutor(8) as pool:
                states = list(pool.map(lambda _: stack.api.run("ship", n=7), range(24)))

            assert {state["status"] for state in states} == {"completed"}
            assert sums(stack.api) == (24, 24 * 7)
            assert "Traceback" not in stack.logs("web", "worker")
            with psycopg.connect(url, autocommit=True, prepare_threshold=None) as other:
                assert other.execute(SESSION, [TRACKED]).fetchone() == ([], 0, 0)


def test_a_lone_statement_has_our_settings_and_its_error_spoils_no_other(pgbouncer, database_url):
    with psycopg.connect(database_url, autocommit=True) as admin:
        admin.execute(
            f"ALTER DATABASE {admin.info.dbname} SET default_transaction_isolation = 'serializable'"
        )
    with pgbouncer(database_url, 1) as url, closing(Database(url, 1)) as database:
        with database.connection() as connection:
            with pytest.raises(psycopg.errors.DivisionByZero):
                connection.execute("SELECT 1 / 0")
            assert connection.execute("SHOW transaction_isolation").fetchall() == [("read committed",)]
        assert database.rows("SHOW lock_timeout") == [("10s",)]
        assert database.execute("UPDATE catalog SET revision = revision") == 1


def test_namespaces_that_share_one_session_see_only_their_own_rows(pgbouncer, database_url):
    with pgbouncer(database_url, 1) as url, closing(Database(url, 2)) as database:
        database.of(1).execute("INSERT INTO pause VALUES ('charge')")
        with database.of(2).transaction() as connection:
            connection.execute("INSERT INTO pause VALUES ('ship')")
        found = [database.of(number).rows("SELECT step FROM pause") for number in (1, 0, 2)]
        assert found == [[("charge",)], [], [("ship",)]]
