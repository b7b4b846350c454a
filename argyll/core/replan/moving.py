"""The transition of a replan: it swaps the plan, and puts right whatever was worked out from the old one."""

from collections.abc import Iterable

from msgspec.structs import replace

from argyll.core.flows import exclusive
from argyll.core.items import parallelism, rollback, settling
from argyll.core.kinds import kind_of, wait
from argyll.core.state import labels
from argyll.core.state.flow import FINGERPRINT, init_records
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import after, ending, feed_inputs, inputs
from argyll.model.calls.attempts import Action
from argyll.model.definitions.steps import OnFailure, Step
from argyll.model.errors import Conflict
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.holds import HoldKind
from argyll.model.flows.replanning import Above, Replan
from argyll.model.flows.state import UNDER_WAY, WAITING, Skip, Start, StepState, StepStatus, Supply
from argyll.model.values.json import JsonObject

_GATHERING = (Rule.EXAMINE, Rule.DECIDE, Rule.PRUNE, Rule.CARRY, Rule.START)


def refusal(problems: Iterable[str]) -> Conflict:
    return Conflict(f"the flow can't be replanned: {'; '.join(problems)}")


def replan(t: Transition, request: Replan) -> None:
    if t.head.deactivated_at is not None:
        if request.above:
            return
        raise refusal(["it has deactivated"])
    new, changes, problems, _ = t.world.revise(t.flow, request)
    if problems:
        raise refusal(problems)
    t.effects.replanned = changes
    gained = {name: value for name, value in request.inputs.items() if name not in t.flow.init_names}
    if new is t.graph and not request.below.are_any:
        return
    init = {"init": {name: [value] for name, value in gained.items()}} if gained else {}
    t.emit(EventType.FLOW_REPLANNED, **changes.joined(request.below).lists, **init)
    if new is not t.graph:
        _move(t, new, gained, request.above)


def _move(t: Transition, new: Graph, gained: JsonObject, above: Above | None) -> None:
    old, flow = t.graph, t.flow
    states = flow.steps()
    changed = [id for id in old.steps if id in new.steps and old.steps[id] != new.steps[id]]
    for id in old.steps.keys() - new.steps.keys():
        _reset(t, id)
    t.switch_to(new, is_void=lambda rule, id: rule in _GATHERING or bool(id and id not in new.steps))
    _take_values(t, old, gained)
    if above:  # as a child is told at its start, if its plan needs them
        t.head.line_id = above.line_id
        if new.detaches:
            t.head.start = Start(space_id=above.within[-1].space_id, chain=above.chain)

    _gather_again(t, old, gained)
    _count_again(t)
    if new.has_after and not old.has_after:
        _note_failures_for_after(t)
    for id in changed:
        if work := states[id].work:
            work.require_changed |= old.steps[id].require != new.steps[id].require
            _go_on(t, old.steps[id], new.steps[id])
    for id, state in flow.steps().items():
        if state.status is StepStatus.ACTIVE and not new.serves[id]:
            settling.fail_step(t, id, Failure(Code.STOPPED, "the new plan does not need it"))
            t.add(Rule.REVIEW, id)
        elif state.status is StepStatus.PENDING and not exclusive.is_queued(t.head):
            inputs.look_at(t, id, new.steps[id].collected)
            t.add(Rule.DECIDE, id)
            t.add(Rule.PRUNE, id)
    if not exclusive.is_queued(t.head):
        t.add(Rule.JUDGE, "")


def _take_values(t: Transition, old: Graph, gained: JsonObject) -> None:
    flow = t.flow
    if gained:
        records = init_records({name: [value] for name, value in gained.items()})
        flow.add_records(records | {"init": flow.init_names | dict.fromkeys(gained, 1)})
    if t.graph.plan.sensitive != old.plan.sensitive:
        flow.touch_values()  # so that they are stored again, encrypted
        if fingerprint := t.head.start.fingerprint:
            flow.add_records({FINGERPRINT: fingerprint})
            t.head.start = replace(t.head.start, fingerprint="")
    for name in sorted(t.graph.indexed.intersection(flow.init_names)):
        for value in flow.init(name) or ():
            labels.index(t, {name: value})
    if not exclusive.is_queued(t.head):
        feed_inputs.read_plain_feeds(t)


def _reset(t: Transition, step_id: str) -> None:
    ending.close_window(t, step_id)
    t.flow.add_records({f"step/{step_id}": StepState()})


