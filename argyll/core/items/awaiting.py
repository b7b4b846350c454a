"""A Work Item's wait for a signal, be it a wait Step's or that of a loop between two passes."""

import re
from contextlib import suppress
from typing import Any

from argyll.core.items import copies, pairing, requests
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model import answers
from argyll.model.audit import AuditAction, Deed
from argyll.model.definitions.steps import Attribute, Role, Step, ValueType
from argyll.model.definitions.waits import WaitFor
from argyll.model.errors import Invalid
from argyll.model.events import EventType
from argyll.model.flows.messages import Late, Pair
from argyll.model.flows.state import AwaitedSignal, Item
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.values.digests import digest
from argyll.model.waiting.signals import (
    Address,
    Content,
    KeptSignal,
    OpenWait,
    Pending,
    SignalUse,
    key_as_written,
)


def give_key(t: Transition, item: Item) -> None:
    """Raises Invalid if the item's inputs make none."""
    item.signal = AwaitedSignal(_key(t, item))


def _key(t: Transition, item: Item) -> str:
    if t.head.found and (problem := copies.why_no_key(t.flow, t.flow.definition(item).shown_inputs)):
        raise Invalid(problem)
    block, inputs = _block(t.flow, item), requests.inputs_with_meta(t, item)
    default = t.head.line_id or t.head.root_id
    key = block.filled_key(inputs, default)
    with suppress(Invalid):  # too long as written, so no signal has it
        written = block.filled_key(inputs, default, key_as_written)
        if written != key and any(t.world.pending(address(t.flow, item, written)).signals):
            return written
    return key


def sent_just_now(t: Transition, item: Item) -> tuple[str, ...]:
    """The kept signals with its name and key whose time can't show that they came before this moment."""
    try:
        signals = t.world.pending(address(t.flow, item, _key(t, item))).signals
    except Invalid:
        return ()
    return tuple(each.id for each in signals if each.accepted_at == t.now)


def open_wait(
    t: Transition,
    item: Item,
    until: int | None,
    types: dict[str, str],
    last_pass: Item | None = None,
    assignee: str | None = None,
    since: int | None = None,
) -> None:
    """Between passes it takes only a signal that was sent after the last one began."""
    assert item.signal
    sent_since, not_signals = (last_pass.started_at or 0, last_pass.signals_before) if last_pass else (0, ())
    to = address(t.flow, item, item.signal.key)
    t.effects.waits[item.token] = OpenWait(
        t.head.id, item.step, item.token, to, since or t.now, until, types, sent_since, not_signals, assignee
    )
    # A signal may have come first. Looking only once the wait is committed misses none.
    t.post(t.head.id, f"pair/{item.token}/opened", Pair(item.token, to.key))


def take(t: Transition, item: Item) -> Content | None:
    """The signal that is for the item, if there is one. Whoever gets it must `close` the wait.

    The commit marks the signal as used, and fails if something else has used or withdrawn it meanwhile.
    """
    awaited = item.signal
    assert awaited
    pairings = pairing.pair_off(t.world.pending(address(t.flow, item, awaited.key)))
    if not (own := next((each for each in pairings if each.wait.ref == (t.head.id, item.token)), None)):
        return None
    for signal, problem in own.refused:
        if signal.id not in awaited.refused:
            awaited.refused += (signal.id,)
            t.emit_for(item, EventType.SIGNAL_REFUSED, signal_id=signal.id, error=problem)
    if not own.signal:
        return None
    t.effects.signals_used.append(SignalUse(own.signal.id, item.step))
    if own.signal.meant_for != own.wait.ref:
        _tell_whom_it_was_meant_for(t, own.signal, item, is_left=False)
    content = t.world.signal_content(own.signal.id)
    t.actor = content.sender
    if own.signal.token:
        t.effects.deeds.append(Deed(content.sender, AuditAction.ANSWER, f"flow/{t.head.root_id}"))
    return content


