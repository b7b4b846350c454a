"""The promises about what happens, how often and in what order. Each yields the ways in which it broke."""

from collections import Counter, defaultdict
from itertools import chain, pairwise

from tests.simulation.checker.definitions import Step
from tests.simulation.checker.history import steps_of

_ATTEMPT_ENDS = {
    *("work_succeeded", "work_failed", "work_not_completed", "work_follow_scheduled"),
    *("comp_succeeded", "comp_failed", "comp_retry_scheduled", "comp_follow_scheduled", "given_back"),
}


def follows_began(run, step):
    """By token, the first entry that shows an item to be following."""
    calls = [each for each in run.calls(step.id, "invoke") if each.data["follow"]]
    entries = sorted(calls + run.all("work_follow_scheduled", step.id), reverse=True)
    return {each.data["token"]: each for each in entries}


def every_flow_deactivates_once(history):
    for run in history.flows.values():
        outcomes = run.all("flow_completed") + run.all("flow_failed")
        if (len(outcomes), len(ends := run.all("flow_deactivated"))) != (1, 1):
            yield f"{run.id} has {len(outcomes)} outcomes and deactivated {len(ends)} times"
        elif run.parent and any(end.tick < ends[0].tick for end in run.parent[0].all("flow_deactivated")):
            yield f"{run.id} deactivated after its parent"


def the_outcome_follows_from_the_goals(history):
    for run in history.flows.values():
        failure = run.first("flow_failed")
        # A Flow also has that code when all that was cancelled is one of its children.
        was_cancelled = any(f"{run.id}:".startswith(f"{id}:") for id in history.record["cancelled"])
        was_stopped = failure and (
            (was_cancelled and failure.data["code"] == "cancelled")
            or failure.data["code"] == "timed_out"  # which has promises of its own
            or _gave_up(run, failure)
            or _could_not_fall_back(history, run, failure)
        )
        if not was_stopped and bool(failure) != (run.winning_goals is None):
            yield f"{run.id} has the wrong outcome"


def _could_not_fall_back(history, run, failure):
    """Work that served only Goals that had failed needs a person, or was done and is final."""
    live = [*chain(*run.live_goals(failure.tick))]
    given_up = [id for id in run.plan.steps if not run.serves(id, live)]
    tokens = {token for id in given_up for token in _tokens_within(run, id)}
    final = {token for id in given_up if _may_be_final(run, id) for token in _tokens_within(run, id)}
    is_delivered = not final.isdisjoint(history.tokens("work_succeeded", "work_succeeded_late"))
    # A callback may end a child's doubt while the word to list it is still on its way.
    gave_up = {
        each.data["token"]
        for each in history.entries[: failure.tick]
        if each.type == "work_failed" and each.flow != run.id and each.data["code"] != "refused"
    }
    refusals = history.record["refusals"]
    refused_first = {token for tick, token in refusals if tick <= failure.tick}
    ended = gave_up.intersection(token for _, token in refusals) - refused_first
    return is_delivered or not tokens.isdisjoint(history.listed("in_doubt", "kept", "not_undone") | ended)


def _tokens_within(run, step_id):
    """Those of the Step's items and of the items in its children, here and in the Flows before."""
    if step_id in run.plan.steps:
        yield from run.items(step_id)
        for child in run.descendants(step_id):
            yield from chain(*map(child.items, child.plan.steps))
    if run.retry_of:
        yield from _tokens_within(run.retry_of, step_id)


def _gave_up(run, failure):
    """A child with waits in it fails with its first Step that does, once its parent has no use for it."""
    has_waits = any(step.wait for id in run.plan.steps for step in run.plan.within(id))
    has_cause = any(each < failure for id in run.plan.steps for each in run.all("step_failed", id))
    return has_waits and has_cause and not run.is_wanted(failure.tick)


def a_step_starts_at_most_once_and_ends_once(history):
    for run, step in steps_of(history):
        if len(run.all("step_started", step.id)) > 1 or len(run.ends(step.id)) != 1:
            yield f"{run.id} {step.id} did not start and end once"


