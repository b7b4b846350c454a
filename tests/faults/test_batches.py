"""A batch outlives its workers."""

from argyll.sdk import Client
from tests.faults.sagas import PATIENCE
from tests.support import problem, until


def test_a_worker_that_is_killed_as_it_retries_a_flow_costs_no_second_retry(stack, api, service, proxy):
    """The retries fail at once, so a second one would be accepted."""
    api.register(service.step("ship", problem(422)))
    tagged = {"tags": [tag := api.unique("night")]}
    ids = [api.run("ship", tagged)["id"] for _ in range(8)]
    with Client(stack.url) as client:
        trap = proxy.lose("answer", f"flow/{ids[4]}", then=lambda: stack.kill("worker"))  # its audit entry
        batch_id = client.batches.start("retry", tags=tag, rate=50)
        assert trap.sprung.wait(PATIENCE)
        until(lambda: not stack.processes["worker"].pid, PATIENCE)
        assert (len(list(client.flows(tags=tag, retried=True))), client.batches.get(batch_id).done) == (5, 4)

        stack.start("worker")
        batch = client.batches.wait(batch_id, timeout=PATIENCE)

        assert (batch.status, batch.done, batch.refused, batch.outcomes.failed) == ("finished", 8, 0, 8)
        assert len(list(client.flows(tags=tag))) == 16
        assert [each.id for each in client.flows(batch=batch_id)] == ids[::-1]
