"""A real browser. Each test fails if the page logs an error that the test has not asked for."""

import re

import pytest
from playwright.sync_api import expect, sync_playwright
from sqlalchemy import create_engine

from argyll.cli.tour import served
from argyll.example import database, orders
from argyll.example.providers import PaymentApi
from argyll.sdk import Client, Service, connection
from tests.support import until

PATIENCE = 45_000

expect.set_options(timeout=PATIENCE)


class Console:
    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.errors = []
        self.requests = []
        tabs = page.context
        tabs.on("console", lambda message: message.type == "error" and self.errors.append(message.text))
        tabs.on("weberror", lambda uncaught: self.errors.append(f"uncaught: {uncaught.error.stack}"))
        tabs.on("request", lambda request: self.requests.append(request.url))

    def open(self, address=""):
        self.page.goto(f"{self.url}/#/{address}")

    def visit(self, address):
        """Opens it, and waits until that page, and not the one before, has been drawn."""
        self.page.evaluate("document.querySelector('main')?.setAttribute('id', 'left')")
        self.open(address)
        self.page.locator("main:not(#left) h1").wait_for()

    def region(self, name):
        return self.page.get_by_role("region", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def link(self, name):
        return self.page.get_by_role("main").get_by_role("link", name=name, exact=True)

    def field(self, name):
        return self.page.get_by_label(name, exact=True)

    def row(self, text):
        return self.page.get_by_role("row").filter(has_text=text)

    @property
    def main(self):
        return self.page.get_by_role("main")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")

    def until(self, condition):
        """Playwright calls a test's handlers only while the test is calling Playwright."""
        return until(lambda: self.page.evaluate("null") or condition())

    def node(self, step):
        return self.region("Plan").get_by_role("button").filter(has=self.page.get_by_text(step, exact=True))

    def fill(self, **texts):
        for name, text in texts.items():
            self.field(name).fill(text)

    def lose_next_answer(self, pattern):
        """The engine gets the request, and the page gets nothing back."""

        def lose(route):
            route.fetch()
            route.abort()

        self.page.route(pattern, lose, times=1)

    def forgive(self, pattern):
        """The browser itself logs each request that is refused or goes unanswered."""
        self.errors[:] = [error for error in self.errors if not re.search(pattern, error)]


@pytest.fixture(scope="module")  # while Playwright runs, nothing else in this thread can use asyncio
def browser(chromium):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def console(browser, stack):
    with browser.new_context() as context:
        context.set_default_timeout(PATIENCE)
        opened = Console(context.new_page(), stack.url)
        yield opened
        assert opened.errors == []
        assert [url for url in opened.requests if not url.startswith(opened.url)] == []


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """Pages close before any fixture ends, or they would log the 404s of a catalog that is being emptied."""
    if console := item.funcargs.get("console"):
        for page in console.page.context.pages:
            page.unroute_all(behavior="ignoreErrors")  # a route that is cut off would raise in the next test
            page.close()


@pytest.fixture
def shop(api, tmp_path):
    """The example's orders, for the product A-1."""
    database.connect(tables := create_engine(f"sqlite:///{tmp_path}/shop.db"))
    with database.Sessions.begin() as session:
        session.add(database.Product(sku="A-1", price=40, in_stock=100))
    with Client(api.url, token="") as client, served(PaymentApi().app) as url:
        steps = orders.reserve, orders.approve, orders.charge, orders.ship
        with Service(*steps, orders.revenue, connection("example-payments", url)).working(client=client):
            yield
    tables.dispose()
