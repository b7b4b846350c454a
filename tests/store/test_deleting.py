"""Retention's batches, and its races in Postgres."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from argyll.engine.deleting import Retention
from argyll.model.events import flow_key
from argyll.model.flows.attention import AttentionKind
from tests.store.both.test_deleting import OLD, expire, family, kept
from tests.store.writer import NOW, Writer, ended, event
from tests.support import until


@pytest.fixture
def writer(database):
    return Writer.on_postgres(database)


@pytest.mark.parametrize("member", ["f", "f:child"])
def test_a_family_stays_while_a_commit_holds_one_of_its_rows(database, writer, member):
    family(writer)
    family(writer, "g")
    with database.transaction() as commit:
        commit.execute("SELECT FROM flow_state WHERE key = %s FOR UPDATE", [flow_key(member)])
        expire(writer.store)
        assert kept(writer.store) == {"f"}

    expire(writer.store)
    assert not any(database.rows(f"SELECT FROM {table}") for table in ("flow_state", "record"))


def test_families_that_must_stay_do_not_keep_others_from_going(writer):
    ids = [f"kept{n}" for n in range(250)]
    entry = AttentionKind.IN_DOUBT
    writer.store.write([writer.change(id, ended(OLD - 1)) for id in ids])
    writer.store.write([writer.change(id, attention={(id, "token"): entry}) for id in ids])
    family(writer, "younger")

    until(lambda: expire(writer.store) or kept(writer.store) == set(ids))


def test_a_batch_of_large_families_is_short(writer):
    for id in "fg":
        writer.commit(id, ended(OLD), events=[event()] * 20_000)
    assert len(writer.store.deleting.expired(NOW)) == 1


def test_workers_share_a_backlog_and_pass_over_a_slow_ones_batch(database, writer):
    writer.store.write([writer.change(str(n), ended(OLD + n)) for n in range(1000)])

    def work(_):
        while Retention(writer.store, peek=None).delete_families(NOW):
            pass

    with database.transaction() as slow, ThreadPoolExecutor(2) as pool:
        taken = {
            id
            for (id,) in slow.execute(
                "SELECT id FROM flow_state ORDER BY deactivated_at LIMIT 200 FOR UPDATE"
            )
        }
        list(pool.map(work, range(2)))
        assert kept(writer.store) == taken
