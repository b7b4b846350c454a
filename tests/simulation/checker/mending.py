"""The promises about replanning, settling by hand, and a cancel without an undo."""

from itertools import pairwise
from math import inf

from tests.simulation.checker.deadlines import time_of
from tests.simulation.checker.history import steps_of
from tests.simulation.checker.ledgers import audits_of

_WAITS = {"retry", "follow", "timer", "signal", "callback"}
_HOLDS = {"paused", "health", "slot", "rate", "runner"}


def _begun_before_a_replan(history):
    """Each such Step's Run, its definition before, and its definition after, if it has one."""
    for run in history.flows.values():
        for (_, old), (tick, new) in pairwise(run.planned):
            for id, step in old.steps.items():
                if (start := run.first("step_started", id)) and start.tick < tick:
                    yield run, step, new.steps.get(id)


def a_replan_repeats_no_work(history):
    """Not in the same Step, nor in one that has taken its place under another id."""
    for run, old, new in _begun_before_a_replan(history):
        if not new or new.json["attributes"] != old.json["attributes"]:
            yield f"{run.id} lost {old.id}, or the Attributes that it had begun with"
    renamed = history.record["renamed"]
    for run, step in steps_of(history):
        same = [id for id in run.plan.steps if renamed.get(id, id) == renamed.get(step.id, step.id)]
        for id in same if run.has_effects(step) and len(same) > 1 else ():
            for first in run.tokens("work_started", id) if id != step.id else ():
                for second in history.done.keys() & run.tokens("work_started", step.id):
                    began = history.done_by[second][0]
                    if history.done_by.get(first, [inf])[0] < began < history.undone.get(first, inf):
                        yield f"{run.id} did the work of {id} again, as {step.id}"


def a_replan_loses_no_undo(history):
    seen_to = history.tokens("comp_started", resolved=("undone", "stands")) | history.kept | history.waived
    seen_to |= history.undos_settled()
    for run, old, _ in _begun_before_a_replan(history):
        for token in run.successes(old.id) if old.is_compensated and run.must_undo(old.id) else ():
            if token not in seen_to:
                yield f"{run.id} was replanned, and the work of {token} was never undone"


def a_refund_goes_to_whoever_took_the_payment_unless_it_is_forced(history):
    """Also in a retry, and when a person asks for it."""
    called_at, done_at = {}, history.record["ledger"]["done_at"]
    for call in (each for each in history.entries if each.type == "call" and not each.data["follow"]):
        token, address = call.data["token"], call.data["address"]
        if call.data["action"] == "invoke":
            called_at[token] = address
        elif address != (taker := done_at.get(token) or called_at[token]) and not _was_forced(history, call):
            yield f"{call.flow} sent the undo of {token} to {address}, and {taker} had the work"


def _was_forced(history, call):
    line, run = set(), history.flows[call.flow.partition(":")[0]]
    while run:
        line.add(run.id)
        run = run.retry_of
    return call.data["token"] in history.record["forced"] or any(
        each["flow_id"] in line and call.data["step_id"] in each["force"] and each["tick"] <= call.tick
        for each in history.requests("replan")
        if not each["dry_run"]
    )


def a_refusal_or_a_dry_run_changes_nothing(history):
    for each in history.record["requests"]:
        if ("refusal" in each or each.get("dry_run")) and (each["commits"] or each["until"] > each["tick"]):
            yield f"{each['flow_id']} was changed by {each['type']}: {each.get('refusal', 'a dry run')}"


def a_replan_does_what_its_dry_run_said_and_is_safe_to_repeat(history):
    for first, second in pairwise(each for each in history.record["requests"] if each["type"] == "replan"):
        # A Flow whose time has run out learns of that in its next transition, which this may be.
        if not second["is_repeat"] or time_of(history.flows[second["flow_id"]], "timeout") <= second["now"]:
            continue
        caused = history.entries[second["tick"] : second["until"]]
        if any(each.type == "flow_started" for each in caused):
            continue  # a Flow that had yet to begin did so first, and so was no longer the one that was tried
        if first["dry_run"] or "refusal" in first:
            if any(first.get(each) != second.get(each) for each in ("answer", "refusal")):
                yield f"{first['flow_id']} was told {first}, and then {second}"
        elif second["commits"] and second["until"] > first["until"] and _only_replanned(history, first):
            yield f"{first['flow_id']} was changed again by the same request: {second}"


def _only_replanned(history, request):
    """If the request also set work going, the next one meets another Flow."""
    return all(each.type == "flow_replanned" for each in history.entries[request["tick"] : request["until"]])


