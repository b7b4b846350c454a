import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling
from tests.core.story import SYNC, Story, code, each, log_of, output, required, script, service, sub_flow

INNER = service("inner", ["seed"], ["ticket"], undo=SYNC)


def trip(*more, goal="inner"):
    story = Story(
        service("before", gives=["go"], undo=SYNC),
        sub_flow("outer", goal, [required("go", rename="seed")], [output("booking", rename="ticket")]),
        service("after", ["booking"]),
        INNER,
        log_of("ticket"),
        *more,
    )
    story.start("after")
    story.answer("before", go=1)
    return story


def child_of(story):
    return story.view(story.items("outer")[0].child_flow_id)


def test_each_item_starts_a_child_and_takes_its_attributes_as_the_response():
    story = Story(
        INNER, sub_flow("outer", "inner", [each("n", rename="seed")], [output("t", rename="ticket")])
    )
    story.start("outer", n=[1, 2])
    story.answer("inner", ticket="a")
    story.answer("inner", ticket="b")
    assert story.state.result == {"t": [{"seed": 1, "t": "a"}, {"seed": 2, "t": "b"}]}
    token = next(iter(story.step("outer").work_items))
    assert story.view(f"{story.flow}:outer:{token}").metadata == {
        "parent_flow_id": story.flow,
        "parent_step_id": "outer",
        "parent_work_item_token": token,
    }


def test_a_completed_child_deactivates_and_folds_only_when_its_parent_releases_it():
    story = trip()
    story.answer("inner", ticket="t")
    assert (child_of(story).status, child_of(story).deactivated_at, story.log) == ("completed", None, [])
    story.answer("after")
    assert (story.is_deactivated, story.log) == (True, ["t"])


def test_a_rollback_reaches_into_completed_children_however_deep():
    middle = sub_flow("middle", "inner", ["seed"], [output("pass", rename="ticket")])
    story = trip(middle, service("top", ["pass"], ["voucher"], undo=SYNC), goal="top")
    story.answer("inner", ticket="t")
    story.answer("top")
    for step_id in ("top", "inner", "before"):
        assert [attempt.call.step_id for attempt in story.unanswered] == [step_id]
        story.answer(step_id)
    assert (story.undone, story.is_deactivated, story.log) == (["top", "inner", "before"], True, [])


def test_a_failed_child_fails_its_item_and_is_undone_before_what_came_before_it():
    story = trip(service("last", ["ticket"]), goal="last")
    story.answer("inner", ticket="t")
    story.refuse("last")
    assert story.state.error == "step outer failed: step last failed: last said 422"
    assert story.undone == ["inner"]
    story.answer("inner")
    assert story.undone == ["inner", "before"]


def test_a_compensation_that_fails_in_a_child_shows_on_its_item():
    story = trip()
    story.answer("inner", ticket="t")
    story.refuse("after")
    story.refuse("inner")
    [item] = story.items("outer")
    assert (item.status, item.error) == (
        "compensate_failed",
        "step inner could not be undone: inner said 422",
    )


def test_a_cancel_reaches_active_children():
    story = trip()
    story.cancel("enough")
    assert child_of(story).error == "cancelled: enough"


def test_a_cancel_reaches_the_active_children_of_a_child_that_has_failed():
    story = Story(
        service("endless", gives=["x"], max_retries=-1),
        sub_flow("deep", "endless", gives=[output("y", rename="x")]),
        service("broken", gives=["z"]),
        service("join", ["y", "z"]),
        sub_flow("outer", "join"),
        service("other"),
    )
    story.start("outer", fallbacks=[["other"]])
    story.refuse("broken")
    story.refuse("endless", 503)
    story.cancel()
    assert story.is_deactivated


@pytest.mark.parametrize("order", [(0, 1, 0), (1, 0, 1)])
def test_the_reports_of_a_child_may_arrive_in_any_order_and_twice(order):
    story = trip(service("last", ["ticket"]), goal="last")
    story.answer("inner", ticket="t")
    story.message_for = lambda flow, name: (
        None if flow == story.flow else Story.message_for(story, flow, name)
    )
    story.refuse("last")
    story.answer("inner")
    del story.message_for
    ended, deactivated = letters = [story.message_for(*row) for row in story.due]
    assert (ended.letter.stage, deactivated.letter.stage) == ("ended", "deactivated")
    for place in order:
        story.apply(story.flow, letters[place])
    story.work()
    story.answer("before")
    assert (len(story.events("work_failed")), story.is_deactivated, story.due) == (1, True, {})


def test_a_memoized_flow_step_runs_again_once_a_step_inside_it_has_changed():
    price = script("price", "{cents: 5}", gives=["cents"])
    quote = sub_flow("quote", "middle", gives=[output("quoted", rename="sum")], handling=Handling.MEMOIZED)
    story = Story(price, sub_flow("middle", "price", gives=[output("sum", rename="cents")]), quote)

    def quoted(step):
        story.engine.catalog.replace(step)
        story.start("quote")
        return story.state.result["quoted"], bool(story.items("quote")[0].child_flow_id)

    changes = (price, replace(price, name="Renamed"), replace(price, script=code("{cents: 6}")))
    assert list(map(quoted, changes)) == [(5, True), (5, False), (6, True)]
