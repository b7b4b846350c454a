"""The rules for runners and for progress, through the route, on a clock that the test moves."""

import json

import pytest

from argyll.engine.holds.runners import Asker
from argyll.engine.runners.rounds import RunnerRounds
from argyll.model.calls.attempts import Success
from argyll.model.flows.leases import Ask, Reported
from argyll.sdk import EngineError, Webhook
from argyll.testing import Sandbox, Stuck
from tests.support.definitions import script


def runner(id, needs=(), gives=(), **fields):
    attributes = {name: {"role": "required"} for name in needs} | {name: {"role": "output"} for name in gives}
    return {"id": id, "type": "runner", "attributes": attributes, **fields}


def ask(engine, *reports, name="r1", room=10, steps=("a", "b"), **fields):
    body = {"runner": name, "steps": steps, "room": room, "reports": reports, **fields}
    return engine.request("POST", "/engine/work", body)


def take(engine, *reports, **fields):
    [work] = ask(engine, *reports, **fields)["work"]
    return work


def said(work, **word):
    return {"lease": work["lease"], **word}


def item(engine, flow, step="a"):
    [found] = engine.state(flow).executions[step].work_items.values()
    return found


def test_work_waits_for_a_runner_at_no_cost():
    engine = Sandbox(runner("a", runner={"invoke": {"timeout": 1000}}))
    flow = engine.start("a")
    engine.advance(days=3)
    assert [wait.kind for wait in item(engine, flow).waiting_for] == ["runner"]
    with pytest.raises(Stuck, match="a runner to take it"):
        engine.wait(flow)
    assert take(engine)["attempt"] == 1


def test_tenants_take_turns_at_a_runner():
    engine = Sandbox(runner("a"))
    flows = {engine.start("a", tenant=tenant): tenant for tenant in ["large"] * 20 + ["small", None]}
    assert {flows[take(engine, room=1)["flow_id"]] for _ in range(6)} == {"large", "small", None}


def test_a_stub_takes_work_that_was_waiting():
    engine = Sandbox(runner("a", gives=["x"]))
    flow = engine.start("a")
    engine.stub("a", {"x": 1})
    assert engine.wait(flow).result == {"x": 1}


def test_a_report_and_the_work_that_it_makes_ready_are_one_commit():
    between = script("s", "{y: x + 1}", needs=["x"], gives=["y"])
    engine = Sandbox(runner("a", gives=["x"]), between, runner("b", ["y"]))
    engine.start("b")
    first, [row] = take(engine), engine._memory.store.flows.values()
    before = row.version
    assert take(engine, said(first, outputs={"x": 1}))["inputs"] == {"y": 2}
    assert row.version == before + 1


def test_a_runner_is_not_given_the_call_of_a_service():
    service = runner("b", ["x"]) | {"type": "service", "http": {"invoke": {"endpoint": "http://127.0.0.1/"}}}
    engine = Sandbox(runner("a", gives=["x"]), service)
    engine.stub("b")
    flow = engine.start("b")
    assert ask(engine, said(take(engine), outputs={"x": 1}))["work"] == []
    assert engine.state(flow).status == "completed"


def test_heartbeats_change_no_flow_and_the_timeout_bounds_them():
    engine = Sandbox(runner("a", runner={"invoke": {"timeout": 60_000}}, work_config={"max_retries": 0}))
    flow = engine.start("a")
    held, [row] = [take(engine)["lease"]], engine._memory.store.flows.values()
    before = row.version
    for _ in range(5):
        engine.advance(11)
        assert ask(engine, holding=held)["stop"] == []
    assert row.version == before
    engine.advance(5)
    assert (item(engine, flow).error, item(engine, flow).in_doubt) == (
        "no report from runner r1 within 60000 ms",
        True,
    )


def test_under_a_lease_that_has_ended_only_outputs_count():
    engine = Sandbox(runner("a", gives=["x"]))
    flow = engine.start("a")
    first = take(engine)
    engine.advance(minutes=10)
    second = take(engine, name="r2")
    late = [said(first, **{word: "no"}) for word in ("fail", "retry", "release", "progress")]
    assert ask(engine, *late, holding=[first["lease"]]) == {
        "work": [],
        "stop": [first["lease"]],
        "refused": [],
    }
    assert (item(engine, flow).status, item(engine, flow).retry_count) == ("active", 1)
    ask(engine, said(first, outputs={"x": 1}), said(second, outputs={"x": 2}))
    assert engine.state(flow).result == {"x": 1}


