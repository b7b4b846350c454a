"""The promises about values: what Steps receive, send and give, and what Feeds end up holding."""

import json
from collections import Counter
from contextlib import suppress

from tests.simulation.checker import scripts
from tests.simulation.checker.history import steps_of
from tests.simulation.checker.promises import tokens_before, versions_for
from tests.simulation.checker.scripts import MISSING, canonical

_UNMET = object()


def a_step_starts_only_with_its_inputs(history):
    for run, step in steps_of(history):
        if not (start := run.first("step_started", step.id)) or step.id in run.carried:
            continue
        for attribute in step.collected.values():
            allowed = [_collect(run.at(start.tick), attribute, start.tick)]
            if attribute.role == "optional":
                allowed.append(MISSING if attribute.default is None else json.loads(attribute.default))
            given = start.data["inputs"].get(attribute.invocation_name, MISSING)
            if given not in [_mapped(attribute, value) for value in allowed]:
                yield f"{run.id} {step.id} started with {attribute.name} = {given}"


def no_step_passes_a_gate_that_said_no(history):
    """The checker runs each `require` itself, also on items that come from a memo or an earlier Flow."""
    for run, step in steps_of(history):
        start = run.first("step_started", step.id)
        for earlier in step.after if start else ():
            if earlier not in run.plan.steps or run.ends(earlier)[0] > start:
                yield f"{run.id} {step.id} did not wait for {earlier}"
            elif run.fails_its_set(earlier) or _said_no(run, run.plan.steps[earlier]):
                yield f"{run.id} {step.id} started though {earlier} said no"


def _said_no(run, step):
    failed = [each.data["code"] for each in run.all("work_failed", step.id)]
    return (failed and step.require) or "unmet" in failed or _not_accepted(run, step)


def _not_accepted(run, step):
    start, found, times = run.first("step_started", step.id), set(), _times_of_judging(run, step)
    for token in run.successes(step.id):
        if require := run.at(times.get(token, start.tick)).plan.steps[step.id].require:
            output = next(each for each in step.item_outputs if each.invocation_name == require.split()[1])
            value = run.items(step.id)[token]["outputs"].get(output.name)
            found.update([] if scripts.passes(require, {output.invocation_name: value}) else [token])
    return found


def _times_of_judging(run, step):
    """A call under way keeps the `require` that it began with. Any other success meets that of its moment."""
    began, times = {}, {}
    for entry in run.by_step[step.id]:
        token = entry.data.get("token")
        if entry.type == "work_started" and not step.wait:
            began[token] = entry.tick
        elif entry.type in ("work_not_completed", "work_follow_scheduled", "given_back") or (
            entry.type == "work_settled" and entry.data["action"] == "complete"
        ):
            began.pop(token, None)
        elif entry.type == "work_succeeded":
            times[token] = began.get(token, entry.tick)
    return times


def an_item_fails_its_require_just_when_that_is_not_true(history):
    for run, step in steps_of(history):
        unmet, expected = set(run.tokens("work_unmet", step.id)), _not_accepted(run, step)
        # In a Step that failed, an item's outputs may have been unusable already, or a person's since.
        if run.first("step_completed", step.id) and unmet != expected:
            yield f"{run.id} {step.id} found {unmet} unmet, and not {expected}"


def _collect(run, attribute, tick):
    name, collect = attribute.name, attribute.collect
    candidates, providers = run.candidates(attribute, tick), run.providers(attribute)
    passing = [each for each in candidates if scripts.passes(attribute.match, {"value": each})]
    if collect == "first":
        return passing[0] if passing else _UNMET
    if not all(run.had_ended(provider, tick) for provider in providers):
        return _UNMET
    if collect == "none":
        return _UNMET if passing else MISSING
    if collect == "last":
        return passing[-1] if passing else _UNMET
    if collect == "all" and len(passing) < max(len(candidates), len(providers)):
        return _UNMET
    return passing if passing or run.init.get(name) == [] else _UNMET


def _mapped(attribute, value):
    if not attribute.mapping or value is MISSING or value is _UNMET:
        return value
    with suppress(scripts.Raised):
        return scripts.run(attribute.mapping, {attribute.invocation_name: value})
    return _UNMET


