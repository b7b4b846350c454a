"""Single sign-on, namespaces, tokens, the audit log and the approver's inbox."""

import re

import pytest
from playwright.sync_api import expect

from tests.support import Api, Stack
from tests.support.definitions import script
from tests.support.sign_on import Issuer

ROOT = "root-token"
ANA = {"email": "ana@example.com", "roles": ["argyll:billing:operator"]}
BO = {"email": "bo@example.com", "roles": ["argyll:billing:reader", "argyll:billing:approver"]}
NAP = {"id": "nap", "type": "wait", "wait": {"signal": "never"}}
REFUND = {
    "id": "refund",
    "name": "Approve a refund",
    "type": "wait",
    "wait": {"signal": "refund", "assignee": "{desk}"},
    "attributes": {
        "desk": {"role": "required"},
        "reason": {"role": "required"},
        "approved": {"role": "output", "type": "boolean"},
    },
}


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("issuer"), programs={"ana": ANA, "bo": BO}, people={"ana": ANA})


@pytest.fixture(scope="module")
def stack(issuer):
    settings = issuer.environ | {"ARGYLL_OIDC_CLIENT_ID": "console", "ARGYLL_API_TOKENS": f"ops=admin:{ROOT}"}
    with Stack("web", "worker", **settings) as own:
        issuer.redirects = [f"{own.url}/console/sign-on.html"]
        assert own.api.post("/engine/namespaces", {"id": "billing"}).ok
        with issuer:
            yield own


@pytest.fixture
def billing(stack):
    api = Api(f"{stack.url}/ns/billing", ROOT)
    api.register(NAP, REFUND, script("pay", needs=["card"]))
    return api


def sign_in(console, token):
    console.field("Token").fill(token)
    console.button("Sign in").click()
    console.forgive("status of 401")


def test_a_person_signs_in_at_the_issuer_and_loses_nothing_when_a_token_expires(
    console, stack, billing, issuer
):
    page, flow_id = console.page, billing.start("nap")

    def keep(name, text):
        page.evaluate("([name, text]) => sessionStorage.setItem(name, text)", [f"argyll.{name}", text])

    page.goto(wanted := f"{billing.url}/#/flows/{flow_id}")
    console.button("Use single sign-on").click()
    page.get_by_placeholder("Enter any login").fill("ana")
    page.get_by_placeholder("and password").fill("any")
    console.button("Sign-in").click()
    console.button("Continue").click()
    expect(page.get_by_role("banner")).to_contain_text("ana@example.comoperator")
    assert page.url == wanted
    assert [url for url in console.requests if "code_challenge_method=S256" in url]

    keep("token", short := issuer.token("ana", seconds=4))
    page.reload()
    console.button("Cancel Flow…").click()
    console.field("Reason (optional)").fill("a duplicate")
    console.until(lambda: page.evaluate("sessionStorage['argyll.token']") != short)
    expect(page.locator("[aria-label=Connection]")).to_have_text("Live")
    expect(console.field("Reason (optional)")).to_have_value("a duplicate")

    def end_the_sign_on_first(route):
        keep("refresh-token", "withdrawn")
        keep("token", short)
        route.continue_(headers=route.request.headers | {"authorization": f"Bearer {short}"})

    console.until(lambda: Api(billing.url, short).get("/engine/access").status_code == 401)
    page.route("**/cancel", end_the_sign_on_first, times=1)
    console.button("Cancel and roll back").click()
    expect(page.get_by_role("alert")).to_contain_text("Sign in again")
    expect(console.field("Reason (optional)")).to_be_hidden()
    console.button("Use single sign-on").click()
    expect(console.region("Summary")).to_contain_text("a duplicate")
    [entry] = billing.read("/engine/audit", target=f"flow/{flow_id}")["entries"]
    assert (entry["actor"], entry["note"]) == ("ana@example.com", "a duplicate")

    page.goto(f"{stack.url}/#/steps")
    expect(page.get_by_role("alert")).to_contain_text("no role in this namespace")
    page.get_by_role("alert").get_by_role("link", name="billing").click()
    expect(page.get_by_role("banner")).to_contain_text(re.compile("billing.*ana@example.com"))
    page.goto(f"{stack.url}/console/sign-on.html?code=another&state=another")
    expect(page.get_by_role("status")).to_contain_text("this tab did not ask for it")
    console.forgive("status of 40[0134]|WebSocket connection")
    console.requests[:] = [url for url in console.requests if not url.startswith(issuer.url)]


def test_nothing_of_one_namespace_goes_along_to_another(console, stack, billing):
    page, sockets = console.page, []
    stack.api.register(script("pay", needs=["card"]))
    page.on("websocket", lambda socket: sockets.append(socket.url))
    console.open("start?goal=pay")
    sign_in(console, ROOT)
    console.fill(card="half typed")
    page.route("**/engine/flows", lambda route: route.abort(), times=1)
    with page.expect_request("**/engine/flows") as lost:
        console.button("Start").click()
    expect(console.main).to_contain_text("did not answer")

    console.field("Namespace: default").click()
    page.get_by_role("link", name="billing").click()
    expect(console.field("Namespace: billing")).to_be_visible()
    console.requests.clear()
    console.main.get_by_role("checkbox", name="pay").check()
    expect(console.field("card")).to_have_value("")
    console.fill(card="theirs")
    console.button("Start").click()
    expect(console.region("Summary")).to_contain_text("Completed")
    assert lost.value.post_data_json["id"] not in page.url
    assert all(url.startswith(billing.url) for url in console.requests)
    assert sockets[-1].endswith("/ns/billing/engine/ws")
    assert stack.api.read("/engine/flows")["flows"] == []
    console.forgive("net::ERR_FAILED")


