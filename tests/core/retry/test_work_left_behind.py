"""Work that stands is not done again, though a plan in between lacked its Step, or its Flow was deleted."""

from contextlib import suppress

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict, NotFound
from tests.core.recovery import Recovery
from tests.core.replanning import Mending
from tests.core.shapes import detaching
from tests.core.story import each, service, sub_flow
from tests.support.catalogs import catalog_of


class Line(Mending, Recovery):
    order = staticmethod(sub_flow)

    def put(self, inside=None, outside=None, **pack):
        """`order` runs `pack`, and `hold` and `close` follow. A payment may come before `pack` or `close`."""
        steps = [service(id) for id in {inside, outside} if id]
        steps += [
            replace(service("pack", **pack), after=(inside,) if inside else ()),
            self.order("order", "pack"),
            replace(service("hold"), after=("order",)),
            replace(service("close"), after=("hold", outside) if outside else ("hold",)),
        ]
        self.catalog = replace(catalog_of(*steps), revision=self.catalog.revision + 1)

    def delete_what_may_go(self, how):
        if how == "retention":
            self.engine.retention.delete_families(self.view(self.flow).created_at)
        for id in [id for id in self.flows if id != self.flow and ":" not in id] if how == "erasing" else ():
            with suppress(Conflict, NotFound):
                self.engine.erasing.erase(id)

    def retry_after_hold(self, deleting=None):
        self.refuse("hold")
        self.now += 1
        self.try_again()
        self.delete_what_may_go(deleting)


def paid(order=sub_flow, **catalog):
    story = Line()
    story.order = order
    story.put(**catalog)
    story.start("close")
    story.answer("charge")
    if story.order is sub_flow:
        story.answer("pack")
    return story


DELETING = pytest.mark.parametrize("deleting", [None, "retention", "erasing"])


@pytest.mark.parametrize("deleting", ["retention", "erasing"])
def test_a_step_that_has_moved_out_of_a_child_that_was_deleted_does_not_run_again(deleting):
    story = paid(inside="charge")
    first = story.flow
    story.retry_after_hold(deleting)
    with pytest.raises(NotFound):
        story.view(first)
    story.put(outside="charge")
    assert "might do that work again" in story.refusal()
    story.refuse("hold")
    with pytest.raises(Conflict, match="the new step 'charge' might do it again"):
        story.try_again()
    story.put(inside="charge", outside="notify")
    story.try_again()
    assert (story.invoked.count("charge"), story.invoked.count("notify")) == (1, 1)


@DELETING
@pytest.mark.parametrize("retries_before", [0, 1])
@pytest.mark.parametrize("order", [sub_flow, detaching])
@pytest.mark.parametrize("pack", [{}, {"handling": Handling.PURE}])
def test_nor_if_a_retry_in_between_had_it_nowhere(pack, order, retries_before, deleting):
    story = paid(order=order, inside="charge", **pack)
    for _ in range(retries_before):
        story.retry_after_hold(deleting)
    story.put(**pack)
    for _ in range(2):
        story.retry_after_hold(deleting)
    story.put(outside="charge", **pack)
    assert "'charge' might do it again" in story.refusal()
    story.refuse("hold")
    with pytest.raises(Conflict, match="'charge' might do it again"):
        story.try_again()
    story.put(inside="charge", **pack)
    story.try_again()
    assert (story.invoked.count("charge"), story.invoked[-1]) == (1, "hold")


def test_nor_with_a_sub_flow_that_a_retry_lacked_after_its_child_was_deleted():
    pure = {"handling": Handling.PURE}
    story = paid(inside="charge", **pure)
    story.retry_after_hold("erasing")
    story.put(**pure)
    story.retry_after_hold()
    story.change(service("hold"))
    story.retry_after_hold()
    story.put(inside="charge", **pure)
    with pytest.raises(Conflict, match="'order' might do it again"):
        story.retry_after_hold()


