"""Signals that came after their wait had failed. A Flow that has failed lists them, one entry for each wait.

The entry is about a signal and not about work, so a retry neither takes it over nor is held up by it.
"""

from collections.abc import Iterator

from argyll.core.items import attention
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind, Entry, Remedy, Resolution
from argyll.model.flows.messages import Late
from argyll.model.flows.state import Item
from argyll.model.waiting.signals import SignalStatus

_MOST_NAMED = 3


def entries(flow: Flow) -> Iterator[tuple[Entry, Item]]:
    for step_id, step in flow.graph.steps.items() if flow.head.failure else ():
        if step.wait and step.wait.signal:
            yield from ((entry, item) for item in flow.items(step_id) if (entry := _entry_of(flow, item)))


def hear(t: Transition, letter: Late) -> None:
    """Using or withdrawing a signal sends a letter too, so the last one read sees what has become of it."""
    if not ((item := t.flow.find_item(letter.token)) and item.has_failed and t.graph.steps[item.step].wait):
        return
    was_listed = _entry_of(t.flow, item)
    # Retention may have deleted an expired signal while the letter was on its way.
    status = t.world.signal_status(letter.signal_id)
    if status in (SignalStatus.KEPT, SignalStatus.EXPIRED) or (status is None and letter.is_left):
        item.late_signals = {letter.signal_id: True} | item.late_signals
    else:
        item.late_signals = {id: listed for id, listed in item.late_signals.items() if id != letter.signal_id}
    if not (entry := _entry_of(t.flow, item)):
        if was_listed:
            t.effects.attention[t.head.id, item.token] = None
    elif not was_listed:
        attention.list_entry(t, entry)


def list_all(t: Transition) -> None:
    """The Flow has just failed, and signals may have come while it still might not."""
    for entry, item in entries(t.flow):
        if not t.effects.attention.get((t.head.id, item.token)):
            attention.list_entry(t, entry)


def to_dismiss(flow: Flow, resolution: Resolution) -> list[Item]:
    fits = resolution.action is Remedy.STANDS and resolution.outputs is None
    return [item for entry, item in entries(flow) if resolution.covers(entry)] if fits else []


def dismiss(t: Transition, resolution: Resolution) -> None:
    for item in to_dismiss(t.flow, resolution):
        note = {"note": resolution.note} if resolution.note else {}
        t.emit_for(item, EventType.ATTENTION_RESOLVED, action=resolution.action.value, **note)
        item.late_signals = dict.fromkeys(item.late_signals, False)
        t.effects.attention[t.head.id, item.token] = None


def _entry_of(flow: Flow, item: Item) -> Entry | None:
    if not (flow.head.failure and (ids := sorted(id for id, listed in item.late_signals.items() if listed))):
        return None
    more = f" and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
    error = f"signal{'s' * (len(ids) > 1)} {', '.join(ids[:_MOST_NAMED])}{more} came too late for this wait"
    return Entry(AttentionKind.LATE_SIGNAL, flow.head.id, item.step, item.token, error)
