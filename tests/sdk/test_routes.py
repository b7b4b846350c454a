"""How a mounted Step answers, seen through Flask's test client."""

import asyncio
import functools
import json
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import Any, NamedTuple
from uuid import UUID

import pytest
from flask import Flask

from argyll.sdk import Call, Fail, Service, step

TOKEN = {"Argyll-Receipt-Token": "t"}


@dataclass
class Line:
    price: Decimal
    count: int


class Bill(NamedTuple):
    total: Decimal
    due: date


@step
def bill(lines: list[Line], day: date = date(2030, 1, 2)) -> Bill:
    return Bill(sum(line.price * line.count for line in lines), day)


def post(function, body, action="invoke", headers=TOKEN, **options):
    Service(function, public=True, **options).mount(app := Flask(__name__))
    data = body if isinstance(body, bytes) else json.dumps(body)
    response = app.test_client().post(f"/argyll/steps/{function.id}/{action}", data=data, headers=headers)
    return response.status_code, response.json


def test_values_arrive_as_their_declared_types_and_leave_as_json():
    body = {"lines": [{"price": "0.10", "count": 3.0}], "no_longer_wanted": 1}
    assert post(bill, body) == (200, {"total": "0.30", "due": "2030-01-02"})


@pytest.mark.parametrize(
    ("body", "status", "detail"),
    [
        ({}, 422, "input 'lines' is missing"),
        (
            {"lines": [{"price": 1, "count": 1.5}]},
            422,
            "input 'lines': Expected `int`, got `float` - at `$[0]",
        ),
        ({"lines": None}, 422, "input 'lines': Expected `array`, got `null`"),
        ([], 400, "must be a JSON object"),
        (b"{", 400, "not valid JSON"),
        (b'{"lines": NaN}', 400, "NaN is not a JSON value"),
        (b"[" * 100_000, 400, "nested deeper"),
    ],
    ids=range(7),
)
def test_a_bad_call_fails_for_good_and_says_why(body, status, detail):
    answered, problem = post(bill, body)
    assert answered == status
    assert detail in problem["detail"]


def test_a_call_without_a_receipt_token_is_refused():
    assert post(bill, {"lines": []}, headers={})[0] == 400


def test_only_fail_is_permanent(caplog):
    class Declined(Fail): ...

    @step
    def pay(broke: bool) -> None:
        raise Declined("no funds") if broke else ConnectionError("bank is away")

    assert post(pay, {"broke": True}) == (422, {"status": 422, "detail": "no funds"})
    assert post(pay, {"broke": False}) == (500, {"status": 500, "detail": "ConnectionError: bank is away"})
    assert [record.exc_info[0] for record in caplog.records] == [ConnectionError]


@pytest.mark.parametrize(
    ("text", "told"),
    [
        (
            "401 for url: https://bank.test/v1?key=k1&n=2.",
            "401 for url: https://bank.test/v1?key=[secret]&n=[secret].",
        ),
        ("with url: /v1?key=k1 (Caused by it)", "with url: /v1?key=[secret] (Caused by it)"),
        ("no 'postgresql://shop:p@ss@db/shop'", "no 'postgresql://[secret]@db/shop'"),
        ("is it zoe@mail.example? a=1", "is it zoe@mail.example? a=1"),
    ],
)
def test_an_exception_is_told_without_the_logins_and_queries_of_its_urls(text, told):
    @step
    def pay() -> None:
        raise OSError(text)

    assert post(pay, {})[1]["detail"] == f"OSError: {told}"


@pytest.mark.parametrize(
    ("returned", "value"), [(Line, None), (Line, {"count": 1}), (None, {"x": 1}), (Bill, ("1", "soon"))]
)
def test_a_result_that_breaks_the_return_type_is_not_passed_on(returned, value):
    @step
    def give() -> returned:
        return value

    status, problem = post(give, {})
    assert status == 500
    assert "doesn't fit the return type" in problem["detail"]


@pytest.mark.parametrize("value", [float("nan"), object()])
def test_a_result_that_is_not_json_is_not_passed_on(value):
    @step(output="x")
    def give() -> Any:
        return value

    assert post(give, {})[0] == 500


