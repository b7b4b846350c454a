from concurrent.futures import ThreadPoolExecutor

import pytest

from argyll.engine.retention import expire
from argyll.model.events import CATALOG, CLUSTER, Aggregate, Event, flow_key
from argyll.settings import load
from argyll.store.postgres import events, feeds, nodes, retention
from argyll.store.postgres.store import PostgresStore
from tests.support import until
from tests.support.catalogs import feed

HOUR = 3_600_000
URLS = {"DATABASE_URL": "postgres://unused", "REDIS_URL": "redis://unused"}
FOR_EVER = load(URLS)
AN_HOUR = load(URLS | {"FLOW_RETENTION": str(HOUR)})
OWE = "INSERT INTO due (flow, name, at, sweep_at, pooled) VALUES (%s, 'undo', 0, 0, true)"


def store(database, *ids, age=2 * HOUR, size=1):
    """Flows with a record and an event each. "a/b" is a child of "a", and an age of None is active."""
    database.execute(
        """
        WITH new AS (
            INSERT INTO flow (
                key, root, id, deactivated_at, next_sequence, created_at, version, format, status, tags, head
            )
            SELECT *, %s::bigint, %s, 0, 1, 1, '', '{}', '' FROM unnest(%s::bytea[], %s::bytea[], %s::text[])
            RETURNING key
        ), records AS (INSERT INTO record SELECT key, 'item', '' FROM new)
        INSERT INTO event SELECT key, 1, 0, 1, '[]' FROM new
        """,
        [
            age and database.now() - age,
            size,
            [flow_key(id) for id in ids],
            [flow_key(id.partition("/")[0]) for id in ids],
            list(ids),
        ],
    )


def kept(database):
    ids = {id for (id,) in database.rows("SELECT id FROM flow")}
    for query in ("SELECT flow FROM record", "SELECT aggregate FROM event"):
        assert {key for (key,) in database.rows(query)} == set(map(flow_key, ids))
    return ids


def record(database, aggregate, *ages):
    now = database.now()
    with database.transaction() as connection:
        for age in ages:
            events.append(connection, aggregate, [Event("happened", {})], now - age)


def sequences(database, aggregate):
    return [event.sequence for event in PostgresStore(database).events.read(aggregate, 0, None)]


def test_a_family_goes_or_stays_with_its_root(database):
    store(database, "old", "old/child", "old/child/grandchild", "recent/child", "active/child")
    store(database, "recent", age=HOUR // 2)
    store(database, "active", age=None)

    expire(database, FOR_EVER)
    assert len(kept(database)) == 7
    expire(database, AN_HOUR)

    assert kept(database) == {"recent", "recent/child", "active", "active/child"}


def test_a_family_with_an_active_child_stays(database):
    store(database, "a")
    store(database, "a/child", age=None)

    expire(database, AN_HOUR)

    assert kept(database) == {"a", "a/child"}


@pytest.mark.parametrize("member", ["a", "a/child"])
def test_a_family_stays_while_a_commit_holds_it_and_then_while_it_is_owed_something(database, member):
    store(database, "a", "a/child", "a/other", "b")

    with database.transaction() as commit:
        commit.execute("SELECT FROM flow WHERE key = %s FOR UPDATE", [flow_key(member)])
        commit.execute(OWE, [flow_key(member)])
        expire(database, AN_HOUR)
    expire(database, AN_HOUR)
    assert kept(database) == {"a", "a/child", "a/other"}

    database.execute("DELETE FROM due")
    expire(database, AN_HOUR)
    assert kept(database) == set()


def test_a_commit_that_lands_just_before_its_flow_is_locked_saves_the_family(database, monkeypatch):
    store(database, "a", "a/child")
    lock = retention.lock_idle_families

    def overtaken(connection, roots):
        database.execute(OWE, [flow_key("a/child")])
        return lock(connection, roots)

    monkeypatch.setattr(retention, "lock_idle_families", overtaken)
    expire(database, AN_HOUR)

    assert kept(database) == {"a", "a/child"}


def test_families_that_must_stay_do_not_keep_others_from_going(database):
    owed = [f"owed{n}" for n in range(250)]
    store(database, *owed, *(f"{id}/child" for id in owed), age=3 * HOUR)
    database.execute(
        "INSERT INTO due (flow, name, at, sweep_at, pooled)"
        " SELECT key, '', 0, 0, true FROM flow WHERE key <> root"
    )
    store(database, "younger")

    expire(database, AN_HOUR)

    assert kept(database) == {*owed, *(f"{id}/child" for id in owed)}


def test_a_batch_of_large_families_is_short(database):
    store(database, "a", "b", "c", size=30_000)

    assert retention.delete_families(database, database.now())

    assert len(kept(database)) == 2


def test_several_workers_share_a_backlog(database):
    store(database, *(f"{n}{child}" for n in range(1000) for child in ("", "/child")))

    # A worker that is slow over its batch holds these rows, and the others must go on with the rest.
    with database.transaction() as slow, ThreadPoolExecutor(2) as pool:
        first = "SELECT id FROM flow WHERE key = root ORDER BY deactivated_at LIMIT 200 FOR UPDATE"
        taken = {f"{id}{child}" for (id,) in slow.execute(first) for child in ("", "/child")}
        assert list(pool.map(retention.delete_families, [database] * 2, [database.now()] * 2)) == [True] * 2
        assert len(kept(database)) == 2 * (1000 - 2 * 200)
        until(lambda: expire(database, AN_HOUR) or kept(database) == taken)

    expire(database, AN_HOUR)
    assert not kept(database)


def test_old_feed_and_health_events_go_and_their_sequences_go_on(database):
    revenue = feed("revenue", "price", seed="41")
    with database.connection() as connection:
        feeds.seed(connection, revenue, 0)
    values = database.rows("SELECT * FROM feed_value")
    flow = Aggregate("flow", "active")
    record(database, revenue.address().aggregate, *[2 * HOUR] * 1100, 0, 0)
    for aggregate in (CLUSTER, CATALOG, flow):
        record(database, aggregate, 3 * HOUR, 2 * HOUR)

    expire(database, AN_HOUR)
    record(database, CLUSTER, 0)

    assert sequences(database, revenue.address().aggregate) == [1100, 1101]
    assert sequences(database, CLUSTER) == [1, 2]
    assert sequences(database, CATALOG) == sequences(database, flow) == [0, 1]
    assert database.rows("SELECT * FROM feed_value") == values


def test_expired_memos_and_long_dead_nodes_go_without_a_retention(database):
    now = database.now()
    database.execute("INSERT INTO memo SELECT n, %s, '{}' FROM generate_series(1, 1500) AS n", [now - 1000])
    database.execute("INSERT INTO memo VALUES ('fresh', %s, '{}')", [now + HOUR])
    nodes.report(database, "dead", now - HOUR, beat_seen=False)
    nodes.report(database, "silent", now - 30_000, beat_seen=False)

    expire(database, FOR_EVER)

    assert database.rows("SELECT key FROM memo") == [("fresh",)]
    assert database.rows("SELECT id FROM node") == [("silent",)]
