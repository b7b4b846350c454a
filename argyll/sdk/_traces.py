"""Running a Step under the trace of its call."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from opentelemetry import context, trace
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator


@contextmanager
def under_trace(headers: Mapping[str, str]) -> Iterator[None]:
    """An instrumented framework has begun a span in that trace already, and it stays the current one."""
    current = context.get_current()
    sent = TraceContextTextMapPropagator().extract(headers, current)
    token = context.attach(current if _trace_id(sent) == _trace_id(current) else sent)
    try:
        yield
    finally:
        context.detach(token)


def _trace_id(within: context.Context) -> int:
    return trace.get_current_span(within).get_span_context().trace_id
