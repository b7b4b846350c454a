"""The type `decimal`: a string to services, and a number to scripts."""

import pytest

from argyll.core.items import pairing
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.steps import ValueType
from argyll.model.errors import Invalid
from tests.core.story import Story, code, each, output, required, script, service

MONEY = {"type": ValueType.DECIMAL}
CHARGE = service("charge", gives=[output("amount", **MONEY)])


def total(fold="feed + amount"):
    return Feed("log", "Log", "0", ("amount",), code(fold))


def test_a_fold_adds_strings_and_numbers_exactly():
    story = Story(CHARGE, total())
    for amount in ["0.10", "0.20", 1.1, "1E+2", "-007"]:
        story.start("charge")
        story.answer("charge", amount=amount)
        assert story.state.result == {"amount": amount}
    assert story.log == 94.4


def test_a_fold_sees_numbers_in_the_list_of_a_for_each_step():
    charge = service("charge", [each("n")], [output("amount", **MONEY)])
    story = Story(charge, total("feed + amount[0].amount + amount[1].amount"))
    story.start("charge", n=[1, 2])
    story.answer("charge", amount="0.10")
    story.answer("charge", amount="0.20")
    assert story.log == 0.3


@pytest.mark.parametrize(
    "amount", ["lots", "", "1,90", " 1", "1.", "NaN", "1_0", "\u0661", "1\n", True, ["1"]]
)
def test_anything_else_is_no_decimal(amount):
    story = Story(CHARGE, service("pay", [required("price", **MONEY)]))
    story.start("charge")
    story.answer("charge", amount=amount)
    assert story.state.code == "bad_output"
    with pytest.raises(Invalid, match="must be of type decimal"):
        story.start("pay", price=amount)


def test_a_match_and_a_predicate_see_a_number_and_the_service_the_digits():
    story = Story(service("pay", [required("price", match="value > 9", **MONEY)], predicate="price < 500"))
    for price in ["19.90", "8.00", "900"]:
        story.start("pay", price=price)
    assert story.sent("pay") == [{"price": "19.90"}]


@pytest.mark.parametrize(
    ("text", "price", "gross"),
    [("price * 3", "0.10", "0.3"), ("price", "12345678901234567.89", "12345678901234567.89")],
)
def test_a_script_gives_digits(text, price, gross):
    story = Story(script("tax", text, [required("price", **MONEY)], [output("result", **MONEY)]))
    story.start("tax", price=price)
    assert story.state.result == {"result": gross}


@pytest.mark.parametrize(
    ("value", "fitting"), [("1.50", ["decimal", "string"]), (1.5, ["decimal", "number"]), ("x", ["string"])]
)
def test_which_waits_a_signal_fits(value, fitting):
    given = pairing.types_of({"a": value})
    assert [
        each for each in ("decimal", "number", "string") if not pairing.misfit(given, {"a": each})
    ] == fitting
