"""Entries of attention as a person reads them: what was sent, and what each action would do."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict, replace

from argyll.core.flows import resolving, views
from argyll.core.items import attention, keys, late, unfolded
from argyll.core.state.flow import Flow
from argyll.model.answers import Attention, Choice, LastCall, filled
from argyll.model.calls.attempts import Action, key_of
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.steps import Step
from argyll.model.flows.attention import Entry, Remedy, Resolution
from argyll.model.flows.messages import Resolve
from argyll.model.flows.state import Item, UndoOf

_DISMISS = Choice(
    Remedy.STANDS, "Dismisses this. The signal is kept, for a retry or the next wait with its key"
)
_GO_WITHOUT = Choice(Remedy.STANDS, "Leaves the Feed as it is")
_FOLD = Choice(Remedy.FOLD, "Folds the work once into the Feed as it is defined now")
_UNDONE = "Calls nothing. The work was undone by hand or never happened, so a retry does it again"


def of(flow: Flow) -> Iterator[Entry]:
    """The Flow's own, of every kind."""
    yield from (entry for entry, _ in (*attention.entries(flow), *late.entries(flow)))
    yield from unfolded.entries(flow)


def describe(flow: Flow, catalog: Catalog, now: int) -> Iterator[Any]:
    """The same in full. `catalog` is today's, whose definitions an undo or a fold would use."""
    asked = {each: Resolve(Resolution(each), catalog.steps, catalog.feeds) for each in Remedy}
    for entry, item in attention.entries(flow):
        choices = [
            Choice(action, _effect(flow, item, message), needs)
            for action, message in asked.items()
            if (needs := resolving.needs_of(flow, item, message, now)) is not None
        ]
        choices += _forced_undo(flow, item, asked[Remedy.UNDO], now)
        inputs = views.shown_inputs(flow, item)
        yield _entry(entry, choices, inputs=inputs, outputs=item.outputs, sent=_sent(flow, item))
    for entry, item in late.entries(flow):
        yield _entry(entry, [_DISMISS], inputs=views.shown_inputs(flow, item))
    foldable = unfolded.to_resolve(flow, asked[Remedy.FOLD])
    for entry in unfolded.entries(flow):
        yield _entry(entry, [_FOLD, _GO_WITHOUT] if entry.token in foldable else [_GO_WITHOUT])


def _forced_undo(flow: Flow, item: Item, undo: Resolve, now: int) -> list[Choice]:
    """A choice of its own, if today's definition has another host than the one that did the work."""
    forced = replace(undo, resolution=Resolution(Remedy.UNDO, force=True))
    if resolving.definition_to_undo(flow, item, forced) == resolving.definition_to_undo(flow, item, undo):
        return []
    needs = resolving.needs_of(flow, item, forced, now)
    text = f"{_effect(flow, item, forced)}. That is today's host, and another did the work"
    return [] if needs is None else [Choice(Remedy.UNDO, text, [*needs, "force"])]


def _entry(entry: Entry, choices: list[Choice], **more: object) -> Any:
    return filled(Attention, **asdict(entry), choices=choices, **more)


def _sent(flow: Flow, item: Item) -> Any:
    """The item's last call, by which a person can find its work at the provider."""
    undo = item.compensation if item.compensation and item.compensation.first_sent_at else None
    action = Action.COMPENSATE if undo else Action.INVOKE
    step = flow.definition(item) if undo else flow.graph.steps[item.step]
    if not (call := _call(step, action)):
        return None
    key = key_of(item.token, action, undo.fresh_key if undo else 0, item.undo_of is UndoOf.LATE_SUCCESS)
    return filled(LastCall, action=action, call=call, key=key, at=keys.first_sent_at(item, action))


def _call(step: Step, action: Action) -> str | None:
    is_undo = action is Action.COMPENSATE
    if step.http and (http := step.http.compensate if is_undo else step.http.invoke):
        through = f" of connection {step.connection}" if step.connection else ""
        return f"{http.method} {http.endpoint}{through}"
    if step.task and (task := step.task.compensate if is_undo else step.task.invoke):
        return f"the task {task.name}"
    return f"a runner's {'undo' if is_undo else 'function'} for {step.id}" if step.runner else None


def _effect(flow: Flow, item: Item, message: Resolve) -> str:
    stops = ". The engine stops trying" if item.trying_until else ""
    if message.resolution.action is Remedy.UNDO:
        step = resolving.definition_to_undo(flow, item, message)
        call = (step and _call(step, Action.COMPENSATE)) or "the compensations"
        return f"Calls {call}. This stays listed until that succeeds"
    if message.resolution.action is Remedy.UNDONE:
        return _UNDONE + stops
    if item.outputs is None:
        return (
            f"Calls nothing, and accepts the work. Unless its outputs are given, a retry asks for them{stops}"
        )
    return f"Calls nothing, and accepts the work, so a retry keeps it{stops}"
