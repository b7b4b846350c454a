"""Earlier work is known by its for_each elements, so a Step with other for_each inputs would do it again."""

import pytest

from argyll.model.definitions.steps import Attribute, Handling, Role
from argyll.model.errors import Conflict
from tests.core.recovery import SILENCE, TOLERANT, Recovery, http
from tests.core.story import SYNC, log_of, required, service, sub_flow
from tests.support.catalogs import catalog_of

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


@pytest.mark.parametrize(("old", "today", "items"), [(EACH, ALL, 2), (ALL, EACH, 1)])
def test_a_whole_result_that_stands_is_not_carried_into_a_step_with_another_for_each(old, today, items):
    story = Recovery(pay(old, undo=SYNC), service("mail", ["paid"]))
    story.start("mail", box=[1, 2])
    for _ in range(items):
        story.answer("pay", paid=1)
    story.refuse("mail")
    story.fail("pay", *[http(422)] * items)
    story.say("stands")
    refused(story, pay(today, undo=SYNC))
    assert (len(boxes(story)), story.invoked[-2:]) == (items, ["mail", "mail"])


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


SHAPES = [
    (ALL, EACH, [{"box": 1, "paid": 7}]),
    (EACH, ALL, 7),
]


def paid_but_not_mailed(need, goal="mail", **options):
    story = Recovery(pay(need, **options), service("mail", ["paid"]), sub_flow("outer", "mail", ["box"]))
    story.start(goal, box=1)
    story.answer("pay", paid=7)
    story.refuse("mail")
    return story


@pytest.mark.parametrize("goal", ["mail", "outer"])
@pytest.mark.parametrize("handling", [Handling.STANDARD, Handling.FINAL])
@pytest.mark.parametrize(("old", "today"), [(EACH, ALL), (ALL, EACH)])
def test_a_result_is_not_carried_into_a_step_whose_outputs_have_another_shape(old, today, handling, goal):
    story = paid_but_not_mailed(old, goal, handling=handling)
    refused(story, pay(today, handling=handling))
    first, second = (call.body for call in story.calls("mail"))
    assert (boxes(story), second) == ([1], first)


@pytest.mark.parametrize("goal", ["mail", "outer"])
@pytest.mark.parametrize("handling", [Handling.PURE, Handling.STANDARD])
@pytest.mark.parametrize(("old", "today", "paid"), SHAPES)
def test_pure_work_is_done_again_to_give_its_result_the_new_shape(old, today, paid, handling, goal):
    story = paid_but_not_mailed(old, goal, handling=Handling.PURE)
    story.redefine(pay(today, handling=handling))
    story.try_again()
    assert story.invoked[-1] == "pay"
    story.answer("pay", paid=7)
    assert story.calls("mail")[-1].body == {"paid": paid}


@pytest.mark.parametrize(("old", "today"), [(EACH, ALL), (ALL, EACH)])
def test_an_item_that_is_carried_over_takes_the_new_shape(old, today):
    story = Recovery(
        pay(old, required("way", for_each=True), **TOLERANT),
        service("mail", ["paid"]),
    )
    story.start("mail", box=1, way=["card", "cash"])
    story.answer("pay", paid=7)
    story.refuse("pay")
    story.refuse("mail")
    story.redefine(pay(today, required("way", for_each=True), **TOLERANT))
    story.try_again()
    story.refuse("pay")
    entry = {"way": "card", "paid": 7} | ({"box": 1} if today is EACH else {})
    assert (len(boxes(story)), story.calls("mail")[-1].body) == (3, {"paid": [entry]})


def test_a_result_of_another_shape_fails_its_step_in_a_child_that_runs_only_since_a_feed_has_changed():
    others = (
        service("mail", ["paid", Attribute("seen", Role.FEED, feed_id="log")], ["sent"]),
        sub_flow("outer", "mail", ["box"], ["sent"]),
        service("ship", [required("sent", providers=("outer",))]),
        service("count", gives=["n"]),
        log_of("n"),
    )
    story = Recovery(pay(ALL), *others)
    first = story.start("ship", exclusive=["key"], box=1)
    story.answer("pay", paid=7)
    story.answer("mail", sent=1)
    story.refuse("ship")
    story.start("count")
    story.answer("count", n=1)
    story.catalog = catalog_of(pay(EACH), *others)
    story.try_again(first)
    assert (story.state.status, story.invoked[-1]) == ("failed", "count")
    assert "made with other for_each inputs" in story.state.error
    story.catalog = catalog_of(pay(ALL), *others)
    story.try_again()
    assert (boxes(story), story.calls("mail")[-1].body) == ([1], {"paid": 7, "seen": [1]})
