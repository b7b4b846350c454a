"""Earlier work is known by its for_each elements, so a Step with other for_each inputs would do it again."""

import pytest

from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict
from tests.core.recovery import SILENCE, TOLERANT, Recovery, http
from tests.core.story import SYNC, required, service, sub_flow

EACH, ALL = required("box", for_each=True), required("box")


def pay(*needs, **options):
    return service("pay", needs, ["paid"], **options)


def refused(story, today):
    """Then the old Step is put back, and the Flow retried with that."""
    old = story.catalog.steps[today.id]
    story.redefine(today)
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again()
    story.redefine(old)
    story.try_again()


def boxes(story, step_id="pay"):
    return [call.body["box"] for call in story.calls(step_id)]


def test_a_payment_that_stands_is_not_taken_again_as_part_of_a_list():
    story = Recovery(pay(EACH, undo=SYNC))
    story.start("pay", box=[1, 2])
    story.answer("pay", paid=1)
    story.refuse("pay")
    story.fail("pay", http(422))
    story.say("stands")
    refused(story, pay(ALL, undo=SYNC))
    assert boxes(story) == [1, 2, 2]


@pytest.mark.parametrize(("old", "today"), [(EACH, ALL), (ALL, EACH)])
def test_work_in_doubt_is_not_sent_again_under_other_tokens(old, today):
    story = Recovery(pay(old))
    story.start("pay", box=[1, 2])
    story.fail("pay", SILENCE)
    refused(story, pay(today))
    assert (len(boxes(story)), story.token_count("pay")) == (2, 1)


@pytest.mark.parametrize("goal", ["mail", "inner"])
@pytest.mark.parametrize(("old", "today"), [(EACH, ALL), (ALL, EACH)])
def test_final_work_in_a_child_is_not_done_again(old, today, goal):
    inside = [
        pay("box", handling=Handling.FINAL),
        service("mail", ["paid"]),
        sub_flow("inner", "mail", ["box"]),
    ]
    story = Recovery(*inside, sub_flow("outer", goal, [old]))
    story.start("outer", box=[1, 2])
    story.answer("pay", paid=1)
    story.refuse("mail")
    refused(story, sub_flow("outer", goal, [today]))
    assert len(boxes(story)) == 1


def test_work_is_still_known_by_its_elements_after_a_retry_with_the_new_step_has_carried_it_over():
    story = Recovery(pay(EACH, undo=SYNC), service("mail", ["paid"]))
    story.start("mail", box=[1, 2])
    story.answer("pay", paid=1)
    story.answer("pay", paid=2)
    story.refuse("mail")
    story.fail("pay", http(422), http(422))
    story.say("stands")
    story.redefine(pay(ALL, undo=SYNC))
    story.try_again()
    story.refuse("mail")
    story.fail("pay", http(422))
    story.answer("pay")
    story.say("stands")
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again()
    story.redefine(pay(EACH, undo=SYNC))
    story.try_again()
    assert len(boxes(story)) == 3


@pytest.mark.parametrize("options", [{}, TOLERANT, {"undo": SYNC}])
def test_work_that_was_undone_or_may_be_repeated_does_not_hold_back_a_mended_step(options):
    story = Recovery(pay(EACH, **options), service("mail", ["paid"]))
    story.start("mail", box=[1, 2])
    story.answer("pay", paid=1)
    story.refuse("pay")
    if "undo" in options:
        story.answer("pay")
    elif options:
        story.refuse("mail")
    story.redefine(pay(ALL, **options))
    story.try_again()
    assert boxes(story) == [1, 2, [1, 2]]


def test_a_whole_list_that_stands_is_not_taken_for_an_item_that_lacked_an_optional_input():
    story = Recovery(pay(ALL, undo=SYNC), service("mail", ["paid"]))
    story.start("mail", box=[1, 2])
    story.answer("pay", paid=1)
    story.redefine(pay(EACH, undo=SYNC))
    for retries in (True, False):
        story.refuse("mail")
        story.fail("pay", http(422))
        story.say("stands")
        if retries:
            story.try_again()
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again(box=[1, 2, 3])


def test_a_child_that_a_retry_had_no_use_for_is_still_known_by_its_elements():
    inside = [pay("box", undo=SYNC), service("mail", ["paid"])]
    story = Recovery(*inside, sub_flow("outer", "mail", [EACH]))
    story.start("outer", box=[1])
    story.answer("pay", paid=1)
    story.refuse("mail")
    story.fail("pay", http(422))
    story.say("stands")
    story.try_again(box=[2])
    story.refuse("pay")
    story.redefine(sub_flow("outer", "mail", [ALL]))
    with pytest.raises(Conflict, match="other for_each inputs"):
        story.try_again(box=[1, 2])