def test_an_admin_makes_a_token_that_is_shown_once_revokes_it_and_finds_both_in_the_log(console, billing):
    page = console.page
    page.goto(f"{billing.url}/#/tokens")
    sign_in(console, ROOT)
    console.button("Make a token…").click()
    console.fill(**{"Name": " shop ", "Groups (optional, with commas between)": "<b>eu</b>, us,"})
    console.dialog.get_by_role("radio", name="runner").check()
    console.button("Make it").click()
    shop = Api(billing.url, text := console.field("New token").inner_text())
    assert shop.read("/engine/access")["groups"] == ["<b>eu</b>", "us"]
    console.button("Close").click()
    expect(console.row("shop")).to_contain_text(re.compile("runner<b>eu</b>us.*in 90 d"))
    expect(page.locator("dialog")).to_have_count(0)  # the browser tells of its closing a moment later
    assert text not in page.content() + page.evaluate("JSON.stringify(sessionStorage)")

    console.row("shop").get_by_role("button", name="Revoke…").click()
    console.button("Revoke").click()
    expect(console.row("shop")).to_have_count(0)
    console.until(lambda: shop.get("/engine/access").status_code == 401)

    page.get_by_role("link", name="Audit").click()
    console.fill(Target=" token/shop ")
    rows = console.main.locator("tbody tr")
    expect(rows).to_have_text([re.compile("opsdeletetoken/shop"), re.compile("opscreatetoken/shoprunner")])
    console.field("Action").select_option("delete")
    page.reload()
    expect(rows).to_have_count(1)


def test_a_reader_who_is_an_approver_too_may_answer_only_their_own_waits(console, billing, issuer):
    own, other = (billing.start("refund", desk=desk, reason="late") for desk in (BO["email"], "legal"))
    console.page.goto(f"{billing.url}/#/audit")
    sign_in(console, issuer.token("bo"))
    expect(console.main).to_contain_text("This page is for admins")
    expect(console.page.get_by_role("link", name=re.compile("Tokens|Audit"))).to_have_count(0)
    console.page.get_by_role("link", name="Waits").click()
    expect(console.row(own).get_by_role("button", name="Answer…")).to_be_visible()
    expect(console.row(other)).to_contain_text("legal")
    expect(console.row(other).get_by_role("button")).to_have_count(0)
    console.page.get_by_role("link", name="Overview").click()
    expect(console.region("Open waits")).to_contain_text("For legal")


def test_an_approver_sees_only_their_waits_and_answers_one_on_a_phone(console, billing):
    page = console.page
    made = billing.post("/engine/tokens", {"name": "cy", "role": "approver", "groups": ["finance"]}).json()
    own = billing.start("refund", desk="finance", reason=f"<i>{'torn' * 30}</i>")
    other = billing.start("refund", desk="legal", reason="secret")
    console.until(lambda: billing.read("/engine/waits", signal="refund", key=other)["waits"])
    page.set_viewport_size({"width": 340, "height": 700})
    page.goto(f"{billing.url}/#/flows/{other}")
    sign_in(console, made["token"])

    expect(page.get_by_role("article")).to_have_text([re.compile(f"Approve a refund.*<i>torn.*{own}")])
    expect(page.get_by_role("link").or_(page.get_by_role("searchbox"))).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    assert console.button("Answer…").bounding_box()["height"] >= 44
    console.button("Answer…").click()
    console.field("approved").select_option("true")
    console.button("Send").click()
    expect(console.main).to_contain_text(re.compile(f"Your answer for {own} was sent.*Nothing waits for you"))
    assert billing.deactivated(own)["result"] == {"approved": True}


def test_a_flows_page_offers_each_role_what_it_may_do_and_says_who_did_what(console, billing):
    def token(name, role, *groups):
        return billing.post("/engine/tokens", {"name": name, "role": role, "groups": groups}).json()["token"]

    flow_id = billing.start(["refund", "nap"], desk="returns", reason="broken")
    summary, always = console.region("Summary"), ["Replan…", "Cancel Flow…"]
    offered = {
        token("viewer", "reader"): [],
        token("on-call", "operator"): [*always, "Answer…", "Settle…"],
        token("clerk", "operator", "returns"): [*always, *["Answer…", "Settle…"] * 2],
    }
    console.page.goto(f"{billing.url}/#/flows/{flow_id}")
    for place, (text, buttons) in enumerate(offered.items()):
        if place:
            console.button("Sign out").click()
        sign_in(console, text)
        expect(summary).to_contain_text(re.compile("nap waits for the signal.*assigned to returns"))
        expect(console.main.locator(".heading button, .verdict button.small")).to_have_text(buttons)

    summary.get_by_role("button", name="Answer…").last.click()
    console.field("approved").select_option("true")
    console.button("Send").click()
    expect(console.node("refund")).to_contain_text("Done")
    billing.post(f"/engine/flows/{flow_id}/cancel", headers={"Argyll-On-Behalf-Of": "<b>cy</b>"})
    deeds = ["ops started it", "clerk answered refund", "ops, for <b>cy</b>, cancelled it"]
    expect(console.region("Who did what").get_by_role("listitem")).to_contain_text(deeds)
