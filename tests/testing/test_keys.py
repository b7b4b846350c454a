"""Keyed Feeds and exclusive keys in a Sandbox, from Steps written in Python."""

import pytest

from argyll.sdk import DefinitionError, EngineError, Fail, Service, step, wait_for
from argyll.testing import Sandbox, Stuck
from tests.support.definitions import total


@step(output="taken", for_each="sku", names={"sku": "basket"}, feeds={"left": ("stock", "sku")})
def take(sku: str, left: int) -> int:
    if not left:
        raise Fail(f"no {sku}")
    return 1


@take.compensator
def put_back(sku: str) -> None: ...


@pytest.fixture
def engine():
    stock = total("stock", "taken", "feed - taken", key="sku", value="1")
    return Sandbox(Service(take, wait_for("paid", "{order}", after="taken"), feeds=[stock]))


def order(engine, id, *basket, **options):
    return engine.start("paid", {"order": id, "basket": basket}, id=id, exclusive=basket, **options)


def test_orders_take_turns_and_the_last_unit_is_sold_once(engine):
    orders = [order(engine, "ann", "tea"), order(engine, "bob", "tea", "mug"), order(engine, "cy", "tea")]
    with pytest.raises(Stuck, match="exclusive key 'tea', for which flow ann is ahead"):
        engine.wait("bob")
    with pytest.raises(EngineError, match="taken by flow 'ann'"):
        order(engine, "di", "tea", on_conflict="reject")

    engine.cancel("ann")
    engine.signal("paid", "bob")

    assert [engine.status(id) for id in orders] == ["failed", "completed", "failed"]
    assert (engine.state("bob").exclusive, engine.state("cy").feeds) == (
        ["mug", "tea"],
        {"stock": {"tea": 0}},
    )
    assert [(each.key, each.value) for each in engine.feeds.values("stock")] == [("mug", 0), ("tea", 0)]
    assert [each.key for each in engine.feeds.values("stock", prefix="t")] == ["tea"]
    assert [event.data["flow_id"] for event in engine.feeds.events("stock", "tea")] == ["bob"]
    engine.feeds.forget("stock", "tea")
    assert (engine.feeds.state("stock", "tea").value, engine.feeds.events("stock", "tea")) == (1, [])


def test_a_feed_takes_its_key_from_a_required_input():
    with pytest.raises(DefinitionError, match="feeds names 'shelf', and its required inputs are"):

        @step(feeds={"left": ("stock", "shelf")})
        def look(left: int, shelf: str = "top") -> None: ...


def test_a_service_that_registers_a_changed_feed_says_what_becomes_of_its_value():
    @step(output="sold")
    def sell(count: int) -> int:
        return count

    changed = Service(sell, feeds=[total("sales", "sold", "feed + 2 * sold")], public=True)
    box = Sandbox(Service(sell, feeds=[total("sales", "sold")]))
    box.run("sell", {"count": 5})
    with pytest.raises(EngineError, match="would lose its value"):
        changed.register("http://sandbox.invalid", box)
    changed.register("http://sandbox.invalid", box, feeds="keep")
    box.run("sell", {"count": 5})
    assert box.feeds.state("sales").value == 15
