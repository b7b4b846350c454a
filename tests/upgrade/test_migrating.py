"""The migration itself, and the processes that meet a database of another release."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psycopg
import pytest

from argyll.local.database import bring_up_to_date, migrate
from argyll.local.process import LocalError
from argyll.model.errors import Outage
from argyll.model.flows.views import FlowQuery
from argyll.store.postgres.database import Database
from argyll.store.postgres.listing import PostgresFinding
from tests.support import until
from tests.upgrade.dumps import Dump


@pytest.fixture
def url(empty_database_url):
    Dump(2).restore(empty_database_url)
    return empty_database_url


@pytest.fixture
def old(url):
    """Like the sessions of 0.1 and 0.2, it names no format."""
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture
def database(url):
    with closing(Database(url, size=1)) as opened:
        yield opened


def test_an_earlier_release_can_change_none_of_the_tables_that_it_knows(url, old):
    tables = old.execute(
        """SELECT table_name, min(column_name::text) FROM information_schema.columns
        WHERE table_schema = 'public' AND table_name NOT IN ('migration', 'format_1_label') GROUP BY 1"""
    ).fetchall()
    migrate(url)

    with pytest.raises(psycopg.errors.UndefinedTable):  # for which those releases answer 503
        old.execute("SELECT FROM flow")
    assert len(tables) > 20
    for table, column in tables:
        for write in ("INSERT INTO {} DEFAULT VALUES", "UPDATE {} SET {} = DEFAULT", "DELETE FROM {}"):
            with pytest.raises(psycopg.OperationalError, match="migrated for another release"):
                old.execute(write.format("flow_state" if table == "flow" else table, column))


def test_a_process_says_that_the_database_is_not_migrated_and_goes_on_once_it_is(url, database, caplog):
    for _ in range(2):
        with pytest.raises(Outage, match="run `argyll migrate`"):
            database.execute("DELETE FROM memo")
    assert caplog.text.count("run `argyll migrate`") == 1
    migrate(url)
    assert database.execute("UPDATE catalog SET revision = revision") == 1


def test_a_process_says_that_the_database_is_another_releases(url, database):
    migrate(url)
    with pytest.raises(Outage, match="replace this process"):
        database.execute("SET LOCAL argyll.format = 2; DELETE FROM memo")


def test_flows_that_the_first_release_started_beside_the_second_are_labelled(url, old, database):
    old.execute("TRUNCATE label; UPDATE flow SET labelled = DEFAULT")
    migrate(url)

    def found(**filters):
        return [each.head.id for each in PostgresFinding(database).page(FlowQuery(**filters)).flows]

    assert found(tags=("told",)) == found(goals=("nap",)) == ["asleep"]
    assert found(failed_step="charge") == ["in-doubt"]


def test_an_old_flow_is_found_by_just_an_indexed_value(url, old, database):
    old.execute(
        """UPDATE flow SET head = '{"indexed":["order:A:17"],' || substr(head, 2) WHERE id = 'asleep' """
    )
    migrate(url)
    assert [each.head.id for each in PostgresFinding(database).page(FlowQuery(search="A:17")).flows] == [
        "asleep"
    ]


def test_a_migration_that_loses_a_deadlock_to_a_running_process_begins_again(url, old):
    with ThreadPoolExecutor() as pool:
        with old.transaction():
            old.execute("SET LOCAL deadlock_timeout = '1 min'; DELETE FROM memo")
            migration = pool.submit(migrate, url)
            until(lambda: old.execute("SELECT FROM pg_locks WHERE NOT granted").rowcount)
            old.execute("UPDATE flow SET version = version")
        assert "0012_format_3.sql" in migration.result()


def test_a_damaged_flow_is_named_and_nothing_is_migrated(url, old):
    old.execute("UPDATE flow SET head = '!' || head WHERE id = 'in-doubt'")
    with pytest.raises(LocalError, match="'in-doubt' is damaged"):
        bring_up_to_date({"DATABASE_URL": url})
    assert old.execute("DELETE FROM flow WHERE id = 'in-doubt'").rowcount == 1
