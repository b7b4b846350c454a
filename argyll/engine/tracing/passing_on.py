"""What an engine that exports no spans does about traces."""

from argyll.model.calls.attempts import TraceContext
from argyll.model.calls.traces import Trace
from argyll.store.changes import Change


class Tracing:
    def begin(self, caller: TraceContext | None) -> Trace | None:
        """The trace of a Flow that is about to start."""
        return Trace(caller.trace_id, caller.span_id, caller.flags, caller.state) if caller else None

    def committed(self, change: Change) -> None:
        """Exports the spans that the change has ended."""

    def close(self) -> None:
        """Exports what is still queued."""
