"""What a person on call does to mend things."""

import re

from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import NO_RETRY, output, script, subflow, total

NUMBER = {"role": "required", "type": "number"}


def wait_step(id, signal, **attributes):
    return {"id": id, "type": "wait", "wait": {"signal": signal, "key": "k"}, "attributes": attributes}


def test_a_retry_takes_corrected_inputs_and_the_old_flow_leads_to_it(console, api, service):
    def pay(call):
        return problem(422, "too much") if call.json["amount"] > 100 else {}

    api.register(service.step("pay", pay, needs=["account"], attributes={"amount": NUMBER}))
    old = api.run("pay", amount=4000, account="17")["id"]
    console.open(f"flows/{old}")
    console.button("Retry with other inputs…").click()
    expect(console.field("account")).to_have_value('"17"')
    console.fill(amount="forty")
    console.field("amount").press("Enter")
    expect(console.dialog.get_by_role("alert")).to_contain_text("you gave for: amount")
    console.fill(amount="40")
    console.field("amount").press("Enter")
    expect(console.region("Summary")).to_contain_text("Completed in")
    assert service.calls()[-1].json == {"amount": 40, "account": "17"}

    told = f"Retried as {until(lambda: api.state(old).get('retried_by'))} Completed"
    console.page.go_back()
    expect(console.region("Summary")).to_contain_text(told)
    expect(console.button("Retry")).to_have_count(0)
    console.open(f"flows?id={old}")
    expect(console.row(old)).to_contain_text(told)


def test_a_rollback_that_awaits_a_callback_is_abandoned_and_its_doubt_resolved(console, api, service):
    api.register(service.step("charge", mode="async", timeout=86_400_000 * 3, undo={}))
    console.open(f"flows/{(flow_id := api.start('charge'))}")
    until(service.calls)
    console.button("Cancel Flow…").click()
    console.button("Cancel and roll back").click()
    awaits = "rolling back.*charge waits for the service's callback · this attempt times out in 3 d"
    expect(console.region("Summary")).to_contain_text(re.compile(awaits))

    console.button("Abandon…").click()
    console.button("Abandon").click()
    expect(console.region("Needs attention")).to_contain_text("In doubt")
    console.button("Resolve…").click()
    console.dialog.get_by_role("radio", name="It is undone").check()
    console.field("Note (optional)").fill("never charged")
    console.button("Resolve").click()
    expect(console.region("Needs attention")).to_have_count(0)
    [event] = api.events(flow_id, "attention_resolved")
    assert (event["data"]["action"], event["data"]["note"]) == ("undone", "never charged")


def test_a_charge_that_is_kept_for_a_parcel_says_why_and_can_be_refunded(console, api, service):
    api.register(
        service.step("charge", {"paid": 1}, gives=["paid"], undo={}),
        service.step("ship", {"parcel": 1}, needs=["paid"], gives=["parcel"], handling="final"),
        service.step("mail", problem(422), needs=["parcel"]),
    )
    console.open(f"flows/{api.run('mail')['id']}")
    expect(console.region("Summary")).to_contain_text("Kept, and needs a person: charge")
    expect(console.region("Needs attention")).to_contain_text(re.compile("Kept.*step ship was built on it"))
    console.button("Resolve…").click()
    console.dialog.get_by_role("radio", name="Undo it").check()
    console.button("Resolve").click()
    expect(console.region("Summary")).to_contain_text("Undone: charge")
    expect(console.region("Needs attention")).to_have_count(0)


def test_a_failed_undo_in_a_child_shows_on_the_parent_and_in_the_list(console, api, service):
    held = api.unique("held")
    api.register(
        service.step("hold", {"n": 1}, gives=["n"], undo=problem(409, "locked"), work_config=NO_RETRY),
        service.step("pay", problem(402), needs=["n"]),
        subflow("order", ["pay"]),
        feeds=[total(held, "n")],
    )
    parent = api.run("order")["id"]
    console.open(f"flows?id={parent}")
    expect(console.row(parent)).to_contain_text("Needs attention")
    console.link(parent).click()
    expect(console.region("Needs attention")).to_contain_text(re.compile("hold.*child.*Not undone.*locked"))

    service.route("/undo/hold", {})
    console.button("Resolve…").click()
    console.dialog.get_by_role("radio", name="Undo it").check()
    console.button("Resolve").click()
    expect(console.main).to_contain_text(f"still counted in {held}")
    expect(console.region("Needs attention")).to_contain_text(re.compile(f"{held}.*still counts this work"))
    expect(console.region("Needs attention")).not_to_contain_text("Not undone")
    assert len(service.calls("/undo/hold")) == 2