def a_replan_gives_todays_definition_to_each_step_that_has_not_begun(history):
    for request in (each for each in history.requests("replan") if not each["dry_run"]):
        run, tick = history.flows[request["flow_id"]], request["tick"]
        today = {id: step for at, id, step in history.record["versions"][: request["versions"]]}
        has_outcome = any(
            each.tick < request["until"] for each in run.all("flow_failed") + run.all("flow_completed")
        )
        old, new = run.at(tick - 1).plan.steps, run.at(request["until"] - 1).plan.steps
        said = {how: {id for id in ids if "/" not in id} for how, ids in request["answer"].items()}
        stay = {
            id for id in said["removed"] & new.keys() if run.by_step[id] or run.retry_of
        }  # they have begun
        if (said["added"], said["removed"] - stay) != (new.keys() - old.keys(), old.keys() - new.keys()):
            yield f"{run.id} went from {sorted(old)} to {sorted(new)}, and the answer was {said}"
        if has_outcome or run.retry_of or run.live_goals(tick) != run.plan.goals:
            continue  # it may have no more use for a Step, or have that one's work from an earlier Flow
        for id, step in new.items():
            has_begun = any(each.tick < tick for each in run.by_step[id])
            if not has_begun and step.json != today.get(id):
                yield f"{run.id} was replanned, and does not have today's {id}"


def only_work_that_waits_is_settled_and_only_by_those_who_may(history):
    for request in history.requests("settle"):
        run, token = history.flows[request["flow_id"]], request["token"]
        kinds = {each["kind"] for each in request["item"].get("waiting_for", ())}
        if not kinds & (_WAITS | _HOLDS):
            yield f"{run.id} let {token} be settled while it waited for {kinds}"
        name, role, groups = request["caller"]
        assignee = (run.plan.steps[request["step_id"]].wait or {}).get("assignee")
        if assignee and not (role == "admin" or assignee in (name, *groups)):
            yield f"{run.id} let {name} settle {token}, which is for {assignee}"


def work_that_is_settled_ends_as_the_person_said(history):
    for request in (each for each in history.requests("settle") if each["action"] != "now"):
        end = "succeeded" if request["action"] == "complete" else "failed"
        wanted = (
            f"{'comp' if request['compensation'] else 'work'}_{end}",
            request["token"],
            request["caller"][0],
        )
        caused = history.entries[request["tick"] : request["until"]]
        if wanted not in ((each.type, each.data.get("token"), each.data.get("actor")) for each in caused):
            yield f"{request['flow_id']} has no event {wanted}"


def no_undo_begins_once_it_has_been_waived(history):
    """A child may still fail by itself before it hears of the cancel, but never because of it."""
    for request in history.requests("cancel"):
        root = history.flows[request["flow_id"]]
        if not root.first("undo_waived"):
            yield f"{root.id} accepted a cancel without an undo, and did not record it"
        for run in (root, *root.all_descendants()):
            heard = run.first("undo_waived") or _failure_by_waiver(history, run, request["tick"])
            for step in run.plan.steps.values() if heard else ():
                starts = run.all("comp_started", step.id) if step.is_compensated else ()
                begun = {each.data["token"] for each in starts if each < heard}
                asked = {each.data["token"] for each in run.resolved(step.id, "undo")}
                for token in sorted({each.data["token"] for each in starts} - begun - asked):
                    if not _is_retrys_to_undo(run, step, token):
                        yield f"{run.id} began to undo {token} after a cancel without an undo"


def _failure_by_waiver(history, run, tick):
    failure = run.first("flow_failed")
    others = [id for id in history.record["cancelled"] if ":" in id and f"{run.id}:".startswith(f"{id}:")]
    is_by_it = failure and failure.tick >= tick and failure.data["code"] == "cancelled" and not others
    return failure if is_by_it and not failure.data["error"].startswith("step") else None


def _is_retrys_to_undo(run, step, token):
    """Its success came only after a retry had done the work anew, or an earlier Flow had begun to undo it."""
    late = [each for each in run.all("work_succeeded_late", step.id) if each.data["token"] == token]
    root = run
    while root.parent:
        root = root.parent[0]
    if late and (retried := root.first("flow_retried")) and retried < late[0]:
        return True
    return bool(run.retry_of) and token in run.retry_of.tokens("comp_started", step.id)


def work_in_doubt_is_listed_when_the_undo_is_waived(history):
    heard = history.tokens("work_succeeded", "work_succeeded_late")
    for audit in audits_of(history):
        last = history.flows[audit.roots[0]["id"]]
        untold = audit.standing - audit.listed - audit.accepted - heard
        for run in (last, *last.all_descendants()) if last.first("undo_waived") else ():
            for step in filter(run.has_effects, run.plan.steps.values()):
                for token in sorted(untold.intersection(run.tokens("work_started", step.id))):
                    yield f"{run.id} may have done {token}, and nobody is told"


PROMISES = [
    a_replan_repeats_no_work,
    a_replan_loses_no_undo,
    a_refund_goes_to_whoever_took_the_payment_unless_it_is_forced,
    a_refusal_or_a_dry_run_changes_nothing,
    a_replan_does_what_its_dry_run_said_and_is_safe_to_repeat,
    a_replan_gives_todays_definition_to_each_step_that_has_not_begun,
    only_work_that_waits_is_settled_and_only_by_those_who_may,
    work_that_is_settled_ends_as_the_person_said,
    no_undo_begins_once_it_has_been_waived,
    work_in_doubt_is_listed_when_the_undo_is_waived,
]
