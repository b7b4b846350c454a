"""A Flow's page tells what the engine knows, and offers all that can be done to the Flow."""

import json
import re

from click.testing import CliRunner
from playwright.sync_api import expect

from argyll.cli import main
from tests.support import problem, until
from tests.support.definitions import NO_RETRY, NOT_SOON, code, each, required, script, subflow


def choose(console, name):
    console.dialog.get_by_role("radio", name=name).check()


def test_a_step_that_is_being_retried_shows_the_engines_figures_and_is_settled_by_hand(console, api, service):
    retries = NOT_SOON | {"max_retries": 7}
    api.register(
        service.step(
            "charge", problem(503, "bank down"), gives=["charge_id"], undo=problem(503), work_config=retries
        ),
        service.step("ship", problem(422), needs=["charge_id"]),
    )
    console.open(f"flows/{(flow_id := api.start('ship'))}")
    summary = console.region("Summary")
    expect(summary).to_contain_text(
        re.compile(r"retry 1 of 7 · due in .* min · gives up in [67]\d min.*bank down")
    )
    shown = CliRunner().invoke(main, ["show", flow_id], env={"ARGYLL_URL": api.url, "no_proxy": "*"})
    assert "retry 1 of 7, gives up at about" in shown.output

    def settle(action, **texts):
        summary.get_by_role("button", name="Settle…").click()
        choose(console, action)
        console.fill(**texts)
        console.button("Settle").click()

    settle("Retry now")
    expect(summary).to_contain_text(re.compile("retry 2 of 7 · due"))
    settle("Complete it", **{"charge_id": "ch_1", "Note (optional)": "paid by phone"})
    expect(summary).to_contain_text(re.compile("rolling back.*Code: refused.*charge waits for retry 1 of 7"))
    assert service.calls("/undo/charge")[0].json == {"charge_id": "ch_1"}
    expect(console.node("charge")).to_contain_text("Undoing")
    settle("Complete the undo")
    expect(summary).to_contain_text("Undone: charge")
    deeds = [
        "hastened charge by hand",
        "completed charge by hand: paid by phone",
        "completed the undo of charge",
    ]
    expect(console.region("Who did what").get_by_role("listitem")).to_contain_text(deeds)


def test_each_entry_shows_its_own_work_and_is_resolved_with_outputs_and_a_fresh_key(console, api, service):
    both = service.gate()

    def charge(call):
        if len(service.calls("/charge")) == 2:
            both.set()
        return both.wait() and problem(500, f"lost {call.json['line']['seat']}")

    lines = [
        {"event": "The same long title on each line of this order", "row": "A", "seat": n} for n in (17, 18)
    ]
    config = NO_RETRY | {"parallelism": 2}
    marked = {"lines": each("line") | {"compensated": True}}
    api.register(
        service.step(
            "charge", charge, gives=["id"], undo=problem(409, "stored"), attributes=marked, work_config=config
        )
    )
    flow = api.run("charge", lines=lines)
    console.open(f"flows/{flow['id']}")
    expect(console.region("Summary")).to_contain_text(
        re.compile('{"seat":17}}.*lost 17.*{"seat":18}}.*lost 18')
    )
    entry = console.region("Needs attention").get_by_role("row").filter(has_text='{"seat":18}')
    expect(entry).to_contain_text(re.compile(f"In doubt.*lost 18.*POST {service.url}/charge"))

    entry.get_by_role("button").click()
    expect(console.dialog).to_contain_text(f"Calls POST {service.url}/undo/charge")
    choose(console, "Undo it")
    console.button("Resolve").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("without the outputs 'id'")
    console.fill(id="ch_18")
    console.button("Resolve").click()
    expect(entry).to_contain_text(re.compile("Not undone.*stored.*/undo/charge"))

    service.route("/undo/charge", {})
    moved = json.dumps(api.read("/engine/steps/charge")).replace("127.0.0.1", "localhost")
    api.register(json.loads(moved))
    console.page.reload()
    entry.get_by_role("button").click()
    choose(console, "Undo it elsewhere")
    console.dialog.get_by_role("checkbox", name="Use a fresh key").check()
    console.button("Resolve").click()
    expect(entry).to_have_count(0)
    first, second = service.calls("/undo/charge")
    assert second.json == {"line": lines[1], "id": "ch_18"}
    assert second.headers["Idempotency-Key"] == f"{first.token}:compensate:1"
    assert second.headers["Host"].startswith("localhost")
    console.forgive("status of 409")


