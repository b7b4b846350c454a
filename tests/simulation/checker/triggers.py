"""The promise about Triggers."""

from collections import Counter


def each_event_fires_its_triggers_once(history):
    """One Trigger sends a signal whose key names the event, and the other always fails."""
    if not (causes := history.record["events_watched"]):
        return
    keys = Counter(history.record["keys_signalled"])
    for run in history.flows.values():
        types = Counter(entry.type for entries in run.by_step.values() for entry in entries)
        events = {cause: 0 if run.parent else types[cause] for cause in causes}
        for cause, count in events.items():
            if (fired := keys[f"{run.id} {cause}"]) != count:
                yield f"{count} {cause} events of {run.id} fired their Trigger {fired} times"
        if (failed := types["trigger_failed"]) != sum(events.values()):
            yield f"{run.id} has {failed} trigger_failed events for {sum(events.values())} refusals"


PROMISES = [each_event_fires_its_triggers_once]
