"""What `@step` makes of a function. No engine is needed."""

from collections import namedtuple
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from enum import Enum
from socket import socket
from typing import Annotated, Any, Literal, NamedTuple, NotRequired, TypedDict

import pytest
from fastapi import FastAPI
from flask import Flask

from argyll.model.definitions.catalog import Kind
from argyll.schemas.definitions import load
from argyll.sdk import ArgyllError, Call, Client, DefinitionError, Service, step


class Charge(TypedDict):
    charge_id: str
    fee: NotRequired[float]


@dataclass
class ChargeRecord:
    charge_id: str
    fee: float = 0


class ChargeTuple(NamedTuple):
    charge_id: str
    fee: float


class Size(Enum):
    SMALL = "s"
    LARGE = "l"


def defined(function):
    [definition] = Service(function).definitions("http://127.0.0.1:1/")
    load(Kind.STEP, definition)
    return definition


def charge(amount: int, currency: str = "EUR") -> Charge:
    """Takes the money."""
    return {"charge_id": f"{amount} {currency}"}


def from_source(source):
    scope = globals().copy()
    exec(source, scope)
    return scope["f"]


def test_a_function_and_its_compensator_make_a_whole_definition():
    charging = step(charge, timeout=2.5, retries=0, backoff=0.07, tags="money", deadlines={"currency": 1})

    @charging.compensator(mode="async")
    def refund(amount: int, charge_id: str, call: Call) -> None: ...

    assert defined(charging) == {
        "id": "charge",
        "type": "service",
        "description": "Takes the money.",
        "tags": ["money"],
        "handling": "compensated",
        "attributes": {
            "amount": {"role": "required", "type": "number", "compensated": True},
            "currency": {"role": "optional", "type": "string", "optional": {"deadline": 1000}},
            "charge_id": {"role": "output", "type": "string", "compensated": True},
            "fee": {"role": "output", "type": "number"},
        },
        "http": {
            "invoke": {"endpoint": "http://127.0.0.1:1/argyll/steps/charge/invoke", "timeout": 2500},
            "compensate": {"endpoint": "http://127.0.0.1:1/argyll/steps/charge/compensate", "mode": "async"},
            "health": "http://127.0.0.1:1/argyll/health",
        },
        "work_config": {"max_retries": 0, "init_backoff": 70},
    }


def test_a_step_stays_a_plain_function():
    charging = step(id="take-money")(charge)
    assert charging(5, currency="GBP") == {"charge_id": "5 GBP"}
    assert (charging.id, charging.__name__, charging.__doc__) == ("take-money", "charge", "Takes the money.")


@pytest.mark.parametrize("returned", ["Charge", "ChargeRecord", "ChargeTuple", "'Charge'"])
def test_each_kind_of_record_names_the_outputs(returned):
    attributes = defined(step(from_source(f"def f() -> {returned}: ...")))["attributes"]
    assert {name: each["type"] for name, each in attributes.items()} == {
        "charge_id": "string",
        "fee": "number",
    }


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        (bool, "boolean"),
        (int | float, "number"),
        (str | None, "string"),
        (Literal["a", "b"], "string"),
        (Annotated[int, "grams"], "number"),
        (Size, "string"),
        (date, "string"),
        (list[ChargeRecord], "array"),
        (tuple[int, str], "array"),
        (namedtuple("Pair", "a b"), "array"),
        (dict, "object"),
        (ChargeRecord, "object"),
        (int | str, "any"),
        (Decimal, "decimal"),
        (Any, "any"),
        (object, "any"),
    ],
)
def test_a_python_type_gives_the_attribute_its_json_type(annotation, expected):
    def take(value: annotation) -> None: ...

    assert defined(step(take))["attributes"]["value"]["type"] == expected


