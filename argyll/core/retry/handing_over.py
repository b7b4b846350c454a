"""The failed Flow's part in a retry: it hands over results, tokens, children and attention entries."""

from collections.abc import Iterable

from msgspec.structs import replace

from argyll.core.items import attention, folds, keys, remains, spans
from argyll.core.retry import keeping, line, refusing
from argyll.core.retry.keeping import Keep
from argyll.core.state import labels, roots
from argyll.core.state.flow import FOUND, Flow, carry_over_record, item_record
from argyll.core.state.transition import Transition
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import Step
from argyll.model.errors import AlreadyRetried, Conflict
from argyll.model.events import EventType
from argyll.model.flows.labels import LabelKind
from argyll.model.flows.messages import HandOver, Retry
from argyll.model.flows.state import CarryOver, Doubt, Head, Item, ItemStatus, Kept
from argyll.model.values.digests import digest
from argyll.model.values.json import same


def start_retry(t: Transition, retry: Retry) -> None:
    flow, head = t.flow, t.head
    line.check_has_failed(head)
    if head.deactivated_at is None:
        busy = ", ".join(repr(id) for id, state in flow.steps().items() if state.busy)
        at = f", which waits for step {busy}," if busy else ""
        raise Conflict(
            f"flow {head.id!r} has not deactivated yet: let its rollback{at} end,"
            " resolve whatever then needs attention, and retry"
        )
    if head.retried_by:
        raise AlreadyRetried(f"flow {head.id!r} has been retried as {head.retried_by!r}")
    if t.world.existing([retry.flow_id]):
        raise Conflict(f"flow {retry.flow_id!r} exists, and is no retry of {head.id!r}")

    init = {name: flow.init(name) or [] for name in flow.init_names}
    given = {name: [value] for name, value in retry.inputs.items()}
    changed = frozenset(name for name in given if not same(given[name], init.get(name)))
    request = FlowRequest(
        flow.graph.plan.goals,
        init | given,
        head.start.space_id,
        head.start.tags,
        head.start.chain,
        flow.exclusive_keys(),
        priority=head.priority,
        started_by=head.start.started_by,
        tenant=head.tenant,
        warn_after=head.start.warn_after,
        timeout=head.start.timeout,
    )
    plan = t.world.plan_to_start(request, flow.graph.plan.sensitive)
    # A refusal changes nothing, so one that spared the right sensitive value would let guesses be tried.
    if may_be_new := changed.union(filter(flow.sensitive.covers, given)):
        refusing.check_nothing_final_changes(t.world, flow, plan, may_be_new)
    refusing.check_nothing_repeats(t.world, flow, plan, may_be_new, afresh=False)

    new = roots.new(retry.flow_id, request, plan, retry.seed, t.now, flow.is_sensitive)
    new.head.retry_of, head.retried_by = head.id, retry.flow_id
    new.head.asked_by = t.actor
    new.head.trace = spans.trace_of_retry(t)
    new.head.line_id = head.line_id or retry.line_id
    new.head.line_key = line.key_of(head)
    records = _hand_over(t, HandOver(retry.flow_id, plan.steps, afresh=False), changed)
    new.records.update(records)
    new.head.found = FOUND in records
    list_entries(t, new.head, records.values())
    labels.add_first(t, new.head, plan)
    labels.add(t, LabelKind.RETRIED, [""])
    t.effects.new_flows[new.head.id] = new
    t.emit(EventType.FLOW_RETRIED, retried_by=retry.flow_id)


def answer(t: Transition, request: HandOver) -> None:
    t.effects.handed_over = None if is_undoing(t.flow) else _hand_over(t, request)


def is_undoing(child: Flow) -> bool:
    """An undo may have begun since the root was retried, and what is handed over depends on its end."""
    return bool(child.head.busy_steps) or any(item.trying_until for _, item in attention.entries(child))


def list_entries(t: Transition, retry: Head, records: Iterable[object]) -> None:
    """The entries among the records are the retry's now. They were announced when they began."""
    for record in records:
        if isinstance(record, Item) and record.attention:
            t.effects.attention[retry.id, record.token] = record.attention


def _hand_over(t: Transition, to: HandOver, changed: frozenset[str] = frozenset()) -> dict[str, object]:
    records = records_for(t.flow, to, changed)
    for record in records.values():
        if isinstance(record, Item) and record.attention:
            t.effects.attention[t.head.id, record.token] = None
    return records


