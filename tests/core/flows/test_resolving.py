import pytest
from msgspec.structs import astuple, replace

from argyll.model.calls.attempts import Action, Success
from argyll.model.definitions.steps import Attribute, Role
from argyll.model.errors import Conflict
from argyll.model.flows.state import BEING_UNDONE
from tests.core.recovery import (
    AGAIN,
    ATTEMPTED,
    SILENCE,
    Recovery,
    charge,
    http,
    in_doubt,
    not_undone,
    order,
    refunding,
)
from tests.core.story import ASYNC, SYNC, TIMEOUT, each, log_of, output, required, service, sub_flow

IN_DOUBT, NOT_UNDONE = [("in_doubt", "charge")], [("not_undone", "charge")]
DEPTHS = pytest.mark.parametrize("goal", ["ship", "outer", "outermost"])


def outcome(story):
    state = story.state
    return state.status, state.error, state.completed_at, state.deactivated_at


@DEPTHS
def test_the_root_lists_and_announces_an_entry_at_any_depth(goal):
    story = refunding(goal)
    assert story.state.attention is None
    call = story.fail("charge", http(422)).call
    [entry] = story.state.attention
    assert astuple(entry)[:5] == ("not_undone", call.flow_id, "charge", call.token, "HTTP 422: no")
    [event] = story.events("attention_needed")
    assert (event["kind"], event["step_id"], event["token"]) == ("not_undone", "charge", call.token)
    assert (story.entries(), story.is_deactivated) == (NOT_UNDONE, True)


