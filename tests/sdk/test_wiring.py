"""The options of `@step`, waits and sub-flows, run by the engine's rules in memory."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import NotRequired, TypedDict

import pytest

from argyll.sdk import Call, DefinitionError, Fail, Service, sleep, step, subflow, wait_for
from argyll.testing import Sandbox

NOON = datetime(2030, 1, 2, 12, tzinfo=UTC)


def offering(id, price):
    @step(id=id, output="offer")
    def offer() -> int:
        return price

    return offer


def called(engine):
    return [call.step_id for call in engine.calls]


def test_a_predicate_sees_the_functions_defaults():
    @step(output="packed", when="quantity > 1")
    def pack(quantity: int = 2, price: Decimal = Decimal("1.10"), note: str | None = None) -> str:
        return f"{quantity} at {price!r}, {note}"

    engine = Sandbox(pack)
    assert engine.run("pack").result == {"packed": "2 at Decimal('1.10'), None"}
    assert engine.run("pack", {"quantity": 1}).executions["pack"].status == "skipped"


def test_a_step_waits_for_what_it_comes_after_and_may_match_it():
    @step(after="offer", match={"offer": "value > 5"})
    def celebrate() -> None: ...

    for price, calls in ((9, ["bid", "celebrate"]), (3, ["bid"])):
        engine = Sandbox(offering("bid", price), celebrate)
        assert (engine.run("celebrate").status, called(engine)) == ("completed", calls)


def test_values_are_collected_from_the_named_providers_if_they_match():
    @step(
        output="seen", collect={"offer": "some"}, match={"offer": "value < 9"}, providers={"offer": [*"abc"]}
    )
    def compare(offer: list[int]) -> list[int]:
        return sorted(offer)

    bids = map(offering, "abcd", (3, 5, 9, 1))
    assert Sandbox(Service(compare, *bids)).run("compare").result == {"seen": [3, 5]}


def test_a_step_can_run_only_when_no_value_passes():
    @step(after="offer", collect={"offer": "none"}, match={"offer": "value < 5"})
    def give_up() -> None: ...

    for price, runs in ((9, True), (3, False)):
        engine = Sandbox(offering("bid", price), give_up)
        engine.run("give_up")
        assert ("give_up" in called(engine)) == runs


def test_renamed_values_reach_the_function_and_its_compensator_under_their_own_names():
    released = []

    @step(output="hold", for_each="sku", names={"sku": "order-skus", "hold": "order-holds"})
    def reserve(sku: str) -> str:
        if sku == "gone":
            raise Fail("sold out")
        return sku.upper()

    @reserve.compensator
    def release(sku: str, hold: str) -> None:
        released.append((sku, hold))

    engine = Sandbox(reserve)
    [entry] = engine.run("reserve", {"order-skus": ["a"]}).result["order-holds"]
    assert entry == {"sku": "a", "order-holds": "A"}
    engine.run("reserve", {"order-skus": ["b", "gone"]})
    assert released == [("b", "B")]


def test_attempts_are_counted_and_durations_may_be_timedeltas():
    attempts = []

    @step(retries=2, backoff=timedelta(hours=1), max_backoff=timedelta(hours=1), timeout=timedelta(minutes=1))
    async def flaky(call: Call) -> None:
        attempts.append(call.attempt)
        raise ConnectionError

    engine = Sandbox(flaky, now=NOON)
    engine.run("flaky")
    assert (attempts, engine.now - NOON) == ([1, 2, 3], timedelta(hours=2))


def test_sensitive_values_and_a_connection_are_in_the_definition():
    @step(output="token", sensitive=["card", "token"], connection="pay", name="Vault", description="Keeps it")
    def vault(card: str, order: int) -> str: ...

    [found] = Service(vault, secret="ARGYLL_SECRET_PAY").definitions("http://127.0.0.1:1")
    assert [name for name, each in found["attributes"].items() if each.get("sensitive")] == ["card", "token"]
    assert (found["name"], found["description"]) == ("Vault", "Keeps it")
    assert found["http"] == {
        "connection": "pay",
        "invoke": {"endpoint": "/argyll/steps/vault/invoke"},
        "health": "/argyll/health",
    }


@pytest.mark.parametrize(
    ("nap", "inputs"),
    [
        (sleep("nap", 7200), {}),
        (sleep("nap", timedelta(hours=2)), {}),
        (sleep("nap", "{pause}"), {"pause": 7200}),
        (sleep("nap", "{pause}", names={"pause": "nap-seconds"}), {"nap-seconds": 7200}),
        (sleep("nap", until=NOON + timedelta(hours=2)), {}),
        (sleep("nap", until="{alarm}"), {"alarm": NOON + timedelta(hours=2)}),
    ],
)
def test_a_step_comes_after_a_sleep(nap, inputs):
    @step(after="nap")
    def wake() -> None: ...

    engine = Sandbox(Service(nap, wake), now=NOON)
    assert engine.run("wake", inputs).status == "completed"
    assert (engine.now - NOON, called(engine)) == (timedelta(hours=2), ["wake"])


def test_a_wait_gives_its_signals_values_or_else_the_others():
    class Decision(TypedDict):
        approved: bool
        note: NotRequired[str]

    engine = Sandbox(wait_for("ok", "order-{n}", outputs=Decision, timeout=60, otherwise={"approved": False}))
    engine.signal("ok", "order-1", {"approved": True, "note": "fine"})
    assert engine.run("ok", {"n": 1}).result == {"approved": True, "note": "fine"}
    assert engine.run("ok", {"n": 2}).result == {"approved": False}


def test_a_step_comes_after_a_signal_with_no_values():
    @step(after="payment")
    def ship() -> None: ...

    engine = Sandbox(ship, wait_for("paid", id="payment"))
    flow_id = engine.start("ship")
    assert called(engine) == []
    engine.signal("paid", flow_id)
    assert called(engine) == ["ship"]


def test_a_subflow_runs_a_child_for_each_element():
    @step(output="price")
    def quote(sku: str) -> int:
        return len(sku)

    renamed = {"sku": "skus", "price": "prices"}
    each = subflow("quotes", "quote", inputs={"sku": str}, outputs="price", for_each="sku", names=renamed)
    engine = Sandbox(Service(quote, each, subflow("once", {"steps": ["quote"]}, inputs="sku")))
    assert [each["prices"] for each in engine.run("quotes", {"skus": ["a", "tea"]}).result["prices"]] == [
        1,
        3,
    ]
    assert engine.run("once", {"sku": "a"}).result == {"once": True}


@pytest.mark.parametrize(
    ("define", "named"),
    [
        (lambda: sleep("nap"), "sleep nap: it needs a duration"),
        (lambda: sleep(60, 60), "60 is no id"),
        (lambda: sleep("nap", "60s"), "duration is seconds, a timedelta or an"),
        (lambda: sleep("nap", -1), "must be a number of seconds"),
        (lambda: sleep("nap", 1, until=NOON), "not both"),
        (lambda: sleep("nap", 1, retries=1), "no option 'retries'"),
        (lambda: wait_for("ok", otherwise={}), "wait_for ok: otherwise= needs timeout="),
        (lambda: wait_for("ok", timeout=1, otherwise=False), "gives the outputs by name"),
        (lambda: wait_for("ok", "{order"), "the key has a brace"),
        (lambda: wait_for("ok", outputs=bool), r"write \{NAME: bool\}"),
        (lambda: subflow("all", 17), "17 is no id"),
    ],
)
def test_a_mistake_in_a_wait_or_a_subflow_is_named(define, named):
    with pytest.raises(DefinitionError, match=named):
        define()
