"""Doubt, attention and tolerated failures, as functions and the client say them."""

import asyncio
from datetime import datetime, timedelta

import pytest

from argyll.sdk import AsyncClient, Call, Fail, Resolved, Service, sleep, step
from tests.support import until
from tests.support.definitions import script


def test_attempted_work_is_undone_without_outputs_under_the_compensators_own_retries(client):
    undos = []

    @step(output="charge_id", retries=0)
    def charge(order: int) -> str:
        raise TimeoutError("the bank is slow")

    @charge.compensator(when="attempted", retries=1, backoff=0.01, backoff_type="fixed", retry_on=[429])
    def refund(order: int, call: Call, charge_id: str | None = None) -> None:
        undos.append((order, charge_id, call.in_doubt, call.idempotency_key))
        if len(undos) == 1:
            raise ConnectionError("the bank is away")

    with Service(charge).serving(client=client):
        flow = client.run("charge", {"order": 7})
    [(token, item)] = flow.executions["charge"].work_items.items()
    assert undos == [(7, None, True, f"{token}:compensate")] * 2
    assert (item.status, flow.attention) == ("compensated", [])


def test_work_in_doubt_is_found_resolved_and_retried_with_a_new_value(client, api):
    @step(output="charge_id", retries=0, indexed=["card", "charge_id"], strict=True)
    def charge(card: str) -> str:
        if card != "good":
            raise TimeoutError("the bank is slow")
        return api.unique("c")

    @charge.compensator
    def refund(charge_id: str) -> None: ...

    card = api.unique("card")
    with Service(charge).serving(client=client):
        flow = client.run("charge", {"card": card})
        [entry] = flow.attention
        assert (entry.kind, flow.executions["charge"].work_items[entry.token].in_doubt) == ("in_doubt", True)
        since = datetime.now() - timedelta(minutes=1)
        [found] = client.flows(tags=f"card:{card}", goals="charge", attention=True, since=since)
        assert (found.id, found.goals, found.failed_step, found.attention) == (
            flow.id,
            ["charge"],
            "charge",
            1,
        )

        assert client.resolve(flow.id, "undone", token=entry.token) == Resolved(1)
        retry = client.wait(client.retry(flow.id, {"card": "good"}))
    assert client.retry(flow.id) == client.state(flow.id).retried_by == retry.id
    assert [each.id for each in client.flows(tags=f"charge_id:{api.unique('c')}")] == [retry.id]
    assert client.steps.get("charge")["strict"] is True


def test_a_step_names_its_providers_and_tolerates_a_failure(client):
    @step(output="paid", for_each="customer", on_failure="continue", providers={"customer": "due"})
    def bill(customer: str) -> int:
        if customer == "b":
            raise Fail("no funds")
        return 5

    client.apply(
        steps=[
            script(id, f"{{customer: {ids}}}", gives=["customer"])
            for id, ids in [("due", '["a", "b"]'), ("all", '["z"]')]
        ]
    )
    with Service(bill).serving(client=client):
        flow = client.run("bill")
    assert flow.result == {
        "paid": [{"customer": "a", "paid": 5}],
        "failures": [{"customer": "b", "error": "HTTP 422: no funds"}],
    }


def test_abandoning_does_not_wait_for_the_callback(client, service):
    client.apply(steps=[service.step("slow", mode="async", undo={})])
    flow_id = client.start("slow")
    until(service.calls)
    client.cancel(flow_id, abandon=True)
    assert [each.step_id for each in client.wait(flow_id, timeout=20).attention] == ["slow"]


def test_a_filter_that_does_not_exist_is_named(client):
    with pytest.raises(TypeError, match="there is no filter 'status'"):
        client.query(status="failed")


def test_the_async_client_replans_and_settles(client, api):
    nap = api.unique("nap")
    client.apply(steps=[sleep(nap, 3600)])
    flow_id = client.start(nap)
    client.apply(steps=[sleep(nap, 7200)])

    async def mend():
        async with AsyncClient(api.url, token="") as other:
            changed = (await other.replan(flow_id)).changed
            await other.settle(flow_id, nap, "now")
            return changed, (await other.wait(flow_id)).status

    assert asyncio.run(mend()) == ([nap], "completed")


def test_the_async_client_runs_a_batch(client, api):
    client.apply(steps=[script("note")])
    flow_id = client.run("note", tags=(tag := api.unique("customer"))).id

    async def erase():
        async with AsyncClient(api.url, token="") as other:
            expect = (await other.batches.preview("erase", tags=tag)).matched
            batch = await other.batches.wait(await other.batches.start("erase", tags=tag, expect=expect))
            return [(each.flow_id, each.status) async for each in other.batches.flows(batch.id)]

    assert (asyncio.run(erase()), list(client.flows(tags=tag))) == ([(flow_id, "done")], [])
