"""The promises about what happens, how often and in what order. Each yields the ways in which it broke."""

from collections import Counter, defaultdict
from itertools import chain, pairwise

from argyll.model.steps import Handling
from tests.simulation.history import can_be_undone

_ATTEMPT_ENDS = {
    *("work_succeeded", "work_failed", "work_not_completed"),
    *("comp_succeeded", "comp_failed", "comp_retry_scheduled", "given_back"),
}


def steps_of(history):
    return ((run, step) for run in history.flows.values() for step in run.plan.steps.values())


def every_flow_deactivates_once_and_leaves_nothing(history):
    if history.leftovers:
        yield f"left behind: {history.leftovers[:3]}"
    for run in history.flows.values():
        outcomes = run.all("flow_completed") + run.all("flow_failed")
        if (len(outcomes), len(ends := run.all("flow_deactivated"))) != (1, 1):
            yield f"{run.id} has {len(outcomes)} outcomes and deactivated {len(ends)} times"
        elif run.parent and any(end.tick < ends[0].tick for end in run.parent[0].all("flow_deactivated")):
            yield f"{run.id} deactivated after its parent"


def the_outcome_follows_from_the_goals(history):
    for run in history.flows.values():
        failure = run.first("flow_failed")
        cancelled = failure and failure.data["error"].startswith("cancelled")
        if not cancelled and bool(failure) != (run.winning_goals is None):
            yield f"{run.id} has the wrong outcome"


def a_step_starts_at_most_once_and_ends_once(history):
    for run, step in steps_of(history):
        if len(run.all("step_started", step.id)) > 1 or len(run.ends(step.id)) != 1:
            yield f"{run.id} {step.id} did not start and end once"


def an_item_settles_once(history):
    for run, step in steps_of(history):
        settled = Counter(run.tokens("work_succeeded", step.id) + run.tokens("work_failed", step.id))
        late = Counter(run.tokens("work_succeeded_late", step.id))
        undone = Counter(run.tokens("comp_succeeded", step.id) + run.tokens("comp_failed", step.id))
        if any(count > 1 for counts in (settled, late, undone) for count in counts.values()):
            yield f"{run.id} {step.id} settled an item twice"
        if not settled.keys() >= set(run.tokens("work_started", step.id)):
            yield f"{run.id} {step.id} never settled an item"
        if not undone.keys() >= set(run.tokens("comp_started", step.id)):
            yield f"{run.id} {step.id} never ended a compensation"


def nothing_is_invoked_after_a_failure(history):
    for run, step in steps_of(history):
        failures = run.all("flow_failed") + run.all("step_failed", step.id)
        begun = run.all("step_started", step.id) + run.all("work_started", step.id)
        if failures and begun and max(begun).tick > min(failures).tick:
            yield f"{run.id} {step.id} was invoked after a failure"
        if len(run.calls(step.id, "invoke")) > len(run.all("work_started", step.id)):
            yield f"{run.id} {step.id} made a call that it did not record"


def retries_are_bounded(history):
    for run, step in steps_of(history):
        allowed = step.work.max_retries
        for action in ("invoke", "compensate") if allowed is not None and allowed >= 0 else ():
            made = Counter(call.data["token"] for call in run.calls(step.id, action) if call.data["kept"])
            if made and max(made.values()) > allowed + 1:
                yield f"{run.id} {step.id} made too many {action} calls"


def caps_and_parallelism_hold(history):
    under_way = defaultdict(dict)  # by Step: the kind of each Flow's and token's attempt
    for entry, following in pairwise(history.entries):
        if entry.type in _ATTEMPT_ENDS:
            under_way[entry.data["step_id"]].pop((entry.flow, entry.data["token"]), None)
        elif entry.type in ("work_started", "comp_started"):
            step = history.flows[entry.flow].plan.steps[entry.data["step_id"]]
            attempts, key = under_way[step.id], (entry.flow, entry.data["token"])
            if key in attempts:
                yield f"{entry.flow} {step.id} sent an attempt again while it was under way"
            attempts[key] = entry.type
            alike = [flow for (flow, _), type in attempts.items() if type == entry.type]
            if alike.count(entry.flow) > step.work.parallelism:
                yield f"{entry.flow} {step.id} went past its parallelism"
            is_call = entry.type == "work_started" and not step.script and following.type != "work_succeeded"
            if is_call and len(alike) > (step.work.max_concurrency or len(alike)):
                yield f"{step.id} went past its max_concurrency"


def what_must_be_undone_is_undone_and_nothing_else(history):
    owed, standing, undone_by = set(), set(), defaultdict(set)
    for run, step in steps_of(history):
        if step.handling is Handling.COMPENSATED:
            owed.update(history.told.intersection(run.tokens("work_started", step.id)))
            if not run.must_undo(step.id):
                standing.update(run.tokens("work_succeeded", step.id))
        for call in run.calls(step.id, "compensate"):
            # A claim that is given back only after its deadline has been spent, as by a dead worker.
            if call.data["kept"] or call.data["token"] in run.tokens("comp_failed", step.id):
                undone_by[call.data["token"]].add(run.id)
    for token in sorted(owed - standing - undone_by.keys()):
        yield f"the work of {token} was never undone"
    for token, flows in undone_by.items():
        if token not in owed - standing or len(flows) > 1:
            yield f"the work of {token} was wrongly undone, by {sorted(flows)}"


