"""How many active root Flows have each plan, without reading them all, and at no cost to a short Flow.

Flows that started since a mark are counted when asked for. Those before it have been summed up, and a worker
moves the mark on. A Flow that may have been summed up adds a correction as it leaves or takes a plan.

| A row of `plan_tally` with | Is |
| --- | --- |
| No plan | The mark, in `created_at` |
| `created_at` 0 | The sum for its plan |
| Any other | A correction, which counts only if its Flow started before the mark |

A statement sees a Flow's commit and its correction together or not at all, so neither is counted twice.
"""

from collections.abc import Iterator

from argyll.store.changes import Change
from argyll.store.postgres.database import HERE, Database

SUMMED_AFTER_MS = 120_000
_CORRECTS_AFTER_MS = 30_000  # the difference is for a commit that is slow to arrive

PLAN_OF_FLOW = """split_part(split_part(head, '"plan":"', 2), '"', 1)"""

_MARK = f"(SELECT coalesce(max(created_at), 0) FROM plan_tally WHERE {HERE} AND plan = '')"
_SINCE_MARK = f"""
    SELECT {PLAN_OF_FLOW} COLLATE "C", 1 FROM flow_state
    WHERE key = root AND {HERE} AND created_at >= {_MARK} AND (status = 'active') IS TRUE"""
_COUNT = f"""
    SELECT plan, sum(flows)::bigint FROM (
        SELECT plan, flows FROM plan_tally WHERE {HERE} AND created_at < {_MARK} UNION ALL {_SINCE_MARK}
    ) AS _ GROUP BY plan HAVING sum(flows) > 0
"""
_MOVE_MARK = f"""
    WITH used AS (DELETE FROM plan_tally WHERE {HERE} AND created_at < %(to)s RETURNING *)
    INSERT INTO plan_tally (plan, created_at, flows)
    SELECT plan, 0, sum(flows) FROM (
        SELECT plan, flows FROM used WHERE created_at < {_MARK}
        UNION ALL {_SINCE_MARK} AND created_at < %(to)s
    ) AS _ GROUP BY plan HAVING sum(flows) > 0
    UNION ALL SELECT '', %(to)s, 0
"""
_LOCK = "SELECT pg_try_advisory_xact_lock(hashtext('plan_tally'), current_namespace())"


def count(database: Database) -> dict[str, int]:
    return dict(database.rows(_COUNT))


def sum_up(database: Database, now: int) -> None:
    to = now - SUMMED_AFTER_MS
    with database.transaction() as connection:
        [(is_alone,)] = connection.execute(_LOCK)
        # Read after the lock, so that it is what the last holder has committed.
        if is_alone and connection.execute(f"SELECT WHERE {_MARK} < %s", [to]).rowcount:
            connection.execute(_MOVE_MARK, {"to": to}, prepare=False)


def corrections(change: Change) -> Iterator[tuple[str, int]]:
    """For a change in which a Flow leaves a plan."""
    head, left = change.flow.head, change.effects.left_plan
    if left and not head.parent and change.now - head.created_at > _CORRECTS_AFTER_MS:
        yield left, -1
        if head.deactivated_at is None:
            yield head.plan, 1
