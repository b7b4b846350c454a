"""The Work Items that a person must look at."""

from collections.abc import Iterator

from argyll.core.items import doubt
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind, Entry
from argyll.model.flows.messages import Needed
from argyll.model.flows.state import Item, ItemStatus, StepStatus


def kind_needed(item: Item) -> AttentionKind | None:
    """The kind of the item's entry, whether this Flow or a retry holds it now."""
    failed_in_first_release = item.status is ItemStatus.COMPENSATE_FAILED and item.undo_doubt is None
    return AttentionKind.NOT_UNDONE if failed_in_first_release and not item.child else item.attention


def record_failed_undo(item: Item) -> None:
    """Stores what can only be read from the error of a compensation that failed under the first release."""
    if item.status is ItemStatus.COMPENSATE_FAILED:
        item.attention, item.undo_doubt = kind_needed(item), doubt.of_undo(item)


def entry_of(flow: Flow, item: Item) -> Entry | None:
    if item.handed_to or not (kind := kind_needed(item)):
        return None
    error = item.error or item.failure or "an earlier flow left it unresolved"
    return Entry(kind, flow.head.id, item.step, item.token, error)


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
            t.post(t.head.root_id, f"needed/{item.token}/{t.now}", Needed(entry))


def begin_those_of_first_release(t: Transition) -> None:
    """That release listed nothing, so a Flow that it began may have failed work with no entry."""
    for step_id in sorted(t.graph.undoable.difference(t.graph.plan.children)):
        if t.head.undo_error or t.flow.step(step_id).status is StepStatus.FAILED:
            for item in t.flow.items(step_id):
                if not item.attention and kind_needed(item):
                    record_failed_undo(item)
                    begin(t, item, AttentionKind.NOT_UNDONE)
                elif item.status is ItemStatus.FAILED and item.doubt is None and doubt.of_work(item):
                    item.doubt = True
                    begin(t, item, AttentionKind.IN_DOUBT)


def announce(t: Transition, entry: Entry) -> None:
    about = {"step_id": entry.step_id, "token": entry.token, "kind": entry.kind.value, "error": entry.error}
    below = {} if entry.flow_id == t.head.id else {"child_flow_id": entry.flow_id}
    t.emit(EventType.ATTENTION_NEEDED, **about, **below)


def end(t: Transition, item: Item) -> None:
    if item.attention:
        item.attention = None
        t.effects.attention[t.head.id, item.token] = None
