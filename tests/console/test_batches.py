"""Acting on all the Flows that match a filter."""

import re

from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import NO_RETRY, script


def nap(api):
    return {"id": "nap", "type": "wait", "wait": {"signal": api.unique("never")}}


def conditions(console):
    return console.dialog.get_by_role("list", name="Filter").get_by_role("listitem")


def test_many_are_retried_once_through_a_lost_answer_and_the_batch_tells_how_the_retries_went(
    console, api, service
):
    def ship(call):
        return {} if is_back and call.json["to"] == "home" else problem(503)

    is_back, tagged = False, {"tags": [tag := api.unique("night")]}
    api.register(service.step("ship", ship, needs=["to"], work_config=NO_RETRY), nap(api))
    taken, *ours = [api.run("ship", tagged, to=to)["id"] for to in ("home", "home", "home", "moon")]
    api.post(f"/engine/flows/{(cancelled := api.start('nap', tagged))}/cancel")
    api.deactivated(cancelled)
    is_back = True

    console.open("flows?id=+")
    expect(console.link("Start a Flow")).to_be_visible()  # a space is no filter
    console.open(f"flows?tag={tag}&status=failed")
    console.button("Retry all…").click()
    expect(console.dialog).to_contain_text(re.compile("4 Flows.*Cancelled ones are left out"))
    api.deactivated(api.post(f"/engine/flows/{taken}/retry").json()["flow_id"])  # someone gets there first
    until(lambda: "retried_by" in api.state(taken))
    console.button("Retry 4 Flows").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("Nothing was started, since 3 Flows match")

    console.lose_next_answer("**/engine/batches")
    console.button("Retry 3 Flows").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("did not answer")
    console.button("Retry 3 Flows").click()
    expect(console.region("Outcomes")).to_have_text("2Completed1Failed again0Active")
    expect(console.region("Progress")).to_contain_text("3 of 3 retried")
    assert len(service.calls()) == 4 + 1 + 3

    console.link("List its Flows").click()
    expect(console.main.locator("tbody td:first-child")).to_have_text(ours[::-1])
    console.link("Batches").click()
    expect(console.row(tag)).to_have_text([re.compile("Retry 3 FlowsFinished3 of 3 retried")])
    console.forgive("net::ERR_FAILED|status of 40[49]")


def test_a_tag_that_is_only_typed_counts_and_the_dialog_repeats_the_whole_filter(console, api, service):
    api.register(service.step("charge", mode="async", timeout=600_000, undo={}))
    night, eu = api.unique("night"), api.unique("<b>eu</b>")
    *ours, spared = [api.start("charge", {"tags": [night, tag]}) for tag in (eu, eu, "us")]
    until(lambda: len(service.calls()) == 3)
    console.open(f"flows?tag={night}&status=active&goal=charge")
    console.fill(Tag=f"{eu} ")
    console.button("Cancel all…").click()
    expect(conditions(console)).to_have_text([f"Tag: {night}", f"Tag: {eu}", "Goal: charge", "Active"])
    console.dialog.get_by_role("checkbox", name="Don't wait for callbacks").check()
    expect(console.dialog).to_contain_text("2 Flows: those that match and are active.")
    console.button("Cancel 2 Flows").click()
    expect(console.region("Outcomes")).to_have_text("0Undone2Not undone0Being undone")

    console.link("List its Flows").click()
    console.button("Resolve all…").click()
    console.dialog.get_by_role("radio", name="It stands").check()
    console.button("Resolve 2 Flows").click()
    expect(console.region("Progress")).to_contain_text("2 of 2 resolved")
    assert [api.events(id, "attention_resolved")[0]["data"]["action"] for id in ours] == ["stands"] * 2
    assert api.state(spared)["status"] == "active"
    api.post(f"/engine/flows/{spared}/cancel", {"abandon": True})


def test_a_batch_outlasts_a_reload_and_ends_when_it_is_stopped(console, api):
    api.register(nap(api))
    ids = [api.start("nap", {"tags": [api.unique("many")]}) for _ in range(3)]
    console.open(f"flows?tag={api.unique('many')}")
    console.button("Cancel all…").click()
    console.field("Flows a second, at most").fill("0.001")
    console.button("Cancel 3 Flows").click()
    expect(console.region("Progress")).to_be_visible()
    console.page.reload()
    expect(console.main).to_contain_text(re.compile("Running.*1 of 3 cancelled, 2 to go"))
    console.button("Stop").click()
    expect(console.main).to_contain_text(re.compile("Stopped.*1 of 3 cancelled, 2 left alone"))
    assert [api.state(id)["status"] for id in ids] == ["failed", "active", "active"]

    api.deactivated(ids[0])
    console.open(f"flows?tag={api.unique('many')}&status=failed")
    console.button("Erase all…").click()
    console.button("Erase 1 Flow").click()
    expect(console.region("Progress")).to_contain_text("1 of 1 erased")
    assert [api.get(f"/engine/flows/{id}").status_code for id in ids] == [404, 200, 200]


def test_a_changed_step_leads_to_its_outdated_flows_a_preview_in_groups_and_their_replan(console, api):
    def send(text, *needs):
        return script(step, text, needs=needs, gives=["sent"], after=["nap"])

    step = api.unique("send")
    api.register(nap(api), send('{sent: "typo"}'), script("wrap", needs=["carrier"]))
    lacking = [api.start([step, "nap"]) for _ in range(2)]
    given = api.start([step, "nap", "wrap"], carrier="ups")
    api.register(send("{sent: carrier}", "carrier"))

    console.open(f"steps/{step}")
    console.link("Replan them").click()
    expect(console.main.locator("tbody tr")).to_have_count(3)
    console.button("Replan all…").click()
    groups = console.dialog.get_by_role("list", name="What would happen").get_by_role("listitem")
    expect(groups).to_have_text(
        [re.compile("2 FlowsRefused.*carrier"), re.compile(f"1 FlowChanged{step}{given}")]
    )
    console.button("Replan 3 Flows").click()
    expect(console.region("Progress")).to_contain_text("1 of 3 replanned, 2 refused")
    expect(console.region("Refusals")).to_contain_text(re.compile(f"{lacking[0]}.*carrier"))

    console.page.go_back()
    console.button("Replan all…").click()
    expect(groups).to_have_count(1)
    console.field("Inputs to add (optional)").fill('{"carrier": "dhl"}')
    console.field("Inputs to add (optional)").press("Tab")
    expect(groups).to_have_text([re.compile(f"2 FlowsChanged{step}")])
    console.button("Replan 2 Flows").click()
    expect(console.region("Progress")).to_contain_text("2 of 2 replanned")
    for flow_id in (*lacking, given):
        api.post("/engine/signals", {"name": api.unique("never"), "key": flow_id})
    assert [api.deactivated(id)["result"]["sent"] for id in (*lacking, given)] == ["dhl", "dhl", "ups"]
