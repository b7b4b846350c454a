"""Whoever may start, retry or resolve a Flow still can't answer for an assignee."""

import pytest

from argyll.sdk import EngineError, approval
from argyll.testing import Sandbox
from tests.support.definitions import output, required, script, subflow

PAY = script("pay", "{}", attributes={"approved": required()}, tags=["shop"])
REFUSED = "can't be given: it is the answer to step 'check', which has an assignee"


def check(assignee="finance"):
    return approval("check", assignee=assignee)


def test_a_start_cannot_give_the_answer():
    with pytest.raises(EngineError, match=REFUSED):
        Sandbox(check(), PAY).start("pay", {"approved": True})


def test_nor_in_a_space_that_leaves_the_wait_out():
    engine = Sandbox(check(), PAY)
    engine.apply(spaces=[{"id": "shop", "qbe": [["shop"]]}])
    with pytest.raises(EngineError, match=REFUSED):
        engine.start("pay", {"approved": True}, space_id="shop")


@pytest.mark.parametrize("goal", ["review", "ship"])
def test_nor_under_the_name_that_a_flow_step_gives_it(goal):
    review = subflow("review", ["check"], attributes={"cleared": output(name="approved")})
    engine = Sandbox(check(), review, script("ship", "{}", attributes={"cleared": required()}))
    with pytest.raises(EngineError, match=REFUSED):
        engine.start(goal, {"cleared": True})


def test_nor_can_a_retry_or_a_resolution_turn_a_no_into_a_yes():
    engine = Sandbox(check(), PAY)
    flow_id = engine.start("pay")
    [wait] = engine.waits()
    engine.signal(wait.signal, wait.key, {"approved": False}, token=wait.token)
    with pytest.raises(EngineError, match=REFUSED):
        engine.retry(flow_id, inputs={"approved": True})
    assert engine.resolve(flow_id, "stands", step_id="check", outputs={"approved": True}).resolved == 0
    retry_id = engine.retry(flow_id)
    assert [each.flow_id for each in engine.waits()] == [retry_id]


def test_a_parent_passes_the_answer_to_its_child():
    engine = Sandbox(check(), PAY, subflow("order", ["pay"], attributes={"approved": required()}))
    flow_id = engine.start("order")
    [wait] = engine.waits()
    engine.signal(wait.signal, wait.key, {"approved": True}, token=wait.token)
    assert engine.state(flow_id).status == "completed"


def test_the_answer_to_a_wait_that_anyone_may_answer_can_be_given():
    engine = Sandbox(check(assignee=None), PAY)
    assert engine.state(engine.start("pay", {"approved": True})).status == "completed"
