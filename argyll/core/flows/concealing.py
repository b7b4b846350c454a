"""The last step of a transition: sensitive values leave its events, errors, spans and folds."""

from msgspec.structs import replace

from argyll.core.items import copies
from argyll.core.state.flow import Flow
from argyll.core.state.masking import Masks, in_call
from argyll.core.state.transition import Transition
from argyll.model.definitions.steps import called
from argyll.model.events import Event
from argyll.model.flows.effects import Contribution
from argyll.model.flows.failures import Failure
from argyll.model.flows.messages import Abandon, Abort, Letter, NeedsAttention, Report
from argyll.model.flows.state import ActionState, FlowEnd, Item, StepState
from argyll.model.values.json import Json


def conceal(t: Transition) -> None:
    if t.head.found:
        t.effects.contributions = [_unless_hidden(t.flow, each) for each in t.effects.contributions]
    if not t.flow.is_sensitive:
        return
    effects, masks = t.effects, Masks(t.flow)
    t.gather_texts_again()
    _mask_errors_in_state(t)
    effects.events = [_event(t, each, masks, t.failures.get(n)) for n, each in enumerate(effects.events)]
    effects.posts = [post._replace(letter=_letter(t, post.letter)) for post in effects.posts]
    for key, owed in effects.owed.items():
        if owed and (last := owed.retrying):
            effects.owed[key] = owed._replace(retrying=last._replace(error=t.masked(last.error)))
    effects.spans = [span._replace(error=span.error and t.masked(span.error)) for span in effects.spans]
    effects.contributions = [
        each._replace(outputs=masks.outputs(each.outputs)) for each in effects.contributions
    ]
    for place, attempt in enumerate(effects.attempts):
        sensitive = in_call(t.flow, t.flow.item(attempt.call.token))
        effects.attempts[place] = attempt._replace(call=replace(attempt.call, sensitive=sensitive))


def _unless_hidden(flow: Flow, contribution: Contribution) -> Contribution:
    """Every reader sees a Feed's value and keys, and to fold a mask would spoil them. So the fold fails."""
    feed, produced = contribution.feed, contribution.outputs
    if problem := copies.why_no_key(
        flow, called(feed.key, flow.graph.steps[contribution.step_id].attributes)
    ):
        return contribution._replace(key="", key_error=problem)
    if feed.key and flow.is_damaged(contribution.key):
        return contribution._replace(key="", key_error=copies.is_damaged(feed.key))
    for name in filter(produced.__contains__, feed.attributes):
        if name in flow.sensitive.names:
            return contribution._replace(
                key_error=f"{copies.has_become_sensitive(name)}, so it can't be folded"
            )
        if flow.is_damaged(produced[name]):
            return contribution._replace(key_error=copies.is_damaged(name))
    return contribution


def _mask_errors_in_state(t: Transition) -> None:
    failed: list[FlowEnd | StepState | ActionState | None] = [t.head.end]
    if t.head.parent:
        t.head.parent.undo_failure = _masked(t, t.head.parent.undo_failure)
    for record in t.flow.touched():
        if isinstance(record, Item):
            failed += (record.invocation, record.compensation)
        elif isinstance(record, StepState):
            failed.append(record)
            record.tolerated = _masked(t, record.tolerated)
    for each in filter(None, failed):
        each.failure = _masked(t, each.failure)


def _masked(t: Transition, failure: Failure | None) -> Failure | None:
    return failure and t.masked_failure(failure)


def _event(t: Transition, event: Event, masks: Masks, failure: Failure | None) -> Event:
    def shown(field: str, value: Json) -> Json:
        match field:
            case "init":
                return {name: masks.candidates(name, values) for name, values in value.items()}
            case "inputs":
                return masks.inputs(event.data["step_id"], value)
            case "outputs" | "result":
                return masks.outputs(value)
            case "progress":
                return masks.progress(event.data["step_id"], value)
            case "value":
                return masks.value(event.data["key"], value)
            case "error" if failure:
                return t.masked_failure(failure).error
            case "error" | "note":
                return value and t.masked(value)
        return value

    return Event(event.type, {field: shown(field, value) for field, value in event.data.items()})


def _letter(t: Transition, letter: Letter) -> Letter:
    """The Flow that gets it may not know the texts that this one does."""
    match letter:
        case Report(failure=failure, undo_failure=undo_failure):
            return replace(letter, failure=_masked(t, failure), undo_failure=_masked(t, undo_failure))
        case Abort() | Abandon():
            return replace(letter, failure=t.masked_failure(letter.failure))
        case NeedsAttention(entry):
            return NeedsAttention(replace(entry, error=t.masked(entry.error)))
    return letter
