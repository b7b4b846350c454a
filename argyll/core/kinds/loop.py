"""Loops: a flow Step that gains one item at a time. Each is a pass, and so a child Flow.

A pass settles only when its child is quiet, since only then is it known what its work has left in the world.
If the loop goes on, the same transition adds the next item. That waits out any delay as an item waits for a
retry, so it meets the same holds afterwards. Its `elements` are the inputs that differ from the Step's.
"""

from msgspec.structs import replace

from argyll.core.items import attention, awaiting, copies, outputs, pairing, parallelism, remains, settling
from argyll.core.kinds import subflow
from argyll.core.kinds.subflow import SubFlowKind
from argyll.core.state.flow import Flow, pass_key
from argyll.core.state.transition import Rule, Transition
from argyll.model.calls.attempts import Action
from argyll.model.definitions.loops import PASS, OnMax, Repeat
from argyll.model.definitions.scripts import ScriptError
from argyll.model.errors import Invalid
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.messages import Release, Report
from argyll.model.flows.state import CarryOver, Item, ItemStatus, Remains, Stage, StepWork, Turn
from argyll.model.flows.views import Wait, WaitKind
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject

IN_THE_WAY = Remains.IN_DOUBT | Remains.LISTED


class LoopKind(SubFlowKind):
    def begin(self, t: Transition, item: Item) -> None:
        if item.action is Action.INVOKE and _repeat(t.flow, item).signal:
            item.signals_before = awaiting.sent_just_now(t, item)
        super().begin(t, item)

    def hear_child(self, t: Transition, item: Item, report: Report) -> None:
        if report.stage is Stage.ENDED and not report.failure:
            return  # the next report repeats the response
        super().hear_child(t, item, report)
        work = _work(t.flow, item.step)
        if Remains.FINAL in item.remains:
            work.kept_passes = max(work.kept_passes, item.place)

    def settle(self, t: Transition, item: Item, report: Report) -> None:
        step, repeat, number = t.graph.steps[item.step], _repeat(t.flow, item), item.place + 1
        from_child, failure = copies.hear(t, step, report.response, report.found), None
        is_at_max = number >= repeat.max + (t.flow.carry_over(step.id) or CarryOver()).uncounted
        try:
            site = t.graph.plan.until_sites[step.id]
            is_good = t.world.evaluate(site, dict.fromkeys(site.names) | report.response | {PASS: number})
        except ScriptError as error:
            text = outputs.unquoted(t, step.id, report.response, error, from_child)
            is_good, failure = False, Failure(Code.SCRIPT, f"until: {text}")
        item.went_on = bool(failure) or not (is_good or (is_at_max and repeat.on_max is OnMax.CONTINUE))
        settling.succeed(t, item, report.response, from_child)
        if not item.went_on:
            return
        if failure := failure or _why_no_more(t, item, is_at_max):
            settling.fail_step(t, step.id, failure)
        else:
            _add_pass(t, item, report.response)

    def release(self, t: Transition, item: Item) -> Release:
        if item.place < (last := _work(t.flow, item.step).kept_passes):
            return Release(False, f"pass {last + 1} came after it, and can't be taken back", True)
        return super().release(t, item)

    def prepare(self, t: Transition, item: Item) -> bool:
        return item.action is Action.COMPENSATE or _end_delay(t, item, has_run_out=True)

    def take_signal(self, t: Transition, item: Item) -> None:
        if _end_delay(t, item, has_run_out=False):
            parallelism.join_queue(t, item)
            t.add(Rule.RUN, item.step)

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.signal:
            return awaiting.as_wait(flow, item, item.due_at)
        if item.status is ItemStatus.PENDING and item.turn is Turn.NONE and item.due:
            return Wait(WaitKind.TIMER, f"the delay before pass {item.place + 1}", until=item.due_at)
        return super().waiting_for(flow, item)

    def halt(self, t: Transition, item: Item, because: str) -> None:
        self.give_up(t, item, because)

    def give_up(self, t: Transition, item: Item, because: str) -> None:
        if item.status is ItemStatus.PENDING:
            awaiting.close(t, item)
            settling.fail(t, item, _stopped(item.place + 1, because))
        else:
            super().give_up(t, item, because)


