"""Thousands of requests that wait, a callback amid a flood of starts, and a Trigger on every Flow."""

import time
from urllib.parse import urlsplit

from argyll.process import allow_open_files
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import IN_FLIGHT, spread, step, wait_step
from tests.support import Service, Stack, until

_REQUESTS = 5000
_EVERY = 50  # only so many Flows are ended, since a request waits for a minute at most
_SETTLING_SECONDS = 2
_FLOOD = 256  # clients, each of which sends a start as soon as its last is answered
_CALLBACKS = 40
_HOUR = 3_600_000

_LATENESS = """
    SELECT array_agg(later.created_at - flow.deactivated_at)
    FROM flow_state AS flow JOIN flow_state AS later ON later.id = 'after-' || flow.id
"""


def waiting_requests(load: Load) -> None:
    """Each request waits for a Flow of its own, on a connection of its own."""
    allow_open_files(2 * _REQUESTS)
    with Stack(HEALTH_INTERVAL=None) as stack:
        stack.api.register(wait_step("listen", ["order"], ["answer"], {"signal": "go", "key": "{order}"}))
        plain = workload.starting(stack, "listen")
        named = plain._replace(body=lambda order: plain.body(order) | {"id": f"order-{order}"})
        orders = workload.start(load, named, _REQUESTS)
        until(lambda: workload.value(stack, "SELECT count(*) FROM wait") == _REQUESTS, 60)
        before = workload.megabytes(stack, "web")
        answers = load.ask(stack.port, [f"/engine/flows/order-{order}?wait=60000" for order in orders])
        load.serve_while(lambda: time.sleep(_SETTLING_SECONDS))
        cpu = stack.cpu_seconds()
        load.serve_while(lambda: time.sleep(_SETTLING_SECONDS))
        busy = (stack.cpu_seconds() - cpu) / _SETTLING_SECONDS
        waiting, during = sum(not each.done() for each in answers), workload.megabytes(stack, "web")
        load.send(stack.port, "/engine/signals", workload.signal, orders[::_EVERY], IN_FLIGHT)
        load.serve_while(lambda: until(lambda: all(each.done() for each in answers[::_EVERY])))
        told = sum(b'"answer":1' in each.result() for each in answers[::_EVERY])
        load.give_up(answers)
    print(
        f"{waiting:,} of {_REQUESTS:,} requests wait in one web process, which has {during:.0f} MB"
        f" ({before:.0f} before), while the engine uses {busy:.0%} of a core."
        f" Of {_REQUESTS // _EVERY} whose Flows then end, {told} get the outcome"
    )


def callbacks_in_a_flood(load: Load) -> None:
    """Callbacks are sent one at a time: half are timed to their answer, and half to the next Step's call."""

    def callbacks(orders: range) -> str:
        answered, called = (
            load.send(stack.port, paths.__getitem__, lambda _: {"told": 1}, half, 1, to_the_end)
            for half, to_the_end in ((orders[::2], False), (orders[1::2], True))
        )
        return " | ".join(spread([1000 * each for each in times]) for times in (answered, called))

    with Stack(HEALTH_INTERVAL=None) as stack, Service() as service:
        plain = workload.on_argyll(stack, load.url)
        stack.api.register(
            service.step("ask", mode="async", timeout=_HOUR, needs=["order"], gives=["told"]),
            step("after", f"{load.url}/last", ["order", "told"], []),
        )
        workload.run(load, plain, 1)
        orders = workload.start(load, workload.starting(stack, "after"), 2 * _CALLBACKS)
        until(lambda: len(service.calls("/ask")) == len(orders))
        paths = {
            call.json["order"]: urlsplit(call.headers["Argyll-Webhook-URL"]).path
            for call in service.calls("/ask")
        }
        print("| A callback | To its answer, ms | To the next Step's call, ms |\n| --- | --- | --- |")
        print(f"| On an idle engine | {callbacks(orders[:_CALLBACKS])} |")
        with load.flood(stack.port, plain.path, plain.body, _FLOOD) as statuses:
            load.serve_while(lambda: time.sleep(_SETTLING_SECONDS))
            print(f"| In a flood of starts | {callbacks(orders[_CALLBACKS:])} |")
        print(f"The flood's answers, by status: {dict(statuses)}")


def a_trigger_on_every_flow(load: Load, seconds: float) -> None:
    """Each Flow's end starts another, of one Step. That is late by the time between the two."""
    script = '{start: {id: "after-" + flow_id, goals: ["note"]}}'
    trigger = {
        "id": "ended",
        "events": {"types": ["flow_completed"], "goals": ["charge"]},
        "script": {"language": "argyll", "script": script},
    }
    with Stack(HEALTH_INTERVAL=None) as stack:
        target = workload.on_argyll(stack, load.url)
        workload.run(load, target, 1)
        plain = workload.pace(load, target, seconds).rate
        stack.api.register(step("note", f"{load.url}/note", [], []), triggers=[trigger])
        rate = workload.pace(load, target, 2 * seconds).rate
        owed = "SELECT (SELECT count(*) FROM firing) + count(*) FROM flow_state WHERE status = 'active'"
        load.serve_while(lambda: until(lambda: not workload.value(stack, owed), 120))
        late = workload.value(stack, _LATENESS)
    print(
        f"With a Trigger on every Flow, {rate:.0f} Flows a second run, {rate / plain:.2f} of the plain rate."
        f" Its {len(late):,} Flows start {spread(late, 0)} ms late"
    )


def main(load: Load, seconds: float) -> None:
    waiting_requests(load)
    callbacks_in_a_flood(load)
    a_trigger_on_every_flow(load, seconds)
