"""Deletes what has expired: memos, signals, dead nodes and, past FLOW_RETENTION, Flows and events."""

import time
from functools import partial

from argyll.engine.metrics import SIGNALS_EXPIRED
from argyll.model.events import CLUSTER
from argyll.settings import Settings
from argyll.store.postgres import metrics, retention, signals
from argyll.store.postgres.database import Database

_TURN_SECONDS = 1.5
_DEAD_NODE_MS = 600_000
_EXPIRED_SIGNAL_MS = 86_400_000


def expire(database: Database, settings: Settings) -> None:
    """Any number of workers may call this at once. What one turn leaves is for the next."""
    now = database.now()
    retention.delete_nodes(database, now - _DEAD_NODE_MS)
    # An expired signal can be looked up for a while, so that its sender can learn what became of it.
    signals_before = now - min(settings.flow_retention or _EXPIRED_SIGNAL_MS, _EXPIRED_SIGNAL_MS)
    batches = [
        partial(retention.delete_memos, database, now),
        partial(_expire_signals, database, now),
        partial(signals.delete_ended, database, signals_before),
    ]
    if settings.flow_retention is not None:
        before = now - settings.flow_retention
        feeds = [version.aggregate for version in retention.feed_versions(database)]
        batches.append(partial(retention.delete_families, database, before))
        batches.append(partial(retention.delete_events, database, [CLUSTER, *feeds], before))
        batches.append(partial(retention.delete_events_of_keys, database, before))
    deadline = time.monotonic() + _TURN_SECONDS
    while batches and time.monotonic() < deadline:
        batches = [batch for batch in batches if batch()]


def _expire_signals(database: Database, now: int) -> bool:
    if expired := signals.mark_expired(database, now, long_ago=now - _EXPIRED_SIGNAL_MS):
        metrics.add(database, {SIGNALS_EXPIRED: expired})
    return bool(expired)
