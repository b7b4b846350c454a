"""Settling by hand and cancelling without an undo, through the routes, for what only they can show."""

import pytest

from argyll.sdk import EngineError
from argyll.testing import Sandbox
from tests.testing.test_runners import ask, item, runner, said, take


def test_work_that_waits_for_a_runner_is_completed_and_never_handed_out():
    engine = Sandbox(runner("a", gives=["x"]), runner("b", ["x"]))
    flow = engine.start("b")
    assert (
        engine.settle(flow, "a", "complete", outputs={"x": 1})
        in engine.state(flow).executions["a"].work_items
    )
    assert take(engine)["step_id"] == "b"


def test_work_that_a_runner_holds_is_refused_and_its_retry_is_hastened():
    engine = Sandbox(runner("a", work_config={"init_backoff": 3_600_000}))
    flow = engine.start("a")
    work = take(engine)
    with pytest.raises(EngineError, match="has no work item") as refusal:
        engine.settle(flow, "a", "fail")
    assert (refusal.value.status, ask(engine, said(work, retry="busy"))["work"]) == (409, [])
    engine.settle(flow, "a", "now")
    assert take(engine)["attempt"] == 2


def test_work_that_waits_for_a_slot_is_failed_and_takes_none():
    engine = Sandbox(runner("a", work_config={"max_concurrency": 1}))
    first, second, third = (engine.start("a") for _ in range(3))
    work = take(engine)
    engine.settle(second, "a", "fail")
    assert (work["flow_id"], take(engine, said(work, outputs={}))["flow_id"]) == (first, third)
    assert (item(engine, second).code, item(engine, second).in_doubt) == ("refused", False)


@pytest.mark.parametrize(
    ("body", "problem"),
    [
        ({"action": "now"}, "step_id"),
        ({"step_id": "a", "action": "skip"}, "action"),
        ({"step_id": "a", "action": "fail", "outputs": {}}, "outputs: goes only with the action complete"),
    ],
)
def test_a_mistake_in_the_request_is_a_400(body, problem):
    engine = Sandbox(runner("a"))
    with pytest.raises(EngineError, match=problem) as refusal:
        engine.request("POST", f"/engine/flows/{engine.start('a')}/settle", body)
    assert refusal.value.status == 400


def test_a_cancel_without_an_undo_hands_no_compensation_to_a_runner():
    undoable = {"handling": "compensated", "runner": {"compensate": {}}}
    engine = Sandbox(runner("a", gives=["x"], **undoable), runner("b", ["x"]))
    flow = engine.start("b")
    ask(engine, said(take(engine), outputs={"x": 1}), room=0)
    engine.cancel(flow, undo=False)
    assert (engine.wait(flow).attention, ask(engine)["work"]) == ([], [])
