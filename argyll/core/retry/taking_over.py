"""The retry's part: each Step uses the result, the items, the tokens and the children that were kept."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from argyll.core.items import attention, copies, doubt, keys, outputs, remains, settling
from argyll.core.retry import handing_over, keeping, stale_reads
from argyll.core.state import labels
from argyll.core.state.flow import FOUND, Flow
from argyll.core.state.transition import Rule, Transition, World
from argyll.core.steps import ending, feed_inputs, starting
from argyll.model.calls.attempts import Action
from argyll.model.definitions.sensitive import Found
from argyll.model.definitions.steps import Step
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows.due import RESUME, DueTime
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Cancel, Decline, HandOver, Message, Offer, Reveal
from argyll.model.flows.replanning import Replan
from argyll.model.flows.state import (
    UNSETTLED,
    ActionState,
    CarryOver,
    Doubt,
    Item,
    ItemStatus,
    Kept,
    StepStatus,
    UndoOf,
)
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject

_ASK_AGAIN_MS = 1000

# A child, before it begins


def request_of(flow: Flow) -> HandOver | None:
    """What a new child must first ask of the child that it retries."""
    head = flow.head
    if head.parent and head.retry_of and not head.begun:
        return HandOver(head.id, flow.graph.steps, head.parent.afresh)
    return None


def take_over(t: Transition, records: dict[str, object]) -> None:
    if isinstance(found := records.get(FOUND), Found):  # it adds to what the parent has told the child
        copies.learn(t, found)
    t.flow.add_records({name: record for name, record in records.items() if name != FOUND})
    handing_over.list_entries(t, t.head, records.values())
    if t.head.parent and t.head.retry_of and (earlier := t.world.peek(t.head.retry_of)):
        t.head.parent.has_earlier_final_work = _has_final_work_outside(earlier, t.flow)


def _has_final_work_outside(earlier: Flow, child: Flow) -> bool:
    """Nothing is handed over for a Step that the child lacks, yet what its work was built on must stand."""
    if earlier.head.parent and earlier.head.parent.has_earlier_final_work:
        return True
    return any(
        remains.has_final_work(earlier, id) for id in earlier.graph.steps if id not in child.graph.steps
    )


def ask_again_later(t: Transition, messages: Iterable[Message]) -> None:
    """The child does not begin yet. Its letters stay unread, and so are delivered again."""
    for message in messages:
        would_move = isinstance(message, Replan) and t.world.revise(t.flow, message).graph is not t.graph
        if would_move or isinstance(message, Cancel | Reveal):
            raise Conflict(why_it_waits(t.flow))
    t.owe(RESUME, DueTime(t.now + _ASK_AGAIN_MS, needs_worker=True))


def why_it_waits(child: Flow) -> str:
    return f"flow {child.head.id!r} waits for flow {child.head.retry_of!r} to undo work; try again"


def foresee(flow: Flow, peek: remains.Peek) -> bool:
    """Gives a new child what it would be handed now, to judge it by. Neither Flow may then be committed.

    Returns False if it would have to ask again later.
    """
    if not (flow.head.retry_of and (request := request_of(flow)) and (earlier := peek(flow.head.retry_of))):
        return True
    if handing_over.is_undoing(earlier):
        return False
    records = handing_over.records_for(earlier, request)
    flow.add_records({name: record for name, record in records.items() if name != FOUND})
    return True


# A Step whose whole result was kept


def carry(t: Transition, step_id: str) -> None:
    """Completes a ready Step with its earlier outputs, with no call and no fold, or else has it start."""
    if not t.flow.is_awake(step_id):
        return
    carry_over, kept = t.flow.carry_over(step_id), keeping.unused_result(t.flow, step_id)
    # Compensated work that still stands is never done again, whatever has run upstream.
    if not (carry_over and kept) or (
        (not kept.items or t.graph.steps[step_id].detach)
        and (keeping.upstream_ran(t.flow, step_id) or stale_reads.is_stale(t, step_id, kept))
    ):
        t.add(Rule.START, step_id)
        return
    state, step = t.flow.step(step_id), t.graph.steps[step_id]
    if keeping.is_regrouped(t.flow, step, kept):  # in a child that was not expected to run
        text = "its earlier result was made with other for_each inputs; retry with the old step"
        ending.fail(t, step_id, Failure(Code.BAD_OUTPUT, text))
        return
    state.carried, state.started_at = True, t.now
    t.flow.set_inputs(step_id, kept.inputs)
    t.emit(EventType.STEP_STARTED, step_id=step_id, inputs=kept.inputs)
    carry_over.kept = None
    if kept.items:
        _take_out(carry_over, kept.items)
        items = [_as_succeeded(t.flow.item(token), place) for place, token in enumerate(kept.items)]
        starting.add_items(t, step_id, items)
    produced = {each.name: kept.outputs[each.name] for each in step.outputs if each.name in kept.outputs}
    as_given = _as_items_gave(step, produced)
    if mismatch := _ill_typed(step, as_given):
        settling.fail_step(t, step_id, Failure(Code.BAD_OUTPUT, mismatch))
    if failure := state.failure or state.tolerated or _unmet(t, step, kept):  # by today's definition
        ending.fail(t, step_id, failure)
        return
    copies.notice(t, as_given)
    labels.index(t, as_given)
    ending.complete(t, step_id, produced)


def _unmet(t: Transition, step: Step, kept: Kept) -> Failure | None:
    """Only a `require` that is new since the work was done has yet to judge it."""
    if not step.require or kept.items or kept.met == digest(step.require):
        return None
    judged = (outputs.unmet(t, step, *each) for each in _inputs_and_outputs(step, kept))
    return next(filter(None, judged), None)


def _inputs_and_outputs(step: Step, kept: Kept) -> Iterator[tuple[JsonObject, JsonObject]]:
    """Those of each item. With for_each, they are found again in the lists that the Step gave."""
    if not step.for_each:
        yield kept.inputs, kept.outputs
        return
    entries, seen = defaultdict[tuple[str, int], JsonObject](dict), Counter[tuple[str, str]]()
    for name, listed in kept.outputs.items():
        for entry in listed if isinstance(listed, list) else ():
            if isinstance(entry, dict):
                elements = digest([entry.get(each) for each in step.for_each])
                seen[name, elements] += 1
                entries[elements, seen[name, elements]] |= entry
    for entry in entries.values() or starting.all_elements(step, kept.inputs):
        yield kept.inputs | entry | feed_inputs.of_item(step, kept.inputs, entry), entry


def _ill_typed(step: Step, as_given: JsonObject) -> str | None:
    for each in step.item_outputs:
        value = as_given.get(each.name)
        for one in value if step.for_each and isinstance(value, list) else [value]:
            if not step.item_type(each).allows(one):
                return outputs.of_another_type(each, one)
    return None


def _as_items_gave(step: Step, produced: JsonObject) -> JsonObject:
    """The outputs without the for_each elements that each of their values is listed with."""
    if not step.for_each:
        return produced
    lists = {name: value for name, value in produced.items() if isinstance(value, list)}
    return produced | {
        name: [each.get(name) for each in value if isinstance(each, dict)] for name, value in lists.items()
    }


def accept_earlier_work(t: Transition) -> None:
    """Work that an earlier Flow left for a person needs none, now that this one has completed with it."""
    for _, item in attention.entries(t.flow):
        state = t.flow.step(item.step)
        is_in_use = item.step in t.graph.undoable and not (state.must_undo or state.kept)
        if item.status is ItemStatus.SUCCEEDED and is_in_use and not t.flow.is_leftover(item):
            attention.end(t, item)


# A Step that runs again


def activate(t: Transition, step_id: str, new: list[Item]) -> None:
    """Gives each item the token, result or child that it had. If it can't tell which, the Step fails."""
    carry_over = t.flow.carry_over(step_id) or CarryOver()
    leftovers = [item for item in t.flow.leftovers(step_id) if item.status is not ItemStatus.COMPENSATED]
    pairs = _pair(t, carry_over, leftovers, new)
    used, known = {item.token for item in pairs.values()}, set(carry_over.elements)
    unused = [item for item in leftovers if item.token not in used]
    has_new_elements = any(item.place not in pairs and digest(item.elements) not in known for item in new)
    if any(map(doubt.may_be_undone, pairs.values())):
        text = "its earlier work may or may not have been undone; resolve that, and retry"
    elif has_new_elements and _leaves_work_unresolved(t.world, unused, _unused_children(carry_over, new)):
        text = "its for_each elements have changed; resolve its earlier work, and retry"
    else:
        _take_out(carry_over, used)
        items = [
            _continue(t, item, pairs[item.place]) if item.place in pairs else _keep_token(t, carry_over, item)
            for item in new
        ]
        starting.activate(t, step_id, items)
        return
    ending.fail(t, step_id, Failure(Code.BAD_INPUT, text))


