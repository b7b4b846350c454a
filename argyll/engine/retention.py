"""Deletes what has expired: memos, dead nodes and, past FLOW_RETENTION, Flows and events."""

import time
from functools import partial

from argyll.model.events import CLUSTER
from argyll.settings import Settings
from argyll.store import retention
from argyll.store.database import Database

_TURN_SECONDS = 1.5
_DEAD_NODE_MS = 600_000


def expire(database: Database, settings: Settings) -> None:
    """Any number of workers may call this at once. What one turn leaves is for the next."""
    now = database.now()
    retention.delete_nodes(database, now - _DEAD_NODE_MS)
    batches = [partial(retention.delete_memos, database, now)]
    if settings.flow_retention is not None:
        before = now - settings.flow_retention
        feeds = [key.aggregate for key in retention.feed_keys(database)]
        batches.append(partial(retention.delete_families, database, before))
        batches.append(partial(retention.delete_events, database, [CLUSTER, *feeds], before))
    deadline = time.monotonic() + _TURN_SECONDS
    while batches and time.monotonic() < deadline:
        batches = [batch for batch in batches if batch()]
