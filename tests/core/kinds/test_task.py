"""Task Steps, and the callback by which any async action asks for a retry."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Accepted, Action, FailedAttempt, TaskMessage
from argyll.model.definitions.steps import StepType, Task, TaskAction, UndoWhen
from argyll.model.events import flow_key
from argyll.model.flows.leases import Progress
from argyll.model.flows.messages import Callback, Cancel
from tests.core.story import ASYNC, BROKEN, Story, output, script, service

BROKER = "${ARGYLL_SECRET_BROKER}"


def reserve(when=UndoWhen.SUCCEEDED, **options):
    task = Task(BROKER, TaskAction("shop.reserve", "stock", 500), TaskAction("shop.release", when=when))
    step = service("reserve", ["sku"], [output("id", compensated=True)], undo=ASYNC, **options)
    return replace(step, type=StepType.TASK, http=None, task=task)


def published(story):
    attempt = story.take("reserve")
    story.report(attempt, Accepted())
    return attempt


def crash(story, attempt, numbered=True):
    call = attempt.call
    address = (call.step_id, call.token, call.action)
    number = call.attempt if numbered else None
    story.tell(
        call.flow_id, Callback(*address, FailedAttempt("crashed"), call.signature, False, True, number)
    )


def test_a_task_and_its_compensation_are_messages_that_await_a_callback():
    story = Story(reserve(), script("refuse", BROKEN, ["id"]))
    story.start("refuse", sku="tea")
    story.call_back(invocation := published(story), id="r-1")
    story.call_back(undo := published(story))

    assert [(each.call.task, each.call.body, each.timeout) for each in (invocation, undo)] == [
        (TaskMessage(BROKER, "stock", "shop.reserve"), {"sku": "tea"}, 500),
        (TaskMessage(BROKER, "stock", "shop.release"), {"id": "r-1"}, 500),
    ]
    assert (story.statuses("reserve"), story.is_deactivated) == (["compensated"], True)


@pytest.mark.parametrize("numbered", [True, False])
def test_a_crash_ends_its_attempt_at_once_and_leaves_doubt(numbered):
    story = Story(reserve(UndoWhen.ATTEMPTED, max_retries=1, init_backoff=10))
    story.start("reserve", sku="tea")
    crash(story, published(story), numbered)
    story.wait(20)
    crash(story, published(story), numbered)

    undo = story.take("reserve").call
    assert (story.state.error.endswith("crashed"), undo.action, undo.outcome_unknown) == (
        True,
        Action.COMPENSATE,
        True,
    )


def test_a_crash_that_is_reported_again_does_not_end_the_next_attempt():
    story = Story(reserve(max_retries=1, init_backoff=10))
    story.start("reserve", sku="tea")
    crash(story, first := published(story))
    crash(story, first)
    story.wait(20)
    second = published(story)
    crash(story, first)
    story.call_back(second, id="r-1")
    assert (second.call.attempt, story.state.status) == (2, "completed")


def test_a_crash_of_the_invocation_does_not_end_its_compensation():
    story = Story(reserve(), script("refuse", BROKEN, ["id"]))
    story.start("refuse", sku="tea")
    story.call_back(invocation := published(story), id="r-1")
    published(story)
    crash(story, invocation)
    assert story.statuses("reserve") == ["compensating"]


def report_progress(story, attempt, within):
    call = attempt.call
    address = (call.step_id, call.token, call.action)
    progress = Callback(*address, Progress(within), call.signature, attempt=call.attempt)
    return story.engine.transitions.apply(flow_key(call.flow_id), progress).to_beat


def test_progress_puts_the_deadline_off_and_never_brings_it_forward():
    story = Story(reserve(max_retries=0))
    story.start("reserve", sku="tea")
    attempt = story.take("reserve")
    report_progress(story, attempt, 180_000)
    report_progress(story, attempt, 0)
    story.report(attempt, Accepted())  # the broker's answer may come after the task has begun
    story.wait(180_499)
    assert story.statuses("reserve") == ["active"]
    story.wait(1)
    assert story.statuses("reserve") == ["failed"]


def test_progress_of_an_attempt_that_has_ended_is_told_to_stop():
    story = Story(reserve(max_retries=1, init_backoff=10))
    story.start("reserve", sku="tea")
    first = published(story)
    story.wait(510)
    published(story)
    assert report_progress(story, first, 0) == report_progress(story, first, 180_000) == (True, True)


def test_a_task_whose_flow_has_failed_may_stop_but_has_not_ended():
    story = Story(reserve())
    story.start("reserve", sku="tea")
    attempt = published(story)
    story.tell(attempt.call.flow_id, Cancel(None))
    assert report_progress(story, attempt, 180_000) == (True, False)
