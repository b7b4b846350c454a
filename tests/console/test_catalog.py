"""The catalog and the Feeds show each thing as it is."""

import re

from click.testing import CliRunner
from playwright.sync_api import expect

from argyll.cli import main
from tests.support.definitions import code, required, script, subflow, total


def command(api, *words):
    environ = {"ARGYLL_URL": api.url, "no_proxy": "*"}
    return CliRunner().invoke(main, words, env=environ, catch_exceptions=False).output


def test_a_step_is_shown_as_healthy_only_when_something_says_so(console, api, service):
    task = {"broker": "${ARGYLL_SECRET_STRIPE}", "invoke": {"name": "shop.send"}}
    bank, listed = api.unique("bank"), api.unique("pack")
    api.register(
        {"id": "send", "type": "task", "task": task},
        subflow("outer", ["send"]),
        {"id": "pay", "type": "service", "http": {"connection": bank, "invoke": {"endpoint": "/pay"}}},
        {"id": listed, "type": "runner"},
        connections=[{"id": bank, "base_url": service.url}],
    )
    api.post(f"/engine/connections/{bank}/pause")
    console.open("steps")
    expect(console.row("sendNo check")).to_be_visible()
    expect(console.row("outer")).to_contain_text("Unknown")
    expect(console.row("pay")).to_contain_text(f"PausedIts Connection {bank} is paused")
    expect(console.row(listed)).to_contain_text("No runner")
    assert re.search(f"pay .*its Connection {bank} is paused.*send .*unknown", command(api, "steps"), re.S)

    def is_shown_while_it_asks(target):
        api.post("/engine/work", {"runner": "till-7", "steps": [listed]})
        return target.is_visible()

    console.link("Workers").click()
    console.until(lambda: is_shown_while_it_asks(console.region("Runners").get_by_role("link", name=listed)))
    console.link(listed).click()
    console.until(lambda: is_shown_while_it_asks(console.region("About").get_by_role("link", name="till-7")))
    expect(console.region("Retries and limits")).to_contain_text("Timeout1 hHeartbeat15 s")


def test_a_step_shows_the_delays_that_the_engine_would_use(console, api, service):
    work = {"init_backoff": 120_000, "compensate": {"init_backoff": 1000, "max_backoff": 5000}}
    api.register(service.step("pay", undo={}, work_config=work))
    console.open("steps/pay")
    # The engine's cap of a minute never cuts a Step's own first delay short.
    expect(console.region("Retries and limits")).to_contain_text(
        re.compile(
            "After 2 min each time.*about 20 min.*After 1 s, 2 s, 4 s, 5 s each time.*tried for up to 1 d"
        )
    )
    assert re.search(
        r"invoke .* 20 min 0 s.*compensate .* 1.0 s, 2.0 s, 4.0 s, 5.0 s",
        command(api, "steps", "--timing", "pay"),
        re.S,
    )


def test_the_catalog_shows_loops_detached_flows_order_owners_and_who_takes_what(console, api, service):
    repeat = {"until": code("price > 1"), "max": 5, "delays": [60_000]}
    steps = [
        service.step("list", gives=["price"], handling="pure"),
        script("club", "{price: 8}", gives=["price"]),
        script("quote", attributes={"price": required(**{"from": ["club"]})}),
        service.step("ship", needs=["price"], handling="final", after=["quote"], require=code("true")),
        {"id": "haggle", "type": "flow", "flow": {"goals": ["club"], "repeat": repeat}},
        {"id": "survey", "type": "flow", "flow": {"goals": ["club"], "detach": {"tags": ["later"]}}},
        {
            "id": "approve",
            "type": "wait",
            "wait": {
                "signal": "ok",
                "assignee": "finance",
                "remind": {"after": [3_600_000], "goals": ["club"]},
            },
        },
    ]
    assert api.post("/engine/apply?owner=billing", {"steps": steps}).status_code == 200
    console.open("steps")
    expect(console.row("haggle")).to_contain_text(re.compile("Owner: billing.*loop"))
    expect(console.row("final")).to_contain_text("After quote")
    told = {
        "haggle": "flow, loop.*Ownerbilling.*Repeats untilprice > 1.*Up to 5, and then the Step fails.*1 min",
        "survey": "flow, detached.*Starts a Flow forclub.*later",
        "ship": "final.*can't be taken back.*Afterquote.*Requirestrue",
        "approve": "Assigneefinance.*Reminds withclub after 1 h",
        "list": "pure.*changes nothing",
    }
    for step_id, facts in told.items():
        console.open(f"steps/{step_id}")
        expect(console.region("About")).to_contain_text(re.compile(facts))
    expect(console.region("Attributes").get_by_role("link")).to_have_text(["ship"])
    console.open("attributes")
    expect(console.row("price")).to_contain_text("quote (only from club), ship")


def test_the_list_of_feeds_names_a_key_whose_fold_failed_and_a_pasted_key_is_found(console, api):
    stock = api.unique("stock")
    take = script("take", "{n: size}", needs=["sku", "size"], gives=["n"])
    api.register(take, feeds=[total(stock, "n", "feed + 6 / n", key="sku")])
    for sku, size in [("mug", 2), ("tea pot", 0), ("tea pot", 1)]:
        api.run("take", sku=sku, size=size)
    assert "tea pot" in command(api, "feeds")
    console.open("feeds")
    expect(console.row(stock)).to_contain_text(re.compile("A fold failed.*In tea pot"))
    console.link("One for each sku").click()
    console.field("Key starts with").fill("\u00a0 tea pot\t ")
    expect(console.region("Values").locator("tbody td:first-child")).to_have_text(["tea pot"])
    console.link("tea pot").first.click()
    expect(console.region("Failed folds").locator("tbody tr")).to_have_count(1)


def test_a_feed_hides_no_change_and_its_history_keeps_up_with_no_socket(console, api):
    latest, long = api.unique("latest"), "x" * 70
    seed = dict.fromkeys("abcdef", 0) | {"note": f"{long}old"}
    give = script("give", "{doc: given}", needs=["given"], gives=["doc"])
    api.register(give, feeds=[total(latest, "doc", "doc") | {"value": seed}])
    console.page.route_web_socket("**/engine/ws*", lambda socket: socket.close())
    console.page.clock.install()
    console.open(f"feeds/{latest}")
    changes = console.region("Changes")
    expect(changes).to_contain_text("It changes when")

    def comes_to_show(text):
        console.until(lambda: console.page.clock.run_for(5000) or text in changes.inner_text())

    flow_id = api.run("give", given=dict.fromkeys("abcdef", 1) | {"note": f"{long}new"})["id"]
    comes_to_show("and 3 more")
    changes.get_by_text("and 3 more").click()
    expect(changes.get_by_text(f"{long}new")).to_be_visible()
    assert api.delete(f"/engine/flows/{flow_id}").status_code == 200
    comes_to_show("Erased with its Flow")
    console.open("feeds")
    console.until(lambda: console.page.clock.run_for(5000) or console.row(f"{long}new").is_visible())
