"""Traces. Their context is always passed on; spans are exported only with the extra `otel`."""

import logging
from collections.abc import Mapping

from argyll.model.calls.traces import Trace
from argyll.model.operations.namespaces import Namespace
from argyll.model.values.traces import TraceContext
from argyll.store.changes import Change

log = logging.getLogger(__name__)

_ENDPOINTS = ("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", "OTEL_EXPORTER_OTLP_ENDPOINT")


class Tracing:
    """What an engine that exports no spans does about traces."""

    def begin(self, caller: TraceContext | None) -> Trace | None:
        """The trace of a Flow that is about to start."""
        return Trace(caller.trace_id, caller.span_id, caller.flags, caller.state) if caller else None

    def committed(self, change: Change, namespace: Namespace) -> None:
        """Exports the spans that the change has ended."""

    def close(self) -> None:
        """Exports what is still queued."""


def tracing_for(environ: Mapping[str, str]) -> Tracing:
    if not _asks_for_export(environ):
        return Tracing()
    try:
        from argyll.engine.tracing.exporting import Exporting
    except ImportError:  # the variables may be meant for another program on the same machine
        log.warning("OTEL_ variables are set, but no spans are exported without the extra argyll[otel]")
        return Tracing()
    return Exporting()


def _asks_for_export(environ: Mapping[str, str]) -> bool:
    if environ.get("OTEL_SDK_DISABLED", "").strip().lower() == "true":
        return False
    if exporters := environ.get("OTEL_TRACES_EXPORTER", "").strip().lower():
        return "otlp" in exporters
    return any(map(environ.get, _ENDPOINTS))
