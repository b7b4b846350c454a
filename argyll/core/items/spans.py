"""Which span an attempt, a child or a retry has in its Flow's trace."""

from msgspec.structs import replace

from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import TraceContext
from argyll.model.calls.traces import AttemptSpan, OpenSpan, Trace
from argyll.model.flows.state import Item


def begin(t: Transition, item: Item) -> None:
    if t.head.trace and t.head.trace.span:
        name = f"{item.token}/{item.action}/{item.retries}/{t.now}/{t.claim}"
        item.span = OpenSpan(_new_id(t, name), t.now)


def end(t: Transition, item: Item, error: str | None) -> None:
    if item.span:
        t.effects.spans.append(AttemptSpan(item.span, item.step, item.action, item.retries + 1, error))
        item.span = None


def context_of(t: Transition, item: Item) -> TraceContext | None:
    """If no spans are exported, a call names the caller's, so that the trace has no gap."""
    trace = t.head.trace
    if not (trace and (span := item.span.id if item.span else trace.span or trace.parent)):
        return None
    return TraceContext(trace.id, span, trace.flags, trace.state)


def hand_to_child(t: Transition, item: Item) -> Trace | None:
    """The child's span takes the place of the attempt's."""
    trace, opened, item.span = t.head.trace, item.span, None
    return replace(trace, parent=trace.span, span=opened.id, retry_of=None) if trace and opened else trace


def trace_of_retry(t: Transition) -> Trace | None:
    trace = t.head.trace
    return replace(trace, span=_new_id(t, "retry"), retry_of=trace.span) if trace and trace.span else trace


def _new_id(t: Transition, name: str) -> str:
    return t.flow.secret(f"span/{name}")[:16]
