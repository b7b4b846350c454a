"""Several workers and beats on one Postgres, as the Procfile runs them."""

import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

from tests.operations.scraping import scrape
from tests.support import Stack, problem, until

QUICK = {"init_backoff": 10, "max_backoff": 10}


@pytest.fixture(scope="module")
def stack():
    with Stack() as running:
        running.start("worker", "worker2")
        running.start("beat", "beat2")
        until(lambda: len(running.api.read("/engine/cluster")["nodes"]) == 2)
        yield running


def statuses(api, step_id):
    return [steps[step_id]["status"] for steps in api.read("/engine/health")["health"].values()]


def test_work_is_held_while_its_step_is_unhealthy_and_spends_nothing(api, service):
    health = service.route("/up", problem(503, "restocking"))
    api.register(
        service.step("pack", {}, timeout=1000, http={"health": health}, work_config={"max_retries": 0})
    )
    until(lambda: statuses(api, "pack") == ["unhealthy"] * 2)
    assert "restocking" in api.read("/engine/health/pack")["error"]

    flow_id = api.start("pack")
    until(lambda: scrape(api)["argyll_held_work health"] == 1)
    polled = len(service.calls("/up"))
    until(lambda: len(service.calls("/up")) >= polled + 6)
    assert service.calls("/pack") == []
    service.route("/up", {})

    assert api.deactivated(flow_id)["status"] == "completed"
    assert len(api.events(flow_id, "dispatch_deferred")) == len(service.calls("/pack")) == 1
    until(lambda: api.read("/engine/health/pack") == {"status": "healthy"})
    assert api.get("/engine/health/absent").status_code == 404


def test_a_hanging_health_url_delays_no_other_poll_and_no_attempt(api, service):
    gate = service.gate()
    service.route("/hang", lambda _: gate.wait() and None)
    hanging = [service.step(f"slow{n}", {}, http={"health": f"{service.url}/hang/{n}"}) for n in range(20)]
    api.register(*hanging, service.step("quick", {}, http={"health": service.route("/up")}))
    until(lambda: service.calls("/hang/0"))

    assert api.run("slow0")["status"] == "completed"
    until(lambda: statuses(api, "quick") == ["healthy"] * 2)
    until(lambda: statuses(api, "slow0") == ["unhealthy"] * 2)

    first_timeout = service.calls("/hang")[0].time + 3
    assert service.calls("/slow0")[0].time < first_timeout
    assert len([call for call in service.calls("/up") if call.time < first_timeout]) > 2


def test_metrics_total_the_work_of_all_processes(api, service):
    api.register(
        service.step("reserve", {"hold": 1}, gives=["hold"], undo=problem(400)),
        service.step("charge", lambda call: {} if call.json["ok"] else problem(402), needs=["hold", "ok"]),
    )
    until(lambda: (seen := scrape(api))["argyll_flows_started_total"] == seen["argyll_flows_total completed"])
    before = scrape(api)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda n: api.run("charge", ok=n >= 10), range(40)))

    def grown(prefix):
        return sum(
            value - before.get(name, 0) for name, value in scrape(api).items() if name.startswith(prefix)
        )

    expected = {
        "argyll_flows_started_total": 40,
        "argyll_flows_total completed": 30,
        "argyll_flows_total failed": 10,
        "argyll_flow_duration_seconds_count": 40,
        "argyll_attempts_total invoke": 80,
        "argyll_attempts_total compensate": 10,
        "argyll_compensations_failed_total": 10,
    }
    until(
        lambda: {name: grown(name) for name in expected} == expected,
        what=lambda: {name: grown(name) for name in expected},
    )
    assert scrape(api)["argyll_workers"] == 2


def test_a_failed_fold_is_counted_once(api, service):
    fold = {"language": "lua", "script": "error('no')"}
    feed = {"id": api.unique("broken"), "value": "0", "attributes": ["price"], "fold": fold}
    api.register(service.step("quote", {"price": 5}, gives=["price"]), feeds=[feed])

    api.run("quote")

    assert until(lambda: scrape(api)["argyll_folds_failed_total"]) == 1


def test_two_beats_and_two_workers_start_each_tick_once(stack, api, service):
    tick = (datetime.now(UTC) - timedelta(hours=12)).replace(second=0, microsecond=0)
    cron = f"{tick.minute} {tick.hour} * * *"
    ids = [f"daily{n}" for n in range(10)]
    schedules = [{"id": id, "cron": cron, "flow": {"goals": ["report"]}} for id in ids]
    api.register(service.step("report", {}), schedules=schedules)
    flow_ids = [f"{id}-{tick:%Y%m%dT%H%MZ}" for id in ids]
    before = int(tick.timestamp() * 1000) - 1

    with stack.connect(autocommit=True) as database:
        for _ in range(2):  # the second time is as if a worker had died before it recorded the tick
            database.execute("UPDATE schedule_tick SET last_tick = %s, next_tick = 1", [before])
            until(lambda: not database.execute("SELECT FROM schedule_tick WHERE next_tick = 1").rowcount)

    assert {api.deactivated(id)["status"] for id in flow_ids} == {"completed"}
    assert sorted(call.flow_id for call in service.calls("/report")) == flow_ids
    assert api.post("/engine/flows/query", {"id_prefix": "daily"}).json()["count"] == len(ids)


def test_a_worker_that_is_killed_while_it_holds_a_slot_does_not_lose_it(service):
    gate = service.gate()

    def ship(_):
        time.sleep(0.05)  # long enough for a second call to overlap, if one could
        return {}

    config = {"max_concurrency": 1, **QUICK}
    step = service.step("ship", lambda _: gate.wait() and None, ship, timeout=2000, work_config=config)
    with Stack() as stack:
        stack.api.register(step)
        flow_ids = [stack.api.start("ship") for _ in range(4)]
        until(lambda: service.calls("/ship"))
        stack.kill("worker")
        stack.start("worker")

        assert {stack.api.deactivated(id)["status"] for id in flow_ids} == {"completed"}
        with stack.connect() as database:
            assert database.execute("SELECT * FROM slot").fetchall() == []

    lost, *later = service.calls("/ship")
    assert sorted(call.flow_id for call in later) == sorted(flow_ids)
    assert later[0].time - lost.time > 1.9
    assert all(b.time - a.time >= 0.05 for a, b in pairwise(later))


def test_health_tells_of_each_outage_and_fails_only_without_postgres():
    with Stack() as stack:
        api = stack.api
        until(lambda: api.read("/health")["details"].get("last_beat"))
        assert (
            api.read("/health")["details"].items() >= {"postgres": True, "redis": True, "workers": 1}.items()
        )

        stack.terminate("worker")
        assert api.read("/health")["details"]["workers"] == 0

        stack.freeze("redis")
        assert api.read("/health")["details"]["redis"] is False
        stack.thaw("redis")
        until(lambda: api.read("/health")["details"]["redis"])

        stack.crash_postgres()
        answer = api.get("/health")
        assert (answer.status_code, answer.json()["details"]["postgres"]) == (503, False)
