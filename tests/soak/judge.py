"""Finds broken promises in the ledger, the calls, the Feeds and the events. Each check yields them."""

from collections import Counter, defaultdict
from itertools import combinations, pairwise

from tests.soak.ledger import text
from tests.soak.orders import root_id
from tests.soak.shop import LABEL_CAP, inputs_of
from tests.soak.troubles import TIMEOUT_MS

_STAGES = ("quote", "reserve", "pay", "box", "label", "ship")
_COMPENSATED = ("reserve", "pay", "box")
_ONCE = {
    *("flow_started", "flow_completed", "flow_failed", "flow_deactivated", "flow_retried"),
    *("step_started", "step_completed", "work_succeeded", "work_succeeded_late", "comp_succeeded"),
}


def work_stands_as_the_flow_says_or_is_undone_or_listed(seen):
    standing = {token for token, work in seen.work.items() if work.stands and work.step in _COMPENSATED}
    kept, last = set(), seen.line[-1]
    if seen.states[last]["status"] == "completed":
        kept = {
            token
            for _, step, token, item in seen.items(last)
            if step in _COMPENSATED and item["status"] == "succeeded"
        }
    for token in kept - standing:
        yield f"{last} completed with the work of {token}, which does not stand"
    for token in standing - kept - {entry["token"] for entry in seen.entries} - seen.accepted.keys():
        yield f"the {seen.work[token].step} of {token} stands, and nobody is told"
    for flow_id, _, token, item in seen.items():
        if item["status"] == "compensated" and token in standing:
            yield f"{flow_id} says that {token} was undone, but it stands"
    for audit in seen.audits:
        for token in audit.unexplained - audit.listed:
            yield f"the work of {token} stood when {audit.flow_id} had deactivated, and was not listed"


def nothing_stands_twice_in_a_line_of_retries(seen):
    for one, other in combinations(seen.work.values(), 2):
        overlap = max(one.done_at, other.done_at) < min(one.undone_at, other.undone_at)
        if overlap and (one.step, one.inputs) == (other.step, other.inputs):
            yield f"{one.step} stood twice for {one.inputs}"
    if strays := {call.flow_id for call in seen.calls} - seen.states.keys():
        yield f"{sorted(strays)} did work, and are not in its line"
    for earlier, later in pairwise(seen.states[flow_id] for flow_id in seen.line):
        if earlier["status"] != "failed" or "deactivated_at" not in earlier:
            yield f"{later['id']} retries a Flow that had not failed and deactivated"


def nothing_is_refunded_that_was_delivered(seen):
    """Only a person may undo what a parcel was sent for."""
    asked = {each["data"]["token"] for id in seen.events for each in seen.events_of(id, "attention_resolved")}
    for parcel in (work for work in seen.work.values() if work.step == "ship" and work.stands):
        for flow_id, step, token, item in seen.items(parcel.flow_id):
            was_used = item.get("carried_over") or seen.events_of(flow_id, "work_succeeded", token=token)
            if step in _COMPENSATED and was_used and token not in asked:
                work = seen.work.get(token)
                if work and not (work.stands or work.undone_by_hand):
                    yield f"the {step} of {token} was undone, though {parcel.flow_id} sent its parcel"


def no_key_takes_effect_twice(seen):
    for token, work in seen.work.items():
        if work.repeats:
            yield f"{token} was sent to {work.step} after its provider had forgotten it"


def an_order_that_goes_as_intended_lists_nothing(seen):
    if seen.states[seen.order.id]["status"] == "completed" and seen.events_of(
        seen.order.id, "attention_needed"
    ):
        yield f"{seen.order.id} listed work, though it completed"


def only_what_the_engine_could_not_undo_is_listed(seen):
    for entry in seen.entries:
        ran_out = any(
            seen.events_of(id, "comp_failed", token=entry["token"], code="gave_up") for id in seen.events
        )
        has_cause = entry["token"] in seen.undo_refused or (entry["step_id"] == "box" and ran_out)
        has_cause = has_cause or _was_abandoned_while_followed(seen, entry)
        if entry["kind"] == "kept" and not any(
            seen.events_of(id, "work_started", step_id="ship") for id in seen.line
        ):
            yield f"{entry['token']} is listed as kept, though no parcel can have left"
        if entry["kind"] == "not_undone" and not has_cause:
            yield f"{entry['token']} is listed as not undone, though no compensation was refused: {entry}"
        if entry["kind"] == "in_doubt" and entry["step_id"] == "pay":
            yield f"the payment {entry['token']} was left in doubt"


def _was_abandoned_while_followed(seen, entry):
    """`abandon` ends the wait for a refund that is pending, so a person must find out how that ended."""
    id, token = entry["flow_id"], entry["token"]
    return (
        (seen.order.abandon and seen.order.cancelled)
        and seen.events_of(id, "comp_follow_scheduled", token=token)
        and seen.events_of(id, "comp_failed", token=token, code="stopped")
    )


