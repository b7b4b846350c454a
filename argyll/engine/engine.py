"""One process's engine: its connections, and the use cases that the web layer and the workers call."""

from argyll.engine.catalog import CatalogService
from argyll.engine.commits import Committer
from argyll.engine.flows import Flows
from argyll.engine.health import Health
from argyll.engine.hints import Hints, Publish
from argyll.engine.live import Live
from argyll.engine.metrics import Metrics
from argyll.engine.plans import Plans
from argyll.engine.reading import Reading
from argyll.engine.transitions import Transitions
from argyll.scripts import Scripts
from argyll.settings import Settings
from argyll.store.database import Database


class Engine:
    """Creating one waits for neither Postgres nor Redis. Use cases raise a Refusal for the user to read."""

    def __init__(self, settings: Settings, publish: Publish) -> None:
        limits = settings.policy.limits
        self.settings = settings
        self.database = Database(settings.database_url, settings.database_pool_size)
        self.scripts = Scripts(limits)
        self.live = Live(self.database, settings.redis_url)
        self.hints = Hints(self.database, publish)
        self.metrics = Metrics(self.database)
        self.catalog = CatalogService(self.database, self.scripts, limits, self.live.announce)
        self.health = Health(self.database, self.catalog, settings)

        plans = Plans(self.database)
        committer = Committer(self.database, self.scripts, settings, self.live, self.hints, self.metrics)
        self.transitions = Transitions(self.database, plans, self.scripts, settings.policy, committer)
        self.flows = Flows(self.database, self.catalog, plans, self.transitions)
        self.reading = Reading(self.database, plans, self.live)

    def close(self) -> None:
        """Sends what is still queued for Redis, if Redis is quick about it, and lets go of everything."""
        self.hints.close()
        self.live.close()
        self.metrics.close()
        self.scripts.close()
        self.database.close()
