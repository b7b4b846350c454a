"""An OTLP receiver on loopback."""

from typing import NamedTuple

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.support.service import Reply, Service


class Span(NamedTuple):
    name: str
    trace: str
    id: str
    parent: str
    since: int
    until: int
    error: str
    attributes: dict
    links: list


class Collector(Service):
    def __init__(self):
        super().__init__()
        self.route("/v1/traces", Reply(headers={"Content-Type": "application/x-protobuf"}))
        self.settings = {"OTEL_EXPORTER_OTLP_ENDPOINT": self.url, "OTEL_BSP_SCHEDULE_DELAY": 50}

    @property
    def bytes(self):
        return b"".join(call.body for call in self.calls())

    def spans(self, flow_id=""):
        """Those of a Flow and its children, in the order of their starts."""
        found = [
            _read(span)
            for call in self.calls()
            for resource in ExportTraceServiceRequest.FromString(call.body).resource_spans
            for scope in resource.scope_spans
            for span in scope.spans
        ]
        own = [span for span in found if span.attributes["argyll.flow_id"].startswith(flow_id)]
        return sorted(own, key=lambda span: (span.since, span.until))


def _read(span):
    return Span(
        span.name,
        span.trace_id.hex(),
        span.span_id.hex(),
        span.parent_span_id.hex(),
        span.start_time_unix_nano,
        span.end_time_unix_nano,
        span.status.message,
        {each.key: each.value.string_value or each.value.int_value for each in span.attributes},
        [link.span_id.hex() for link in span.links],
    )
