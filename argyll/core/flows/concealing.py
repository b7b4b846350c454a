"""The last step of a transition: sensitive values leave its events, errors, spans and folds."""

from msgspec.structs import replace

from argyll.core.state.masking import Masks, in_call
from argyll.core.state.transition import Transition
from argyll.model.events import Event
from argyll.model.flows.messages import Abandon, Abort, Letter, Needed, Report
from argyll.model.flows.state import Item, StepState, StepStatus
from argyll.model.values.json import Json


def conceal(t: Transition) -> None:
    if not t.graph.plan.is_sensitive:
        return
    effects, masks = t.effects, Masks(t.graph.plan)
    t.gather_texts_again()
    _mask_errors_in_state(t)
    effects.events = [_event(t, event, masks) for event in effects.events]
    effects.posts = [post._replace(letter=_letter(t, post.letter)) for post in effects.posts]
    effects.spans = [span._replace(error=span.error and t.masked(span.error)) for span in effects.spans]
    effects.contributions = [
        each._replace(outputs=masks.outputs(each.outputs)) for each in effects.contributions
    ]
    for place, attempt in enumerate(effects.attempts):
        sensitive = in_call(t.flow, t.flow.item(attempt.call.token))
        effects.attempts[place] = attempt._replace(call=replace(attempt.call, sensitive=sensitive))


def _mask_errors_in_state(t: Transition) -> None:
    t.head.error = t.head.error and t.masked(t.head.error)
    t.head.undo_error = t.head.undo_error and t.masked(t.head.undo_error)
    for record in t.flow.touched():
        if isinstance(record, Item):
            record.error = record.error and t.masked(record.error)
            record.failure = record.failure and t.masked(record.failure)
        elif isinstance(record, StepState) and record.status is not StepStatus.SKIPPED:
            record.error = record.error and t.masked(record.error)  # the rules compare the reasons for skips


def _event(t: Transition, event: Event, masks: Masks) -> Event:
    def shown(field: str, value: Json) -> Json:
        match field:
            case "init":
                return {name: masks.candidates(name, values) for name, values in value.items()}
            case "inputs":
                return masks.inputs(event.data["step_id"], value)
            case "outputs" | "result":
                return masks.outputs(value)
            case "value":
                return masks.value(event.data["key"], value)
            case "error" | "note":
                return value and t.masked(value)
        return value

    return Event(event.type, {field: shown(field, value) for field, value in event.data.items()})


def _letter(t: Transition, letter: Letter) -> Letter:
    """The Flow that gets it may not know the texts that this one does."""
    match letter:
        case Report(error=error, undo_error=undo_error):
            return replace(
                letter, error=error and t.masked(error), undo_error=undo_error and t.masked(undo_error)
            )
        case Abort(error) | Abandon(error):
            return replace(letter, error=t.masked(error))
        case Needed(entry):
            return Needed(replace(entry, error=t.masked(entry.error)))
    return letter
