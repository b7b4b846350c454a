"""`after`: whether the Steps that a Step comes after let it go on.

| The earlier Step | The later one |
| --- | --- |
| Completed, or was skipped | Goes on |
| Failed | Fails |
| Tolerated an item that was a no: see `settling` | Fails |
| Was skipped for lack of a value that a failure kept from it | Fails, since nothing was really asked |
"""

from collections.abc import Iterable

from argyll.core.state.flow import Flow
from argyll.model.definitions.steps import Attribute, Step


def awaited(flow: Flow, step: Step) -> tuple[str, ...]:
    return tuple(each for each in step.after if not flow.step(each).end)


def barred_by(flow: Flow, step: Step) -> tuple[str, str] | None:
    """The first of its earlier Steps that keeps it from running, and the root cause of that."""
    for earlier in step.after:
        state = flow.step(earlier)
        if state.end and (cause := state.end.cause or state.end.starved_by or (state.said_no and earlier)):
            return earlier, cause
    return None


def starved_by(flow: Flow, step_id: str, unmet: Iterable[Attribute]) -> str | None:
    """For a Step that is being skipped for these inputs: the root cause, if a failure left one empty."""
    if not flow.graph.has_after:
        return None
    intakes = ((each, flow.step(step_id).intake(each.name)) for each in unmet)
    # Any other had a value, and that decided.
    empty = (each for each, had in intakes if had and not had.met and len(had.passed) == had.seen)
    return cause_of_lack(flow, empty)


def cause_of_lack(flow: Flow, attributes: Iterable[Attribute]) -> str | None:
    """The first failure that kept a provider from giving one of these inputs."""
    causes = []
    for attribute in (each for each in attributes if each.receives_value):
        for provider in flow.graph.providers(attribute):
            if (state := flow.step(provider)).end and attribute.name not in flow.outputs(provider):
                own = provider if state.tolerated else None
                causes.append(state.end.cause or state.end.starved_by or own)
    return min(filter(None, causes), key=flow.order_of_end, default=None)
