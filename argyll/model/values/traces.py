from msgspec import Struct


class TraceContext(Struct, frozen=True):
    """What the headers `traceparent` and `tracestate` say."""

    trace_id: str
    span_id: str
    flags: int
    state: str
