"""The promises about Triggers. Each Trigger names its cause in what it sends or starts."""

from collections import Counter

_ENDS = ("flow_completed", "flow_failed")


def _events(history):
    """Of root Flows, as the Triggers name them."""
    for run in history.flows.values():
        for entry in () if run.parent else (each for some in run.by_step.values() for each in some):
            if entry.type in (*_ENDS, "attention_needed", "flow_overdue"):
                yield f"{run.id} {entry.type}"


def _differences(owed, had):
    for effect in owed | had:
        if owed[effect] != had[effect]:
            yield f"{effect!r} was owed {owed[effect]} times, and happened {had[effect]} times"


def _sent_by(history, *ids):
    return Counter(key for key in history.record["keys_signalled"] if key.split()[0] in ids)


def each_event_fires_its_triggers_once(history):
    if history.record["triggers"]:
        yield from _differences(
            Counter(f"tell {each} 0" for each in _events(history)), _sent_by(history, "tell")
        )


def a_failure_takes_effect_once_whether_it_is_replayed_or_redelivered(history):
    """Someone replays until the script has been mended. It has two effects, and failed at the second."""
    if not (kept := history.record["triggers"]):
        return
    causes = [f"broken {each}" for each in _events(history)]
    causes += [f"hook {each}" for each in history.record["deliveries"]]
    owed = Counter(f"{cause} {place}" for cause in causes for place in range(2))
    yield from _differences(owed, _sent_by(history, "broken", "hook"))
    if kept["broken"] or kept["hook"]:
        yield f"failures are still kept: {kept}"


def each_row_of_an_outbox_takes_effect_once_and_goes(history):
    """Its script has two effects, and fails at the second until it is mended."""
    record = history.record
    owed = Counter(f"rows {id} {place}" for id in record["rows_written"] for place in range(2))
    yield from _differences(owed, _sent_by(history, "rows"))
    if record["rows_left"] or record["triggers"].get("rows"):
        yield f"rows are still in the outbox or among its failures: {record['rows_left']}"


def _chain(history, run):
    """A retry has the tags of the Flow that it retries."""
    for id, earlier, _ in (tag.split() for tag in run.state["tags"] if tag.startswith(("ping ", "pong "))):
        return [*_chain(history, history.flows[earlier]), id]
    return []


def a_triggered_flow_fires_each_trigger_that_is_not_in_its_chain(history):
    """A start may be refused, as when a goal is blocked, and then the Flow has been told once."""
    if "ping" not in history.record["triggers"]:
        return
    owed, had = Counter(), Counter()
    for run in (each for each in history.flows.values() if not each.parent):
        end = f"flow_{run.state['status']}"
        owed.update(f"{id} {run.id} {end}" for id in ("ping", "pong") if id not in _chain(history, run))
        failed = (each.data["trigger_id"] for each in run.all("trigger_failed"))
        had.update(f"{id} {run.id} {end}" for id in failed if id != "broken")
        if not run.retry_of:
            had.update(tag for tag in run.state["tags"] if tag.startswith(("ping ", "pong ")))
    yield from _differences(owed, had)


PROMISES = [
    each_event_fires_its_triggers_once,
    a_failure_takes_effect_once_whether_it_is_replayed_or_redelivered,
    each_row_of_an_outbox_takes_effect_once_and_goes,
    a_triggered_flow_fires_each_trigger_that_is_not_in_its_chain,
]
