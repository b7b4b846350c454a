"""A cancel with `undo: false`."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Success
from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict
from argyll.model.flows.messages import Cancel
from tests.core.kinds.test_wait import gate
from tests.core.recovery import ATTEMPTED, SILENCE, TOLERANT, Recovery, charge, order, refunding
from tests.core.story import ASYNC, SYNC, code, each, log_of, output, service, sub_flow
from tests.core.test_loops import PAY, loop


def waive(story, abandon=False, flow_id=None):
    story.tell(flow_id or story.flow, Cancel("by phone", abandon, undo=False))


def approving(goal):
    """The charge is done, in a child that has completed if the goal is `confirm`, and a wait is open."""
    story = Recovery(
        charge(),
        gate(["charge_id"]),
        sub_flow("outer", "gate", ["amount"]),
        sub_flow("outermost", "outer", ["amount"]),
        log_of("charge_id"),
    )
    if goal == "confirm":
        story.redefine(
            sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
            replace(gate(["paid"]), id="confirm"),
        )
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    return story


GOALS = pytest.mark.parametrize("goal", ["gate", "outer", "outermost", "confirm"])


@GOALS
@pytest.mark.parametrize("abandon", [False, True])
def test_nothing_is_undone_or_listed(goal, abandon):
    story = approving(goal)
    waive(story, abandon)
    assert (story.state.code, story.is_deactivated, story.undone, story.entries(), story.due) == (
        "cancelled",
        True,
        [],
        [],
        {},
    )


@pytest.mark.parametrize("goal", ["gate", "outermost"])
def test_the_work_that_stands_is_folded_once(goal):
    story = approving(goal)
    waive(story)
    story.try_again()
    waive(story)
    assert story.log == ["c1"]


@GOALS
def test_a_retry_carries_the_work_over_and_undoes_it_if_it_fails(goal):
    story = approving(goal)
    waive(story)
    story.try_again()
    story.cancel()
    assert (story.invoked, story.undos()) == (
        ["charge"],
        [(":compensate", {"amount": 5, "charge_id": "c1"}, False)],
    )


def test_the_work_is_not_done_again_when_work_upstream_is():
    story = Recovery(
        service("quote", ["day"], ["amount"]),
        charge(),
        gate(["charge_id"]),
        sub_flow("outer", "gate", ["day"]),
    )
    story.start("outer", day=1)
    story.answer("quote", amount=5)
    story.answer("charge", charge_id="c1")
    waive(story)
    story.try_again(day=2)
    story.answer("quote", amount=5)
    assert story.invoked == ["quote", "charge", "quote"]


@pytest.mark.parametrize("goal", ["ship", "outermost"])
def test_a_call_that_was_under_way_stands_too(goal):
    story = order()
    story.start(goal, amount=5)
    waive(story)
    story.answer("charge", charge_id="c1")
    assert (story.is_deactivated, story.undone, story.entries()) == (True, [], [])


@pytest.mark.parametrize("goal", ["ship", "outermost"])
def test_work_in_doubt_is_listed_and_not_undone_until_it_is_known_to_stand(goal):
    story = order(invoke=ASYNC, undo=ATTEMPTED)
    story.start(goal, amount=5)
    waive(story, abandon=True)
    assert story.entries() == [("in_doubt", "charge")]
    story.post(story.take("charge"), Success({"charge_id": "c1"}))
    assert (story.entries(), story.undone) == ([], [])


@pytest.mark.parametrize("goal", ["ship", "outermost"])
def test_doubt_about_work_with_no_compensation_is_listed_too(goal):
    story = order()
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    waive(story)
    story.fail("ship", SILENCE)
    assert (story.entries(), story.undone) == ([("in_doubt", "ship")], [])


def test_a_person_may_still_have_work_in_doubt_undone():
    story = order(undo=ATTEMPTED)
    story.start("ship", amount=5)
    waive(story)
    story.fail("charge", SILENCE)
    story.say("undo")
    assert story.undone == ["charge"]


@pytest.mark.parametrize("goal", ["mail", "outer"])
def test_of_an_undo_for_a_fallback_only_the_call_that_was_sent_goes_on(goal):
    story = Recovery(
        service("book", [each("seat")], ["ticket"], undo=SYNC),
        service("mail", ["ticket"]),
        service("phone"),
        sub_flow("outer", "mail", ["seat"]),
    )
    story.start(goal, fallbacks=[["phone"]], seat=[1, 2, 3])
    for _ in range(3):
        story.answer("book", ticket="t")
    story.refuse("mail")
    waive(story)
    assert not story.is_deactivated
    story.answer("book")
    assert (story.is_deactivated, story.undone, story.entries()) == (True, ["book"], [])


def test_an_undo_that_a_pause_holds_is_never_sent():
    story = order(service("phone"))
    story.start("ship", fallbacks=[["phone"]], amount=5)
    story.answer("charge", charge_id="c1")
    story.pause("charge")
    story.refuse("ship")
    waive(story)
    story.pause("charge", False)
    assert (story.statuses("charge"), story.undone, story.due) == (["succeeded"], [], {})


def test_a_late_success_of_a_step_that_the_retry_skipped_stands_too():
    story = Recovery(charge(), gate([]))
    story.start("charge", "gate", amount=5)
    attempt = story.fail("charge", SILENCE)
    story.redefine(replace(charge(), predicate=code("false")))
    story.try_again()
    story.pause("charge")
    story.succeed_late(attempt, charge_id="c1")
    assert story.statuses("charge") == ["compensate_pending"]
    waive(story)
    story.pause("charge", False)
    assert (story.is_deactivated, story.undone, story.entries(), story.due) == (True, [], [], {})


def test_every_pass_of_a_loop_stands():
    story = Recovery(PAY, loop("loop", ["pay"], until="false"))
    story.start("loop")
    story.answer("pay", part=1)
    waive(story)
    story.answer("pay", part=2)
    assert (story.is_deactivated, story.undone, story.entries()) == (True, [], [])
    story.try_again()
    assert story.sent("pay") == [{"n": 1}, {"n": 2}, {"n": 3}]


def test_it_is_safe_to_repeat_and_a_cancel_that_means_the_opposite_is_refused():
    story = approving("gate")
    waive(story)
    waive(story)
    assert len(story.events("undo_waived")) == 1
    with pytest.raises(Conflict, match="its work stands"):
        story.cancel()
    with pytest.raises(Conflict, match="can't be waived"):
        waive(refunding(), abandon=True)


def test_a_child_is_refused():
    story = approving("outer")
    with pytest.raises(Conflict, match="cancel its root"):
        waive(story, flow_id=story.items("outer")[0].child_flow_id)


@pytest.mark.parametrize("is_asked_for", [False, True])
def test_an_undo_that_is_pending_in_a_kept_step_is_never_sent_and_its_work_is_listed(is_asked_for):
    story = Recovery(
        service("book", [each("seat")], ["ticket"], undo=ATTEMPTED, **TOLERANT),
        service("issue", ["ticket"], ["issued"], handling=Handling.FINAL),
        service("mail", ["issued"]),
        gate([]),
    )
    story.start("mail", fallbacks=[["gate"]], seat=[1, 2])
    story.answer("book", ticket="t")
    story.pause("book")
    story.fail("book", SILENCE)
    story.answer("issue", issued=True)
    story.refuse("mail")
    assert story.entries() == [("kept", "book")]
    if is_asked_for:
        story.say("undo")
    assert story.statuses("book").count("compensate_pending") == 1 + is_asked_for

    waive(story)
    story.pause("book", False)

    assert (story.undone, story.is_deactivated, story.statuses("book")) == ([], True, ["succeeded", "failed"])
    assert story.entries() == [("kept", "book"), ("in_doubt", "book")]


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize("options", [{}, {"undo": None}, {"undo": None, "handling": Handling.FINAL}], ids=str)
@pytest.mark.parametrize("action", ["undone", "stands"])
def test_a_retry_does_not_count_a_late_success_that_a_person_may_have_undone(goal, options, action):
    story = order(**options)
    story.start(goal, amount=5)
    attempt = story.take("charge")
    waive(story)
    story.report(attempt, SILENCE)
    story.say("undone", step_id="charge")
    story.succeed_late(attempt, charge_id="c1")
    with pytest.raises(Conflict, match="may or may not have been undone"):
        story.try_again()
    assert story.say(action, step_id="charge").resolved == 1
    story.try_again()
    if action == "undone":
        story.answer("charge", charge_id="c2")
    paid = {"undone": (2, [{"charge_id": "c2"}]), "stands": (1, [{"charge_id": "c1"}])}
    assert (story.token_count(), story.sent("ship")) == paid[action]
