"""`argyll work`, as a process of its own."""

import signal

import pytest

from tests.support import Reply, until
from tests.support.terminal import alive

SHOP = """
import os, time
from argyll.sdk import Service, step

@step(output="word")
def greet(gate: str = ".") -> str:
    print("began", flush=True)
    while not os.path.exists(gate):
        time.sleep(0.01)
    return "hello"

shop = Service(greet)
"""


@pytest.fixture
def work(terminal, api):
    (terminal.folder / "shop.py").write_text(SHOP)
    return lambda *arguments: terminal.argyll("work", *arguments, ARGYLL_URL=api.url)


def test_at_sigterm_it_takes_no_more_and_finishes_what_it_has(work, api, terminal):
    runner = work("shop:shop", "--concurrency", "2").shows("works for")
    begun = api.start("greet", gate="open")
    runner.shows("began").process.terminate()
    runner.shows("finishing the work in hand").process.terminate()
    until(lambda: not any("greet" in each["steps"] for each in api.read("/engine/cluster")["runners"]))
    later = api.start("greet")

    (terminal.folder / "open").touch()

    assert runner.status() == 0
    assert api.state(begun)["result"] == {"word": "hello"}
    assert (api.state(later)["status"], runner.output.count("began")) == ("active", 1)
    api.post(f"/engine/flows/{later}/cancel")


def test_with_reload_it_runs_the_new_code_even_after_a_syntax_error(work, api, terminal):
    runner = work("shop", "--reload").shows("works for")
    assert api.run("greet")["result"] == {"word": "hello"}

    (terminal.folder / "shop.py").write_text("def (")
    runner.shows("SyntaxError")
    (terminal.folder / "shop.py").write_text(SHOP.replace("hello", "howdy"))

    assert api.run("greet")["result"] == {"word": "howdy"}
    family = runner.descendants()
    runner.process.send_signal(signal.SIGINT)
    assert (runner.status(), alive(family)) == (0, [])


DJANGO_SHOP = """
from django.apps import apps
from django.db import connection
from argyll.sdk import Fail, Service, step

apps.check_apps_ready()
connection.cursor().execute("CREATE TABLE orders (n)")

@step(output="orders")
def order(n: int) -> int:
    connection.cursor().execute("INSERT INTO orders VALUES (1)")
    if n == 0:
        raise Fail("none")
    [(count,)] = connection.cursor().execute("SELECT count(*) FROM orders")
    return count

shop = Service(order)
"""


def test_it_sets_django_up_and_treats_each_call_as_a_request(terminal, api):
    database = {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db", "ATOMIC_REQUESTS": True}
    (terminal.folder / "settings.py").write_text(f"DATABASES = {{'default': {database}}}")
    (terminal.folder / "shop.py").write_text(DJANGO_SHOP)
    terminal.argyll("work", "shop", ARGYLL_URL=api.url, DJANGO_SETTINGS_MODULE="settings").shows("works for")

    assert [api.run("order", n=n).get("result") for n in (1, 0, 1)] == [{"orders": 1}, None, {"orders": 2}]


def test_it_waits_for_an_engine_that_is_away(work, service):
    service.route("/engine/apply", lambda call: Reply(503, {"error": "starting"}))
    runner = work("shop.py", "--url", service.url).shows("starting; trying again")
    until(lambda: len(service.calls()) > 1)
    runner.process.terminate()
    assert runner.status() == 0


@pytest.mark.parametrize(
    ("target", "error"),
    [
        ("shop:greet", "shop:greet names no Service: try shop:shop"),
        ("nowhere.shop:shop", "there is no module 'nowhere.shop'"),
        (":shop", "expected MODULE:SERVICE"),
    ],
)
def test_a_wrong_target_gets_one_line(work, target, error):
    runner = work(target)
    assert runner.status() == 1
    assert error in runner.output
    assert len(runner.output.splitlines()) == 1
