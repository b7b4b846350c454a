"""A retry is planned from today's catalog, in which the same work may have another id."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict, NotFound
from tests.core.recovery import Recovery
from tests.core.shapes import detaching
from tests.core.story import SYNC, Story, service, sub_flow
from tests.support.catalogs import catalog_of


def shop(charge, **options):
    return service(charge, gives=["paid"], **options), service("ship", ["paid"])


@pytest.mark.parametrize("work", ["done", "carried over", "in doubt", "not undone"])
def test_a_retry_is_refused_if_a_renamed_step_might_do_its_work_again(work):
    options = {"undo": SYNC} if work == "not undone" else {}
    story = Story(*shop("charge", **options))
    story.start("ship")
    if work == "in doubt":
        story.refuse("charge", 500)
    else:
        story.answer("charge", paid=1)
        story.refuse("ship")
    if work == "carried over":
        story.start_again()
        story.refuse("ship")
    if work == "not undone":
        story.refuse("charge")
    story.catalog = catalog_of(*shop("pay", **options))
    with pytest.raises(Conflict, match=r"step 'charge'.*new step 'pay' might do it again"):
        story.start_again()


@pytest.mark.parametrize("work", ["refused", "undone"])
def test_work_that_does_not_stand_may_be_done_under_another_id(work):
    story = Story(*shop("charge", undo=SYNC))
    story.start("ship")
    if work == "refused":
        story.refuse("charge")
    else:
        story.answer("charge", paid=1)
        story.refuse("ship")
        story.answer("charge")
    story.catalog = catalog_of(*shop("pay", undo=SYNC))
    story.start_again()
    assert story.invoked[-1] == "pay"


@pytest.mark.parametrize(("outer", "inner"), [("checkout", "charge"), ("order", "pay")])
def test_the_same_holds_for_a_renamed_sub_flow_and_for_a_step_inside_one(outer, inner):
    def steps(outer, inner):
        return *shop(inner), sub_flow(outer, "ship"), replace(service("close"), after=(outer,))

    story = Story(*steps("order", "charge"))
    story.start("close")
    story.answer("charge", paid=1)
    story.refuse("ship")
    story.catalog = catalog_of(*steps(outer, inner))
    with pytest.raises(Conflict, match="might do it again"):
        story.start_again()


@pytest.mark.parametrize("is_inside", [False, True])
@pytest.mark.parametrize("failing", ["pack", "close"])
def test_the_same_holds_for_a_step_that_has_moved_into_a_sub_flow_or_out_of_it(is_inside, failing):
    def steps(is_inside):
        return (
            service("charge"),
            replace(service("pack"), after=("charge",) if is_inside else ()),
            replace(sub_flow("order", "pack"), after=() if is_inside else ("charge",)),
            replace(service("close"), after=("order",)),
        )

    story = Story(*steps(is_inside))
    story.start("close")
    story.answer("charge")
    if failing == "close":
        story.answer("pack")
    story.refuse(failing)
    story.catalog = catalog_of(*steps(not is_inside))
    with pytest.raises(Conflict, match="might do it again"):
        story.start_again()


def test_and_for_one_that_has_moved_out_of_a_detached_flow():
    def steps(inner, *outer):
        return (
            service("charge"),
            replace(service("pack"), after=inner),
            detaching("order", "pack"),
            replace(service("close"), after=("order", *outer)),
        )

    story = Story(*steps(("charge",)))
    story.start("close")
    story.refuse("close")
    story.catalog = catalog_of(*steps((), "charge"))
    with pytest.raises(Conflict, match="the new step 'charge' might do it again"):
        story.start_again()


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize("returns_as", ["charge", "pay"])
def test_a_payment_is_not_taken_again_by_a_step_that_one_retry_lacked(goal, returns_as):
    outer = sub_flow("outer", "ship")
    story = Recovery(*shop("charge", undo=SYNC), outer)
    first = story.start(goal)
    story.answer("charge", paid=1)
    story.refuse("ship")
    story.refuse("charge")
    story.catalog = catalog_of(service("ship"), outer)
    for _ in range(2):
        story.try_again()
        story.refuse("ship")
    story.catalog = catalog_of(*shop(returns_as, undo=SYNC), outer)
    with pytest.raises(Conflict, match=f"step 'charge'.*was not handed on.*step '(outer/)?{returns_as}'"):
        story.try_again()
    story.say("undone", first)
    story.try_again()
    assert story.invoked[-1] == returns_as


def lacked(goal, work):
    """A line whose first Flow took a payment, and whose two retries had no Step for that."""
    options = {"stands": {"undo": SYNC}, "final": {"handling": Handling.FINAL}, "standard": {}}[work]
    outer = sub_flow("outer", "ship")
    story = Recovery(*shop("charge", **options), outer)
    whole, line = story.catalog, [story.start(goal)]
    story.answer("charge", paid=1)
    story.refuse("ship")
    if work == "stands":
        story.refuse("charge")
        story.say("stands")
    story.catalog = catalog_of(service("ship"), outer)
    for _ in range(2):
        story.wait(2000)
        line.append(story.try_again())
        story.refuse("ship")
    return story, whole, line


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize("work", ["stands", "final", "standard"])
def test_a_payment_that_a_retry_lacked_is_not_taken_again_whatever_is_deleted(goal, work):
    story, whole, line = lacked(goal, work)
    story.engine.retention.expire(keep_ms=1000)
    story.catalog = whole
    with pytest.raises(Conflict, match="was not handed on"):
        story.try_again()
    for flow_id in line[:2]:
        with pytest.raises(Conflict, match="would repeat it: let that retry complete, or erase it first"):
            story.engine.erasing.erase(flow_id)


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize("completes", [True, False])
def test_such_a_line_goes_once_it_can_be_retried_no_more(goal, completes):
    story, _, line = lacked(goal, "stands")
    if completes:
        story.try_again()
        story.answer("ship")
    else:
        story.engine.erasing.erase(line.pop())
    for flow_id in line if completes else reversed(line):
        story.engine.erasing.erase(flow_id)
        with pytest.raises(NotFound):
            story.view(flow_id)


def test_work_that_a_child_lacked_is_remembered_after_its_sub_flow_is_dropped_too():
    def steps(*inside):
        close = replace(service("close"), after=("order",))
        return catalog_of(*inside, sub_flow("order", "ship"), close)

    story = Recovery()
    story.catalog = whole = steps(*shop("charge", handling=Handling.FINAL))
    story.start("close")
    story.answer("charge", paid=1)
    story.refuse("ship")
    for catalog, failing in (steps(service("ship")), "ship"), (catalog_of(service("close")), "close"):
        story.catalog = catalog
        story.try_again()
        story.refuse(failing)
    story.catalog = whole
    with pytest.raises(Conflict, match=r"step 'charge'.*was not handed on"):
        story.try_again()