@pytest.mark.parametrize(
    ("word", "error"),
    [
        ({}, "exactly one of"),
        ({"outputs": {}, "fail": "no"}, "exactly one of"),
        ({"outputs": []}, "outputs: must be an object"),
        ({"output": {}}, "did you mean outputs"),
        ({"fail": 1}, "fail: must be a string"),
        ({"progress": "x" * 70_000}, "progress may be 65536 bytes"),
    ],
)
def test_a_malformed_report_is_refused_and_the_others_count(word, error):
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    work = take(engine)
    refused = ask(engine, said(work, **word), 7, said(work, outputs={}))["refused"]
    assert [each["lease"] for each in refused] == [work["lease"], None]
    assert error in refused[0]["error"]
    assert engine.state(flow).status == "completed"


def test_a_lease_cannot_be_changed_or_outlive_its_flow():
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    work = take(engine)
    [refused] = ask(engine, {"lease": work["lease"].replace(".15000.", ".15001."), "outputs": {}})["refused"]
    assert "names no attempt" in refused["error"]
    assert ask(engine, said(work, outputs={}))["refused"] == []
    engine.request("DELETE", f"/engine/flows/{flow}")
    assert len(ask(engine, said(work, outputs={}))["refused"]) == 1


def test_an_hour_of_releases_fails_the_item_with_no_doubt():
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    assert ask(engine, said(take(engine), release="lacks currency"))["work"] == []
    assert item(engine, flow).error == "lacks currency"
    engine.advance(29)
    assert ask(engine)["work"] == []
    engine.advance(hours=1)
    ask(engine, said(take(engine), release="still lacks it"))
    ended = item(engine, flow)
    assert (ended.code, ended.in_doubt, ended.retry_count) == ("bad_input", False, 0)


def test_an_attempt_that_began_starts_the_hour_of_releases_anew():
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    ask(engine, said(take(engine), release="no"))
    ask(engine, said(take(engine, name="r2"), retry="busy"))
    engine.advance(hours=2)
    ask(engine, said(take(engine), release="no"))
    assert engine.state(flow).status == "active"


def test_a_failed_flow_stops_its_invocations_and_waits_for_their_reports():
    step = runner("a", handling="compensated", work_config={"parallelism": 2})
    step["attributes"] = {"n": {"role": "required", "required": {"for_each": True}}}
    engine = Sandbox(step)
    flow = engine.start("a", {"n": [1, 2]})
    one, two = ask(engine)["work"]
    assert ask(engine, said(one, fail="no"), holding=[two["lease"]])["stop"] == [two["lease"]]
    undo = take(engine, said(two, outputs={}))
    assert (undo["action"], ask(engine, holding=[undo["lease"]])["stop"]) == ("compensate", [])
    ask(engine, said(undo, outputs={}))
    assert engine.state(flow).deactivated_at


def test_work_in_doubt_is_not_handed_over_once_its_key_may_be_forgotten():
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    take(engine)
    engine.advance(days=2)
    assert ask(engine)["work"] == []
    assert "forgotten its key" in engine.state(flow).error


def test_a_pause_and_a_cap_hold_work_back_and_priority_orders_it():
    engine = Sandbox(runner("a", work_config={"max_concurrency": 1}))
    first, low, high = (engine.start("a", priority=each) for each in ("high", "low", "high"))
    engine.request("POST", "/engine/steps/a/pause")
    assert ask(engine)["work"] == []
    assert item(engine, first).waiting_for[0].kind == "paused"
    engine.request("POST", "/engine/steps/a/resume")
    order = [take(engine)]
    assert item(engine, low).waiting_for[0].kind == "slot"
    for _ in range(2):
        order.append(take(engine, said(order[-1], outputs={})))
    assert ({each["flow_id"] for each in order[:2]}, order[2]["flow_id"]) == ({first, high}, low)


def one_at_a_time(engine, turns):
    """The calls that a runner with room for one is given by one web process, a tenth of a second apart."""
    rounds, reports, calls = RunnerRounds(engine._memory), (), []
    for _ in range(turns):
        rounds.serve(asker := Asker(Ask("r1", frozenset("ab"), room=1, reports=reports)))
        [attempt] = asker.work
        reports = (Reported(attempt.lease, Success({})),)
        calls.append(attempt.call)
        engine.advance(0.1)
    return calls


def test_neither_a_backlog_nor_a_long_fan_out_keeps_a_runner_from_another_step():
    each_n = {"n": {"role": "required", "required": {"for_each": True}}}
    engine = Sandbox(runner("a", attributes=each_n), runner("b"))
    engine.start("a", {"n": list(range(100))})
    for _ in range(30):
        engine.start("b")
    given = [call.step_id for call in one_at_a_time(engine, 40)]
    assert given.count("a") > 2 and given.count("b") > 2


def test_one_turn_in_ten_goes_to_lower_work():
    engine = Sandbox(runner("a"))
    low = engine.start("a", priority="low")
    for _ in range(30):
        engine.start("a", priority="high")
    assert [call.flow_id for call in one_at_a_time(engine, 12)].index(low) == 9


