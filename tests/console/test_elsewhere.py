"""Behind a proxy, and in another browser."""

import pytest
from playwright.sync_api import expect

from tests.support.definitions import script, total
from tests.support.firefox import find_firefox, firefox
from tests.support.prefix_proxy import PrefixProxy

HUGE = 2**64 + 1
APPROVE = {"id": "approve", "type": "wait", "wait": {"signal": "go"}, "attributes": {"n": {"role": "output"}}}


def test_below_a_path_prefix_pages_load_act_and_hear_the_websocket(console, api, stack):
    api.register(APPROVE)
    heard = []
    console.page.on("websocket", lambda link: link.on("framereceived", lambda frame: heard.append(frame)))
    with PrefixProxy("/ops/argyll", stack.port) as proxy:
        console.url = proxy.url
        console.page.goto(f"{proxy.url}/")
        expect(console.region("Outcomes")).to_be_visible()
        console.open("start?goal=approve")
        console.button("Start").click()
        console.button("Answer…").first.click()
        console.fill(n="7")
        console.button("Send").click()
        expect(console.region("Summary")).to_contain_text("Completed")
        console.open("flows")
        console.until(lambda: api.start("approve") and any("flow_started" in frame for frame in heard))
        expect(console.field("Connection")).to_have_text("Live")
        console.page.close()


@pytest.mark.skipif(not find_firefox(), reason="Firefox is not installed")
def test_in_firefox_a_flow_is_started_answered_and_read(api, stack, tmp_path):
    latest = api.unique("latest")
    api.register(APPROVE, script("echo", "{m: n}", needs=["n"], gives=["m"]), feeds=[total(latest, "m", "m")])
    with firefox(tmp_path) as tab:
        tab.open(f"{stack.url}/#/start?goal=echo")
        tab.click("//button[.='Start']")
        tab.click("//button[.='Answer…']")
        tab.click("//dialog//input")
        tab.type(str(HUGE))
        tab.click("//button[.='Send']")
        tab.wait_for(f"m{HUGE}")
        pages = {
            "overview": "Outcomes",
            "flows?goal=echo": "Completed",
            "steps/approve": "Retries and limits",
            f"feeds/{latest}": f"0 → {HUGE}",
            "workers": "PostgresHealthy",
        }
        for address, text in pages.items():
            tab.open(f"{stack.url}/#/{address}")
            tab.wait_for(text)
        assert tab.errors == []
    assert api.feed(latest) == HUGE
