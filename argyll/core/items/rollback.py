"""Which work is undone, which is kept, and when.

A Flow gives up a Step when the Flow fails or is rolled back by its parent, or the Step serves only Goals that
are out of the running. Its compensated work is then owed an undo, as is that of a Step that fails. Three
things pass along the plan's wiring, and only from then on, so a Flow that goes well pays for none of them.

| A Step that | Tells those | That |
| --- | --- | --- |
| Is given up, is not pure, and is at work or being undone | Upstream | They must wait: `blockers` |
| Is given up, and has final work that was or may have been done | Upstream | They are kept: `upholds` |
| Has had a success undone, or may have | Downstream | Their work in doubt is listed: `lists_doubt` |

A Step stops blocking only once it has passed the second on, so no undo can overtake that.

A cancel may waive the undo. Every Step is then kept, with its work accepted as standing.
"""

from msgspec.structs import replace

from argyll.core.items import attention, doubt, folds, parallelism, remains, unfolded
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Rule, Transition
from argyll.model.events import EventType
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Release, Undone
from argyll.model.flows.state import (
    BEING_UNDONE,
    Compensation,
    Doubt,
    Item,
    ItemStatus,
    KeyState,
    Remains,
    StepState,
    StepStatus,
    StepUndo,
    UndoOf,
)


def undo_step(t: Transition, step_id: str) -> None:
    """From now on, whatever of the Step has succeeded or will succeed is undone, unless it must be kept."""
    state = t.flow.step(step_id)
    if step_id in t.graph.undoable and state.items and not state.kept:
        state.undo = state.undo or StepUndo()
        state.undo.whole = True
    if t.graph.undoable:
        reconsider(t, step_id)


def undo_all(t: Transition) -> None:
    for step_id in t.flow.steps():
        undo_step(t, step_id)


def may_undo(t: Transition, step_id: str) -> bool:
    """Whether the Step's compensations may have their turn. Work that must stand is kept instead."""
    state = t.flow.step(step_id)
    if not state.undo or state.blockers or may_become_final(t, step_id):
        return False
    if t.graph.steps[step_id].repeat and state.work and (state.work.unsettled or state.work.busy_children):
        return False  # passes are undone newest first, and the newest has yet to come to rest
    if state.undo.whole and not state.undo.next:
        upholds = state.upholds if state.status is StepStatus.COMPLETED else None  # others gave no outputs
        if remains.is_final(t.flow, step_id):
            _keep(t, step_id, f"step {step_id} is final", is_given_up=True)
        elif upholds := upholds or remains.upheld_by(t.flow, step_id):
            _keep(t, step_id, f"step {upholds} was built on it, and can't be taken back", is_given_up=True)
    return True


def keep_all(t: Transition, because: str, is_given_up: bool = False) -> None:
    """Lists the compensated work that stands in a completed Flow."""
    for step_id in sorted(t.graph.undoable):
        if (state := t.flow.step(step_id)).items and not (state.must_undo or state.kept):
            _keep(t, step_id, because, is_given_up)


def waive(t: Transition) -> None:
    """From now on no compensation begins. One that has been sent goes on, since it may have taken effect."""
    if t.head.undo_waived:
        return
    t.head.undo_waived = True
    t.emit(EventType.UNDO_WAIVED)
    for step_id in sorted(t.graph.undoable):
        # A Step with no items of its own may be undoing those of an earlier Flow.
        if not ((state := t.flow.step(step_id)).items or state.undo):
            continue
        for item in t.flow.all_items(step_id) if state.undo else ():
            if item.status in BEING_UNDONE:
                _take_out_of_rollback(t, state, item)
        if state.items and not state.kept:  # what was kept before is listed already, and stays so
            _keep(t, step_id, "the flow was cancelled without an undo", is_given_up=True)
        else:
            tally(t, step_id)
        t.add(Rule.UNDO, step_id)


