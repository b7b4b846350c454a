"""A key should cost the same among many as among few, and a queue's time should grow only with its length."""

import time

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread, step
from tests.support import Stack, until

_FEW, _MANY = 10, 1_000_000
_QUEUES = (100, 1000)
_WARM_UP_SECONDS = 1
_PATIENCE_SECONDS = 300
_STRIDE = 7919  # a prime, so that successive orders have keys that lie far apart

# Folding into them all would take minutes, so the rows are written as a fold would leave them.
_FILL = """
    INSERT INTO keyed_value (id, version, key, next_sequence, updated_at, value)
    SELECT id, version, convert_to(n::text, 'UTF8'), 1, updated_at, '1'
    FROM feed_value, generate_series(0, %s - 1) AS n WHERE id = %s
"""


def _folding(stack: Stack, url: str, keys: int) -> Target:
    name = f"sum{keys}"
    adds = step(name, f"{url}/last", ["order", "account"], [])
    adds["attributes"][name] = {"role": "output", "output": {"mapping": {"name": "price"}}}
    fold = {"language": "argyll", "script": f"feed + {name}"}
    stack.api.register(
        adds, feeds=[{"id": name, "key": "account", "value": "0", "attributes": [name], "fold": fold}]
    )
    with stack.connect(autocommit=True) as connection:
        connection.execute(_FILL, [keys, name])
        connection.execute("VACUUM ANALYZE all_keyed_value")
        connection.execute("CHECKPOINT")
    return Target(
        stack,
        "/engine/flows",
        lambda order: {"goals": [name], "inputs": {"order": order, "account": order * _STRIDE % keys}},
    )


def folds(load: Load, rounds: int, seconds: float) -> None:
    """One Flow at a time, or the few keys would gain by sharing commits."""
    with Stack() as small, Stack() as large:
        targets = [_folding(small, load.url, _FEW), _folding(large, load.url, _MANY)]
        for target in targets:
            workload.run(load, target, _WARM_UP_SECONDS, in_flight=1)
        paces = [[workload.pace(load, each, seconds / 4, 1) for each in targets] for _ in range(2 * rounds)]
    costs = spread([many.cpu_ms / few.cpu_ms for few, many in paces], 2)
    print(f"A Flow that folds among {_MANY:,} keys takes {costs} times the CPU of one among {_FEW}")


def _with_key(plain: Target, key: str = "") -> Target:
    return plain._replace(body=lambda order: plain.body(order) | {"exclusive": [key or f"own-{order}"]})


def _shares(load: Load, plain: Target, other: Target, rounds: int, seconds: float) -> str:
    for target in (plain, other):
        workload.run(load, target, _WARM_UP_SECONDS)
    rates = [
        [workload.pace(load, each, seconds / 4).rate for each in (plain, other)] for _ in range(2 * rounds)
    ]
    return spread([rate / usual for usual, rate in rates], 2)


def own_keys(load: Load, rounds: int, seconds: float) -> None:
    with Stack() as plain_stack, Stack() as stack:
        plain, other = (workload.on_argyll(each, load.url) for each in (plain_stack, stack))
        share = _shares(load, plain, _with_key(other), rounds, seconds)
        print(f"Flows with an exclusive key of their own run at {share} of the plain rate")
        fold = {"language": "argyll", "script": "feed + price"}
        stack.api.register(
            feeds=[{"id": "spent", "key": "order", "value": "0", "attributes": ["price"], "fold": fold}]
        )
        share = _shares(load, plain, other, rounds, seconds)
        print(f"Flows that fold into a key of their own run at {share} of the plain rate")


def _drain_seconds(load: Load, target: Target, length: int) -> float:
    """The whole queue forms behind a Flow that sleeps, and is timed from that Flow's cancel."""
    api = target.stack.api
    holder = api.start("sleep", {"exclusive": ["one"]})
    workload.start(load, _with_key(target, "one"), length)
    expected, began = load.calls + 3 * length, time.monotonic()
    api.post(f"/engine/flows/{holder}/cancel")
    load.serve_while(lambda: until(lambda: load.calls >= expected, _PATIENCE_SECONDS))
    return time.monotonic() - began


def queues(load: Load) -> None:
    with Stack() as stack:
        target = workload.on_argyll(stack, load.url)
        stack.api.register({"id": "sleep", "type": "wait", "wait": {"for": 3_600_000}})
        workload.run(load, target, _WARM_UP_SECONDS)
        short, long = (_drain_seconds(load, target, length) for length in _QUEUES)
    print(
        f"A queue of {_QUEUES[1]:,} on one key takes {long:.1f} s,"
        f" which is {long / short:.1f} times as long as one of {_QUEUES[0]}"
    )


def main(load: Load, rounds: int, seconds: float) -> None:
    folds(load, rounds, seconds)
    own_keys(load, rounds, seconds)
    queues(load)
