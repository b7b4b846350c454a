"""A Trigger that pages someone about each event of a watched order, and the promise about it."""

from collections import Counter

from tests.soak.orders import WATCHED
from tests.soak.shop import PATIENT
from tests.soak.troubles import TIMEOUT_MS

_TYPES = ["flow_completed", "flow_failed", "attention_needed"]
# The Flow that pages has the tag too, and must still fire nothing.
_SCRIPT = f'{{start: {{goals: ["page"], tags: ["{WATCHED}"], inputs: {{about: flow_id, why: type}}}}}}'


def register(api, service):
    trigger = {
        "id": "tell",
        "events": {"types": _TYPES, "tags": [WATCHED]},
        "script": {"language": "argyll", "script": _SCRIPT},
    }
    page = service.step("page", needs=["about", "why"], timeout=TIMEOUT_MS, work_config=PATIENT)
    api.register(page, triggers=[trigger])


def pages_owed(seen):
    """One for each such event of a root Flow: the Flow's id, and the event's type."""
    flow_ids = seen.line if seen.order.watched else ()
    return [(id, type) for id in flow_ids for type in _TYPES for _ in seen.events_of(id, type)]


def each_event_fires_its_trigger_once(owed, calls):
    """A call may be repeated, so the Flows that made them are counted."""
    fired = Counter({call.flow_id: (call.json["about"], call.json["why"]) for call in calls}.values())
    owed = Counter(owed)
    for flow_id, type in owed | fired:
        if (times := fired[flow_id, type]) != (events := owed[flow_id, type]):
            yield f"{events} {type} events of {flow_id} fired their Trigger {times} times"