def _take_out_of_rollback(t: Transition, state: StepState, item: Item) -> None:
    assert state.undo
    if item.undo.sent:
        if not (item.undo.alone or item.trying_until):  # so that the Flow still waits for it
            assert state.work
            item.undo.alone = True
            state.undo.alone, state.work.standing = state.undo.alone + 1, state.work.standing - 1
        return
    parallelism.vacate(t, item)
    state.undo.alone -= item.undo.alone
    item.move(ItemStatus.FAILED if item.has_failed and not item.unusable else ItemStatus.SUCCEEDED)
    item.compensation = None
    if item.status is ItemStatus.FAILED and item.outputs is not None:
        accept(t, item)
    elif item.status is ItemStatus.FAILED and not item.attention:
        attention.begin(t, item, AttentionKind.IN_DOUBT)


def accept(t: Transition, item: Item) -> None:
    item.stands = True
    attention.end(t, item)


def _keep(t: Transition, step_id: str, because: str, is_given_up: bool) -> None:
    state = t.flow.step(step_id)
    state.undo = state.undo or StepUndo()
    state.undo.whole, state.undo.kept, state.undo.is_given_up = False, because, is_given_up
    for item in t.flow.items(step_id):
        if item.status is ItemStatus.SUCCEEDED:
            _keep_item(t, item, because)
    tally(t, step_id)


def _keep_item(t: Transition, item: Item, because: str) -> None:
    if item.child:
        state = t.flow.step(item.step)
        assert state.work and state.undo
        state.work.busy_children += 1  # until it has deactivated, with its entries
        letter = Release(False, because, state.undo.is_given_up, t.head.undo_waived)
        t.post(t.flow.child_id(item), "release", letter)
    elif item.step not in t.graph.children and t.head.undo_waived:
        accept(t, item)
    elif item.step not in t.graph.children and item.attention is not AttentionKind.KEPT:
        attention.begin(t, item, AttentionKind.KEPT)
    if (parent := t.head.parent) and not parent.undo_failure:
        parent.undo_failure = Failure(Code.STOPPED, f"step {item.step} is kept: {because}")


def note_success(t: Transition, item: Item) -> None:
    state = t.flow.step(item.step)
    assert state.work
    state.work.standing += 1
    if item.step not in t.graph.undoable:
        attention.review(t, item)
    elif state.kept:
        _keep_item(t, item, state.kept)
    elif state.undo and state.undo.whole:
        if item.place < state.undo.next:
            mark_owed(item)
            parallelism.join_queue(t, item)
        reconsider(t, item.step)
    elif item.has_failed and not (state.failure or remains.is_final(t.flow, item.step)):
        state.work.standing -= 1  # its Step tolerates that it failed its `require`, and may well stand
        undo_item(t, item)


def undo_item(t: Transition, item: Item) -> None:
    """Has one item undone, whether or not the rest of its Step is."""
    state = t.flow.step(item.step)
    mark_owed(item)
    item.undo.alone = True
    if item.outputs is None:
        item.undo.of = UndoOf.DOUBT
    state.undo = state.undo or StepUndo()
    state.undo.alone += 1
    parallelism.join_queue(t, item)
    reconsider(t, item.step)


def undo_late_success(t: Transition, item: Item) -> None:
    if item.status not in BEING_UNDONE:
        undo_item(t, item)
    elif item.undo.sent:
        return  # `finish` comes back here, so that the two compensations never overlap
    item.undo.of = UndoOf.LATE_SUCCESS if item.undo.sent or item.earlier.undo_key_used else UndoOf.SUCCESS
    item.undo.doubt = Doubt.NONE
    item.undo.change_key(0)


def mark_owed(item: Item) -> None:
    item.move(ItemStatus.COMPENSATE_PENDING)
    of = UndoOf.LATE_SUCCESS if item.earlier.undo_key_used else UndoOf.SUCCESS
    if not item.compensation:
        if item.fresh_keys:  # a person gave up the usual key in an earlier Flow, as it replays a failure
            item.fresh_keys += 1
        item.compensation = Compensation(of=of, fresh_key=item.fresh_keys)
    undo = item.compensation
    undo.retries, undo.follow = 0, undo.follow and replace(undo.follow, count=0)
    if not undo.in_doubt:  # its key has done nothing so far, so it is as good as new
        undo.first_sent_at = None


