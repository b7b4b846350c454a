"""What a retry makes of work that is in doubt, or that could not be undone."""

import pytest

from argyll.model.calls.attempts import Success
from argyll.model.errors import Conflict
from tests.core.recovery import (
    ATTEMPTED,
    GARBAGE,
    SILENCE,
    Recovery,
    charge,
    http,
    in_doubt,
    not_undone,
    order,
    refunding,
)
from tests.core.story import ASYNC, SYNC, TIMEOUT, each, log_of, optional, output, service, sub_flow

IN_DOUBT, NOT_UNDONE = [("in_doubt", "charge")], [("not_undone", "charge")]
DEPTHS = pytest.mark.parametrize("goal", ["ship", "outer", "outermost"])


def quoted(goal="ship", **options):
    """The charge's amount comes from a Step that is undone, and so runs again."""
    quote = service("quote", gives=["amount"], undo=SYNC)
    story = order(quote, **options)
    story.start(goal)
    story.answer("quote", amount=5)
    return story


def quoted_and_not_refunded(goal):
    story = quoted(goal)
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.fail("charge", http(422))
    story.answer("quote")
    return story


# Work in doubt


@DEPTHS
@pytest.mark.parametrize("failure", [SILENCE, GARBAGE])
def test_work_in_doubt_keeps_its_token_and_its_entry_moves_along_the_line(goal, failure):
    story = order()
    line = [story.start(goal, amount=5)]
    for _ in range(2):
        story.fail("charge", failure)
        line.append(story.try_again())
        assert [story.entries(id) for id in line] == [[]] * (len(line) - 1) + [IN_DOUBT]
    story.answer("charge", charge_id="c1")
    story.answer("ship")
    assert (story.token_count(), story.entries(), story.undone) == (1, [], [])


@DEPTHS
def test_work_in_doubt_keeps_its_token_even_if_a_step_upstream_gives_it_other_inputs(goal):
    story = quoted(goal)
    story.fail("charge", SILENCE)
    story.answer("quote")
    story.try_again()
    story.answer("quote", amount=6)
    assert (story.sent("charge"), story.token_count()) == ([{"amount": 5}, {"amount": 6}], 1)


@pytest.mark.parametrize(("status", "entries", "tokens"), [(422, IN_DOUBT, 1), (402, [], 2)])
def test_a_refusal_of_other_inputs_says_nothing_of_the_first_attempt(status, entries, tokens):
    story = quoted()
    story.fail("charge", SILENCE)
    story.answer("quote")
    story.try_again()
    story.answer("quote", amount=6)
    story.fail("charge", http(status))
    story.answer("quote")
    assert story.entries() == entries
    story.try_again()
    story.answer("quote", amount=6)
    assert story.token_count() == tokens


def test_a_retry_that_never_reaches_work_in_doubt_holds_its_entry_and_can_undo_it():
    story = quoted()
    first = story.flow
    story.fail("charge", SILENCE)
    story.answer("quote")
    story.try_again()
    story.refuse("quote")
    assert (story.entries(first), story.entries(), story.say("undo", first).resolved) == ([], IN_DOUBT, 0)
    story.say("undo", outputs={"charge_id": "c1"})
    story.answer("charge")
    assert (story.undos(), story.entries()) == (
        [(":compensate", {"amount": 5, "charge_id": "c1"}, False)],
        [],
    )


@DEPTHS
@pytest.mark.parametrize("undone_by", ["the engine", "a person"])
def test_work_in_doubt_that_was_undone_runs_again_under_a_new_token(goal, undone_by):
    story, _ = in_doubt(goal, undo=ATTEMPTED if undone_by == "the engine" else SYNC)
    if undone_by == "the engine":
        story.answer("charge")
    else:
        story.say("undone")
    story.try_again()
    assert story.token_count() == 2


@DEPTHS
def test_work_in_doubt_that_stands_is_asked_for_its_outputs_under_the_same_token(goal):
    story, _ = in_doubt(goal)
    story.say("stands")
    story.try_again()
    assert (story.invoked, story.token_count(), story.entries()) == (["charge"] * 2, 1, [])


def test_work_in_doubt_that_stands_is_not_called_again_if_its_outputs_are_known_or_there_are_none():
    story = order(service("mail", undo=SYNC))
    story.start("ship", "mail", amount=5)
    attempt = story.fail("charge", SILENCE)
    story.fail("mail", SILENCE)
    story.say("stands")
    story.succeed_late(attempt, charge_id="c1")
    story.try_again()
    story.answer("ship")
    assert (story.invoked[2:], story.sent("ship")) == (["ship"], [{"charge_id": "c1"}])
    assert story.state.status == "completed"