def test_resolving_all_of_a_flow_spares_work_that_came_after_the_question(console, api, service):
    undo = {"undo": problem(409), "work_config": NO_RETRY}
    api.register(
        *(service.step(id, {id: 1}, gives=[id], **undo) for id in "ab"),
        service.step("charge", mode="async", timeout=600_000, undo={}),
        service.step("pay", problem(402), needs=["a", "b"]),
    )
    flow_id = api.start(["pay", "charge"])
    console.open(f"flows/{flow_id}")
    console.button("Resolve all…").click()
    expect(console.dialog).to_contain_text("Resolve all 2 Work Items")
    api.post(f"/engine/flows/{flow_id}/cancel", {"abandon": True})
    api.deactivated(flow_id)
    console.dialog.get_by_role("radio", name="It is undone").check()
    console.button("Resolve").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("more work needs attention now")
    assert len(api.state(flow_id)["attention"]) == 3

    console.button("Not now").click()
    expect(console.region("Needs attention")).to_contain_text("In doubt")
    console.button("Resolve all…").click()
    console.dialog.get_by_role("radio", name="It is undone").check()
    console.button("Resolve").click()
    expect(console.region("Needs attention")).to_have_count(0)


def test_a_wait_is_answered_with_a_form_of_its_outputs_whichever_is_first_in_line(console, api):
    approved = output(name="ok") | {"type": "boolean"}
    api.register(
        wait_step("approve", signal := api.unique("approval"), approved=approved, note={"role": "output"}),
        script("ship", "{shipped: approved}", needs=["approved"], gives=["shipped"]),
    )
    first, second = api.start("ship"), api.start("ship")
    console.open(f"waits?signal={signal}")
    console.row(second).get_by_role("button").click()
    console.button("Send").click()
    expect(console.field("ok")).to_have_accessible_description("This is required.")
    console.field("ok").select_option("false")
    console.button("Send").click()
    assert api.deactivated(second)["result"] == {"shipped": False}

    console.open(f"flows/{first}")
    expect(console.node("approve")).to_contain_text(re.compile("Signal.*Waiting"))
    console.region("Summary").get_by_role("button", name="Answer…").click()
    console.button("Fail it").click()
    console.fill(Error="over budget")
    console.button("Fail the Work Item").click()
    expect(console.region("Summary")).to_contain_text("approve failed: over budget")


def test_an_answer_to_a_wait_that_has_just_ended_is_not_left_for_the_next(console, api):
    api.register(wait_step("approve", api.unique("approval")))
    flow_id = api.start("approve")

    def end_the_wait_first(route):
        api.post(f"/engine/flows/{flow_id}/cancel")
        route.continue_()

    console.open(f"flows/{flow_id}")
    console.page.route("**/engine/signals", end_the_wait_first)
    console.button("Answer…").first.click()
    console.button("Send").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("your answer was not sent")
    console.forgive("status of 409")
    console.open(f"flows/{api.start('approve')}")
    expect(console.region("Summary")).to_contain_text("approve waits for the signal")


def test_a_step_and_a_connection_are_paused_and_resumed(console, api, service):
    service.route("/pay", {})
    api.register(
        {"id": "pay", "type": "service", "http": {"connection": "bank", "invoke": {"endpoint": "/pay"}}},
        connections=[{"id": "bank", "base_url": service.url, "rate": {"limit": 25, "per": 1000}}],
    )
    for address, awaited in [("steps/pay", "the step"), ("connections", "connection bank")]:
        console.open(address)
        console.button("Pause…").click()
        console.button("Pause").click()
        expect(console.main).to_contain_text("Paused")

        def held_flow():  # a pause takes up to a second to reach the worker
            flow_id = api.start("pay")
            [event, *_] = until(lambda: api.events(flow_id, "dispatch_deferred", "work_started"))
            return event["type"] == "dispatch_deferred" and flow_id

        console.open(f"flows/{(flow_id := until(held_flow))}")
        console.region("Summary").get_by_role("link", name=f"{awaited} to be resumed").click()
        console.button("Resume").click()
        assert api.deactivated(flow_id)["status"] == "completed"
    expect(console.row("bank")).to_contain_text(re.compile("Active.*25 calls in 1 s.*pay"))


def test_a_failed_fold_is_made_again_once_its_feed_is_mended(console, api):
    feed = api.unique("sum")
    api.register(script("give", '{n: "5"}', gives=["n"]), feeds=[total(feed, "n")])
    console.open(f"flows/{api.run('give')['id']}")
    expect(console.region("Needs attention")).to_contain_text("Not folded")
    console.button("Resolve…").click()
    expect(console.dialog.get_by_role("radio")).to_have_count(2)
    console.dialog.get_by_role("radio", name="Fold it").check()
    console.button("Resolve").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nothing was folded")

    api.put(f"/engine/feeds/{feed}?feeds=keep", total(feed, "n", "feed + number(n)"))
    console.button("Resolve").click()
    expect(console.region("Needs attention")).to_have_count(0)
    assert api.feed(feed) == 5
