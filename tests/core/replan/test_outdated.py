"""Finding, counting and previewing the Flows that today's catalog would change."""

import pytest
from msgspec.structs import replace

from argyll.model.flows.state import FlowStatus
from argyll.model.flows.views import FlowQuery
from tests.core.replanning import NEW, SHIP, charge, order
from tests.core.story import log_of, service, sub_flow


def found(story, **query):
    return [each.id for each in story.engine.reading.flows(FlowQuery(**query)).flows]


@pytest.mark.parametrize(
    "today",
    [
        replace(SHIP, name="Ship"),
        service("ship", ["approved", "carrier"]),
        service("override", gives=["approved"]),
        log_of("parcel"),
    ],
    ids=["a change", "a refusal", "a new provider", "a new feed"],
)
def test_a_flow_is_outdated_if_a_replan_would_change_it_or_be_refused(today):
    story = order(service("ship", ["approved"], ["parcel"]))
    assert (found(story, outdated=True), found(story, outdated=False)) == ([], [story.flow])
    story.change(today)
    assert (found(story, outdated=True), found(story, outdated=False)) == ([story.flow], [])
    assert found(story, outdated=True, statuses=(FlowStatus.FAILED,)) == []


def test_a_flow_that_would_only_keep_a_step_has_another_version_of_it_but_is_not_outdated():
    story = order(sub_flow("outer", "ship"))
    plain, nested = story.flow, story.start("outer")
    story.answer("charge", charge="c2")
    story.change(today := charge(at=NEW))
    assert (found(story, outdated=True), found(story, outdated_step="charge")) == ([], [nested, plain])
    assert found(story, outdated_step="ship") == []
    counts = story.engine.reading.outlooks.count_other_versions({"charge": today, "ship": SHIP})
    assert counts == {"charge": 2, "ship": 0}

    story.change(replace(SHIP, name="Ship"))
    story.replan()
    assert (found(story, outdated_step="charge"), found(story, outdated_step="ship")) == (
        [nested, plain],
        [plain],
    )


def test_outdated_flows_come_in_pages_without_those_that_are_current_or_have_ended():
    story, outdated = order(), []
    story.cancel()
    story.answer("charge")
    for number in range(8):
        story.change(replace(SHIP, name=f"Ship {number % 2}"))
        story.start("ship")
        outdated += [] if number % 2 else [story.flow]
    first = story.engine.reading.flows(FlowQuery(outdated=True, limit=3))
    rest = found(story, outdated=True, limit=3, cursor=first.next_cursor)
    assert [each.id for each in first.flows] + rest == outdated[::-1]


def test_a_preview_groups_flows_by_their_answer_or_refusal():
    story = order()
    waiting = [story.flow, *(story.start("ship", carrier="post") for _ in range(7))]
    story.change(service("ship", ["approved", "carrier"]))
    most, one = story.engine.replanning.preview(FlowQuery(outdated=True), most=100)
    assert (most.count, most.flow_ids, most.answer.changed) == (7, waiting[:2:-1], ["ship"])
    assert (one.count, one.flow_ids, "needs 'carrier'" in one.refusal) == (1, waiting[:1], True)
