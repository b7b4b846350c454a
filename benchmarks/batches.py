"""A batch should leave other Flows their pace, and be quick to preview and to start at its largest."""

import time

from argyll.model.events import flow_key
from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import megabytes, spread, step, value, wait_step
from tests.flows.observing import once_waiting
from tests.support import Stack, until
from tests.support.definitions import script

FLOWS = 100_000
_PLANS = 5

# Starting them all would take minutes, so the row of one Flow of each plan is copied under other ids.
_COPY = """
    WITH copy AS (
        INSERT INTO flow_state
            (key, root, id, created_at, version, next_sequence, format, status, head, records)
        SELECT new_key, new_key, new_id, created_at, version, next_sequence, format, status,
               replace(head, '"' || id || '"', '"' || new_id || '"'), records
        FROM unnest(%s::text[], %s::bytea[]) AS _ (new_id, new_key)
        JOIN flow_state ON id = split_part(new_id, '.', 1)
        RETURNING id, position)
    INSERT INTO label (name, position)
    SELECT name, copy.position
    FROM copy JOIN flow_state ON flow_state.id = split_part(copy.id, '.', 1)
        JOIN label ON label.position = flow_state.position
"""


def fill_with_waiting_flows(stack: Stack, url: str) -> None:
    """Each has been charged and waits for an approval, before one of five versions of `ship`."""
    api = stack.api
    api.register(
        step("pay", f"{url}/first", ["order"], ["customer"]),
        wait_step("approve", ["order", "customer"], ["answer"], {"signal": "go", "key": "{order}"}),
    )
    for plan in range(_PLANS):
        api.register(step("ship", f"{url}/last?version={plan}", ["answer"], []))
        once_waiting(api, api.start("ship", {"id": f"plan-{plan}"}, order=plan), "approve", "signal")
    ids = [f"plan-{number % _PLANS}.{number}" for number in range(FLOWS - _PLANS)]
    with stack.connect(autocommit=True) as connection:
        connection.execute(_COPY, [ids, list(map(flow_key, ids))])
        connection.execute("VACUUM ANALYZE")


def _at_its_largest(load: Load) -> None:
    def timed(what: str, method: str, path: str, body: dict | None = None) -> dict:
        memory, began = megabytes(stack, "web"), time.monotonic()
        response = stack.api.request(method, path, body)
        seconds, growth = time.monotonic() - began, megabytes(stack, "web") - memory
        assert response.json()["matched"] == FLOWS, response.text[:300]
        print(f"{what}: {seconds:.2f} s, and web grew by {growth:.0f} MB")
        return response.json()

    with Stack() as stack:
        fill_with_waiting_flows(stack, load.url)
        stack.api.register(step("ship", f"{load.url}/last", ["answer"], []))
        request = {"id": "all", "action": "replan", "filter": {"goals": ["ship"]}, "rate": 1000}
        preview = timed(
            f"A preview of {FLOWS:,} replans", "POST", "/engine/batches", request | {"dry_run": True}
        )
        assert [each["answer"]["changed"] for each in preview["groups"]] == [["ship"]]
        timed("Starting that batch", "POST", "/engine/batches", request)
        first, began = until(lambda: stack.api.read("/engine/batches/all")["done"]), time.monotonic()
        time.sleep(3)
        last = timed("Reading it", "GET", "/engine/batches/all")["done"]
        print(f"With no limit, it replans {(last - first) / (time.monotonic() - began):.0f} Flows a second")


def _beside_the_workload(load: Load, rounds: int, seconds: float) -> None:
    """Each retry makes a call."""
    with Stack() as stack:
        api, target = stack.api, workload.on_argyll(stack, load.url)
        api.register(script("mend", "1 / 0"))
        workload.start(load, workload.starting(stack, "mend"), int(20 * rounds * (seconds + 5)))
        until(lambda: not value(stack, "SELECT count(*) FROM flow_state WHERE status = 'active'"), 120)
        api.register(step("mend", f"{load.url}/first", ["order"], []))
        workload.run(load, target, 1)
        shares, rates = [], []
        for _ in range(2 * rounds):
            without = workload.pace(load, target, seconds / 2).rate
            id = api.post("/engine/batches", {"action": "retry", "filter": {"goals": ["mend"]}}).json()[
                "batch_id"
            ]
            first, began = until(lambda id=id: api.read(f"/engine/batches/{id}")["done"]), time.monotonic()
            shares.append(workload.pace(load, target, seconds / 2).rate / without)
            batch = api.read(f"/engine/batches/{id}")
            assert batch["status"] == "running"
            rates.append((batch["done"] - first) / (time.monotonic() - began))
            api.post(f"/engine/batches/{id}/stop")
    print(f"Share of the plain rate while a batch retries Flows at its default rate: {spread(shares, 2)}")
    print(f"The batch's own rate meanwhile: {spread(rates)} Flows a second")


def main(load: Load, rounds: int, seconds: float) -> None:
    _at_its_largest(load)
    _beside_the_workload(load, rounds, seconds)
