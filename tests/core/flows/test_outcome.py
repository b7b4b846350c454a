import pytest

from argyll.model.errors import Conflict
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, optional, required, service


def test_the_result_merges_the_goals_and_later_goals_win():
    story = Story(service("a", gives=["x", "y"]), service("b", gives=["x"]), service("done", gives=["z"]))
    story.start("a", "b", "done", init={"z": [7, 8]})
    story.answer("b", x="b")
    story.answer("a", x="a", y="a")
    assert (story.state.result, story.is_deactivated) == ({"x": "b", "y": "a", "z": 7}, True)


def test_a_flow_whose_goals_are_all_done_completes_at_once():
    story = Story(service("done", gives=["z"]))
    story.start("done", z=1)
    assert (story.state.result, story.is_deactivated) == ({"z": 1}, True)


def test_a_flow_completes_once_no_step_is_active_and_other_failures_do_not_matter():
    story = Story(service("a", gives=["x"]), service("b", gives=["x"]), service("goal", ["x"]))
    story.start("goal")
    story.answer("a", x=1)
    story.answer("goal")
    assert story.state.status == "active"
    story.refuse("b")
    assert story.state.status == "completed"


def test_the_error_names_the_step_that_failed_first_on_the_way_to_the_goal():
    story = Story(
        *(service(id, gives=["x"]) for id in "ab"), service("middle", ["x"], ["y"]), service("goal", ["y"])
    )
    story.start("goal")
    story.refuse("b", 404)
    story.refuse("a")
    assert story.state.error == "step b failed: b said 404"


@pytest.mark.parametrize(("b_gives", "status"), [({}, "failed"), ({"x": 0}, "completed")])
def test_a_goal_skipped_by_a_match_fails_only_if_a_failure_left_it_no_candidate(b_gives, status):
    story = Story(
        *(service(id, gives=["x"]) for id in "ab"), service("goal", [required("x", match="value > 0")])
    )
    story.start("goal")
    story.refuse("a")
    story.answer("b", **b_gives)
    assert (story.step("goal").status, story.state.status) == ("skipped", status)


def card_or_invoice(card_needs="total", **options):
    story = Story(
        service("price", gives=["total"]),
        service("card", [card_needs], ["paid"], **options),
        service("invoice", ["total"], ["paid"]),
    )
    story.start("card", fallbacks=[["invoice"]])
    story.answer("price", total=5)
    return story


def test_a_fallback_waits_for_its_turn_and_reuses_what_is_done():
    story = card_or_invoice()
    assert story.invoked == ["price", "card"]
    story.refuse("card")
    story.answer("invoice", paid="later")
    assert (story.invoked, story.state.result) == (["price", "card", "invoice"], {"paid": "later"})


def test_a_fallback_whose_turn_never_comes_is_skipped():
    story = card_or_invoice()
    story.answer("card", paid="now")
    assert (story.step("invoice").status, story.state.result) == ("skipped", {"paid": "now"})


def test_a_set_falls_back_when_a_match_skips_every_goal_but_not_when_a_predicate_does():
    assert card_or_invoice(required("total", match="value > 9")).invoked == ["price", "invoice"]
    assert card_or_invoice(predicate="total > 9").state.status == "completed"


def test_a_flow_fails_when_no_set_is_left():
    story = card_or_invoice()
    story.refuse("card")
    story.refuse("invoice")
    assert story.state.error == "step invoice failed: invoice said 422"


def test_a_step_that_must_now_wait_for_a_later_set_keeps_no_due_row():
    waits = service("waits", [optional("tip", deadline=50)])
    story = Story(service("tip", gives=["tip"]), waits, service("first"), service("second"))
    story.start("first", "waits", fallbacks=[["second"], ["waits"]])
    story.refuse("first")
    assert (story.flow, "window/waits") not in story.due
    story.refuse("second")
    story.wait(50)
    assert story.sent("waits") == [{}]


def test_after_a_failure_nothing_starts_or_is_retried_but_work_under_way_may_report():
    story = Story(
        service("must_undo"),
        service("flaky", max_retries=5),
        service("slow", gives=["x"]),
        service("after", ["x"]),
    )
    story.start("must_undo", "flaky", "after")
    story.refuse("flaky", 503)
    story.refuse("must_undo")
    assert (story.state.status, story.is_deactivated) == ("failed", False)
    story.answer("slow", x=1)
    story.wait(60_000)
    statuses = {id: execution.status for id, execution in story.state.executions.items()}
    assert statuses == {"must_undo": "failed", "flaky": "failed", "slow": "completed", "after": "skipped"}
    assert (len(story.invoked), story.is_deactivated) == (3, True)


def test_a_cancelled_flow_awaits_its_calls_and_rolls_back():
    story = Story(service("pay", undo=SYNC), service("silent", invoke=ASYNC, max_retries=5))
    story.start("pay", "silent")
    story.cancel("changed my mind")
    story.cancel("again")
    story.answer("pay")
    story.answer("pay")
    assert (story.state.error, story.undone) == ("cancelled: changed my mind", ["pay"])
    assert not story.is_deactivated
    story.wait(TIMEOUT)
    assert story.is_deactivated


@pytest.mark.parametrize(("end", "status"), [(Story.answer, "completed"), (Story.refuse, "failed")])
def test_a_flow_that_ended_otherwise_cannot_be_cancelled(end, status):
    story = Story(service("a"))
    story.start("a")
    end(story, "a")
    with pytest.raises(Conflict, match=f"has already {status}"):
        story.cancel()
