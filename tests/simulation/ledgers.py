"""The promises about money, judged from what the services really did."""

import json
from collections import defaultdict
from typing import NamedTuple

from argyll.model.definitions.steps import Handling
from tests.simulation.scripts import canonical


class Audit(NamedTuple):
    """A line of retries at one moment: the state of each of its Flows, and the ledger."""

    roots: list
    states: dict  # by Flow id, children included
    standing: set
    accepted: set

    def items(self):
        """Each item of a compensated Step, with its root, its token and what work it is."""
        for root in self.roots:
            yield from ((root, *each) for each in self._items_in(root, ()))

    def _items_in(self, state, path):
        for step_id, execution in state.executions.items():
            step = state.plan.steps[step_id]
            for token, item in execution.work_items.items():
                work = (*path, step_id, canonical({name: item.inputs.get(name) for name in step.for_each}))
                if step.handling is Handling.COMPENSATED:
                    yield token, item, work
                elif item.child_flow_id:
                    yield from self._items_in(self.states[item.child_flow_id], work)


def work_stands_as_the_flow_says_or_is_undone_or_listed(history):
    for audit in history.audits:
        explained = audit.accepted | {entry.token for root in audit.roots for entry in root.attention or ()}
        for root, token, item, _ in audit.items():
            if item.status == "succeeded" and root.status == "completed":
                explained.add(token)
                if token not in audit.standing:
                    yield f"{root.id} completed with the work of {token}, which does not stand"
            elif item.status in ("compensate_pending", "compensating"):
                explained.add(token)
            elif item.status == "compensated" and token in audit.standing:
                yield f"{root.id} says that {token} was undone, but it stands"
        for root, token, _, _ in audit.items():
            if token in audit.standing and token not in explained:
                yield f"the work of {token} in {root.id} stands, and nobody is told"


def nothing_stands_twice_in_a_line_of_retries(history):
    for audit in history.audits:
        standing = defaultdict(set)
        for _, token, _, work in audit.items():
            if token in audit.standing:
                standing[work].add(token)
        for work, tokens in standing.items():
            if len(tokens) > max(_places(audit, root, work) for root in audit.roots):
                yield f"{work} stands under {sorted(tokens)}"


def _places(audit, state, work):
    """How many items of this Flow are that work: a for_each input may hold one element several times."""
    step_id, elements, *inner = work
    step, execution = state.plan.steps.get(step_id), state.executions.get(step_id)
    if not step:
        return 0
    times = 1
    for name in step.for_each:
        given, element = (execution.inputs or {}).get(name), json.loads(elements)[name]
        times *= given.count(element) if isinstance(given, list) else 1
    if not inner:
        return max(times, 1)
    children = [
        audit.states[item.child_flow_id] for item in execution.work_items.values() if item.child_flow_id
    ]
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
    shown = {
        (entry.flow_id, entry.token): entry.kind
        for run in history.flows.values()
        if not run.parent
        for entry in run.state.attention or ()
    }
    if shown != history.entries_listed:
        yield f"the states show {shown}, and the store lists {history.entries_listed}"


PROMISES = [
    work_stands_as_the_flow_says_or_is_undone_or_listed,
    nothing_stands_twice_in_a_line_of_retries,
    a_line_has_one_flow_running_and_ends_with_its_first_success,
    the_list_of_entries_agrees_with_the_states,
]
