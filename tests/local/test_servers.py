import os
import sys
import tempfile
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest
import redis

from argyll.local.process import LocalError
from argyll.local.servers import Postgres, Redis
from tests.support import until
from tests.support.terminal import alive

WRITE_AND_WAIT = """
import pathlib, signal, psycopg
from argyll.local.servers import Redis
from argyll.local.servers import Postgres

here = pathlib.Path.cwd()
with Postgres(here / "my data", here / "log") as server, Redis(here / "redis", here / "log"):
    connection = psycopg.connect(server.url, autocommit=True)
    connection.execute("CREATE TABLE kept AS SELECT 7")
    print("committed", flush=True)
    signal.pause()
"""


def test_servers_die_with_a_killed_parent_and_what_was_committed_survives(terminal):
    parent = terminal.run(sys.executable, "-P", "-c", WRITE_AND_WAIT).shows("committed")
    family = parent.descendants()
    assert {"postgres", "redis-server"} <= {member.name() for member in family}

    parent.process.kill()

    with Postgres(terminal.folder / "my data", terminal.folder / "log") as server:
        with psycopg.connect(server.url) as connection:
            assert connection.execute("SELECT * FROM kept").fetchall() == [(7,)]
            assert connection.execute("SHOW fsync").fetchall() == [("on",)]
        until(lambda: not alive(family))


def test_an_interrupted_first_start_is_begun_again(tmp_path):
    (tmp_path / "postgres/draft/base").mkdir(parents=True)

    with Postgres(tmp_path / "postgres", tmp_path / "log", durable=False) as server:
        with psycopg.connect(server.url) as connection:
            assert connection.execute("SHOW server_encoding").fetchall() == [("UTF8",)]
        assert server.stop() == 0


def test_the_servers_admit_nobody_without_their_password(database_url, redis_url):
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(database_url, password="another")
    with (
        pytest.raises(redis.AuthenticationError),
        redis.Redis("127.0.0.1", urlsplit(redis_url).port, retry=None) as client,
    ):
        client.ping()


def test_a_server_that_has_ended_is_reported_with_the_end_of_its_log(tmp_path):
    with Redis(tmp_path / "redis", tmp_path / "redis.log") as server:
        until(lambda: "Ready to accept" in server.log.read_text())
        server.crash()
        with pytest.raises(LocalError, match=r"(?s)redis ended with signal 9.*redis\.log.*Ready to accept"):
            server.check()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs Postgres as another user")
def test_without_proc_root_needs_a_folder_that_others_can_enter(monkeypatch):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        monkeypatch.setattr("argyll.local.servers._DESCRIPTORS", folder / "absent")
        server = Postgres(folder / "postgres", folder / "log", durable=False)
        with pytest.raises(LocalError, match="run this as another user"):
            server.start()

        folder.chmod(0o755)
        with server, psycopg.connect(server.url) as connection:
            assert connection.execute("SELECT 7").fetchall() == [(7,)]
