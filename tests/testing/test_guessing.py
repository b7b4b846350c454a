"""Whether an operator's request is refused does not tell them a sensitive value."""

import pytest

from argyll.sdk import EngineError, Fail, Service, step, wait_for
from argyll.testing import Response, Sandbox

PIN = "1234"
GUESSES = pytest.mark.parametrize("guess", [PIN, "0000"])


@step(output="voucher", sensitive=["pin", "voucher"])
def charge(pin: str) -> str:
    return pin


@charge.compensator
def refund(voucher: str) -> None: ...


@step
def ship(voucher: str) -> None:
    raise Fail("no van")


@step(output="sent", final=True)
def send(pin: str) -> bool:
    return True


@step
def close(sent: bool) -> None:
    raise Fail("no clerk")


@pytest.fixture
def engine():
    return Sandbox(Service(charge, ship, send, close, wait_for("approved", "all", after="voucher")))


@GUESSES
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_replan_refuses_any_value_for_a_sensitive_input_that_the_flow_has(engine, guess, dry_run):
    flow_id = engine.start("approved", {"pin": PIN})
    with pytest.raises(EngineError, match="has a value for 'pin', which is sensitive"):
        engine.replan(flow_id, inputs={"pin": guess}, dry_run=dry_run)


@GUESSES
def test_so_does_a_batch_of_replans_and_its_preview(engine, guess):
    engine.start("approved", {"pin": PIN}, tags="night")
    options = {"inputs": {"pin": guess}}

    [group] = engine.batches.preview("replan", options, tags="night").groups
    [refused] = engine.batches.wait(engine.batches.start("replan", options, tags="night")).refusals

    assert "which is sensitive" in group.refusal and refused.error == group.refusal


@GUESSES
def test_a_retry_is_judged_as_if_the_sensitive_input_were_new(engine, guess):
    flow_id = engine.run(close, {"pin": PIN}).id
    with pytest.raises(EngineError, match="the new inputs would change it"):
        engine.retry(flow_id, inputs={"pin": guess})


def test_a_retry_that_is_given_the_same_sensitive_input_does_no_work_twice():
    @step(output="sent")
    def send(pin: str) -> bool:
        calls.append(pin)
        return True

    calls, engine = [], Sandbox(Service(charge, send, close))
    engine.retry(engine.run(close, {"pin": PIN}).id, inputs={"pin": PIN})
    assert calls == [PIN]


@GUESSES
def test_sensitive_outputs_that_later_steps_have_used_cannot_be_given_again(engine, guess):
    engine.stub(charge, undo=Response(403))
    flow_id = engine.run(ship, {"pin": PIN}).id
    with pytest.raises(EngineError, match="which later steps have used"):
        engine.resolve(flow_id, "stands", outputs={"voucher": guess})


@GUESSES
def test_the_hidden_options_of_a_batch_are_not_compared_with_those_of_a_repeat(engine, guess):
    for _ in range(2):
        engine.run(ship, {"pin": "9999"}, tags="night")
    engine.batches.start("retry", {"inputs": {"pin": PIN}}, id="b", tags="night")
    assert engine.batches.start("retry", {"inputs": {"pin": guess}}, id="b", tags="night") == "b"
