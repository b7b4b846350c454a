"""The console's overview should open within a second, however many Flows an outage has caught."""

import statistics
import time
from collections.abc import Callable

from playwright.sync_api import sync_playwright

from benchmarks.copies import copy_flow
from tests.support import Service, Stack, problem, until
from tests.support.browser import find_chromium
from tests.support.definitions import NOT_SOON, script

FLOWS = {"fine": 78_000, "ship": 10_000, "charge": 10_000, "notify": 2000}  # by goal
_REPEATS = 9


def _run_models(stack: Stack) -> None:
    """Flows that complete, that fail, that are being retried, and whose undo is being retried."""
    api = stack.api
    with Service() as service:
        api.register(
            script("fine"),
            service.step("ship", problem(422)),
            service.step("charge", problem(503), work_config=NOT_SOON),
            service.step("hold", {"held": 1}, gives=["held"], undo=problem(503), work_config=NOT_SOON),
            service.step("notify", problem(422), needs=["held"]),
        )
        for goal in FLOWS:
            api.start(goal, {"id": goal})
        for ended in ("fine", "ship"):
            api.deactivated(ended)
        until(lambda: len(api.read("/engine/overview")["retrying"]) == 2)


def _timed(act: Callable[[], object], prepare: Callable[[], object] = lambda: None) -> str:
    times = []
    for _ in range(_REPEATS):
        prepare()
        began = time.perf_counter()
        act()
        times.append(1000 * (time.perf_counter() - began))
    return f"{statistics.median(times):.0f} ({min(times):.0f} to {max(times):.0f})"


def main() -> None:
    with Stack() as stack, stack.connect(autocommit=True) as connection, sync_playwright() as playwright:
        _run_models(stack)
        for goal, count in FLOWS.items():
            copy_flow(connection, goal, count - 1)
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
        page = playwright.chromium.launch(executable_path=find_chromium()).new_page()

        def open_overview() -> None:
            page.goto(f"{stack.url}/#/overview", wait_until="commit")
            page.wait_for_function("text => document.body?.innerText.includes(text)", arg="10,000 items")

        def open_another() -> None:
            page.goto(f"{stack.url}/#/spaces")
            page.get_by_text("No Spaces yet").wait_for()

        print("| Beside 100,000 Flows | ms |\n| --- | --- |")
        print(f"| `GET /engine/overview` | {_timed(lambda: stack.api.read('/engine/overview'))} |")
        print(f"| The page, from another of the console | {_timed(open_overview, open_another)} |")
        print(f"| The page, in a blank tab | {_timed(open_overview, lambda: page.goto('about:blank'))} |")
