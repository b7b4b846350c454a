"""Today's engine on a database that the first release left, made by make_dump.py."""

import pytest

from tests.flows.observing import bodies, item_statuses, nth_call
from tests.support import Service, until
from tests.upgrade.dumps import Dump, found, only
from tests.upgrade.format_1 import DEFINITIONS, ODD, SCHEDULE, SHOP

DUMP = Dump(1)
RECORD = DUMP.record


@pytest.fixture(scope="module")
def untouched():
    """Has no worker, so nothing moves."""
    with DUMP.upgraded("web") as stack:
        yield stack


@pytest.fixture(scope="module")
def shop():
    with Service() as service:
        service.route(SHOP, {})
        service.route(f"{SHOP}/slow", {"late": 1})
        service.route(f"{SHOP}/book", {"ticket": "t-1"})
        yield service


@pytest.fixture(scope="module")
def running(shop):
    with DUMP.upgraded("web", "worker", HTTP_PROXY=shop.url) as stack:
        yield stack.api


def call_back(api, path, outputs):
    assert api.post(RECORD["webhooks"][f"{SHOP}/{path}"], outputs).status_code == 200


def token(flow_id, path):
    return RECORD["tokens"][f"{flow_id} {SHOP}/{path}"]


@pytest.mark.parametrize("path", RECORD["answers"])
def test_all_that_the_first_release_answered_is_still_answered(untouched, path):
    old = untouched.answers[path]
    assert only(untouched.api.read(path), old) == old


def test_its_definitions_and_its_starts_are_recognised(untouched):
    api = untouched.api
    applied = api.post("/engine/apply", DEFINITIONS | {"schedules": [SCHEDULE]}).json()
    assert (applied["created"], applied["updated"], len(applied["unchanged"])) == ([], [], 14)
    assert api.start("charge", {"id": "done"}, order=ODD) == "done"
    assert (
        api.post("/engine/flows", {"id": "done", "goals": ["charge"], "inputs": {"order": 1}}).status_code
        == 409
    )


def test_its_flows_are_found_by_the_new_filters(untouched):
    api = untouched.api
    assert found(api, tags=["old"]) == "stuck done"
    assert found(api, tags=["\0é"]) == "done"
    assert found(api, goals=["pack", "outer"]) == "held awaiting stuck-child"
    assert found(api, goals=["line"]) == ""
    assert found(api, failed_step="ship") == "stuck-child stuck"
    assert found(api, failed_step="outer") == "stuck-child"
    assert found(api, attention=True) == "stuck-child stuck"
    assert found(api, codes=["refused", "script"]) == "undoing stuck-child stuck"
    assert found(api, codes=["gave_up"]) == "twice-b twice-a twice"
    assert found(api, retried=True) == "twice-a twice"
    assert found(api, failed_step="book", retried=False) == "twice-b"
    assert found(api, until=api.state("stuck-child")["created_at"]) == "stuck done"
    _, twice = api.post("/engine/flows/query", {"retried": True}).json()["flows"]
    assert (twice["goals"], twice["failed_step"], twice["retried_by"]) == (["book"], "book", "twice-a")


def test_a_callback_ends_its_flow_and_frees_the_slot_for_the_one_held(running, shop):
    assert shop.calls(f"{SHOP}/pack") == []
    call_back(running, "pack", {"box": 1})
    nth_call(shop, f"{SHOP}/pack").call_back({"box": 2})
    assert [running.deactivated(id)["result"] for id in ("awaiting", "held")] == [{"box": 1}, {"box": 2}]


def test_a_call_that_timed_out_is_retried_under_its_token(running, shop):
    assert running.deactivated("timed-out")["result"] == {"late": 1}
    assert [call.token for call in shop.calls(f"{SHOP}/slow")] == [token("timed-out", "slow")]


def test_a_child_ends_and_its_parent_starts_the_next(running, shop):
    call_back(running, "line", {"m": 10})
    nth_call(shop, f"{SHOP}/line").call_back({"m": 20})
    assert running.deactivated("parent")["result"] == {"m": [{"n": 1, "m": 10}, {"n": 2, "m": 20}]}


def test_a_rollback_goes_on_to_its_end(running, shop):
    call_back(running, "undo/reserve", {})
    flow = running.deactivated("undoing")
    assert (item_statuses(flow, "reserve"), flow.get("attention")) == (["compensated"], None)
    assert shop.calls(f"{SHOP}/undo/reserve") == [] and found(running, failed_step="refuse") == "undoing"


def kinds_listed(api, flow_id):
    return [entry["kind"] for entry in api.state(flow_id).get("attention", ())]


@pytest.mark.parametrize(("flow_id", "order"), [("stuck", 1), ("stuck-child", 2)])
def test_a_refund_that_failed_needs_attention_and_can_be_made_again(running, shop, flow_id, order):
    [entry] = running.state(flow_id)["attention"]
    assert (entry["kind"], entry["step_id"]) == ("not_undone", "charge") and "no refunds today" in entry[
        "error"
    ]
    assert entry["token"] == token(entry["flow_id"], "charge")

    resolve = f"/engine/flows/{flow_id}/resolve"
    assert running.post(resolve, {"action": "undo"}).json()["resolved"] == 1
    until(lambda: kinds_listed(running, flow_id) == ["not_folded"])  # the Feed has counted the charge
    [undo] = [call for call in shop.calls(f"{SHOP}/undo/charge") if call.json["order"] == order]
    assert (undo.json["amount"], undo.headers["Idempotency-Key"]) == (5, f"{entry['token']}:compensate")
    assert running.post(resolve, {"action": "undo"}).json()["resolved"] == 0
    assert running.post(resolve, {"action": "stands"}).json()["resolved"] == 1
    assert flow_id not in found(running, attention=True).split()


def test_a_further_retry_joins_the_line_and_repeats_no_work(running, shop):
    def retry(flow_id, **body):
        return running.post(f"/engine/flows/{flow_id}/retry", body)

    last = running.deactivated(retry("twice").json()["flow_id"])
    assert (last["result"], running.state("twice-b")["retried_by"]) == ({"ticket": "t-1"}, last["id"])
    assert {retry(id).json()["flow_id"] for id in ("twice", "twice-a", "twice-b")} == {last["id"]}
    assert retry("twice-a", id="another").status_code == 409
    assert [call.token for call in shop.calls(f"{SHOP}/book")] == [token("twice-b", "book")]
    assert bodies(shop, f"{SHOP}/quote") == []


def test_its_feed_folds_on_and_its_schedule_ticks(running, shop):
    shop.route(f"{SHOP}/charge", {"amount": 100})
    before = RECORD["answers"]["/engine/feeds/takings"]["state"]["value"]
    running.run("charge", order=3)
    assert running.feed("takings") == before + 100 > 100
    until(lambda: found(running, id_prefix="minutely-", statuses=["completed"]))


def test_retention_keeps_a_refund_that_failed_until_it_is_resolved():
    with Service() as shop, DUMP.upgraded("web", "worker", FLOW_RETENTION=1000, HTTP_PROXY=shop.url) as stack:
        api = stack.api
        until(lambda: api.get("/engine/flows/done").status_code == 404)
        for flow_id in ("stuck", "stuck-child"):
            assert api.post(f"/engine/flows/{flow_id}/resolve", {"action": "undone"}).json()["resolved"] == 1
            until(lambda id=flow_id: kinds_listed(api, id) == ["not_folded"])
            assert api.post(f"/engine/flows/{flow_id}/resolve", {"action": "stands"}).json()["resolved"] == 1
        until(lambda: not found(api, id_prefix="stuck"))
