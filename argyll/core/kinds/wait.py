"""Wait Steps: timers, and waits for a signal. While an item waits it is only a row or two in the store."""

from bisect import bisect_right
from collections.abc import Callable, Iterable

from argyll.core.items import awaiting, pairing, parallelism, requests, settling
from argyll.core.kinds import detached
from argyll.core.kinds.kind import StepKind
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.definitions.waits import Remind, WaitFor
from argyll.model.errors import Conflict, Invalid
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Item, ItemStatus, Reminding
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.values.digests import digest
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import JsonObject, loads
from argyll.model.waiting.signals import Address, EndedWait


class WaitStepKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        block, inputs = _block(t.flow, item), requests.inputs_with_meta(t, item)
        parallelism.begin_attempt(t, item)
        until = assignee = failure = None
        try:
            if block.signal:  # first, so that a signal finds this wait even if it fails at once
                awaiting.give_key(t, item)
            until, assignee = block.ends_at(inputs, t.now), block.filled_assignee(inputs)
        except Invalid as error:
            failure = Failure(Code.BAD_INPUT, str(error))
        if t.head.waits_stopped:
            self.give_up(t, item, t.head.waits_stopped)
            return
        if failure:
            _end(t, item, failure)
            return
        _set_due(t, item, until, block.remind.after if block.remind else ())
        if item.signal:
            awaiting.open_wait(
                t, item, until, pairing.types_wanted(t.flow.definition(item)), assignee=assignee
            )

    def take_signal(self, t: Transition, item: Item) -> bool:
        if content := awaiting.take(t, item):
            _end(t, item, content.values if content.fail is None else Failure(Code.REFUSED, content.fail))
        return content is not None

    def overdue(self, t: Transition, item: Item) -> None:
        block, until = _block(t.flow, item), _until(item)
        if item.signal and self.take_signal(t, item):
            return
        if until is None or until > t.now:
            assert block.remind
            _remind(t, item, block.remind)
        elif not item.signal:
            settling.succeed(t, item, on_waking(t, item))
        elif block.otherwise is None:
            text = f"no signal {block.signal} within {until - (item.started_at or 0)} ms"
            _end(t, item, Failure(Code.EXPIRED, text))
        else:
            _end(t, item, loads(block.otherwise))

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.status is not ItemStatus.ACTIVE:
            return None
        if not item.signal:
            return Wait(WaitKind.TIMER, "its timer", until=_until(item))
        return awaiting.as_wait(flow, item, _until(item))

    def end_by_hand(self, t: Transition, item: Item, result: JsonObject | Failure) -> None:
        _end(t, item, result, settling.succeed_by_hand)

    def hasten(self, t: Transition, item: Item) -> None:
        if _until(item) is None:
            raise Conflict(f"step {item.step!r} waits for a signal with no time limit: complete or fail it")
        _set_due(t, item, t.now, ())
        self.overdue(t, item)

    def halt(self, t: Transition, item: Item, because: str) -> None:
        self.give_up(t, item, because)

    def give_up(self, t: Transition, item: Item, because: str) -> None:
        failure = Failure(Code.STOPPED, f"stopped waiting because {because}")
        settling.fail_step(t, item.step, failure)  # even a Step that tolerates failures starts no other item
        _end(t, item, failure)


def on_waking(t: Transition, item: Item) -> JsonObject:
    """What a timer's outputs are taken from."""
    return requests.inputs_with_meta(t, item) | {"woke_at": rfc3339(t.now)}


def wait_anew(t: Transition, item: Item, old: WaitFor) -> None:
    """An item that waits takes a new definition's time, counted from its start, and its signal and key."""
    block, inputs, since = _block(t.flow, item), requests.inputs_with_meta(t, item), item.started_at or 0
    if block == old:
        return
    # A reminder that has fallen due and has not been started is still owed.
    reminded_to = (
        min(t.now, item.due_at - 1) if item.attempt and item.attempt.reminding and item.due_at else t.now
    )
    until, reminders = block.ends_at(inputs, since), block.remind.after if block.remind else ()
    _set_due(t, item, until, (after for after in reminders if since + after > reminded_to))
    if item.signal and (block.signal, block.key) != (old.signal, old.key):
        left = Address(old.signal or "", item.signal.key)
        awaiting.leave(t, item, left, f"left/{digest(left)[:16]}")
    if block.signal:
        if not item.signal:
            awaiting.give_key(t, item)
        types = pairing.types_wanted(t.flow.definition(item))
        awaiting.open_wait(t, item, until, types, assignee=block.filled_assignee(inputs), since=since)


def _set_due(t: Transition, item: Item, until: int | None, reminders: Iterable[int]) -> None:
    """The item's one due row is for the first of these reminders, unless its time runs out before that."""
    assert item.attempt
    times = ((item.started_at or 0) + after for after in reminders)
    first = next((at for at in times if until is None or at < until), None)
    item.attempt.reminding = None if first is None else Reminding(until)
    parallelism.set_due(t, item, until if first is None else first)


def _until(item: Item) -> int | None:
    return item.attempt.reminding.until if item.attempt and item.attempt.reminding else item.due_at


def _remind(t: Transition, item: Item, remind: Remind) -> None:
    """Of several that have fallen due together, only the last starts."""
    number = bisect_right(remind.after, t.now - (item.started_at or 0))
    detached.start_reminder(t, item, number, remind.after[number - 1])
    _set_due(t, item, _until(item), remind.after[number:])


def _end(
    t: Transition,
    item: Item,
    result: JsonObject | Failure,
    succeed: Callable[[Transition, Item, JsonObject], None] = settling.succeed,
) -> None:
    awaited = item.signal
    awaiting.close(t, item)
    if isinstance(result, Failure):
        settling.fail(t, item, result)
    else:
        succeed(t, item, result)
    if awaited:
        address = awaiting.address(t.flow, item, awaited.key)
        t.effects.waits_ended.append(EndedWait(item.token, address, item.started_at or 0, item.has_failed))


def _block(flow: Flow, item: Item) -> WaitFor:
    block = flow.definition(item).wait
    assert block
    return block
