import json
import re

import pytest
from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import script

HUGE = 2**64 + 1
MARKUP = '<img src=x onerror="alert(1)"></td><script>alert(1)</script>&amp;'


def feed(id, attribute, fold):
    return {"id": id, "value": "0", "attributes": [attribute], "fold": {"language": "argyll", "script": fold}}


def tab_to(page, target):
    target.wait_for()
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    pytest.fail(f"Tab does not reach {target}")


def test_an_order_fails_rolls_back_is_retried_and_moves_a_feed(console, api, shop):
    page, before = console.page, api.feed("revenue")
    watcher = page.context.new_page()
    watcher.goto(f"{console.url}/#/feeds/revenue")
    expect(watcher.get_by_label("Current value")).to_have_text(str(before))

    console.open("flows")
    console.link("Start a Flow").first.click()
    page.get_by_role("checkbox", name="ship-order").check()
    expect(console.region("Plan")).to_contain_text("reservation_id")
    console.fill(order_id="7", sku="A-1", amount="40", destination="Brigadoon")
    console.field("Flow id").fill(order := api.unique("order"))
    console.button("Start").click()

    summary = console.region("Summary")
    expect(summary).to_contain_text("ship-order failed: the road to Brigadoon is closed today")
    expect(summary).to_contain_text("Undone: charge-card, reserve-stock.")
    expect(console.node("charge-card")).to_contain_text("Undone")
    expect(console.region("Timeline").get_by_role("img", name="Undone")).to_have_count(2)
    expect(console.region("Step ship-order")).to_contain_text('"Brigadoon"')
    expect(console.region("Events")).to_contain_text("flow_started")

    console.button("Retry").click()
    expect(summary).to_contain_text(re.compile("Completed.*tracking_number"))
    expect(console.link(order)).to_be_visible()
    expect(console.region("Timeline")).to_contain_text("2 attempts")
    expect(watcher.get_by_label("Current value")).to_have_text(str(before + 40))
    expect(watcher.get_by_role("img", name="History of")).to_be_visible()
    console.forgive("status of 404")  # the form asks whether a typed id is free


def test_a_flow_is_started_read_and_cancelled_by_keyboard_alone(console, api, service):
    api.register(
        service.step("hold", {"held": 1}, needs=["sku"], gives=["held"], undo={}),
        service.step("pay", problem(503, "busy"), needs=["held"], work_config={"init_backoff": 60_000}),
    )
    page, keys = console.page, console.page.keyboard
    console.open("start")
    tab_to(page, page.get_by_role("checkbox", name="pay"))
    keys.press("Space")
    tab_to(page, console.field("sku"))
    keys.type("A-1\n")
    expect(console.region("Summary")).to_contain_text(re.compile("pay waits for retry 1.*due in.*busy"))

    tab_to(page, console.region("Plan").get_by_role("button", pressed=True))
    keys.press("Home")
    keys.press("ArrowRight")
    expect(console.node("pay")).to_be_focused()
    keys.press("ArrowLeft")
    keys.press("Enter")
    expect(console.region("Step hold")).to_contain_text('"A-1"')

    tab_to(page, console.button("Cancel Flow…"))
    keys.press("Enter")
    keys.type("changed my mind\n")
    expect(console.region("Summary")).to_contain_text(re.compile("cancelled: changed my mind.*Undone: hold"))


def test_the_list_is_live_paged_and_filtered_through_its_address(console, api):
    api.register(script("fine"), script("broken", "1 / 0"))
    tag, prefix = api.unique("a&b=c #"), api.unique("listed")
    for number in range(51):
        api.start("fine", {"id": f"{prefix}+{number}", "tags": [tag]})
    page, rows = console.page, console.page.locator("tbody tr")
    console.open("?status=completed")  # the list was once the first page
    console.field("Tag").fill(f" {tag} ")
    console.field("Tag").press("Enter")
    expect(rows).to_have_count(50)
    console.link("Older").click()
    expect(rows).to_have_text([re.compile(rf"{prefix}\+0")])

    console.field("Id starts with").fill(f"{prefix}+4")
    expect(rows).to_have_count(11)
    console.button("Failed").click()
    page.reload()
    expect(page.get_by_text("No Flow matches")).to_be_visible()
    api.start("broken", {"id": f"{prefix}+4x", "tags": [tag]})
    console.link(f"{prefix}+4x").click()
    expect(console.region("Summary")).to_contain_text("broken failed")


def test_parent_and_child_link_to_each_other(console, api):
    api.register(script("inner", "1 / 0"), {"id": "outer", "type": "flow", "flow": {"goals": ["inner"]}})
    parent = api.run("outer")["id"]
    console.open(f"flows/{parent}")
    console.link("Open the child Flow that failed").click()
    expect(console.region("Step inner")).to_contain_text("Failed")
    expect(console.button("Retry")).to_have_count(0)
    console.link(f"Parent {parent}").click()
    expect(console.region("Step outer")).to_contain_text("Child Flow")


