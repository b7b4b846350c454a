"""A Service's functions under a runner, against a real engine."""

import asyncio
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from argyll.sdk import AsyncClient, Call, Client, DefinitionError, EngineError, Fail, Service, feed, step
from argyll.testing import Sandbox, rehearse
from tests.support import Reply, until


def item(flow, step_id):
    [only] = flow.executions[step_id].work_items.values()
    return only


@pytest.fixture
def relay(api, service):
    """Stands between a runner and the engine. `relay.before` may answer a request for work itself."""

    class Relay:
        client = Client(service.url, token="")

        def before(self, body):
            return None

    def forward(call):
        if reply := between.before(call.json):
            return reply
        answer = api.post("/engine/work", call.json)
        return Reply(answer.status_code, answer.json())

    between = Relay()
    service.route("/engine/work", forward)
    with between.client:
        yield between


def test_a_chain_of_plain_and_async_functions_runs_and_is_rolled_back(client):
    refunds = []

    @step(output="charge_id")
    async def charge(order: int, call: Call) -> str:
        return f"{order}:{call.receipt_token}"

    @charge.compensator
    def refund(charge_id: str, call: Call) -> None:
        refunds.append(charge_id.removesuffix(f":{call.receipt_token}"))

    @step
    def ship(charge_id: str, order: int) -> None:
        if order % 2:
            raise Fail("no carrier")

    with Service(charge, ship).working(client=client):
        flows = [client.wait(each) for each in [client.start(ship, {"order": n}) for n in range(4)]]

    assert [each.code for each in flows] == [None, "refused", None, "refused"]
    assert sorted(refunds) == ["1", "3"]
    assert client.steps.get(ship)["type"] == "runner"
    assert [each.name for each in threading.enumerate() if each.name.startswith("argyll-")] == []


def test_with_async_with_the_functions_run_on_the_blocks_loop(api):
    loops = []

    @step
    async def note() -> None:
        loops.append(asyncio.get_running_loop())

    def hidden() -> None:
        return note()

    async def main():
        shop = Service(note, hide := step(hidden))
        async with AsyncClient(api.url, "") as own, shop.working(client=own) as engine:
            assert (await engine.run([note, hide])).status == "completed"
        return asyncio.get_running_loop()

    assert [asyncio.run(main())] * 2 == loops


def test_no_more_run_at_once_than_the_concurrency(client):
    running, most, together = set(), [], threading.Barrier(3, timeout=20)

    @step(for_each="n", parallelism=9)
    def count(n: int) -> None:
        running.add(n)
        most.append(len(running))
        together.wait()
        running.remove(n)

    with Service(count).working(client=client, concurrency=3):
        assert client.run(count, {"n": [*range(9)]}).status == "completed"
    assert max(most) == 3


def test_a_function_that_blocks_its_loop_for_longer_than_its_heartbeat_runs_once(client):
    attempts = []

    @step(heartbeat=1.5)
    async def encode(call: Call) -> None:
        attempts.append(call.attempt)
        threading.Event().wait(3.5)

    with Service(encode).working(client=client):
        assert client.run(encode).status == "completed"
    assert attempts == [1]


def encoder(seen):
    @step(output="frames", backoff=0.01)
    def encode(call: Call) -> int:
        seen.append(call.last_progress)
        frame = (call.last_progress or {"frame": 0})["frame"]
        while frame < 250:
            call.progress({"frame": (frame := frame + 1)})
            if frame % 100 == 0:
                raise OSError("the disk hiccuped")
        return frame

    return encode


def test_the_next_attempt_has_the_very_last_progress(client):
    with Service(encoder(seen := [])).working(client=client):
        assert client.run("encode").result == {"frames": 250}
    assert seen == [None, {"frame": 100}, {"frame": 200}]


@pytest.mark.parametrize("as_runner", [False, True])
def test_so_has_it_in_a_sandbox(as_runner):
    shop = Service(encoder(seen := []))
    with shop.working(client=Sandbox()) if as_runner else Sandbox(shop) as engine:
        assert engine.run("encode").result == {"frames": 250}
        assert engine.steps.get("encode")["type"] == ("runner" if as_runner else "service")
    assert seen == [None, {"frame": 100}, {"frame": 200}]


def test_a_rehearsal_finds_a_runner_step_that_charges_twice():
    ledger = []

    @step(heartbeat=5)
    def charge() -> None:
        ledger.append(40)

    assert Sandbox(charge).steps.get(charge)["type"] == "runner"
    with pytest.raises(AssertionError, match="charge was called twice with one token"):
        rehearse(charge, charge, reset=ledger.clear, check=lambda _: sum(ledger) <= 40)


