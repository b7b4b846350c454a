"""Every page fits the narrowest phone, and all that can be pressed is large enough for a finger."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY, NOT_SOON, code, script, total

WIDTH, TARGET = 340, 44
INDEX = Path(__file__).parents[2] / "web/static/js/pages/index.js"
LONG = "a-name-that-is-far-too-long-for-one-line-of-a-phone"

# Only a link within a sentence may be smaller, and the bars of a chart, whose Flows a filter finds too.
FAULTS = """(least) => {
    const name = (each) => `${each.tagName}.${each.className} ${each.textContent.slice(0, 30)}`;
    const within = document.querySelector("dialog") ?? document;
    const small = [...within.querySelectorAll("a, button, input, select, textarea, summary")]
        .filter((each) => each.checkVisibility() && !each.matches(":is(p, li) :is(a, .mention), .bars a"))
        .map((each) => (each.matches("[type=checkbox], [type=radio]") ? each.closest("label") : each))
        .map((each) => [each, each.getBoundingClientRect()])
        .filter(([, { width, height }]) => Math.min(width, height) < least - 0.5)
        .map(([each, { width, height }]) => `${name(each)} is ${width} by ${height}`);
    const frames = [document.documentElement, ...document.querySelectorAll("dialog, .scrolls, .timeline")];
    const wide = frames.filter((each) => each.scrollWidth > each.clientWidth);
    return [...small, ...wide.map((each) => `${name(each)} is ${each.scrollWidth} wide`)];
}"""


@pytest.fixture(scope="module")
def stack():
    """Its own, so that the lists and the overview show the same whichever tests ran before."""
    with Stack("web", "worker") as own:
        yield own


def test_no_page_or_dialog_scrolls_sideways_or_has_a_small_target(console, api, service):
    feed, word = api.unique(LONG), "w" * 80
    approve = {
        "id": "approve",
        "type": "wait",
        "wait": {"signal": api.unique(LONG), "for": 600_000},
        "attributes": {"note": {"role": "required"}, "approved": {"role": "output", "type": "boolean"}},
    }
    api.register(
        service.step(
            LONG, {"n": 1}, needs=["note"], gives=["n"], undo=problem(409, word), work_config=NO_RETRY
        ),
        service.step("ship", problem(422, word), needs=["n"]),
        service.step("mail", problem(503, word), work_config=NOT_SOON),
        script("report", tags=[LONG]),
        approve,
        feeds=[total(feed, "n")],
        spaces=[{"id": LONG, "qbe": [[LONG]]}],
        connections=[{"id": LONG, "base_url": service.url}],
        schedules=[{"id": LONG, "cron": "0 0 1 1 *", "flow": {"goals": ["report"]}}],
        triggers=[{"id": LONG, "events": {"types": ["flow_overdue"]}, "script": code("null")}],
    )
    tagged = {"tags": [tag := api.unique(LONG)]}
    failed = api.run("ship", tagged | {"id": api.unique(LONG)}, note=word)["id"]
    active = api.start(["approve", "mail"], tagged, note=word)
    until(lambda: api.events(active, "work_retry_scheduled"))
    batch = api.post(
        "/engine/batches",
        {"action": "resolve", "filter": {"id_prefix": tag + "none"}, "options": {"action": "stands"}},
    ).json()["batch_id"]

    pages = {name: [] for name in re.findall(r'\["([\w-]+)", \{[^}]*\ball:', INDEX.read_text())}
    ones = {
        f"flows/{failed}": ["Resolve…", "Retry with other inputs…"],
        f"flows/{active}": ["Answer…", "Settle…", "Cancel Flow…", "Replan…"],
        f"steps/{LONG}": ["Pause…"],
        f"spaces/{LONG}": [],
        f"feeds/{feed}": [],
        f"triggers/{LONG}": [],
        f"batches/{batch}": [],
    }
    assert set(re.findall(r'\["([\w-]+)", \{[^}]*\bone:', INDEX.read_text())) == {
        each.split("/")[0] for each in ones
    }
    pages |= ones | {f"flows?tag={tag}": ["Cancel all…"], "start?goal=ship": []}

    console.page.set_viewport_size({"width": WIDTH, "height": 700})
    faults = {}
    for address, dialogs in pages.items():
        console.visit(address)
        faults[address] = console.page.evaluate(FAULTS, TARGET)
        for name in dialogs:
            console.button(name).first.click()
            expect(console.dialog.locator("form")).to_have_attribute("aria-busy", "false")
            faults[name] = console.page.evaluate(FAULTS, TARGET)
            console.page.keyboard.press("Escape")
    api.post(f"/engine/flows/{active}/cancel")
    assert {where: found for where, found in faults.items() if found} == {}
