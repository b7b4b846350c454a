"""What 0.1 left unlisted or unlinked, once the migration has put it right."""

import pytest

from tests.flows.observing import nth_call
from tests.support import Service, until
from tests.upgrade.dumps import Dump, found, only
from tests.upgrade.format_1 import SHOP

DUMP = Dump("1_mishaps")
LINE = ["tree", "tree-a", "tree-b", "tree-a-won"]


@pytest.fixture(scope="module")
def untouched():
    with DUMP.upgraded("web") as stack:
        yield stack


@pytest.fixture
def api(untouched):
    return untouched.api


def test_all_that_was_answered_is_still_answered(untouched, api):
    assert {path: only(api.read(path), old) for path, old in untouched.answers.items()} == untouched.answers


def test_work_in_doubt_and_failed_refunds_are_found_and_counted(api):
    assert found(api, attention=True) == "tree fell-back wide child-in-doubt in-doubt"
    for flow in api.read("/engine/flows")["flows"]:
        assert flow["attention"] == len(api.state(flow["id"]).get("attention", []))
    assert api.read("/engine/overview")["attention"] == 5
    assert 'argyll_attention{kind="in_doubt"} 4.0' in api.get("/metrics").text


def test_a_cancel_is_told_from_a_refusal_that_speaks_of_one(api):
    assert found(api, cancelled=True) == found(api, codes=["cancelled"]) == "cancelled"
    assert found(api, codes=["refused"], cancelled=False) == "tree-b tree-a tree"
    assert found(api, codes=["gave_up"], failed_step="charge") == "child-in-doubt in-doubt"
    assert found(api, codes=["refused"], failed_since="2020-01-01T00:00:00Z") == "tree-b tree-a tree"
    periods = api.read("/engine/overview")["periods"]
    assert [sum(each[outcome] for each in periods) for outcome in ("failed", "cancelled")] == [6, 1]


def test_a_tree_of_retries_is_one_line_that_ends_with_the_flow_that_completed(api):
    assert [api.state(id).get("retried_by") for id in LINE] == [*LINE[1:], None]
    assert found(api, id_prefix="tree", retried=False) == "tree-a-won"
    assert {api.post(f"/engine/flows/{id}/retry").json()["flow_id"] for id in LINE[:-1]} == {"tree-a-won"}


def test_work_on_which_a_retry_rests_is_not_undone(api):
    refusal = api.post("/engine/flows/tree/resolve", {"action": "undo"})
    assert (refusal.status_code, "may rest on" in refusal.text) == (409, True)


def test_retention_keeps_work_in_doubt_until_it_has_been_undone():
    with Service() as shop, DUMP.upgraded("web", "worker", FLOW_RETENTION=1000, HTTP_PROXY=shop.url) as stack:
        api = stack.api
        shop.route(SHOP, {})
        until(lambda: api.get("/engine/flows/cancelled").status_code == 404)
        undo = {"action": "undo", "outputs": {"amount": 5}}
        assert api.post("/engine/flows/in-doubt/resolve", undo).json()["resolved"] == 1
        assert nth_call(shop, f"{SHOP}/undo/charge").token == DUMP.record["tokens"][f"in-doubt {SHOP}/charge"]
        until(lambda: api.get("/engine/flows/in-doubt").status_code == 404)
        assert api.state("child-in-doubt")["attention"]