@DELETING
@pytest.mark.parametrize("returns_as", ["charge", "pay", "checkout"])
def test_a_replan_does_not_bring_back_work_that_a_retry_lacked(returns_as, deleting):
    story = paid(outside="charge")
    story.put()
    story.retry_after_hold(deleting)
    close = replace(service("close"), after=("hold", returns_as))
    story.change(service("charge"), service("pay"), sub_flow("checkout", "charge"), close)
    assert "step 'charge' in flow 'flow-1' may stand" in story.refusal()


@pytest.mark.parametrize("returns_as", ["charge", "pay"])
def test_a_replan_does_not_bring_back_work_that_an_earlier_replan_left_to_a_child(returns_as):
    story = Line()
    story.put(inside="charge")
    story.start("close")
    story.answer("charge")
    story.put()
    story.change(replace(story.catalog.steps["close"], name="Close"))
    assert story.replan()["changed"] == ["close"]
    story.put(outside=returns_as)
    assert f"{returns_as!r} might do it again" in story.refusal()
    story.put(inside="charge", outside="notify")
    assert "notify" in story.replan()["added"]
    assert story.invoked.count("charge") == 1


def test_nor_work_that_is_still_under_way_there():
    story = Mending(
        service("charge", gives=["paid"]),
        service("coupon", gives=["paid"]),
        service("pack", ["paid"]),
        sub_flow("order", "pack"),
        close := replace(service("close"), after=("order",)),
    )
    story.start("close")
    story.answer("coupon", paid=1)
    story.change(replace(close, name="Close"), without=["charge"])
    assert story.replan()["changed"] == ["close"]
    story.change(service("charge"), replace(close, after=("order", "charge")))
    assert "'charge' might do it again" in story.refusal()


def test_a_child_gains_no_work_while_its_parent_keeps_the_plan_for_earlier_children():
    order, ship = sub_flow("order", "ship", [each("box")], parallelism=2), service("ship", ["packed"])
    story = Line()
    story.change(service("charge"), service("pack", gives=["packed"]), ship)
    story.change(replace(order, after=("charge",)))
    story.start("order", box=[1, 2])
    story.answer("charge")
    story.refuse("pack")
    story.refuse("pack")
    story.try_again(box=[1])
    story.change(order, replace(ship, after=("charge",)))
    assert "in 'order': it would gain the step 'charge'" in story.refusal()


@DELETING
def test_a_step_whose_outputs_a_retry_was_given_does_not_come_back_for_another_reason(deleting):
    ship = service("ship", ["paid"])
    story = Line()
    story.change(service("charge", gives=["paid", "receipt"]), ship)
    story.start("ship")
    story.answer("charge", paid=1, receipt=1)
    story.refuse("ship")
    story.now += 1
    story.try_again(paid=1)
    story.delete_what_may_go(deleting)
    story.change(service("label"), replace(ship, after=("label",)))
    story.refuse("ship")
    story.try_again()
    story.change(replace(service("ship", ["paid", "receipt"]), after=("label",)))
    assert "'charge' might do it again" in story.refusal()
    story.refuse("label")
    with pytest.raises(Conflict, match="'charge' might do it again"):
        story.try_again()


def test_nor_in_a_sub_flow_that_is_not_given_them():
    story = Recovery(service("charge", gives=["paid"]), service("ship", ["paid"]))
    story.start("ship")
    story.answer("charge", paid=1)
    story.refuse("ship")
    story.redefine(sub_flow("order", "charge"), replace(service("ship", ["paid"]), after=("order",)))
    with pytest.raises(Conflict, match="'order/charge' might do it again"):
        story.try_again(paid=1)


def test_nor_under_another_id_in_a_replan():
    story = Line()
    story.change(
        service("charge", gives=["paid", "receipt"]),
        service("ship", ["paid"], ["parcel"]),
        service("close", ["parcel"]),
    )
    story.start("close")
    story.answer("charge", paid=1, receipt=1)
    story.refuse("ship")
    story.try_again(paid=1)
    story.change(
        service("pay", gives=["paid", "receipt"]), service("close", ["parcel", "receipt"]), without=["charge"]
    )
    assert "'pay' might do it again" in story.refusal()
