"""What the sweep finds in Postgres, at times that the test chooses."""

from argyll.engine.worker.sweep import sweep
from argyll.model.flows.holds import Hold
from argyll.store.postgres.store import PostgresStore

NOW = 1_000_000


def owe(database, name, count, at, needs_worker=True, hold=None, step=None):
    database.execute(
        """
        INSERT INTO due (flow, name, at, sweep_at, pooled, hold, step)
        SELECT 'flow', %s || n, %s + n, %s + n, %s, %s, %s FROM generate_series(1, %s) AS n
        """,
        [name, at, None if hold else at, needs_worker, hold, step, count],
    )


def swept(database, now, room=10_000):
    return [hint for found in sweep(PostgresStore(database).due, now, room) for hint in found]


def test_it_takes_deadlines_first_then_work_by_age_and_leaves_far_timers(database):
    owe(database, "work/bulk", 1200, NOW - 5000, step="bulk")
    owe(database, "work/retry", 1, NOW - 9000, step="pay")
    owe(database, "work/deadline", 1, NOW - 10, needs_worker=False)
    owe(database, "work/far", 1000, NOW + 10**9)
    first = swept(database, NOW, room=3)
    assert [(hint.key.subject, hint.step_id) for hint in first] == [
        ("deadline1", ""),
        ("retry1", "pay"),
        ("bulk1", "bulk"),
    ]
    assert len(swept(database, NOW)) == 1199


def test_rows_and_holds_that_only_a_later_release_knows_are_passed_over(database):
    owe(database, "comet/", 1, NOW - 9)
    owe(database, "work/known", 1, NOW - 5)
    owe(database, "work/eclipsed", 1, NOW, hold="eclipse/pay")
    owe(database, "work/held", 3, NOW, hold="health/pay/0")
    hold, hint = swept(database, NOW)
    assert (hold, hint.key.subject) == (Hold.parse("health/pay/0"), "known1")