def _take_out(carry_over: CarryOver, tokens: Iterable[str]) -> None:
    """These leftovers have a place among the Step's items now."""
    taken = set(tokens)
    carry_over.leftovers = [token for token in carry_over.leftovers if token not in taken]


def _pair(t: Transition, carry_over: CarryOver, leftovers: list[Item], new: list[Item]) -> dict[int, Item]:
    """The leftover that each new item continues, by the new item's place."""
    by_elements, by_inputs = defaultdict[str, list[Item]](list), defaultdict[str, list[Item]](list)
    for leftover in leftovers:
        # A tolerant Step's plain success counts only for the same inputs, and the same readings in its child.
        if leftover.status is ItemStatus.SUCCEEDED and not (leftover.attention or leftover.stands):
            if not stale_reads.child_is_stale(t, carry_over, leftover):
                by_inputs[_inputs_digest(t.flow, leftover, leftover.earlier.inputs or {})].append(leftover)
        elif keeping.is_regrouped(t.flow, t.graph.steps[leftover.step], leftover):
            by_inputs[_inputs_digest(t.flow, leftover, leftover.earlier.inputs or {})].append(leftover)
        else:
            by_elements[digest(leftover.elements)].append(leftover)
    pairs = {}
    for item in new if leftovers else ():
        inputs = _inputs_digest(t.flow, item, t.flow.item_inputs(item))
        if found := by_elements[digest(item.elements)] or by_inputs[inputs]:
            pairs[item.place] = found.pop(0)
    in_doubt = [each for unpaired in by_elements.values() for each in unpaired if each.outputs is None]
    return _pair_by_place(carry_over.elements, in_doubt, new) | pairs


