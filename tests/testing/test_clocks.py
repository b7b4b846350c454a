"""A Flow's time limits, its tenant, and schedules, on the Sandbox's clock."""

from datetime import UTC, datetime, timedelta

import pytest

from argyll.sdk import EngineError, Fail, Service, schedule, sleep, step, subflow, trigger, wait_for
from argyll.testing import Sandbox, Stuck

NOW = datetime(2030, 3, 29, 12, tzinfo=UTC)


@step(output="held")
def hold() -> int:
    return 1


@hold.compensator
def release(held: int) -> None:
    pass


@step(output="seen")
def report(day: datetime) -> str:
    return day.isoformat()


@step
def refuse() -> None:
    raise Fail("no")


ask = wait_for("ask", "key", inputs="held")
nap = sleep("nap", 300)


def sandbox(*more):
    return Sandbox(Service(hold, report, refuse, ask, nap, *more), now=NOW)


def types(engine, flow):
    return [event.type for event in engine.events(flow)]


def overdue(engine):
    return [each.id for each in engine.flows(overdue=True)]


def test_a_flow_is_overdue_once_and_is_undone_at_its_timeout():
    engine = sandbox()
    flow = engine.start(ask, warn_after=60, timeout_after=timedelta(hours=1))
    engine.advance(59)
    assert overdue(engine) == []
    engine.advance(1)
    assert (overdue(engine), engine.state(flow).overdue) == ([flow], True)

    ended = engine.wait(flow)
    assert (ended.code, ended.executions["hold"].phase) == ("timed_out", "undone")
    assert (engine.now - NOW, overdue(engine), ended.overdue) == (timedelta(hours=1), [], None)
    assert types(engine, flow).count("flow_overdue") == 1
    assert [each.id for each in engine.flows(codes=["timed_out"], cancelled=False)] == [flow]


def test_a_flow_that_ends_in_time_leaves_nothing_due():
    engine = sandbox()
    flow = engine.run(nap, warn_after=301, timeout_after=400)
    assert (flow.status, engine._memory.store.due.rows) == ("completed", {})
    engine.erase(flow.id)


def test_a_timeout_does_not_cut_a_rollback_short_but_a_warning_still_comes():
    engine = sandbox()
    engine.stub(hold, {"held": 1}, undo=[RuntimeError("down")] * 3 + [{}])
    flow = engine.run([hold, refuse], timeout_after=1, warn_after=2)
    assert (flow.code, flow.executions["hold"].phase) == ("refused", "undone")
    assert "flow_overdue" in types(engine, flow.id)


def test_a_timeout_reaches_children_and_flows_that_queue_for_a_key():
    engine = sandbox(outer := subflow("outer", ask))
    first = engine.start(outer, exclusive=["k"], timeout_after=20)
    assert engine.run(hold, exclusive=["k"], timeout_after=10).code == "timed_out"
    assert engine.wait(first).code == "timed_out"
    assert [call.action for call in engine.calls] == ["invoke", "compensate"]


def test_a_retry_has_the_same_tenant_and_counts_afresh():
    engine = sandbox()
    first = engine.run(ask, tenant="ann", warn_after=5, timeout_after=10)
    engine.advance(100)
    retry = engine.wait(engine.retry(first.id))
    assert (retry.code, retry.completed_at - retry.created_at) == ("timed_out", timedelta(seconds=10))
    assert (retry.tenant, retry.tags) == ("ann", ["tenant:ann"])
    assert types(engine, retry.id).count("flow_overdue") == 1


def test_a_trigger_hears_of_an_overdue_flow():
    engine = sandbox(trigger("page", '{start: {id: "paged", goals: ["hold"]}}', events="flow_overdue"))
    engine.start(ask, warn_after=60)
    engine.advance(60)
    assert engine.status("paged") == "completed"


