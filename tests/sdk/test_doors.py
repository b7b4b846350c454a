"""Who can reach a Service, and what the engine may conclude from its answers."""

import asyncio
import threading

import pytest
from fastapi import FastAPI
from flask import Flask

from argyll.sdk import ArgyllError, DefinitionError, Fail, Service, step
from argyll.testing import Sandbox

PROBLEM = "application/problem+json"
TOKEN = {"Argyll-Receipt-Token": "t"}
DOORS = {
    "flask": lambda service: service.mount(Flask(__name__)),
    "fastapi": lambda service: service.mount(FastAPI()),
    "wsgi": lambda service: service.wsgi,
    "asgi": lambda service: service.asgi,
    "urls": lambda service: service.urls,
    "any address": lambda service: service.serving(host="0.0.0.0", url="http://127.0.0.1:1").__enter__(),
    "a name": lambda service: service.serving(host="shop.invalid").__enter__(),
    "a tunnel": lambda service: service.serving(url="https://shop.invalid").__enter__(),
}


@step
def charge(amount: int) -> None:
    raise Fail("declined") if amount else OSError("the bank is away")


@pytest.mark.parametrize("door", DOORS)
def test_a_service_with_no_secret_is_not_served_to_other_machines(door, monkeypatch):
    monkeypatch.setattr("argyll.sdk._serving.wsgi.listening", lambda *_: pytest.fail("it began to listen"))
    with pytest.raises(DefinitionError, match=r"secret=.*public=True"):
        DOORS[door](Service(charge))


def test_text_does_not_make_a_service_public():
    with pytest.raises(DefinitionError, match="public must be True or False"):
        Service(charge, public="false")


def test_loopback_is_not_registered_with_an_engine_on_another_machine():
    engine = Sandbox()  # its URL is not loopback
    with pytest.raises(ArgyllError, match="say with url="):
        Service(charge).serving(client=engine).__enter__()
    assert engine.steps.list() == []


@pytest.mark.parametrize(
    ("path", "body", "headers", "answer"),
    [
        ("v2/steps/charge/invoke", {"amount": 5}, TOKEN, (422, PROBLEM)),
        ("v2/steps/charge/invoke", {"amount": 0}, TOKEN, (500, PROBLEM)),
        ("v2/steps/charge/invoke", {"amount": "five"}, TOKEN, (422, "application/json")),
        ("v2/steps/charge/invoke", {"older_name": 5}, TOKEN, (422, "application/json")),
        ("v2/steps/charge/compensate", {}, TOKEN, (503, PROBLEM)),
        ("v2/steps/newer/invoke", {}, {}, (503, PROBLEM)),
        ("v3/steps/charge/invoke", {}, TOKEN, (503, PROBLEM)),
        ("steps/charge/compensate", {}, TOKEN, (503, PROBLEM)),
        ("steps/charge/compensate", {}, {}, (404, "application/json")),
    ],
)
def test_only_the_function_can_say_that_work_was_never_done(path, body, headers, answer):
    Service(charge, prefix="/argyll/v2", public=True).mount(app := Flask(__name__))
    response = app.test_client().post(f"/argyll/{path}", json=body, headers=headers)
    assert (response.status_code, response.mimetype) == answer


def test_a_call_that_the_engine_gave_up_while_it_waited_for_a_thread_is_not_run():
    begun, may_end = [], threading.Event()

    @step
    def pay(order: int) -> None:
        begun.append(order)
        may_end.wait(20)

    app = Service(pay, public=True).asgi

    def call(order):
        scope = {"type": "http", "method": "POST", "path": "/argyll/steps/pay/invoke"}
        scope["headers"] = [(b"argyll-receipt-token", b"%d" % order)]
        received = asyncio.Queue()
        received.put_nowait({"type": "http.request", "body": b'{"order": %d}' % order})
        return asyncio.create_task(app(scope, received.get, asyncio.Queue().put)), received

    async def flood():
        calls = [call(order) for order in range(42)]
        await asyncio.sleep(0.01)
        calls[40][1].put_nowait({"type": "http.disconnect"})
        await asyncio.sleep(0.01)
        may_end.set()
        await asyncio.gather(*(task for task, _ in calls))

    asyncio.run(flood())
    assert sorted(begun) == [*range(40), 41]
