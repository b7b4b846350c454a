"""Folds into keyed Feeds that race in Postgres, and the retention of their events."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import pytest

from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from tests.core.story import code, each, script
from tests.store.test_exclusive import Process

COUNT = Feed("count", "Count", "0", ("one",), code("feed + one"), key="who")


@pytest.fixture
def process(database):
    started = Process(database)
    started.catalog.apply(Bundle(steps=(script("add", "{one: 1}", [each("who")], ["one"]),), feeds=(COUNT,)))
    return started


def add(process, *keys):
    process.flows.start(None, FlowRequest((("add",),), {"who": [list(keys)]}))
    process.work()


def sequences(process, key):
    return [event.sequence for event in process.reading.events(COUNT.address(key).aggregate)]


def test_racing_folds_into_new_keys_in_any_order_each_count_once(database, process):
    baskets = [Random(n).sample([f"{n // 10}{letter}" for letter in "abcd"], 3) for n in range(60)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda basket: add(Process(database), *basket), baskets))
    for key in set().union(*baskets):
        times = sum(key in basket for basket in baskets)
        assert (process.feeds.with_state("count", key)[1].value, sequences(process, key)) == (
            times,
            [*range(times)],
        )


def test_a_fold_does_not_wait_for_another_key(process):
    add(process, "ann", "bob")
    with ThreadPoolExecutor(1) as pool, process.store.lock_feeds([COUNT.address("ann")], 60_000) as locked:
        held_up = pool.submit(add, process, "ann")
        add(process, "bob", "cy")
        assert (sequences(process, "bob"), sequences(process, "ann"), held_up.done()) == ([0, 1], [0], False)
    assert (locked.states[0].value, sequences(process, "ann")) == (1, [0, 1])


def test_old_events_of_a_key_go_and_it_is_not_visited_again(database, process):
    for keys in (["ann", "bob"], ["ann"], ["ann"]):
        add(process, *keys)
    process.store.deleting.delete_events(database.now() - 60_000)
    assert sequences(process, "ann") == [0, 1, 2]

    process.store.deleting.delete_events(database.now() + 1000)

    assert (sequences(process, "ann"), sequences(process, "bob")) == ([2], [0])
    assert database.rows("SELECT key FROM keyed_value WHERE oldest_event_at IS NOT NULL") == []
    add(process, "ann")
    process.store.deleting.delete_events(database.now() + 1000)
    assert sequences(process, "ann") == [3]


def test_a_fold_stands_once_though_nobody_could_be_told_of_it(process, monkeypatch, caplog):
    monkeypatch.setattr(process, "announce", lambda _: 1 / 0)
    add(process, "ann")
    assert sequences(process, "ann") == [0]
    assert "could not be told" in caplog.text
