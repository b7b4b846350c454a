"""Every kind of definition in Python, and the Step itself in place of its id."""

import asyncio
from datetime import timedelta
from decimal import Decimal

import pytest
from celery import Celery

from argyll.sdk import (
    DefinitionError,
    Service,
    connection,
    feed,
    http_step,
    schedule,
    script_step,
    sleep,
    space,
    step,
    subflow,
    trigger,
)
from argyll.sdk.celery import Tasks
from argyll.testing import Response, Sandbox


@step(output="price")
def quote(sku: str) -> int:
    return len(sku)


@step(output="price")
def guess(sku: str) -> int:
    return 99


@step(fail_on=KeyError, retries=0)
def ship(charge_id: str) -> None:
    raise KeyError("Atlantis")


bank = connection(
    "bank",
    "https://bank.example/v2",
    oauth2={"token_url": "https://bank.example/t", "client_id": "a", "client_secret": "ARGYLL_SECRET_BANK"},
    rate=(100, timedelta(minutes=1)),
)
revenue = feed("revenue", value=Decimal("0.50"), attributes="price", fold="feed + price")


def test_an_http_step_calls_through_its_connection_and_is_undone():
    charge = http_step(
        "charge",
        "/accounts/{account}/charges",
        inputs={"price": int},
        outputs={"charge_id": str},
        connection=bank,
        request="{form: {amount: price}}",
        response="{outputs: {charge_id: body.id}}",
        timeout=2.5,
        undo={"url": "/charges/{charge_id}", "method": "DELETE", "retries": 1},
    )
    engine = Sandbox(Service(bank, charge, ship))
    engine.stub(charge, Response(200, {"id": "c-1"}))

    assert engine.run(ship, {"account": "A", "price": 4}).failed_step == "ship"

    first, undo = (each.request for each in engine.calls if each.step_id == "charge")
    assert (first.url, first.form) == ("https://bank.example/v2/accounts/A/charges", {"amount": "4"})
    assert (undo.method, undo.url) == ("DELETE", "https://bank.example/v2/charges/c-1")
    assert engine.steps.get(charge)["http"]["invoke"]["timeout"] == 2500
    assert engine.connections.get(bank)["rate"] == {"limit": 100, "per": 60_000}


def test_a_feed_is_folded_and_read_by_a_step_that_names_it():
    @step(output="so_far", feeds={"total": revenue})
    def report(total: float) -> float:
        return total

    engine = Sandbox(Service(quote, report), revenue)
    engine.run(quote, {"sku": "tea"})
    assert engine.run(report).result == {"so_far": 3.5}
    assert engine.feeds.state(revenue).value == 3.5


def test_a_feeds_seed_may_be_text():
    last = feed("last", value="0", attributes="price", fold="feed")
    assert Sandbox(quote, last).feeds.state(last).value == "0"


def test_a_trigger_fires_for_the_goals_that_it_names():
    again = trigger(
        "again", '{start: {goals: ["guess"], inputs: {sku: "x"}}}', events="flow_completed", goals=quote
    )
    engine = Sandbox(Service(quote, guess, again))
    engine.run(quote, {"sku": "tea"})
    assert len([*engine.flows(goals=guess)]) == 1


def test_a_real_engine_takes_every_kind_from_a_service_and_from_tasks(client, service):
    others = [
        bank,
        revenue,
        schedule("leap", "0 0 29 2 *", quote, {"sku": "tea"}, timezone="Europe/Oslo", priority="low"),
        trigger("hook", "null", webhook="token", secret="ARGYLL_SECRET_HOOK", delivery_id="body.id"),
        sleep("nap", 1),
    ]
    created = Service(quote, *others).register(service.url, client).created
    assert sorted(created) == [
        "connection/bank",
        "feed/revenue",
        "schedule/leap",
        "step/nap",
        "step/quote",
        "trigger/hook",
    ]
    assert client.schedules.get("leap")["flow"]["priority"] == "low"

    tasks = Tasks(Celery(), *others[:2], broker="ARGYLL_SECRET_BROKER")
    tasks.add(*others[2:])
    assert len(tasks.register(client).unchanged) == 5


