"""The workload on an engine that has more to do, in turns with one that has not."""

import statistics
import time
from collections.abc import Callable

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread, step
from tests.support import Stack, until

_WARM_UP_SECONDS = 1
_HOUR = 3_600_000

# Running them all would take minutes, so a real Flow's rows are copied under other keys.
_COPY_A_FLOW = """
    WITH model AS (SELECT * FROM flow_state WHERE deactivated_at IS NOT NULL LIMIT 1),
    copy AS (SELECT decode(md5(n::text), 'hex') AS new, n FROM generate_series(1, 100000) AS n),
    events AS (
        INSERT INTO event SELECT new, event.next_sequence, at, event.format, body
        FROM copy, model JOIN event ON aggregate = key)
    INSERT INTO flow_state (key, root, id, created_at, deactivated_at, version, next_sequence, format, status,
                      head, records)
    SELECT new, new, 'copy-' || n, created_at, deactivated_at, version, next_sequence, format, status,
           head, records
    FROM copy, model
"""


def one_feed(stack: Stack, load: Load) -> None:
    fold = {"language": "argyll", "script": "feed + price"}
    stack.api.register(feeds=[{"id": "revenue", "value": "0", "attributes": ["price"], "fold": fold}])


def other_steps(stack: Stack, load: Load) -> None:
    stack.api.register(*(step(f"other{n}", f"{load.url}/other", [f"a{n}"], [f"b{n}"]) for n in range(5000)))


def finished_flows(stack: Stack, load: Load) -> None:
    with stack.connect(autocommit=True) as connection:
        connection.execute(_COPY_A_FLOW)
        connection.execute("VACUUM ANALYZE")
        connection.execute("CHECKPOINT")


def waiting_flows(stack: Stack, load: Load) -> None:
    waits = step("wait", f"{load.url}/wait", ["order"], [])
    waits["http"]["invoke"] |= {"mode": "async", "timeout": _HOUR}
    stack.api.register(waits)
    expected = load.calls + 10_000
    workload.start(load, workload.starting(stack, "wait"), 10_000)
    load.serve_while(lambda: until(lambda: load.calls >= expected, 120))


CONDITIONS: dict[str, Callable[[Stack, Load], None]] = {
    "Every Flow folds into one Feed": one_feed,
    "5,000 other Steps in the catalog": other_steps,
    "100,000 finished Flows": finished_flows,
    "10,000 Flows awaiting callbacks": waiting_flows,
}


def _list_ms(target: Target) -> float:
    def once() -> float:
        began = time.monotonic()
        assert target.stack.api.read("/engine/flows")["count"] == 100
        return (time.monotonic() - began) * 1000

    return statistics.median(once() for _ in range(15))


def main(load: Load, rounds: int, seconds: float) -> None:
    print("| Condition | Share of the plain rate | Flow list ms, plain and so |")
    print("| --- | --- | --- |")
    for name, prepare in CONDITIONS.items():
        with Stack() as plain_stack, Stack() as stack:
            targets = [workload.on_argyll(each, load.url) for each in (plain_stack, stack)]
            workload.run(load, targets[1], 1)
            prepare(stack, load)
            for target in targets:
                workload.run(load, target, _WARM_UP_SECONDS)
            rates = [
                [workload.pace(load, each, seconds / 4).rate for each in targets] for _ in range(2 * rounds)
            ]
            lists = ", ".join(f"{_list_ms(target):.1f}" for target in targets)
        print(f"| {name} | {spread([rate / plain for plain, rate in rates], 2)} | {lists} |")
