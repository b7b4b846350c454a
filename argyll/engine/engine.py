"""One process's engine: the use cases on Postgres and Redis."""

import os
from collections.abc import Sequence

from argyll.engine.hints import Hints, Publish
from argyll.engine.live import RedisLive
from argyll.engine.metrics import Metrics
from argyll.engine.tracing import tracing_for
from argyll.engine.use_cases import UseCases
from argyll.model.events import Aggregate, Notice
from argyll.model.flows.state import FlowStatus
from argyll.scripts import Scripts
from argyll.settings import Settings
from argyll.store.changes import Change
from argyll.store.forms.encryption import Keys
from argyll.store.postgres.database import Database
from argyll.store.postgres.outbox import PostgresOutbox
from argyll.store.postgres.store import PostgresStore


class Engine(UseCases):
    """Creating one waits for neither Postgres nor Redis."""

    live: RedisLive
    open_outbox = PostgresOutbox

    def __init__(self, settings: Settings, publish: Publish, scripts: Scripts | None = None) -> None:
        self.settings = settings
        self.database = Database(settings.database_url, settings.database_pool_size)
        store = PostgresStore(self.database, Keys(settings.encryption_keys))
        self.live = RedisLive(store, settings.redis_url)
        self.hints = Hints(publish)
        self.metrics = Metrics(store)
        self.metrics.keep_flushing()
        self.tracing = tracing_for(os.environ)
        folds_at_once = settings.database_pool_size // 2  # slow folds must leave half of the connections free
        super().__init__(
            store,
            scripts or Scripts(settings.policy.limits),
            settings.policy,
            self,
            folds_at_once,
            tracing=self.tracing,
            live=self.live,
            metrics=self.metrics,
        )

    def announce(self, notices: Sequence[Notice]) -> None:
        self.live.announce(notices)

    def committed(self, change: Change) -> None:
        """Tells whoever should know: waiting requests, the metrics, workers and the traces."""
        head, end = change.flow.head, change.flow.next_sequence
        if change.events:
            has_outcome = head.status is not FlowStatus.ACTIVE
            self.announce([Notice(Aggregate("flow", head.id), end - len(change.events), end, has_outcome)])
            self.metrics.observe(change.events, change.now - head.created_at)
        if change.effects.news:
            self.live.tell_runners(change.effects.news)
        self.hints.send(change)
        self.tracing.committed(change)

    def close(self) -> None:
        """Sends what is still queued for Redis, if Redis is quick about it, and lets go of everything."""
        self.hints.close()
        self.live.close()
        self.metrics.close()
        self.tracing.close()
        self.scripts.close()
        self.database.close()