def test_a_step_stands_for_its_id():
    @step(output="paid", providers={"price": quote})
    def pay(price: int) -> int:
        return price

    nap = sleep("nap", 1)
    child = subflow("child", {"steps": [ship], "else": pay}, inputs=["sku", "charge_id"], outputs="paid")
    engine = Sandbox(Service(quote, guess, pay, ship, nap, child))

    assert engine.run(child, {"sku": "tea", "charge_id": "c"}).result == {"paid": 3}
    assert engine.run([pay, nap], {"sku": "tea"}).result == {"paid": 3, "nap": True}
    assert engine.run(nap).status == "completed"
    failed = engine.run(ship, {"charge_id": "c"})
    assert [each.id for each in engine.flows(failed_step=ship)] == [failed.id]
    engine.pause(ship)
    assert engine.paused() == ["ship"]


@pytest.mark.parametrize("kind", ["plain", "async", "task"])
def test_fail_on_makes_an_exception_final_and_leaves_others_to_be_retried(kind):
    errors = [OSError("busy"), KeyError("https://bank.example/?key=hunter2")]

    def look() -> None:
        raise errors.pop(0)

    async def look_later() -> None:
        await asyncio.sleep(0)
        look()

    if kind == "task":
        served = Tasks(app := Celery(), broker="ARGYLL_SECRET_BROKER")
        made = served.step(app.task(look, autoretry_for=(Exception,)), fail_on=[LookupError, ValueError])
    else:
        served = made = step(look if kind == "plain" else look_later, fail_on=(LookupError, ValueError))

    flow = Sandbox(served).run(made)

    assert (flow.code, errors, flow.attention) == ("refused", [], [])
    assert "KeyError" in flow.error
    assert "hunter2" not in flow.error


def test_called_directly_a_step_with_fail_on_raises_its_own_exception():
    with pytest.raises(KeyError):
        ship("c")


@pytest.mark.parametrize(
    ("make", "error"),
    [
        (lambda: step(guess.__wrapped__, output="a", fail_on=KeyError()), "fail_on takes"),
        (lambda: http_step("a", "https://a.example", undo="https://a.example/{id}"), "undo= names 'id'"),
        (lambda: http_step("a", "https://a.example", undo={"method": "DELETE"}), "needs a url"),
        (lambda: http_step("a", "https://a.example", final=True, undo="https://a.example"), "never undone"),
        (lambda: http_step("a", "https://a.example", timout=1), "no option 'timout'"),
        (lambda: feed("a", value=object(), attributes="n", fold="n"), "not JSON"),
        (lambda: schedule("a", "@daily", "b", priorty="low"), "no option 'priorty'"),
        (lambda: trigger("a", "null"), "exactly one of"),
        (lambda: trigger("a", events="flow_failed"), "needs a script"),
        (
            lambda: trigger("a", "null", webhook="token", secret="hunter2"),
            "^(?!.*hunter2).*name of a variable",
        ),
        (
            lambda: trigger("a", "null", webhook="token", secret="ARGYLL_SECRET_A", tags="b"),
            "go with events=",
        ),
        (lambda: connection("a", "https://a.example", rate=100), "such as"),
        (lambda: connection("a b", "https://a.example"), "is no id"),
        (lambda: Service(revenue, feeds=[dict(revenue)]), "two Feeds have the id 'revenue'"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(make, error):
    with pytest.raises(DefinitionError, match=error):
        make()


def test_a_space_chooses_between_script_steps():
    money = {"inputs": {"net": Decimal}, "outputs": {"tax": Decimal}}
    low = script_step("low", "{tax: net / 10}", tags="uk", **money)
    high = script_step("high", "return {tax = net / 4}", language="lua", tags=["eu", "north"], **money)
    gross = script_step(
        "gross",
        "{gross: net + tax}",
        inputs={"net": Decimal, "tax": Decimal},
        outputs={"gross": Decimal},
        tags="all",
    )
    uk, north = space("uk", "uk", "all"), space("north", ["eu", "north"], "all")
    others = space("others", selector='value.id != "low"')
    engine = Sandbox(Service(low, high, gross, uk, north, others))
    flows = [engine.run(gross, {"net": Decimal("10.00")}, space_id=each) for each in (uk, north, others)]
    assert [flow.result["gross"] for flow in flows] == ["11", "12.5", "12.5"]


@pytest.mark.parametrize("make", [lambda: space("all"), lambda: space("both", "eu", selector="true")])
def test_a_space_takes_tags_or_a_selector(make):
    with pytest.raises(DefinitionError, match="either tags or selector="):
        make()


def test_what_a_sub_flow_fans_out_over_is_its_input():
    quotes = subflow("quotes", quote, for_each="sku", outputs="price")
    assert Sandbox(quote, quotes).run(quotes, {"sku": ["tea"]}).result == {
        "price": [{"sku": "tea", "price": 3}]
    }