def test_a_completed_child_that_its_parent_cannot_undo_has_one_entry():
    story = Recovery(charge(), sub_flow("pay", "charge", ["amount"]), service("ship"))
    story.start("pay", "ship", amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.fail("charge", http(422))
    assert (story.entries(), story.statuses("pay")) == (NOT_UNDONE, ["compensate_failed"])
    story.try_again()
    story.answer("ship")
    assert (story.invoked.count("charge"), story.entries(), story.is_deactivated) == (1, [], True)


@DEPTHS
def test_an_entry_for_doubt_ends_only_when_the_late_success_has_been_undone(goal):
    story, attempt = in_doubt(goal)
    story.succeed_late(attempt, charge_id="c1")
    assert story.entries() == IN_DOUBT
    story.answer("charge")
    assert story.entries() == []


def test_a_late_success_that_cannot_be_undone_changes_the_kind_of_its_entry():
    story, attempt = in_doubt()
    story.succeed_late(attempt, charge_id="c1")
    story.fail("charge", http(422))
    assert story.entries() == NOT_UNDONE
    assert [event["kind"] for event in story.events("attention_needed")] == ["in_doubt", "not_undone"]


def test_a_refund_that_calls_back_after_it_was_given_up_ends_its_entry():
    story = refunding(undo=ASYNC)
    story.wait(TIMEOUT)
    assert story.entries() == NOT_UNDONE
    story.post(story.take("charge"), Success({}))
    assert (story.entries(), story.statuses("charge")) == ([], ["compensated"])


@DEPTHS
@pytest.mark.parametrize("action", ["undo", "undone", "stands"])
def test_resolving_changes_no_outcome_is_recorded_and_is_safe_to_repeat(goal, action):
    story = not_undone(goal)
    before, holder = outcome(story), story.state.attention[0].flow_id
    story.wait(10)
    assert [story.say(action, note="ticket 7").resolved for _ in range(2)] == [1, 0]
    assert outcome(story) == before
    if action == "undo":
        story.answer("charge")
    assert (story.entries(), story.say(action).resolved, outcome(story)) == ([], 0, before)
    [event] = story.events("attention_resolved", holder)
    assert (event["action"], event["note"], len(story.undone)) == (action, "ticket 7", 1 + (action == "undo"))
    assert (len(story.events("flow_deactivated")), story.due) == (1, {})


def test_only_the_entries_that_match_are_resolved():
    story = Recovery(service("book", [each("seat")], undo=SYNC, parallelism=3), service("pay", undo=SYNC))
    story.start("book", "pay", seat=[1, 2, 3])
    story.fail("book", SILENCE, SILENCE, SILENCE)
    story.fail("pay", SILENCE)
    second = story.tokens("book")[1]
    assert story.say("undone", step_id="other").resolved == 0
    assert story.say("undone", step_id="pay", token=second).resolved == 0
    assert story.say("undone", token=second).resolved == 1
    assert story.statuses("book") == ["failed", "compensated", "failed"]
    assert (story.say("stands", step_id="book").resolved, story.entries()) == (2, [("in_doubt", "pay")])


def test_resolving_a_child_leaves_its_siblings_alone():
    story = order(sub_flow("many", "ship", [each("amount")], parallelism=2))
    story.start("many", amount=[1, 2])
    first = story.fail("charge", SILENCE).call.flow_id
    second = story.fail("charge", SILENCE).call.flow_id
    assert story.say("undone", first).resolved == 1
    assert [entry.flow_id for entry in story.state.attention] == [second]


def test_undo_calls_again_with_the_same_key_and_counts_retries_from_zero():
    story = refunding(max_retries=1, **AGAIN)
    story.fail("charge", http(503), http(503))
    story.say("undo")
    story.fail("charge", http(503))
    assert story.entries() == NOT_UNDONE
    story.fail("charge", http(503))
    assert (story.statuses("charge"), story.say("undo").resolved) == (["compensate_failed"], 1)
    story.answer("charge")
    assert story.undos() == [(":compensate", {"amount": 5, "charge_id": "c1"}, False)] * 5
    assert story.entries() == []


def test_undo_uses_todays_definition_with_its_names_and_constants():
    story = not_undone()
    needs = [
        required("amount", rename="cents", compensated=True),
        Attribute("reason", Role.CONST, literal='"late"', compensated=True),
    ]
    gives = [output("charge_id", rename="id", compensated=True)]
    story.redefine(service("charge", needs, gives, undo=replace(ASYNC, endpoint="http://127.0.0.1/v2")))
    story.say("undo")
    attempt = story.take("charge")
    assert attempt.call.http.endpoint == "http://127.0.0.1/v2"
    assert attempt.call.body == {"cents": 5, "id": "c1", "reason": "late"}
    story.post(attempt, Success({}))
    assert story.entries() == []


def test_undo_uses_the_plans_definition_if_the_step_is_no_longer_compensated():
    story = not_undone()
    story.redefine(service("charge", ["amount"], ["charge_id"]))
    story.say("undo")
    first, second = story.calls("charge", Action.COMPENSATE)
    assert first == second


def test_undo_of_work_in_doubt_says_that_the_outcome_is_unknown():
    story, _ = in_doubt()
    story.redefine(charge(ATTEMPTED))
    story.say("undo")
    story.fail("charge", http(404))
    assert (story.undos(), story.entries()) == ([(":compensate", {"amount": 5}, True)], [])


def test_undo_of_work_in_doubt_is_refused_whole_if_an_endpoint_needs_an_output():
    by_id = replace(SYNC, endpoint="http://127.0.0.1/refunds/{charge_id}")
    story = order(service("hold", undo=SYNC), undo=by_id)
    story.start("outer", "hold", amount=5)
    story.fail("hold", SILENCE)
    story.fail("charge", SILENCE)
    with pytest.raises(Conflict, match=r"step 'charge'.*without the outputs 'charge_id'"):
        story.say("undo")
    story.work()
    assert (story.undone, len(story.entries())) == ([], 2)


def test_a_late_success_is_undone_although_a_person_said_that_it_never_happened():
    story, attempt = in_doubt()
    story.say("undone")
    assert story.statuses("charge") == ["compensated"]
    story.succeed_late(attempt, charge_id="c1")
    assert story.undos() == [(":compensate", {"amount": 5, "charge_id": "c1"}, False)]


def test_a_late_success_of_work_that_stands_is_recorded_and_not_undone():
    story, attempt = in_doubt()
    story.say("stands")
    story.succeed_late(attempt, charge_id="c1")
    assert (story.items("charge")[0].outputs, story.undone, story.entries()) == ({"charge_id": "c1"}, [], [])
    assert len(story.events("work_succeeded_late")) == 1


def test_work_cannot_be_said_to_stand_while_its_compensation_is_on_its_way():
    story = not_undone(max_retries=1)
    story.say("undo")
    with pytest.raises(Conflict, match="is being undone right now"):
        story.say("stands")
    story.fail("charge", http(503))
    assert story.say("stands").resolved == 1
    story.wait(60_000)
    assert (len(story.undone), story.entries(), story.due) == (2, [], {})


def test_undone_stops_a_compensation_that_a_person_had_asked_for():
    story = not_undone(max_retries=1)
    story.say("undo")
    assert story.statuses("charge")[0] in BEING_UNDONE
    story.say("undone")
    story.fail("charge", http(503))
    assert (story.statuses("charge"), story.entries(), story.due) == (["compensated"], [], {})


@pytest.mark.parametrize(("action", "folded"), [("undo", ["log"]), ("undone", ["log"]), ("stands", [])])
@pytest.mark.parametrize("goal", ["ship", "outer"])
def test_what_has_folded_is_not_retracted_and_the_answer_says_so(goal, action, folded):
    story = not_undone(goal, log_of("charge_id"))
    assert (story.say(action).folded, story.log) == (folded, ["c1"])


def test_work_that_is_undone_before_its_flow_deactivates_never_folds():
    story = order(service("slow"), log_of("charge_id"))
    story.start("ship", "slow", amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.fail("charge", http(422))
    assert story.say("undone").folded == []
    story.answer("slow")
    assert (story.is_deactivated, story.log) == (True, [])
