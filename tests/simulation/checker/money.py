"""When a Flow has deactivated, the world agrees with it or a person has been told.

That work which can be undone stands only as its Flow says is in ledgers.py. These are the promises
about work that can't be, about doing nothing twice, and about listing only what needs a person.
"""

from collections import defaultdict
from itertools import chain
from math import inf

from tests.simulation.checker.history import steps_of
from tests.simulation.checker.ledgers import audits_of

_FAILURES = {"work_failed", "work_unmet", "step_failed", "flow_failed", "feed_fold_failed"}


def nothing_is_refunded_that_was_delivered(history):
    """Only a person may undo what final work was built on."""
    asked = history.tokens(resolved=["undo"]) | history.undone_by_hand
    for run, step, token in _deliveries(history):
        if step.handling == "final" or _outran_a_cancel(run, step):
            for paid in sorted(_built_on(run, step.id) - asked):
                if history.undone.get(paid, inf) < history.undone.get(token, inf):
                    yield f"{run.id} undid {paid}, though {step.id} was done under {token}"


def what_may_have_been_delivered_for_nothing_is_listed(history):
    """Of any work that was done without the engine's hearing of it in time, once its payment is undone."""
    heard = history.tokens("work_succeeded")
    unheard = [each for each in _deliveries(history) if each[2] not in heard]
    for audit in audits_of(history):
        untold = audit.standing - audit.listed - audit.accepted - _paid_anew(history, audit)
        for run, step, token in unheard:
            is_untold = run.id in audit.states and token in untold
            if is_untold and (refunded := _built_on(run, step.id) - audit.standing):
                yield f"{run.id} undid {min(refunded)}, and nobody is told that {step.id} did {token}"


def _paid_anew(history, audit):
    """Final work that a retry counts with no call, and whose new payment only a person may have undone."""
    paid = audit.standing | history.tokens(resolved=["undo", "undone"])
    return {
        token
        for run in map(history.flows.get, audit.states)
        for step in run.plan.steps.values()
        if step.handling == "final" and run.first("step_started", step.id) and _built_on(run, step.id) <= paid
        for token, item in audit.states[run.id]["executions"][step.id]["work_items"].items()
        if item["status"] == "succeeded" or token in run.tokens("work_unmet", step.id)
    }


def nothing_is_paid_for_that_was_not_delivered(history):
    for audit in audits_of(history):
        last = history.flows[audit.roots[0]["id"]]
        untold = audit.standing - audit.listed - audit.accepted
        for run in filter(_skipped_every_goal, [last, *last.all_descendants()]):
            for step_id in run.plan.steps:
                if run.first("step_completed", step_id) and (paid := _result_of(run, step_id) & untold):
                    yield f"{run.id} skipped every Goal, and nobody is told that {min(paid)} stands"


def no_key_takes_effect_twice(history):
    for step_id, key in history.record["ledger"]["twice"]:
        step, token = history.steps[step_id], key.partition(":")[0]
        senders = [run for run in history.flows.values() if token in run.tokens("work_started", step_id)]
        if any(run.has_effects(step) for run in senders) if senders else step.has_effects:
            yield f"{step_id} was sent {key} after its provider had forgotten it"


def a_retry_does_not_repeat_what_cannot_be_undone(history):
    """A standard Step that is known to have succeeded may run again, as when a Step upstream does."""
    heard = history.tokens("work_succeeded")
    for audit in audits_of(history):
        standing, counted = defaultdict(set), set()
        for _, token, _, work in audit.items(lambda step: step.has_effects and not step.is_compensated):
            if token in audit.standing:
                standing[work].add(token)
                if history.steps[work[-2]].handling == "final" or token not in heard | audit.accepted:
                    counted.add(token)
        for work, tokens in standing.items():
            *earlier, last = sorted(tokens, key=history.done_by.get)
            is_too_often = len(counted.intersection(earlier)) >= audit.places(work)
            if is_too_often and not audit.is_only_regrouped(work, tokens):
                yield f"{work} was done under {earlier}, and again under {last}"
        for first, again in audit.done_again_in_other_items(counted):
            yield f"the work of {first} was done again under {again}, with another for_each"


def a_fallback_does_not_repeat_work_that_may_stand(history):
    """To list the first card's charge is no excuse: the second must not be charged."""
    for run in history.flows.values():
        for place in range(1, len(run.plan.goals)):
            failed, later = [*chain(*run.plan.goals[:place])], [*chain(*run.plan.goals[place:])]
            second = [token for _, _, token in _work(history, run, only_for=later, never_for=failed)]
            began = min((history.done_by[token][0] for token in second), default=inf)
            for owner, step, token in _work(history, run, only_for=failed, never_for=later):
                heard = owner.all("work_succeeded", step.id) + owner.all("work_succeeded_late", step.id)
                may_stay = not step.is_compensated and step.handling != "final"
                is_known = may_stay and token in (each.data["token"] for each in heard)
                if not (is_known or token in history.accepted) and began < history.undone.get(token, inf):
                    yield f"{run.id} went on to its fallback, though {step.id} had done {token}"


