"""One process's engine: the use cases on Postgres and Redis."""

import os

from argyll.engine.announcer import Announcer
from argyll.engine.hints import Hints, Publish
from argyll.engine.live import RedisLive
from argyll.engine.metrics import Metrics
from argyll.engine.tracing import tracing_for
from argyll.engine.use_cases import UseCases
from argyll.scripts import Scripts
from argyll.settings import Settings
from argyll.store.forms.encryption import Keys
from argyll.store.postgres.database import Database
from argyll.store.postgres.store import PostgresStore


class Engine(UseCases):
    """Creating one waits for neither Postgres nor Redis."""

    live: RedisLive

    def __init__(self, settings: Settings, publish: Publish) -> None:
        self.settings = settings
        self.database = Database(settings.database_url, settings.database_pool_size)
        store = PostgresStore(self.database, Keys(settings.encryption_keys))
        self.live = RedisLive(store, settings.redis_url)
        self.hints = Hints(publish)
        self.metrics = Metrics(store)
        self.metrics.keep_flushing()
        self.tracing = tracing_for(os.environ)
        announcer = Announcer(self.live, self.hints, self.metrics, self.tracing)
        folds_at_once = settings.database_pool_size // 2  # slow folds must leave half of the connections free
        super().__init__(
            store,
            Scripts(settings.policy.limits),
            settings.policy,
            announcer,
            folds_at_once,
            tracing=self.tracing,
            live=self.live,
            metrics=self.metrics,
        )

    def close(self) -> None:
        """Sends what is still queued for Redis, if Redis is quick about it, and lets go of everything."""
        self.hints.close()
        self.live.close()
        self.metrics.close()
        self.tracing.close()
        self.scripts.close()
        self.database.close()
