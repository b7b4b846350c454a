"""Flows that wait should cost nothing meanwhile, wake quickly, and not crowd out others when many wake."""

import statistics
import time
from collections.abc import Callable
from functools import partial

from argyll.model.values.instants import rfc3339
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread, step, value, wait_step
from tests.flows.observing import nth_call, once_waiting
from tests.support import Service, Stack, until

_WAITING = 100_000
_TIMERS = 10_000
_WAKINGS = 25
_WARM_UP_SECONDS = 2
_IDLE_SECONDS = 10
_PATIENCE_SECONDS = 300
_DAY = 86_400_000

# Starting them all would take minutes, so the rows of a Flow of each kind are copied under other keys.
_COPY = f"""
    WITH copy AS (
        SELECT flow_state.*, decode(md5(id || n), 'hex') AS new, n
        FROM flow_state, generate_series(1, {_WAITING // 2}) AS n WHERE id IN ('sleeps', 'listens')),
    events AS (
        INSERT INTO event SELECT new, event.next_sequence, at, event.format, body
        FROM copy JOIN event ON aggregate = key),
    timers AS (
        INSERT INTO due (flow, name, at, sweep_at, pooled, step)
        SELECT new, name, at + n, sweep_at + n, pooled, step FROM copy JOIN due ON flow = key),
    waits AS (
        INSERT INTO wait (flow, token, name, key_digest, since, body)
        SELECT new, token, name, md5(n::text), since, body FROM copy JOIN wait ON flow = key)
    INSERT INTO flow_state (key, root, id, created_at, version, next_sequence, format, status, head, records)
    SELECT new, new, id || n, created_at, version, next_sequence, format, status, head, records
    FROM copy
"""


def _fill(stack: Stack) -> None:
    api = stack.api
    api.register(
        wait_step("sleep", [], [], {"for": _DAY}),
        wait_step("listen", ["order"], ["heard"], {"signal": "go", "key": "{order}", "for": _DAY}),
    )
    once_waiting(api, api.start("sleep", {"id": "sleeps"}), "sleep", "timer")
    once_waiting(api, api.start("listen", {"id": "listens"}, order="none"), "listen", "signal")
    until(lambda: value(stack, "SELECT count(*) FROM due WHERE letter IS NOT NULL") == 0)
    with stack.connect(autocommit=True) as connection:
        connection.execute(_COPY)
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")
    assert (value(stack, "SELECT count(*) FROM due"), value(stack, "SELECT count(*) FROM wait")) == (
        _WAITING + 2,
        _WAITING // 2 + 1,
    )


def _idle(stacks: list[Stack]) -> list[float]:
    before = [stack.cpu_seconds() for stack in stacks]
    time.sleep(_IDLE_SECONDS)
    return [(stack.cpu_seconds() - cpu) / _IDLE_SECONDS for stack, cpu in zip(stacks, before, strict=True)]


def _wakings(stack: Stack) -> None:
    """From sending the request to the arrival of the next Step's call."""
    api = stack.api

    def until_next_call(send: Callable[[], object]) -> float:
        time.sleep(0.1)  # for the engine to come to rest
        calls, began = len(service.calls("/next")), time.monotonic()
        send()
        return (nth_call(service, "/next", calls + 1).time - began) * 1000

    with Service() as service:
        next_url = service.route("/next", {})
        api.register(
            service.step("ask", mode="async", timeout=_DAY, gives=["told"]),
            step("after-signal", next_url, ["heard"], []),
            step("after-callback", next_url, ["told"], []),
        )
        signals, callbacks = [], []
        for order in range(_WAKINGS):
            once_waiting(api, api.start("after-signal", order=order), "listen", "signal")
            signal = {"name": "go", "key": order, "values": {"heard": 1}}
            signals.append(until_next_call(partial(api.post, "/engine/signals", signal)))
            api.start("after-callback")
            callbacks.append(
                until_next_call(partial(nth_call(service, "/ask", order + 1).call_back, {"told": 1}))
            )
    print(f"To the next Step's call: {spread(signals)} ms from a signal, {spread(callbacks)} from a callback")


def among_waiting_flows(load: Load, rounds: int, seconds: float) -> None:
    with Stack(HEALTH_INTERVAL=None) as plain, Stack(HEALTH_INTERVAL=None) as crowded:
        targets = [workload.on_argyll(each, load.url) for each in (plain, crowded)]
        _fill(crowded)
        empty, full = _idle([plain, crowded])
        print(f"Idle: {full:.1%} of a core with {_WAITING} Flows waiting, and {empty:.1%} with none")
        for target in targets:
            workload.run(load, target, _WARM_UP_SECONDS)
        rates = [[workload.pace(load, each, seconds / 4).rate for each in targets] for _ in range(3 * rounds)]
        print(f"Share of the plain rate: {spread([rate / usual for usual, rate in rates], 2)}")
        _wakings(crowded)


def timers_at_once(load: Load) -> None:
    """Other Flows run one at a time, from before the first timer ends until the last has fired."""
    with Stack() as stack:
        others = workload.on_argyll(stack, load.url)
        stack.api.register(wait_step("alarm", ["at"], [], {"until": "{at}"}))

        def start_alarms(count: int, at: int) -> None:
            def body(order: int) -> dict:
                return {
                    "id": f"alarm-{at}-{order}",
                    "goals": ["alarm"],
                    "inputs": {"at": rfc3339(at + order % 1000)},
                }

            workload.start(load, Target(stack, "/engine/flows", body), count)

        began = time.time()
        start_alarms(
            _TIMERS // 10, int(began * 1000) + _DAY
        )  # only to learn how long the real ones will take
        at = int((time.time() + 15 * (time.time() - began) + 5) * 1000)
        start_alarms(_TIMERS, at)
        usual = workload.run(load, others, 2, in_flight=1)
        assert time.time() < at / 1000, "the timers could not all be set in time"
        time.sleep(at / 1000 - time.time())

        alarms, during = f"FROM flow_state WHERE key = root AND id LIKE 'alarm-{at}-%'", []
        while value(stack, f"SELECT count(*) {alarms} AND status = 'completed'") < _TIMERS:
            assert time.time() < at / 1000 + _PATIENCE_SECONDS, "some timers never fired"
            during += workload.run(load, others, 1, in_flight=1)
        lateness = f"deactivated_at - {at} - mod(split_part(id, '-', 3)::int, 1000)"
        assert value(stack, f"SELECT min({lateness}) {alarms}") >= 0, "a timer fired early"
        latest = value(stack, f"SELECT max({lateness}) {alarms}") / 1000
    print(f"{_TIMERS} timers that end in one second: all fired, none early, the last {latest:.1f} s late")
    print(
        f"Other Flows meanwhile: {spread([1000 * each for each in during], 0)} ms each,"
        f" and {1000 * statistics.median(usual):.0f} before"
    )


def main(load: Load, rounds: int, seconds: float) -> None:
    among_waiting_flows(load, rounds, seconds)
    timers_at_once(load)