def test_a_service_with_a_secret_answers_only_who_has_it(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_SHOP", "s3")
    statuses = [
        post(bill, {"lines": []}, headers=TOKEN | sent, secret="ARGYLL_SECRET_SHOP")[0]
        for sent in ({}, {"Authorization": "Bearer é"}, {"Authorization": "Bearer s3"})
    ]
    assert statuses == [401, 401, 200]


def traced(function):
    return functools.wraps(function)(lambda *args, **kwargs: function(*args, **kwargs))


@pytest.mark.parametrize("decorate", [traced, lambda function: function])
def test_an_awaitable_is_awaited(decorate):
    undone = []

    @step(output="paid")
    @decorate
    async def pay(amount: int) -> int:
        await asyncio.sleep(0)
        if not amount:
            raise Fail("nothing to pay")
        return amount

    @pay.compensator
    @decorate
    async def refund(paid: int) -> None:
        undone.append(paid)

    assert post(pay, {"amount": 5}) == (200, {"paid": 5})
    assert post(pay, {"amount": 0})[0] == 422
    assert (post(pay, {"paid": 5}, "compensate"), undone) == ((200, {}), [5])


def yields() -> None:
    yield


async def yields_later() -> None:
    yield


@pytest.mark.parametrize("generator", [yields, yields_later])
def test_a_generator_behind_a_decorator_is_not_reported_as_done(generator):
    hidden = step(traced(generator))
    hidden.compensator(traced(generator))

    for action in ("invoke", "compensate"):
        status, problem = post(hidden, {}, action)
        assert (status, "must return, not yield" in problem["detail"]) == (500, True)


@pytest.mark.parametrize(
    ("base", "arguments", "sent"),
    [
        (float, [1.5], 1.5),
        (int, [2], 2),
        (str, ["a"], "a"),
        (bytes, [b"a"], "YQ=="),
        (Decimal, ["1.10"], "1.10"),
        (date, [2030, 1, 2], "2030-01-02"),
        (datetime, [2030, 1, 2, 3, 4, 5, 0, UTC], "2030-01-02T03:04:05Z"),
    ],
)
def test_a_result_may_be_a_subclass_of_its_type(base, arguments, sent):
    subclass = type("Special", (base,), {"__repr__": lambda _: "special", "__str__": lambda _: "special"})

    @step(output="x")
    def give() -> dict[UUID, list[base]]:
        return {UUID(int=0): [subclass(*arguments)]}

    assert post(give, {}) == (200, {"x": {str(UUID(int=0)): [sent]}})


def test_a_long_decimal_arrives_as_its_declared_type_and_is_never_taken_for_a_whole_number():
    seen = []

    @step
    def take(lines: list[Line], rough: float, large: int) -> None:
        seen.extend([lines, rough, large])

    body = b'{"lines": [{"price": 12345678901234567.89, "count": %s}],'
    body += b' "large": 1e23, "rough": 0.10000000000000000001}'
    assert post(take, body % b"12345678901234567891.0")[0] == 200
    assert seen == [[Line(Decimal("12345678901234567.89"), 12345678901234567891)], 0.1, 10**23]
    assert post(take, body % b"12345678901234567.89")[0] == 422


def test_a_compensator_is_told_its_key_and_whether_the_work_is_in_doubt():
    seen = []

    @step(output="paid")
    def pay() -> int: ...

    @pay.compensator
    def refund(call: Call, paid: int | None = None) -> None:
        seen.append((call.idempotency_key, call.in_doubt, paid))

    post(pay, {}, "compensate", TOKEN | {"Idempotency-Key": "t:compensate", "Argyll-Outcome": "unknown"})
    post(pay, {"paid": 5}, "compensate", TOKEN | {"Idempotency-Key": "t:compensate:late"})
    assert seen == [("t:compensate", True, None), ("t:compensate:late", False, 5)]


def test_a_long_decimal_is_fitted_to_its_place_beside_any_text():
    seen = []

    @step
    def take(value: tuple[Bill, dict[str, Decimal | None], Any, str]) -> None:
        seen.extend(value)

    long = "0.10000000000000000001"
    body = f'{{"value": [[{long}, "2030-01-02"], {{"a": {long}}}, [{long}], "\\ud800"]}}'
    assert post(take, body.encode())[0] == 200
    bill, prices, [kept], text = seen
    assert (bill.total, prices["a"], kept.text, text) == (Decimal(long), Decimal(long), long, "\ud800")