def test_progress_is_shown_while_the_function_runs_and_a_cancel_reaches_it(client):
    undone = []

    @step(heartbeat=1.5)
    async def encode(call: Call) -> None:
        call.progress("half")
        while not call.stopping:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.2)  # it is not pure, so it is not cancelled

    @encode.compensator
    def delete() -> None:
        undone.append(True)

    with Service(encode).working(client=client):
        flow_id = client.start(encode)
        until(lambda: item(client.state(flow_id), "encode").progress == "half")
        client.cancel(flow_id)
        assert item(client.wait(flow_id), "encode").status == "compensated"
    assert undone == [True]


@pytest.mark.parametrize("options", [{"pure": True}, {"timeout": 0.5, "retries": 0}])
def test_an_async_def_is_cancelled_if_it_is_pure_or_out_of_time(client, options):
    began, ended = threading.Event(), threading.Event()

    @step(heartbeat=1.5, **options)
    async def hang() -> None:
        began.set()
        try:
            await asyncio.sleep(30)
        finally:
            ended.set()

    with Service(hang).working(client=client):
        flow_id = client.start(hang)
        assert began.wait(20)
        if "pure" in options:
            client.cancel(flow_id)
        assert ended.wait(20)


def test_a_value_that_does_not_fit_fails_and_a_system_exit_is_retried(client):
    @step(backoff=0.01)
    async def count(n: list[int], call: Call) -> None:
        if call.attempt == 1:
            raise SystemExit(2)

    with Service(count).working(client=client):
        assert client.run(count, {"n": [1]}).status == "completed"
        flow = client.run(count, {"n": ["one"]})
    assert flow.code == "refused"
    assert "input 'n'" in flow.error


def test_a_new_version_with_a_new_parameter_is_deployed_beside_the_old_under_load(client):
    @step(id="price", output="label", retries=0)
    def old(cents: int) -> str:
        time.sleep(0.005)
        return f"{cents}"

    @step(id="price", output="label", retries=0)
    def new(cents: int, currency: str) -> str:
        time.sleep(0.005)
        return f"{cents} {currency}"

    def place_orders():
        while not enough.is_set():
            flow_ids.append(client.start("price", {"cents": len(flow_ids), "currency": "EUR"}))

    flow_ids, enough = [], threading.Event()
    with ExitStack() as deployed, ThreadPoolExecutor() as pool:
        deployed.enter_context(Service(old).working(client=client, concurrency=4))
        placing = pool.submit(place_orders)
        try:
            until(lambda: len(flow_ids) >= 20)
            client.pause("price")  # so that both versions meet both kinds of Flow
            until(lambda: len(flow_ids) >= 50)
            deployed.enter_context(Service(new).working(client=client, concurrency=4))
            enough_at = len(flow_ids) + 30
            until(lambda: len(flow_ids) >= enough_at)
            client.resume("price")
            until(lambda: len(flow_ids) >= enough_at + 30)
        finally:
            enough.set()
        placing.result()
        flows = [client.wait(each, timeout=20) for each in flow_ids]

    is_new = ["currency" in each.plan.steps["price"]["attributes"] for each in flows]
    assert {*is_new} == {True, False}
    assert [each.result for each in flows] == [
        {"label": f"{n} EUR" if each else f"{n}"} for n, each in enumerate(is_new)
    ]


@step(id="book", output="seat")
def book(row: int) -> int:
    return row


@step(id="book", output="ticket")
def with_another_output(row: int) -> int:
    return row


@step(id="book", output="seat")
def with_another_type_of_output(row: int) -> str:
    return str(row)


@step(id="book", output="seat")
def with_another_type_of_input(row: list[int]) -> int:
    return row[0]


@pytest.mark.parametrize(
    "new", [with_another_output, with_another_type_of_output, with_another_type_of_input]
)
def test_a_version_with_other_outputs_or_types_leaves_an_older_flow_to_the_old_one(client, new):
    Service(book).register(client=client)
    flow_id = client.start(book, {"row": 3})
    with Service(new).working(client=client):
        until(lambda: "is of another version" in (item(client.state(flow_id), "book").error or ""))
        with Service(book).working(client=client, register=False):
            assert client.wait(flow_id).result == {"seat": 3}


def test_a_parameter_that_has_gone_is_left_out_and_a_missing_compensator_is_left_to_another(client):
    undone = []

    @step(id="hold", output="seat")
    def old(show: str, row: int) -> str:
        raise AssertionError

    @old.compensator
    def release(seat: str) -> None:
        undone.append(seat)

    @step(id="hold", output="seat")
    def new(show: str) -> str:
        return show

    @step
    def pay(seat: str) -> None:
        raise Fail("declined")

    Service(old, pay).register(client=client)
    flow_id = client.start(pay, {"show": "Tosca", "row": 3})
    with Service(new, pay).working(client=client):
        until(lambda: "no function to compensate 'hold'" in str(client.state(flow_id).to_json()))
        with Service(old).working(client=client, register=False):
            assert client.wait(flow_id).attention == []
    assert undone == ["Tosca"]