@DEPTHS
@pytest.mark.parametrize("retry_ends", ["completed", "failed"])
def test_a_late_success_reaches_the_last_retry_which_alone_decides_on_it(goal, retry_ends):
    story, attempt = in_doubt(goal)
    story.try_again()
    story.fail("charge", SILENCE)
    story.try_again()
    story.succeed_late(attempt, charge_id="c1")
    assert story.undone == []
    if retry_ends == "completed":
        story.answer("charge", charge_id="c1")
        story.answer("ship")
    else:
        story.fail("charge", SILENCE)
        story.answer("charge")
    assert (story.state.status, story.entries()) == (retry_ends, [])
    assert len(story.undone) == (retry_ends == "failed")


# Compensations that failed


@DEPTHS
@pytest.mark.parametrize("failure", [SILENCE, http(502)])
def test_a_retry_does_not_build_on_work_that_may_have_been_undone(goal, failure):
    story = not_undone(goal, failure=failure)
    with pytest.raises(Conflict, match=r"step 'charge'.*may or may not have been undone.*resolve"):
        story.try_again()
    assert (story.state.retried_by, story.entries()) == (None, NOT_UNDONE)


def test_a_problem_callback_from_the_refund_makes_it_a_plain_refusal():
    story = refunding(undo=ASYNC)
    story.wait(TIMEOUT)
    with pytest.raises(Conflict, match="may or may not"):
        story.try_again()
    story.call_back(story.take("charge"), "too late to refund")
    story.try_again()
    assert story.invoked == ["charge", "ship", "ship"]


@DEPTHS
def test_a_retry_is_refused_while_a_compensation_that_a_person_asked_for_is_under_way(goal):
    story = not_undone(goal)
    story.say("undo")
    with pytest.raises(Conflict, match=r"step 'charge'.*is being undone.*resolve"):
        story.try_again()
    story.answer("charge")
    story.try_again()
    assert story.token_count() == 2


@DEPTHS
@pytest.mark.parametrize(("action", "tokens"), [("undone", 2), ("stands", 1)])
def test_a_persons_word_decides_whether_the_step_runs_again(goal, action, tokens):
    story = not_undone(goal, failure=SILENCE)
    story.say(action)
    story.try_again()
    assert (len(story.tokens("charge")), story.token_count()) == (tokens, tokens)


@DEPTHS
def test_work_whose_refund_was_refused_is_carried_over_with_its_entry_and_folds_once(goal):
    story = not_undone(goal, log_of("charge_id"))
    first = story.flow
    story.try_again()
    assert (story.entries(first), story.entries(), story.say("undo", first).resolved) == ([], NOT_UNDONE, 0)
    story.answer("ship")
    assert (story.invoked, story.entries(), story.log) == (["charge", "ship", "ship"], [], ["c1"])


@DEPTHS
@pytest.mark.parametrize("action", [None, "stands"])
def test_a_retry_that_fails_undoes_what_it_carried_over_with_the_same_key(goal, action):
    story = not_undone(goal)
    if action:
        story.say(action)
    story.try_again()
    story.refuse("ship")
    story.answer("charge")
    first, second = story.calls("charge", "compensate")
    assert (first.idempotency_key, first.body, story.entries()) == (second.idempotency_key, second.body, [])


@pytest.mark.parametrize("action", ["undo", "undone"])
def test_work_that_a_running_retry_rests_on_cannot_be_undone(action):
    story = not_undone()
    story.try_again()
    with pytest.raises(Conflict, match="is in use by that flow"):
        story.say(action)


@DEPTHS
def test_work_that_could_not_be_undone_is_never_done_twice_when_a_step_upstream_runs_again(goal):
    story = quoted_and_not_refunded(goal)
    with pytest.raises(Conflict, match=r"step 'charge'.*would be done twice"):
        story.try_again()
    story.say("stands")
    story.try_again()
    story.answer("quote", amount=6)
    story.answer("ship")
    assert (story.state.status, story.sent("charge")) == ("completed", [{"amount": 5}])


def test_a_new_provider_upstream_counts_as_a_step_that_runs_again():
    story = Recovery(
        service("charge", [optional("coupon")], ["charge_id"], undo=SYNC), service("ship", ["charge_id"])
    )
    story.start("ship")
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    story.refuse("charge")
    story.redefine(service("promote", gives=["coupon"]))
    with pytest.raises(Conflict, match="would be done twice"):
        story.try_again()


