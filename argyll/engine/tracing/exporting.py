"""Exports spans over OTLP. Each is made whole, by the process that commits its end."""

import threading
from collections.abc import Sequence
from typing import NamedTuple

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator
from opentelemetry.sdk.trace.sampling import ALWAYS_ON
from opentelemetry.trace import Link, StatusCode

from argyll import __version__
from argyll.calls import trace_context
from argyll.engine.tracing import Tracing
from argyll.model.calls.traces import AttemptSpan, Trace
from argyll.model.events import EventType
from argyll.model.flows.state import Head
from argyll.model.operations.namespaces import Namespace
from argyll.model.values.traces import TraceContext
from argyll.store.changes import Change

_NS_IN_MS = 1_000_000
_SECONDS_TO_CLOSE = 3


class _Span(NamedTuple):
    name: str
    id: str
    parent: str | None
    since: int
    error: str | None
    attributes: dict[str, str | int]
    links: Sequence[str] = ()


class _StoredIds(IdGenerator, threading.local):
    """Gives a span the ids that calls and other spans have already named."""

    trace_id = span_id = ""

    def generate_trace_id(self) -> int:
        return int(self.trace_id, 16)

    def generate_span_id(self) -> int:
        return int(self.span_id, 16)


class Exporting(Tracing):
    def __init__(self) -> None:
        # The first provider only applies the user's sampler, once for each Flow.
        self._sampler = TracerProvider(shutdown_on_exit=False).get_tracer("argyll")
        self._ids = _StoredIds()
        resource = Resource.create({SERVICE_NAME: "argyll", **OTELResourceDetector().detect().attributes})
        self._provider = TracerProvider(ALWAYS_ON, resource, shutdown_on_exit=False, id_generator=self._ids)
        self._provider.add_span_processor(BatchSpanProcessor(OTLPSpanExporter()))
        self._tracer = self._provider.get_tracer("argyll", __version__)

    def begin(self, caller: TraceContext | None) -> Trace | None:
        span = self._sampler.start_span("flow", trace_context.as_parent(caller)).get_span_context()
        own = trace_context.from_otel(span)
        if not span.trace_flags.sampled:
            return super().begin(caller)
        return Trace(own.trace_id, caller.span_id if caller else None, own.flags, own.state, own.span_id)

    def committed(self, change: Change, namespace: Namespace) -> None:
        head = change.flow.head
        if not ((trace := head.trace) and trace.span):
            return
        spans = [_of_attempt(head, trace, attempt) for attempt in change.effects.spans]
        if any(event.type is EventType.FLOW_DEACTIVATED for event in change.events):
            spans.append(_of_flow(head, trace))
        for span in spans:
            if namespace.number:
                span.attributes["argyll.namespace"] = namespace.id
            self._export(trace, span, change.now)

    def close(self) -> None:
        """A collector that is down must not hold up a deploy."""
        closing = threading.Thread(target=self._provider.shutdown, daemon=True)
        closing.start()
        closing.join(_SECONDS_TO_CLOSE)

    def _export(self, trace: Trace, span: _Span, now: int) -> None:
        def context(span_id: str) -> TraceContext:
            return TraceContext(trace.id, span_id, trace.flags, trace.state)

        self._ids.trace_id, self._ids.span_id = trace.id, span.id
        made = self._tracer.start_span(
            span.name,
            trace_context.as_parent(context(span.parent) if span.parent else None),
            attributes=span.attributes,
            links=[Link(trace_context.to_otel(context(each))) for each in span.links],
            start_time=span.since * _NS_IN_MS,
        )
        if span.error is not None:
            # A lone surrogate would make the exporter drop its whole batch.
            made.set_status(StatusCode.ERROR, span.error.encode(errors="backslashreplace").decode())
        made.end(now * _NS_IN_MS)


def _of_flow(head: Head, trace: Trace) -> _Span:
    assert trace.span
    attributes: dict[str, str | int] = {"argyll.flow_id": head.id, "argyll.status": head.status.value}
    name = "flow"
    if head.parent:
        name, attributes["argyll.step_id"] = f"flow {head.parent.step_id}", head.parent.step_id
    links = [trace.retry_of] if trace.retry_of else []
    return _Span(name, trace.span, trace.parent, head.created_at, head.error, attributes, links)


def _of_attempt(head: Head, trace: Trace, attempt: AttemptSpan) -> _Span:
    attributes: dict[str, str | int] = {
        "argyll.flow_id": head.id,
        "argyll.step_id": attempt.step_id,
        "argyll.action": attempt.action.value,
        "argyll.attempt": attempt.number,
        "argyll.status": "succeeded" if attempt.error is None else "failed",
    }
    name, opened = f"{attempt.action} {attempt.step_id}", attempt.opened
    return _Span(name, opened.id, trace.span, opened.since, attempt.error, attributes)
