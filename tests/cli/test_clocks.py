import json

from tests.support import until


def test_a_flow_is_run_with_a_tenant_and_time_limits(argyll, api, service):
    hang = service.step("hang", mode="async", timeout=60_000)
    api.register(hang)
    tenant = api.unique("ann")
    flow = argyll("run", "hang", "--tenant", tenant, "--warn-after", "0.1s", "--timeout", "1h", "--no-wait")
    until(lambda: flow.stdout.strip() in argyll("flows", "--overdue", "--tag", f"tenant:{tenant}").stdout)
    shown = argyll("show", flow.stdout.strip()).stdout
    assert "Overdue" in shown and "Times out" in shown
    argyll("cancel", flow.stdout.strip(), "--abandon")
    until(lambda: argyll("flows", "--overdue", "--tag", f"tenant:{tenant}", "--json").stdout.strip() == "[]")
    assert "with its unit" in argyll("run", "hang", "--timeout", "30").stderr


def test_past_ticks_are_backfilled(argyll, api, service):
    id = api.unique("hourly")
    hourly = {"id": id, "cron": "@hourly", "paused": True, "tick_input": "at", "flow": {"goals": ["report"]}}
    api.register(service.step("report", needs=["at"]), schedules=[hourly])
    [row] = [line.split() for line in argyll("schedules").stdout.splitlines() if line.startswith(id)]
    assert row == [id, "@hourly", "UTC", "paused"]

    span = ("--since", "2020-01-01T00:00Z", "--until", "2020-01-01T02:00Z")
    ids = argyll("backfill", id, *span, "--dry-run").stdout.split()
    assert ids == [f"{id}-20200101T0000Z", f"{id}-20200101T0100Z"]
    assert json.loads(argyll("backfill", id, *span, "--json").stdout) == {"flow_ids": ids}
    until(lambda: len(service.calls("/report")) == 2)
