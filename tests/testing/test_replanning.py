"""Replanning work that a runner or a Connection holds."""

from argyll.testing import Sandbox
from tests.testing.test_runners import ask, runner, said, take


def test_a_runners_lease_outlasts_a_forced_replan_and_queued_work_is_offered_by_todays_definition():
    engine = Sandbox(runner("a", runner={"invoke": {"timeout": 5000}}))
    leased, queued = engine.start("a"), engine.start("a")
    work = take(engine, room=1)
    engine.apply(steps=[runner("a", runner={"invoke": {"timeout": 9000}})])
    assert [engine.replan(each).kept for each in (leased, queued)] == [["a"], []]
    assert engine.replan(leased, force="a").changed == ["a"]

    [offered] = ask(engine, said(work, outputs={}))["work"]
    assert (engine.state(leased).status, offered["flow_id"]) == ("completed", queued)
    [wait] = engine.state(queued).executions["a"].work_items[offered["token"]].waiting_for
    assert (wait.until - engine.now).total_seconds() == 9


def test_work_that_a_paused_connection_holds_moves_to_another():
    def mail(connection):
        return {
            "id": "mail",
            "type": "service",
            "http": {"connection": connection, "invoke": {"endpoint": "/"}},
        }

    connections = [{"id": id, "base_url": f"http://{id}.invalid"} for id in ("old", "new")]
    engine = Sandbox({"connections": connections, "steps": [mail("old")]})
    engine.stub("mail", {})
    engine.connections.pause("old")
    flow = engine.start("mail")
    engine.apply(steps=[mail("new")])
    assert engine.replan(flow).changed == ["mail"]
    assert engine.state(flow).status == "completed"
