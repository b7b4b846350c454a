"""Finding Flows, and finding a page again."""

import re

from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import script, subflow, total


def test_one_box_on_any_page_finds_a_flow_by_its_id_a_childs_a_tag_or_an_indexed_value(console, api):
    order = {"order": {"role": "required", "indexed": True}}
    api.register(script("pack", attributes=order), subflow("ship", ["pack"], needs=["order"]))
    tag, number = api.unique("a&b <i>"), api.unique("#17/")
    first, second = (api.run("ship", {"tags": [tag]}, order=each) for each in (number, "other"))
    [item] = first["executions"]["ship"]["work_items"].values()

    def find(text):
        console.field("Find a Flow").fill(text)
        console.field("Find a Flow").press("Enter")

    console.visit("feeds")
    for pasted, found in [
        (f"  {number}\t", first["id"]),
        (second["id"], second["id"]),
        (f"{item['child_flow_id']} ", item["child_flow_id"]),
    ]:
        find(pasted)
        expect(console.page).to_have_url(f"{console.url}/#/flows/{found}")
        expect(console.region("Summary")).to_contain_text("Completed")
    find(tag)
    expect(console.main.locator("tbody td:first-child")).to_have_text([second["id"], first["id"]])
    find(api.unique("nothing"))
    expect(console.main).to_contain_text(
        re.compile("Found by: nothing.*No Flow matches.*value that is indexed")
    )


def test_a_flow_that_is_rolling_back_is_listed_as_failed_and_one_that_is_late_as_overdue(
    console, api, service
):
    api.register(
        service.step("hold", mode="async", timeout=600_000, undo={}),
        service.step("pay", problem(402)),
        {"id": "nap", "type": "wait", "wait": {"signal": api.unique("never")}},
    )
    tagged = {"tags": [tag := api.unique("night")]}
    refused, undoing = api.run("pay", tagged)["id"], api.start("hold", tagged)
    late = api.start("nap", tagged | {"warn_after": 1})
    until(lambda: service.calls("/hold"))
    api.post(f"/engine/flows/{undoing}/cancel")
    rows = console.main.locator("tbody tr")

    console.open(f"flows?tag={tag}")
    console.button("Failed").click()
    expect(rows).to_have_text(
        [re.compile(f"{undoing}Rolling back.*cancelled"), re.compile(f"{refused}Failed.*refused")]
    )
    console.button("All").click()
    console.button("More filters").click()
    console.field("Overdue").select_option("Yes")
    expect(rows).to_have_text([re.compile(f"{late}ActiveOverdue")])
    for flow_id in (undoing, late):
        api.post(f"/engine/flows/{flow_id}/cancel", {"abandon": True})


def test_back_finds_a_half_typed_tag_what_was_unfolded_and_what_was_scrolled_within_a_page(console, api):
    feed = total(api.unique("latest"), "n", "n", value="[]")
    api.register(script("six", "{n: [1, 2, 3, 4, 5, 6]}", gives=["n"]), feeds=[feed])
    api.register(*(script(f"step-{n:02}") for n in range(40)))
    api.run("six")
    page, goals = console.page, console.page.locator(".choices")
    console.open("flows")
    console.button("More filters").click()
    console.fill(Tag="half ")
    console.visit("start")
    goals.evaluate("list => list.scrollTo(0, 150)")
    console.visit(f"feeds/{feed['id']}")
    page.get_by_text("and 2 more").click()
    page.evaluate("new Promise(requestAnimationFrame)")  # by which the page has heard of it
    console.visit("feeds")

    page.go_back()
    expect(page.get_by_text("[5]:")).to_be_visible()
    page.go_back()
    expect(goals).to_have_js_property("scrollTop", 150)
    page.go_back()
    expect(console.field("Tag")).to_have_value("half ")
    expect(console.field("Overdue")).to_be_visible()
