"""What namespaces cost: many that are idle, one that is busy, and the migration that brought them."""

import time
from concurrent.futures import ThreadPoolExecutor

import psycopg

from argyll.local.database import migrate
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread, step
from tests.support import Api, Stack, until
from tests.upgrade.dumps import Dump

_IDLE = 1000
_BACKLOG, _STEPS = 5000, 50
_QUICK_FLOWS = 10
_OLD_FLOWS = 100_000
_WARM_UP_SECONDS = 1
_REST_SECONDS = 5

# One of 0.2's finished Flows, with its events and labels, under other keys.
_COPY_A_FLOW = f"""
    WITH model AS (
        SELECT * FROM flow WHERE key = root AND status = 'completed' AND records IS NOT NULL
        ORDER BY next_sequence DESC LIMIT 1),
    copy AS (SELECT decode(md5(n::text), 'hex') AS new, n FROM generate_series(1, {_OLD_FLOWS}) AS n),
    events AS (
        INSERT INTO event SELECT new, event.next_sequence, at, event.format, body
        FROM copy, model JOIN event ON aggregate = key),
    flows AS (
        INSERT INTO flow (key, root, id, created_at, deactivated_at, version, next_sequence, format, status,
                          tags, labelled, head, records)
        SELECT new, new, 'copy-' || n, created_at, deactivated_at, version, next_sequence, format, status,
               tags, labelled, head, records
        FROM copy, model RETURNING position)
    INSERT INTO label SELECT name, flows.position FROM flows, model JOIN label USING (position)
"""


def _create(stack: Stack, id: str) -> Api:
    assert stack.api.post("/engine/namespaces", {"id": id}).ok
    return Api(f"{stack.url}/ns/{id}")


def _resting_share(stack: Stack) -> float:
    """Of one core, in percent."""
    before = stack.cpu_seconds()
    time.sleep(_REST_SECONDS)
    return (stack.cpu_seconds() - before) / _REST_SECONDS * 100


def idle(load: Load, rounds: int, seconds: float) -> None:
    """Each has run a Flow, and has another that waits for a timer, and a schedule."""
    with Stack() as plain_stack, Stack() as stack:
        targets = [workload.on_argyll(each, load.url) for each in (plain_stack, stack)]
        nap = workload.wait_step("nap", [], [], {"for": 86_400_000})
        yearly = {"id": "yearly", "cron": "0 0 29 2 *", "flow": {"goals": ["nap"]}}

        def fill(n: int) -> None:
            api = _create(stack, f"team-{n}")
            api.register(step("note", f"{load.url}/other", [], []), nap, schedules=[yearly])
            api.start("note")
            api.start("nap")

        with ThreadPoolExecutor(4) as pool:
            load.serve_while(lambda: list(pool.map(fill, range(_IDLE))))
        _create(stack, "busy")
        inside = workload.on_argyll(stack, load.url, "/ns/busy")
        for target in (targets := [*targets, inside]):
            workload.run(load, target, _WARM_UP_SECONDS)
        paces = [[workload.pace(load, each, seconds / 4) for each in targets] for _ in range(4 * rounds)]
        for column, name in enumerate(("`default`", "another namespace"), 1):
            share = spread([each[column].rate / each[0].rate for each in paces], 2)
            cpu = spread([each[column].cpu_ms / each[0].cpu_ms for each in paces], 2)
            print(f"| Share of the plain rate in {name}, beside {_IDLE:,} idle ones | {share} |")
            print(f"| Its CPU for a Flow, times the plain | {cpu} |")
        stacks = (plain_stack, stack)
        resting = ", ".join(f"{_resting_share(each):.1f}" for each in stacks)
        memory = ", ".join(f"{workload.megabytes(each, 'web', 'worker'):.0f}" for each in stacks)
        print(f"| Percent of a core at rest, without them and with them | {resting} |")
        print(f"| MB of web and the worker, likewise | {memory} |")


def backlog(load: Load, path: str, what: str) -> None:
    """It gathers while the worker is frozen, so the first quick Flow's hint is behind all of its own."""
    with Stack() as stack:
        busy, quick = _create(stack, "busy"), _create(stack, "quick")
        busy.register(*(step(f"s{n}", f"{load.url}{path}", ["order"], []) for n in range(_STEPS)))
        quick.register(step("s0", f"{load.url}/other", [], []))

        def body(order: int) -> dict:
            return {"goals": [f"s{order % _STEPS}"], "inputs": {"order": order}}

        def quick_ms() -> list[float]:
            stack.thaw("worker")
            until(lambda: load.calls > calls)
            times = []
            while len(times) < _QUICK_FLOWS and load.calls - calls - len(times) < _BACKLOG * 0.9:
                began = time.monotonic()
                assert (
                    quick.post("/engine/flows?wait=20000", {"goals": ["s0"]}).json()["status"] == "completed"
                )
                times.append((time.monotonic() - began) * 1000)
            return times

        stack.freeze("worker")
        load.start(stack.port, "/ns/busy/engine/flows", body, _BACKLOG)
        calls = load.calls
        first, *later = load.serve_while(quick_ms)
        figure = f"{first:.0f} for the first, then {spread(later, 0)}" if later else f"{first:.0f}"
        print(f"| Ms for a quick Flow, beside a backlog whose service {what} | {figure} |")


def migration() -> None:
    with Stack(None) as stack:
        Dump(2).restore(stack.database_url)
        with psycopg.connect(stack.database_url, autocommit=True) as connection:
            connection.execute(_COPY_A_FLOW)
            connection.execute("VACUUM ANALYZE")
            connection.execute("CHECKPOINT")
            [(size,)] = connection.execute("SELECT pg_database_size(current_database()) / 1000000")
        began = time.monotonic()
        migrate(stack.database_url)
        took = time.monotonic() - began
        print(f"| Seconds to migrate {_OLD_FLOWS:,} Flows of 0.2, in {size} MB | {took:.1f} |")


def main(load: Load, rounds: int, seconds: float) -> None:
    print("| Measure | Figure |")
    print("| --- | --- |")
    idle(load, rounds, seconds)
    backlog(load, "/other", "answers at once")
    backlog(load, "/hang", "hangs")
    migration()
