"""Settling a Work Item by hand."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Success
from argyll.model.definitions.steps import Handling, ValueType
from argyll.model.errors import Conflict, Forbidden, Invalid
from argyll.model.flows.settlements import SettleAction, Settlement
from argyll.model.operations.access import AccessRole, Caller
from tests.core.kinds.test_wait import DAY, gate, open_waits, send, status, wait
from tests.core.recovery import ATTEMPTED, SILENCE, Recovery, http, order, refunding
from tests.core.shapes import detaching
from tests.core.story import ASYNC, code, each, output, required, service, sub_flow
from tests.core.test_loops import dunning

PATIENT = {"max_retries": 3, "init_backoff": 3_600_000}


def settle(story, step_id, action, caller=None, **fields):
    said = Settlement(SettleAction(action), step_id, **fields)
    answer = story.engine.recovery.settle(story.flow, said, caller)
    story.work()
    return answer


def retrying(goal="ship", failure=SILENCE, **options):
    story = order(**PATIENT | options)
    story.start(goal, amount=5)
    story.fail("charge", failure)
    return story


def awaiting_callback(**options):
    story = order(invoke=ASYNC, **options)
    story.start("ship", amount=5)
    return story, story.take("charge")


@pytest.mark.parametrize("goal", ["ship", "outermost"])
def test_work_that_is_completed_by_hand_goes_on_and_is_undone_if_the_flow_fails(goal):
    story = retrying(goal)
    flow_id, token = settle(story, "charge", "complete", outputs={"charge_id": "c1"}, note="by phone")
    assert story.events("work_settled", flow_id) == [
        {"step_id": "charge", "token": token, "action": "complete", "compensation": False, "note": "by phone"}
    ]
    story.refuse("ship")
    story.answer("charge")
    assert (story.invoked, story.undos()) == (
        ["charge", "ship"],
        [(":compensate", {"amount": 5, "charge_id": "c1"}, False)],
    )
    assert (story.is_deactivated, story.entries(), story.due) == (True, [], {})


def test_work_that_was_never_called_is_not_shown_as_carried_over_nor_memoized():
    story = Recovery(service("quote", gives=["price"], handling=Handling.MEMOIZED))
    story.pause("quote")
    story.start("quote")
    settle(story, "quote", "complete", outputs={"price": 1})
    assert (story.state.result, story.items("quote")[0].carried_over, story.memos) == ({"price": 1}, None, {})


@pytest.mark.parametrize(
    ("outputs", "problem"),
    [
        ({"charge_id": 7}, "must be of type string"),
        ({"chrage_id": "c1"}, "none of those of step 'charge'"),
        (None, "could not be undone without 'charge_id'"),
    ],
)
def test_a_mistake_in_the_outputs_is_refused_and_changes_nothing(outputs, problem):
    typed = output("charge_id", type=ValueType.STRING, compensated=True)
    story = Recovery(service("charge", gives=[typed], invoke=ASYNC, undo=ASYNC))
    story.start("charge")
    before = story.state
    with pytest.raises(Invalid, match=problem):
        settle(story, "charge", "complete", outputs=outputs)
    assert story.state == before


def test_an_output_that_a_later_step_cannot_do_without_must_be_given():
    story = Recovery(service("label", gives=["label", "note"], **PATIENT), service("ship", ["label"]))
    story.start("ship")
    story.refuse("label", 503)
    with pytest.raises(Invalid, match="step 'ship' would fail without 'label'"):
        settle(story, "label", "complete")
    settle(story, "label", "complete", outputs={"label": "L"})
    assert story.sent("ship") == [{"label": "L"}]


def test_the_outputs_must_meet_the_require():
    story = Recovery(replace(service("check", gives=["ok"], invoke=ASYNC), require=code("ok")))
    story.start("check")
    settle(story, "check", "complete", outputs={"ok": False})
    assert story.state.code == "unmet"


def test_sensitive_outputs_are_masked_in_the_events_and_the_note():
    story = Recovery(service("vault", gives=[output("card", sensitive=True)], invoke=ASYNC))
    story.start("vault")
    settle(story, "vault", "complete", outputs={"card": "4242424242"}, note="it is 4242424242")
    assert story.state.status == "completed"
    assert "4242424242" not in repr([story.state, story.recorded(story.flow)])


@pytest.mark.parametrize(("failure", "entries"), [(SILENCE, [("in_doubt", "charge")]), (http(503), [])])
def test_failing_by_hand_keeps_any_doubt_and_adds_none(failure, entries):
    story = retrying(failure=failure)
    settle(story, "charge", "fail", note="the bank is shut")
    assert (story.state.code, story.state.error, story.entries(), story.due) == (
        "refused",
        "step charge failed: failed by hand: the bank is shut",
        entries,
        {},
    )


def test_work_that_awaited_its_callback_is_in_doubt_and_a_late_success_is_undone():
    story, attempt = awaiting_callback()
    settle(story, "charge", "fail")
    assert story.entries() == [("in_doubt", "charge")]
    story.post(attempt, Success({"charge_id": "c1"}))
    assert story.undone == ["charge"]


def test_now_makes_a_retry_fall_due_under_the_same_token():
    story = retrying()
    settle(story, "charge", "now")
    assert (story.invoked, story.token_count()) == (["charge", "charge"], 1)


def test_now_sends_a_call_again_whose_callback_never_came_if_it_has_a_retry_left():
    story, _ = awaiting_callback(max_retries=1, init_backoff=DAY, undo=ATTEMPTED)
    settle(story, "charge", "now")
    with pytest.raises(Conflict, match="no next attempt"):
        settle(story, "charge", "now")
    assert (story.invoked, story.token_count(), story.statuses("charge")) == (["charge"] * 2, 1, ["active"])


def test_now_does_not_get_round_a_hold():
    story = order()
    story.pause("charge")
    story.start("ship", amount=5)
    settle(story, "charge", "now")
    assert (story.invoked, story.events("work_settled")) == ([], [])


@pytest.mark.parametrize("step_id", ["charge", "ship", "outer", "nothing"])
def test_work_that_waits_for_anything_else_is_refused(step_id):
    story = order()
    story.start("outer", amount=5)
    with pytest.raises(Conflict, match=f"step '{step_id}' has no work item in flow 'flow-1' that waits"):
        settle(story, step_id, "fail")


def test_a_token_chooses_among_several():
    story = Recovery(service("book", [each("seat")], invoke=ASYNC, parallelism=2))
    story.start("book", seat=[1, 2, 3])
    with pytest.raises(Invalid, match="token: 2 work items"):
        settle(story, "book", "complete")
    settle(story, "book", "complete", token=story.tokens("book")[1])
    assert story.statuses("book") == ["active", "succeeded", "active"]


@pytest.mark.parametrize(
    ("action", "status", "entries", "calls"),
    [
        ("complete", "compensated", [], 1),
        ("fail", "compensate_failed", [("not_undone", "charge")], 1),
        ("now", "compensating", [], 2),
    ],
)
def test_a_compensation_is_settled_in_the_same_ways(action, status, entries, calls):
    story = refunding(**PATIENT)
    story.fail("charge", http(503))
    settle(story, "charge", action)
    assert (story.statuses("charge"), story.entries(), len(story.undone)) == ([status], entries, calls)


@pytest.mark.parametrize(
    ("action", "status", "entries"),
    [("complete", "compensated", []), ("fail", "compensate_failed", [("not_undone", "charge")])],
)
def test_a_compensation_that_is_held_before_its_first_attempt_is_settled_without_one(action, status, entries):
    story = order()
    story.start("ship", amount=5)
    story.answer("charge", charge_id="c1")
    story.pause("charge")
    story.refuse("ship")
    settle(story, "charge", action)
    assert (story.statuses("charge"), story.entries()) == ([status], entries)
    assert (story.undone, story.events("comp_started")) == ([], [])


def test_what_was_meant_for_the_invocation_does_not_end_the_compensation():
    story = refunding(**PATIENT)
    story.fail("charge", http(503))
    with pytest.raises(Invalid, match="an undo gives none"):
        settle(story, "charge", "complete", outputs={"charge_id": "c1"})
    with pytest.raises(Conflict):
        settle(story, "charge", "complete", compensation=False)


def test_a_refund_that_a_deactivated_child_keeps_trying_can_be_completed():
    story = refunding("outer", max_retries=None)
    while not story.is_deactivated:
        story.fail("charge", http(503))
        story.wait(60_000)
    story.fail("charge", http(503))
    settle(story, "charge", "complete")
    assert (story.entries(), story.due) == ([], {})


@pytest.mark.parametrize("action", ["now", "complete"])
def test_a_timer_is_cut_short(action):
    story = Recovery(wait("nap", ["ms"], ["woke_at", output("echo", rename="ms")], duration="{ms}"))
    story.start("nap", ms=DAY)
    settle(story, "nap", action)
    assert (story.state.result["echo"], sorted(story.state.result), story.due) == (
        DAY,
        ["echo", "woke_at"],
        {},
    )


def test_a_wait_that_is_completed_takes_no_signal():
    story = Recovery(gate())
    story.start("gate")
    settle(story, "gate", "complete", outputs={"n": 1})
    assert (story.state.result, open_waits(story), status(story, send(story, n=2))) == ({"n": 1}, [], "kept")


def test_a_signal_that_comes_after_its_wait_was_failed_is_listed():
    story = Recovery(gate())
    story.start("gate")
    settle(story, "gate", "fail")
    send(story, n=2)
    assert story.entries() == [("late_signal", "gate")]


def test_now_has_a_signals_time_run_out_if_it_has_one():
    story = Recovery(gate(duration=DAY, otherwise='{"n": 0}'), replace(gate(), id="endless"))
    story.start("gate")
    settle(story, "gate", "now")
    assert story.state.result == {"n": 0}
    story.start("endless")
    with pytest.raises(Conflict, match="no time limit"):
        settle(story, "endless", "now")


@pytest.mark.parametrize("paused", [False, True])
@pytest.mark.parametrize("action", ["complete", "fail", "now"])
def test_an_assigned_wait_is_settled_only_by_those_who_may_answer_it(action, paused):
    story = Recovery(gate(["team"], assignee="{team}", duration=DAY), sub_flow("review", "gate", ["team"]))
    story.pause("gate", paused)
    story.start("review", team="finance")
    with pytest.raises(Forbidden, match="only its assignee"):
        settle(story, "gate", action, Caller("ops", AccessRole.OPERATOR))
    settle(story, "gate", action, Caller("finance", AccessRole.OPERATOR))
    assert story.is_deactivated is not (paused and action == "now")


@pytest.mark.parametrize("inside", ["gate", "check", "charge"])
def test_a_flow_step_is_not_completed_if_that_would_pass_over_an_approval_a_gate_or_an_undo(inside):
    check = replace(service("check", gives=["ok"]), require=code("ok"))
    story = order(gate(), check, sub_flow("part", inside, [required("amount")]))
    story.pause("part")
    story.start("part", amount=5)
    with pytest.raises(Conflict, match="is its child flow's"):
        settle(story, "part", "complete")
    settle(story, "part", "fail")
    assert (story.state.status, story.is_deactivated) == ("failed", True)


@pytest.mark.parametrize("outputs", [{}, {"flow_id": "bill-5"}])
def test_a_detached_flow_cannot_be_said_to_have_started(outputs):
    story = order(detaching("month", "charge", {"amount": {}}, id="bill-{amount}"))
    story.pause("month")
    story.start("month", amount=5)
    with pytest.raises(Conflict, match="succeeds only by starting its flow"):
        settle(story, "month", "complete", outputs=outputs)
    settle(story, "month", "fail")
    assert (story.state.status, story.is_deactivated) == ("failed", True)


@pytest.mark.parametrize(("action", "charges", "status"), [("now", 2, "active"), ("fail", 1, "failed")])
def test_a_loops_delay_is_cut_short_or_ends_the_loop(action, charges, status):
    story = dunning()
    story.refuse("charge")
    story.answer("warn")
    settle(story, "loop", action)
    assert (len(story.calls("charge")), story.state.status, open_waits(story)) == (charges, status, [])
