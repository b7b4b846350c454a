"""A trace goes from the client through the engine to the function."""

import pytest
from flask import Flask
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider

from argyll.sdk import Service, step

tracer = TracerProvider().get_tracer("shop")


@step(output="ids")
def look() -> list[int]:
    found = trace.get_current_span().get_span_context()
    return [found.trace_id, found.span_id]


@pytest.mark.parametrize("running", [Service.serving, Service.working])
def test_a_step_runs_in_the_trace_of_whatever_started_its_flow(client, running):
    with running(Service(look), client=client), tracer.start_as_current_span("checkout") as span:
        trace_id, _ = client.run("look").result["ids"]
    assert trace_id == span.get_span_context().trace_id


def test_the_span_of_an_instrumented_framework_stays_current():
    Service(look, public=True).mount(app := Flask(__name__))
    with tracer.start_as_current_span("POST") as span:
        own = span.get_span_context()
        headers = {"Argyll-Receipt-Token": "t", "traceparent": f"00-{own.trace_id:032x}-{'34' * 8}-01"}
        answer = app.test_client().post("/argyll/steps/look/invoke", headers=headers)
    assert answer.json["ids"] == [own.trace_id, own.span_id]