def _inputs_digest(flow: Flow, item: Item, inputs: JsonObject) -> str:
    """Without the Feeds that its own work folds into, or that work would be its own reason to run again."""
    folded = flow.graph.folded_within(item.step)
    left_out = {each.name for each in flow.graph.steps[item.step].feed_inputs if each.feed_id in folded}
    return digest({name: value for name, value in inputs.items() if name not in left_out})


def _pair_by_place(earlier: list[str], in_doubt: list[Item], new: list[Item]) -> dict[int, Item]:
    """Work in doubt keeps its token even if its element has changed, provided the list kept its length."""
    known, pairs = set(earlier), dict[int, Item]()
    for leftover in in_doubt if len(earlier) == len(new) else ():
        place = leftover.place
        was_here = place < len(earlier) and earlier[place] == digest(leftover.elements)
        if was_here and digest(new[place].elements) not in known:
            pairs.setdefault(place, leftover)
    return pairs


def _continue(t: Transition, item: Item, leftover: Item) -> Item:
    if keeping.is_carried_over(t.flow, leftover):
        done = _as_succeeded(leftover, item.place)
        if keeping.is_regrouped(t.flow, t.graph.steps[item.step], leftover):
            done.elements = item.elements  # its outputs are listed with these
            done.change_earlier(for_each=None)
        return done
    earlier, follow = leftover.earlier, leftover.invocation.follow
    is_owed = item.step in t.graph.undoable or remains.is_final(t.flow, item.step)
    item.token, item.attention, item.fresh_keys = leftover.token, leftover.attention, leftover.fresh_keys
    item.invocation = ActionState(
        doubt=Doubt.OPEN,
        unanswered=True,
        follow=follow and replace(follow, count=0, resumed=True),
        first_sent_at=keys.first_sent_at(leftover, Action.INVOKE),
    )
    item.change_earlier(
        inputs=None if digest(earlier.inputs) == digest(t.flow.item_inputs(item)) else earlier.inputs,
        success=leftover.outputs if leftover.unmapped and is_owed else earlier.success,
        undo_key_used=_has_used_undo_key(leftover),
    )
    return item


