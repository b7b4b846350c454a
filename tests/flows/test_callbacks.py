from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.flows.observing import bodies, held, nth_call, once_items_are, once_waiting
from tests.support import problem
from tests.support.definitions import NO_RETRY, NOT_SOON, QUICK, total


def scan(service, *answers, **fields):
    return service.step("scan", *answers, mode="async", gives=["pages"], **fields)


def test_the_callback_gives_the_outputs_and_the_acknowledgement_does_not(api, service):
    api.register(scan(service, {"pages": 0}))
    flow_id = api.start("scan")
    assert once_waiting(api, flow_id, "scan", "callback")["until"]

    assert nth_call(service, "/scan").call_back({"pages": 12}).status_code == 200
    assert api.deactivated(flow_id)["result"] == {"pages": 12}


def test_a_problem_posted_back_fails_the_flow_with_no_retry(api, service):
    api.register(scan(service, work_config=QUICK))
    flow_id = api.start("scan")
    nth_call(service, "/scan").call_back(problem(503, "paper jam"))

    assert "paper jam" in api.deactivated(flow_id)["error"]
    assert len(service.calls()) == 1


def test_a_callback_that_overtakes_the_acknowledgement_wins(api, service):
    api.register(scan(service, lambda call: call.call_back({"pages": 3}) and problem(400)))
    assert api.run("scan")["result"] == {"pages": 3}


def test_of_simultaneous_callbacks_one_counts_and_all_are_accepted(api, service):
    api.register(scan(service))
    flow_id = api.start("scan")
    call = nth_call(service, "/scan")

    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda pages: call.call_back({"pages": pages}), range(8)))

    assert {answer.status_code for answer in answers} == {200}
    result = api.deactivated(flow_id)["result"]
    assert [event["data"]["outputs"] for event in api.events(flow_id, "work_succeeded")] == [result]


def test_a_missed_deadline_sends_the_work_again_and_the_first_webhook_still_settles_it(api, service):
    api.register(scan(service, timeout=300, work_config=QUICK | {"max_retries": -1}))
    flow_id = api.start("scan")
    first, second = nth_call(service, "/scan"), nth_call(service, "/scan", 2)

    first.call_back({"pages": 1})

    assert api.deactivated(flow_id)["result"] == {"pages": 1}
    assert first.token == second.token


def test_a_callback_voids_the_retry_that_was_due(api, service):
    api.register(scan(service, problem(503), work_config=NOT_SOON))
    flow_id = api.start("scan")
    once_items_are(api, flow_id, "scan", "not_completed")

    nth_call(service, "/scan").call_back({"pages": 1})

    assert api.deactivated(flow_id)["result"] == {"pages": 1}


@pytest.mark.parametrize("body", [b"[]", b"12", b"{", b'{"pages": Infinity}'])
def test_a_malformed_callback_is_refused_and_a_good_one_may_follow(api, service, body):
    api.register(scan(service))
    flow_id = api.start("scan")
    call = nth_call(service, "/scan")

    assert call.call_back(body).status_code == 400
    assert call.call_back().status_code == 200
    assert api.deactivated(flow_id)["result"] == {}


def test_a_callback_for_anything_but_waiting_async_work_is_refused(api, service):
    api.register(scan(service, undo={}), service.step("bind", held(gate := service.gate())))
    flow_id = api.start(["scan", "bind"])
    scanning, binding = nth_call(service, "/scan"), nth_call(service, "/bind")

    for path in [
        f"nobody/scan/{scanning.token}/invoke",
        f"{flow_id}/nothing/{scanning.token}/invoke",
        f"{flow_id}/scan/{binding.token}/invoke",
        f"{flow_id}/scan/{scanning.token}/compensate",
        f"{flow_id}/bind/{binding.token}/invoke",
    ]:
        assert api.post(f"/callbacks/{path}", {}).status_code == 400, path

    gate.set()
    scanning.call_back()
    assert api.deactivated(flow_id)["status"] == "completed"


def test_a_success_after_the_flow_gave_up_is_recorded_once_undone_and_never_folded(api, service):
    feed = api.unique("pages")
    api.register(scan(service, timeout=200, undo={}, work_config=NO_RETRY), feeds=[total(feed, "pages")])
    failed = api.run("scan")
    call = nth_call(service, "/scan")

    assert [call.call_back({"pages": n}).status_code for n in (5, 6)] == [200, 200]

    later = once_items_are(api, failed["id"], "scan", "compensated")
    assert bodies(service, "/undo/scan") == [{"pages": 5}]
    assert len(api.events(failed["id"], "work_succeeded_late")) == 1
    assert (later["error"], later["attributes"], api.feed(feed)) == (failed["error"], {}, 0)


def test_a_success_after_the_service_itself_said_no_is_ignored(api, service):
    api.register(scan(service, undo={}))
    flow_id = api.start("scan")
    call = nth_call(service, "/scan")
    call.call_back(problem(422))
    failed = api.deactivated(flow_id)

    assert call.call_back({"pages": 5}).status_code == 200
    assert api.state(flow_id) == failed