def test_a_rollback_that_failed_is_told_first(console, api, service):
    api.register(
        service.step("hold", {"held": 1}, gives=["held"], undo=problem(409, "already gone")),
        service.step("pay", problem(402), needs=["held"]),
    )
    console.open(f"flows/{api.start('pay')}")
    expect(console.region("Summary")).to_contain_text("Could not be undone, and needs a person: hold")
    expect(console.node("hold")).to_contain_text("Not undone")


def test_markup_stays_text_on_every_page(console, api, service):
    odd = {MARKUP: {"role": "required"}, "__proto__": {"role": "optional"}}
    api.register(
        service.step("constructor", problem(400, MARKUP), attributes=odd, name=MARKUP, tags=[MARKUP]),
        script("giver", gives=["given"]),
        feeds=[feed("odd", "given", "feed") | {"name": MARKUP}],
        spaces=[{"id": "odd", "qbe": [[MARKUP]]}],
    )
    page, flow_id = console.page, api.unique("odd")
    console.open("start?goal=constructor")
    console.fill(**{MARKUP: MARKUP, "__proto__": '{"name": "img"}', "Flow id": flow_id, "Tags": MARKUP})
    console.button("Start").click()
    expect(console.region("Summary")).to_contain_text(MARKUP)
    assert service.calls()[0].json == {MARKUP: MARKUP, "__proto__": {"name": "img"}}

    others = [
        "flows",
        "steps",
        "steps/constructor",
        "attributes",
        "spaces",
        "spaces/odd",
        "feeds",
        "feeds/odd",
    ]
    for address in [*others, f"flows/{flow_id}"]:
        console.visit(address)
        expect(console.main).to_contain_text(MARKUP)
        assert page.locator("main img, main script").count() == 0
    console.forgive("status of 404")


def test_integers_past_two_to_the_53_are_sent_and_shown_exactly(console, api, service):
    typed = {"n": {"role": "required", "type": "number"}, "box": {"role": "required", "type": "object"}}
    total = api.unique("total")
    api.register(
        service.step("echo", lambda call: {"m": call.json["n"]}, gives=["m"], attributes=typed),
        feeds=[feed(total, "m", "m")],
    )
    console.open("start?goal=echo")
    console.fill(n=f" {HUGE} ", box=f'{{"ids": [-{HUGE}, 1.0, "{HUGE}"]}}')
    console.button("Start").click()
    expect(console.region("Summary")).to_contain_text(str(HUGE))
    expect(console.region("Started with")).to_contain_text(f'[-{HUGE},1.0,"{HUGE}"]')
    assert json.dumps(service.calls()[0].json["box"]) == f'{{"ids": [-{HUGE}, 1.0, "{HUGE}"]}}'
    console.open(f"feeds/{total}")
    expect(console.field("Current value")).to_have_text(str(HUGE))
    expect(console.region("Changes")).to_contain_text(str(HUGE))


def test_the_form_names_each_mistake_and_loses_nothing(console, api):
    api.register(
        script("add", needs=["note", "sku"], attributes={"n": {"role": "required", "type": "number"}})
    )
    taken = api.start("add", n=1000, note=True, sku="007")
    console.open("start?goal=add")
    console.fill(n="null", note='{"a": 1,}')
    console.button("Start").click()
    expect(console.field("n")).to_be_focused()
    expect(console.page.get_by_role("alert")).to_have_text(
        "Nothing was sent. Check what you gave for: n, note, sku."
    )
    expect(console.field("n")).to_have_accessible_description(re.compile("Give a number"))
    expect(console.field("note")).to_have_accessible_description(re.compile("not valid JSON"))
    expect(console.field("sku")).to_have_accessible_description("This is required.")

    console.fill(n="1000", note="true", sku="007")
    expect(console.field("sku")).to_have_accessible_description("Sent as text")
    for id, told in [(taken, "Nothing was started: a Flow with the id"), ("a b", "Flow id: ")]:
        console.field("Flow id").fill(id)
        console.button("Start").click()
        expect(console.page.get_by_role("alert")).to_contain_text(told)
        expect(console.field("Flow id")).to_be_focused()
    console.field("Flow id").clear()
    console.button("Start").click()
    expect(console.region("Started with")).to_contain_text(re.compile('(?=.*n1000)(?=.*notetrue)(?=.*"007")'))
    console.forgive("status of 400")


def test_an_optional_value_can_bring_another_step_into_the_plan(console, api):
    member = {"member": {"role": "required", "type": "boolean"}}
    api.register(
        script("list-price", "{price: 10}", gives=["price"]),
        script("club-price", "{price: 8}", gives=["price"], attributes=member),
        script("quote", needs=["price"]),
    )
    console.open("start?goal=quote")
    expect(console.region("Plan")).to_contain_text("2 Steps")
    console.field("member").select_option("false")
    expect(console.region("Plan")).to_contain_text("club-price")
    console.button("Start").click()
    expect(console.region("Started with")).to_contain_text("memberfalse")


