"""Pydantic models as inputs and results."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from socket import socket
from typing import Annotated, Any, Literal, NamedTuple, TypedDict

import pydantic
import pytest
from pydantic import (
    AliasChoices,
    BaseModel,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveInt,
    SecretStr,
    computed_field,
)

from argyll.model.values.json import number
from argyll.sdk import ArgyllError, Call, DefinitionError, Fail, Service, Webhook, step
from argyll.testing import Sandbox


class Line(BaseModel):
    model_config = ConfigDict(strict=True)

    sku: str = Field(alias="SKU")
    count: PositiveInt = 1
    due: date | None = None

    @pydantic.field_validator("sku")
    @classmethod
    def shout(cls, sku):
        return sku.upper()


class Receipt(BaseModel):
    charge_id: str = Field(serialization_alias="chargeId")
    amount: Decimal

    @pydantic.field_validator("charge_id")
    @classmethod
    def add_prefix(cls, id):
        return f"ch_{id}"

    @computed_field
    @property
    def cents(self) -> int:
        return int(self.amount * 100)


class Card(BaseModel):
    kind: Literal["card"]
    number: SecretStr


class Cash(BaseModel):
    kind: Literal["cash"]


@dataclass
class Basket:
    lines: list[Line]


class Paid(TypedDict):
    receipt: Receipt


class PaidTuple(NamedTuple):
    receipt: Receipt


RECEIPT = Receipt(charge_id="1", amount=Decimal("2.50"))
WRITTEN = {"chargeId": "ch_1", "amount": "2.50", "cents": 250}


def given_to(annotation, value):
    """What a parameter of this type gets, or else the Flow's error."""
    seen = []

    @step
    def take(value: annotation) -> None:
        seen.append(value)

    return Sandbox(take).run("take", {"value": value}).error or seen[0]


def result_of(annotation, value, **options):
    @step(retries=0, strict=True, **options)
    def give() -> annotation:
        return value

    flow = Sandbox(give).run("give")
    return flow.error or flow.result


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        (Line, {"SKU": "tea", "due": "2030-01-02"}, Line(SKU="TEA", due=date(2030, 1, 2))),
        (Line, Line(SKU="tea"), Line(SKU="TEA")),
        (pydantic.JsonValue, {"a": [1]}, {"a": [1]}),
        (Line | None, None, None),
        (dict[str, list[Line]], {"a": [{"SKU": "tea"}]}, {"a": [Line(SKU="TEA")]}),
        (Card | Cash, {"kind": "cash"}, Cash(kind="cash")),
        (Card, {"kind": "card", "number": "4242"}, Card(kind="card", number="4242")),
        (Basket, {"lines": [{"SKU": "tea"}]}, Basket([Line(SKU="TEA")])),
        (HttpUrl, HttpUrl("https://shop.example"), HttpUrl("https://shop.example/")),
        (pydantic.RootModel[list[int]], [1], pydantic.RootModel[list[int]]([1])),
    ],
)
def test_an_input_goes_through_aliases_and_validators(annotation, value, expected):
    assert given_to(annotation, value) == expected


@pytest.mark.parametrize(
    ("annotation", "value", "named"),
    [
        (list[Line], [{"SKU": "tea", "count": -4242}], "0.count: Input should be greater than 0"),
        (Line, {"sku": "4242"}, "SKU: Field required"),
        (Basket, {"lines": [{"SKU": 4242}]}, "SKU: Input should be a valid string - at `$.lines[0]`"),
        (PositiveInt, -4242, "Input should be greater than 0"),
        (Annotated[str, Field(max_length=2)], "4242", "String should have at most 2 characters"),
    ],
)
def test_a_failed_validation_names_the_field_and_not_its_value(annotation, value, named):
    assert given_to(annotation, value) == f"step take failed: HTTP 422: input 'value': {named}"


def test_a_decimal_in_a_model_keeps_all_its_digits():
    long = "12345678901234567.89"
    assert given_to(Receipt, {"charge_id": "1", "amount": number(long)}).amount == Decimal(long)


@pytest.mark.parametrize(
    ("annotation", "value", "options", "expected"),
    [
        (Receipt, RECEIPT, {}, WRITTEN),
        (Receipt, {"charge_id": "1", "amount": "2.50"}, {}, WRITTEN),
        (list[Receipt], [RECEIPT], {"output": "all"}, {"all": [WRITTEN]}),
        (Paid, {"receipt": RECEIPT}, {}, {"receipt": WRITTEN}),
        (PaidTuple, PaidTuple(RECEIPT), {}, {"receipt": WRITTEN}),
    ],
)
def test_a_result_is_written_by_its_aliases_and_validated_once(annotation, value, options, expected):
    assert result_of(annotation, value, **options) == expected


