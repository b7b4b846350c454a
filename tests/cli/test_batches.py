"""What the command adds to a batch: the question, the watching, and `argyll batches`."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from argyll.cli import bulk
from tests.support import until


@pytest.fixture
def tag(api):
    return api.unique("night")


@pytest.fixture
def start(api, service, tag):
    """Starts a Flow that has been charged, and waits."""
    approve = {"id": "approve", "type": "wait", "wait": {"signal": "approval"}, "after": ["charge"]}
    api.register(service.step("charge", undo={}), approve)

    def start():
        flow_id = api.start("approve", {"tags": [tag]})
        until(lambda: api.events(flow_id, "work_succeeded"))
        return flow_id

    return start


def test_a_yes_does_not_cover_a_flow_that_began_after_the_question(argyll, api, start, tag, monkeypatch):
    shown, later = start(), []
    monkeypatch.setattr(bulk, "confirm", lambda _: later.append(start()))

    report = json.loads(argyll("cancel", "--tag", tag, "--json").stdout)

    assert (report["done"], api.state(later[0])["status"]) == ([{"flow_id": shown}], "active")
    until(lambda: "1 completed, 0 failed, 0 active." in argyll("batches", report["batch_id"]).stdout)
    assert report["batch_id"] in argyll("batches").stdout
    assert argyll("flows", "--batch", report["batch_id"]).stdout.count(shown) == 1
    assert argyll("cancel", later[0], "--no-undo").stdout == "Cancelled. Its work stands.\n"
    assert api.deactivated(later[0])["executions"]["charge"]["phase"] == "done"


def test_the_command_fails_if_somebody_else_stops_its_batch(argyll, api, service, start, tag):
    first, second = start(), start()

    def stop():
        api.deactivated(first)
        [id] = [
            each["id"]
            for each in api.read("/engine/batches")["batches"]
            if each.get("filter") == {"tags": [tag]}
        ]
        api.post(f"/engine/batches/{id}/stop")

    with ThreadPoolExecutor() as pool:
        stopping = pool.submit(stop)
        result = argyll("cancel", "--tag", tag, "--yes", "--no-undo", "--rate", "0.01")
        stopping.result()

    assert (result.exit_code, result.stdout.splitlines()[-1]) == (1, "Cancelled 1 of 2 Flows, 1 left.")
    assert "stopped by somebody else" in result.stderr
    assert (api.state(second)["status"], service.calls("/undo/charge")) == ("active", [])
    api.post(f"/engine/flows/{second}/cancel", {"undo": False})


def test_a_batch_that_nobody_watches_can_be_stopped(argyll, api, start, tag):
    ids = [start(), start()]
    api.post("/engine/batches", {"id": tag, "action": "cancel", "filter": {"tags": [tag]}, "rate": 0.01})
    api.deactivated(ids[0])

    lines = argyll("batches", tag, "--stop").stdout.splitlines()

    assert lines[0] == f"Batch {tag}: cancel, stopped"
    assert argyll("batches", "--stop").exit_code == 2
    api.post(f"/engine/flows/{ids[1]}/cancel", {"undo": False})


def test_a_replan_of_many_shows_them_in_groups_first(argyll, api, service, tag):
    api.register(
        {"id": "approve", "type": "wait", "wait": {"signal": "approval"}},
        service.step("ship", after=["approve"]),
    )
    lacking, first, second = (
        api.start("ship", {"tags": [tag]}, **each) for each in ({}, *[{"carrier": "a"}] * 2)
    )
    api.post("/engine/apply", {"steps": [service.step("ship", needs=["carrier"], after=["approve"])]})
    command = "replan", "--tag", tag, "--outdated-step", "ship"

    dry = argyll(*command, "--dry-run").stdout

    assert f"2 Flows: changed ship  ({second}, {first})" in dry and "1 Flow: refused: " in dry
    assert [
        each["count"] for each in json.loads(argyll(*command, "--dry-run", "--json").stdout)["groups"]
    ] == [2, 1]
    made = argyll(*command, "--yes")
    assert (made.exit_code, made.stdout.splitlines()[-1]) == (1, "Replanned 2 of 3 Flows, 1 refused.")
    assert made.stderr.startswith(f"Refused: {lacking}: ")
    assert "dry run" in argyll("replan", lacking, "carrier=b", "--dry-run").stdout
    assert argyll(*command, "carrier=b", "--yes").stdout.endswith("Replanned 1 of 1 Flow.\n")
    for flow_id in (lacking, first, second):
        api.post(f"/engine/flows/{flow_id}/cancel")