def test_a_child_of_the_retry_waits_while_the_earlier_child_is_undoing():
    story = not_undone("outer", undo=ASYNC)
    first = story.flow
    story.pause("outer")
    story.try_again()
    story.say("undo", first)
    story.pause("outer", False)
    story.wait(TIMEOUT // 2)
    assert story.invoked == ["charge", "ship"]
    story.post(story.take("charge"), Success({}))
    story.wait(TIMEOUT // 2)
    assert (story.invoked[2:], story.token_count(), story.entries(first)) == (["charge"], 2, [])


def test_a_child_of_the_retry_fails_rather_than_build_on_a_refund_that_has_since_become_doubtful():
    story = not_undone("outer")
    first = story.flow
    story.pause("outer")
    story.try_again()
    story.say("undo", first)
    story.fail("charge", SILENCE)
    story.pause("outer", False)
    assert "may or may not have been undone" in story.state.error
    assert (story.invoked, story.entries(first), story.entries()) == (["charge", "ship"], [], NOT_UNDONE)


# for_each


def booking(seats):
    """The last seat is in doubt, and the others have been undone, as has the Step that chose them."""
    story = Recovery(
        service("choose", gives=["seat"], undo=SYNC),
        service("book", [each("seat")], undo=SYNC, parallelism=9),
    )
    story.start("book")
    story.answer("choose", seat=seats)
    for _ in seats[1:]:
        story.answer("book")
    token = story.fail("book", SILENCE).call.token
    while story.unanswered:
        story.answer(story.unanswered[0].call.step_id)
    story.try_again()
    return story, token


@pytest.mark.parametrize(("seats", "keeper"), [("ab", "b"), ("ba", "b"), ("cab", "b"), ("ac", "c")])
def test_an_item_in_doubt_keeps_its_token_by_its_element_or_else_by_its_place(seats, keeper):
    story, token = booking(["a", "b"])
    story.answer("choose", seat=list(seats))
    earlier, later = story.calls("book")[:2], story.calls("book")[2:]
    assert [call.body["seat"] for call in later if call.token == token] == [keeper]
    assert earlier[0].token not in {call.token for call in later}


def test_a_step_whose_elements_have_changed_fails_rather_than_guess_until_its_work_is_resolved():
    story, _ = booking(["a", "b"])
    story.answer("choose", seat=["c"])
    story.answer("choose")
    assert "for_each elements have changed" in story.state.error
    assert (len(story.calls("book")), story.say("undone").resolved) == (2, 1)
    story.try_again()
    story.answer("choose", seat=["c"])
    assert story.sent("book")[2:] == [{"seat": "c"}]


def test_an_item_in_doubt_that_the_retry_has_no_use_for_still_needs_attention():
    story, _ = booking(["a", "b"])
    story.answer("choose", seat=["a"])
    story.answer("book")
    assert (story.state.status, story.entries()) == ("completed", [("in_doubt", "book")])


def test_work_in_doubt_is_not_done_again_by_a_step_that_has_since_been_given_for_each():
    story, _ = in_doubt()
    story.redefine(service("charge", [each("amount")], [output("charge_id")], undo=SYNC))
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again()
    assert (story.invoked, story.state.status, story.entries()) == (["charge"], "failed", IN_DOUBT)


def test_each_child_keeps_the_token_of_its_own_element():
    story = order(sub_flow("many", "ship", [each("amount")], parallelism=2))
    story.start("many", amount=[1, 2])
    story.fail("charge", SILENCE, SILENCE)
    story.try_again()
    assert len({(call.token, call.body["amount"]) for call in story.calls("charge")}) == 2
    assert (len(story.calls("charge")), story.entries()) == (4, IN_DOUBT * 2)


# New inputs


@pytest.mark.parametrize(
    ("inputs", "called"),
    [
        ({}, []),
        ({"street": "a"}, []),
        ({"street": "b"}, ["verify"]),
        ({"floor": 2}, ["verify"]),
        ({"sku": 2}, ["price"]),
    ],
)
def test_only_a_step_that_used_a_changed_value_runs_again(inputs, called):
    story = Recovery(
        service("verify", ["street", optional("floor")], ["address"]),
        service("price", ["sku"], ["amount"]),
        service("ship", ["address", "amount"]),
    )
    story.start("ship", street="a", sku=1)
    story.answer("verify", address=1)
    story.answer("price", amount=1)
    story.refuse("ship")
    story.try_again(**inputs)
    assert story.invoked[3:] == (called or ["ship"])
    assert inputs.items() <= {name: each[0].value for name, each in story.state.attributes.items()}.items()


@DEPTHS
def test_new_inputs_for_work_in_doubt_are_refused_until_it_is_resolved(goal):
    story, _ = in_doubt(goal)
    with pytest.raises(Conflict, match=r"step 'charge'.*the new inputs would change it"):
        story.try_again(amount=6)
    story.say("undone")
    story.try_again(amount=6)
    assert (story.sent("charge")[1], story.token_count()) == ({"amount": 6}, 2)


@DEPTHS
def test_new_inputs_never_make_work_that_stands_happen_twice(goal):
    story = not_undone(goal)
    with pytest.raises(Conflict, match="would be done twice"):
        story.try_again(amount=6)
    story.say("stands")
    story.try_again(amount=6)
    assert story.invoked == ["charge", "ship", "ship"]


def test_an_entry_stays_with_the_old_flow_if_the_retry_does_not_plan_its_step():
    story = Recovery(charge(), service("ship", ["charge_id"]))
    first = story.start("ship", amount=5)
    story.fail("charge", SILENCE)
    story.try_again(charge_id="by hand")
    story.answer("ship")
    assert (story.state.status, story.entries(), story.entries(first)) == ("completed", [], IN_DOUBT)