def an_item_settles_once(history):
    for run, step in steps_of(history):
        settled = Counter(run.tokens("work_succeeded", step.id) + run.tokens("work_failed", step.id))
        late = Counter(run.tokens("work_succeeded_late", step.id))
        undone = Counter(run.tokens("comp_succeeded", step.id) + run.tokens("comp_failed", step.id))
        if any(count > 1 for counts in (settled, late) for count in counts.values()):
            yield f"{run.id} {step.id} settled an item twice"
        for token in undone:
            done, failed = (
                run.tokens(end, step.id).count(token) for end in ("comp_succeeded", "comp_failed")
            )
            tried = sum(theirs == token for theirs, _, _ in run.tryings(step.id))
            if max(done, failed - tried, tried) > _reasons_to_undo(run, step, token):
                yield f"{run.id} {step.id} ended a compensation twice"
        if not settled.keys() >= set(run.tokens("work_started", step.id)):
            yield f"{run.id} {step.id} never settled an item"
        if not undone.keys() >= set(run.tokens("comp_started", step.id)):
            yield f"{run.id} {step.id} never ended a compensation"


def _reasons_to_undo(run, step, token):
    """Once, and again for a late success and for each time that a person asks."""
    again = run.all("work_succeeded_late", step.id) + run.resolved(step.id, "undo")
    return 1 + sum(each.data["token"] == token for each in again)


def a_paused_step_begins_nothing(history):
    for (paused, step_id, _), (resumed, _, _) in _pauses(history):
        removed = [tick for tick, id, step in history.record["versions"] if id == step_id and not step]
        for entry, following in pairwise(history.entries[paused : min([resumed, *removed])]):
            begins = entry.type in ("work_started", "comp_started") and entry.data["step_id"] == step_id
            if begins and not _is_memo_hit(history, entry, following):
                yield f"{entry.flow} {step_id} began while it was paused"


def _is_memo_hit(history, entry, following):
    step = history.flows[entry.flow].plan.steps[entry.data["step_id"]]
    return step.handling == "memoized" and following.type == "work_succeeded"


def _pauses(history):
    in_order = sorted(history.record["pauses"], key=lambda each: each[1])
    return zip(in_order[::2], in_order[1::2], strict=True)


def nothing_is_invoked_after_a_failure(history):
    for run, step in steps_of(history):
        failures = run.all("flow_failed") + run.all("step_failed", step.id)
        # A compensated Step's job is followed to its end, so its follows don't count.
        by_item = sorted(run.by_step[step.id], key=lambda entry: entry.data.get("token") or "")
        attempts = [
            start
            for start, then in pairwise([*by_item, None])
            if start.type == "work_started" and not (step.is_compensated and then and then.data.get("follow"))
        ]
        begun = run.all("step_started", step.id) + attempts
        if failures and begun and max(begun).tick > min(failures).tick:
            yield f"{run.id} {step.id} was invoked after a failure"
        if len(run.calls(step.id, "invoke")) > len(run.all("work_started", step.id)):
            yield f"{run.id} {step.id} made a call that it did not record"


def retries_are_bounded(history):
    for run, step in steps_of(history):
        for action in step.max_retries:
            limits = [each.max_retries[action] for each in versions_for(history, run, step, action)]
            own = None if None in limits else limits[0]
            allowed = max(history.record["max_retries"] if each is None else each for each in limits)
            calls = [call.data for call in run.calls(step.id, action) if call.data["kept"]]
            if action == "compensate" and own is None:  # it may go on, but only once it is listed
                calls = [
                    call.data
                    for call in run.calls(step.id, action)
                    if call.data["kept"] and not run.is_trying(step.id, call.data["token"], call)
                ]
            made = Counter((call["token"], call["follow"]) for call in calls)
            for token, follow in made if allowed >= 0 else ():
                rounds = 1 if action == "invoke" else _reasons_to_undo(run, step, token)
                if made[token, follow] > (allowed + 1) * rounds:
                    yield f"{run.id} {step.id} made too many {action} calls"


def versions_for(history, run, step, action):
    """Those that the Flow has had. A person or a retry may have work undone by one from outside its plan."""
    outside = action == "compensate" and (run.retry_of or run.resolved(step.id, "undo"))
    changed = [Step(each) for _, id, each in history.record["versions"] if outside and id == step.id and each]
    return run.versions(step.id) + changed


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
            if alike.count(entry.flow) > max(
                each.parallelism for each in history.flows[entry.flow].versions(step.id)
            ):
                yield f"{entry.flow} {step.id} went past its parallelism"
            is_capped = entry.type == "work_started" and step.type not in ("script", "wait")
            is_call = is_capped and not _is_memo_hit(history, entry, following)
            if is_call and len(alike) > (step.max_concurrency or len(alike)):
                yield f"{step.id} went past its max_concurrency"