def test_a_result_is_kept_while_the_engine_is_away_and_leaving_waits_for_it(client, relay):
    calls, refused = [], []

    @step(output="n")
    def count() -> int:
        calls.append(1)
        relay.before = away
        return 7

    def away(body):
        if len(refused) < 5:
            refused.extend(body["reports"])
            return Reply(503, {"error": "the database is away"})
        return None

    (shop := Service(count)).register(client=client)
    flow_id = client.start(count)
    with shop.working(client=relay.client, register=False):
        until(lambda: calls)
    assert (client.state(flow_id).result, calls, len(refused)) == ({"n": 7}, [1], 5)


def test_a_result_that_the_engine_cannot_take_is_in_doubt_and_holds_up_no_other(client):
    together = threading.Barrier(6, timeout=20)

    @step(output="text", retries=0, final=True)
    def write(size: int) -> str:
        together.wait()
        return "x" * size

    with Service(write).working(client=client):
        started = [client.start(write, {"size": size}) for size in (1, 1, 11 * 2**20, 1, 1, 1)]
        flows = [client.wait(each) for each in started]
    assert [each.code for each in flows] == [None, None, "gave_up", None, None, None]
    assert "did not take the result" in flows[2].error
    assert [each.kind for each in flows[2].attention] == ["in_doubt"]


def test_a_result_does_not_wait_behind_the_request_that_waits_for_work(client, relay):
    bodies = []

    @step
    def nothing() -> None:
        until(lambda: sum(each.get("wait", 0) > 0 for each in bodies) == 2)

    relay.before = bodies.append
    (shop := Service(nothing)).register(client=client)
    with shop.working(client=relay.client, register=False):
        client.run(nothing)
        assert sum(each.get("wait", 0) > 0 for each in bodies) == 2
    assert [each["wait"] for each in bodies if each.get("reports")] == [0]


def test_an_engine_that_will_not_have_the_runner_says_so_at_once(relay):
    relay.before = lambda body: Reply(401, {"error": "the token is wrong"})
    working = Service(encoder([])).working(client=relay.client, register=False)
    with pytest.raises(EngineError, match="token is wrong"), working:
        pass


def test_a_changed_feed_is_registered_only_with_a_choice(client):
    def shop(fold):
        return Service(encoder([]), feed("frames-seen", value=0, attributes="frames", fold=fold))

    with shop("feed + frames").working(client=client):
        client.run("encode")
    with pytest.raises(EngineError, match="feeds=keep"), shop("frames + feed").working(client=client):
        pass
    with shop("frames + feed").working(client=client, feeds="keep"):
        assert client.feeds.state("frames-seen").value == 250


@pytest.mark.parametrize("option", [{"mode": "async"}, {"connection": "bank"}])
def test_what_only_http_has_is_a_mistake(option):
    @step(**option)
    def pay(call: Call) -> None: ...

    with pytest.raises(DefinitionError, match=f"Step pay: .* takes no {next(iter(option))}="):
        Service(pay).working(register=False)


def test_a_heartbeat_needs_a_runner_or_an_async_step():
    @step(heartbeat=5)
    def pay() -> None: ...

    with pytest.raises(DefinitionError, match='needs mode="async" for heartbeat='):
        Service(pay).definitions("http://127.0.0.1:1")


def test_a_call_in_a_unit_test_takes_progress_that_is_json_of_a_bounded_size():
    (call := Call("a-token")).progress({"frame": 1})
    assert (call.stopping, call.last_progress) == (False, None)
    with pytest.raises(ValueError, match="65536 bytes"):
        call.progress("x" * 2**16)
    with pytest.raises(TypeError, match="no JSON form"):
        call.progress(object())


def test_a_served_async_step_reports_progress_and_hears_of_a_cancel(client):
    calls = []

    @step(mode="async", heartbeat=5, backoff=0.01)
    def encode(call: Call) -> None:
        call.progress({"attempt": call.attempt})
        call.progress({"attempt": call.attempt, "é": "last"})
        if call.attempt == 1:
            raise OSError("the disk hiccuped")
        calls.append(pickle.loads(pickle.dumps(call)))

    @encode.compensator
    def delete() -> None: ...

    with Service(encode).serving(client=client):
        flow_id = client.start(encode)
        [call] = until(lambda: calls)
        assert (call.last_progress, call.stopping) == ({"attempt": 1, "é": "last"}, False)
        client.cancel(flow_id)
        until(lambda: call.progress() or call.stopping)
        call._heartbeat.flush()
        client.cancel(flow_id, abandon=True)
