"""Telling what a change does to very many waiting Flows should be quick, and need little memory."""

import statistics
import time
from itertools import count

from benchmarks.copies import copy_flow
from benchmarks.workload import megabytes
from tests.support import Service, Stack, until

FLOWS = 100_000
PLANS = 5
_APPLIES = 41
_DAY_MS = 86_400_000

_versions = count()


def _ship(service: Service) -> dict:
    return service.step("ship", needs=["approved"], name=f"Ship {next(_versions)}")


def start_models(stack: Stack, service: Service) -> list[str]:
    """One Flow of each plan, which has been charged and waits for its approval."""
    attributes = {"charge": {"role": "required"}, "approved": {"role": "output"}}
    approval = {"id": "approval", "type": "wait", "wait": {"signal": "approval"}, "attributes": attributes}
    stack.api.register(service.step("charge", {"charge": "ch_1"}, gives=["charge"], undo={}), approval)
    models = [f"waiting{number}" for number in range(PLANS)]
    for flow_id in models:
        stack.api.post("/engine/apply", {"steps": [_ship(service)]}).raise_for_status()
        stack.api.start("ship", {"id": flow_id, "tags": ["waiting"]})
    until(lambda: stack.api.read("/engine/waits")["count"] == PLANS, what="the waits")
    return models


def multiply(stack: Stack, models: list[str]) -> None:
    """Makes FLOWS of them, which started a day ago."""
    with stack.connect(autocommit=True) as connection:
        for flow_id in models:
            copy_flow(connection, flow_id, FLOWS // PLANS - 1)
        # They stand for Flows that were there all along, so they are summed up anew.
        connection.execute("UPDATE flow_state SET created_at = created_at - %s", [_DAY_MS])
        connection.execute("DELETE FROM plan_tally")
        connection.execute("VACUUM ANALYZE")
        summed = "SELECT sum(flows) FROM plan_tally"
        until(lambda: connection.execute(summed).fetchone() == (FLOWS,), 90, "a worker to sum them up")


def _apply_ms(stack: Stack, service: Service, outdated: int) -> float:
    bundle, began = {"steps": [_ship(service)]}, time.perf_counter()
    answer = stack.api.post("/engine/apply", bundle).json()
    assert answer["outdated"] == {"ship": outdated}, answer
    return 1000 * (time.perf_counter() - began)


def _applies(stack: Stack, service: Service) -> str:
    """In turns with an engine that has only one Flow of each plan."""
    with Stack() as other:
        start_models(other, service)
        times = [
            (_apply_ms(stack, service, FLOWS), _apply_ms(other, service, PLANS)) for _ in range(_APPLIES)
        ]
    beside, without = map(statistics.median, zip(*times, strict=True))
    return f"{beside:.1f} ms, {beside / without:.2f} times the {without:.1f} ms without them"


def _page(stack: Stack) -> str:
    began = time.perf_counter()
    assert stack.api.post("/engine/flows/query", {"outdated": True}).json()["count"] == 100
    return f"{1000 * (time.perf_counter() - began):.0f} ms"


def _preview(stack: Stack) -> str:
    request = {"action": "replan", "filter": {"outdated": True}, "dry_run": True}
    memory, began = megabytes(stack, "web"), time.perf_counter()
    [group] = stack.api.post("/engine/batches", request).json()["groups"]
    assert (group["count"], group["answer"]["changed"]) == (FLOWS, ["ship"]), group
    return f"{time.perf_counter() - began:.1f} s, and web grows by {megabytes(stack, 'web') - memory:.0f} MB"


def main() -> None:
    with Stack() as stack, Service() as service:
        multiply(stack, start_models(stack, service))
        rows = {"`apply` with its counts": _applies(stack, service), "A page of `outdated`": _page(stack)}
        rows["A preview of all that are `outdated`"] = _preview(stack)
    print(f"| Beside {FLOWS:,} waiting Flows of {PLANS} plans | Measured |\n| --- | --- |")
    for name, measured in rows.items():
        print(f"| {name} | {measured} |")
