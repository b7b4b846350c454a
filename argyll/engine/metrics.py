"""Prometheus metrics. They are totalled in Postgres, so any process tells of the whole deployment."""

import logging
import threading
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from argyll.model.calls.attempts import Action
from argyll.model.definitions.connections import ConnectionStatus
from argyll.model.definitions.triggers import Refused
from argyll.model.errors import Unavailable
from argyll.model.events import Event, EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code
from argyll.model.flows.holds import HoldKind
from argyll.store.interface import Store
from argyll.store.interface.operations import SIGNALS_EXPIRED, TICKS_MISSED, TRIGGERS_FAILED, Series

log = logging.getLogger(__name__)

_FLUSH_SECONDS = 2
_OF_ALL_NAMESPACES = ("argyll_workers", "argyll_last_beat_timestamp_seconds")
_BOUNDS_MS = (5, 10, 25, 50, 100, 250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 300_000, 3_600_000)
_BUCKETS = (*(str(bound / 1000) for bound in _BOUNDS_MS), "+Inf")
_OUTCOMES = ("completed", "failed", "cancelled")
_COUNTED = {
    EventType.FLOW_STARTED: ("argyll_flows_started", "Flows that have started, children included"),
    EventType.COMP_FAILED: ("argyll_compensations_failed", "Work Items whose compensation failed for good"),
    EventType.FEED_FOLD_FAILED: ("argyll_folds_failed", "Contributions that a Feed failed to fold"),
}
_OF_A_CONNECTION: dict[str, tuple[str, Callable[[ConnectionStatus], int]]] = {
    "under_way": ("Work Items whose call has begun and has no result", lambda each: each.workload.under_way),
    "waiting": ("Work Items that are due and held", lambda each: each.workload.waiting),
    "paused": ("1 while it is paused", lambda each: each.paused),
}


class Metrics:
    """It counts in memory. The store gets the counts when they are flushed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._counts: Counter[Series] = Counter()
        self._refused: dict[str, Refused] = {}
        self._lock = threading.Lock()
        self._flushing = threading.Lock()

    def observe(self, events: Sequence[Event], flow_ms: int) -> None:
        """Takes the events of one commit, and the age of their Flow."""
        for kind, data in events:
            if kind == EventType.FLOW_COMPLETED:
                self._time(("flows", "completed"), flow_ms)
            elif kind == EventType.FLOW_FAILED:
                self._time(
                    ("flows", "cancelled" if data.get("code") == Code.CANCELLED else "failed"), flow_ms
                )
            elif kind in _COUNTED:
                with self._lock:
                    self._counts["events", kind] += 1

    def attempt(self, action: Action, outcome: str, ms: int) -> None:
        self._time(("attempts", action, outcome), ms)

    def connection_call(self, connection_id: str, outcome: str) -> None:
        with self._lock:
            self._counts["connections", connection_id, outcome] += 1

    def refused(self, trigger_id: str, refused: Refused) -> None:
        with self._lock:
            self._refused[trigger_id] = refused.with_those(self._refused.get(trigger_id))

    def render(self, connections: Sequence[ConnectionStatus] = ()) -> bytes:
        """Prometheus text."""
        self.flush()
        return generate_latest(Figures(self._store, connections))

    def close(self) -> None:
        with suppress(Unavailable):
            self.flush()

    def _time(self, series: Series, ms: int) -> None:
        bucket = _BUCKETS[bisect_left(_BOUNDS_MS, ms)]
        with self._lock:
            self._counts[*series, bucket] += 1
            self._counts[*series, "ms"] += max(ms, 0)

    def flush(self) -> None:
        with self._flushing:  # so that a reader also waits for counts that are on their way
            with self._lock:
                counts, self._counts = self._counts, Counter()
                refused, self._refused = self._refused, {}
            try:
                if counts:
                    self._store.metrics.add(counts)
                    counts.clear()
                if refused:
                    self._store.triggers.add_refused(refused)
            except Unavailable:
                with self._lock:
                    self._counts.update(counts)
                for trigger_id, each in refused.items():
                    self.refused(trigger_id, each)
                raise


class Flusher:
    """One thread stores the counts of all of a process's namespaces, so that other processes see them."""

    def __init__(self, of_each: Callable[[], Iterable[Metrics]]) -> None:
        self._of_each = of_each
        self._closing = threading.Event()
        threading.Thread(target=self._run, name="metrics", daemon=True).start()

    def flush(self) -> None:
        for metrics in self._of_each():
            metrics.flush()

    def close(self) -> None:
        self._closing.set()
        with suppress(Unavailable):
            self.flush()

    def _run(self) -> None:
        while not self._closing.wait(_FLUSH_SECONDS):
            try:
                with suppress(Unavailable):
                    self.flush()
            except Exception:
                log.exception("the metrics could not be stored")


def render_by_namespace(figures: Mapping[str, "Figures"]) -> bytes:
    """Prometheus text, in which all but the figures of the workers have the label `namespace`."""
    return generate_latest(_ByNamespace(figures))


