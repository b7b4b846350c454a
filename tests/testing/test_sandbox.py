"""A Sandbox's definitions, clock and errors."""

import asyncio
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pytest

from argyll.sdk import ArgyllError, Call, EngineError, Fail, Service, StillActive, Webhook, step
from argyll.testing import Sandbox, Stuck
from tests.support import clean_environ
from tests.support.definitions import code, each, script, subflow, total

NOON = datetime(2030, 1, 1, 12, tzinfo=UTC)


def wait(id, needs=(), **block):
    return {
        "id": id,
        "type": "wait",
        "wait": block,
        "attributes": {name: {"role": "required"} for name in needs},
    }


def called(engine):
    return [(call.step_id, call.action) for call in engine.calls]


@step(output="reservation")
def reserve(order_id: int) -> str:
    return f"r-{order_id}"


@reserve.compensator
def release(reservation: str) -> None: ...


def test_an_order_that_nobody_approves_is_released_when_its_time_is_up():
    approval = wait("approval", ["reservation"], signal="ok", **{"for": 3 * 86_400_000})
    engine = Sandbox(Service(reserve), approval, now=NOON)
    flow_id = engine.start("approval", {"order_id": 17})
    engine.advance(days=3, milliseconds=-1)
    assert (engine.status(flow_id), called(engine)) == ("active", [("reserve", "invoke")])
    engine.advance(timedelta(days=7))
    assert engine.state(flow_id).completed_at == NOON + timedelta(days=3)
    assert engine.state(flow_id).status == "failed"
    assert called(engine) == [("reserve", "invoke"), ("reserve", "compensate")]
    assert engine.calls[1].inputs == {"reservation": "r-17"}
    assert engine.now == NOON + timedelta(days=10, milliseconds=-1)


def test_run_moves_the_clock_only_as_far_as_its_flow_needs():
    engine = Sandbox(wait("hour", **{"for": 3_600_000}), wait("day", **{"for": 86_400_000}), now=NOON)
    slow = engine.start("day")
    assert engine.run("hour").status == "completed"
    assert (engine.now, engine.status(slow)) == (NOON + timedelta(hours=1), "active")
    with pytest.raises(StillActive):
        engine.wait(slow, timeout=timedelta(hours=2))
    assert engine.now == NOON + timedelta(hours=3)
    assert [event.type for event in engine.follow(slow)] == [event.type for event in engine.events(slow)]
    assert engine.now == NOON + timedelta(days=1)


def test_a_retry_comes_exactly_after_its_backoff():
    @step(backoff=60)
    def flaky() -> None:
        raise ConnectionError

    engine = Sandbox(flaky)
    engine.start("flaky")
    engine.advance(59.999)
    assert len(engine.calls) == 1
    engine.advance(0.001)
    assert len(engine.calls) == 2


def test_a_flow_that_can_never_go_on_says_what_its_child_waits_for():
    engine = Sandbox(wait("approval", signal="ok", key="17"), subflow("order", ["approval"]))
    with pytest.raises(
        Stuck, match=r"can't go on: approval waits for the signal ok with the key 17$"
    ) as stuck:
        engine.run("order")
    engine.signal("ok", 17)
    assert engine.status(stuck.value.flow_id) == "completed"


def test_a_paused_step_is_named_and_runs_when_it_is_resumed():
    engine = Sandbox(reserve)
    engine.pause("reserve")
    with pytest.raises(Stuck, match="reserve waits for the step to be resumed") as stuck:
        engine.run("reserve", {"order_id": 1})
    assert engine.paused() == ["reserve"]
    engine.resume("reserve")
    assert engine.status(stuck.value.flow_id) == "completed"


@pytest.mark.parametrize("backoff", [0, 1])
def test_retries_without_end_are_an_error_and_not_a_hang(backoff, monkeypatch):
    monkeypatch.setattr("argyll.testing._engine.MOST_ATTEMPTS", 20)

    @step(retries=-1, backoff=backoff)
    def hopeless() -> None: ...

    engine = Sandbox(hopeless)
    engine.stub("hopeless", ConnectionError("down"))
    with pytest.raises(Stuck, match=r"hopeless has failed \d+ times: HTTP 500: ConnectionError: down"):
        engine.run("hopeless")


def test_a_capped_step_gives_each_item_its_turn():
    @step(mode="async", for_each="n", parallelism=5, max_concurrency=2)
    def work(n: int, call: Call) -> None: ...

    engine = Sandbox(work)
    flow_id = engine.start("work", {"n": [1, 2, 3]})
    assert len(engine.calls) == 2
    for call in engine.calls:  # the list grows as slots are freed
        Webhook(call.webhook_url).complete()
    assert (len(engine.calls), engine.status(flow_id)) == (3, "completed")


def test_a_webhook_reaches_its_own_sandbox():
    @step(mode="async", output="parcel")
    def ship(call: Call) -> str | None: ...

    first, second = Sandbox(ship), Sandbox(ship)
    first.start("ship", id="one")
    second.start("ship", id="one")
    Webhook(first.calls[0].webhook_url).complete({"parcel": "p-1"})
    Webhook(second.calls[0].webhook_url).fail("lost")
    assert first.state("one").result == {"parcel": "p-1"}
    assert second.state("one").error == "step ship failed: HTTP 422: lost"