def test_a_late_signal_can_only_be_dismissed(console, api):
    signal = api.unique("paid")
    api.register({"id": "paid", "type": "wait", "wait": {"signal": signal, "key": "k", "for": 1}})
    console.open(f"flows/{api.run('paid')['id']}")
    api.post("/engine/signals", {"name": signal, "key": "k"})
    expect(console.region("Needs attention")).to_contain_text(re.compile("Late signal.*came too late"))
    console.button("Resolve…").click()
    expect(console.dialog.get_by_role("radio")).to_have_accessible_name(
        re.compile("It stands.*signal is kept")
    )
    choose(console, "It stands")
    console.button("Resolve").click()
    expect(console.region("Needs attention")).to_have_count(0)


def test_the_failed_child_that_is_opened_is_the_root_causes(console, api, service):
    gates = {n: service.gate() for n in (1, 2)}
    api.register(
        service.step("pay", lambda call: gates[call.json["n"]].wait() and problem(422), needs=["n"]),
        subflow("all", ["pay"], attributes={"ns": each("n")}, work_config={"parallelism": 2}),
    )
    flow_id = api.start("all", ns=[1, 2])
    until(lambda: len(service.calls()) == 2)
    gates[2].set()
    until(lambda: api.state(flow_id)["status"] == "failed")
    gates[1].set()
    api.deactivated(flow_id)
    console.open(f"flows/{flow_id}")
    console.link("Open the child Flow that failed").click()
    expect(console.region("Started with")).to_contain_text("n2")


def test_abandoning_records_its_reason_and_a_cancel_can_leave_the_work_standing(console, api, service):
    api.register(
        service.step("hold", undo={}),
        service.step("pack", mode="async", timeout=600_000, after=["hold"]),
    )
    console.open(f"flows/{(flow_id := api.start('pack'))}")
    until(lambda: service.calls("/pack"))
    console.button("Cancel Flow…").click()
    console.dialog.get_by_role("checkbox", name="Undo nothing").check()
    console.button("Cancel and undo nothing").click()
    console.button("Abandon…").click()
    console.field("Reason (optional)").fill("the <b>depot</b> has closed")
    console.button("Abandon").click()
    expect(console.region("Who did what")).to_contain_text("callbacks: the <b>depot</b> has closed")
    expect(console.region("Summary")).to_contain_text("cancelled without undoing")
    assert api.deactivated(flow_id)["code"] == "cancelled"
    assert service.calls("/undo") == []

    console.node("pack").click()
    console.region("Step pack").locator("summary").click()
    console.button("Resolve…").click()
    choose(console, "It is undone")
    console.button("Resolve").click()
    expect(console.node("pack")).to_contain_text("Undone")


