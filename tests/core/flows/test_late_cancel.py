"""A cancel that comes while the last Goal is under way."""

import pytest

from argyll.model.errors import Conflict
from tests.core.parcels import (
    KEPT,
    SHIP_IN_DOUBT,
    TYPED,
    ship,
    shipping,
    shop,
)
from tests.core.recovery import Recovery, charge
from tests.core.story import SYNC, each, service


def test_a_goal_that_outruns_a_cancel_is_final_in_a_retry_too():
    story = shipping(ship(), goal="ship")
    story.cancel()
    story.answer("ship", parcel="p1")
    assert (story.state.code, story.undone, story.entries()) == ("cancelled", [], [KEPT])
    with pytest.raises(Conflict):
        story.try_again(amount=6)
    story.try_again()
    assert (story.state.status, story.invoked, story.entries()) == ("completed", ["charge", "ship"], [])


@pytest.mark.parametrize("is_shipped_first", [True, False])
@pytest.mark.parametrize(("is_met", "undone"), [(True, []), (False, ["charge"])])
def test_a_cancel_is_too_late_only_if_every_goal_succeeds(is_shipped_first, is_met, undone):
    story = shop(ship(), service("invoice"))
    story.start("ship", "invoice", amount=5)
    story.answer("charge", charge_id="c1")
    steps = [lambda: story.answer("ship", parcel="p1"), story.cancel]
    for happen in steps if is_shipped_first else reversed(steps):
        happen()
    assert story.undone == []
    (story.answer if is_met else story.refuse)("invoice")
    assert story.undone == undone


def test_a_cancel_is_in_time_while_an_item_of_a_goal_has_yet_to_begin():
    story = Recovery(charge(), service("ship", ["charge_id", each("box")]))
    story.start("ship", amount=5, box=[1, 2])
    story.answer("charge", charge_id="c1")
    story.cancel()
    story.answer("ship")
    assert story.undone == ["charge"]


@pytest.mark.parametrize("how", [Recovery.cancel, Recovery.abandon])
@pytest.mark.parametrize(
    ("inside", "goal"),
    [("charge ship", "order"), ("charge and ship", "send"), ("charge and ship, two deep", "send")],
)
def test_a_cancel_is_too_late_for_a_goal_that_ships_in_a_child(inside, goal, how):
    story = shipping(ship(), goal=goal, inside=inside)
    how(story)
    story.answer("ship", parcel="p1")
    assert (story.undone, story.entries(), story.is_deactivated) == ([], [KEPT], True)
    story.try_again()
    assert (story.state.status, story.invoked, story.entries()) == ("completed", ["charge", "ship"], [])


@pytest.mark.parametrize("inside", ["charge ship", "charge and ship"])
def test_a_cancel_is_in_time_while_a_child_ships_for_a_goal_that_has_yet_to_begin(inside):
    story = shipping(ship(), inside=inside)
    story.cancel()
    story.answer("ship", parcel="p1")
    assert story.undone == ["charge"]


def test_a_cancel_is_in_time_if_the_outputs_of_the_goal_are_unusable():
    story = shipping(ship(TYPED), goal="ship")
    story.cancel()
    story.answer("ship", parcel=1)
    story.answer("charge")
    assert story.entries() == [SHIP_IN_DOUBT]


def test_a_compensated_goal_that_outruns_a_cancel_is_undone():
    story = shipping(ship(undo=SYNC), goal="ship")
    story.cancel()
    story.answer("ship", parcel="p1")
    story.answer("ship")
    assert story.undone == ["ship", "charge"]