def an_undo_that_is_asked_for_with_a_fresh_key_gets_one(history):
    """Or else a provider that has stored a 500 would only replay it."""
    undos = [each for each in history.entries if each.type == "call" and each.data["action"] == "compensate"]
    for tick, token in history.record["fresh_keys"]:
        own = [each for each in undos if each.data["token"] == token]
        used = {each.data["key"] for each in own if each.tick < tick}
        if (key := next((each.data["key"] for each in own if each.tick >= tick), None)) in used:
            yield f"{key} was sent again"


def a_flow_that_goes_as_intended_lists_nothing(history):
    for run in history.flows.values():
        if run.parent or run.retry_of or not run.first("flow_completed"):
            continue
        family = [run, *run.all_descendants()]
        types = {entry.type for each in family for entries in each.by_step.values() for entry in entries}
        is_plain = all(
            each.live_goals() == each.plan.goals and not _skipped_every_goal(each) for each in family
        )
        if is_plain and "attention_needed" in types and not types & _FAILURES:
            yield f"{run.id} listed work, though nothing failed"


def orders_that_meet_no_trouble_list_nothing(history):
    """Not even those that are declined and rolled back, fall back, or are retried."""
    if not (history.record["is_calm"] and "quote" in history.record["catalog"]["steps"]):
        return
    for run in history.flows.values():
        needed = [
            each for entries in run.by_step.values() for each in entries if each.type == "attention_needed"
        ]
        # An order that was not sent at all, or only in part, has money that a person must decide about.
        root = history.flows[run.id.partition(":")[0]]
        is_odd = any(step.predicate or step.for_each for step in root.plan.steps.values())
        is_odd |= root.state.get("code") == "timed_out"  # so has one that was sent and then timed out
        if any(not (is_odd and each.data["kind"] == "kept") for each in needed):
            yield f"{run.id} listed work in a world with no trouble"


def _deliveries(history):
    """The work that was done and has no compensation, each with the Flow whose call did it."""
    for run, step in steps_of(history):
        if run.has_effects(step) and not step.is_compensated:
            yield from ((run, step, token) for token in _done_by(history, run, step))


def _done_by(history, run, step):
    tokens = dict.fromkeys(run.tokens("work_started", step.id))
    return [token for token in tokens if token in history.done and history.done_by[token][1] == run.id]


def _work(history, run, only_for, never_for):
    """What was done, with effects, for the one set of Goals and not for the other. Children's work counts."""
    for step_id, step in run.plan.steps.items():
        if run.serves(step_id, only_for) and not run.serves(step_id, never_for):
            inside = [
                (child, each) for child in run.descendants(step_id) for each in child.plan.steps.values()
            ]
            for owner, each in [(run, step), *inside]:
                if owner.has_effects(each):
                    yield from ((owner, each, token) for token in _done_by(history, owner, each))


def _built_on(run, step_id):
    """The compensated work upstream that had completed when the Step started, here and in the Flows above."""
    start, tokens = run.first("step_started", step_id), set()
    for id in run.upstream[step_id]:
        if (end := run.first("step_completed", id)) and end < start:
            tokens |= _result_of(run, id)
    return tokens | (_built_on(*run.parent[:2]) if run.parent else set())


def _result_of(run, step_id):
    """The compensated work on which a completed Step's outputs rest."""
    if run.plan.steps[step_id].is_compensated:
        return set(run.results(step_id))
    return {
        token
        for child in run.children[step_id]
        if child.first("flow_completed") and child.parent[2] not in run.tokens("work_unmet", step_id)
        for id in child.plan.steps
        if child.first("step_completed", id) and child.serves(id, child.winning_goals)
        for token in _result_of(child, id)
    }


def _outran_a_cancel(run, step):
    """It is a Goal of a root Flow, and all that the Goals had left to do was under way, and succeeded."""
    failure = run.first("flow_failed")
    if run.parent or not failure or not run.was_cancelled:
        return False
    goals = next(iter(run.live_goals(failure.tick)), ())
    left = [id for id in goals if id in run.plan.steps and failure < run.ends(id)[0]]
    if any(each.data["code"] == "bad_output" for id in left for each in run.all("step_failed", id)):
        return False  # such work counts as in doubt, as it would without the cancel
    return step.id in left and all(run.results(id) == run.own_tokens(id) != [] for id in left)


def _skipped_every_goal(run):
    return run.first("flow_completed") and all(run.first("step_skipped", goal) for goal in run.winning_goals)


PROMISES = [
    nothing_is_refunded_that_was_delivered,
    what_may_have_been_delivered_for_nothing_is_listed,
    nothing_is_paid_for_that_was_not_delivered,
    no_key_takes_effect_twice,
    a_retry_does_not_repeat_what_cannot_be_undone,
    a_fallback_does_not_repeat_work_that_may_stand,
    an_undo_that_is_asked_for_with_a_fresh_key_gets_one,
    a_flow_that_goes_as_intended_lists_nothing,
    orders_that_meet_no_trouble_list_nothing,
]
