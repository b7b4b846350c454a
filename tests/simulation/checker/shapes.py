"""The promises about loops, detached Flows and reminders, for the worlds that have them."""

from collections import Counter, defaultdict
from itertools import pairwise
from math import inf

from tests.simulation.checker import deadlines, ledgers, mending, money, promises
from tests.simulation.checker.history import steps_of


def _loops(history):
    """Each that began, with the children of its passes in order."""
    for run, step in steps_of(history):
        if (repeat := step.flow.get("repeat")) and run.children[step.id]:
            yield run, step, repeat, run.children[step.id]


def _work_in(history, child):
    """What a pass's own calls did, each with its Step."""
    for step in child.plan.steps.values():
        for token in dict.fromkeys(child.tokens("work_started", step.id)):
            if token in history.done and history.done_by[token][1] == child.id:
                yield step, token


def _line(run):
    return [run, *(_line(run.retry_of) if run.retry_of else ())]


def no_pass_runs_twice(history):
    """In one Flow each starts once, after the last and its delay. No retry repeats what stands of one."""
    for run, step, repeat, passes in _loops(history):
        tokens = run.tokens("work_started", step.id)
        if len(set(tokens)) != len(tokens) or len(tokens) != len(passes):
            yield f"{run.id} {step.id} started {len(tokens)} passes, and has {len(passes)} children"
        if len(passes) > repeat["max"]:
            yield f"{run.id} {step.id} went past its max"
        for last, following in pairwise(passes):
            end, start = last.first("flow_completed"), following.first("flow_started")
            if not (end and end < start):
                yield f"{following.id} began though {last.id} had not completed"
            elif (
                "signal" not in repeat
                and not run.retry_of
                and start.now < end.now + min(repeat.get("delays") or [0])
            ):
                yield f"{following.id} began before its delay was over"
    for run, step, _, _ in _loops(history):
        standing = defaultdict(list)
        for each in _line(run):
            places = list(each.items(step.id))
            for child in each.children[step.id]:
                for inner, token in _work_in(history, child):
                    if token not in history.undone and inner.is_compensated:
                        standing[places.index(child.parent[2]), inner.id].append(token)
        for (place, inner), tokens in standing.items():
            if len(tokens) > 1:
                yield f"{inner} of pass {place + 1} stands under {tokens} in the line of {run.id}"


def dunning_never_charges_while_an_earlier_charge_stands(history):
    """Whichever passes, and whichever Flows of a line, they are in."""
    for run, step, _, _ in _loops(history):
        children = (child for each in _line(run) for child in each.children[step.id])
        charges = [
            token for child in children for inner, token in _work_in(history, child) if inner.id == "charge"
        ]
        for first, second in pairwise(sorted(charges, key=history.done_by.get)):
            if history.done_by[second][0] < history.undone.get(first, inf):
                yield f"{run.id} charged {second} while {first} stood"


def no_pass_follows_one_whose_work_is_in_doubt(history):
    for _, _, _, passes in _loops(history):
        for last, following in pairwise(passes):
            began = following.first("flow_started")
            for step, token in _work_in(history, last):
                is_heard = token in last.tokens("work_succeeded", step.id)
                was_done = history.done_by[token][0] < began.tick < history.undone.get(token, inf)
                if was_done and not (is_heard or token in history.accepted):
                    yield f"{following.id} began, though nobody knew that {step.id} had done {token}"


def passes_are_undone_newest_first(history):
    for run, step, _, passes in _loops(history):
        starts = {each.data["token"]: each for each in run.all("comp_started", step.id)}
        for last, following in pairwise(passes):
            if (start := starts.get(last.parent[2])) and start < following.first("flow_deactivated"):
                yield f"{last.id} was undone before {following.id} was through"


def each_detached_flow_starts_once(history):
    starts = [each for each in history.entries if each.type == "flow_detached"]
    ids = Counter(each.data["detached_flow_id"] for each in starts)
    started = {
        id for id, run in history.flows.items() if "started_by" in run.state["metadata"] and not run.retry_of
    }
    if started != set(ids):
        yield f"{sorted(started ^ set(ids))} were said to start and did not, or the other way round"
    for run, step in steps_of(history):
        if step.flow.get("detach") and run.first("step_started", step.id):
            items = [
                (each, entry.data["token"])
                for each in _line(run)
                for entry in each.all("flow_detached", step.id)
            ]
            made = Counter(str(each.items(step.id)[token]["inputs"]["a0"]) for each, token in items)
            for element, times in made.items():
                given = (each.init["a0"][0] for each in _line(run))
                if times > max(
                    list(map(str, a0)).count(element) if isinstance(a0, list) else 1 for a0 in given
                ):
                    yield f"the line of {run.id} started {times} Flows for {element}"
            for token, item in run.items(step.id).items():
                if item["status"] == "succeeded" and item["outputs"]["flow_id"] not in history.flows:
                    yield f"{run.id} says that {token} started a Flow, and there is none"
    for id, times in ids.items():
        if max(times, len(history.flows[id].all("flow_started"))) > 1:
            yield f"{id} was started more than once"


def each_reminder_starts_once_and_only_while_its_wait_lasts(history):
    for run, step in steps_of(history):
        if step.wait and (start := run.first("work_started", step.id)):
            reminders, times = run.all("flow_detached", step.id), step.wait["remind"]["after"]
            numbers = [each.data["reminder"] for each in reminders]
            [end] = run.all("work_succeeded", step.id) + run.all("work_failed", step.id)
            if numbers != sorted(set(numbers)):
                yield f"{run.id} started the reminders {numbers}"
            for each in reminders:
                waited = each.now - start.now
                if each > end or waited >= run.at(each.tick).plan.steps[step.id].wait["for"]:
                    yield f"{run.id} reminded after its wait had ended"
                if each.data["reminder"] != sum(after <= waited for after in times):
                    yield f"{run.id} started reminder {each.data['reminder']} after {waited} ms"


PROMISES = [
    no_pass_runs_twice,
    dunning_never_charges_while_an_earlier_charge_stands,
    no_pass_follows_one_whose_work_is_in_doubt,
    passes_are_undone_newest_first,
    each_detached_flow_starts_once,
    each_reminder_starts_once_and_only_while_its_wait_lasts,
    # Those of the other worlds that don't count on a Step's having all its items from its start
    promises.every_flow_deactivates_once,
    promises.a_step_starts_at_most_once_and_ends_once,
    promises.an_item_settles_once,
    promises.nothing_is_invoked_after_a_failure,
    promises.a_paused_step_begins_nothing,
    promises.retries_are_bounded,
    promises.caps_and_parallelism_hold,
    ledgers.work_stands_as_the_flow_says_or_is_undone_or_listed,
    ledgers.a_line_has_one_flow_running_and_ends_with_its_first_success,
    ledgers.the_list_of_entries_agrees_with_the_states,
    money.no_key_takes_effect_twice,
    *deadlines.PROMISES,
    *(each for each in mending.PROMISES if each is not mending.a_replan_loses_no_undo),
]
