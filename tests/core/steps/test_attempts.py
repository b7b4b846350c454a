import pytest
from msgspec.structs import replace

from argyll.core.items.backoff import next_delay
from argyll.model.calls.attempts import Accepted, Action, FailedAttempt, Success
from argyll.model.definitions.steps import Backoff, WorkConfig
from argyll.model.errors import Forbidden, Invalid
from argyll.model.flows.due import DueKey
from argyll.model.flows.messages import Callback, Due
from argyll.model.operations.policy import Policy
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, service

DEAD = TIMEOUT + 2000  # a sync attempt is timed by its worker, so the engine gives it longer


def paying(**options):
    story = Story(service("pay", gives=["txn"], **{"init_backoff": 0} | options), sign_callbacks=True)
    story.start("pay")
    return story


@pytest.mark.parametrize(
    ("kind", "delays"),
    [("fixed", [10, 10, 10, 10]), ("linear", [10, 20, 30, 40]), ("exponential", [10, 20, 40, 50])],
)
def test_delays_grow_up_to_their_cap(kind, delays):
    work = WorkConfig(max_retries=4, init_backoff=10, max_backoff=50, backoff_type=Backoff(kind))
    assert [next_delay(work, Policy(), retries, 0) for retries in range(5)] == [*delays, None]


def test_absent_fields_take_the_settings_and_jitter_adds_at_most_a_tenth():
    assert [next_delay(WorkConfig(), Policy(), n, 1) for n in (0, 9, 10)] == [1100, 66_000, None]
    assert next_delay(WorkConfig(max_retries=-1), Policy(), 10**9, 0) == 60_000


@pytest.mark.parametrize("retries", [0, 2])
def test_n_retries_allow_one_attempt_more_all_under_one_token(retries):
    story = paying(max_retries=retries)
    while story.unanswered:
        story.refuse("pay", 500)
    assert story.tokens("pay") == [story.tokens("pay")[0]] * (retries + 1)
    assert story.state.status == "failed"


@pytest.mark.parametrize(("status", "calls"), [(503, 2), (429, 2), (408, 1), (302, 1)])
def test_only_a_5xx_or_a_status_in_retry_on_is_retried(status, calls):
    story = paying(max_retries=1, retry_on=(429,))
    story.refuse("pay", status)
    assert len(story.invoked) == calls


@pytest.mark.parametrize(("retry_after", "least", "most"), [(10, 100, 110), (700, 700, 700)])
def test_a_retry_is_never_early_and_retry_after_only_lengthens_the_delay(retry_after, least, most):
    story = paying(max_retries=1, init_backoff=100)
    story.refuse("pay", 503, retry_after=retry_after)
    story.wait(least - 1)
    assert story.apply(story.flow, Due(DueKey.work(story.tokens("pay")[0])), "eager") is None
    story.wait(most - least + 1)
    assert len(story.invoked) == 2


def test_an_attempt_is_sent_again_only_when_its_worker_must_be_dead():
    story = paying(max_retries=1)
    story.wait(DEAD - 1)
    assert story.apply(story.flow, Due(DueKey.work(story.tokens("pay")[0])), "eager") is None
    story.wait(1)
    assert story.tokens("pay") == [story.tokens("pay")[0]] * 2


def test_of_a_superseded_attempt_only_a_success_counts():
    story = paying(max_retries=2)
    story.wait(2 * DEAD)
    story.refuse("pay")
    assert story.statuses("pay") == ["active"]
    story.answer("pay", txn=2)
    story.answer("pay", txn=3)
    assert story.state.result == {"txn": 2}


def test_a_claim_that_is_given_back_spends_no_retry():
    story = paying()
    story.report(story.take("pay"), None)
    story.answer("pay", txn=1)
    assert (story.state.result, story.items("pay")[0].retry_count) == ({"txn": 1}, 0)


def test_a_claim_that_is_given_back_after_a_failure_is_not_made_again():
    story = paying()
    story.cancel()
    story.report(story.take("pay"), None)
    assert (story.invoked, story.is_deactivated) == (["pay"], True)