@pytest.mark.parametrize(
    ("source", "options", "named"),
    [
        ("def f(sku) -> None: ...", {}, "'sku' needs a type"),
        ("def f(sku: str): ...", {}, "needs a return type"),
        ("def f() -> dict: ...", {}, "must name the outputs"),
        ("def f() -> Charge | None: ...", {}, "must name the outputs"),
        ("def f(*skus: str) -> None: ...", {}, "'skus' is variadic"),
        ("def f(sku: str, /) -> None: ...", {}, "'sku' is positional-only"),
        ("async def f() -> None: yield", {}, "not yield"),
        ("def f() -> None: yield", {}, "not yield"),
        ("def f(sku: 'Sku') -> None: ...", {}, "'Sku' is not defined"),
        ("def f(lines: list[socket]) -> None: ...", {}, "'lines' can't be list.*no JSON form"),
        ("def f(fee: float) -> Charge: ...", {}, "'fee' is both an input and an output"),
        ("def f() -> None: ...", {"output": "x"}, "returns None"),
        ("def f() -> int: ...", {"output": ""}, "1 to 200 characters"),
        ("def f() -> None: ...", {"id": "a b"}, "'a b' is no id"),
        ("def f() -> None: ...", {"retry": 3}, "no option 'retry'"),
        ("def f() -> None: ...", {"retries": "3"}, "retries: Expected `int`"),
        ("def f() -> None: ...", {"parallelism": 0}, "parallelism must be at least 1"),
        ("def f() -> None: ...", {"timeout": -1}, "timeout must be a number of seconds"),
        ("def f() -> None: ...", {"timeout": 0}, "timeout must be more than 0"),
        ("def f() -> None: ...", {"backoff": 2, "max_backoff": 1}, "max_backoff must not be below"),
        ("def f() -> None: ...", {"mode": "later"}, "mode: Invalid enum value 'later'"),
        ("def f() -> None: ...", {"mode": "async"}, "needs a parameter of type Call"),
        ("def f(sku: str) -> None: ...", {"for_each": "skus"}, "for_each names 'skus'.*: sku"),
        ("def f(sku: str) -> None: ...", {"feeds": {"total": "t"}}, "feeds names 'total'"),
        ("def f(sku: str) -> None: ...", {"feeds": {"sku": "a b"}}, "'a b' is no id"),
        ("def f(sku: str) -> None: ...", {"deadlines": {"sku": 1}}, "deadlines names 'sku'"),
        ("def f(sku: str) -> None: ...", {"providers": {"skus": "a"}}, "providers names 'skus'"),
        ("def f(sku: str) -> None: ...", {"providers": {"sku": []}}, "providers names no Step for 'sku'"),
        ("def f(sku: str) -> None: ...", {"indexed": "skus"}, "indexed names 'skus'"),
        ("def f() -> None: ...", {"on_failure": "skip"}, "on_failure: Invalid enum value"),
        ("def f() -> None: ...", {"timeout": "PT5S"}, "timeout must be a number of seconds"),
        ("def f() -> None: ...", {"when": True}, "when: Expected `str`"),
        ("def f() -> None: ...", {"connection": "a b"}, "'a b' is no id"),
        ("def f(sku: str) -> None: ...", {"after": "sku"}, "waits for it without after="),
        ("def f(sku: str) -> None: ...", {"match": {"skus": "true"}}, "match names 'skus'"),
        ("def f(sku: str) -> None: ...", {"collect": {"sku": "all"}}, "its type must be list"),
        ("def f(sku: str) -> None: ...", {"collect": {"sku": "none"}}, "name it in after="),
        ("def f(a: str, b: str) -> None: ...", {"names": {"a": "b"}}, "two Attributes the name 'b'"),
        ("def f(card: str) -> None: ...", {"sensitive": "cart"}, "sensitive names 'cart'"),
        ("def f(card: str) -> None: ...", {"sensitive": "card", "indexed": "card"}, "can't be indexed"),
        ("def f(card: str) -> None: ...", {"sensitive": "card", "memoize": 1}, "can't share its result"),
    ],
)
def test_a_mistake_is_named_when_the_step_is_defined(source, options, named):
    with pytest.raises(DefinitionError, match=f"^Step f: .*{named}"):
        step(from_source(source), **options)


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("def f(chargeid: str): ...", "'chargeid' is no input or output.*amount, charge_id"),
        ("def f(charge_id: int): ...", "number here, and a JSON string in the Step"),
        ("def f(fee: float): ...", "'fee' may be absent"),
        ("def f(currency: str): ...", "'currency' may be absent"),
    ],
)
def test_a_compensator_that_could_not_take_its_call_is_refused(source, named):
    with pytest.raises(DefinitionError, match=f"^compensator f: .*{named}"):
        step(charge).compensator(from_source(source))


def test_a_compensator_of_attempted_work_must_do_without_outputs():
    with pytest.raises(DefinitionError, match="may be called without the output 'charge_id'"):
        step(charge).compensator(when="attempted")(from_source("def f(amount: int, charge_id: str): ..."))


def test_a_step_has_one_compensator_at_most_and_none_if_memoized():
    def refund() -> None: ...

    charging = step(charge)
    charging.compensator(refund)
    with pytest.raises(DefinitionError, match="has a compensator already, refund"):
        charging.compensator(refund)
    with pytest.raises(DefinitionError, match="is memoized"):
        step(charge, memoize=60).compensator(refund)


def test_an_id_given_without_its_name_is_refused():
    with pytest.raises(DefinitionError, match="not 'charge'; options go by name"):
        step("charge")


def test_mistakes_in_a_service_are_named(monkeypatch):
    with pytest.raises(DefinitionError, match="made Steps by @step"):
        Service(charge)
    with pytest.raises(DefinitionError, match="two Steps have the id 'charge'"):
        Service(step(charge), step(charge))
    with pytest.raises(DefinitionError, match="plain path"):
        Service(prefix="/<id>")
    with pytest.raises(DefinitionError, match="name of a variable"):
        Service(secret="hunter2")
    with pytest.raises(ArgyllError, match="must look like http://host:port"):
        Service().definitions("shop:5000")
    monkeypatch.delenv("ARGYLL_SECRET_SHOP", raising=False)
    with pytest.raises(ArgyllError, match="ARGYLL_SECRET_SHOP is not set"):
        Service(secret="ARGYLL_SECRET_SHOP").mount(Flask(__name__))


def test_two_services_share_an_app_only_under_different_prefixes():
    app = Flask(__name__)
    Service(public=True).mount(app)
    Service(prefix="billing/", public=True).mount(app)
    assert app.test_client().get("/billing/health").status_code == 200
    with pytest.raises(DefinitionError, match="choose another prefix"):
        Service(public=True).mount(app)


def test_mount_names_its_mistakes_for_other_frameworks_too():
    Service(public=True).mount(app := FastAPI())
    assert app.openapi()["paths"] == {}
    with pytest.raises(DefinitionError, match="choose another prefix"):
        Service(public=True).mount(app)
    with pytest.raises(DefinitionError, match="list is none; use the Service's urls for Django"):
        Service(public=True).mount([])


def test_a_port_in_use_is_named():
    with socket() as taken:
        taken.bind(("127.0.0.1", 0))
        taken.listen()
        port = taken.getsockname()[1]
        with pytest.raises(ArgyllError, match=f"can't listen on 127.0.0.1:{port}: Address already in use"):
            Service().serving(port, client=Client(f"http://127.0.0.1:{port}")).__enter__()