def test_a_start_whose_answer_is_lost_runs_once_when_repeated(console, api):
    api.register(script("once"))

    console.open("start?goal=once")
    console.field("Tags").fill(tag := api.unique("once"))
    console.field("Flow id").fill(tag)
    held = []
    console.page.route("**/engine/flows", lambda route: held.append(route), times=1)
    console.button("Start").click()
    expect(console.button("Starting…")).to_be_disabled()
    console.until(lambda: held)[0].fetch()
    held[0].abort()
    expect(console.page.get_by_role("alert")).to_contain_text("did not answer")
    console.button("Start").click()
    expect(console.region("Summary")).to_contain_text("Completed")
    assert api.post("/engine/flows/query", {"tags": [tag]}).json()["count"] == 1
    console.forgive("net::ERR_FAILED|status of 404")


def test_an_address_that_names_nothing_says_so(console):
    console.open("flows/no-such-flow")
    expect(console.page.get_by_role("main")).to_contain_text("no flow has the id 'no-such-flow'")
    console.forgive("status of 404")
    for address in ("flows/..", "flows/a/status", "flows/%", "constructor"):
        console.open(address)
        expect(console.page.get_by_role("heading")).to_have_text("There is no such page")


def test_the_catalog_shows_health_wiring_schedules_workers_and_failed_folds(console, api, service):
    fragile, main = api.unique("fragile"), console.page.get_by_role("main")
    sick = {"health": service.route("/health", problem(500))}
    api.register(
        script("count", "{n: 1}", gives=["n"]),
        service.step("report", needs=["n"], http=sick),
        feeds=[feed(fragile, "n", "n / feed")],
        schedules=[{"id": "yearly", "cron": "0 0 1 1 *", "paused": True, "flow": {"goals": ["count"]}}],
    )
    console.open("steps")
    expect(main.get_by_role("row", name="report")).to_contain_text("Unhealthy")
    console.link("report").click()
    console.region("Attributes").get_by_role("link", name="count").click()
    expect(console.region("Attributes").get_by_role("link")).to_have_text(["report", f"Feed {fragile}"])
    console.open("schedules")
    expect(main.get_by_role("row", name="yearly")).to_contain_text("Paused")
    console.link("Workers").click()
    expect(main).to_contain_text(re.compile("1 live.*report"))
    console.open(f"feeds/{fragile}")
    expect(console.region("Failed folds")).to_contain_text("No fold has failed")
    expect(console.region("Failed folds")).to_contain_text(api.start("count"))
    console.open("feeds")
    expect(console.row(fragile)).to_contain_text("A fold failed")


def test_two_hundred_steps_are_laid_out_with_none_on_top_of_another(console, api):
    def needs(n):
        return {f"v{n // 2}", f"v{n // 7}"} if n else ()

    ids = [f"s{n}" for n in range(200)]
    api.register(*(script(id, f"{{v{n}: 1}}", needs=needs(n), gives=[f"v{n}"]) for n, id in enumerate(ids)))
    console.open(f"flows/{api.start(ids)}?step=s150")
    expect(console.node("s150")).to_be_in_viewport()
    boxes = console.page.locator(".node, .edge text").evaluate_all(
        "all => all.map(each => each.getBoundingClientRect()).map(r => [r.left, r.right, r.top, r.bottom])"
    )
    assert len(boxes) == 200 + sum(len(needs(n)) for n in range(200))
    for index, (left, right, top, bottom) in enumerate(boxes):
        assert not [b for b in boxes[:index] if b[0] < right and left < b[1] and b[2] < bottom and top < b[3]]


def test_a_burst_of_items_takes_few_reads_and_a_small_page(console, api, service):
    each = {"n": {"role": "required", "required": {"for_each": True}}}
    api.register(
        service.step("gate", mode="async", timeout=120_000, gives=["n"]),
        script("square", "{square: n * n}", gives=["square"], attributes=each),
    )
    flow_id = api.start("square")
    console.open(f"flows/{flow_id}?step=square")
    expect(console.region("Summary")).to_contain_text("gate waits for the service's callback")
    console.requests.clear()
    until(service.calls)[0].call_back({"n": list(range(2000))})

    expect(console.region("Summary")).to_contain_text("Completed")
    expect(console.region("Timeline")).to_contain_text("2,000 attempts")
    console.region("Step square").get_by_role("button", name="Last page").click()
    console.region("Step square").get_by_text('{"n":1999}').click()
    expect(console.region("Step square").locator("details[open]")).to_contain_text(str(1999**2))
    assert len(console.requests) < 100
    assert console.page.locator("*").count() < 1500


def test_a_large_feed_shows_the_size_of_the_values_that_were_not_kept(console, api):
    give = {"id": "give", "type": "script", "script": {"language": "argyll", "script": "{ doc: text }"}}
    give["attributes"] = {"text": {"role": "required"}, "doc": {"role": "output"}}
    api.register(give, feeds=[feed(latest := api.unique("latest"), "doc", "doc")])
    for letter in "ab":
        api.run("give", text=letter * 20_000)

    console.open(f"feeds/{latest}")

    expect(console.region("Changes")).to_contain_text(re.compile("bbbb.*20,002 bytes, not kept"))
