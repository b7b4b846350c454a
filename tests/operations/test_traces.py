"""Trace context, spans and JSON logs."""

import json
from collections import Counter

import pytest

from argyll.engine.tracing import Tracing, tracing_for
from tests.support import Stack
from tests.support.collector import Collector
from tests.support.definitions import NO_RETRY, QUICK, subflow
from tests.support.service import problem
from tests.support.waiting import until

TRACE, CALLER = "5b8aa5a2d2c872e8321cf37308d69df2", "051581bf3cb55c13"
HEADERS = {"traceparent": f"00-{TRACE}-{CALLER}-01", "tracestate": "shop=a1,other=b2"}


@pytest.fixture(scope="module")
def collector():
    with Collector() as running:
        yield running


@pytest.fixture(scope="module")
def traced(collector):
    with Stack(LOG_FORMAT="json", **collector.settings) as running:
        yield running


def start(api, goal, headers=HEADERS, **inputs):
    return api.post("/engine/flows", {"goals": [goal], "inputs": inputs}, headers=headers).json()["flow_id"]


def all_spans(collector, flow_id):
    until(lambda: any(span.name == "flow" for span in collector.spans(flow_id)))
    return collector.spans(flow_id)


def test_with_no_collector_every_call_carries_the_callers_context(api, service):
    api.register(
        service.step("charge", {"paid": 1}, gives=["paid"], undo={}),
        subflow("pay", ["charge"], attributes={"done": _from("paid")}),
        service.step("ship", problem(422), needs=["done"]),
    )
    flow_id = start(api, "ship")
    api.deactivated(flow_id)
    api.deactivated(api.post(f"/engine/flows/{flow_id}/retry").json()["flow_id"])
    assert [call.path for call in service.calls()].count("/undo/charge") == 2
    for call in service.calls():
        assert {name: call.headers[name] for name in HEADERS} == HEADERS


@pytest.mark.parametrize("header", ["", "nonsense", f"00-{'0' * 32}-{CALLER}-01", f"ff-{TRACE}-{CALLER}-01"])
def test_a_malformed_traceparent_is_ignored(api, service, header):
    api.register(service.step("ship"))
    assert api.deactivated(start(api, "ship", {"traceparent": header}))["status"] == "completed"
    assert "traceparent" not in service.calls()[0].headers


def test_a_saga_is_one_connected_trace_across_a_workers_restart(traced, collector, service):
    api = traced.api
    api.register(
        service.step("charge", problem(503), {"paid": "output-17"}, needs=["card"], gives=["paid"], undo={})
        | {"work_config": QUICK},
        subflow("pay", ["charge"], needs=["card"], attributes={"done": _from("paid")}),
        {
            "id": "approval",
            "type": "wait",
            "wait": {"signal": "approval"},
            "attributes": {"done": {"role": "required"}, "ok": {"role": "output"}},
        },
        service.step("ship", problem(422, "no \ud800 stock"), needs=["ok"]),
    )
    flow_id = start(api, "ship", card="input-17")
    until(lambda: api.read("/engine/waits")["count"])
    traced.terminate("worker")
    traced.start("worker")
    api.post("/engine/signals", {"name": "approval", "key": flow_id, "values": {"ok": True}})
    api.deactivated(flow_id)

    until(lambda: len(collector.spans(flow_id)) >= 8)
    spans = collector.spans(flow_id)
    names = {CALLER: "caller"} | {span.id: span.name for span in spans}
    assert Counter((names[span.parent], span.name, bool(span.error)) for span in spans) == {
        ("caller", "flow", True): 1,
        ("flow", "flow pay", False): 1,
        ("flow pay", "invoke charge", True): 1,
        ("flow pay", "invoke charge", False): 1,
        ("flow", "invoke approval", False): 1,
        ("flow", "invoke ship", True): 1,
        ("flow", "compensate pay", False): 1,
        ("flow pay", "compensate charge", False): 1,
    }
    assert {span.trace for span in spans} == {TRACE}
    [whole] = [span for span in spans if span.name == "flow"]
    assert (whole.since, whole.until) == (spans[0].since, max(span.until for span in spans))
    assert [names[call.headers["traceparent"].split("-")[2]] for call in service.calls()] == [
        "invoke charge",
        "invoke charge",
        "invoke ship",
        "compensate charge",
    ]
    assert b"stock" in collector.bytes
    assert b"put-17" not in collector.bytes


