"""Reading a Flow's state, and waiting for the moments at which a test acts."""

from tests.support import until


def statuses(flow):
    return {step: execution["status"] for step, execution in flow["executions"].items()}


def items(flow, step):
    return list(flow["executions"][step]["work_items"].values())


def item_statuses(flow, step):
    return [item["status"] for item in items(flow, step)]


def bodies(service, path):
    return [call.json for call in service.calls(path)]


def paths(service, below=""):
    return [call.path for call in service.calls(below)]


def nth_call(service, path, n=1):
    until(lambda: len(service.calls(path)) >= n, what=f"call {n} of {path}")
    return service.calls(path)[n - 1]


def once_items_are(api, flow_id, step, *wanted):
    until(
        lambda: tuple(item_statuses(api.state(flow_id), step)) == wanted,
        what=lambda: f"{wanted} in {api.state(flow_id)['executions'][step]}",
    )
    return api.state(flow_id)


def once_waiting(api, flow_id, step, kind):
    """What the Step or one of its items says when it comes to wait for that kind of thing."""

    def wait():
        execution = api.state(flow_id)["executions"][step]
        waiters = [execution, *execution["work_items"].values()]
        return next((w for each in waiters for w in each.get("waiting_for", ()) if w["kind"] == kind), None)

    return until(wait, what=lambda: f"a wait for {kind} in {api.state(flow_id)['executions'][step]}")


def held(gate, answer=None):
    """An answer that the service gives only once the gate is set."""
    return lambda call: gate.wait() and answer
