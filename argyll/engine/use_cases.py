"""The use cases, put together on any store."""

from collections.abc import Callable
from typing import Any

from argyll.engine.batches import Batches
from argyll.engine.catalog import CatalogService
from argyll.engine.commit.committer import Committer, Listener, Shares
from argyll.engine.connections import Connections
from argyll.engine.deleting import Erasing, Retention
from argyll.engine.feeds import Feeds
from argyll.engine.flows import Flows, random_seed
from argyll.engine.health import Health
from argyll.engine.holds.queues import Claim
from argyll.engine.live import Live
from argyll.engine.metrics import Metrics
from argyll.engine.namespaces import Environ, Namespaces
from argyll.engine.overview import Overviews
from argyll.engine.pauses import Pauses
from argyll.engine.plans import Plans
from argyll.engine.reading import Reading
from argyll.engine.recovery import Recovery
from argyll.engine.replanning import Replanning
from argyll.engine.schedules import Schedules
from argyll.engine.signals import Signals
from argyll.engine.tokens import Tokens
from argyll.engine.tracing import Tracing
from argyll.engine.transitions import Transitions
from argyll.engine.triggers import Triggers
from argyll.engine.world import EngineWorld
from argyll.model.errors import NotFound
from argyll.model.operations.namespaces import DEFAULT, Namespace
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.store.interface import Store


class UseCases:
    """Those of one namespace. They raise a Refusal for the user to read."""

    def __init__(
        self,
        store: Store,
        scripts: Scripts,
        policy: Policy,
        listener: Listener,
        shares: Shares | None = None,
        seed: Callable[[str], str] = random_seed,
        tracing: Tracing | None = None,
        live: Live | None = None,
        metrics: Metrics | None = None,
        namespace: Namespace = DEFAULT,
        namespaces: Namespaces | None = None,
    ) -> None:
        self.namespace = namespace  # its name and secrets may have changed since
        self.namespaces = namespaces or Namespaces(store)
        self.environ = Environ(self.namespaces, namespace.number)
        self.store = store
        self.scripts = scripts
        self.policy = policy
        self.live = live or Live()
        self.metrics = metrics or Metrics(store)
        self.catalog = CatalogService(
            store, scripts, policy.limits, listener.announce, policy.takes_callbacks, self.environ.check
        )
        self.pauses = Pauses(store, self.catalog)
        self.connections = Connections(store, self.catalog, self.pauses)
        self.plans = Plans(store, self.catalog)
        self.committer = Committer(store, scripts.evaluate, policy.limits, listener, shares or Shares(1))
        self.transitions = Transitions(store, self.plans, self.committer, self.world)
        self.flows = Flows(store, self.catalog, self.plans, self.transitions, tracing or Tracing(), seed)
        self.reading = Reading(store, self.plans, self.catalog, policy)
        self.replanning = Replanning(store, self.plans, self.transitions)
        self.feeds = Feeds(store, self.catalog)
        self.signals = Signals(store, self.reading, self.transitions)
        self.recovery = Recovery(store, self.catalog, self.reading, self.transitions, seed)
        self.triggers = Triggers(
            store,
            self.catalog,
            self.flows,
            self.signals,
            self.reading,
            self.transitions,
            self.metrics,
            scripts.evaluate,
            policy.limits,
        )
        self.erasing = Erasing(store, self.catalog, self.reading, self.transitions, self.triggers)
        self.batches = Batches(
            store, self.reading, self.flows, self.recovery, self.replanning, self.erasing, seed
        )
        self.retention = Retention(store, self.erasing.peek)
        self.schedules = Schedules(store, self.catalog, self.flows.start, policy.flow_retention)
        self.health = Health(store, self.catalog, self.live.ping)
        self.overview = Overviews(store)
        self.tokens = Tokens(store)

    def of(self, namespace: Namespace) -> "UseCases":
        """Another namespace's. It asks nothing of the store."""
        if namespace.number != self.namespace.number:
            raise NotFound("a Sandbox runs only the namespace default: make a Sandbox for each namespace")
        return self

    def metrics_of_all(self) -> bytes:
        """Prometheus text. Once there are several namespaces, a label tells them apart."""
        return self.metrics.render(self.connections.statuses())

    def reveal(self, flow_id: str) -> Any:
        """The Flow's state with its sensitive values. Nothing is shown unless the event is committed."""
        self.flows.record_reveal(flow_id)
        return self.reading.state(flow_id, reveal=True)[0]

    def world(self, claim: Claim | None) -> EngineWorld:
        """A new one for each transition."""
        return EngineWorld(self.store, self.plans, self.pauses, self.scripts.evaluate, self.policy, claim)
