"""Polling a job and reading pages."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Action, Shaped
from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict
from argyll.store.forms.large_values import LARGE_BYTES, PREFIX
from tests.core.recovery import AGAIN, ATTEMPTED, SILENCE, http
from tests.core.shaping import action, export, following
from tests.core.story import ASYNC, SYNC, TIMEOUT, code, each, required, service, sub_flow

FIRST, POLL = "POST /v1/exports", "GET /jobs/1"
DONE = {"outputs": {"file": "f"}}
WITH_STATE = "case body {null: {outputs: {file: state}}, body}"


def test_a_follow_waits_with_no_worker_and_brings_its_state_to_the_script():
    story = following(response=WITH_STATE, max_concurrency=1)
    [wait] = story.item.waiting_for
    assert (story.item.status, wait.kind, wait.until) == ("active", "follow", story.now + 100)
    story.wait(99)
    assert (story.requests, len(story.slots)) == ([FIRST], 0)
    story.wait(1)
    story.respond()
    assert (story.requests, story.state.result) == ([FIRST, POLL], {"file": {"page": 1}})


def test_each_url_is_resolved_against_the_last():
    story = export()
    story.start("export")
    for url in ("exports/7/", "pages?n=1", "?n=2", "", "HTTP://127.0.0.1:80/last"):
        story.respond({"follow": url})
    pages = ["GET /v1/exports/7/pages?n=1", *["GET /v1/exports/7/pages?n=2"] * 2]
    assert story.requests == [FIRST, "GET /v1/exports/7/", *pages, "GET /last"]


def test_a_follows_query_is_encoded_and_replaces_parameters_of_the_same_name():
    story = export()
    story.start("export")
    story.respond({"follow": "/pages?q=a%20b&page%5Bafter%5D=0", "query": {"page": {"after": "1&q=#"}}})
    story.respond({"follow": "", "query": {"page": {"after": "2"}}})
    assert story.requests[1:] == [
        "GET /pages?q=a%20b&page%5Bafter%5D=1%26q%3D%23",
        "GET /pages?q=a%20b&page%5Bafter%5D=2",
    ]


def test_a_follow_has_the_headers_of_the_request_script_but_not_its_query_or_body():
    request = '{json: 1, query: {a: 1}, headers: {"Account": "a", "Content-Type": "text/x"}}'
    story = following(request=request, after=0)
    assert (story.requests[1], story.calls()[1].shaped) == (POLL, Shaped(headers={"Account": "a"}))


def test_each_follow_has_retries_of_its_own_and_the_first_request_is_never_repeated():
    story = export(max_retries=1, **AGAIN)
    story.start("export")
    for url in ("/jobs/1", "/jobs/2"):
        story.fail("export", http(503))
        story.respond({"follow": url})
    story.wait(3 * TIMEOUT)  # the worker has died
    story.take("export")
    story.fail("export", http(503))
    assert story.requests == [FIRST] * 2 + [POLL] * 2 + ["GET /jobs/2"] * 2
    assert (story.item.status, story.item.in_doubt) == ("failed", True)


@pytest.mark.parametrize(
    ("result", "status", "in_doubt"),
    [(None, 404, True), (None, 422, True), (None, 402, True), (7, 400, True), ({"fail": "no"}, 200, None)],
)
def test_only_fail_ends_a_follow_without_doubt(result, status, in_doubt):
    story = following(undo=SYNC, after=0)
    story.respond(result, status)
    assert (story.item.status, story.item.in_doubt) == ("failed", in_doubt)
    assert story.entries() == [("in_doubt", "export")] * bool(in_doubt)


def test_an_answer_that_is_reported_twice_makes_one_follow():
    story = following(after=0)
    story.respond({"follow": "/jobs/1"}, attempt=story.attempts[0])
    assert story.requests == [FIRST, POLL]


def test_max_follows_ends_a_job_in_doubt_and_a_retry_counts_anew():
    story = following(max_follows=2, after=0)
    story.respond({"follow": "/jobs/2"})
    story.respond({"follow": "/jobs/3"})
    assert ("more than 2 follows" in story.item.error, story.item.in_doubt) == (True, True)
    story.start_again()
    story.respond({"follow": "/jobs/4"})
    assert story.requests == [FIRST, POLL, "GET /jobs/2", "GET /jobs/3", "GET /jobs/4"]


def test_items_keep_their_turn_while_they_follow_however_many_there_are():
    story = export(needs=[each("n")], parallelism=40)
    story.start("export", n=list(range(41)))
    while story.unanswered:
        story.respond({"follow": "/jobs/1", "after": 100})
    assert story.requests == [FIRST] * 40


def test_a_pause_holds_follows_too():
    story = following()
    story.pause("export")
    story.wait(5 * TIMEOUT)
    assert (story.requests, story.item.waiting_for[0].kind) == ([FIRST], "paused")
    story.pause("export", False)
    assert story.requests == [FIRST, POLL]


def test_states_that_are_past_leave_nothing_stored():
    story = following(after=0)
    for letter in "abc":
        story.respond({"follow": "/jobs/1", "state": letter * LARGE_BYTES})
    assert not [name for name in story.flows[story.flow].records if name.startswith(PREFIX)]


# A Flow that has failed


def test_a_cancelled_flow_stops_following():
    story = following()
    story.cancel()
    assert (story.is_deactivated, story.item.in_doubt, story.due) == (True, True, {})
    assert story.item.error == "stopped following because the flow failed"


def test_a_follow_that_is_asked_for_after_a_cancel_is_left_for_the_retry():
    story = export()
    story.start("export")
    story.cancel()
    story.respond({"follow": "/jobs/1"})
    assert (story.is_deactivated, story.requests) == (True, [FIRST])
    story.start_again()
    assert story.requests == [FIRST, POLL]


def test_a_compensated_job_is_followed_to_its_end_and_undone_before_what_it_rests_on():
    story = export(
        service("pick", gives=["month"], undo=SYNC), needs=["month"], undo=SYNC, max_retries=1, **AGAIN
    )
    story.start("export")
    story.answer("pick", month=1)
    story.cancel()
    story.respond({"follow": "/jobs/1"})
    story.fail("export", http(503))
    assert story.undone == []
    story.respond(DONE)
    undo = story.calls("export", Action.COMPENSATE)[0]
    assert (story.undone, undo.follow, undo.http.method) == (["export"], None, "POST")
    story.answer("export")
    story.answer("pick")
    assert (story.undone, story.entries(), story.is_deactivated) == (["export", "pick"], [], True)


def test_a_compensated_job_outlasts_the_failure_of_another_item():
    story = export(needs=[each("n")], undo=SYNC, parallelism=2, max_retries=1, init_backoff=100)
    story.start("export", n=[1, 2, 3])
    story.respond({"follow": "/jobs/1"})
    story.refuse("export")
    story.fail("export", http(503))
    story.wait(200)
    story.respond(DONE)
    assert (story.requests, story.undone) == ([FIRST, FIRST, POLL, POLL], ["export"])


@pytest.mark.parametrize("goal", ["export", "outer"])
def test_abandon_stops_a_compensated_job_in_doubt(goal):
    story = export(sub_flow("outer", "export"), undo=SYNC)
    story.start(goal)
    story.respond({"follow": "/jobs/1", "after": 100})
    story.abandon()
    assert (story.is_deactivated, story.entries(), story.requests) == (
        True,
        [("in_doubt", "export")],
        [FIRST],
    )


@pytest.mark.parametrize("result", [{"follow": "/jobs/2"}, {"retry": "busy"}])
def test_abandon_awaits_a_call_under_way_and_makes_no_other(result):
    story = following(undo=ATTEMPTED, after=0, max_retries=5, **AGAIN)
    story.abandon()
    assert story.undone == []
    story.respond(result)
    assert (story.requests, story.undos("export")) == ([FIRST, POLL], [(":compensate", {}, True)])


# A retry of the Flow


@pytest.mark.parametrize("goal", ["export", "outer"])
@pytest.mark.parametrize("undo", [None, SYNC])
def test_a_retry_resumes_at_the_last_follow_with_its_state(goal, undo):
    story = export(sub_flow("outer", "export", gives=["file"]), response=WITH_STATE, undo=undo)
    story.start(goal)
    story.respond({"follow": "/jobs/1", "state": [1]})
    for _ in range(2):
        story.fail("export", SILENCE)
        story.start_again()
    story.respond()
    assert (story.requests, story.token_count("export")) == ([FIRST, POLL, POLL, POLL], 1)
    assert (story.state.result, story.entries()) == ({"file": [1]}, [])


def test_a_retry_does_not_begin_a_job_anew_whose_outputs_were_unusable():
    story = export()
    story.redefine(replace(story.catalog.steps["export"], strict=True))
    story.start("export")
    story.respond({"follow": "/jobs/1"})
    story.respond({"outputs": {}})
    story.start_again()
    story.respond(DONE)
    assert (story.requests, story.state.result) == ([FIRST, POLL, POLL], {"file": "f"})


def test_nor_one_that_failed_its_require_after_a_person_said_that_it_stands():
    story = export()
    story.redefine(replace(story.catalog.steps["export"], require=code('file == "f"')))
    story.start("export")
    story.respond({"follow": "/jobs/1"})
    story.respond({"outputs": {"file": "other"}})
    story.say("stands", step_id="export")
    story.start_again()
    assert story.state.code == "unmet"
    story.start_again()
    assert story.requests == [FIRST, POLL, POLL]


@pytest.mark.parametrize("ending", [None, {"outputs": {"file": 7}}], ids=["in doubt", "unusable"])
def test_nor_one_whose_outputs_a_person_gave(ending):
    story = export()
    story.redefine(replace(story.catalog.steps["export"], require=code('file == "f"')))
    story.start("export")
    story.respond({"follow": "/jobs/1"})
    story.respond(ending, 200 if ending else 404)
    story.say("stands", step_id="export", outputs={"file": "other"})
    story.start_again()
    assert story.state.code == "unmet"
    story.start_again()
    assert story.requests == [FIRST, POLL, POLL]


def test_a_follow_that_a_gateway_refuses_is_in_doubt_whatever_the_script_says():
    story = following(undo=SYNC, after=0)
    story.respond({"fail": "no"}, 401)
    assert story.entries() == [("in_doubt", "export")]


@pytest.mark.parametrize("undo", [None, ATTEMPTED])
def test_a_job_that_failed_or_was_undone_begins_anew(undo):
    story = following(undo=undo, after=0)
    story.respond(*((None, 400) if undo else ({"fail": "no"}, 200)))
    if undo:
        story.answer("export")
    story.start_again()
    assert (story.requests, story.token_count("export")) == ([FIRST, POLL, FIRST], 2)


def test_a_resumed_job_is_asked_after_and_undone_with_the_inputs_that_began_it():
    others = service("pick", gives=["account"], undo=SYNC), service("mail", ["file"])
    needs = [required("account", compensated=True)]
    story = export(*others, request="{headers: {Account: account}}", needs=needs, undo=SYNC)
    story.start("mail")
    story.answer("pick", account="first")
    story.respond({"follow": "/jobs/1"})
    story.fail("export", SILENCE)
    story.answer("pick")
    story.start_again()
    story.answer("pick", account="second")
    story.respond(DONE)
    story.refuse("mail")
    assert {call.shaped.headers["Account"] for call in story.calls("export")} == {"first"}
    assert story.sent("export", Action.COMPENSATE) == [{"account": "first"}]


def failed_export(**options):
    story = export(needs=["month"], **options)
    story.start("export", month=1)
    story.respond({"follow": "/jobs/1"})
    story.fail("export", SILENCE)
    return story


def test_a_retry_with_other_inputs_does_not_get_the_result_of_the_old_request():
    story = failed_export()
    story.try_again(month=2)
    assert (story.requests[-1], story.sent("export")[-1]) == (FIRST, {"month": 2})
    with pytest.raises(Conflict, match="in doubt"):
        failed_export(undo=SYNC).try_again(month=2)


def test_a_follow_is_resumed_even_if_the_step_has_lost_its_script():
    story = failed_export()
    step = story.catalog.steps["export"]
    story.redefine(replace(step, http=replace(step.http, invoke=action(base=ASYNC))))
    story.start_again()
    assert (story.requests[-1], story.calls()[-1].webhook_url) == (POLL, None)


def test_a_refused_post_stays_in_doubt_and_a_retry_repeats_its_key_but_no_earlier_one():
    story = export(response="case status {200: body, null}")
    story.start("export")
    story.respond({"follow": "/jobs/1"})
    story.respond({"follow": "", "form": {"page": 2}})
    story.respond(status=402)
    assert story.item.in_doubt
    story.start_again()
    story.respond({"follow": ""})
    keys = [call.idempotency_key.removeprefix(call.token) for call in story.calls("export")]
    assert keys == ["", ":follow:1", ":follow:2", ":follow:2", ":follow:3"]
    assert story.requests[2:] == ["POST /jobs/1", "POST /jobs/1", POLL]


def test_a_pure_job_keeps_its_token_through_retries_that_never_start_its_step():
    story = export(service("pick", ["n"], ["picked"]), needs=["n", "picked"], handling=Handling.PURE)
    story.start("export", n=1)
    story.answer("pick", picked=1)
    story.respond({"follow": "/jobs/1"})
    story.fail("export", SILENCE)
    story.try_again(n=2)
    story.refuse("pick")
    story.try_again(n=1)
    story.answer("pick", picked=1)
    assert (len(story.calls("export")), story.token_count("export")) == (3, 1)


@pytest.mark.parametrize(("old", "today"), [(required("n"), each("n")), (each("n"), required("n"))])
@pytest.mark.parametrize(("n", "request_made", "tokens"), [(1, POLL, 1), ([1], FIRST, 2)])
def test_a_pure_job_goes_on_under_another_for_each_if_it_has_the_same_inputs(
    old, today, n, request_made, tokens
):
    story = export(needs=[old], handling=Handling.PURE)
    story.start("export", n=n)
    story.respond({"follow": "/jobs/1"})
    story.fail("export", SILENCE)
    story.redefine(export(needs=[today], handling=Handling.PURE).catalog.steps["export"])
    story.try_again()
    assert (story.requests[2:], story.token_count("export")) == ([request_made], tokens)