def take_over_trying(t: Transition, item: Item) -> None:
    """A person asks for the undo that the engine keeps trying. An attempt under way goes on as theirs."""
    item.undo.trying_until = None
    if item.status is ItemStatus.COMPENSATE_PENDING:
        parallelism.vacate(t, item)
        item.move(ItemStatus.COMPENSATE_FAILED)
    else:
        state = t.flow.step(item.step)
        assert state.undo
        state.undo.alone += 1
        item.undo.alone, item.undo.retries = True, 0
        t.add(Rule.TALLY, item.step)


def is_busy(state: StepState) -> bool:
    work, undo = state.work, state.undo
    is_working = work and (work.unsettled or work.busy_children or (state.must_undo and work.standing))
    return bool(is_working or (undo and undo.alone))


def tally(t: Transition, step_id: str) -> None:
    """Keeps the counts that tell, without a search, whether the Flow is quiet and a Step may be undone."""
    state = t.flow.step(step_id)
    busy = is_busy(state)
    t.head.busy_steps += busy - state.busy
    if state.undo and not busy and state.status is StepStatus.PENDING and t.head.keys is not KeyState.QUEUED:
        t.add(Rule.DECIDE, step_id)  # in a retry, it may have waited for the undo of its earlier work
    state.busy = busy
    if t.head.fallback and t.head.fallback.awaits == step_id and not busy:
        t.add(Rule.JUDGE, "")
    if not t.graph.undoable:
        return
    matters = state.must_undo or (_is_given_up(t.flow, step_id) and step_id not in t.graph.pure)
    is_unsettled = matters and (busy or may_become_final(t, step_id))
    if state.upholds or (matters and not is_unsettled):
        _uphold_providers(t, step_id, state)
    blocking = is_unsettled or state.blockers > 0
    if blocking != state.blocking:
        state.blocking = blocking
        for provider in t.graph.upstream[step_id]:
            t.flow.step(provider).blockers += 1 if blocking else -1
            reconsider(t, provider)


def _is_given_up(flow: Flow, step_id: str) -> bool:
    head = flow.head
    is_rolling_back = head.failure or (head.parent and head.parent.rolls_back)
    return bool(is_rolling_back) or not flow.graph.serves[step_id] & flow.live_sets


def may_become_final(t: Transition, step_id: str) -> bool:
    return t.head.end is not None and step_id in t.head.end.final_if_done


def _uphold_providers(t: Transition, step_id: str, state: StepState) -> None:
    providers = [each for each in t.graph.upstream[step_id] if not t.flow.step(each).upholds]
    if providers and (state.upholds or remains.has_final_work(t.flow, step_id)):
        for provider in providers:
            t.flow.step(provider).upholds = state.upholds or step_id
            reconsider(t, provider)


def finish(t: Transition, item: Item, failure: Failure | None, trying_until: int | None = None) -> None:
    """Ends an item's compensation. One that failed stops no other, even if it goes on being tried."""
    parallelism.vacate(t, item, failure)
    state = t.flow.step(item.step)
    if item.undo.alone:
        assert state.undo
        state.undo.alone -= 1
    elif not item.trying_until:
        assert state.work
        state.work.standing -= 1
    t.add(Rule.TALLY, item.step)
    item.undo.alone, item.undo.failure, item.undo.trying_until = False, failure, trying_until
    if not (failure and item.undo.in_doubt):
        item.undo.follow = None
    if failure and not trying_until:
        folds.contribute_held(t, item)
    if failure is None:
        item.move(ItemStatus.COMPENSATED)
        t.emit_for(item, EventType.COMP_SUCCEEDED)
    else:
        item.move(ItemStatus.COMPENSATE_FAILED)
        t.emit_failure(EventType.COMP_FAILED, failure, step_id=item.step, token=item.token)
        if (parent := t.head.parent) and not parent.undo_failure:
            text = f"step {item.step} could not be undone: {failure.error}"
            parent.undo_failure = Failure(failure.code, text, status=failure.status)

    may_be_undone = failure is None or (item.undo.in_doubt and not item.stands)
    if Remains.UNDONE in item.remains if item.step in t.graph.children else may_be_undone:
        _note_undone(t, item, in_doubt=failure is not None)
    if item.stands or item.child:  # a child has entries of its own
        attention.end(t, item)
    elif item.succeeded_after_doubt:
        undo_late_success(t, item)
    elif failure is None:
        attention.end(t, item)
    else:
        attention.begin(t, item, AttentionKind.NOT_UNDONE)