def what_must_be_undone_is_undone_and_nothing_else(history):
    for run, step in steps_of(history):
        if not step.is_compensated:
            continue
        undone = set(run.tokens("comp_started", step.id)) | history.undos_settled(run.id)
        asked = {each.data["token"] for each in run.resolved(step.id, "undo")}
        late = set(run.tokens("work_succeeded_late", step.id))
        succeeded = set(run.successes(step.id))
        owed = succeeded if run.must_undo(step.id) else set(run.tokens("work_unmet", step.id))
        spared = {each.data["token"] for each in run.resolved(step.id, "undone", "stands")}
        for token in sorted(owed - undone - spared - history.kept - history.waived):
            yield f"the work of {token} was never undone"
        for call in run.calls(step.id, "compensate"):
            token = call.data["token"]
            in_doubt = step.undoes_doubt and token in run.tokens("work_failed", step.id)
            if not (token in asked or (in_doubt if call.data["unknown"] else token in owed | late)):
                yield f"the work of {token} was wrongly undone, by {run.id}"

    undone = history.tokens("comp_started", resolved=("undone", "stands")) | history.undos_settled()
    wanted = {token for run, step in steps_of(history) for token in run.successes(step.id)}
    for run, step in steps_of(history):
        told = history.told.intersection(run.tokens("work_started", step.id))
        for token in sorted(told - undone - wanted - history.waived) if step.is_compensated else ():
            yield f"the late success of {token} was never undone"


def work_is_kept_only_for_what_cannot_be_taken_back(history):
    for run, step in steps_of(history):
        is_kept = any(each.data["kind"] == "kept" for each in run.own_entries(step.id))
        if is_kept and not _has_reason_to_keep(run, step.id):
            yield f"{run.id} kept {step.id} for no reason"


def _has_reason_to_keep(run, step_id):
    goals = run.first("flow_completed") and run.winning_goals
    if goals and all(run.first("step_skipped", goal) for goal in goals):
        return True
    later = [id for id, upstream in run.upstream.items() if step_id in upstream or id == step_id]
    if any(_may_be_final(run, id) and any(_tokens_within(run, id)) for id in later):
        return True
    if _earlier_final_work_rests_on(run, step_id):
        return True
    return bool(run.parent) and _has_reason_to_keep(*run.parent[:2])


def _earlier_final_work_rests_on(run, step_id):
    """In a Flow that this one retries, by a Step which this one's plan no longer has downstream."""
    earlier = run
    while earlier := earlier.retry_of:
        for id, upstream in earlier.upstream.items():
            is_lost = step_id in upstream and step_id not in run.upstream.get(id, ())
            if is_lost and _may_be_final(earlier, id) and any(_tokens_within(earlier, id)):
                return True
    return False


def _may_be_final(run, step_id):
    """By its definition, or as a Goal for which a cancel came too late."""
    if step_id not in run.plan.steps:
        return False
    return (
        any(step.handling == "final" for step in run.plan.within(step_id))
        or _is_goal_met_despite_cancel(run, step_id)
        or (run.retry_of and _may_be_final(run.retry_of, step_id))
    )


def _is_goal_met_despite_cancel(run, step_id):
    """It completed in a cancelled Flow, or a Goal of its child did."""
    if not run.was_cancelled or not _is_goal_up_to_the_root(run, step_id):
        return False
    inside = (
        _is_goal_met_despite_cancel(child, id) for child in run.children[step_id] for id in child.plan.steps
    )
    return bool(run.first("step_completed", step_id)) or any(inside)


def _is_goal_up_to_the_root(run, step_id):
    return step_id in chain(*run.plan.goals) and (not run.parent or _is_goal_up_to_the_root(*run.parent[:2]))


def work_is_undone_in_reverse_order(history):
    late = history.tokens("work_succeeded_late", "attention_resolved")
    given_up = {(each.flow, each.data["token"]) for each in history.entries if each.type == "comp_failed"}
    for run, step in steps_of(history):
        tolerated = [each.data["token"] for each in run.failures(step.id)] if step.tolerates_failure else ()
        undoing = next(
            (
                each
                for each in run.all("comp_started", step.id)
                if each.data["token"] not in {*late, *tolerated}
            ),
            None,
        )
        failure = run.first("step_failed", step.id)
        # A Step that fails by itself is undone at once, when nothing downstream need be.
        if not undoing or (failure and not any(each < failure for each in run.all("flow_failed"))):
            continue
        for later, upstream in run.upstream.items():
            if step.id in upstream and not run.plan.is_pure(later):
                inside = [each for child in run.descendants(later) for each in child.by_step.values()]
                work = [
                    each
                    for each in chain(run.by_step[later], *inside)
                    if each.type.startswith(("work_", "comp_", "call"))
                ]
                # A compensation that was given up on may still report that it succeeded.
                work = [
                    each
                    for each in work
                    if each.type != "comp_succeeded" or (each.flow, each.data["token"]) not in given_up
                ]
                work = [each for each in work if not _is_trying(history, each)]
                if any(each > undoing and each.data["token"] not in late for each in work):
                    yield f"{run.id} undid {step.id} before it was through with {later}"