def test_a_claimant_that_asks_again_is_given_the_same_attempt():
    story = paying()
    attempt = story.take("pay")
    assert story.apply(story.flow, Due(DueKey.work(attempt.call.token)), attempt.claim) == attempt


def test_the_deadline_of_an_async_attempt_runs_from_when_it_was_sent():
    story = paying(invoke=ASYNC)
    story.wait(300)
    story.report(story.take("pay"), Accepted())
    story.wait(TIMEOUT - 1)
    assert story.statuses("pay") == ["active"]
    story.wait(1)
    assert story.step("pay").error == "no callback within 1000 ms"


def test_a_late_callback_settles_an_item_that_waits_to_retry():
    story = paying(invoke=ASYNC, max_retries=1, init_backoff=500)
    story.wait(TIMEOUT)
    assert story.statuses("pay") == ["not_completed"]
    story.call_back(story.take("pay"), txn=1)
    assert (story.state.result, story.due) == ({"txn": 1}, {})


def test_the_first_callback_wins_even_before_the_acknowledgement():
    story = paying(invoke=ASYNC)
    attempt = story.take("pay")
    story.call_back(attempt, txn=1)
    story.call_back(attempt, txn=2)
    story.call_back(attempt, "declined")
    story.report(attempt, FailedAttempt("bad gateway", 502))
    assert (story.state.result, len(story.events("work_succeeded"))) == ({"txn": 1}, 1)


def test_a_problem_posted_back_is_permanent_and_no_success_follows_it():
    story = paying(invoke=ASYNC, undo=SYNC, max_retries=5)
    attempt = story.take("pay")
    story.call_back(attempt, "declined")
    story.call_back(attempt, txn=1)
    assert (story.end_of("pay"), story.undone) == (("failed", "declined"), [])


@pytest.mark.parametrize(
    ("invoke", "change", "refusal", "words"),
    [
        (ASYNC, {"step_id": "other"}, Invalid, "no step 'other'"),
        (ASYNC, {"token": "\0"}, Invalid, "no work item"),
        (ASYNC, {"signature": None}, Forbidden, "signature"),
        (ASYNC, {"signature": "é"}, Forbidden, "signature"),
        (ASYNC, {"action": Action.COMPENSATE}, Invalid, "compensate call has not been sent"),
        (SYNC, {}, Invalid, "no async invoke action"),
    ],
)
def test_a_callback_that_nothing_awaits_is_refused(invoke, change, refusal, words):
    story = paying(invoke=invoke, undo=ASYNC)
    [call] = story.calls("pay")
    callback = Callback("pay", call.token, call.action, Success({}), call.signature)
    with pytest.raises(refusal, match=words):
        story.tell(story.flow, replace(callback, **change))


def test_the_signature_is_in_the_webhook_url_and_in_nothing_that_is_stored():
    story = paying(invoke=ASYNC)
    [call] = story.calls("pay")
    path = f"/callbacks/{story.flow}/pay/{call.token}/invoke"
    assert call.webhook_url == f"http://localhost:8080{path}?signature={call.signature}"
    assert call.signature not in repr(story.flows[story.flow])


def test_a_late_success_is_recorded_once_and_changes_no_outcome():
    story = paying(invoke=ASYNC)
    story.wait(TIMEOUT)
    attempt = story.take("pay")
    story.call_back(attempt, txn=1)
    story.call_back(attempt, txn=2)
    assert [event["outputs"] for event in story.events("work_succeeded_late")] == [{"txn": 1}]
    assert (story.state.status, story.state.attributes) == ("failed", {})


@pytest.mark.parametrize("retries", [0, 1])
def test_a_late_success_is_undone_even_after_the_flow_has_deactivated(retries):
    story = paying(invoke=ASYNC, undo=SYNC, max_retries=retries, init_backoff=500)
    story.wait(TIMEOUT)
    if retries:
        story.cancel()
    assert story.is_deactivated
    story.call_back(story.take("pay"), txn=1)
    story.answer("pay")
    assert (story.statuses("pay"), len(story.events("flow_deactivated"))) == (["compensated"], 1)