def test_a_memo_needs_no_runner():
    engine = Sandbox(runner("a", gives=["x"], handling="memoized"))
    engine.start("a")
    ask(engine, said(take(engine), outputs={"x": 1}))
    assert engine.run("a").result == {"x": 1}


def test_progress_is_an_event_at_most_once_a_second():
    engine = Sandbox(runner("a"))
    flow = engine.start("a")
    work = take(engine)
    for frame in range(5):
        ask(engine, said(work, progress=frame))
        engine.advance(0.4)
    assert [each.data["progress"] for each in engine.events(flow) if each.type == "work_progress"] == [0, 3]
    assert item(engine, flow).progress == 4


def test_only_the_runner_sees_sensitive_inputs_and_progress():
    step = runner("a", ["card"])
    step["attributes"]["card"]["sensitive"] = True
    engine = Sandbox(step)
    flow = engine.start("a", {"card": "4111111111111111"})
    work = take(engine)
    ask(engine, said(work, progress="my-checkpoint"), said(work, release="is 4111111111111111 a card?"))
    stored = [row.records for row in engine._memory.store.flows.values()]
    shown = json.dumps(
        [stored, engine.state(flow).to_json(), [each.to_json() for each in engine.events(flow)]]
    )
    assert "work_progress" in shown and "my-checkpoint" not in shown and "4111111111111111" not in shown
    again = take(engine, name="r2")
    assert (again["inputs"], again["progress"]) == ({"card": "4111111111111111"}, "my-checkpoint")


def test_a_step_is_healthy_while_a_live_runner_lists_it():
    engine = Sandbox(runner("a"))
    ask(engine, holding=["gone"])
    [live] = engine.request("GET", "/engine/cluster")["runners"]
    assert (live["id"], live["steps"], live["holding"]) == ("r1", ["a", "b"], 1)
    assert engine.request("GET", "/engine/health/a")["status"] == "healthy"
    engine.advance(11)
    assert engine.request("GET", "/engine/health/a")["status"] == "unknown"


@pytest.mark.parametrize(
    ("fields", "error"),
    [
        (
            {"runner": {"compensate": {"when": "attempted"}}},
            "runner.compensate: needs the handling compensated",
        ),
        ({"runner": {"invoke": {"when": "attempted"}}}, "unknown field"),
        (
            {"type": "service", "http": {"invoke": {"endpoint": "http://a/", "heartbeat": 1}}},
            "needs the mode async",
        ),
    ],
)
def test_a_mistake_in_a_definition_is_named(fields, error):
    with pytest.raises(EngineError, match=error):
        Sandbox().request("POST", "/engine/steps", runner("a") | fields)


def beating(**action):
    invoke = {"endpoint": "http://127.0.0.1/", "mode": "async", "heartbeat": 10_000, **action}
    engine = Sandbox({"id": "a", "type": "service", "http": {"invoke": invoke}})
    engine.stub("a", None)
    return engine, engine.start("a"), Webhook(engine.calls[0].webhook_url)


def test_an_async_service_may_ask_for_longer_until_its_next_beat():
    engine, _, webhook = beating()
    assert webhook.progress({"page": "é"}, within=60) is False
    engine.advance(59)
    webhook.progress()
    engine.advance(9)
    assert len(engine.calls) == 1
    engine.advance(3)
    assert json.loads(engine.calls[1].request.headers["Argyll-Progress"]) == {"page": "é"}
    assert webhook.progress(attempt=1) is True


def test_no_beat_outlasts_the_timeout_and_a_large_checkpoint_is_no_header():
    engine, flow, webhook = beating(timeout=30_000)
    webhook.progress("x" * 5000, within=600)
    engine.advance(32)
    assert "Argyll-Progress" not in engine.calls[1].request.headers
    engine.cancel(flow)
    assert webhook.progress() is True


def test_the_heartbeat_of_a_task_counts_from_its_first_beat():
    task = {"broker": "${ARGYLL_SECRET_BROKER}", "invoke": {"name": "t", "heartbeat": 10_000}}
    engine = Sandbox({"id": "a", "type": "task", "task": task})
    engine.stub("a", None)
    flow = engine.start("a")
    engine.advance(minutes=59)
    assert Webhook(engine.calls[0].webhook_url).progress() is False
    engine.advance(10)
    assert item(engine, flow).error == "no heartbeat for 10000 ms"


def test_an_answer_stops_growing_at_a_few_megabytes_and_the_rest_comes_next():
    engine = Sandbox(runner("a", ["text"]))
    flows = {engine.start("a", {"text": "x" * 900_000}) for _ in range(12)}
    answers = [ask(engine, room=1000)["work"] for _ in range(3)]
    assert [len(each) for each in answers] == [5, 5, 2]
    assert {(work["flow_id"], work["attempt"]) for each in answers for work in each} == {
        (flow, 1) for flow in flows
    }


