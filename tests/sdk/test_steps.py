"""Functions as Steps of a real engine."""

import signal
import subprocess
import sys
from datetime import date
from decimal import Decimal
from queue import Queue
from typing import Any, NamedTuple
from uuid import UUID

import pytest

from argyll.model.values.json import number
from argyll.sdk import Call, Client, EngineError, Fail, Service, Webhook, sleep, step, subflow, wait_for
from tests.support import Stack, clean_environ, until

AWKWARD = {"nul": "\0", "lone": "\ud800", "big": 2**80, "none": [[], {}, None], "__type__": 1.0, "\udc00": 1}


class Parcel(NamedTuple):
    tracking: str


def test_registering_again_changes_nothing(client):
    @step(memoize=60, max_concurrency=2, tags=["a", "b"])
    def pack(sku: str) -> Parcel: ...

    service, url = Service(pack), f"{client.url}/nowhere"
    assert service.register(url, client).created == ["step/pack"]
    assert service.register(url + "/", client).unchanged == ["step/pack"]
    assert service.register(url + "/else", client).updated == ["step/pack"]


def test_json_goes_through_client_engine_and_step_exactly(client):
    @step(output="echoed")
    def echo(value: Any, text: str) -> dict[str, Any]:
        return {"value": value, "text": text}

    with Service(echo).serving(client=client):
        flow = client.run("echo", sent := {"value": AWKWARD, "text": "\ud800\0"})
    assert repr(flow.result["echoed"]) == repr(flow.to_json()["result"]["echoed"]) == repr(sent)


def test_keys_and_long_decimals_go_through_client_engine_and_step(client):
    @step(output="echoed")
    def echo(value: Any, prices: dict[date, dict[UUID, Decimal]]) -> list[Any]:
        return [value, prices]

    long = number("12345678901234567.89")
    inputs = {"value": {None: long, True: "\ud800"}, "prices": {date(2030, 1, 2): {UUID(int=1): long}}}
    with Service(echo).serving(client=client):
        value, prices = client.run("echo", inputs, timeout=10).to_json()["result"]["echoed"]
    assert (value["null"].text, value["true"]) == (long.text, "\ud800")
    assert prices == {"2030-01-02": {str(UUID(int=1)): long.text}}


def test_an_error_is_tried_again_under_the_same_receipt_token(client):
    calls = []

    @step(retries=2, backoff=0.01)
    def flaky(call: Call) -> None:
        calls.append(call)
        raise TimeoutError("the bank is slow")

    with Service(flaky).serving(client=client):
        flow = client.run("flaky")
    [token] = flow.executions["flaky"].work_items
    assert calls == [Call(token, flow.id, "flaky")] * 3
    assert "TimeoutError: the bank is slow" in flow.error


def test_a_failed_element_undoes_those_before_it_with_their_own_values(client):
    released = []

    @step(output="hold", for_each="sku")
    def reserve(sku: str, shelf: int = 7) -> str:
        if sku == "c":
            raise Fail("sold out")
        return f"{sku}@{shelf}"

    @reserve.compensator
    def release(sku: str, hold: str) -> None:
        released.append((sku, hold))

    with Service(reserve).serving(client=client):
        flow = client.run("reserve", {"sku": ["a", "b", "c"]})
    assert "sold out" in flow.error
    assert sorted(released) == [("a", "a@7"), ("b", "b@7")]


def test_an_optional_input_with_a_deadline_waits_for_its_provider(client):
    @step(output="coupon")
    def find() -> int:
        return 3

    @step(output="price", deadlines={"coupon": 20})
    def quote(coupon: int = 0) -> int:
        return 10 - coupon

    with Service(find, quote).serving(client=client):
        assert client.run("quote").result == {"price": 7}


