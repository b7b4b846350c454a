"""The first page, and what the console says while the engine stands still."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY, script, total


@pytest.fixture(scope="module")
def stack():
    """These tests count every Flow, and freeze the engine."""
    with Stack("web", "worker") as own:
        yield own


@contextmanager
def frozen(stack, name):
    stack.freeze(name)
    try:
        yield
    finally:
        stack.thaw(name)


def test_the_overview_shows_the_night_and_each_figure_leads_to_its_flows(console, api, service):
    api.register(
        script("fine"),
        service.step("ship", lambda call: problem(422, call.json["why"]), needs=["why"]),
        service.step("hold", {"held": 1}, gives=["held"], undo=problem(409), work_config=NO_RETRY),
        service.step("pay", problem(402), needs=["held"]),
        service.step("mail", http={"health": service.route("/health", problem(500))}),
        {"id": "approve", "type": "wait", "wait": {"signal": "approval"}},
    )
    for why in ("depot 1 is closed", "depot D-22 is closed", "no such street"):
        api.run("ship", why=why)
    api.run("fine")
    api.post(f"/engine/flows/{(cancelled := api.start('approve'))}/cancel")
    api.deactivated(cancelled)
    stuck = api.run("pay")["id"]
    until(lambda: api.read("/engine/health/mail")["status"] == "unhealthy")
    api.post("/engine/steps/fine/pause")
    held, waiting = api.start("mail"), api.start("approve", {"exclusive": ["till"]})
    queued = api.start("ship", {"exclusive": ["till"]}, why="")

    console.page.goto(console.url)
    expect(console.region("Needs attention")).to_contain_text(stuck)
    expect(console.region("Open waits")).to_contain_text(waiting)
    holdups = console.region("Unhealthy, paused or queued").get_by_role("listitem")
    expect(holdups).to_have_text(
        [
            re.compile(f"mailUnhealthy.*1 item waits.*{held[:20]}"),
            re.compile("finePaused"),
            re.compile(f"Exclusive keys.*1 Flow waits.*{queued[:20]}"),
        ]
    )
    console.button("Resume").click()
    expect(holdups).to_have_count(2)

    outcomes = console.region("Outcomes")
    figures = [
        (console.row("shiprefused").get_by_role("link", name="3 Flows"), 3),
        (console.link("1 Need attention"), 1),
        (console.link("4 Failed in the last day, not retried"), 4),
        (console.link("3 Active"), 3),
        (console.link("1 Wait for a signal"), 1),
        (outcomes.get_by_role("link", name="1 completed", exact=True), 1),
        (outcomes.get_by_role("link", name="1 cancelled", exact=True), 1),
        (outcomes.get_by_role("link", name="4 failed", exact=True), 4),
    ]
    for figure, flows in figures:
        figure.click()
        expect(console.main.get_by_role("search")).to_be_visible()
        expect(console.main.locator("tbody tr")).to_have_count(flows)
        console.page.go_back()
    bar = outcomes.get_by_role("link", name="From").last
    started = sum(
        map(int, re.findall(r"(\d+) (?:failed|cancelled|completed|active)", bar.get_attribute("title")))
    )
    bar.click()
    expect(console.main.get_by_role("search")).to_contain_text("Started before")
    expect(console.main.locator("tbody tr")).to_have_count(started)


def test_the_overview_names_the_connection_that_holds_work_back(console, api, service):
    service.route("/pay", {})
    api.register(
        {"id": "pay", "type": "service", "http": {"connection": "bank", "invoke": {"endpoint": "/pay"}}},
        connections=[{"id": "bank", "base_url": service.url, "rate": {"limit": 1, "per": 3_600_000}}],
    )
    api.run("pay")
    held = api.start("pay", {"id": "second"})
    console.open()
    holdup = console.region("Unhealthy, paused or queued").get_by_role("listitem").filter(has_text=held)
    expect(holdup).to_contain_text(re.compile("Connection bank.*1 item waits for a turn under its limits"))


def test_a_frozen_web_is_not_called_live_and_the_page_then_catches_up(console, api, stack):
    api.register(script("sell", "{n: 1}", gives=["n"]), feeds=[total("sold", "n")])
    page = console.page
    page.clock.install()
    console.open("feeds/sold")
    expect(console.region("Changes")).to_contain_text("It changes when")
    with frozen(stack, "web"):
        with page.expect_request("**/engine/feeds/sold"):
            page.clock.run_for(15_000)
        page.clock.run_for(25_000)
        expect(console.field("Connection")).to_have_text("Behind")
        expect(page.get_by_role("alert")).to_contain_text("may be out of date")
    expect(console.field("Connection")).to_have_text("Live")
    api.run("sell")
    expect(console.field("Current value")).to_have_text("1")  # a rest with no cap would outlast the wait


def test_a_frozen_postgres_is_called_unhealthy(console, stack):
    console.open("workers")
    expect(console.main).to_contain_text("PostgresHealthy")
    with frozen(stack, "postgres"):
        expect(console.main).to_contain_text("PostgresUnhealthy")
        console.open("overview")
        expect(console.main).to_contain_text("Postgres is unhealthy")
    expect(console.region("Outcomes")).to_be_visible()
    console.forgive("status of 503")
