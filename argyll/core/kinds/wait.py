"""Wait Steps: timers, and waits for a signal. While an item waits it is only a row or two in the store."""

from bisect import bisect_right
from collections.abc import Iterable
from contextlib import suppress

from argyll.core.items import copies, pairing, parallelism, requests, settling
from argyll.core.kinds import detached
from argyll.core.kinds.kind import StepKind
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.definitions.waits import Remind, WaitFor
from argyll.model.errors import Invalid
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Late, Pair
from argyll.model.flows.state import AwaitedSignal, Item, ItemStatus, Reminding
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.values.digests import digest
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import JsonObject, loads
from argyll.model.waiting.signals import (
    Address,
    EndedWait,
    KeptSignal,
    OpenWait,
    Pending,
    SignalUse,
    key_as_written,
)


class WaitStepKind(StepKind):
    def begin(self, t: Transition, item: Item) -> None:
        block, inputs = _block(t.flow, item), requests.inputs_with_meta(t, item)
        parallelism.begin_attempt(t, item)
        until = failure = None
        try:
            _check_key(t.flow, item)
            if block.signal:  # first, so that a signal finds this wait even if it fails at once
                item.signal = AwaitedSignal(_key(t, item, block, inputs))
            until = block.ends_at(inputs, t.now)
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
            key, types = item.signal.key, pairing.types_wanted(t.flow.definition(item))
            t.effects.waits[item.token] = OpenWait(
                t.head.id, item.step, item.token, _address(t.flow, item, key), t.now, until, types
            )
            # A signal may have come first. Looking only once the wait is committed misses none.
            t.post(t.head.id, f"pair/{item.token}/opened", Pair(item.token, key))

    def overdue(self, t: Transition, item: Item) -> None:
        block, until = _block(t.flow, item), _until(item)
        if item.signal and _take_signal(t, item, item.signal):
            return
        if until is None or until > t.now:
            assert block.remind
            _remind(t, item, block.remind)
        elif not item.signal:
            settling.succeed(t, item, requests.inputs_with_meta(t, item) | {"woke_at": rfc3339(t.now)})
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
        name, key = _block(flow, item).signal, item.signal.key
        text = f"the signal {name} with the key {key}"
        return Wait(WaitKind.SIGNAL, text, until=_until(item), signal=name, key=key)

    def halt(self, t: Transition, item: Item, because: str) -> None:
        self.give_up(t, item, because)

    def give_up(self, t: Transition, item: Item, because: str) -> None:
        failure = Failure(Code.STOPPED, f"stopped waiting because {because}")
        settling.fail_step(t, item.step, failure)  # even a Step that tolerates failures starts no other item
        _end(t, item, failure)


def _key(t: Transition, item: Item, block: WaitFor, inputs: JsonObject) -> str:
    default = t.head.line_id or t.head.root_id
    key = block.filled_key(inputs, default)
    with suppress(Invalid):  # too long as written, so no signal has it
        written = block.filled_key(inputs, default, key_as_written)
        if written != key and any(t.world.pending(_address(t.flow, item, written)).signals):
            return written
    return key


def _check_key(flow: Flow, item: Item) -> None:
    if flow.head.found and (problem := copies.why_no_key(flow, flow.definition(item).shown_inputs)):
        raise Invalid(problem)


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
    detached.start_reminder(t, item, number)
    _set_due(t, item, _until(item), remind.after[number:])


def address_in(flow: Flow, letter: Pair) -> Address:
    return _address(flow, flow.item(letter.token), letter.key)


def pair(t: Transition, letter: Pair) -> None:
    item = t.flow.item(letter.token)
    if item.signal:
        _take_signal(t, item, item.signal)
    else:
        _wake_others(t, item, letter.key)
        if item.has_failed:
            _report_left_behind(t, item, letter.key)


def _take_signal(t: Transition, item: Item, awaited: AwaitedSignal) -> bool:
    """Settles the item if there is a signal for it.

    The commit marks the signal as used, and fails if something else has used or withdrawn it meanwhile.
    """
    pairings = pairing.pair_off(t.world.pending(_address(t.flow, item, awaited.key)))
    if not (own := next((each for each in pairings if _is_for(t, each.wait, item)), None)):
        return False
    for signal, problem in own.refused:
        if signal.id not in awaited.refused:
            awaited.refused += (signal.id,)
            t.emit_for(item, EventType.SIGNAL_REFUSED, signal_id=signal.id, error=problem)
    if not own.signal:
        return False
    t.effects.signals_used.append(SignalUse(own.signal.id, item.step))
    if own.signal.meant_for != own.wait.ref:
        _tell_whom_it_was_meant_for(t, own.signal, item)
    content = t.world.signal_content(own.signal.id)
    _end(t, item, content.values if content.fail is None else Failure(Code.REFUSED, content.fail))
    return True


def _end(t: Transition, item: Item, result: JsonObject | Failure) -> None:
    """A signal may be on its way to this wait, so once it is closed the item looks at what is pending."""
    if awaited := item.signal:
        item.signal = t.effects.waits[item.token] = None
        t.post(t.head.id, f"pair/{item.token}/closed", Pair(item.token, awaited.key))
    if isinstance(result, Failure):
        settling.fail(t, item, result)
    else:
        settling.succeed(t, item, result)
    if awaited:
        address = _address(t.flow, item, awaited.key)
        t.effects.waits_ended.append(EndedWait(item.token, address, item.started_at or 0, item.has_failed))


def _wake_others(t: Transition, closed: Item, key: str) -> None:
    for wait, signal, _ in pairing.pair_off(t.world.pending(_address(t.flow, closed, key))):
        if signal:
            t.post(wait.flow_id, f"pair/{wait.token}/after/{closed.token}", Pair(wait.token, key))
            return  # its own closing wakes the next


def _report_left_behind(t: Transition, failed: Item, key: str) -> None:
    """A signal that came as the wait was failing found it still open, and so its sender told nobody."""
    signals, waits = t.world.pending(_address(t.flow, failed, key))
    pending = Pending(list(signals), waits)
    taken = {each.signal.id for each in pairing.pair_off(pending) if each.signal}
    for signal in pending.signals:
        if signal.id not in taken:
            _tell_whom_it_was_meant_for(t, signal, failed)


def _tell_whom_it_was_meant_for(t: Transition, signal: KeptSignal, teller: Item) -> None:
    if (wait := signal.meant_for) and t.world.exists(wait.flow_id):
        t.post(wait.flow_id, f"late/{digest(signal.id)[:16]}/{teller.token}", Late(wait.token, signal.id))


def _is_for(t: Transition, wait: OpenWait, item: Item) -> bool:
    return wait.ref == (t.head.id, item.token)


def _address(flow: Flow, item: Item, key: str) -> Address:
    return Address(_block(flow, item).signal or "", key)


def _block(flow: Flow, item: Item) -> WaitFor:
    block = flow.definition(item).wait
    assert block
    return block
