"""The promises about money, judged from what the services really did."""

import json
from collections import defaultdict
from functools import cached_property
from itertools import product

from tests.simulation.checker.scripts import canonical


class Audit:
    """A line of retries at one moment: the state of each of its Flows, and the ledger."""

    def __init__(self, history, json):
        self.runs, self.states = history.flows, json["states"]  # by Flow id, children included
        self._done_by = history.done_by
        self.roots = [self.states[id] for id in json["line"]]
        self.standing, self.accepted = set(json["standing"]), set(json["accepted"])
        self.accepted |= {
            token
            for _, token, item, _ in (self.items() if history.waived else ())
            if token in history.waived and "outputs" in item
        }
        self.listed = {entry["token"] for root in self.roots for entry in root.get("attention", ())}

    def items(self, is_wanted=lambda step: step.is_compensated):
        """Each item of such a Step, with its root, its token and what work it is."""
        for root in self.roots:
            yield from ((root, *each) for each in self._items_in(root, (), is_wanted))

    def places(self, work):
        return max(_places(self, root, work) for root in self.roots)

    def is_only_regrouped(self, work, tokens):
        """All were done as other work, and are judged as that. A retry with another for_each holds them."""
        return all(self._done_as.get(token, work) != work for token in tokens)

    def done_again_in_other_items(self, tokens):
        """Each of these, with a later token that did its work again because a Step had another for_each."""
        standing = {token: work for token, work in self._done_as.items() if token in self.standing}
        for first, again in product(sorted(standing.keys() & tokens), standing):
            is_later = self._done_by[first][0] < self._done_by[again][0]
            if is_later and self._is_regrouped(standing[first], standing[again]):
                yield first, again

    @cached_property
    def _done_as(self):
        items = self.items(lambda step: not step.flow)  # the newest Flow's come first
        return {token: work for _, token, _, work in items}

    def _is_regrouped(self, one, other):
        """The same Steps, down to one whose items were made of other inputs."""
        if one == other or one[::2] != other[::2]:
            return False
        at = next(at for at in range(len(one)) if one[at] != other[at])
        if at > 1 and self.places(one[: at - 1]) > 1:
            return False  # they may be in two children that have the same elements
        first, second = json.loads(one[at]), json.loads(other[at])
        return any((first | second)[name] is not None for name in first.keys() ^ second.keys())

    def _items_in(self, state, path, is_wanted):
        for step_id, step in self.runs[state["id"]].plan.steps.items():
            for token, item in state["executions"][step_id]["work_items"].items():
                work = (*path, step_id, canonical({name: item["inputs"].get(name) for name in step.for_each}))
                if is_wanted(step):
                    yield token, item, work
                elif "child_flow_id" in item:
                    yield from self._items_in(self.states[item["child_flow_id"]], work, is_wanted)


def audits_of(history):
    return (Audit(history, each) for each in history.record["audits"])


def work_stands_as_the_flow_says_or_is_undone_or_listed(history):
    """Only the undo of a late success may be under way unlisted."""
    late = history.tokens("work_succeeded_late")
    for audit in audits_of(history):
        explained = audit.accepted | audit.listed
        for root, token, item, _ in audit.items():
            if item["status"] == "succeeded" and root["status"] == "completed":
                explained.add(token)
                if token not in audit.standing:
                    yield f"{root['id']} completed with the work of {token}, which does not stand"
            elif item["status"] in ("compensate_pending", "compensating") and token in late:
                explained.add(token)
            elif item["status"] == "compensated" and token in audit.standing:
                yield f"{root['id']} says that {token} was undone, but it stands"
        for root, token, _, _ in audit.items():
            if token in audit.standing and token not in explained:
                yield f"the work of {token} in {root['id']} stands, and nobody is told"


def nothing_stands_twice_in_a_line_of_retries(history):
    for audit in audits_of(history):
        standing = defaultdict(set)
        for _, token, _, work in audit.items():
            if token in audit.standing:
                standing[work].add(token)
        for work, tokens in standing.items():
            if len(tokens) > audit.places(work) and not audit.is_only_regrouped(work, tokens):
                yield f"{work} stands under {sorted(tokens)}"
        for first, again in audit.done_again_in_other_items(set().union(*standing.values())):
            yield f"the work of {first} stands under {again} too, with another for_each"


def _places(audit, state, work):
    """How many items of this Flow are that work: a for_each input may hold one element several times."""
    step_id, elements, *inner = work
    step, execution = audit.runs[state["id"]].plan.steps.get(step_id), state["executions"].get(step_id)
    if not step:
        return 0
    times = 1
    for name in json.loads(elements).keys() & step.for_each:  # another version may have other inputs
        given, element = execution.get("inputs", {}).get(name), json.loads(elements)[name]
        times *= given.count(element) if isinstance(given, list) else 1
    if not inner:
        return max(times, 1)
    items = execution["work_items"].values()
    children = [audit.states[item["child_flow_id"]] for item in items if "child_flow_id" in item]
    return max(times, 1) * max((_places(audit, child, inner) for child in children), default=1)


def a_line_has_one_flow_running_and_ends_with_its_first_success(history):
    for run in history.flows.values():
        if not run.parent and len(run.retries) > 1:
            yield f"{run.id} was retried {len(run.retries)} times"
        if (
            not run.parent
            and run.retries
            and not (
                run.first("flow_failed")
                and run.first("flow_deactivated") < run.retries[0].first("flow_started")
            )
        ):
            yield f"{run.id} was retried before it had failed and deactivated"


def the_list_of_entries_agrees_with_the_states(history):
    roots = (run.state for run in history.flows.values() if not run.parent)
    shown = {state["id"]: len(state["attention"]) for state in roots if "attention" in state}
    listed = {each["id"]: each["attention"] for each in history.record["needing_attention"]}
    if shown != listed:
        yield f"the states show {shown}, and the list has {listed}"


PROMISES = [
    work_stands_as_the_flow_says_or_is_undone_or_listed,
    nothing_stands_twice_in_a_line_of_retries,
    a_line_has_one_flow_running_and_ends_with_its_first_success,
    the_list_of_entries_agrees_with_the_states,
]