@pytest.mark.parametrize("option", ["tenant", "warn_after", "timeout_after"])
def test_each_option_is_part_of_what_makes_a_start_the_same(option):
    engine, (one, other, wrong) = sandbox(), ("a", "b", "") if option == "tenant" else (1, 2, 0)
    for _ in range(2):
        engine.start(ask, id="it", **{option: one})
    for value, status in ((other, 409), (None, 409), (wrong, 400)):
        with pytest.raises(EngineError) as refusal:
            engine.start(ask, id="it", **{option: value})
        assert refusal.value.status == status


def test_a_detached_flow_inherits_the_tenant_or_has_its_own_and_its_own_limits():
    plain = subflow("plain", ask, detach={"id": "plain"})
    own = subflow("own", ask, detach={"id": "own", "tenant": "c-{customer}", "timeout_after": 30})
    engine = sandbox(plain, own, outer := subflow("outer", plain))
    engine.run([outer, own], {"customer": 7}, tenant="shop", timeout_after=10)
    assert (engine.wait("own").code, engine.state("own").tags) == ("timed_out", ["tenant:c-7"])
    assert (engine.status("plain"), engine.state("plain").tags) == ("active", ["tenant:shop"])

    flow = engine.run(own, {"customer": "x" * 200})
    assert (flow.code, "a tenant must have" in flow.error) == ("bad_input", True)


def daily(**options):
    return schedule("daily", "0 6 * * *", report, timezone="Europe/Oslo", **{"tick_input": "day"} | options)


def test_a_schedule_ticks_on_the_clock_and_gives_its_time_with_its_zones_offset():
    engine = sandbox(daily(tenant="ops"))
    engine.advance(days=2)
    seen = [engine.state(each.id).result["seen"] for each in engine.flows(tags=["tenant:ops"])]
    assert seen == ["2030-03-31T06:00:00+02:00", "2030-03-30T06:00:00+01:00"]
    assert "missed" not in engine.schedules.get("daily")


def test_ticks_do_not_keep_a_stuck_flow_waiting(monkeypatch):
    monkeypatch.setattr("argyll.testing._sandbox._MOST_TICKS", 10)
    engine = sandbox(schedule("often", "* * * * *", nap))
    engine.advance(60)
    assert engine.run(ask, timeout_after=1200).code == "timed_out"
    with pytest.raises(Stuck):
        engine.run(ask)


def test_a_backfill_runs_each_tick_once_even_if_the_schedule_has_changed():
    engine, since = sandbox(daily(paused=True, overlap="skip")), datetime(2030, 3, 26, 5, tzinfo=UTC)
    ids = [f"daily-203003{day}T0500Z" for day in (26, 27, 28, 29)]
    assert (engine.schedules.backfill("daily", since, NOW, dry_run=True), engine.calls) == (ids, [])
    assert engine.schedules.backfill("daily", since, since + timedelta(days=2)) == ids[:2]
    engine.schedules.replace(daily(timeout_after=60))
    assert engine.schedules.backfill("daily", since, NOW) == ids
    assert [call.flow_id for call in engine.calls] == ids


@pytest.mark.parametrize(
    ("options", "since", "until", "problem"),
    [
        ({"tick_input": None}, -1, 0, "no tick_input"),
        ({}, -1, 1, "in the future"),
        ({}, -1001, 0, "at most 1000"),
        ({}, -1, -2, "before since"),
    ],
)
def test_a_backfill_that_makes_no_sense_starts_nothing(options, since, until, problem):
    engine = sandbox(daily(**options))
    with pytest.raises(EngineError, match=problem) as refusal:
        engine.schedules.backfill("daily", NOW + timedelta(since), NOW + timedelta(until))
    assert (refusal.value.status, engine.calls) == (400, [])


def test_a_schedules_options_may_stand_beside_its_flow_and_its_tick_is_no_other_input():
    engine = sandbox()
    engine.schedules.register(daily() | {"tenant": "ops", "timeout": 5})
    assert engine.schedules.get("daily")["flow"].items() >= {"tenant": "ops", "timeout": 5}.items()
    with pytest.raises(EngineError, match="tick_input"):
        engine.schedules.replace(daily(inputs={"day": 1}))
