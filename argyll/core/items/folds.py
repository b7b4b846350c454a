"""What is folded into Feeds, and when."""

from msgspec.structs import replace

from argyll.core.items import outputs
from argyll.core.state.transition import Transition
from argyll.model.effects import Contribution
from argyll.model.events import Event, EventType
from argyll.model.feeds import FeedState
from argyll.model.flows import ItemStatus, StepStatus
from argyll.model.limits import Limits
from argyll.model.scripts import Evaluate, ScriptError
from argyll.model.values import JsonObject, dumps, same


def contribute(t: Transition, step_id: str, produced: JsonObject) -> None:
    for feed in t.graph.folds_into.get(step_id, ()):
        if any(name in produced for name in feed.attributes):
            t.effects.contributions.append(Contribution(feed, step_id, produced))


def contribute_what_stood(t: Transition) -> None:
    """At deactivation, completed Steps that could have been undone fold the items that were not."""
    states = {step_id: t.flow.step(step_id) for step_id in t.graph.folds_into if step_id in t.graph.undoable}
    for step_id, state in sorted(states.items(), key=lambda entry: entry[1].order):
        if state.status is StepStatus.COMPLETED and state.undone < state.items:
            stood = [item for item in t.flow.items(step_id) if item.status is not ItemStatus.COMPENSATED]
            contribute(t, step_id, outputs.combine(t.graph.steps[step_id], stood))


def fold(
    state: FeedState, flow_id: str, contribution: Contribution, evaluate: Evaluate, limits: Limits, now: int
) -> tuple[FeedState, Event | None]:
    """The Feed after one contribution, and the event for its log unless nothing came of it."""
    feed, step_id, produced = contribution
    watched = {name: produced[name] for name in feed.attributes if name in produced}
    named = {"feed_id": feed.id, "version": feed.version}
    try:
        value = evaluate(feed.fold_site, {"feed": state.value, **watched})
        if len(dumps(value)) > limits.body_bytes:
            raise ScriptError(f"the new value is larger than the limit of {limits.body_bytes} bytes")
    except ScriptError as error:
        failure = {"flow_id": flow_id, "step_id": step_id, "outputs": produced, "error": str(error)}
        return replace(state, next_sequence=state.next_sequence + 1), Event(
            EventType.FEED_FOLD_FAILED, named | failure
        )
    if same(value, state.value):
        return state, None
    folded = replace(state, value=value, updated_at=now, next_sequence=state.next_sequence + 1)
    return folded, Event(EventType.FEED_FOLDED, named | {"value": value})