def test_a_step_may_signal_the_sandbox_that_calls_it():
    @step(output="asked")
    def ask() -> bool:
        engine.signal("ok", "k")
        return True

    engine = Sandbox(ask, wait("approval", ["asked"], signal="ok", key="k"))
    assert engine.status(engine.start("approval")) == "completed"


def test_an_async_step_runs_inside_an_async_test():
    @step(output="n")
    async def slow() -> int:
        await asyncio.sleep(0)
        return 1

    async def the_test():
        return Sandbox(slow).run("slow").result

    assert asyncio.run(the_test()) == Sandbox(slow).run("slow").result == {"n": 1}


def test_a_service_with_a_secret_needs_no_variable():
    engine = Sandbox(Service(reserve, secret="ARGYLL_SECRET_NOT_SET"))
    assert engine.run("reserve", {"order_id": 1}).result == {"reservation": "r-1"}
    assert engine.calls[0].request.headers["Authorization"] == "Bearer ARGYLL_SECRET_NOT_SET"


def test_files_dicts_and_services_are_applied_together(tmp_path):
    (tmp_path / "feeds.yaml").write_text(
        "id: sum\nvalue: 0\nattributes: [twice]\nfold: {language: lua, script: return feed + twice}"
    )
    double = script("double", "{twice: 2 * order_id}", needs=["order_id", "reservation"], gives=["twice"])
    engine = Sandbox([Service(reserve), tmp_path], {"steps": [double]})
    engine.run("double", {"order_id": 4})
    assert engine.feeds.state("sum").value == 8


def test_a_mistake_in_a_definition_is_told_with_its_place(tmp_path):
    (tmp_path / "steps.yaml").write_text("id: a\ntype: script\nscirpt: {}")
    with pytest.raises(
        EngineError, match=r"steps.yaml:3:1: step 'a': scirpt: unknown field; did you mean script"
    ):
        Sandbox(tmp_path)
    with pytest.raises(EngineError, match=r"^definition 2: step 'b': script: line 1"):
        Sandbox(reserve, script("b", "1 +"))
    with pytest.raises(ArgyllError, match=r"missing\.yaml: No such file"):
        Sandbox(tmp_path / "missing.yaml")
    with pytest.raises(TypeError, match="definitions are Services, Tasks, dicts, paths"):
        Sandbox(release)


def test_the_clock_does_not_go_back():
    with pytest.raises(ValueError, match="can't go back"):
        Sandbox().advance(days=-1)


def test_a_trigger_starts_a_flow_when_another_fails():
    @step
    def refuse() -> None:
        raise Fail("no")

    alert = {
        "id": "alert",
        "events": {"types": ["flow_failed"]},
        "script": code('{start: {goals: ["page"]}}'),
    }
    engine = Sandbox(refuse, script("page"), {"triggers": [alert]})
    engine.start("refuse")
    assert [(flow.goals, flow.status) for flow in engine.flows()] == [
        (["page"], "completed"),
        (["refuse"], "failed"),
    ]


def test_a_wide_fan_out_folds_every_item():
    double = script("double", "{twice: 2 * n}", attributes={"ns": each("n")}, gives=["twice"])
    engine = Sandbox(double, total("count", "twice", "feed + length(twice)"))
    engine.run("double", {"ns": list(range(200))})
    assert engine.feeds.state("count").value == 200


def test_it_needs_no_setting_and_none_of_the_processes_modules(tmp_path):
    for name in ("web", "workers", "celeryconfig"):
        (tmp_path / f"{name}.py").write_text("raise SystemExit('imported')")
    program = f"from argyll.testing import Sandbox; print(Sandbox({script('one')}).run('one').status)"
    done = subprocess.run(
        [sys.executable, "-W", "error", "-c", program], cwd=tmp_path, env=clean_environ(), capture_output=True
    )
    assert (done.stdout, done.stderr) == (b"completed\n", b"")


def test_a_sensitive_step_needs_no_setting_and_is_masked_revealed_and_erased():
    @step(output="token", sensitive=["card", "token"])
    def tokenise(card: str) -> str:
        return card[::-1]

    with Sandbox(tokenise) as engine:
        flow = engine.run("tokenise", {"card": "5105"})
        assert flow.result == {"token": "[sensitive]"}
        assert engine.state(flow.id, reveal=True).result == {"token": "5015"}
        engine.erase(flow.id)
        assert list(engine.flows()) == []


def test_feeds_are_registered_listed_replaced_and_deleted():
    engine = Sandbox(script("one", "{n: 1}", gives=["n"]))
    assert engine.feeds.list() == []
    feed = engine.feeds.register(total("sum", "n"))
    assert engine.feeds.list() == [feed]
    engine.feeds.replace(feed | {"value": "5"})
    engine.run("one")
    assert engine.feeds.state("sum").value == 6
    engine.feeds.delete("sum")
    with pytest.raises(EngineError) as refusal:
        engine.feeds.replace(feed)
    assert refusal.value.status == 404


def test_what_a_webhook_reports_for_one_element_must_have_the_functions_return_type():
    @step(output="approved", for_each="order", mode="async")
    def screen(order: int, call: Call) -> bool | None:
        Webhook(call.webhook_url).complete({"approved": order == 1 or "no"})

    engine = Sandbox(Service(screen))
    flows = [engine.wait(engine.start("screen", {"order": [order]})) for order in (1, 2)]
    assert [(flow.status, flow.code) for flow in flows] == [("completed", None), ("failed", "bad_output")]