def test_the_fields_of_a_subclass_stay_out_of_a_result():
    class Internal(Cash):
        margin: int

    assert result_of(Cash, Internal(kind="cash", margin=3), output="x") == {"x": {"kind": "cash"}}


def test_a_result_that_does_not_fit_its_model_is_not_passed_on():
    assert "doesn't fit the return type: amount: Field required" in result_of(Receipt, {"charge_id": "1"})


def test_a_secret_is_never_sent_as_asterisks():
    card = Card(kind="card", number="4242")
    assert "writes a secret as asterisks" in result_of(Card, card)
    with pytest.raises(ArgyllError, match="writes a secret as asterisks"):
        given_to(Card, card)


def test_a_model_with_no_json_form_is_an_error_of_the_client():
    with pytest.raises(ArgyllError, match="can't be sent as JSON: Unable to serialize"):
        given_to(Line, pydantic.RootModel[Any](object()))


def test_a_model_gives_the_attributes_their_types():
    @step
    def pay(lines: list[Line], count: PositiveInt, how: Card | Cash, url: HttpUrl | None) -> Receipt: ...

    [definition] = Service(pay).definitions("http://127.0.0.1:1")
    assert {name: each["type"] for name, each in definition["attributes"].items()} == {
        "lines": "array",
        "count": "number",
        "how": "object",
        "url": "string",
        "chargeId": "string",
        "amount": "decimal",
        "cents": "number",
    }


def test_the_client_and_a_webhook_take_models_and_a_result_can_be_read_as_one():
    @step(mode="async")
    def echo(SKU: str, call: Call) -> Cash | None:
        Webhook(call.webhook_url).complete(Cash(kind=SKU.lower()))

    engine = Sandbox(echo)
    flow = engine.run("echo", Line(SKU="cash"))
    assert flow.result_as(Cash) == Cash(kind="cash")
    assert json.dumps(flow.result) == '{"kind": "cash"}'
    with pytest.raises(ArgyllError, match="is no Line: SKU: Field required"):
        flow.result_as(Line)
    with pytest.raises(ArgyllError, match="has no result: step echo failed"):
        engine.run("echo", Line(SKU="tea")).result_as(Cash)


def test_what_pydantic_cannot_serve_is_refused_where_it_is_defined():
    class Wired(BaseModel):
        model_config = ConfigDict(arbitrary_types_allowed=True)
        wire: socket

    def wired(value: Wired) -> None: ...
    def fielded(count: int = Field(gt=0)) -> None: ...

    with pytest.raises(DefinitionError, match=r"the type of 'value' can't be Wired: .*socket"):
        step(wired)
    with pytest.raises(DefinitionError, match=r"write count: Annotated\[TYPE, Field"):
        step(fielded)


class Fee(BaseModel):
    model_config = ConfigDict(extra="forbid")

    amount: int = Field(validation_alias=AliasChoices("amountInCents", "cents"))
    note: str | None = Field(None, serialization_alias="remark")

    @computed_field
    @property
    def euros(self) -> float:
        return self.amount / 100


class Payment(BaseModel):
    charge_id: str = Field(serialization_alias="chargeId")
    fees: dict[str, list[Fee | None]] = Field(validation_alias="allFees")


def test_a_model_that_writes_other_names_than_it_reads_comes_back_whole():
    paid, refunded = Payment(charge_id="c-1", allFees={"card": [Fee(cents=30, note="EU"), None]}), []

    @step(output="payment")
    def charge(wanted: Payment) -> Payment:
        return wanted

    @charge.compensator
    def refund(payment: Payment) -> None:
        refunded.append(payment)

    @step
    def ship(payment: Payment) -> None:
        raise Fail("none left")

    @step
    def show(payment: Payment) -> Payment:
        return payment

    engine = Sandbox(charge, ship, show)
    assert engine.run("show", {"wanted": paid}).result_as(Payment) == paid
    assert (engine.run("ship", {"wanted": paid}).attention, refunded) == ([], [paid])


@dataclass
class Wallet:
    cards: list[Card]


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (SecretStr, "4242-4242"),
        (Card | Cash, {"kind": "card", "number": "4242-4242"}),
        (Wallet, {"cards": [{"kind": "card", "number": "4242-4242"}]}),
    ],
)
def test_an_input_whose_type_holds_a_secret_is_shown_to_no_reader(kind, value):
    @step
    def pay(means: kind, till: Cash) -> None: ...

    engine = Sandbox(Service(pay))
    flow = engine.run("pay", {"means": value, "till": {"kind": "cash"}})
    assert flow.executions["pay"].inputs == {"means": "[sensitive]", "till": {"kind": "cash"}}
    assert engine.calls[0].inputs["means"] == value
