"""The slots of Steps with a max_concurrency, and the line of work that waits for one."""

import random
from collections.abc import Collection

from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, Hint
from argyll.model.flows.holds import Hold, Work, free_numbers
from argyll.store.postgres import due
from argyll.store.postgres.database import Database


def find_free(database: Database, work: Work, cap: int, unusable: Collection[int]) -> int | None:
    """Only the commit takes the slot, and it fails if another was quicker."""
    [(taken, ahead)] = database.rows(
        """
        SELECT ARRAY(SELECT number FROM slot WHERE step = %(step)s),
               (SELECT count(*) FROM (
                    SELECT FROM due
                    WHERE hold = %(hold)s AND (rank, at, flow, name) < (
                        least(%(rank)s, (SELECT rank FROM due WHERE flow = %(flow)s AND name = %(name)s
                                                                AND hold IS NOT NULL)),
                        %(since)s, %(flow)s, %(name)s)
                    LIMIT %(cap)s) AS _)
        """,
        {
            "step": work.step.id,
            "hold": str(Hold.for_slot(work.step.id, cap)),
            "cap": cap,
            "rank": int(work.rank),
            "since": work.since,
            "flow": flow_key(work.flow_id),
            "name": str(DueKey.work(work.token)),
        },
    )
    if len(taken) + ahead >= cap:
        return None
    choices = free_numbers(cap, taken, unusable)
    return random.choice(choices) if choices else None


def next_in_line(database: Database, hold: Hold) -> list[Hint]:
    rows = database.rows(
        """
        SELECT flow, name, at, pooled, step, rank FROM due WHERE hold = %(hold)s ORDER BY rank, at, flow, name
        LIMIT greatest(0, %(cap)s - (SELECT count(*) FROM slot WHERE step = %(step)s))
        """,
        {"step": hold.step_id, "hold": str(hold), "cap": hold.cap},
    )
    return due.hints(rows)