def test_a_detached_flow_is_in_the_trace_of_its_starter(traced, collector, service):
    starter = subflow("hand-off", ["bill"]) | {"flow": {"goals": ["bill"], "detach": {"id": "traced-bill"}}}
    traced.api.register(service.step("bill"), starter)
    flows = (start(traced.api, "hand-off"), "traced-bill")
    [outer], [inner] = ([s for s in all_spans(collector, id) if s.name == "flow"] for id in flows)
    assert (outer.parent, inner.parent, inner.trace) == (CALLER, outer.id, TRACE)
    assert TRACE in service.calls()[0].headers["traceparent"]


def test_a_flow_with_no_caller_begins_a_trace_and_its_retry_links_to_it(traced, collector, service):
    traced.api.register(service.step("pack", problem(422), {}))
    first = traced.api.run("pack")["id"]
    second = traced.api.post(f"/engine/flows/{first}/retry").json()["flow_id"]
    [failed], [retry] = ([s for s in all_spans(collector, id) if s.name == "flow"] for id in (first, second))
    assert (failed.parent, failed.attributes["argyll.status"]) == ("", "failed")
    assert (retry.trace, retry.links, retry.error) == (failed.trace, [failed.id], "")


def test_a_caller_that_is_not_sampled_gets_no_spans(traced, collector, service):
    traced.api.register(service.step("pack"))
    unsampled = {"traceparent": f"00-{TRACE}-{CALLER}-00"}
    traced.api.deactivated(quiet := start(traced.api, "pack", unsampled))
    assert all_spans(collector, traced.api.run("pack")["id"])
    assert collector.spans(quiet) == []
    assert service.calls()[0].headers["traceparent"] == unsampled["traceparent"]


def test_every_line_of_a_json_log_is_an_object(traced, service):
    traced.api.register(service.step("pack", problem(422, "two\nlines"), work_config=NO_RETRY))
    traced.api.deactivated(flow_id := start(traced.api, "pack"))
    # Celery prints this on standard output, which a test's log has too.
    text = traced.logs("web", "worker", "beat").replace("worker: Warm shutdown (MainProcess)", "")
    lines = [json.loads(line) for line in text.splitlines() if line]
    assert all(line.keys() >= {"time", "level", "logger", "message"} for line in lines)
    [failure] = [line for line in lines if line.get("flow_id") == flow_id]
    assert (failure["step_id"], failure["trace_id"]) == ("pack", TRACE)


def test_a_collector_that_hangs_holds_up_neither_flows_nor_a_shutdown(traced, collector, service):
    gate = collector.gate()
    collector.route("/v1/traces", lambda call: gate.wait() and None)
    traced.api.register(service.step("pack"))
    asked = len(collector.calls())
    traced.api.run("pack")
    until(lambda: len(collector.calls()) > asked)
    assert traced.api.run("pack")["status"] == "completed"
    assert traced.terminate("worker") == 0
    gate.set()


@pytest.mark.parametrize(
    "environ",
    [
        {},
        {"OTEL_SERVICE_NAME": "shop"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "OTEL_TRACES_EXPORTER": "none"},
        {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:1", "OTEL_SDK_DISABLED": "TRUE"},
    ],
)
def test_nothing_is_exported_unless_it_is_asked_for(environ):
    assert type(tracing_for(environ)) is Tracing


def _from(name):
    return {"role": "output", "output": {"mapping": {"name": name}}}
