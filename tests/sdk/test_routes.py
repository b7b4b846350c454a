"""How a mounted Step answers, seen through Flask's test client."""

import json
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

import pytest
from flask import Flask

from argyll.sdk import Fail, Service, step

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
    Service(function, **options).mount(app := Flask(__name__))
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


def test_a_call_meant_for_a_newer_replica_is_retryable():
    assert post(bill, {}, "compensate")[0] == 503


def test_only_fail_is_permanent(caplog):
    class Declined(Fail): ...

    @step
    def pay(broke: bool) -> None:
        raise Declined("no funds") if broke else ConnectionError("bank is away")

    assert post(pay, {"broke": True}) == (422, {"status": 422, "detail": "no funds"})
    assert post(pay, {"broke": False}) == (500, {"status": 500, "detail": "ConnectionError: bank is away"})
    assert [record.exc_info[0] for record in caplog.records] == [ConnectionError]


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
