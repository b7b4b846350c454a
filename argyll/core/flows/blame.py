"""The error of a failed Flow: which Step was the root cause, and why."""

from collections.abc import Iterator

from argyll.core.state.flow import Flow
from argyll.core.steps import inputs, starting
from argyll.model.definitions.steps import Attribute
from argyll.model.flows.state import StepStatus


def error_for(flow: Flow, cause: str) -> str:
    state = flow.step(cause)
    names = f" ({', '.join(state.unsatisfied)})" if state.unsatisfied else ""
    return "; ".join([f"step {cause} failed: {state.error}{names}", *_rejections(flow, cause)])


def _rejections(flow: Flow, cause: str) -> Iterator[str]:
    """The predicates and matches that turned away the providers of the inputs which the Step lacked."""
    found = _providers_of_lacking(flow, cause)
    for step_id in found:  # it grows as it is read
        state = flow.step(step_id)
        reason = state.error if state.status is StepStatus.SKIPPED else None
        if reason == starting.REJECTED:
            yield f"step {step_id} was skipped because its predicate was false"
        elif reason == inputs.NO_MATCH:
            if tested := [each.name for each in _lacking(flow, step_id) if _had_candidate(flow, each)]:
                yield f"step {step_id} was skipped because its match on {', '.join(tested)} was false"
            else:
                found += [each for each in _providers_of_lacking(flow, step_id) if each not in found]


def _lacking(flow: Flow, step_id: str) -> list[Attribute]:
    return [flow.graph.steps[step_id].collected[name] for name in flow.step(step_id).unsatisfied]


def _providers_of_lacking(flow: Flow, step_id: str) -> list[str]:
    return sorted({provider for each in _lacking(flow, step_id) for provider in flow.graph.providers(each)})


def _had_candidate(flow: Flow, attribute: Attribute) -> bool:
    return bool(flow.init_names.get(attribute.name) or flow.supply_for(attribute).steps)
