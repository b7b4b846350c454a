import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import OnFailure
from argyll.model.flows.messages import Cancel
from tests.core.recovery import TOLERANT
from tests.core.stock import LEFT, STOCK, left
from tests.core.story import SYNC, Story, each, output, script, service, sub_flow

CHECK = service("check", ["sku", LEFT], ["ok"])
CHECKS = {
    "keyed": [CHECK, STOCK],
    "plain": [service("check", ["sku", replace(LEFT, feed_key=None)], ["ok"]), replace(STOCK, key=None)],
    "for_each": [service("check", [each("sku"), LEFT], ["ok"]), STOCK],
    "two flows down": [
        service("check", ["sku", LEFT], ["inner"]),
        sub_flow("middle", "check", ["sku"], [output("between", rename="inner")]),
        sub_flow("outer", "middle", ["sku"], [output("ok", rename="between")]),
        STOCK,
    ],
}


def failed_order(checks, exclusive=("tea",)):
    """`take` has been refused, after a check that found stock."""
    sell = script("sell", "{taken: n}", ["sku", "n"], ["taken"])
    story = Story(*checks, sell, service("take", ["ok", "sku"], ["taken"], undo=SYNC))
    failed = story.start("take", sku="tea", exclusive=exclusive)
    story.answer("check", ok=True, inner=True)
    story.refuse("take")
    return story, failed


@pytest.mark.parametrize("kind", CHECKS)
@pytest.mark.parametrize(("sold", "readings"), [(4, [10, 6]), (0, [10])])
def test_a_check_runs_again_only_if_it_would_read_something_else(kind, sold, readings):
    story, failed = failed_order(CHECKS[kind])
    story.start("sell", sku="tea", n=sold)
    story.retry(failed)
    story.work()
    assert [body["left"] for body in story.sent("check")] == readings


@pytest.mark.parametrize("kind", ["keyed", "for_each", "two flows down"])
def test_a_change_to_another_key_is_no_reason_to_run_again(kind):
    story, failed = failed_order(CHECKS[kind])
    story.start("sell", sku="mug", n=4)
    story.retry(failed)
    story.work()
    assert story.invoked == ["check", "take", "take"]


@pytest.mark.parametrize("kind", CHECKS)
def test_the_reading_is_compared_when_the_turn_comes_however_many_retries_passed_it_on(kind):
    story, failed = failed_order(CHECKS[kind])
    story.retry(failed)
    story.work()
    story.refuse("take")
    story.start("take", sku="tea", ok=True, exclusive=["tea"])
    story.tell(story.retry(failed), Cancel(None))
    story.retry(failed)
    story.answer("take", taken=3)
    assert [body["left"] for body in story.sent("check")] == [10, 7]


@pytest.mark.parametrize("kind", CHECKS)
def test_a_flow_without_keys_carries_the_check_over(kind):
    story, failed = failed_order(CHECKS[kind], exclusive=())
    story.start("sell", sku="tea", n=4)
    story.retry(failed)
    story.work()
    assert story.invoked == ["check", "take", "take"]


def test_a_check_inside_the_child_that_failed_runs_again():
    sell = script("sell", "{taken: 4}", ["sku"], ["taken"])
    story = Story(CHECK, service("pay", ["ok"]), sub_flow("order", "pay", ["sku"]), sell, STOCK)
    failed = story.start("order", sku="tea", exclusive=["tea"])
    story.answer("check", ok=True)
    story.refuse("pay")
    story.start("sell", sku="tea")
    story.retry(failed)
    story.work()
    assert [body["left"] for body in story.sent("check")] == [10, 6]


def test_work_that_the_feed_has_counted_is_not_done_again_for_having_changed_it():
    story = Story(CHECK, service("take", ["ok", "sku"], ["taken"]), service("ship", ["taken"]), STOCK)
    story.start("ship", sku="tea", exclusive=["tea"])
    story.answer("check", ok=True)
    story.answer("take", taken=1)
    story.refuse("ship")
    story.start_again()
    assert (story.invoked, left(story, "tea")) == (["check", "take", "ship", "ship"], [9])


def test_a_tolerant_step_repeats_only_its_failed_item_though_the_others_changed_their_keys():
    take = service("take", [each("sku"), LEFT], ["taken"], on_failure=OnFailure.CONTINUE)
    story = Story(take, service("ship", ["taken"]), STOCK)
    story.start("ship", sku=["tea", "mug"], exclusive=["tea", "mug"])
    story.answer("take", taken=1)
    story.refuse("take")
    story.refuse("ship")
    story.start_again()
    story.answer("take", taken=2)
    assert [body["sku"] for body in story.sent("take")] == ["tea", "mug", "mug"]
    assert left(story, "tea", "mug") == [9, 8]


@pytest.mark.parametrize("retries", [1, 2])
@pytest.mark.parametrize(("sold", "checked"), [("tea", [("tea", 6)]), ("jam", [])])
def test_a_tolerant_flow_step_checks_again_in_the_children_whose_readings_have_changed(
    sold, checked, retries
):
    checks = sub_flow(
        "checks", "check", [each("sku")], [output("oks", rename="ok")], parallelism=2, **TOLERANT
    )
    sell = script("sell", "{taken: 4}", ["sku"], ["taken"])
    story = Story(CHECK, checks, service("pay", ["oks"]), sell, STOCK)
    for attempt in range(retries):
        if attempt:
            story.start_again()
        else:
            story.start("pay", sku=["tea", "mug"], exclusive=["tea", "mug"])
            story.answer("check", ok=True)
        story.refuse("check")
        story.refuse("pay")
    failed, before = story.flow, len(story.sent("check"))
    story.start("sell", sku=sold)
    story.retry(failed)
    story.work()
    again = sorted((body["sku"], body["left"]) for body in story.sent("check")[before:])
    assert again == [("mug", 10), *checked]


def test_a_tolerant_flow_step_does_not_repeat_a_child_that_took_what_it_had_checked():
    take = service("take", ["ok", "sku"], ["taken"])
    orders = sub_flow("orders", "take", [each("sku")], [output("oks", rename="ok")], **TOLERANT)
    story = Story(CHECK, take, orders, service("pay", ["oks"]), STOCK)
    story.start("pay", sku=["tea", "mug"], exclusive=["tea", "mug"])
    story.answer("check", ok=True)
    story.answer("take", taken=1)
    story.refuse("check")
    story.refuse("pay")
    story.start_again()
    assert ([body["sku"] for body in story.sent("check")], left(story, "tea")) == (["tea", "mug", "mug"], [9])


def test_a_check_runs_again_if_a_person_undoes_the_work_that_a_queued_retry_took_over():
    take = service("take", ["ok", "sku"], ["taken"], undo=SYNC)
    story = Story(CHECK, take, service("ship", ["taken"]), service("hold"), STOCK)
    failed = story.start("ship", sku="tea", exclusive=["tea"])
    story.answer("check", ok=True)
    story.answer("take", taken=1)
    story.refuse("ship")
    story.refuse("take")
    story.start("hold", exclusive=["tea"])
    story.resolve(story.retry(failed), "undone")
    story.answer("hold")
    assert [body["left"] for body in story.sent("check")] == [10, 9]