def test_passes_detached_flows_reminders_progress_and_deadlines_are_shown(console, api, service):
    loop = {"goals": ["add"], "repeat": {"until": code("m >= 3"), "max": 5, "carry": {"n": "m"}}}
    remind = {"after": [1, 3_600_000], "goals": ["note"]}
    api.register(
        script("add", "{m: n + 1}", needs=["n"], gives=["m"]),
        script("note"),
        {"id": "count", "type": "flow", "flow": loop, "attributes": {"n": required()}},
        {"id": "bill", "type": "flow", "flow": {"goals": ["note"], "detach": True}, "after": ["count"]},
        {
            "id": "review",
            "type": "wait",
            "wait": {"signal": api.unique("go"), "remind": remind},
            "after": ["bill"],
        },
        service.step("export", mode="async", timeout=600_000),
    )
    flow_id = api.start(["review", "export"], {"warn_after": 1, "timeout": 7_200_000 * 12}, n=0)
    console.open(f"flows/{flow_id}")
    [call] = until(service.calls)
    assert api.post(f"/callbacks/{flow_id}/export/{call.token}/invoke?progress=true", {"rows": 40}).ok
    summary = console.region("Summary")
    for said in ("Overdue", "It times out in 24 h", "next reminder in", 'progress: {"rows":40}'):
        expect(summary).to_contain_text(said)
    expect(console.node("count")).to_contain_text(re.compile("Loop.*Done.*pass 3"))
    expect(console.region("Plan").locator(".edge.after title")).to_contain_text(["from count to bill"])

    console.node("count").click()
    expect(console.region("Step count")).to_contain_text(
        re.compile("until m >= 3, at most 5 times.*3 passes")
    )
    expect(console.region("Timeline")).to_contain_text("Pass 3")
    for step, link in [("bill", "Detached Flow"), ("review", "Reminder 1")]:
        console.node(step).click()
        console.link(link).click()
        expect(console.main).to_contain_text(f"Detached from {flow_id}")
        console.link(flow_id).click()
    api.post(f"/engine/flows/{flow_id}/cancel", {"abandon": True})


def test_a_loops_delay_is_ended_by_an_answer_with_no_values(console, api, service):
    repeat = {"until": code("paid"), "max": 2, "delays": [600_000], "signal": api.unique("new-card")}
    loop = {"goals": ["pay"], "repeat": repeat}
    api.register(
        service.step("pay", {"paid": False}, {"paid": True}, needs=["card"], gives=["paid"]),
        {"id": "collect-the-fee", "type": "flow", "flow": loop, "attributes": {"card": required()}},
    )
    console.open(f"flows/{api.start('collect-the-fee', card='visa')}")
    name = console.node("collect-the-fee").locator(".name .one-line")
    assert name.evaluate("(name) => name.scrollWidth <= name.clientWidth")  # beside two marks
    console.region("Summary").get_by_role("button", name="Answer…").click()
    console.fill(card="amex")
    expect(console.button("Send")).to_be_visible()
    console.fill(card="")
    console.button("Send with no values").click()
    expect(console.region("Summary")).to_contain_text("Completed")
    assert [call.json for call in service.calls()] == [{"card": "visa"}] * 2


def test_a_flow_is_replanned_as_its_preview_said(console, api, service):
    pause = {"id": "pause", "type": "wait", "wait": {"signal": api.unique("go")}, "after": ["charge"]}
    charge = service.step("charge", undo={})
    api.register(charge, pause, script("ship", "1 / 0", after=["pause"]))
    console.open(f"flows/{(flow_id := api.start('ship'))}")
    expect(console.node("charge")).to_contain_text("Done")
    console.button("Replan…").click()
    expect(console.region("Preview")).to_contain_text("would change nothing")
    expect(console.button("Replan")).to_have_count(0)
    console.button("Not now").click()

    charge["http"]["compensate"]["endpoint"] = service.route("/refund")
    label = script("label", "{label: carrier}", needs=["carrier"], gives=["label"])
    api.register(charge, label, script("ship", needs=["label"], after=["pause"]))
    console.button("Replan…").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("carrier")
    console.field("Inputs to add").fill('{"carrier": "ups"}')
    console.button("Preview").click()
    expect(console.region("Preview")).to_have_text("ChangedshipAddedlabelKept as it wascharge")
    console.dialog.get_by_role("checkbox", name="Force charge").check()
    expect(console.region("Preview")).to_have_text("Changedcharge, shipAddedlabel")
    assert api.events(flow_id, "flow_replanned") == []
    console.button("Replan").click()
    expect(console.node("label")).to_contain_text("Done")
    expect(console.region("Who did what")).to_contain_text(re.compile("replanned it.*charge, ship.*label"))
    api.post(f"/engine/flows/{flow_id}/cancel")
    until(lambda: service.calls("/refund"))
    console.forgive("status of 409")