def _why_no_more(t: Transition, last: Item, is_at_max: bool) -> Failure | None:
    if failure := _in_the_way(t, last):
        return failure
    because = "the flow failed" if t.head.end else subflow.why_waits_stop(t, last.step)
    if is_at_max:
        text = _repeat(t.flow, last).until.text.strip()
        return Failure(Code.EXHAUSTED, f"until is still false after pass {last.place + 1}: {text:.500}")
    return _stopped(last.place + 2, because) if because else None


def _in_the_way(t: Transition, last: Item) -> Failure | None:
    """Another pass may do the same work again, as a fallback would."""
    if not remains.of_child(t.flow.child_id(last), last.remains, t.world.peek) & IN_THE_WAY:
        return None
    attention.list_doubt(t, last.step)
    return _stopped(last.place + 2, f"work of pass {last.place + 1} may still stand")


def _stopped(number: int, because: str) -> Failure:
    return Failure(Code.STOPPED, f"pass {number} did not begin because {because}")


def _add_pass(t: Transition, last: Item, response: JsonObject) -> None:
    repeat, work = _repeat(t.flow, last), _work(t.flow, last.step)
    carried = repeat.carried_from(response)
    item = new_pass(t, last.step, work.items, last.elements | carried)
    work.items, work.unsettled = work.items + 1, work.unsettled + 1
    t.flow.add_item(item)
    if damaged := next((name for name in carried if t.flow.is_damaged(carried[name])), None):
        settling.fail(t, item, Failure(Code.BAD_INPUT, f"input {copies.is_damaged(damaged)}"))
        return
    has_waited = item.earlier.child and item.earlier.child.stands_for  # in the Flow that this one retries
    if has_waited or not repeat.has_delay:
        t.add(Rule.RUN, item.step)
        return
    work.next, until = work.items, t.now + repeat.delay_after(last.place + 1)
    parallelism.set_due(t, item, until)
    if repeat.signal:
        try:
            awaiting.give_key(t, item)
        except Invalid as error:
            settling.fail(t, item, Failure(Code.BAD_INPUT, str(error)))
            return
        types = pairing.types_of_inputs(t.graph.steps[item.step].replaceable)
        awaiting.open_wait(t, item, until, types, last_pass=last)


def new_pass(t: Transition, step_id: str, place: int, inputs: JsonObject) -> Item:
    """In a retry it takes over from the pass that had its number, with what signals gave to that one."""
    item = Item(t.flow.new_token(step_id, place), step_id, place, inputs)
    if earlier := (t.flow.carry_over(step_id) or CarryOver()).children.pop(pass_key(place), None):
        item.elements = inputs | earlier[0].signalled
        stands = earlier[0].stands_for == digest(t.flow.item_inputs(item))
        item.change_earlier(child=earlier[0] if stands else replace(earlier[0], stands_for=None))
    return item


def _end_delay(t: Transition, item: Item, has_run_out: bool) -> bool:
    """Whether the pass may begin. If not, it waits on or has failed."""
    content = awaiting.take(t, item) if item.signal else None
    if not (content or has_run_out):
        return False
    awaiting.close(t, item)
    if content and content.fail is not None:
        settling.fail(t, item, Failure(Code.REFUSED, content.fail))
        return False
    if content:
        inputs = t.graph.steps[item.step].replaceable
        given = {
            each: content.values[each.invocation_name]
            for each in inputs
            if each.invocation_name in content.values
        }
        copies.notice(t, {each.name: value for each, value in given.items()})
        item.elements = item.elements | {each.invocation_name: value for each, value in given.items()}
        if given and item.earlier.child:
            item.change_earlier(child=replace(item.earlier.child, stands_for=None))
    # A call that the last pass gave up on may have succeeded during the delay.
    if item.place and (failure := _in_the_way(t, t.flow.item_at(item.step, item.place - 1))):
        settling.fail(t, item, failure)
        return False
    return True


def _repeat(flow: Flow, item: Item) -> Repeat:
    repeat = flow.graph.steps[item.step].repeat
    assert repeat
    return repeat


def _work(flow: Flow, step_id: str) -> StepWork:
    work = flow.step(step_id).work
    assert work
    return work
