"""Signals that come after their wait has failed, and signals that answer one wait."""

import pytest

from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.waiting.signals import Address, Content, SignalRequest
from tests.core.kinds.test_wait import DAY, gate, open_waits, send, send_undelivered, status
from tests.core.story import Story, service, sub_flow
from tests.support.memory import LostCommit


def timed_out(*others, goal="gate", **options):
    story = Story(gate(duration=1000), *others)
    story.start(goal, **options)
    story.wait(1000)
    return story


def listed(story, flow_id=None):
    return [(each.kind, each.step_id) for each in story.view(flow_id or story.flow).attention or ()]


LISTED = [("late_signal", "gate")]


def test_a_late_signal_is_kept_and_lists_the_flow_once():
    story = timed_out()
    send(story, id="paid", n=1)
    send(story, id="paid", n=1)
    assert (listed(story), status(story, "paid")) == (LISTED, "kept")
    [event] = story.events("attention_needed")
    assert event["error"] == story.state.attention[0].error == "signal paid came too late for this wait"


@pytest.mark.parametrize("end", ["timeout", "cancel"])
def test_a_signal_that_finds_the_wait_still_open_as_it_fails_is_late_too(end):
    story = Story(gate(duration=1000))
    story.start("gate")
    story.now += 1001 if end == "timeout" else 0
    send_undelivered(story, n=1)
    story.work() if end == "timeout" else story.cancel()
    assert listed(story) == LISTED


def test_a_wait_that_failed_as_it_began_counts_too():
    story = Story(gate(["ms"], duration="{ms}"))
    story.start("gate", ms="soon")
    send(story, n=1)
    assert (story.state.code, listed(story)) == ("bad_input", LISTED)


def test_a_retry_is_not_held_up_and_ends_the_entry_by_taking_the_signal():
    story = timed_out()
    failed = story.flow
    send(story, n=1)
    story.start_again()
    assert (story.state.result, listed(story), listed(story, failed)) == ({"n": 1}, [], [])
    assert not story.store.finding.attention


def test_the_entry_ends_when_the_last_of_its_signals_is_withdrawn_even_after_it_expired():
    story = timed_out()
    for id in "ab":
        send(story, id=id, n=1)
    story.engine.signals.withdraw("a")
    story.wait(DAY)
    story.engine.retention.expire(None)
    assert (status(story, "b"), listed(story), len(story.events("attention_needed"))) == (
        "expired",
        LISTED,
        1,
    )
    story.engine.signals.withdraw("b")
    assert (listed(story), story.store.finding.attention) == ([], {})


def test_a_signal_that_is_withdrawn_before_the_flow_hears_of_it_lists_nothing():
    story = timed_out()
    story.engine.signals.withdraw(send_undelivered(story, n=1))
    story.work()
    assert (listed(story), story.events("attention_needed")) == ([], [])


def test_only_stands_dismisses_it_and_a_further_signal_lists_it_again():
    story = timed_out()
    first = send(story, n=1)
    assert [story.resolve(story.flow, action).resolved for action in ("undo", "undone", "stands")] == [
        0,
        0,
        1,
    ]
    assert (listed(story), story.store.finding.attention, status(story, first)) == ([], {}, "kept")
    send(story, id="second", n=2)
    assert story.state.attention[0].error == "signal second came too late for this wait"


@pytest.mark.parametrize(("ms", "entries"), [(7 * DAY - 1, LISTED), (7 * DAY, [])])
def test_a_failed_wait_counts_for_seven_days(ms, entries):
    story = timed_out()
    story.wait(ms)
    send(story, n=1)
    assert listed(story) == entries


def test_only_the_latest_wait_with_that_key_counts():
    story = timed_out()
    first, second = story.flow, story.start("gate")
    story.wait(1000)
    story.engine.signals.withdraw(send(story, n=1))
    assert [len(story.events("attention_needed", id)) for id in (first, second)] == [0, 1]
    story.start("gate")
    for _ in range(2):
        send(story, n=1)
    assert not story.store.finding.attention


@pytest.mark.parametrize("fails", [True, False])
def test_a_flow_that_is_still_running_is_listed_only_if_it_fails(fails):
    story = timed_out(service("invoice"), fallbacks=[["invoice"]])
    send(story, n=1)
    assert listed(story) == []
    story.refuse("invoice") if fails else story.answer("invoice")
    assert (listed(story), len(story.store.finding.attention)) == (LISTED * fails, fails)


def test_a_childs_late_signal_shows_on_the_root_which_retention_and_erasing_then_keep():
    story = timed_out(sub_flow("order", "gate"), goal="order")
    send(story, n=1)
    [entry], [event] = story.state.attention, story.events("attention_needed")
    assert entry.flow_id == event["child_flow_id"] == story.items("order")[0].child_flow_id
    story.wait(1000)
    story.engine.retention.expire(1)
    with pytest.raises(Conflict, match="needs attention"):
        story.engine.erasing.erase(story.flow)

    assert story.resolve(story.flow, "stands").resolved == 1
    story.engine.erasing.erase(story.flow)
    send(story, n=2)
    story.start("gate")
    assert (story.state.result, story.due, story.store.finding.attention) == ({"n": 1}, {}, {})


# An answer to one wait


def answer(story, token, id=None, key="k", **values):
    return story.engine.signals.send(SignalRequest(Address("go", key), Content(values), id, token=token))


@pytest.fixture
def two():
    story = Story(gate(duration=1000))
    for _ in range(2):
        story.start("gate")
    return story


def test_an_answer_passes_older_waits_and_may_be_repeated(two):
    first, second = open_waits(two)
    assert [answer(two, second.token, "yes", n=1) for _ in range(2)] == ["yes", "yes"]
    two.work()
    assert (two.state.result, open_waits(two)) == ({"n": 1}, [first])


@pytest.mark.parametrize("why", ["answered", "cancelled", "out of time", "other key"])
def test_an_answer_to_a_wait_that_is_not_open_is_refused_and_not_kept(two, why):
    token = open_waits(two)[1].token
    if why == "answered":
        answer(two, token, n=1)
    elif why == "cancelled":
        two.cancel()
    elif why == "out of time":
        two.now += 1001
    with pytest.raises(Conflict, match="no open wait"):
        answer(two, token, "late", "other" if why == "other key" else "k", n=2)
    assert two.store.signals.find("late") is None


def test_an_answer_must_fit(two):
    with pytest.raises(Invalid, match="must be of type number"):
        answer(two, open_waits(two)[0].token, n="one")


@pytest.mark.parametrize("ends", [True, False])
def test_an_answer_that_was_cut_short_goes_to_no_other_wait_and_a_repeat_tells_its_fate(two, ends):
    first, second = open_waits(two)
    two.store.losing_all = True
    with pytest.raises(LostCommit):
        answer(two, second.token, "yes", n=1)
    two.store.losing_all = False
    if ends:
        two.cancel()
        with pytest.raises(Conflict, match="no open wait"):
            answer(two, second.token, "yes", n=1)
        with pytest.raises(NotFound):
            status(two, "yes")
    else:
        assert status(two, answer(two, second.token, "yes", n=1)) == "used"
    assert (open_waits(two), listed(two)) == ([first], [])


def test_a_signal_that_has_expired_and_been_deleted_when_its_flow_hears_of_it_is_listed():
    story = timed_out()
    send_undelivered(story, n=1)
    story.now += 30 * DAY
    for _ in range(2):
        story.engine.retention.expire(None)
    story.work()
    assert listed(story) == LISTED
