"""The Work Items that a person must look at."""

from collections.abc import Iterator

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind, Entry
from argyll.model.flows.messages import NeedsAttention
from argyll.model.flows.state import Item


def entry_of(flow: Flow, item: Item) -> Entry | None:
    if item.handed_to or not item.attention:
        return None
    error = item.error or "an earlier flow left it unresolved"
    return Entry(item.attention, flow.head.id, item.step, item.token, error)


def entries(flow: Flow) -> Iterator[tuple[Entry, Item]]:
    """The Flow's own, without those of its children."""
    for step_id in flow.graph.steps if flow.head.retry_of else sorted(flow.graph.undoable):
        yield from ((entry, item) for item in flow.all_items(step_id) if (entry := entry_of(flow, item)))


def begin(t: Transition, item: Item, kind: AttentionKind) -> None:
    item.attention = kind
    if entry := entry_of(t.flow, item):
        t.effects.attention[t.head.id, item.token] = kind
        announce(t, entry)
        if t.head.parent:
            t.post(t.head.root_id, f"needed/{item.token}/{t.now}", NeedsAttention(entry))


def announce(t: Transition, entry: Entry) -> None:
    about = {"step_id": entry.step_id, "token": entry.token, "kind": entry.kind.value, "error": entry.error}
    below = {} if entry.flow_id == t.head.id else {"child_flow_id": entry.flow_id}
    t.emit(EventType.ATTENTION_NEEDED, **about, **below)


def end(t: Transition, item: Item) -> None:
    if item.attention:
        item.attention = None
        t.effects.attention[t.head.id, item.token] = None
