"""Pages that must tell the whole of what happened, on any screen."""

import re
from datetime import UTC, datetime

from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import code, each, output, script, subflow, total

PHONE = {"width": 390, "height": 700}


def test_the_few_items_that_failed_are_told_apart_from_those_never_called(console, api, service):
    arrived = service.gate()

    def mail(call):
        if len(service.calls()) >= 33:
            arrived.set()
        return {} if call.json["n"] < 30 else arrived.wait() and problem(422, f"no inbox {call.json['n']}")

    api.register(service.step("mail", mail, attributes={"ns": each("n")}, work_config={"parallelism": 3}))
    console.open(f"flows/{api.run('mail', ns=list(range(300)))['id']}")

    expect(console.region("Summary")).to_contain_text("3 of 300 items failed, and 267 were never called")
    items = console.region("Step mail").locator("summary")
    expect(items).to_have_text([re.compile(f"Failed.*no inbox {n}") for n in (30, 31, 32)])
    console.field("Items to show").select_option(label="Never called (267)")
    expect(items.first).to_contain_text('Never called{"n":33}')


def test_a_child_that_was_rolled_back_is_undone_and_not_completed(console, api, service):
    api.register(
        service.step("hold", {"held": 1}, gives=["held"], undo={}),
        subflow("prepare", ["hold"], attributes={"ready": output(name="held")}),
        service.step("pay", problem(402), needs=["ready"]),
    )
    console.open(f"flows/{api.run('pay')['id']}?step=prepare")
    console.link("Child Flow").click()
    expect(console.region("Summary")).to_contain_text(re.compile("^Undone.*its parent rolled it back"))


def test_timers_follows_tasks_and_queued_flows_are_told_as_what_they_are(console, api, service):
    job = service.step(
        "export", {"next": "/export"}, {"next": "/export"}, {"next": None}, needs=["woke_at"], gives=["file"]
    )
    job["http"]["invoke"]["response"] = code(
        "case body.next {null: {outputs: {file: 1}}, {follow: body.next}}"
    )
    task = {"broker": "${ARGYLL_SECRET_UNSET}", "invoke": {"name": "shop.send"}}
    api.register(
        {"id": "nap", "type": "wait", "wait": {"for": 20}, "attributes": {"woke_at": {"role": "output"}}},
        {"id": "sleep", "type": "wait", "wait": {"for": 7_200_000}},
        {"id": "send", "type": "task", "task": task},
        job,
    )
    keys = {"exclusive": [api.unique("key")]}
    console.open(f"flows/{(first := api.start(['export', 'sleep'], keys))}")
    expect(console.region("Timeline")).to_contain_text("1 attempt, 2 follows")
    expect(console.region("Timeline").get_by_role("img", name="Waited")).to_have_count(1)
    expect(console.region("Summary")).to_contain_text("sleep waits for its timer · due in")

    console.open(f"flows/{api.start('send', keys)}")
    expect(console.node("send")).to_contain_text(re.compile("Task.*Waiting"))
    expect(console.region("Step send")).to_contain_text("shop.send")
    expect(console.region("Summary").get_by_role("link")).to_have_text([first])


def test_a_feed_tells_what_changed_and_which_flow_changed_it(console, api):
    count, tally = api.unique("count"), api.unique("tally")
    seed = {"about": "long " * 40, "sold": {"n": 1}}
    merged = total(tally, "n", "{about: feed.about, sold: {n: feed.sold.n + n}}") | {"value": seed}
    api.register(script("sell", "{n: 2}", gives=["n"]), feeds=[total(count, "n") | {"value": 100}, merged])
    _, last = (api.run("sell")["id"] for _ in range(2))

    console.open(f"feeds/{count}")
    expect(console.main.get_by_role("img", name="3 values, between 100 and 104")).to_contain_text("Seed")
    console.open(f"feeds/{tally}")
    expect(console.region("Changes").locator("tbody td:last-child")).to_have_text(
        ["sold.n: 3 → 5", "sold.n: 1 → 3"]
    )
    console.link(last).click()
    expect(console.region("Step sell")).to_be_visible()


