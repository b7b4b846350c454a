"""The Work Items that a person must look at."""

from collections.abc import Iterator

from argyll.core.items import remains
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind, Entry
from argyll.model.flows.messages import ListDoubt, NeedsAttention
from argyll.model.flows.state import UNSETTLED, Item, Remains


def entry_of(flow: Flow, item: Item) -> Entry | None:
    if item.handed_to or not item.attention:
        return None
    error = _reason(flow, item) or "an earlier flow left it unresolved"
    return Entry(item.attention, flow.head.id, item.step, item.token, error, item.trying_until)


def _reason(flow: Flow, item: Item) -> str | None:
    state = flow.step(item.step)
    if item.attention is AttentionKind.KEPT:
        return state.kept
    if item.step in flow.graph.undoable or item.outputs is None:
        return item.error
    if item.error:
        return f"{item.error}; the work was done all the same"
    return f"the work was done, but {state.failure.error}" if state.failure else None


def entries(flow: Flow) -> Iterator[tuple[Entry, Item]]:
    """The Flow's own, without those of its children."""
    for step_id in flow.graph.steps:
        items = flow.all_items(step_id) if flow.head.retry_of else remains.items_of_note(flow, step_id)
        yield from ((entry, item) for item in items if (entry := entry_of(flow, item)))


def begin(t: Transition, item: Item, kind: AttentionKind) -> None:
    item.attention = kind
    if entry := entry_of(t.flow, item):
        list_entry(t, entry)


def list_entry(t: Transition, entry: Entry) -> None:
    t.effects.attention[t.head.id, entry.token] = entry.kind
    announce(t, entry)
    if t.head.parent:
        t.post(t.head.root_id, f"needed/{entry.token}/{t.now}", NeedsAttention(entry))


def review(t: Transition, item: Item) -> None:
    """Lists an item that has no compensation, or ends its entry, by what is now known of its work."""
    if not remains.is_unaccounted(t.flow, item):
        if item.attention is AttentionKind.IN_DOUBT:
            end(t, item)
    elif _lists_doubt(t.flow, item.step):
        _list_in_doubt(t, item)


def list_handed_doubt(t: Transition, token: str) -> None:
    """What the item was built on has been undone in an earlier Flow, after that one handed it over."""
    item = t.flow.find_item(token)
    if item and (
        remains.is_unaccounted(t.flow, item) or (item.status in UNSETTLED and item.invocation.in_doubt)
    ):
        _list_in_doubt(t, item)


def _list_in_doubt(t: Transition, item: Item) -> None:
    if item.attention:
        return
    if item.handed_to:
        t.post(item.handed_to, f"list_doubt/{item.token}", ListDoubt(item.token))
    else:
        begin(t, item, AttentionKind.IN_DOUBT)


def list_doubt(t: Transition, step_id: str) -> None:
    """From now on the Step's work in doubt needs attention, and so does that in its children."""
    state = t.flow.step(step_id)
    if state.lists_doubt:
        return
    state.lists_doubt = True
    if step_id in t.graph.undoable and step_id not in t.graph.children:
        return  # its doubt is always seen to, so its items need not be read
    for item in remains.items_of_note(t.flow, step_id):
        if remains.is_unaccounted(t.flow, item):
            review(t, item)
        if item.child:
            tell_child(t, item)
    for child in remains.earlier_children(t.flow, step_id):
        if Remains.OPEN in child.remains:
            t.post(child.flow_id, "list_doubt", ListDoubt())


def yet_to_list(flow: Flow, peek: remains.Peek) -> Iterator[str]:
    """The Flows below this one that must list their doubt, and have not heard so. Earlier children count."""
    for step_id in sorted(flow.graph.children.keys() - flow.graph.pure):
        if not flow.step(step_id).lists_doubt:
            continue
        reports = [(flow.child_id(item), item.remains) for item in flow.items(step_id) if item.child]
        reports += [(each.flow_id, each.remains) for each in remains.earlier_children(flow, step_id)]
        for child in filter(None, (peek(id) for id, left in reports if Remains.OPEN in left)):
            has_heard = all(state.lists_doubt for state in child.steps().values())
            yield from yet_to_list(child, peek) if has_heard else [child.head.id]


def tell_child(t: Transition, item: Item) -> None:
    """Passes `list_doubt` on to a quiet child that has work to which it applies."""
    is_listed = _lists_doubt(t.flow, item.step) and item.step not in t.graph.pure
    if is_listed and Remains.OPEN in item.remains and not item.awaits_listing:
        work = t.flow.step(item.step).work
        assert work
        item.awaits_listing = True
        work.busy_children += 1
        t.add(Rule.TALLY, item.step)
        t.post(t.flow.child_id(item), "list_doubt", ListDoubt())


def _lists_doubt(flow: Flow, step_id: str) -> bool:
    return flow.step(step_id).lists_doubt or remains.is_final(flow, step_id)


def announce(t: Transition, entry: Entry) -> None:
    about = {"step_id": entry.step_id, "token": entry.token, "kind": entry.kind.value, "error": entry.error}
    below = {} if entry.flow_id == t.head.id else {"child_flow_id": entry.flow_id}
    t.emit(EventType.ATTENTION_NEEDED, **about, **below)


def end(t: Transition, item: Item) -> None:
    if item.attention:
        item.attention = None
        t.effects.attention[t.head.id, item.token] = None
