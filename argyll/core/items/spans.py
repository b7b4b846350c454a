"""Which span an attempt, a child or a retry has in its Flow's trace."""

from msgspec.structs import replace

from argyll.core.state.transition import Transition
from argyll.model.calls.traces import AttemptSpan, OpenSpan, Trace
from argyll.model.flows.failures import Failure
from argyll.model.flows.state import Item, OpenAttempt
from argyll.model.values.traces import TraceContext


def begin(t: Transition, item: Item) -> OpenSpan | None:
    if not (t.head.trace and t.head.trace.span):
        return None
    return OpenSpan(_new_id(t, f"{item.token}/{item.action}/{item.current.retries}/{t.now}/{t.claim}"), t.now)


def end(t: Transition, item: Item, span: OpenSpan | None, failure: Failure | None) -> None:
    if span:
        number, error = item.current.retries + 1, failure.error if failure else None
        t.effects.spans.append(AttemptSpan(span, item.step, item.action, number, error))


def context_of(t: Transition, item: Item) -> TraceContext | None:
    """If no spans are exported, a call names the caller's, so that the trace has no gap."""
    trace, opened = t.head.trace, item.attempt and item.attempt.span
    if not (trace and (span := opened.id if opened else trace.span or trace.parent)):
        return None
    return TraceContext(trace.id, span, trace.flags, trace.state)


def hand_to_child(t: Transition, attempt: OpenAttempt) -> Trace | None:
    """The child's span takes the place of the attempt's."""
    trace, opened, attempt.span = t.head.trace, attempt.span, None
    return replace(trace, parent=trace.span, span=opened.id, retry_of=None) if trace and opened else trace


def trace_of_detached(t: Transition, flow_id: str) -> Trace | None:
    if not ((trace := t.head.trace) and trace.span):
        return trace
    return replace(trace, parent=trace.span, span=_new_id(t, f"detached/{flow_id}"), retry_of=None)


def trace_of_retry(t: Transition) -> Trace | None:
    trace = t.head.trace
    return replace(trace, span=_new_id(t, "retry"), retry_of=trace.span) if trace and trace.span else trace


def _new_id(t: Transition, name: str) -> str:
    return t.flow.secret(f"span/{name}")[:16]
