"""Which pending Steps are still wanted, and by which goal sets."""

from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import ending
from argyll.core.steps.inputs import is_undecided
from argyll.model.flows.state import StepStatus

NOT_NEEDED = "outputs not needed"


def prune(t: Transition, step_id: str) -> None:
    """A Step is wanted by the sets whose goal it is, and by those that want a Step still waiting for it."""
    flow, state = t.flow, t.flow.step(step_id)
    if state.status is not StepStatus.PENDING:
        return
    before = flow.wanted_by(step_id)
    wanted = t.graph.goal_of[step_id] & flow.live_sets
    for consumer, name in t.graph.consumers[step_id]:
        if wanted == before:
            break
        if (waiting := flow.step(consumer)).status is StepStatus.PENDING and is_undecided(waiting, name):
            wanted |= flow.wanted_by(consumer)

    if not wanted:
        ending.skip(t, step_id, NOT_NEEDED)
    elif wanted != before:
        state.unwanted |= before & ~wanted
        for provider in t.graph.upstream[step_id]:
            t.add(Rule.PRUNE, provider)
    if state.window is not None and not flow.is_awake(step_id):
        ending.close_window(t, step_id)