def close(t: Transition, item: Item) -> None:
    """A signal may be on its way to this wait, so once it is closed the item looks at what is pending."""
    if item.signal:
        leave(t, item, address(t.flow, item, item.signal.key), "closed")


def leave(t: Transition, item: Item, at: Address, letter_name: str) -> None:
    item.signal = t.effects.waits[item.token] = None
    t.post(t.head.id, f"pair/{item.token}/{letter_name}", Pair(item.token, at.key, at.name))


def look_at_what_is_pending(t: Transition, closed: Item, at: Address) -> None:
    for wait, signal, _ in pairing.pair_off(t.world.pending(at)):
        if signal:
            t.post(wait.flow_id, f"pair/{wait.token}/after/{closed.token}", Pair(wait.token, at.key))
            break  # its own closing wakes the next
    if closed.has_failed:
        _report_left_behind(t, closed, at)


def _report_left_behind(t: Transition, failed: Item, at: Address) -> None:
    """A signal that came as the wait was failing found it still open, and so its sender told nobody."""
    signals, waits = t.world.pending(at)
    pending = Pending(list(signals), waits)
    taken = {each.signal.id for each in pairing.pair_off(pending) if each.signal}
    for signal in pending.signals:
        if signal.id not in taken:
            _tell_whom_it_was_meant_for(t, signal, failed, is_left=True)


def _tell_whom_it_was_meant_for(t: Transition, signal: KeptSignal, teller: Item, is_left: bool) -> None:
    if (wait := signal.meant_for) and t.world.existing([wait.flow_id]):
        letter = Late(wait.token, signal.id, is_left)
        t.post(wait.flow_id, f"late/{digest(signal.id)[:16]}/{teller.token}", letter)


def as_wait(flow: Flow, item: Item, until: int | None) -> Wait:
    assert item.signal
    name, key = address(flow, item, item.signal.key)
    return Wait(WaitKind.SIGNAL, f"the signal {name} with the key {key}", until=until, signal=name, key=key)


def describe(flow: Flow, wait: OpenWait) -> Any:
    """All that it takes to answer the wait, since an approver may read neither its Flow nor the catalog."""
    step = flow.definition(item := flow.item(wait.token))
    return answers.filled(
        answers.OpenWait,
        flow_id=wait.flow_id,
        step_id=wait.step_id,
        token=wait.token,
        signal=wait.address.name,
        key=wait.address.key,
        since=wait.since,
        until=wait.until,
        inputs=flow.item_inputs(item),
        assignee=wait.assignee,
        name=step.name,
        description=step.description or None,
        require=step.require.text if step.require and not step.repeat else None,
        takes=_values_taken(flow, step, wait),
    )


def _values_taken(flow: Flow, step: Step, wait: OpenWait) -> list[answers.AskedValue] | None:
    """A wait's outputs, or the inputs that a loop's next pass may have anew."""
    if not step.repeat and any(each.transform for each in step.item_outputs):
        return None
    return [
        answers.AskedValue(
            each.invocation_name,
            wait.types.get(each.invocation_name, ValueType.ANY),
            required=not step.repeat and _is_needed(flow, step, each),
            sensitive=each.name in flow.sensitive.names,
        )
        for each in (step.replaceable if step.repeat else step.item_outputs)
    ]


def _is_needed(flow: Flow, step: Step, output: Attribute) -> bool:
    readers = (flow.graph.steps[id] for id, name in flow.graph.consumers[step.id] if name == output.name)
    is_judged = step.require is not None and output.invocation_name in re.findall(r"\w+", step.require.text)
    return (
        step.strict or is_judged or any(each.collected[output.name].role is Role.REQUIRED for each in readers)
    )


def address_in(flow: Flow, letter: Pair) -> Address:
    if letter.left:
        return Address(letter.left, letter.key)
    return address(flow, flow.item(letter.token), letter.key)


def address(flow: Flow, item: Item, key: str) -> Address:
    return Address(_block(flow, item).signal or "", key)


def _block(flow: Flow, item: Item) -> WaitFor:
    block = flow.definition(item).awaits
    assert block
    return block
