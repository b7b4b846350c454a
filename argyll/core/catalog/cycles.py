"""Cycles among Steps. The catalog had none before an edit, so any new one runs through an edited Step."""

from collections.abc import Callable, Iterable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import TypeAlias

from argyll.model.definitions.catalog import Catalog, output_names
from argyll.model.definitions.steps import Step
from argyll.model.errors import Invalid

_Node: TypeAlias = tuple[str, str]  # "step" and an id, or "attribute" and a name


def check_attribute_cycles(catalog: Catalog, edited: Sequence[Step]) -> None:
    def downstream(kind: str, name: str) -> Iterable[_Node]:
        if kind == "step":
            return (("attribute", output) for output in output_names(catalog.steps[name]))
        return (("step", id) for id in catalog.consumers.get(name, ()))

    # Leaving out Steps that nothing feeds lets a long chain grow at either end without being walked.
    fed = [step for step in edited if any(name in catalog.providers for name in step.collected)]
    if cycle := _find_cycle(fed, downstream):
        path = " -> ".join(f"{kind} {name!r}" for kind, name in cycle)
        raise Invalid(f"the attributes would form a cycle: {path}")


def check_sub_flow_cycles(catalog: Catalog, edited: Sequence[Step]) -> None:
    def goals(kind: str, id: str) -> Iterable[_Node]:
        flow = catalog.steps[id].flow
        return ((kind, goal) for goal in chain(*flow.goals)) if flow else ()

    if cycle := _find_cycle([step for step in edited if step.flow], goals):
        path = " -> ".join(repr(id) for _, id in cycle)
        raise Invalid(f"a sub-flow would contain itself, in the cycle {path}")


def _find_cycle(starts: Iterable[Step], successors: Callable[[str, str], Iterable[_Node]]) -> list[_Node]:
    """A cycle that can be reached from `starts`, with its first node again at the end; or nothing."""
    graph = TopologicalSorter[_Node]()
    waiting = [("step", step.id) for step in starts]
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        for successor in successors(*node):
            graph.add(node)
            graph.add(successor, node)
            if successor not in seen:
                seen.add(successor)
                waiting.append(successor)
    try:
        graph.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