def _as_succeeded(leftover: Item, place: int) -> Item:
    sent = leftover.invocation  # if its outputs fail it again, a later retry goes on from that
    item = replace(
        leftover,
        place=place,
        status=ItemStatus.SUCCEEDED,
        outputs=leftover.outputs or {},
        invocation=ActionState(follow=sent.follow, first_sent_at=sent.first_sent_at),
        compensation=None,
        stands=False,  # if this Flow fails too, it is undone like any other work
    )
    item.change_earlier(success=None, undo_key_used=_has_used_undo_key(leftover))
    return item


def _has_used_undo_key(leftover: Item) -> bool:
    undo = leftover.compensation
    return leftover.earlier.undo_key_used or bool(undo and undo.sent and undo.of is not UndoOf.SUCCESS)


def _keep_token(t: Transition, carry_over: CarryOver, item: Item) -> Item:
    """Gives a new item the token of one that ran out of retries, or the child to take over from."""
    if not (carry_over.tokens or carry_over.children):
        return item
    inputs = digest(t.flow.item_inputs(item))
    if tokens := carry_over.tokens.get(inputs):
        item.token, item.invocation.unanswered = tokens.pop(0), True
    # Even if the item's other inputs have changed, those of some work inside its child may not have.
    if children := carry_over.children.get(digest(item.elements)):
        child = children.pop(0)
        stands = child.stands_for == inputs and not keeping.upstream_ran(t.flow, item.step)
        item.change_earlier(child=child if stands else replace(child, stands_for=None))
    return item


def _unused_children(carry_over: CarryOver, new: list[Item]) -> Iterator[str]:
    wanted = Counter(digest(item.elements) for item in new)
    for elements, children in carry_over.children.items():
        yield from (child.flow_id for child in children[wanted[elements] :])


def _leaves_work_unresolved(world: World, items: list[Item], children: Iterator[str]) -> bool:
    return any(item.attention for item in items) or any(_needs_attention(world, each) for each in children)


def _needs_attention(world: World, flow_id: str) -> bool:
    """Whether this earlier child has an entry, or a Flow that its retry would take over from has."""
    if not (flow := world.peek(flow_id)):
        return False
    below = [flow.child_id(item) for id in flow.graph.plan.children for item in flow.items(id) if item.child]
    for step_id in flow.graph.plan.children:
        below += _unused_children(flow.carry_over(step_id) or CarryOver(), [])
    return any(attention.entries(flow)) or any(_needs_attention(world, each) for each in below)


# A success that comes after its token was handed over. Whoever has the token sees to its work.


def consider(t: Transition, offer: Offer) -> None:
    copies.learn(t, offer.found)
    item, carry_over = t.flow.find_item(offer.token), t.flow.carry_over(offer.step_id) or CarryOver()
    if item is None and carry_over.handed_to:
        t.post(carry_over.handed_to, f"offer/{offer.token}", offer)
    elif item is None:
        carry_over.tokens = {
            inputs: [token for token in tokens if token != offer.token]
            for inputs, tokens in carry_over.tokens.items()
        }
        _decline(t, offer.token)
    elif item.outputs is None:
        may_yet_be_used = (
            t.flow.step(item.step).status is StepStatus.PENDING and item.status is ItemStatus.FAILED
        )
        if item.status in UNSETTLED or may_yet_be_used:
            item.change_earlier(success=offer.outputs)
        else:
            settling.succeed_late(t, item, offer.outputs)


def take_back(t: Transition, token: str) -> None:
    if not (item := t.flow.find_item(token)):  # this Flow only passed the token on
        _decline(t, token)
    elif item.handed_to:
        item.handed_to = None
        settling.see_to_late_success(t, item)


def _decline(t: Transition, token: str) -> None:
    assert t.head.retry_of
    t.post(t.head.retry_of, f"decline/{token}", Decline(token))
