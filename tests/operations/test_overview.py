import pytest

from argyll.engine.overview import Overviews
from argyll.store.postgres.database import Database
from argyll.store.postgres.store import PostgresStore
from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY, script

STATUSES = ("active", "completed", "failed", "cancelled")


@pytest.fixture
def stack():
    """The figures are about every Flow, so no other test may share them."""
    with Stack("web", "worker", RETRY_MAX_RETRIES=7) as own:
        yield own


def queues(api):
    found = api.read("/engine/overview")["queues"]
    return {(each["kind"], each.get("step_id")): (each["count"], each["flows"]) for each in found}


def test_each_figure_counts_the_flows_that_its_search_finds(stack, service):
    api = stack.api
    api.register(
        script("fine"),
        service.step("hold", {"held": 1}, gives=["held"], undo=problem(409), work_config=NO_RETRY),
        service.step("pay", problem(402), needs=["held"]),
        {"id": "outer", "type": "flow", "flow": {"goals": ["pay"]}},
        {"id": "approve", "type": "wait", "wait": {"signal": "approve"}},
        service.step("mail"),
        service.step("print"),
    )
    for goal in ("fine", "fine", "outer"):
        api.run(goal)
    api.post(f"/engine/flows/{(cancelled := api.start('approve'))}/cancel")
    api.deactivated(cancelled)
    api.post("/engine/steps/mail/pause")
    until(lambda: api.start("mail") and queues(api))  # a pause takes up to a second to reach the worker
    api.start("approve", {"exclusive": ["a", "b"]})
    behind = [api.start("fine", {"exclusive": ["a", "b"]}) for _ in range(4)]
    stack.kill("worker")
    late = api.start("print")

    until(lambda: ("worker", "print") in queues(api))
    assert queues(api)["worker", "print"] == (1, [late])
    assert queues(api)["exclusive", None] == (4, behind[:3])
    assert ("paused", "mail") in queues(api)

    figures = api.read("/engine/overview", stride=2000, periods=200)
    assert (figures["attention"], figures["waits"], figures["incomplete"]) == (1, 1, False)
    totals = [sum(period[status] for period in figures["periods"]) for status in STATUSES]
    assert totals == [figures["active"], 2 + len(service.calls("/mail")), 1, 1]
    for period in figures["periods"][-30:]:
        query = {"since": period["since"], "until": period["until"]}
        flows = api.post("/engine/flows/query", query).json()["flows"]
        found = ["cancelled" if flow["id"] == cancelled else flow["status"] for flow in flows]
        assert [period[status] for status in STATUSES] == [found.count(status) for status in STATUSES]
    assert api.read("/engine/defaults")["max_retries"] == 7

    database = Database(stack.database_url, size=1)
    bounded = Overviews(PostgresStore(database)).read(stride=60_000, periods=10, most=2)
    database.close()
    assert (bounded.incomplete, bounded.active, sum(each.active for each in bounded.periods)) == (True, 2, 2)
