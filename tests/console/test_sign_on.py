import pytest
from playwright.sync_api import expect

from tests.support import Stack
from tests.support.sign_on import Issuer

PEOPLE = {"ana": {"email": "ana@example.com", "roles": ["argyll:billing:operator"]}}


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("issuer"), people=PEOPLE)


@pytest.fixture(scope="module")
def stack(issuer):
    settings = issuer.environ | {"ARGYLL_OIDC_CLIENT_ID": "console", "ARGYLL_API_TOKENS": "admin:root-token"}
    with Stack("web", **settings) as own:
        issuer.redirects = [f"{own.url}/console/sign-on.html"]
        with issuer:
            yield own


def test_a_person_signs_in_at_the_issuer_and_comes_back_to_the_same_page(console, stack, issuer):
    page = console.page
    assert stack.api.post("/engine/namespaces", {"id": "billing"}).ok
    page.goto(wanted := f"{stack.url}/ns/billing/#/steps")
    console.button("Use single sign-on").click()
    page.get_by_placeholder("Enter any login").fill("ana")
    page.get_by_placeholder("and password").fill("any")
    console.button("Sign-in").click()
    console.button("Continue").click()

    expect(console.field("Connection")).to_have_text("Live")
    expect(page.get_by_text("operator", exact=True)).to_be_visible()
    assert page.url == wanted
    assert [url for url in console.requests if "code_challenge_method=S256" in url]

    page.goto(f"{stack.url}/#/steps")
    expect(page.get_by_role("alert")).to_contain_text("no role in this namespace")

    page.goto(f"{stack.url}/console/sign-on.html?code=another&state=another")
    expect(page.get_by_role("status")).to_contain_text("this tab did not ask for it")
    console.forgive("status of 40[134]")
    console.requests[:] = [url for url in console.requests if not url.startswith(issuer.url)]
