"""The promises of a batch. Each is started in the name of its own id, which its events and entries have."""

from collections import Counter

_EVENTS = {
    "retry": "flow_retried",
    "cancel": "flow_failed",
    "resolve": "attention_resolved",
    "replan": "flow_replanned",
}


def _acts_of(seen, batch):
    """The id of a Flow or child, and any token, for each event by which the batch changed one."""
    for flow_id, events in seen["events"].items():
        for event in events:
            if (event["type"], event["data"].get("on_behalf_of")) == (
                _EVENTS.get(batch["action"]),
                batch["id"],
            ):
                # A parent's event also lists what changes in its children, which have events of their own.
                changed = event["data"].get("changed")
                if not changed or event["data"].get("init") or any("/" not in each for each in changed):
                    yield flow_id, event["data"].get("token")


def a_batch_acts_once_on_each_of_its_flows_and_on_no_other(seen):
    for batch in seen["batches"]:
        listed = {each["flow_id"] for each in batch["flows"]}
        for (flow_id, _), times in Counter(_acts_of(seen, batch)).items():
            if times > 1:
                yield f"{batch['id']} acted on {flow_id} {times} times"
            if flow_id.partition(":")[0] not in listed:
                yield f"{batch['id']} acted on {flow_id}, which it does not list"


def a_batch_counts_each_flow_that_it_has_changed(seen):
    """Unless a worker changed it after its lease, and then failed before it could say so."""
    for batch in seen["batches"]:
        statuses = Counter(each["status"] for each in batch["flows"])
        if (batch["done"], batch["refused"]) != (statuses["done"], statuses["refused"]):
            yield f"{batch['id']} counts {batch['done']} done and {batch['refused']} refused, of {statuses}"
        changed = {each["target"] for each in seen["audit"] if each.get("on_behalf_of") == batch["id"]}
        for flow in batch["flows"]:
            target, is_done = f"flow/{flow['flow_id']}", flow["status"] == "done"
            if target in changed and not is_done and [batch["id"], target] not in seen["unreported"]:
                yield f"{batch['id']} changed {flow['flow_id']}, and lists it as {flow}"
            # The other actions may find that there is nothing to change.
            if is_done and target not in changed and batch["action"] in ("retry", "erase"):
                yield f"{batch['id']} lists {flow['flow_id']} as done, and never changed it"


def every_batch_ends_and_leaves_no_flow_out_unless_it_is_stopped(seen):
    stopped = {each["target"] for each in seen["audit"] if each.get("note") == "stop"}
    for batch in seen["batches"]:
        if not batch.get("ended_at"):
            yield f"{batch['id']} has not ended"
        for flow in batch["flows"]:
            if flow["status"] == "pending" and f"batch/{batch['id']}" not in stopped:
                yield f"{batch['id']} has left out {flow['flow_id']}"
            if "the engine failed" in (flow.get("error") or ""):
                yield f"{batch['id']} raised for {flow['flow_id']}"


PROMISES = [
    a_batch_acts_once_on_each_of_its_flows_and_on_no_other,
    a_batch_counts_each_flow_that_it_has_changed,
    every_batch_ends_and_leaves_no_flow_out_unless_it_is_stopped,
]