@pytest.mark.parametrize(("first", "in_doubt"), [(False, False), (True, True)])
def test_an_attempt_that_changed_nothing_neither_leaves_doubt_nor_ends_it(first, in_doubt):
    engine = Sandbox(runner("a", work_config={"max_retries": 1}))
    flow = engine.start("a")
    ask(engine, said(take(engine), retry="down", in_doubt=first))
    engine.advance(minutes=1)
    ask(engine, said(take(engine), retry="down", in_doubt=False))
    assert (item(engine, flow).code, item(engine, flow).in_doubt) == ("gave_up", in_doubt)


def undoable(id, **fields):
    step = runner(id, gives=["x"], handling="compensated", **fields)
    step["attributes"]["x"]["compensated"] = True
    return step


def test_a_late_success_in_a_child_is_undone_with_its_parent():
    from_x = {"role": "output", "output": {"mapping": {"name": "x"}}}
    child = {"id": "child", "type": "flow", "flow": {"goals": ["a"]}, "attributes": {"y": from_x}}
    engine = Sandbox(undoable("a"), child, runner("b", ["y"]))
    flow = engine.start("b")
    frozen = take(engine)
    engine.advance(minutes=1)
    second = take(engine, name="r2")
    ask(engine, said(frozen, outputs={"x": 1}), room=0)
    ask(engine, said(take(engine), fail="no"), said(second, outputs={"x": 1}), room=0)
    undo = take(engine)
    assert (undo["action"], undo["token"], undo["inputs"]) == ("compensate", frozen["token"], {"x": 1})
    assert ask(engine, said(undo, outputs={}))["work"] == []
    assert (bool(engine.state(flow).deactivated_at), engine.state(flow).attention) == (True, [])


def test_cancelling_a_parent_stops_the_runner_of_its_child():
    engine = Sandbox(runner("a"), {"id": "child", "type": "flow", "flow": {"goals": ["a"]}})
    flow = engine.start("child")
    held = [take(engine)["lease"]]
    engine.cancel(flow)
    assert ask(engine, holding=held)["stop"] == held


def in_doubt():
    """A Flow that has failed because its runner froze, and that runner's work."""
    engine = Sandbox(runner("a", gives=["x"], work_config={"max_retries": 0}), runner("b", ["x"]))
    flow = engine.start("b")
    frozen = take(engine)
    engine.advance(minutes=1)
    assert (engine.state(flow).status, item(engine, flow).in_doubt) == ("failed", True)
    return engine, flow, frozen


def test_a_retry_sends_work_in_doubt_under_its_key_and_an_old_lease_does_not_end_it():
    engine, flow, frozen = in_doubt()
    retry = engine.retry(flow)
    again = take(engine, name="r2")
    assert (again["flow_id"], again["idempotency_key"]) == (retry, frozen["idempotency_key"])
    assert ask(engine, said(frozen, fail="no"), holding=[again["lease"]])["stop"] == []
    last = take(engine, said(frozen, outputs={"x": 1}), said(again, outputs={"x": 1}))
    ask(engine, said(last, outputs={}))
    assert (engine.state(retry).status, engine.state(flow).attention) == ("completed", [])


def test_a_retry_gives_no_new_key_to_work_that_succeeded_after_the_flow_had_failed():
    engine, flow, frozen = in_doubt()
    ask(engine, said(frozen, outputs={"x": 1}))
    engine.retry(flow)
    assert take(engine)["idempotency_key"] == frozen["idempotency_key"]


def test_an_undo_that_a_person_asks_for_again_goes_to_a_runner():
    engine = Sandbox(undoable("a"), runner("b", ["x"]))
    flow = engine.start("b")
    undo = take(engine, said(take(engine, said(take(engine), outputs={"x": 1})), fail="no"))
    ask(engine, said(undo, fail="locked"))
    engine.resolve(flow, "undo")
    again = take(engine)
    assert (again["action"], again["inputs"]) == ("compensate", {"x": 1})
    assert ask(engine, said(undo, fail="locked"), holding=[again["lease"]])["stop"] == []
    ask(engine, said(again, outputs={}))
    assert (item(engine, flow).status, engine.state(flow).attention) == ("compensated", [])


@pytest.mark.parametrize(("beats_again", "calls"), [(True, 2), (False, 3)])
def test_a_long_outage_of_web_costs_an_async_service_one_retry(beats_again, calls):
    def web_is_up(seconds):
        for _ in range(seconds):
            engine._memory.store.runners.note_listening()
            engine.advance(1)

    engine, _, webhook = beating()
    web_is_up(5)
    engine.advance(minutes=20)
    for _ in range(3):
        web_is_up(9)
        if beats_again:
            assert webhook.progress(attempt=2) is False
    assert len(engine.calls) == calls
