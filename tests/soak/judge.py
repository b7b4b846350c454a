"""Finds broken promises in what the services saw, in the Feeds and in the events. Each check yields them."""

import json
from collections import Counter, defaultdict

from tests.soak.shop import LABEL_CAP, TIMEOUT_MS

_STAGES = ("quote", "reserve", "pay", "box", "label", "ship")
_COMPENSATED = ("reserve", "pay", "box")
_ONCE = {
    *("flow_started", "flow_completed", "flow_failed", "flow_deactivated"),
    *("step_started", "step_completed", "work_succeeded", "work_succeeded_late", "comp_succeeded"),
}


def check_order(api, order, calls):
    by_path = defaultdict(list)
    for call in calls:
        by_path[call.path.lstrip("/")].append(call)
    status = api.read(f"/engine/flows/{order.id}/status")["status"]
    if status != ("completed" if order.stands else "failed"):
        yield f"it is {status}, with refused={order.refused} and cancelled={order.cancelled}"
    yield from _check_work(order, by_path)
    yield from _check_rollback(order, by_path)
    for flow_id in {order.id, *(call.flow_id for call in calls)}:
        yield from _check_events(api.read(f"/engine/flows/{flow_id}/events")["events"])


def check_feeds(api, orders):
    """A price folds at once. The other two come from compensated Steps, and count only if the order stood."""
    stood = [order for order in orders if order.stands]
    owed = {
        "price": [order.n for order in orders],
        "amount": [10 * order.n for order in stood],
        "weight": [10 * order.n + 1 for order in stood],
    }
    for name, values in owed.items():
        if (value := api.feed(name)) != sum(values):
            yield f"Feed {name} is {value}, not {sum(values)}"
        sequences = []
        while page := api.read(f"/engine/feeds/{name}/events", **{"from": len(sequences)})["events"]:
            sequences += [event["sequence"] for event in page]
        if sequences != list(range(len(values))):
            yield f"Feed {name} has {len(sequences)} events for {len(values)} contributions, or a gap"


def check_cap(labelling, thaws):
    """Nothing can stop a worker that froze just before a call from making it when it thaws."""
    for time, under_way in labelling:
        if under_way > LABEL_CAP and not any(0 <= time - thaw < TIMEOUT_MS / 1000 for thaw in thaws):
            yield f"{under_way} labels were under way, past the cap of {LABEL_CAP}"


def _inputs(order):
    """Of each Work Item, by Step."""
    return {
        "quote": [{"n": order.n}],
        "reserve": [{"price": order.n, "sku": sku} for sku in order.skus],
        "pay": [{"hold": [{"sku": sku, "hold": sku} for sku in order.skus]}],
        "box": [{"amount": 10 * order.n}],
        "label": [{"weight": 10 * order.n + 1}],
        "ship": [{"parcel": f"parcel-{10 * order.n + 1}"}],
    }


def _check_work(order, by_path):
    for stage, inputs in _inputs(order).items():
        items = {(call.token, _text(call.json)) for call in by_path[stage]}
        sent, wanted = Counter(body for _, body in items), Counter(map(_text, inputs))
        if sent - wanted:
            yield f"{stage} got wrong inputs, or one item under two tokens: {sorted(items)}"
        if wanted - sent and not order.cancelled:
            yield f"{stage} was never called with {list(wanted - sent)}"


def _check_rollback(order, by_path):
    """A call to the next Step proves that the engine knew of a success. A cancel can outrun the others."""
    undone_before = []
    for stage in reversed(_COMPENSATED):
        done = {call.token for call in by_path[stage]}
        undone = {call.token: call.time for call in reversed(by_path[f"undo/{stage}"])}
        known = bool(by_path[_STAGES[_STAGES.index(stage) + 1]])
        if undone.keys() - (set() if order.stands else done):
            yield f"{stage} was undone, though it stands or was never done"
        if not order.stands and (known or (stage == "pay" and order.paid)) and done - undone.keys():
            yield f"{stage} was not undone"
        if known and undone:
            if min(undone.values()) < max(undone_before, default=0):
                yield f"{stage} was undone before a Step downstream of it"
            undone_before += undone.values()


def _check_events(events):
    if [event["sequence"] for event in events] != list(range(len(events))):
        yield "its events have a gap or a repeat"
    counts = Counter(
        (event["type"], event["data"].get("step_id"), event["data"].get("token"))
        for event in events
        if event["type"] in _ONCE
    )
    yield from (
        f"{kind} of {step} came {count} times" for (kind, step, _), count in counts.items() if count > 1
    )
    if not counts["flow_deactivated", None, None]:
        yield f"{events[0]['data']['flow_id']} never deactivated"


def _text(value):
    return json.dumps(value, sort_keys=True)
