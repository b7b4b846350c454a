"""Triggers on the events of Flows, in Postgres. Their rules are tested in tests/core."""

from tests.support import problem, until

ODD = "a\0\ud800'"


def trigger(id, types, goal="page", **narrowed):
    script = f'{{start: {{goals: ["{goal}"], inputs: {{by: "{id}", about: flow_id}}}}}}'
    return {
        "id": id,
        "events": {"types": types, **narrowed},
        "script": {"language": "argyll", "script": script},
    }


def test_each_trigger_that_matches_fires_and_no_other(api, service):
    api.register(
        service.step("hold", {"held": 1}, gives=["held"], undo={}),
        service.step("ship", problem(422), needs=["held"]),
        service.step("page", needs=["by", "about"]),
        triggers=[
            trigger("tags", ["flow_failed"], tags=["a", ODD]),
            trigger("goals", ["flow_failed", "flow_completed"], goals=["ship", "other"]),
            trigger("more-tags", ["flow_failed"], tags=["a", "c"]),
            trigger("other-goal", ["flow_failed"], goals=["hold"]),
            trigger("other-type", ["flow_completed"], tags=["a"]),
            trigger("refused", ["flow_failed"], goal="ghost", tags=["a"]),
        ],
    )
    flow_id = api.start("ship", {"tags": ["a", "b", ODD]})
    until(lambda: len(service.calls("/page")) >= 2)
    [failure] = until(lambda: api.events(flow_id, "trigger_failed"))
    assert {call.json["by"]: call.json["about"] for call in service.calls("/page")} == dict.fromkeys(
        ["tags", "goals"], flow_id
    )
    assert failure["data"]["error"] == api.read("/engine/triggers/refused")["last_error"]
    for call in service.calls("/page"):
        assert api.deactivated(call.flow_id)["metadata"] == {"triggered_by": call.json["by"]}