def test_async_work_and_its_async_compensation_report_through_webhooks(client):
    jobs = Queue()

    @step(mode="async")
    def send(call: Call) -> Parcel | None:
        jobs.put(call.webhook_url)

    @send.compensator(mode="async")
    def recall(tracking: str, call: Call) -> None:
        jobs.put(call.webhook_url)

    @step(mode="async")
    def sign(tracking: str, call: Call) -> None:
        jobs.put(call.webhook_url)

    with Service(send, sign).serving(client=client):
        flow_id = client.start("sign")
        Webhook(url := jobs.get(timeout=20)).complete(Parcel("P-1"))
        Webhook(url).complete(Parcel("P-2"))
        Webhook(jobs.get(timeout=20)).fail("nobody home")
        assert client.wait(flow_id, deactivated=False).deactivated_at is None
        Webhook(jobs.get(timeout=20)).complete()
        flow = client.wait(flow_id, timeout=20)
    [item] = flow.executions["send"].work_items.values()
    assert (item.status, item.outputs) == ("compensated", {"tracking": "P-1"})
    assert "nobody home" in flow.error


def test_an_async_function_may_return_its_result_at_once(client):
    @step(mode="async")
    def send(call: Call) -> Parcel | None:
        return Parcel("P-1")

    with Service(send).serving(client=client):
        assert client.run("send", timeout=20).result == {"tracking": "P-1"}


def test_tokens_a_secret_and_signed_webhooks_work_together(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_SHOP", "shared-secret")
    tokens = {"admin": "a" * 32, "reader": "r" * 32}
    settings = {"ARGYLL_API_TOKENS": ",".join(map(":".join, tokens.items())), "ARGYLL_AUTH": None}

    @step(mode="async")
    def send(call: Call) -> Parcel | None:
        return Parcel("P-1")

    with Stack("web", "worker", ARGYLL_SECRET_SHOP="shared-secret", **settings) as own:
        monkeypatch.setenv("ARGYLL_URL", f" {own.url}/")
        monkeypatch.setenv("ARGYLL_TOKEN", f"{tokens['admin']}\r\n")
        with Service(send, secret="ARGYLL_SECRET_SHOP").serving() as engine:
            assert engine.run("send", timeout=20).result == {"tracking": "P-1"}
            until(lambda: engine.steps.health("send").status == "healthy")
            assert "shared-secret" not in str(engine.catalog())
        for token, status in ((tokens["reader"], 403), ("wrong", 401)):
            with Client(token=token) as other, pytest.raises(EngineError) as refusal:
                other.start("send")
            assert refusal.value.status == status


SLOW_SERVICE = """
from argyll.sdk import Service, step

@step(output="line", retries=0)
def listen() -> str:
    print("called", flush=True)
    return input()

Service(listen).serve(0)
"""


def test_a_service_that_is_told_to_stop_finishes_the_call_under_way(client):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environ = clean_environ(ARGYLL_URL=client.url)
    with subprocess.Popen([sys.executable, "-c", SLOW_SERVICE], env=environ, **pipes) as process:
        try:
            until(client.steps.list)
            flow_id = client.start("listen")
            assert process.stdout.readline() == "called\n"
            process.send_signal(signal.SIGTERM)
            until(lambda: client.steps.health("listen").status == "unhealthy")
            process.communicate("goodbye\n", timeout=20)
        finally:
            process.kill()
    assert process.returncode == 0
    assert client.wait(flow_id).result == {"line": "goodbye"}


def test_leaving_with_unregister_removes_what_was_registered_and_no_more(client, caplog):
    @step(output="sold")
    def sell() -> int: ...

    @step(feeds={"total": "new"}, providers={"sold": "sell"})
    def report(sold: int, total: int) -> None: ...

    @step(output="sold")
    def resell() -> int: ...

    fold = {"value": 0, "attributes": ["sold"], "fold": {"language": "argyll", "script": "feed + sold"}}
    feeds = [fold | {"id": "old"}, fold | {"id": "new"}]
    client.apply(steps=[wait_for("other", outputs="sold")], feeds=feeds[:1])
    shop = Service(sell, report, resell, subflow("whole", "report"), sleep("nap", 1), feeds=feeds)

    with pytest.raises(ZeroDivisionError), shop.serving(client=client, unregister=True):
        client.apply(steps=[sleep("nap", 2), subflow("theirs", "resell")])
        raise ZeroDivisionError

    catalog = client.catalog()
    assert (sorted(catalog.steps), list(catalog.feeds)) == (["nap", "other", "resell", "theirs"], ["old"])
    assert "step/resell stays registered: step 'resell' is still used by step 'theirs'" in caplog.messages
