"""The headers of W3C Trace Context, read and written by OpenTelemetry's propagator."""

from collections.abc import Mapping

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.trace import NonRecordingSpan, SpanContext, TraceFlags, TraceState
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from argyll.model.values.traces import TraceContext

_PROPAGATOR = TraceContextTextMapPropagator()


def from_headers(headers: Mapping[str, str]) -> TraceContext | None:
    """None if they have no `traceparent`, or a malformed one."""
    found = trace.get_current_span(_PROPAGATOR.extract(headers)).get_span_context()
    return from_otel(found) if found.is_valid else None


def to_headers(context: TraceContext) -> dict[str, str]:
    headers: dict[str, str] = {}
    _PROPAGATOR.inject(headers, as_parent(context))
    return headers


def from_otel(span: SpanContext) -> TraceContext:
    ids = trace.format_trace_id(span.trace_id), trace.format_span_id(span.span_id)
    return TraceContext(*ids, int(span.trace_flags), span.trace_state.to_header())


def to_otel(context: TraceContext) -> SpanContext:
    ids = int(context.trace_id, 16), int(context.span_id, 16)
    state = TraceState.from_header([context.state]) if context.state else None
    return SpanContext(*ids, is_remote=True, trace_flags=TraceFlags(context.flags), trace_state=state)


def as_parent(context: TraceContext | None) -> Context:
    """An empty context makes a span the root of a new trace."""
    return trace.set_span_in_context(NonRecordingSpan(to_otel(context)), Context()) if context else Context()