def each_item_is_sent_under_one_token_with_its_own_inputs(history):
    for run, step in steps_of(history):
        sent = {}
        # Work from an earlier Flow is undone with the inputs that it had there.
        earlier = tokens_before(run, step)
        for call in run.all("call", step.id):
            if call.data["action"] == "compensate" and call.data["token"] in earlier:
                continue
            token, body = call.data["token"], call.data["body"]
            inputs = dict(body if call.data["action"] == "invoke" else body["input"])
            if any(each < call and each.data["token"] == token for each in run.resolved(step.id, "undo")):
                # An item that a person completed may never have been sent.
                inputs = _if_alike(inputs, sent.get(token) or run.items(step.id)[token]["inputs"])
            if inputs.pop("token", token) != token or sent.setdefault(token, inputs) != inputs:
                yield f"{run.id} {step.id} changed what it sent under {token}"
        if sent and Counter(map(canonical, sent.values())) - Counter(
            map(canonical, run.expected_inputs(step))
        ):
            yield f"{run.id} {step.id} sent an item that it does not have, or one under two tokens"
        completed = run.first("step_completed", step.id) and step.id not in run.carried
        if completed and len(run.successes(step.id) + run.tokens("work_failed", step.id)) != len(
            run.expected_inputs(step)
        ):
            yield f"{run.id} {step.id} completed without all its items"
        if completed and run.failures(step.id) and not step.tolerates_failure:
            yield f"{run.id} {step.id} completed though an item failed"


def _if_alike(later, first):
    """A person's undo goes by today's definition, which may have fewer Attributes."""
    return (
        dict(first)
        if {name: later[name] for name in later if name != "token"}.items() <= first.items()
        else later
    )


def a_strict_step_completes_only_with_every_output(history):
    """Also when its items come from an earlier Flow."""
    for run, step in steps_of(history):
        for token in (
            run.successes(step.id) if step.is_strict and run.first("step_completed", step.id) else ()
        ):
            if (
                missing := {each.name for each in step.item_outputs}
                - run.items(step.id)[token]["outputs"].keys()
            ):
                yield f"{run.id} {step.id} completed though {token} gave no {min(missing)}"


def no_step_completes_with_an_output_of_another_type(history):
    """Also when its items come from a memo or an earlier Flow. Only numbers are declared."""
    for run, step in steps_of(history):
        for token in run.successes(step.id) if run.first("step_completed", step.id) else ():
            given = run.items(step.id)[token]["outputs"]
            for each in step.item_outputs:
                if each.type == "number" and not isinstance(given.get(each.name), int | float | None):
                    yield f"{run.id} {step.id} completed though {token} gave no number as {each.name}"


def outputs_are_what_the_services_answered(history):
    for run, step in steps_of(history):
        if not step.http:
            continue
        for success in run.all("work_succeeded", step.id):
            tokens = {success.data["token"]}
            if step.handling == "memoized":
                tokens |= {
                    each.data["token"] for each in history.entries if _calls(each, step) and each < success
                }
            answers = (_outputs(step, history.done[token]) for token in tokens & history.told)
            if success.data["outputs"] not in answers:
                yield f"{run.id} {step.id} has outputs that its service did not give"
        for call in run.calls(step.id, "compensate"):
            answer = None if call.data["unknown"] else history.done[call.data["token"]]
            versions = versions_for(history, run, step, "compensate")
            given = [{}] if answer is None else (_outputs(each, answer) for each in versions)
            if call.data["body"]["output"] not in given:
                yield f"{run.id} {step.id} was undone with outputs that its service did not give"


def _calls(entry, step):
    return entry.type == "call" and entry.data["step_id"] == step.id


def _outputs(step, response):
    found = {}
    for each in step.item_outputs:
        with suppress(scripts.Raised):
            mapped = each.mapping and scripts.run(each.mapping, {each.name: response})
            found[each.name] = mapped if each.mapping else response.get(each.name, MISSING)
    return {name: value for name, value in found.items() if value is not MISSING}


def each_contribution_folds_once_or_never_if_undone(history):
    folded = set()  # tokens; a Flow comes before its retry
    contributions = []
    for run, step in steps_of(history):
        contributions += filter(None, [_contribution(run, step, folded), *_held_ones(run, step, folded)])
    for id, feed in history.record["catalog"]["feeds"].items():
        if "key" in feed:
            continue  # stock_is_exact judges that
        watched = (
            {name: each[name] for name in feed["attributes"] if name in each} for each in contributions
        )
        expected = Counter(map(canonical, filter(None, watched)))
        held = Counter(map(canonical, history.record["feeds"][id])) + Counter(_told_unfolded(history, id))
        if expected != held:
            yield f"feed {id} lacks {dict(expected - held)} and has {dict(held - expected)} too many"


def _told_unfolded(history, feed_id):
    """What a person was told of and has not had folded. The script's error quotes it."""
    for run, step in steps_of(history):
        made = {each.data["token"] for each in run.resolved(step.id, "fold")}
        for entry in (each.data for each in run.own_entries(step.id)):
            is_lacking = (
                entry["error"].startswith(f"feed {feed_id}: ") and "undone since" not in entry["error"]
            )
            if is_lacking and entry["token"] not in made:
                yield entry["error"].partition("an unlucky contribution: ")[2]