def records_for(flow: Flow, to: HandOver, changed: frozenset[str] = frozenset()) -> dict[str, object]:
    """Marks in `flow` what it hands over. Each item goes to one retry, which may ask again."""
    records = dict[str, object]()
    if flow.found:
        records[FOUND] = flow.found
    results = keeping.Results(flow, changed, to.afresh)
    for step_id in filter(to.steps.__contains__, flow.graph.steps):
        kept = _result_for(flow, results, to.steps[step_id])
        carry_over = CarryOver(tokens=_unused_tokens(flow, step_id, to.flow_id))
        for item in flow.all_items(step_id):
            keep = keeping.of_item(flow, item, result_is_kept=bool(kept))
            if keep is Keep.NOTHING or item.handed_to not in (None, to.flow_id):
                continue
            item.handed_to = to.flow_id
            if keep is Keep.TOKEN:
                sent = flow.inputs_of_work(item) if flow.is_leftover(item) else flow.item_inputs(item)
                carry_over.tokens.setdefault(digest(sent), []).append(item.token)
                continue
            records[item_record(item.token)] = _as_leftover(
                flow, item, to.steps[step_id], step_id in results.changed
            )
            carry_over.leftovers.append(item.token)
        if kept:
            tokens = (item.token for item in keeping.items_of_result(flow, step_id))
            carry_over.kept = replace(
                kept, items=tuple(each for each in tokens if item_record(each) in records)
            )
        if step_id in flow.graph.plan.children:
            carry_over.children = results.children(step_id)
            inherited = (flow.carry_over(step_id) or carry_over).uncounted
            carry_over.uncounted = (
                flow.step(step_id).items if keeping.is_exhausted(flow, step_id) else inherited
            )
        if carry_over.leftovers or (carry_over.children and step_id in flow.graph.undoable):
            carry_over.elements = _elements(flow, step_id)
        if carry_over != CarryOver():
            carry_over.final = flow.step(step_id).final or (flow.carry_over(step_id) or carry_over).final
            if step_id in flow.graph.undoable:
                carry_over.upheld_by = list(remains.final_work_built_on(flow, step_id))
            records[carry_over_record(step_id)] = carry_over
    return records


def _result_for(flow: Flow, results: keeping.Results, today: Step) -> Kept | None:
    """One of another shape can't be used. Pure work is then done again, and other work must not be."""
    kept = results.kept(today.id)
    if not (kept and keeping.is_regrouped(flow, today, kept)):
        return kept
    is_pure = today.id in flow.graph.pure
    return None if is_pure else replace(kept, for_each=keeping.for_each_of(flow, kept, today.id))


def _as_leftover(flow: Flow, item: Item, today: Step, inputs_changed: bool) -> Item:
    is_undoable = item.step in flow.graph.undoable
    leftover = replace(
        item,
        invocation=replace(item.invocation, sent=False),
        compensation=item.compensation and replace(item.compensation, definition=None),
        child=None,
        handed_to=None,
        stands=item.stands or keeping.is_irrevocable(flow, item),
    )
    leftover.change_earlier(inputs=flow.inputs_of_work(item), folded=folds.has_folded(flow, item), child=None)
    leftover.change_earlier(for_each=keeping.for_each_of(flow, item, item.step))
    # A payment must be refunded by whoever took it.
    called = flow.called_by(item)
    has_moved = keys.provider_of(today) != keys.provider_of(called)
    leftover.change_earlier(definition=called if has_moved else None)
    if (inputs_changed and not is_undoable) or (has_moved and item.step in flow.graph.pure):
        leftover.invocation.follow = None  # it would answer another request than the one now asked for
    if keeping.has_outputs_to_learn(flow, item):
        leftover.status, leftover.invocation.failure = ItemStatus.FAILED, flow.step(item.step).failure
        leftover.unusable = False
    if leftover.status is ItemStatus.FAILED and not (leftover.stands and item.outputs is not None):
        # The retry calls again under this token, and counts a success that is known only if that fails.
        leftover.invocation.doubt, leftover.outputs, leftover.unmapped = Doubt.OPEN, None, False
        leftover.change_earlier(success=item.outputs if is_undoable else None)
    return leftover


def _unused_tokens(flow: Flow, step_id: str, retry_id: str) -> dict[str, list[str]]:
    """Those that this Flow was handed itself."""
    if not (unused := flow.carry_over(step_id)) or unused.handed_to not in (None, retry_id):
        return {}
    unused.handed_to = retry_id
    return {inputs: list(tokens) for inputs, tokens in unused.tokens.items()}


def _elements(flow: Flow, step_id: str) -> list[str]:
    if not flow.graph.steps[step_id].for_each:
        return []
    own = [digest(item.elements) for item in flow.items(step_id)]
    return own or (flow.carry_over(step_id) or CarryOver()).elements