def work_is_undone_in_reverse_order(history):
    late = {each.data["token"] for each in history.entries if each.type == "work_succeeded_late"}
    for run, step in steps_of(history):
        undoing, failure = run.first("comp_started", step.id), run.first("step_failed", step.id)
        # A Step that fails by itself is undone at once, when nothing downstream need be.
        if not undoing or (failure and not any(each < failure for each in run.all("flow_failed"))):
            continue
        for later, upstream in run.upstream.items():
            if step.id in upstream and can_be_undone(run.plan, later):
                inside = [each for child in run.descendants(later) for each in child.by_step.values()]
                work = [each for each in chain(run.by_step[later], *inside) if each.type != "given_back"]
                if any(each > undoing and each.data.get("token") not in {None, *late} for each in work):
                    yield f"{run.id} undid {step.id} before it was through with {later}"


def a_retry_keeps_the_tokens_of_unanswered_work(history):
    for run, step in steps_of(history):
        failed = set(run.tokens("work_failed", step.id)) if run.retries else set()
        for token in sorted(failed & _out_of_retries(run, step)):
            if token in history.told and step.handling is Handling.COMPENSATED:
                continue  # it may have been undone, and then it is new work
            sent = next(_sent(call) for call in run.calls(step.id, "invoke") if call.data["token"] == token)
            if _retries_replace(run, step, token, sent):
                yield f"a retry of {run.id} gave {step.id} a new token in place of {token}"


def _retries_replace(run, step, token, sent):
    """A root's tokens go to its first retry, and a child's to whichever asks first."""

    def replaces(retry):
        if any(each.data.get("token") == token for each in retry.by_step[step.id]):
            return False
        tretries = {call.data["token"] for call in retry.calls(step.id, "invoke") if _sent(call) == sent}
        return tretries - _tokens_before(retry, step) or _retries_replace(retry, step, token, sent)

    return bool(run.retries) and all(map(replaces, run.retries if run.parent else run.retries[:1]))


def _out_of_retries(run, step):
    pairs = pairwise(run.by_step[step.id])
    return {a.data["token"] for a, b in pairs if (a.type, b.type) == ("work_not_completed", "work_failed")}


def _tokens_before(run, step):
    earlier = run.retry_of
    return set(earlier.tokens("work_failed", step.id)) | _tokens_before(earlier, step) if earlier else set()


def _sent(call):
    return {name: value for name, value in call.data["body"].items() if name != "token"}


def a_retry_carries_over_what_stands_and_nothing_else(history):
    for run, step in steps_of(history):
        if not run.retry_of or not run.first("step_started", step.id):
            continue
        earlier = run.retry_of
        if step.id in run.carried:
            if _is_out_of_date(run):
                yield f"{run.id} carried over {step.id}, though what its parent gave it is new"
            while earlier and not earlier.first("step_started", step.id):
                earlier = earlier.retry_of
            done = earlier and earlier.first("step_completed", step.id)
            if not done or earlier.all("comp_succeeded", step.id) or run.all("work_started", step.id):
                yield f"{run.id} carried over {step.id}, which did not stand"
            elif done.data["outputs"] != run.first("step_completed", step.id).data["outputs"]:
                yield f"{run.id} carried over {step.id} with other outputs"
        elif earlier.first("step_completed", step.id):
            undone = earlier.all("comp_started", step.id)
            if not undone and _nothing_upstream_changed(run, step.id):
                yield f"{run.id} ran {step.id} again"


def _is_out_of_date(run):
    if not run.parent:
        return False
    parent, step_id, _ = run.parent
    start = parent.first("step_started", step_id)
    providers = {id for name in parent.plan.steps[step_id].collected for id in parent.providers(name)}
    ran = any(each < start for id in providers - parent.carried for each in parent.all("step_started", id))
    return ran or run.init != run.retry_of.init or _is_out_of_date(parent)


def _nothing_upstream_changed(run, step_id):
    """In this Flow, or in those above it."""
    upstream, earlier = run.upstream[step_id], run.retry_of
    undone = any(earlier.all("comp_started", each) for each in upstream)
    if undone or any(run.all("step_started", each) for each in upstream - run.carried):
        return False
    if not run.parent:
        return True
    parent, outer, _ = run.parent
    is_next = earlier.parent[0] is parent.retry_of
    return is_next and run.init == earlier.init and _nothing_upstream_changed(parent, outer)


def a_retry_reaches_into_children(history):
    for run, step in steps_of(history):
        children = run.children[step.id]
        taken = [child.retry_of for child in children if child.retry_of]
        if len(set(taken)) < len(taken):
            yield f"two children of {run.id} {step.id} took over from the same one"
        passed_over, earlier = [], run.retry_of
        while earlier and len(earlier.retries) == 1:
            passed_over += [child for child in earlier.children[step.id] if not child.retries]
            earlier = earlier.retry_of
        for child in children:
            missed = any(old.init == child.init or not step.for_each for old in passed_over)
            if missed and not child.retry_of and not _has_idle_twin(run, step, child):
                yield f"{child.id} did not take over from the child before it"


def _has_idle_twin(run, step, child):
    """Of two items with the same elements, the one that was to take over may never have started."""
    elements = dict(run.elements[step.id])
    idle = elements.keys() - {each.parent[2] for each in run.children[step.id]}
    return any(elements[token] == elements[child.parent[2]] for token in idle)


PROMISES = [
    every_flow_deactivates_once_and_leaves_nothing,
    a_step_starts_at_most_once_and_ends_once,
    the_outcome_follows_from_the_goals,
    an_item_settles_once,
    nothing_is_invoked_after_a_failure,
    retries_are_bounded,
    caps_and_parallelism_hold,
    what_must_be_undone_is_undone_and_nothing_else,
    work_is_undone_in_reverse_order,
    a_retry_keeps_the_tokens_of_unanswered_work,
    a_retry_carries_over_what_stands_and_nothing_else,
    a_retry_reaches_into_children,
]
