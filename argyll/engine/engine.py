"""One process: an engine for each namespace that it has met, on the Postgres and Redis that they share."""

import os
import threading
from collections.abc import Sequence

from msgspec.structs import replace

from argyll.engine.commit.committer import Shares
from argyll.engine.hints import Hints, Publish
from argyll.engine.live import Channel, RedisLive
from argyll.engine.metrics import Figures, Flusher, render_by_namespace
from argyll.engine.namespaces import Namespaces
from argyll.engine.tracing import tracing_for
from argyll.engine.use_cases import UseCases
from argyll.model.events import Aggregate, Notice
from argyll.model.flows.state import FlowStatus
from argyll.model.operations.namespaces import DEFAULT, Namespace
from argyll.scripts import Scripts
from argyll.settings import Settings
from argyll.store.changes import Change
from argyll.store.forms.encryption import Keys
from argyll.store.interface.namespaces import Need
from argyll.store.postgres.database import Database
from argyll.store.postgres.outbox import PostgresOutbox
from argyll.store.postgres.store import PostgresStore


class Process:
    """Creating one waits for neither Postgres nor Redis."""

    def __init__(self, settings: Settings, publish: Publish, scripts: Scripts | None = None) -> None:
        self.settings = settings
        self.database = Database(settings.database_url, settings.database_pool_size)
        self.store = PostgresStore(self.database, Keys(settings.encryption_keys))
        self.namespaces = Namespaces(self.store)
        self.scripts = scripts or Scripts(settings.policy.limits)
        self.channel = Channel(settings.redis_url)
        self.hints = Hints(publish)
        self.tracing = tracing_for(os.environ)
        self.shares = Shares(
            settings.database_pool_size // 2
        )  # slow folds leave half of the connections free
        self._lock = threading.Lock()
        self._engines: dict[int, Engine] = {}
        self.default = self.engine(DEFAULT)
        self.flusher = Flusher(lambda: [engine.metrics for engine in list(self._engines.values())])

    def engine(self, namespace: Namespace) -> "Engine":
        """Making one asks nothing of the store, and starts no thread."""
        if engine := self._engines.get(namespace.number):
            return engine
        with self._lock:
            if namespace.number not in self._engines:
                self._engines[namespace.number] = Engine(self, namespace)
            return self._engines[namespace.number]

    def engines_needing(self, need: Need, instant: int) -> list["Engine"]:
        """With that of `default`, whatever it needs. While there is no other, this takes no query."""
        others = self.only_those_needing(need, instant) if self.namespaces.cached().others else []
        return list(dict.fromkeys([self.default, *others]))

    def only_those_needing(self, need: Need, instant: int) -> list["Engine"]:
        directory = self.namespaces.cached()
        found = map(directory.by_number.get, sorted(self.store.namespaces.needing(need, instant)))
        return [self.engine(each) for each in found if each]

    def close(self) -> None:
        """Sends what is still queued for Redis, if Redis is quick about it, and lets go of everything."""
        self.hints.close()
        self.channel.close()
        self.flusher.close()
        self.tracing.close()
        self.scripts.close()
        self.database.close()


class Engine(UseCases):
    """All that a process keeps of a namespace is in here, so no cache can answer for another."""

    open_outbox = PostgresOutbox

    def __init__(self, process: Process, namespace: Namespace) -> None:
        self.process = process
        self.settings = process.settings
        store, policy = process.store.of(namespace.number), process.settings.policy
        super().__init__(
            store,
            process.scripts,
            replace(policy, webhook_base_url=policy.webhook_base_url + namespace.path),
            self,
            process.shares,
            tracing=process.tracing,
            live=RedisLive(store, process.channel, namespace.number),
            namespace=namespace,
            namespaces=process.namespaces,
        )

    def of(self, namespace: Namespace) -> "Engine":
        return self.process.engine(namespace)

    def metrics_of_all(self) -> bytes:
        if not (directory := self.namespaces.current()).others:
            return super().metrics_of_all()
        self.process.flusher.flush()
        in_use = {each.namespace.number for each in self.process.engines_needing(Need.FIGURES, 0)}
        figures, unused = {}, None
        for namespace in directory.by_id.values():
            if namespace.number in in_use:
                figures[namespace.id] = self.of(namespace)._figures()
            else:  # these all read the same
                figures[namespace.id] = unused = unused or self.of(namespace)._figures()
        return render_by_namespace(figures)

    def _figures(self) -> Figures:
        return Figures(self.store, self.connections.statuses())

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
        self.process.hints.send(change, self.namespace.number)
        self.process.tracing.committed(change, self.namespace)