def _gather_again(t: Transition, old: Graph, gained: JsonObject) -> None:
    """A pending Step forgets what it has made of a changed input, and may want pruned Steps back."""
    flow, new = t.flow, t.graph
    stirred: list[str] = []
    for id, step in new.steps.items():
        before = old.steps.get(id)
        is_same = before and (before.collected, before.after) == (step.collected, step.after)
        if not (is_same and (old.upstream[id], old.serves[id]) == (new.upstream[id], new.serves[id])):
            stirred.append(id)
    revived, seen = set[str](), set(stirred)
    for id in stirred:  # it grows as it is read
        state = flow.step(id)
        if state.end and state.end.skip is Skip.NOT_NEEDED and not (t.head.end or t.head.goals_met):
            _reset(t, id)
            revived.add(id)
        elif state.status is not StepStatus.PENDING:
            continue
        flow.step(id).gather().unwanted = 0
        stirred += [each for each in new.upstream[id] if each not in seen]
        seen.update(new.upstream[id])

    for id, step in new.steps.items():
        if not (gathering := flow.step(id).gathering):
            continue
        before = old.steps.get(id, step)
        for name in list(gathering.intakes):
            attribute = step.collected.get(name)
            if (
                not attribute
                or name in gained
                or attribute != before.collected.get(name)
                or new.providers(attribute) != old.providers(attribute)
                or not revived.isdisjoint(new.providers(attribute))
            ):
                del gathering.intakes[name]
        gathering.tested, gathering.accepted = None, []


def _count_again(t: Transition) -> None:
    """Whatever is counted along the wiring."""
    flow, new, states = t.flow, t.graph, t.flow.steps()
    ended = sorted((id for id, state in states.items() if state.end), key=flow.order_of_end)
    for order, id in enumerate(ended, 1):
        end = states[id].end
        states[id].end = end and replace(end, order=order)
    t.head.ended_steps = len(ended)
    if not (t.head.end or t.head.goals_met):
        t.head.goals_done = 0
    for name, wire in new.plan.attributes.items():
        supply = Supply(flow.supply(name).steps, sum(states[id].end is not None for id in wire.providers))
        if supply != flow.supply(name):
            flow.set_supply(name, supply)
    for id, state in states.items():
        state.blockers = sum(states[each].blocking for each in {each for each, _ in new.consumers[id]})
        if state.work or state.undo or state.blockers or state.blocking or state.upholds:
            rollback.reconsider(t, id)


def _note_failures_for_after(t: Transition) -> None:
    """A Flow notes these only if its plan has an `after`, and no gate may open for lack of them."""
    flow = t.flow
    for id in sorted(t.graph.steps, key=lambda id: flow.order_of_end(id) or len(t.graph.steps) + 1):
        state, step = flow.step(id), t.graph.steps[id]
        if step.work.on_failure is OnFailure.CONTINUE and not state.tolerated:
            state.tolerated = next(
                (each.invocation.failure for each in flow.items(id) if each.has_failed), None
            )
        if state.end and state.end.skip in (Skip.NO_MATCH, Skip.REJECTED):
            unmet = (each for each in step.collected.values() if each.match or step.predicate_reads(each))
            state.end = replace(state.end, starved_by=after.cause_of_lack(flow, unmet))


def _go_on(t: Transition, old: Step, new: Step) -> None:
    """For a Step that has items, and takes another definition."""
    calls_alike = replace(old, name="", description="", tags=(), work=new.work) == replace(
        new, name="", description="", tags=()
    )
    for item in t.flow.all_items(new.id):
        by_hand = item.compensation and (item.compensation.definition or item.earlier.definition)
        for action, state in ((Action.INVOKE, item.invocation), (Action.COMPENSATE, item.compensation)):
            if state and state.sent and kind_of(old).takes_callback(old, action):
                state.may_call_back = True
        item.change_earlier(definition=None)  # if that still mattered, the Step has been forced
        if item.attempt and item.status in UNDER_WAY:
            if old.wait:
                wait.wait_anew(t, item, old.wait)
            elif (by_hand or not calls_alike) and not item.attempt.definition:
                item.attempt.definition = by_hand or replace(old, work=new.work)
            continue
        if item.compensation and new.actions and new.actions.compensate:
            item.compensation.definition = None
        if item.status in WAITING and item.due:
            # Its row names a Connection, and it may be held for one, or for a health URL, that it has left.
            hold = item.due.hold
            parallelism.set_due(t, item, item.due.at, hold if hold and hold.kind is HoldKind.RUNNER else None)
    if t.flow.step(new.id).status is StepStatus.ACTIVE:
        t.add(Rule.RUN, new.id)  # its parallelism may have grown
