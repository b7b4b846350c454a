"""What a failed Flow gives its retry: results, tokens, children, and the work that needs attention."""

from collections.abc import Iterable

from msgspec.structs import replace

from argyll.core.flows.outlook import Outlook
from argyll.core.items import attention, doubt, folds
from argyll.core.state.flow import Flow, carry_over_record, item_record
from argyll.core.state.transition import Transition
from argyll.model.definitions.steps import OnFailure
from argyll.model.errors import Conflict
from argyll.model.flows.due import RESUME, Owed
from argyll.model.flows.messages import Cancel, HandOver, Message, Reveal
from argyll.model.flows.state import CarryOver, Head, Item, ItemStatus
from argyll.model.values.digests import digest

_ASK_AGAIN_MS = 1000


def request_of(flow: Flow) -> HandOver | None:
    """What a new child must first ask of the child that it retries, since a commit changes one Flow."""
    head = flow.head
    is_new_child = head.parent and head.retry_of and not head.begun
    return HandOver(head.id, frozenset(flow.graph.steps), head.afresh) if is_new_child else None


def answer(t: Transition, request: HandOver) -> None:
    """An undo may have begun since the root was retried, and what is handed over depends on its end."""
    t.effects.handed_over = None if t.head.busy_steps else hand_over(t, request)


def take_over(t: Transition, records: dict[str, object]) -> None:
    t.flow.add_records(records)
    list_entries(t, t.head, records)


def ask_again_later(t: Transition, messages: Iterable[Message]) -> None:
    """The child does not begin yet. Its letters stay unread, and so are delivered again."""
    if any(isinstance(message, Cancel | Reveal) for message in messages):
        raise Conflict(f"flow {t.head.id!r} waits for flow {t.head.retry_of!r} to undo work; try again")
    t.owe(RESUME, Owed(t.now + _ASK_AGAIN_MS, needs_worker=True))


def hand_over(t: Transition, to: HandOver, changed: frozenset[str] = frozenset()) -> dict[str, object]:
    """Returns the retry's records. Each item goes to one retry, which may ask again."""
    flow, records = t.flow, dict[str, object]()
    outlook = Outlook(flow, changed, to.afresh)
    for step_id in filter(to.step_ids.__contains__, flow.graph.steps):
        carry_over = CarryOver(outlook.kept(step_id))
        for item in flow.all_items(step_id):
            if item.handed_to in (None, to.flow_id) and _is_passed_on(flow, item, carry_over):
                records[item_record(item.token)] = leftover = _hand_on(t, item, to.flow_id)
                if step_id in outlook.changed and step_id not in flow.graph.undoable:
                    leftover.follow = None  # it would answer another request than the one now asked for
                carry_over.leftovers.append(item.token)
        carry_over.tokens = _hand_on_tokens(flow, step_id, to.flow_id, set(carry_over.leftovers))
        if step_id in flow.graph.plan.children:
            carry_over.children = outlook.children(step_id)
        if carry_over.leftovers or (carry_over.children and step_id in flow.graph.undoable):
            carry_over.elements = _elements(flow, step_id)
        if carry_over != CarryOver():
            records[carry_over_record(step_id)] = carry_over
    return records


def list_entries(t: Transition, retry: Head, records: dict[str, object]) -> None:
    """The entries among the records are the retry's now. They were announced when they began."""
    for record in records.values():
        if isinstance(record, Item) and record.attention:
            t.effects.attention[retry.id, record.token] = record.attention


def _is_passed_on(flow: Flow, item: Item, carry_over: CarryOver) -> bool:
    """Whether the item's work stands, or may, and is not simply part of a result that is kept."""
    if item.status is ItemStatus.COMPENSATED or (item.child and item.step in flow.graph.undoable):
        return False
    if item.attention or item.stands or item.status is ItemStatus.COMPENSATE_FAILED:
        return True
    if carry_over.kept or (flow.step(item.step).started_at and flow.is_leftover(item)):
        return False
    if item.status is ItemStatus.SUCCEEDED:
        return flow.graph.steps[item.step].work.on_failure is OnFailure.CONTINUE
    succeeded_late = item.outputs is not None and item.doubt is not None
    return succeeded_late or doubt.of_work(item)


def _hand_on(t: Transition, item: Item, retry_id: str) -> Item:
    item.handed_to = retry_id
    attention.record_failed_undo(item)
    if item.attention:
        t.effects.attention[t.head.id, item.token] = None
    leftover = replace(
        item,
        earlier_inputs=t.flow.inputs_of_work(item),
        folded=folds.has_folded(t.flow, item),
        handed_to=None,
        sent=False,
        child=None,
        earlier_child=None,
        undo_definition=None,
    )
    if item.status is ItemStatus.FAILED and not (item.stands and item.outputs is not None):
        # The retry calls again under this token, and counts a success that is known only if that fails.
        known_success = item.outputs if item.step in t.graph.undoable else None
        leftover.doubt, leftover.outputs, leftover.early_success = True, None, known_success
    return leftover


def _hand_on_tokens(flow: Flow, step_id: str, retry_id: str, passed_on: set[str]) -> dict[str, list[str]]:
    """Those of items that ran out of retries with no doubt, and those that this Flow never used."""
    tokens: dict[str, list[str]] = {}
    if (unused := flow.carry_over(step_id)) and unused.handed_to in (None, retry_id):
        tokens, unused.handed_to = {inputs: list(each) for inputs, each in unused.tokens.items()}, retry_id
    for item in flow.items(step_id):
        if item.status is ItemStatus.FAILED and item.token not in passed_on:
            if not item.handed_to and (item.unanswered or item.outputs is not None):
                item.handed_to = retry_id
            if item.handed_to == retry_id:
                tokens.setdefault(digest(flow.item_inputs(item)), []).append(item.token)
    return tokens


def _elements(flow: Flow, step_id: str) -> list[str]:
    if not flow.graph.steps[step_id].for_each:
        return []
    own = [digest(item.elements) for item in flow.items(step_id)]
    return own or (flow.carry_over(step_id) or CarryOver()).elements
