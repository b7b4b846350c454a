"""Triggers on the events of Flows, in Postgres. Their rules are tested in tests/core."""

from contextlib import closing
from types import SimpleNamespace

from argyll.engine.use_cases import UseCases
from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.triggers import Cause, EventFilter, Trigger
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.store.postgres.store import PostgresStore
from tests.core.story import code
from tests.core.story import service as service_step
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


def test_retention_keeps_a_flow_until_its_trigger_has_fired(database):
    deaf = SimpleNamespace(committed=lambda change: None, announce=lambda notices: None)
    tell = Trigger("tell", code("null"), events=EventFilter((Cause.FLOW_FAILED,)))
    with closing(Scripts(Policy().limits)) as scripts:
        engine = UseCases(PostgresStore(database), scripts, Policy(), deaf)
        engine.catalog.apply(Bundle(steps=(service_step("ship"),), triggers=(tell,)))
        engine.flows.cancel(engine.flows.start("f", FlowRequest((("ship",),))), None)

        def flows_after_retention():
            engine.retention.delete_families(database.now() + 1000)
            return database.rows("SELECT id FROM flow_state")

        assert flows_after_retention() == [("f",)]
        assert engine.triggers.fire_due()
        assert flows_after_retention() == []
