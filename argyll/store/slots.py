"""The slots of Steps with a max_concurrency, and the line of work that waits for one."""

import random

from argyll.model.effects import slot_hold
from argyll.store.database import Database
from argyll.store.due import Hint

_CHOICES = 64  # claimants that choose among many free slots seldom choose the same


def find_free(database: Database, step_id: str, cap: int, place: tuple[int, bytes, str]) -> int | None:
    """`place` is the claimant's own in the line: its due row's time, Flow and name.

    Only the commit takes the slot, and it fails if another was quicker.
    """
    since, flow, name = place
    [(taken, ahead)] = database.rows(
        """
        SELECT ARRAY(SELECT number FROM slot WHERE step = %(step)s),
               (SELECT count(*) FROM (
                    SELECT FROM due
                    WHERE hold = %(hold)s AND (at, flow, name) < (%(since)s, %(flow)s, %(name)s)
                    LIMIT %(cap)s) AS _)
        """,
        {
            "step": step_id,
            "hold": slot_hold(step_id, cap),
            "cap": cap,
            "since": since,
            "flow": flow,
            "name": name,
        },
    )
    if len(taken) + ahead >= cap:
        return None
    return random.choice(list(set(range(min(cap, len(taken) + _CHOICES))).difference(taken)))


def next_in_line(database: Database, step_id: str, cap: int) -> list[Hint]:
    """As much held work as there are free slots. It keeps its place until it has claimed one."""
    rows = database.rows(
        """
        SELECT flow, name, at, pooled FROM due WHERE hold = %(hold)s ORDER BY at, flow, name
        LIMIT greatest(0, %(cap)s - (SELECT count(*) FROM slot WHERE step = %(step)s))
        """,
        {"step": step_id, "hold": slot_hold(step_id, cap), "cap": cap},
    )
    return list(map(Hint._make, rows))
