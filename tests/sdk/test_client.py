"""The client, against a real engine."""

from itertools import islice

import pytest

from argyll.sdk import EngineError, StillActive
from tests.support import problem, until
from tests.support.definitions import script


def test_each_kind_of_definition_is_registered_read_replaced_and_deleted(client):
    fold = {"language": "argyll", "script": "feed + n"}
    kinds = [
        (client.steps, script("a+b", "{n: 1}", gives=["n"], tags=["x"])),
        (client.spaces, {"id": "a+b", "qbe": [["x"]]}),
        (client.feeds, {"id": "a+b", "value": "0", "attributes": ["n"], "fold": fold}),
        (client.schedules, {"id": "a+b", "cron": "0 0 1 1 *", "paused": True, "flow": {"goals": ["a+b"]}}),
    ]
    for kind, definition in kinds:
        assert kind.register(definition)["id"] == "a+b"
        assert kind.replace(kind.get("a+b")) == kind.register(definition)
        assert [each["id"] for each in kind.list()] == ["a+b"]
    assert client.steps.replace(client.steps.get("a+b") | {"name": "Sum"})["name"] == "Sum"
    assert client.spaces.preview({"qbe": [["x"]]}) == [each["id"] for each in client.spaces.steps("a+b")]
    assert client.catalog().attributes["n"].providers == ["a+b"]
    for kind, _ in reversed(kinds):
        kind.delete("a+b")
        assert kind.list() == []
    assert client.catalog_events()[-1].type == "step_unregistered"


def test_a_dry_run_reports_and_stores_nothing(client):
    assert client.apply(steps=[script("one", "{}")], dry_run=True).created == ["step/one"]
    assert client.steps.list() == []


def test_a_feed_shows_its_value_and_its_folds(client, api):
    fold = {"language": "argyll", "script": "feed + n"}
    feed = {"id": api.unique("sum"), "value": "1", "attributes": ["n"], "fold": fold}
    client.apply(steps=[script("two", "{n: 2}", gives=["n"])], feeds=[feed])
    assert client.plan("two").feeds[feed["id"]].sources == ["two"]
    client.run("two")
    assert client.feeds.state(feed["id"]).value == 3
    assert [event.data["value"] for event in client.feeds.events(feed["id"])] == [3]


def test_a_typed_flow_loses_nothing_of_the_answer(client, api, service):
    parent = {"id": "parent", "type": "flow", "flow": {"goals": ["slow"]}}
    client.apply(steps=[service.step("slow", mode="async"), parent])
    flow_id = client.start("parent")
    until(lambda: service.calls("/slow"))
    [item] = client.state(flow_id).executions["parent"].work_items.values()
    service.calls("/slow")[0].call_back()
    client.wait(flow_id)
    for id in (flow_id, item.child_flow_id):
        assert paths(client.state(id).to_json()) == paths(api.state(id))


def paths(value, above=()):
    """Where a value has something: typed results write times their own way, and leave out what is empty."""
    if isinstance(value, dict | list):
        pairs = value.items() if isinstance(value, dict) else enumerate(value)
        return {path for key, inner in pairs for path in paths(inner, (*above, key))}
    return {above} if value else set()


def test_a_start_with_the_same_id_is_one_flow_and_other_values_are_refused(client, api, service):
    client.apply(steps=[service.step("charge", needs=["amount"])])
    id = api.unique("order")
    assert client.run("charge", {"amount": 5}, id=id) == client.run("charge", init={"amount": [5]}, id=id)
    assert len(service.calls("/charge")) == 1
    with pytest.raises(EngineError) as refusal:
        client.start("charge", {"amount": 6}, id=id)
    said = api.post("/engine/flows", {"id": id, "goals": ["charge"], "inputs": {"amount": 6}}).json()
    assert (str(refusal.value), refusal.value.message, refusal.value.status) == (said["error"],) * 2 + (409,)


def test_a_fallback_goal_takes_over(client, service):
    client.apply(steps=[service.step("card", problem(402)), script("cash", "{paid: true}", gives=["paid"])])
    assert client.run({"steps": ["card"], "else": ["cash"]}).result == {"paid": True}


def test_a_wait_that_runs_out_leaves_the_flow_to_be_cancelled(client, service):
    client.apply(steps=[service.step("slow", mode="async")])
    with pytest.raises(StillActive) as late:
        client.run("slow", timeout=0.1)
    flow_id = late.value.flow_id
    assert client.status(flow_id) == "active"
    assert client.state(flow_id).executions["slow"].status == "active"
    until(lambda: service.calls("/slow"))
    client.cancel(flow_id, "no longer wanted")
    service.calls("/slow")[0].call_back()
    assert client.wait(flow_id).error == "cancelled: no longer wanted"


def test_a_failed_flow_is_retried_as_a_new_one(client, service):
    client.apply(steps=[service.step("charge", problem(402), {})])
    failed = client.run("charge")
    second = client.wait(client.retry(failed.id))
    assert (failed.status, second.status, second.metadata["retry_of"]) == ("failed", "completed", failed.id)


def test_following_gives_each_event_once_as_it_happens(client, service):
    client.apply(steps=[service.step("slow", mode="async")])
    flow_id = client.start("slow")
    events = client.follow(flow_id)
    seen = list(islice(events, 3))
    assert client.status(flow_id) == "active"
    until(lambda: service.calls("/slow"))[0].call_back()
    seen += events
    assert seen == client.events(flow_id)
    assert seen[-1].type == "flow_deactivated"
    assert list(client.follow(flow_id, first=2)) == seen[2:]
    assert list(client.follow(flow_id, first=len(seen))) == []
    assert client.events(flow_id, first=1, limit=2) == seen[1:3]


def test_flows_are_found_across_pages_newest_first(client, api):
    client.apply(steps=[script("one", "{}")])
    tag = api.unique("batch")
    newest_first = [client.start("one", tags=tag) for _ in range(101)][::-1]
    assert [flow.id for flow in client.flows(tags=tag)] == newest_first
    page = client.query(tags=[tag], limit=2)
    assert [
        flow.id for flow in client.query(tags=tag, limit=2, cursor=page.next_cursor).flows
    ] == newest_first[2:4]
    assert list(client.flows(tags=tag, statuses=["failed"])) == []


@pytest.mark.parametrize("id", ["", "..", "a/status", "a?b", "a#b", "a b", "\ud800", "a\n"], ids=ascii)
def test_an_id_never_reaches_another_route(client, id):
    for ask in (client.state, client.cancel, client.steps.get, client.spaces.delete):
        with pytest.raises(EngineError, match="is not an id"):
            ask(id)


def test_health_tells_of_the_servers_and_the_nodes(client):
    details = client.health().details
    assert details.postgres and details.redis
    assert details.workers == len(client.cluster()) == 1