def _is_trying(history, entry):
    return history.flows[entry.flow].is_trying(entry.data["step_id"], entry.data["token"], entry)


def a_retry_keeps_the_tokens_of_unanswered_work(history):
    undone = history.tokens("comp_succeeded", resolved=("undone", "refused"))
    for run, step in steps_of(history):
        failed = set(run.tokens("work_failed", step.id)) if run.retries else set()
        for token in sorted(failed & _out_of_retries(run, step)):
            if token in undone or (token in history.told and step.is_compensated):
                continue  # it was undone, or may have been, and then it is new work
            sent = next(sent_by(call) for call in run.calls(step.id, "invoke") if call.data["token"] == token)
            if retries_replace(run, step, token, sent):
                yield f"a retry of {run.id} gave {step.id} a new token in place of {token}"


def retries_replace(run, step, token, sent, only=None):
    """A child's tokens go to whichever of its retries asks first. `only` has those that must keep it."""

    def replaces(retry):
        if only is not None and retry not in only:
            return False
        if any(each.data.get("token") == token for each in retry.by_step[step.id]):
            return False
        if step.id in retry.plan.steps and retry.items(step.id).get(token, {}).get("carried_over"):
            return False  # it needs no call, and one with the same inputs is for an equal element
        theirs = {call.data["token"] for call in retry.calls(step.id, "invoke") if sent_by(call) == sent}
        return theirs - tokens_before(retry, step) or retries_replace(retry, step, token, sent, only)

    return bool(run.retries) and all(map(replaces, run.retries))


def _out_of_retries(run, step):
    pairs = pairwise(run.by_step[step.id])
    return {a.data["token"] for a, b in pairs if (a.type, b.type) == ("work_not_completed", "work_failed")}


def tokens_before(run, step):
    earlier = run.retry_of
    return (
        set(earlier.items(step.id) if step.id in earlier.plan.steps else ()) | tokens_before(earlier, step)
        if earlier
        else set()
    )


def sent_by(call):
    return {name: value for name, value in call.data["body"].items() if name != "token"}


def a_retry_carries_over_what_stands_and_nothing_else(history):
    for run, step in steps_of(history):
        if not run.retry_of or not run.first("step_started", step.id):
            continue
        earlier = run.retry_of
        if step.id in run.carried:
            accepted = run.items(step.id) and (
                run.items(step.id).keys() <= history.accepted | history.kept or _may_be_final(run, step.id)
            )
            if _is_out_of_date(run) and not accepted:
                yield f"{run.id} carried over {step.id}, though what its parent gave it is new"
            earlier = run.last_to_start(step.id)
            done = earlier and earlier.first("step_completed", step.id)
            # What was undone before the Step started, or beside no items, is the work of a Flow before.
            began = done and earlier.first("step_started", step.id)
            had_items = done and (not step.for_each or earlier.expected_inputs(earlier.plan.steps[step.id]))
            is_undone = had_items and any(
                began < each or each.data["token"] in earlier.successes(step.id)
                for each in earlier.all("comp_succeeded", step.id)
            )
            if not done or is_undone or run.all("work_started", step.id):
                yield f"{run.id} carried over {step.id}, which did not stand"
            elif _has_other_shape(earlier, step):
                yield f"{run.id} carried over {step.id} in the shape of another for_each"
            elif not (end := run.first("step_completed", step.id)):
                if all(_checks(each) == _checks(step) for each in earlier.versions(step.id)):
                    yield f"{run.id} failed {step.id}, though nothing new judges what it carried over"
            elif end.data["outputs"] != _as_declared(step, done.data["outputs"]):
                yield f"{run.id} carried over {step.id} with other outputs"
        elif (
            earlier.first("step_completed", step.id)
            and not _fell_short(earlier, run, step.id)
            and _nothing_upstream_changed(run, step.id)
            and not _may_be_stale(run, step.id)
            and not _was_undone_before_its_turn(run, step.id)
            and not (earlier.plan.is_pure(step.id) and _has_other_shape(earlier, step))
        ):
            yield f"{run.id} ran {step.id} again"