def mark_undone(t: Transition, item: Item) -> None:
    """Records that work which had been given up on is undone after all."""
    item.move(ItemStatus.COMPENSATED)
    _note_undone(t, item)
    item.stands = False
    if item.compensation:
        item.compensation.failure = None
    attention.end(t, item)


def _note_undone(t: Transition, item: Item, in_doubt: bool = False) -> None:
    if not (in_doubt or item.child):  # a child tells of the work inside it
        unfolded.list_undone(t, item, folds.feeds_holding(t.flow, item))
    # A parent hears of a rollback in its child's report, and by a letter of what is undone after that.
    was_left = item.attention or item.stands or item.earlier.folded or t.flow.step(item.step).kept
    _pass_on(t, item, in_doubt, tells_parent=bool(was_left) and not item.child)


def hear_undone(t: Transition, letter: Undone) -> None:
    item = t.flow.item(letter.token)
    if not (letter.in_doubt or item.undone_inside):
        item.undone_inside = True
        unfolded.list_undone(t, item, folds.feeds_holding_child(t.flow, item))
    _pass_on(t, item, letter.in_doubt, tells_parent=True)


def _pass_on(t: Transition, item: Item, in_doubt: bool, tells_parent: bool) -> None:
    """If work that was built on this item's may have been done, it is now unpaid for."""
    was_built_on_earlier = not (t.flow.step(item.step).started_at or item.has_failed)  # a retry's leftover
    was_built_on = was_built_on_earlier or remains.was_built_on(t.flow, item)
    if (parent := t.head.parent) and tells_parent and (was_built_on or folds.has_folded_earlier(item)):
        name = "perhaps_undone" if in_doubt else "undone"
        t.post(parent.flow_id, f"{name}/{parent.token}", Undone(parent.token, in_doubt))
    if was_built_on:
        _list_doubt_downstream(t, item.step)


def _list_doubt_downstream(t: Transition, step_id: str) -> None:
    unvisited = [step_id]
    while unvisited:
        for consumer, _ in t.graph.consumers[unvisited.pop()]:
            if not t.flow.step(consumer).lists_doubt:
                attention.list_doubt(t, consumer)
                unvisited.append(consumer)


def list_doubt_after_children(t: Transition) -> None:
    """A person may undo a child's kept work at once, and this Flow deactivate before that letter comes."""
    for step_id in sorted(t.graph.undoable.intersection(t.graph.children)):
        kept = t.flow.items(step_id) if t.flow.step(step_id).kept else ()
        if any(_may_kept_work_be_undone(t, t.flow, item) for item in kept):
            _list_doubt_downstream(t, step_id)


def _may_kept_work_be_undone(t: Transition, flow: Flow, item: Item) -> bool:
    if not remains.was_built_on(flow, item):
        return False
    if not (child := item.child and t.world.peek(flow.child_id(item))):
        failed_in_doubt = item.status is ItemStatus.COMPENSATE_FAILED and doubt.may_be_undone(item)
        return failed_in_doubt or item.status is ItemStatus.COMPENSATED or item.status in BEING_UNDONE
    kept = (each for id in child.graph.undoable if child.step(id).kept for each in child.items(id))
    return any(_may_kept_work_be_undone(t, child, each) for each in kept)


def reconsider(t: Transition, step_id: str) -> None:
    t.add(Rule.TALLY, step_id)
    t.add(Rule.UNDO, step_id)
