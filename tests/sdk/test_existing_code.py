"""Functions and types as applications already have them, made Steps."""

import asyncio
import datetime as clock
import sys
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from typing import Annotated, Literal, NamedTuple

import fastapi
import pydantic
import pytest
from annotated_types import Gt
from pydantic import AliasPath, BaseModel, Field, Json, PositiveInt
from typing_extensions import TypedDict

from argyll.sdk import DefinitionError, Fail, sleep, step
from argyll.testing import Sandbox


def identity(kind, id="echo"):
    def echo(value: kind) -> kind:
        return value

    return step(echo, id=id, output="echoed", retries=0)


def giving(kind, value):
    def give() -> kind:
        return value

    return step(give, output="value", retries=0)


@pytest.mark.parametrize(
    ("kind", "default"),
    [
        (str, fastapi.Depends(str)),
        (str, fastapi.Security(str)),
        (str, fastapi.Header("EUR")),
        (Annotated[str, fastapi.Depends(str)], "EUR"),
        (Annotated[str, fastapi.Query(min_length=3)] | None, None),
    ],
)
def test_a_parameter_that_fastapi_would_fill_is_refused(kind, default):
    def price(currency: kind = default) -> None: ...

    with pytest.raises(DefinitionError, match=r"'currency' has FastAPI's .* inside the function"):
        step(price)


@dataclass
class Line:
    count: PositiveInt


@dataclass
class ByDefault:
    count: int = Field(gt=0)


class AsDict(TypedDict):
    count: Annotated[int, Gt(0)]


class AsTuple(NamedTuple):
    count: PositiveInt


@dataclass
class Order:
    lines: list[Line] | None


@pytest.mark.parametrize(
    ("kind", "of"),
    [
        *((kind, lambda n: {"count": n}) for kind in (Line, ByDefault, AsDict)),
        (AsTuple, lambda n: [n]),
        (Order, lambda n: {"lines": [{"count": n}]}),
    ],
)
def test_a_constraint_on_a_field_of_a_plain_record_holds(kind, of):
    engine = Sandbox(identity(kind))
    assert engine.run("echo", {"value": of(2)}).result == {"echoed": of(2)}
    assert "greater than 0" in engine.run("echo", {"value": of(-3)}).error


@pytest.mark.parametrize("kind", [Line, AsTuple])
def test_a_constraint_holds_for_a_result_too(kind):
    @step(retries=0)
    def count(n: int) -> kind:
        return kind(n)

    assert Sandbox(count).run("count", {"n": 2}).result == {"count": 2}
    assert "greater than 0" in Sandbox(count).run("count", {"n": 0}).error


class Revalidated(BaseModel, revalidate_instances="always"):
    grams: int = Field(0, alias="netGrams")


class Renamed(BaseModel):
    kind: Literal["renamed"] = "renamed"
    first: int = Field(serialization_alias="second")
    second: int = Field(serialization_alias="third")


class Nested(BaseModel):
    name: str = Field(validation_alias=AliasPath("name", "parts", 0))
    last: str = Field(validation_alias=AliasPath("name", "parts", -1))


class Texts(BaseModel, revalidate_instances="always"):
    numbers: Json[list[int]]
    word: Json[str]
    more: Json | None = None


@pydantic.dataclasses.dataclass
class Checked:
    grams: int = Field(serialization_alias="g")


@pytest.mark.parametrize(
    "value",
    [
        Revalidated(netGrams=250),
        Renamed(first=1, second=2),
        Nested(name={"parts": ["green", "loose", "tea"]}),
        Texts(numbers="[1]", word='"tea"', more='{"a": 1}'),
        Checked(grams=3),
    ],
    ids=lambda value: type(value).__name__,
)
@pytest.mark.parametrize("is_held", [False, True])
def test_a_model_reaches_the_next_step_as_it_was_returned(value, is_held):
    kind, value = (list[type(value) | Line], [value]) if is_held else (type(value), value)
    taken = []

    @step(retries=0)
    def take(value: kind) -> None:
        taken.append(value)

    assert Sandbox(giving(kind, value), take).run("take").error is None
    assert [repr(each) for each in taken] == [repr(value)]


def test_what_a_partial_binds_is_no_input_and_needs_no_type():
    undone = []

    async def price(rate, count: int, *, currency) -> str:
        return f"{rate * count} {currency}"

    def refund(log, label: str) -> None:
        log.append(label)

    @step
    def refuse(label: str) -> None:
        raise Fail("no")

    priced = step(partial(partial(price, 12), currency="EUR"), output="label")
    priced.compensator(partial(refund, undone))
    engine = Sandbox(priced, refuse)
    assert list(engine.plan("price").required) == ["count"]
    engine.run("refuse", {"count": 3, "currency": "USD"})
    assert undone == ["36 EUR"]


def test_async_steps_and_stubs_of_every_sandbox_share_one_event_loop():
    loops = []

    async def note() -> None:
        loops.append(asyncio.get_running_loop())

    async def within_a_tests_own_loop():
        Sandbox(step(note)).run("note")

    Sandbox(step(note)).run("note")
    asyncio.run(within_a_tests_own_loop())
    engine = Sandbox(step(note))
    engine.stub("note", note)
    engine.run("note")
    assert loops == [loops[0]] * 3


@pytest.mark.parametrize("name", ["date", "datetime"])
def test_times_pass_while_a_library_has_put_its_own_class_in_every_module(name, monkeypatch):
    real = getattr(clock, name)
    posing = type("Posing", (type,), {"__instancecheck__": lambda _, value: isinstance(value, real)})
    frozen = posing("Frozen", (real,), {})
    for module in list(sys.modules.values()):
        if getattr(module, "__dict__", {}).get(name) is real:
            monkeypatch.setattr(module, name, frozen)
    for kind in (real, frozen):
        result = Sandbox(giving(kind, frozen(2031, 3, 4)), identity(kind)).run("echo").result
        assert result == {"echoed": real(2031, 3, 4).isoformat()}


class Delay(BaseModel):
    delay: timedelta


@pytest.mark.parametrize(
    "delay", [timedelta(0), timedelta(hours=2, milliseconds=5), timedelta(days=400, hours=1)]
)
def test_a_wait_takes_a_timedelta_as_it_takes_seconds(delay):
    engine = Sandbox(sleep("nap", "{delay}"))
    for inputs in ({"delay": delay}, Delay(delay=delay), {"delay": delay.total_seconds()}):
        began = engine.now
        assert (engine.run("nap", inputs).error, engine.now - began) == (None, delay)
    assert "input 'delay' must be" in engine.run("nap", {"delay": timedelta(hours=-1)}).error