def _has_other_shape(earlier, step):
    return set(earlier.plan.steps[step.id].for_each) != set(step.for_each)


def _checks(step):
    return step.require, step.is_strict and [each.name for each in step.outputs]


def _as_declared(step, outputs):
    return {each.name: outputs[each.name] for each in step.outputs if each.name in outputs}


def _was_undone_before_its_turn(run, step_id):
    """A person may resolve an entry that the retry has taken over while its Step has yet to start."""
    start, result = run.first("step_started", step_id), run.retry_of.successes(step_id)
    undone = run.resolved(step_id, "undone") + run.all("comp_succeeded", step_id)
    return any(each < start and each.data["token"] in result for each in undone)


def _may_be_stale(run, step_id):
    """In a family with exclusive keys, it has read other values from a Feed, or its children may."""
    step, *inner = run.plan.within(step_id)
    now, then = (each.first("step_started", step_id).data["inputs"] for each in (run, run.retry_of))
    differs = any(now[each.name] != then[each.name] for each in step.feed_inputs)
    return _has_keys(run) and (differs or any(each.feed_inputs for each in inner))


def _has_keys(run):
    return _has_keys(run.parent[0]) if run.parent else "exclusive" in run.state


def _fell_short(earlier, run, step_id):
    """It was undone, tolerated a failure, or was given a value that the retry has changed."""
    tolerated = earlier.first("step_completed", step_id) and earlier.failures(step_id)
    undone = earlier.all("comp_started", step_id) or earlier.all("comp_succeeded", step_id)  # or by a person
    undone = undone or earlier.resolved(step_id, "undone") or _was_kept_whole(earlier, step_id)
    return is_given_other_values(earlier, run, step_id) or tolerated or undone


def _was_kept_whole(run, step_id):
    """A flow Step whose children were told to keep their work. New children take their entries over."""
    is_undoable = step_id in run.plan.children and run.plan.can_undo(step_id)
    return is_undoable and (
        run.first("undo_waived") or (run.must_undo(step_id) and _has_reason_to_keep(run, step_id))
    )


def is_given_other_values(earlier, run, step_id):
    return any(run.init.get(name) != earlier.init.get(name) for name in run.plan.steps[step_id].collected)


def _is_out_of_date(run):
    if not run.parent:
        return False
    parent, step_id, _ = run.parent
    earlier = parent.last_to_start(step_id)
    while earlier and not (
        earlier.first("step_completed", step_id) and _is_goal_met_despite_cancel(earlier, step_id)
    ):
        earlier = earlier.last_to_start(step_id)
    if earlier:
        return False  # it counts as final, and is carried over whatever runs again upstream
    start = parent.first("step_started", step_id)
    providers = {
        id for each in parent.plan.steps[step_id].collected.values() for id in parent.providers(each)
    }
    providers.update(parent.plan.steps[step_id].after)
    ran = any(each < start for id in providers - parent.carried for each in parent.all("step_started", id))
    return ran or run.init != run.retry_of.init or _is_out_of_date(parent)


def _nothing_upstream_changed(run, step_id):
    """In this Flow, or in those above it."""
    upstream, earlier = run.upstream[step_id], run.retry_of
    dropped = earlier.upstream.get(step_id, set()) - upstream  # what it did rested on those too
    undone = dropped or any(_fell_short(earlier, run, each) for each in upstream)
    if undone or any(run.all("step_started", each) for each in upstream - run.carried):
        return False
    if not run.parent:
        return True
    parent, outer, _ = run.parent
    is_next = earlier.parent[0] is parent.retry_of
    is_same = (
        run.init == earlier.init and is_next and not is_given_other_values(parent.retry_of, parent, outer)
    )
    return is_same and _nothing_upstream_changed(parent, outer)


PROMISES = [
    every_flow_deactivates_once,
    a_step_starts_at_most_once_and_ends_once,
    the_outcome_follows_from_the_goals,
    an_item_settles_once,
    nothing_is_invoked_after_a_failure,
    a_paused_step_begins_nothing,
    retries_are_bounded,
    caps_and_parallelism_hold,
    what_must_be_undone_is_undone_and_nothing_else,
    work_is_kept_only_for_what_cannot_be_taken_back,
    work_is_undone_in_reverse_order,
    a_retry_keeps_the_tokens_of_unanswered_work,
    a_retry_carries_over_what_stands_and_nothing_else,
]