def a_failed_fold_is_listed_until_it_is_resolved(history):
    for run, step in steps_of(history):
        told = {each.data["token"] for each in run.own_entries(step.id) if each.data["kind"] == "not_folded"}
        resolved = {each.data["token"] for each in run.resolved(step.id, "fold", "stands")}
        root = history.flows[run.id.partition(":")[0]].state
        listed = {each["token"] for each in root.get("attention", ())}
        if told & listed != told - resolved:
            yield f"{run.id} {step.id} lists other folds than those that failed and are unresolved"


def a_feed_that_counts_undone_work_is_listed(history):
    folded = set()
    watched = {name for feed in history.record["catalog"]["feeds"].values() for name in feed["attributes"]}
    for run, step in steps_of(history):
        _ = _contribution(run, step, folded), *_held_ones(run, step, folded)
        is_told = any(each.data["kind"] == "not_folded" for each in run.own_entries(step.id))
        undone = run.all("comp_succeeded", step.id) + run.resolved(step.id, "undone")
        for token in (each.data["token"] for each in undone if step.is_compensated and not is_told):
            if token in folded and not watched.isdisjoint(run.items(step.id)[token].get("outputs", ())):
                yield f"{run.id} undid {token}, which a Feed counts, and nobody is told"


def _contribution(run, step, folded):
    if not (end := run.first("step_completed", step.id)) or step.id in run.carried:
        return None
    stood = successes = run.results(step.id)
    if run.could_undo(step.id):
        # Even in a Flow that completed, a person may have kept work undone before it deactivates.
        deactivation = run.first("flow_deactivated")
        ends = run.all("comp_succeeded", step.id) + run.resolved(step.id, "undone")
        undone = {each.data["token"] for each in ends if each < deactivation}
        stood = [token for token in successes if token not in undone and not _is_held(run, step, token)]
        if not stood and (run.must_undo(step.id) or not run.failures(step.id)):
            return None
    fresh = [token for token in stood if not _goes_on_with_folded_work(run, step.id, token, folded)]
    folded.update(stood)
    if fresh == successes:
        return end.data["outputs"]
    return _what_stood(run, step, fresh) if step.for_each and (fresh or run.failures(step.id)) else None


def _goes_on_with_folded_work(run, step_id, token, folded):
    """A flow Step's item has a new token in each retry, though its child may carry the same work over."""
    child = earlier = next((each for each in run.children[step_id] if each.parent[2] == token), None)
    while earlier and earlier.parent[2] not in folded:
        earlier = earlier.retry_of
    if token in folded or not earlier:
        return token in folded
    completed = (id for id in child.plan.steps if child.first("step_completed", id))
    return any(
        _goes_on_with_folded_work(child, id, each, folded) for id in completed for each in child.successes(id)
    )


def _is_held(run, step, token):
    """Its undo was still being tried when the Flow deactivated, and no next holder of a key must see it."""
    root = run
    while root.parent:
        root = root.parent[0]
    return not root.state.get("exclusive") and run.is_trying(step.id, token, run.first("flow_deactivated"))


def _held_ones(run, step, folded):
    """Each folds by itself, once its undo is tried no more and has failed."""
    for token in run.results(step.id) if run.first("step_completed", step.id) else ():
        if token not in folded and _is_held(run, step, token):
            listings = [first for _, first, _ in run.tryings(step.id)]
            ends = sorted(run.all("comp_succeeded", step.id) + run.all("comp_failed", step.id))
            later = (each for each in ends if each > run.first("flow_deactivated") and each not in listings)
            if next(each for each in later if each.data["token"] == token).type == "comp_failed":
                folded.add(token)
                yield (
                    _what_stood(run, step, [token]) if step.for_each else run.items(step.id)[token]["outputs"]
                )


def _what_stood(run, step, tokens):
    """The lists of a for_each Step that was undone in part, or that an earlier Flow has folded in part."""
    items = [(run.elements(step.id)[token], run.items(step.id)[token]["outputs"]) for token in tokens]
    return {
        name: [elements | {name: outputs[name]} for elements, outputs in items if name in outputs]
        for name in (each.name for each in step.item_outputs)
    }


PROMISES = [
    a_step_starts_only_with_its_inputs,
    no_step_passes_a_gate_that_said_no,
    an_item_fails_its_require_just_when_that_is_not_true,
    each_item_is_sent_under_one_token_with_its_own_inputs,
    a_strict_step_completes_only_with_every_output,
    no_step_completes_with_an_output_of_another_type,
    outputs_are_what_the_services_answered,
    each_contribution_folds_once_or_never_if_undone,
    a_failed_fold_is_listed_until_it_is_resolved,
    a_feed_that_counts_undone_work_is_listed,
]