def the_outcome_has_a_cause(seen):
    order = seen.order
    for flow_id in seen.line:
        state, cancelled = seen.states[flow_id], order.cancelled and flow_id == order.id
        if state["status"] != "completed":
            # Only the keys of boxes have so short a life that their retries can run out.
            children = (id for id in seen.events if id.startswith(f"{flow_id}:"))
            ran_out = any(seen.events_of(id, "work_failed", step_id="box", code="gave_up") for id in children)
            if not (cancelled or ran_out) and flow_id not in seen.may_fail:
                yield f"{flow_id} is {state['status']} with no cause: {state.get('error')}"
            continue
        if cancelled:
            yield f"{flow_id} completed, though it was cancelled"
        standing = {(work.step, work.inputs) for work in seen.work.values() if work.stands}
        for step in (*_COMPENSATED, "ship"):
            if any((step, text(inputs)) not in standing for inputs in inputs_of(order)[step]):
                yield f"{flow_id} completed without all the work of {step}"


def each_item_is_sent_under_one_token_with_its_own_inputs(seen):
    for flow_id, by_path in _calls_by_root(seen).items():
        for step, inputs in inputs_of(seen.order).items():
            items = {(call.token, text(call.json)) for call in by_path[step]}
            wanted = Counter(text({"n": seen.order.n, **each}) for each in inputs)
            if Counter(body for _, body in items) - wanted:
                yield f"{step} of {flow_id} got wrong inputs, or one item under two tokens: {sorted(items)}"


def work_is_undone_in_reverse_order(seen):
    """A call to the next Step proves that the engine knew of a success. A cancel can outrun the others.

    People have kept work undone in whatever order they like.
    """
    resolved = (
        each for id in seen.events for each in seen.events_of(id, "attention_resolved", action="undo")
    )
    listed = (each for id in seen.events for each in seen.events_of(id, "attention_needed", kind="kept"))
    asked = {each["data"]["token"] for each in resolved} & {each["data"]["token"] for each in listed}
    for flow_id, by_path in _calls_by_root(seen).items():
        undone_before = []
        for step in reversed(_COMPENSATED):
            calls = reversed(by_path[f"undo/{step}"])
            undone = {call.token: call.time for call in calls if call.token not in asked}
            if undone and by_path[_STAGES[_STAGES.index(step) + 1]]:
                if min(undone.values()) < max(undone_before, default=0):
                    yield f"{step} of {flow_id} was undone before a Step downstream of it"
                undone_before += undone.values()


def nothing_is_undone_that_was_never_done_or_was_accepted(seen):
    for call in seen.calls:
        is_sure = call.path.startswith("/undo/") and call.headers["Argyll-Outcome"] != "unknown"
        if is_sure and call.token not in seen.work:
            yield f"{call.token} was undone as a success, but was never done"
    for flow_id in seen.events:
        for accepted in seen.events_of(flow_id, "attention_resolved", action="stands"):
            undos = seen.events_of(flow_id, "comp_started", token=accepted["data"]["token"])
            if undos and undos[-1]["sequence"] > accepted["sequence"]:
                yield f"{flow_id} undid work of which a person had said that it stands"


def events_have_no_gap_and_no_repeat(seen):
    for flow_id, events in seen.events.items():
        if [event["sequence"] for event in events] != list(range(len(events))):
            yield f"the events of {flow_id} have a gap or a repeat"
        counts = Counter(
            (event["type"], event["data"].get("step_id"), event["data"].get("token"))
            for event in events
            if event["type"] in _ONCE
        )
        for (type, step, token), count in counts.items():
            # Work in doubt that was undone is undone again after a late success.
            again = counts["work_succeeded_late", step, token] if type == "comp_succeeded" else 0
            if count > 1 + again:
                yield f"{type} of {step} came {count} times in {flow_id}"
        if not counts["flow_deactivated", None, None]:
            yield f"{flow_id} never deactivated"


PROMISES = [
    work_stands_as_the_flow_says_or_is_undone_or_listed,
    nothing_stands_twice_in_a_line_of_retries,
    nothing_is_refunded_that_was_delivered,
    no_key_takes_effect_twice,
    an_order_that_goes_as_intended_lists_nothing,
    only_what_the_engine_could_not_undo_is_listed,
    the_outcome_has_a_cause,
    each_item_is_sent_under_one_token_with_its_own_inputs,
    work_is_undone_in_reverse_order,
    nothing_is_undone_that_was_never_done_or_was_accepted,
    events_have_no_gap_and_no_repeat,
]


def contributions(seen):
    """By Feed. A price folds at once. The others fold once for each token that stood when a Flow ended."""
    n, stood = seen.order.n, defaultdict(set)
    for flow_id, step, token, item in seen.items():
        ended = seen.events_of(flow_id, "flow_deactivated")
        undone = seen.events_of(flow_id, "comp_succeeded", token=token)
        was_undone = ended and undone and undone[0]["sequence"] < ended[0]["sequence"]
        if seen.events_of(flow_id, "step_completed", step_id=step) and "outputs" in item and not was_undone:
            stood[step].add(token)
    return {
        "price": [n] * bool(stood["quote"]),
        "amount": [10 * n] * len(stood["pay"]),
        "weight": [10 * n + 1] * len(stood["box"]),
    }


def check_feeds(api, owed):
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


def _calls_by_root(seen):
    found = defaultdict(lambda: defaultdict(list))
    for call in seen.calls:
        found[root_id(call)][call.path.lstrip("/")].append(call)
    return found
