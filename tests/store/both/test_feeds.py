import pytest
from msgspec.structs import replace

from argyll.model.definitions.feeds import ValueQuery
from argyll.model.events import flow_key
from argyll.store.forms.large_values import LARGE_BYTES
from tests.store.writer import MINUTE, NOW, ODD
from tests.support.catalogs import feed, step

TOTAL, COUNT = feed("total", "n", seed="7"), feed("count", "n", key="who")


@pytest.fixture(autouse=True)
def _feeds(writer):
    writer.define(step("b", ["who"], ["n"]), TOTAL, COUNT)


def values(store, *addresses):
    return {each.address: (each.value, each.next_sequence) for each in store.feeds.read(addresses)}


def logged(store, address, limit=None):
    return [each.data.get("value") for each in store.events.read(address.aggregate, 0, limit)]


def test_a_feed_and_each_new_key_have_the_seed(store):
    unknown = feed("other", "n", key="who")
    found = values(store, TOTAL.address(), COUNT.address("ann"), unknown.address(), unknown.address("ann"))
    assert found == {TOTAL.address(): (7, 0), COUNT.address("ann"): (0, 0)}


def test_a_value_outlasts_its_definition(writer, store):
    writer.wait(5)
    writer.fold(TOTAL.address(), ODD)
    writer.define(without=[TOTAL])
    writer.define(TOTAL)
    [state] = store.feeds.read([TOTAL.address()])
    assert (state.value, state.updated_at, logged(store, TOTAL.address())) == (ODD, NOW + 5, [ODD])


def test_folds_are_written_only_if_all_their_flows_are(writer, store):
    writer.commit("g")
    changes, addresses = [writer.change("f"), writer.change("g")], [TOTAL.address(), COUNT.address("ann")]
    writer.commit("g")

    with store.lock_feeds(addresses, MINUTE) as locked:
        assert locked.write(changes, [writer.folded(each, 1) for each in locked.states]) == {flow_key("f")}

    assert values(store, *addresses) == {TOTAL.address(): (7, 0), COUNT.address("ann"): (0, 0)}
    assert (store.load_flow(flow_key("f")), logged(store, TOTAL.address())) == (None, [])
    assert store.feeds.keyed_values(COUNT.address(), ValueQuery()) == []


def test_keys_are_listed_in_order_with_one_more_than_the_limit(writer, store):
    for key in ("b", "ab", ODD, "a", "\U0001f600", "\uffff"):
        writer.fold(COUNT.address(key), 1)

    def keys(**query):
        return [each.key for each in store.feeds.keyed_values(COUNT.address(), ValueQuery(**query))]

    assert keys() == ["a", ODD, "ab", "b", "\uffff", "\U0001f600"]
    assert (keys(limit=1), keys(prefix="a", after="a")) == (["a", ODD], [ODD, "ab"])


def test_a_forgotten_key_begins_again(writer, store):
    ann, bob = COUNT.address("ann"), COUNT.address("bob")
    for address in (ann, bob):
        writer.fold(address, 1)
    for key in ("ann", "never known"):
        store.feeds.forget_key("count", key)
    assert (values(store, ann, bob), logged(store, ann)) == ({ann: (0, 0), bob: (1, 1)}, [])


def test_a_log_has_a_large_value_only_while_the_feed_does(writer, store):
    old, new = "x" * LARGE_BYTES, "y" * LARGE_BYTES
    for value in (1, old, new):
        writer.fold(TOTAL.address(), value)
    assert (logged(store, TOTAL.address()), logged(store, TOTAL.address(), 2)) == ([1, None, new], [1, None])


def test_a_failed_fold_is_remembered_through_later_folds_until_its_key_is_forgotten(writer, store):
    for address in (COUNT.address(ODD), COUNT.address("ann"), COUNT.address("bob"), TOTAL.address()):
        change = writer.change("f")
        with store.lock_feeds([address], MINUTE) as locked:
            assert locked.write(
                [change], [writer.folded(replace(locked.states[0], failed_at=store.now()), 0)]
            )
        writer.wait(1)
        writer.fold(address, 1)
    writer.fold(COUNT.address("fine"), 1)

    assert store.feeds.read([TOTAL.address()])[0].failed_at == NOW + 3
    assert store.feeds.failed_keys(COUNT.address(), NOW, 2) == [("bob", NOW + 2), ("ann", NOW + 1)]
    assert store.feeds.failed_keys(COUNT.address(), NOW + 2, 9) == [("bob", NOW + 2)]
    store.feeds.forget_key(COUNT.id, "ann")
    assert store.feeds.failed_keys(COUNT.address(), NOW, 9) == [("bob", NOW + 2), (ODD, NOW)]
