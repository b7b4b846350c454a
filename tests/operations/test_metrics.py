from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from argyll.engine.metrics import Flusher, Metrics
from argyll.model.calls.attempts import Action
from argyll.model.errors import Unavailable
from argyll.model.events import Event
from argyll.store.postgres.store import PostgresStore
from tests.operations.scraping import samples
from tests.support import until


@pytest.fixture
def metrics(database):
    with closing(Metrics(PostgresStore(database))) as opened:
        yield opened


def figures(metrics):
    return samples(metrics.render().decode())


def happened(*types):
    return [Event(kind, {}) for kind in types]


def test_flows_are_counted_and_timed_by_outcome(metrics):
    metrics.observe(happened("flow_started", "step_started", "flow_completed", "flow_deactivated"), 100)
    metrics.observe(happened("flow_completed"), 101)
    metrics.observe(happened("flow_failed", "comp_failed", "comp_failed", "feed_fold_failed"), 10**10)
    metrics.observe([Event("flow_failed", {"code": "cancelled"})], 1)

    expected = {
        "argyll_flows_started_total": 1,
        "argyll_flows_total completed": 2,
        "argyll_flows_total failed": 1,
        "argyll_flows_total cancelled": 1,
        "argyll_flow_duration_seconds_bucket 0.05 completed": 0,
        "argyll_flow_duration_seconds_bucket 0.1 completed": 1,
        "argyll_flow_duration_seconds_bucket 0.25 completed": 2,
        "argyll_flow_duration_seconds_sum completed": 0.201,
        "argyll_flow_duration_seconds_bucket 3600.0 failed": 0,
        "argyll_flow_duration_seconds_bucket +Inf failed": 1,
        "argyll_compensations_failed_total": 2,
        "argyll_folds_failed_total": 1,
    }
    assert figures(metrics).items() >= expected.items()


def test_processes_that_flush_at_once_in_any_order_lose_no_count(metrics, database):
    def process(step):
        with closing(Metrics(PostgresStore(database))) as own:
            for _ in range(20):
                for ms in (1, 20, 300, 4000, 50_000)[::step]:
                    own.attempt(Action.INVOKE, "succeeded", ms)
                own.render()
            own.attempt(Action.COMPENSATE, "failed", 7)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(process, [1, -1, 1, -1]))

    seen = figures(metrics)
    assert seen["argyll_attempts_total invoke succeeded"] == 400
    assert seen["argyll_attempt_duration_seconds_sum compensate failed"] == 0.028


def test_counts_reach_other_processes_unasked(metrics, database):
    worker = Metrics(PostgresStore(database))
    with closing(Flusher(lambda: [worker])):
        worker.observe(happened("flow_started"), 0)
        assert until(lambda: figures(metrics)["argyll_flows_started_total"]) == 1


def test_counts_that_postgres_could_not_take_are_kept(metrics, database):
    database.execute("ALTER TABLE metric RENAME TO away")
    metrics.observe(happened("flow_started"), 0)
    with pytest.raises(Unavailable):
        metrics.render()

    database.execute("ALTER TABLE away RENAME TO metric")

    assert figures(metrics)["argyll_flows_started_total"] == 1


def test_held_and_future_work_is_not_overdue(metrics, database):
    def owe(name, age, hold=None, error=None):
        at = database.now() - age
        database.execute(
            "INSERT INTO due (flow, name, at, sweep_at, pooled, hold, error)"
            " VALUES ('', %s, %s, %s, true, %s, %s)",
            [name, at, None if hold else at, hold, error],
        )

    owe("later", -60_000)
    for name, hold in enumerate(["health/a/12", "slot/a/2", "slot/b/1"]):
        owe(str(name), 900_000, hold)
    assert figures(metrics)["argyll_oldest_due_seconds"] == 0

    owe("stuck", 120_000, error='"KeyError"')

    seen = figures(metrics)
    assert 119 < seen["argyll_oldest_due_seconds"] < 180
    assert [seen[f"argyll_held_work {kind}"] for kind in ("health", "slot", "thread")] == [1, 2, 0]
    assert seen["argyll_raising_transitions"] == 1