def test_a_plot_never_runs_backwards_when_folds_overtake_each_other(console, api):
    api.register(script("sell", "{n: 2}", gives=["n"]), feeds=[total(count := api.unique("count"), "n")])
    for _ in range(3):
        api.run("sell")

    def swap_two_times(route):
        answer = route.fetch().json()
        first, second, _ = answer["events"]
        first["timestamp"], second["timestamp"] = second["timestamp"], first["timestamp"]
        route.fulfill(json=answer)

    console.page.route("**/events?*", swap_two_times)
    console.open(f"feeds/{count}")
    across = [float(x) for x in re.findall(r"H([-\d.]+)", console.main.locator(".line").get_attribute("d"))]
    assert across == sorted(across)
    assert len(across) == 4


def test_a_keyed_feed_lists_its_values_and_each_key_has_a_page(console, api):
    stock = api.unique("stock")
    api.register(script("take", "{n: 2}", needs=["sku"], gives=["n"]), feeds=[total(stock, "n", key="sku")])
    for sku in ("a&b/1", "a&b/1", "c"):
        api.run("take", sku=sku)
    console.open("feeds")
    console.link("One for each sku").click()
    expect(console.region("Values").locator("tbody tr")).to_have_count(2)
    console.field("Key starts with").fill("a&")
    expect(console.region("Values").locator("tbody tr")).to_have_count(1)
    console.link("a&b/1").click()
    expect(console.region("Changes")).to_contain_text("2 → 4")
    api.run("take", sku="a&b/1")
    expect(console.field("Current value")).to_have_text("6")


def test_a_keyed_feed_warns_of_each_key_whose_folds_fail(console, api):
    stock = api.unique("stock")
    take = script("take", "{n: size}", needs=["sku", "size"], gives=["n"])
    api.register(take, feeds=[total(stock, "n", "feed + 6 / n", key="sku")])
    for sku, size in [("mug", 2), ("é <b>?#%:", 0), (["no", "key"], 2)]:
        api.run("take", sku=sku, size=size)
    console.open("feeds")
    expect(console.row(stock)).to_contain_text("A fold failed")
    console.link("One for each sku").click()
    expect(console.region("Folds with no key")).to_contain_text("must be text or an integer")
    rows = console.region("Values").locator("tbody tr")
    expect(rows.filter(has_text="A fold failed")).to_contain_text(["é <b>?#%:"])
    expect(rows).to_have_count(2)


def test_a_schedule_shows_its_own_last_outcomes_and_a_trigger_its_error(console, api):
    report = api.unique("report")
    yearly = {"cron": "0 0 1 1 *", "flow": {"goals": ["broken"]}}
    api.register(
        script("broken", "1 / 0"),
        schedules=[{"id": report, **yearly}, {"id": f"{report}-eu", **yearly}],
        triggers=[{"id": "alarm", "events": {"types": ["flow_failed"]}, "script": code("42")}],
    )
    for id, day in [(report, 1), (report, 2), (f"{report}-eu", 1)]:  # as their ticks would start them
        api.run("broken", {"id": f"{id}-2020010{day}T0000Z", "tags": [f"schedule:{id}"]})

    console.open("schedules")
    row = console.row(report).first
    expect(row).to_contain_text(re.compile(r"20\d\d, \d\d:\d\d:00 [A-Z]{2,}.*step broken failed"))
    expect(row.get_by_role("link", name="Failed, started")).to_have_count(2)
    row.get_by_role("link", name="Its Flows").click()
    expect(console.row("T0000Z")).to_have_count(2)
    until(lambda: "last_error" in api.read("/engine/triggers/alarm"))
    console.open("triggers")
    expect(console.row("alarm")).to_contain_text(api.read("/engine/triggers/alarm")["last_error"])


