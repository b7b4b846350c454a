import re
from base64 import b64encode

import pytest
from playwright.sync_api import expect

from tests.support import Stack

READER, OPERATOR = "read+/me??>>=", "operate-me"
TOKENS = f"admin:administer,operator:{OPERATOR},reader:{READER}"
KEY = b64encode(bytes(range(32))).decode()
UNREACHED = "net::ERR_|WebSocket connection"


@pytest.fixture(scope="module")
def stack():
    """An engine with tokens that these tests may stop. It has no worker, so its Flows stay active."""
    with Stack("web", ARGYLL_AUTH=None, ARGYLL_API_TOKENS=TOKENS, ARGYLL_ENCRYPTION_KEYS=KEY) as own:
        yield own


@pytest.fixture
def start(stack):
    call = {"invoke": {"endpoint": f"{stack.url}/never-called"}}
    stack.api.register({"id": "pay", "type": "service", "http": call})
    yield lambda: stack.api.start("pay")
    stack.api.empty_catalog()


def sign_in(console, token):
    console.field("Token").fill(token)
    console.button("Sign in").click()
    console.forgive("status of 401")


def test_the_files_need_no_token_and_allow_no_inline_script(stack):
    for path, kind in [("/", "text/html"), ("/console/js/main.js", "text/javascript")]:
        response = stack.api.get(path, headers={"Authorization": None})
        assert (response.status_code, response.headers["Content-Type"]) == (200, f"{kind}; charset=utf-8")
        assert response.headers["Content-Security-Policy"].startswith(
            "default-src 'none'; script-src 'self';"
        )
    for path in ("/console/missing.js", "/console/..%2Fconsole.py", "/console/js", "/console/%00"):
        assert stack.api.get(path).status_code == 404


def test_empty_pages_say_what_to_do_next(console):
    console.open("start")
    sign_in(console, OPERATOR)
    advice = {
        "start": "POST /engine/steps",
        "spaces": "POST /engine/spaces",
        "schedules": "POST /engine/schedules",
        "triggers": "POST /engine/triggers",
        "connections": "POST /engine/connections",
        "waits": "type: wait",
        "overview": "No worker is running",
        "workers": "argyll worker",
        "feeds": "POST /engine/feeds",
    }
    for address, words in advice.items():
        console.open(address)
        expect(console.page.get_by_role("main")).to_contain_text(words)


def test_each_role_is_offered_only_what_it_may_do(console, start):
    page = console.page
    console.open(flow := f"flows/{start()}")
    for wrong, told in [("guess", "not valid"), ("“quoted”", "only plain letters")]:
        sign_in(console, wrong)
        expect(page.get_by_role("alert")).to_contain_text(told)

    sign_in(console, f" Bearer {READER} ")
    expect(console.field("Connection")).to_have_text("Live")
    expect(console.region("Summary")).to_contain_text("pay waits for a free worker")
    expect(console.button("Cancel Flow…")).to_have_count(0)
    console.open("start?goal=pay")
    page.reload()
    expect(console.region("Inputs")).to_contain_text("takes an operator's token")
    expect(console.button("Start")).to_have_count(0)

    console.open(flow)
    console.button("Sign out").click()
    assert page.evaluate("sessionStorage.length") == 0
    sign_in(console, OPERATOR)
    expect(console.button("Cancel Flow…")).to_be_visible()
    assert not [url for url in console.requests if OPERATOR in url]


def test_a_reader_is_offered_no_action_and_only_an_admin_may_reveal(console, stack, start):
    api, card = stack.api, {"card": {"role": "required", "sensitive": True}}
    api.register(
        {"id": "approve", "type": "wait", "wait": {"signal": "approve"}, "attributes": card},
        connections=[{"id": "bank", "base_url": stack.url}],
    )
    waiting, failed = api.start("approve", card="4242-4242"), start()
    api.post(f"/engine/flows/{failed}/cancel")
    offers = {
        f"flows/{failed}": "Retry with other inputs…",
        "flows?status=failed": "Retry all…",
        "flows?attention=false&goal=approve": "Cancel all…",
        "steps/pay": "Pause…",
        "connections": "Pause…",
        "waits": "Answer…",
        f"flows/{waiting}": "Cancel Flow…",
    }
    console.open()
    for token in (READER, OPERATOR):
        sign_in(console, token)
        expect(console.button("Sign out")).to_be_visible()
        for address, offer in offers.items():
            console.visit(address)
            expect(console.button(offer)).to_have_count(int(token == OPERATOR))
        expect(console.region("Started with")).to_contain_text("card[sensitive]")
        expect(console.button("Reveal…")).to_have_count(0)
        console.button("Sign out").click()

    sign_in(console, "administer")
    console.button("Reveal…").click()
    console.button("Reveal").click()
    expect(console.dialog).to_contain_text("4242-4242")
    console.button("Close").click()
    expect(console.region("Events")).to_contain_text("revealed")
    expect(console.main).not_to_contain_text("4242-4242")
    assert len(api.events(waiting, "revealed")) == 1


def test_a_lost_connection_shows_and_mends_itself(console, stack, start):
    flow_id, page = start(), console.page
    console.open(f"flows/{flow_id}")
    sign_in(console, READER)
    expect(console.field("Connection")).to_have_text("Live")
    expect(console.region("Summary")).to_contain_text("Active")

    stack.kill("web")
    expect(console.field("Connection")).to_have_text("Reconnecting")
    expect(page.get_by_role("alert").first).to_contain_text("may be out of date")
    expect(console.region("Summary")).to_contain_text("Active")
    stack.start("web")
    stack.api.post(f"/engine/flows/{flow_id}/cancel")
    expect(console.region("Summary")).to_contain_text(re.compile("Cancelled after.*cancelled"))
    expect(console.field("Connection")).to_have_text("Live")
    expect(page.get_by_role("alert")).to_have_count(0)
    console.forgive(UNREACHED)


def test_a_token_that_stops_working_is_asked_for_again(console, start):
    console.open("steps")
    sign_in(console, READER)
    expect(console.link("pay")).to_be_visible()
    console.page.evaluate("sessionStorage.setItem('argyll.token', 'withdrawn')")
    console.link("pay").click()
    expect(console.page.get_by_role("alert")).to_contain_text("no longer accepts your token")
    sign_in(console, OPERATOR)
    expect(console.page.get_by_role("heading", level=1)).to_have_text("pay")
    console.forgive("status of 401")
