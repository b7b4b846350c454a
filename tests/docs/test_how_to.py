"""Each page is followed as written, against a service that answers as the page tells."""

import json
from datetime import datetime, time
from zoneinfo import ZoneInfo

import pytest
from stripe import WebhookSignature

from tests.docs import transcripts
from tests.docs.pages import ROOT, blocks
from tests.support import Reply, problem, until

HOW_TO = ROOT / "docs" / "how-to"


@pytest.fixture
def follow(api, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def following(name, **routes):
        for path, answers in routes.items():
            service.route(f"/{path.replace('_', '-')}", *answers if isinstance(answers, list) else [answers])
        transcripts.follow(HOW_TO / f"{name}.md", api, service, tmp_path)
        listed = api.read("/engine/flows?attention=true&statuses=completed")["flows"]
        assert [flow["id"] for flow in listed] == [], "a Flow that went as intended needs attention"

    return following


def test_the_saga_refunds_and_then_releases(follow, service):
    follow(
        "saga",
        reserve={"reservation": "r-1"},
        charge={"charge_id": "c-1"},
        ship=[problem(422, "no route to AQ"), {"parcel": "p-1"}],
        charges=None,
        release=None,
    )
    assert [(call.method, call.path, call.json) for call in service.calls()[3:5]] == [
        ("DELETE", "/charges/c-1", None),
        ("POST", "/release", {"reservation": "r-1"}),
    ]
    assert [call.path for call in service.calls()[5:]] == ["/reserve", "/charge", "/ship"]


def test_the_async_service_is_called_once_and_answers_by_callback(follow, service):
    follow("async-service", encode=None)
    assert [call.json for call in service.calls()] == [{"video": "launch.mov"}]


def test_the_fan_out_asks_for_each_part(follow, service):
    follow("fan-out", prices=lambda call: {"cents": {"/prices/bolt": 40, "/prices/nut": 15}[call.path]})
    assert len(service.calls()) == 2


def test_the_branch_sends_only_the_large_claim_to_review(follow, service):
    follow("branch", review={"payout": 1800}, pay=lambda call: {"paid": call.json["payout"]})
    assert [call.json for call in service.calls("/review")] == [{"claim": 2000}]


def test_the_fallback_packs_once(follow, service):
    follow("fallback", pack={"box": "b-1"}, courier=problem(409, "fully booked"), post={"tracking": "t-1"})
    assert [call.path for call in service.calls()] == ["/pack", "/courier", "/post"]


def test_the_sub_flow_cancels_the_room_of_a_child_that_had_completed(follow, service):
    follow(
        "sub-flow",
        book=[{"room": 1}, {"room": 2}, {"room": 3}, problem(409, "no rooms left")],
        keys=lambda call: {"key": f"k-{call.json['room']}"},
        cancel=None,
    )
    assert [call.json for call in service.calls("/cancel")] == [{"room": 3}]


def test_the_feed_counts_only_the_sale_that_stood(follow, service):
    follow(
        "feeds",
        take=lambda call: {"seats_taken": call.json["seats"]},
        bill=lambda call: {} if call.json["card"] == "good" else problem(402, "card declined"),
        give_back=None,
    )
    assert [call.json["seats"] for call in service.calls("/take")] == [6, 3]


def test_the_stock_is_taken_only_while_there_is_enough(follow, api, service):
    follow("stock", take=lambda call: {"taken": call.json["allowed"]}, put_back=None)
    assert "only 1 left" in api.state("bob")["error"]
    assert [call.path for call in service.calls()] == ["/take", "/take"]


def test_each_space_has_its_own_tax(follow, api):
    follow("spaces")
    assert [step["id"] for step in api.read("/engine/spaces/uk/steps")["steps"]] == ["invoice", "uk-tax"]


def test_the_schedule_runs_next_at_seven_on_a_weekday(follow, api):
    follow("schedules", reports=None)
    next_run = datetime.fromisoformat(api.read("/engine/schedules/morning-report")["next_run"])
    local = next_run.astimezone(ZoneInfo("Europe/London"))
    assert (local.time(), local.isoweekday() <= 5) == (time(7), True)


def test_after_the_outage_each_order_is_paid_for_and_shipped_once(follow, service):
    follow(
        "outage",
        charge=lambda call: {"charge_id": f"c-{call.json['order']}"},
        refund=[None, problem(403, "key expired"), problem(403, "key expired"), None],
        ship=[*[problem(503, "carrier is down")] * 3, {}],
    )
    until(lambda: len(service.calls("/ship")) == 6)
    assert sorted(call.json["order"] for call in service.calls("/charge")) == [1, 1, 2, 2, 3]
    assert [call.json["charge_id"] for call in service.calls("/refund")] == ["c-1", "c-2", "c-3", "c-2"]
    assert sorted(call.json["charge_id"] for call in service.calls("/ship")[3:]) == ["c-1", "c-2", "c-3"]


def test_the_approval_page_prints_what_it_shows(capsys):
    page = HOW_TO / "approval.md"
    exec("".join(blocks(page, "python")), {"__name__": "approval"})
    assert capsys.readouterr().out == "".join(blocks(page, "text"))


def test_the_providers_event_sends_one_receipt(follow, api, service, stack):
    def deliver(event):
        now, secret = int(datetime.now().timestamp()), stack.environ["ARGYLL_SECRET_STRIPE"]
        signature = WebhookSignature._compute_signature(f"{now}.{event}", secret)
        return api.post(
            "/hooks/stripe", data=event, headers={"Stripe-Signature": f"t={now},v1={signature}"}
        ).json()

    follow("webhook", receipts=None)
    [event] = blocks(HOW_TO / "webhook.md", "json")
    assert deliver(event.replace("succeeded", "created")) == {}
    assert deliver(event)["signal_id"] == deliver(event)["signal_id"]
    assert api.deactivated("checkout-7")["status"] == "completed"
    assert [call.json for call in service.calls()] == [{"cents": 4000}]


def test_the_pager_hears_of_the_failed_order(follow, service):
    follow("failures", ship=problem(422, "no carrier"), page=None)
    [shown] = blocks(HOW_TO / "failures.md", "json")
    assert [call.json for call in until(lambda: service.calls("/page"))] == [json.loads(shown)]


def test_the_payment_api_gets_forms_and_refunds_the_order_that_was_not_shipped(follow, api, service):
    declined = Reply(402, {"error": {"message": "Your card was declined."}})
    service.route("/v1/charges", {"id": "ch_1"}, declined, {"id": "ch_3"})
    service.route("/v1/refunds", {"id": "re_1", "status": "succeeded"})
    follow("payment-api", ship=[{}, problem(422, "no route")])
    [form] = blocks(HOW_TO / "payment-api.md", "text")
    first, refund = service.calls()[0], service.calls()[-1]
    assert (first.body.decode(), first.headers["Authorization"]) == (
        form.strip(),
        "Bearer whsec_of_the_manual",
    )
    assert "Your card was declined." in api.state("order-a2")["error"]
    assert (refund.path, refund.body) == ("/v1/refunds", b"charge=ch_3")


def test_after_the_move_the_rollback_and_the_new_order_reach_the_new_service(follow, service):
    follow("moving", old={"reservation": "r-1"}, new={"reservation": "r-2"})
    until(lambda: len(service.calls()) == 3)
    assert sorted(call.path for call in service.calls()) == ["/new/release", "/new/reserve", "/old/reserve"]