def test_a_step_shows_every_setting_and_an_unhealthy_one_comes_first(console, api, service):
    sick = {"health": service.route("/health", problem(500))}
    own = {"predicate": code("postcode != 0"), "work_config": {"init_backoff": 2500}}
    api.register(
        *(script(f"a{n}") for n in range(55)), service.step("zip", needs=["postcode"], http=sick, **own)
    )
    console.open("steps")
    rows = console.main.locator("tbody tr")
    expect(rows.first).to_contain_text(re.compile("zip.*Unhealthy"))
    console.main.get_by_role("searchbox").fill("postc")
    expect(rows).to_have_count(1)
    console.link("zip").click()
    expect(console.region("About")).to_contain_text(re.compile(f"{sick['health']}.*postcode != 0"))
    expect(console.region("Retries and limits")).to_contain_text(
        "Timeout30 sRetriesUp to 10After 2,500 ms, 5 s"
    )


def test_the_new_filters_narrow_the_list(console, api):
    api.register(script("fine"), script("broken", "1 / 0"))
    tagged = {"tags": [tag := api.unique("mixed")]}
    fine, retried, left = (api.run(goal, tagged)["id"] for goal in ("fine", "broken", "broken"))
    api.deactivated(api.post(f"/engine/flows/{retried}/retry", {"id": tag}).json()["flow_id"])
    ids = console.main.locator("tbody td:first-child")
    console.open(f"flows?tag={tag}")
    console.button("More filters").click()
    console.fill(Goal="fine")
    expect(ids).to_have_text([fine])
    console.button("Remove the filter Goal: fine").click()
    console.fill(**{"Failed Step": "broken"})
    console.field("Retried").select_option("No")
    expect(ids).to_have_text([tag, left])
    console.fill(**{"Started from": f"{datetime.now(UTC).year + 2}-01-01T00:00"})
    expect(console.main).to_contain_text("No Flow matches")
    console.fill(Goal="not an id")
    expect(console.main).to_contain_text("This filter can't be used")
    console.forgive("status of 400")


def test_back_finds_the_filter_the_page_and_the_scroll_position_as_they_were(console, api):
    api.register(*(script(f"step-{n:03}") for n in range(100)), script("other", needs=["sku"]))
    page = console.page
    console.open("steps")
    console.main.get_by_role("searchbox").fill("step-")
    console.button("Next page").click()
    console.link("step-095").scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    console.link("step-095").click()
    expect(console.region("About")).to_be_in_viewport()

    page.go_back()
    expect(console.main).to_contain_text(re.compile("51.100 of 100"))
    expect(console.main.get_by_role("searchbox")).to_have_value("step-")
    assert page.evaluate("scrollY") == scrolled > 0

    console.open("start?goal=other")
    console.fill(sku="half typed")
    console.visit("feeds")
    page.go_back()
    expect(console.field("sku")).to_have_value("half typed")


def test_on_a_phone_numbers_are_whole_and_what_matters_is_in_view(console, api):
    revenue, page = api.unique("revenue-of-every-shop"), console.page
    api.register(
        script("sell", "{n: 12500}", gives=["n"], name="Sell whatever the customer has asked for"),
        script("broken", "n / 0", needs=["n"]),
        feeds=[total(revenue, "n")],
    )
    flow_id = api.run("broken")["id"]
    page.set_viewport_size(PHONE)
    console.open("feeds")
    assert console.row(revenue).get_by_text("12500").bounding_box()["height"] < 25
    console.open(f"flows?id={flow_id}")
    expect(console.row(flow_id).get_by_text("step broken failed")).to_be_in_viewport(ratio=1)
    expect(console.row(flow_id).locator("time")).to_be_in_viewport(ratio=1)

    for address in ("overview", "steps", "steps/sell", f"feeds/{revenue}", "workers", f"flows/{flow_id}"):
        console.visit(address)
        too_wide = "all => all.filter(each => each.scrollWidth > each.clientWidth).length"
        assert page.locator("html, .scrolls").evaluate_all(too_wide) == 0, address
    console.node("sell").click()
    expect(console.region("Step sell").get_by_text("12500")).to_be_in_viewport()
