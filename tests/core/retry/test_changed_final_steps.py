"""Final work stays done and paid for, whatever has become of its Step in the catalog by the retry."""

import pytest

from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict
from tests.core.recovery import Recovery, charge
from tests.core.story import required, service, sub_flow
from tests.support.catalogs import catalog_of


def ship(*needs):
    return service("ship", needs, ["parcel"], handling=Handling.FINAL)


@pytest.mark.parametrize("payment", ["charge", "pay"])
@pytest.mark.parametrize("today", ["removed", "needs no payment"])
def test_a_retry_keeps_the_payment_for_final_work_that_no_longer_follows_from_it(today, payment):
    paying = [charge(), sub_flow("pay", "charge", ["amount"], ["charge_id"])]
    needs = required("charge_id", providers=(payment,))
    story = Recovery(*paying, ship(needs), service("mail", [needs, "parcel"]))
    story.start("mail", amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel=1)
    story.refuse("mail")
    if today == "removed":
        story.catalog = catalog_of(*paying, service("mail", [needs]))
    else:
        story.redefine(ship("amount"))
    for _ in range(2):
        story.try_again()
        story.refuse("mail")
        assert (story.undos(), story.entries()) == ([], [("kept", "charge")])


@pytest.mark.parametrize("goal", ["mail", "inner"])
def test_a_retry_keeps_the_payment_for_final_work_that_a_child_no_longer_has(goal):
    around = [
        charge(),
        sub_flow("inner", "mail", ["charge_id"]),
        sub_flow("deliver", goal, ["charge_id"]),
    ]
    story = Recovery(*around, ship("charge_id"), service("mail", ["charge_id", "parcel"]))
    story.start("deliver", amount=5)
    story.answer("charge", charge_id="c1")
    story.answer("ship", parcel=1)
    story.refuse("mail")
    story.catalog = catalog_of(*around, service("mail", ["charge_id"]))
    for _ in range(2):
        story.try_again()
        story.refuse("mail")
        assert (story.undos(), story.entries()) == ([], [("kept", "charge")])


def test_a_retry_is_refused_if_another_for_each_would_do_final_work_again():
    story = Recovery(ship(required("box", for_each=True)))
    story.start("ship", box=[1, 2])
    story.answer("ship", parcel=1)
    story.refuse("ship")
    story.redefine(ship("box"))
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again()
    story.redefine(ship(required("box", for_each=True)))
    story.try_again()
    assert [call.body for call in story.calls("ship")] == [{"box": 1}, {"box": 2}, {"box": 2}]
