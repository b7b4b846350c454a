"""Today's engine on a database that the third release left, made by make_dump.py."""

import pytest

from tests.flows.observing import bodies, nth_call, statuses
from tests.support import Api, Service, until
from tests.support.definitions import script, total
from tests.upgrade.dumps import Dump, only
from tests.upgrade.format_3 import CARD, DEFINITIONS, SETTINGS, SHOP, billing, work

DUMP = Dump(3)


@pytest.fixture(scope="module")
def shop():
    with Service() as service:
        service.route(SHOP, {})
        yield service


@pytest.fixture(scope="module")
def stack(shop):
    """Its `first_answers` and `first_apply` are from before any worker ran."""
    with DUMP.upgraded("web", HTTP_PROXY=shop.url, **SETTINGS) as stack:
        stack.first_answers = {path: stack.api.read(path) for path in stack.answers}
        stack.first_apply = stack.api.post("/engine/apply?owner=shop", DEFINITIONS).json()
        stack.start("worker")
        yield stack


@pytest.fixture
def api(stack):
    return stack.api


def attention(api, flow_id):
    return sorted(entry["kind"] for entry in api.state(flow_id).get("attention", []))


def retried(api, flow_id):
    return api.deactivated(api.post(f"/engine/flows/{flow_id}/retry").json()["flow_id"])


def test_all_that_it_answered_is_still_answered_and_its_definitions_are_recognised(stack):
    assert only(stack.first_answers, stack.answers) == stack.answers
    assert (stack.first_apply["created"], stack.first_apply["updated"]) == ([], [])


def test_a_runner_keeps_its_lease_and_its_report_counts(api):
    lease = DUMP.record["handed_out"]["lease"]
    assert not work(api, holding=[lease])["stop"]
    assert not work(api, reports=[{"lease": lease, "outputs": {"pages": 2}}])["refused"]
    assert api.deactivated("leased")["result"] == {"pages": 2}
    assert len(api.events("leased", "work_started")) == 1


def test_waiting_work_becomes_overdue_and_goes_to_a_runner_of_its_own_namespace(api):
    until(lambda: api.events("queued", "flow_overdue"))
    for namespace, text in [(api, "a receipt"), (billing(api), "an invoice")]:
        [attempt] = work(namespace, room=9, wait=20_000)["work"]
        assert (attempt["flow_id"], attempt["inputs"]) == ("queued", {"text": text})
        work(namespace, reports=[{"lease": attempt["lease"], "outputs": {"pages": len(text)}}])
        assert namespace.deactivated("queued")["result"] == {"pages": len(text)}
    assert api.state("queued")["tenant"] == "acme"


def test_a_gate_sends_its_reminder_and_opens_for_the_stored_token_of_its_assignee(api, shop):
    nth_call(shop, f"{SHOP}/nudge")
    ann = Api(api.url, DUMP.record["handed_out"]["token"])
    [wait] = ann.read("/engine/waits")["waits"]
    signal = {"name": "approval", "key": "gated", "values": {"approved": True}}
    assert (api.post("/engine/signals", signal).status_code, shop.calls(f"{SHOP}/refund")) == (403, [])
    assert ann.post("/engine/signals", signal | {"token": wait["token"]}).ok
    assert statuses(api.deactivated("gated")) == {"approval": "completed", "refund": "completed"}
    assert (bodies(shop, f"{SHOP}/refund"), CARD in DUMP.sql) == ([{"card": CARD}], False)
    [entry] = api.read("/engine/audit", target="flow/gated")["entries"]
    assert (entry["actor"], entry["action"]) == ("ann", "answer")


def test_a_flow_runs_out_of_time(api):
    assert api.deactivated("hurried")["code"] == "timed_out"


def test_a_loop_goes_on_with_what_its_first_pass_gave(api):
    assert api.deactivated("looping")["result"] == {"revised": 100}


def test_a_detached_flow_takes_its_callback(api):
    assert api.post(DUMP.record["webhooks"][f"{SHOP}/bill"], {"invoice": 17}).ok
    assert api.deactivated("bill-7")["result"] == {"invoice": 17}


def test_a_retry_asks_again_for_final_work_in_doubt_and_keeps_its_charge(api, shop):
    assert attention(api, "in-doubt") == ["in_doubt", "kept"]
    assert retried(api, "in-doubt")["status"] == "completed"
    assert nth_call(shop, f"{SHOP}/ship").token == DUMP.record["tokens"][f"in-doubt {SHOP}/ship"]
    assert shop.calls(f"{SHOP}/charge") == []
    until(lambda: not attention(api, "in-doubt"))


def test_a_late_signal_is_listed_until_it_is_withdrawn(api):
    assert attention(api, "unpaid") == ["late_signal"]
    assert api.delete("/engine/signals/late").ok
    until(lambda: not attention(api, "unpaid"))


def test_a_failed_fold_is_made_once_its_feed_is_mended(api):
    assert attention(api, "unfolded") == ["not_folded"]
    assert api.post("/engine/apply?owner=shop&feeds=keep", {"feeds": [total("tally", "counted")]}).ok
    assert api.post("/engine/flows/unfolded/resolve", {"action": "fold"}).json()["resolved"] == 1
    assert api.feed("tally") == 4


def test_a_compensation_is_still_tried_and_its_success_ends_the_entry(stack, api, shop):
    assert stack.first_answers["/engine/flows/trying"]["attention"][0]["trying_until"]
    assert nth_call(shop, f"{SHOP}/undo/hold").token == DUMP.record["tokens"][f"trying {SHOP}/undo/hold"]
    until(lambda: not attention(api, "trying"))


def test_a_replanned_flow_ends_by_its_new_plan(api, shop):
    api.post("/engine/signals", {"name": "go", "key": "replanned"})
    assert api.deactivated("replanned")["status"] == "completed"
    assert (bodies(shop, f"{SHOP}/mended"), shop.calls(f"{SHOP}/mistyped")) == ([{}], [])


def test_an_undo_that_was_waived_is_not_made_when_the_last_call_ends(api, shop):
    assert api.post(DUMP.record["webhooks"][f"{SHOP}/pack"], {"box": 1}).ok
    assert api.deactivated("waived")["code"] == "cancelled"
    assert (shop.calls(f"{SHOP}/undo/charge"), attention(api, "waived")) == ([], [])


def test_a_batch_does_only_what_was_left(stack, api):
    assert stack.first_answers["/engine/batches/sweep"]["done"] == 1
    until(lambda: api.read("/engine/batches/sweep")["status"] == "finished")
    for id in ("swept-1", "swept-2"):
        assert api.deactivated(id)["code"] == "cancelled"
        [entry] = api.read("/engine/audit", target=f"flow/{id}")["entries"]
        assert (entry["actor"], entry["note"]) == ("ops", "sold out")


def test_a_failed_delivery_is_replayed(api):
    api.register(script("greet", "{greeted: name}", needs=["name"], gives=["greeted"]))
    assert api.post("/engine/triggers/orders/replay").json() == {"replayed": 1, "failed": 0}
    assert api.deactivated("ordered")["result"] == {"greeted": "Ann"}


def test_a_definition_is_still_its_owners(api):
    refusal = api.post("/engine/apply?owner=other", {"steps": [script("nudge")]})
    assert (refusal.status_code, "shop" in refusal.text) == (409, True)
