from uuid import uuid4

import pytest

from argyll.example.shop import ship, shop
from argyll.testing import Sandbox


@pytest.fixture
def engine():
    with shop.working(client=Sandbox()) as sandbox:
        yield sandbox


def order(engine, destination):
    return engine.run(ship, {"order_id": str(uuid4()), "sku": "mug", "amount": 9, "destination": destination})


def test_a_shipment_needs_one_retry_and_moves_both_feeds(engine):
    assert order(engine, "Oban").status == "completed"
    assert [each.attempt for each in engine.calls if each.step_id == ship.id] == [1, 2]
    assert (engine.feeds.state("revenue").value, engine.feeds.state("stock", "mug").value) == (9, 19)


def test_nothing_reaches_atlantis_and_each_order_for_brigadoon_is_refused_once(engine):
    lost, late = order(engine, "Atlantis"), order(engine, "Brigadoon")
    assert lost.error == "step ship-order failed: no carrier delivers to Atlantis"
    assert late.status == "failed"
    assert [engine.wait(engine.retry(each.id)).status for each in (lost, late)] == ["failed", "completed"]