class _ByNamespace(Collector):
    def __init__(self, figures: Mapping[str, "Figures"]) -> None:
        self._figures = figures

    def collect(self) -> Iterable[Metric]:
        families: dict[str, Metric] = {}
        for id, figures in self._figures.items():
            for each in figures.collect():
                if each.name not in _OF_ALL_NAMESPACES:
                    labelled = [one._replace(labels={"namespace": id, **one.labels}) for one in each.samples]
                    each.samples = []
                    families.setdefault(each.name, each).samples += labelled
                families.setdefault(each.name, each)
        return families.values()


class Figures(Collector):
    """One namespace's, as they were when this was made."""

    def __init__(self, store: Store, connections: Sequence[ConnectionStatus]) -> None:
        self._connections = connections
        self._totals = store.metrics.totals()
        self._present = store.metrics.gauges()
        self._census = store.nodes.census()

    def collect(self) -> Iterator[Metric]:
        for kind, (name, text) in _COUNTED.items():
            yield CounterMetricFamily(name, text, self._totals["events", kind])
        yield CounterMetricFamily(
            "argyll_signals_expired", "Signals that expired unused", self._totals[SIGNALS_EXPIRED]
        )
        yield CounterMetricFamily(
            "argyll_triggers_failed",
            "Deliveries and firings whose script failed, or whose effect was refused",
            self._totals[TRIGGERS_FAILED],
        )
        yield CounterMetricFamily(
            "argyll_ticks_missed",
            "Ticks of schedules that were missed and not run",
            self._totals[TICKS_MISSED],
        )
        outcomes: list[Series] = [(outcome,) for outcome in _OUTCOMES]
        yield from self._timed("flow", "Flows that have an outcome", ["outcome"], outcomes)
        attempts = sorted({series[1:-1] for series in self._totals if series[0] == "attempts"})
        yield from self._timed("attempt", "Calls to services", ["action", "outcome"], attempts)
        yield from self._gauges()
        yield from self._of_connections()

    def _of_connections(self) -> Iterator[Metric]:
        calls = CounterMetricFamily(
            "argyll_connection_calls", "Calls through each Connection", labels=["connection", "outcome"]
        )
        for series in sorted(each for each in self._totals if each[0] == "connections"):
            calls.add_metric(series[1:], self._totals[series])
        yield calls
        for name, (text, value_of) in _OF_A_CONNECTION.items():
            gauge = GaugeMetricFamily(f"argyll_connection_{name}", text, labels=["connection"])
            for status in self._connections:
                gauge.add_metric([status.connection.id], value_of(status))
            yield gauge

    def _timed(self, noun: str, text: str, labels: list[str], known: list[Series]) -> Iterator[Metric]:
        counter = CounterMetricFamily(f"argyll_{noun}s", text, labels=labels)
        histogram = HistogramMetricFamily(
            f"argyll_{noun}_duration_seconds", f"{text}, by time", labels=labels
        )
        for values in known:
            series = (f"{noun}s", *values)
            counts = list(accumulate(self._totals[*series, bucket] for bucket in _BUCKETS))
            counter.add_metric(values, counts[-1])
            buckets = list(zip(_BUCKETS, counts, strict=True))
            histogram.add_metric(values, buckets, self._totals[*series, "ms"] / 1000)
        yield counter
        yield histogram

    def _gauges(self) -> Iterator[Metric]:
        overdue_ms, raising, held, entry_counts, open_waits, kept_signals, longest_queue, overdue = (
            self._present
        )
        yield GaugeMetricFamily(
            "argyll_oldest_due_seconds", "How long the oldest work that is due has waited", overdue_ms / 1000
        )
        yield GaugeMetricFamily(
            "argyll_raising_transitions", "Due work whose last transition raised", raising
        )
        holds = GaugeMetricFamily(
            "argyll_held_work", "Work Items that are held, by what for", labels=["kind"]
        )
        for kind in HoldKind:
            holds.add_metric([kind], held[kind])
        yield holds
        entries = GaugeMetricFamily(
            "argyll_attention", "Work Items that need a person's attention", labels=["kind"]
        )
        for needed in AttentionKind:
            entries.add_metric([needed], entry_counts[needed])
        yield entries
        yield GaugeMetricFamily("argyll_overdue", "Flows that are past their warn_after", overdue)
        yield GaugeMetricFamily("argyll_open_waits", "Work Items that wait for a signal", open_waits)
        yield GaugeMetricFamily("argyll_kept_signals", "Signals that no item has used yet", kept_signals)
        yield GaugeMetricFamily(
            "argyll_longest_queue", "The most Flows that wait for one exclusive key", longest_queue
        )
        yield GaugeMetricFamily("argyll_workers", "Workers that are reporting", self._census.workers)
        yield GaugeMetricFamily(
            "argyll_last_beat_timestamp_seconds",
            "When a worker last heard from beat; 0 if none has",
            (self._census.last_beat or 0) / 1000,
        )
