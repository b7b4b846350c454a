"""Starting a ready Step: its inputs are mapped, expanded and tested, and become Work Items."""

from math import prod

from argyll.core.items import settling
from argyll.core.state import labels
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import carry_over, continuing, ending, feed_inputs, inputs
from argyll.model.definitions.feeds import BadKey
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import Step
from argyll.model.events import EventType
from argyll.model.flows.state import Item, ItemQueue, StepState, StepStatus
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps

REJECTED = "predicate returned false"


class _Product:
    """Every combination of the for_each inputs' elements. With no such input there is one, which is empty."""

    def __init__(self, step: Step, spread: JsonObject) -> None:
        self._step, self._spread = step, spread
        self._lists: dict[str, list[Json]] = {
            name: value if isinstance(value, list) else [value]
            for name, value in spread.items()
            if name in step.for_each
        }
        self.size = prod(map(len, self._lists.values()))

    def at(self, place: int) -> JsonObject:
        elements = {}
        for name, values in reversed(self._lists.items()):
            place, index = divmod(place, len(values))
            elements[name] = values[index]
        return dict(reversed(elements.items()))

    def feed_values(self, place: int) -> JsonObject:
        return feed_inputs.of_item(self._step, self._spread, self.at(place)) if self._step.item_feeds else {}

    def excess(self, limits: Limits) -> str | None:
        if self.size > limits.work_items:
            return f"for_each gives {self.size} work items, and the limit is {limits.work_items}"
        if self.size and len(self._lists) > 1:
            size = sum(len(dumps(values)) * self.size // len(values) for values in self._lists.values())
            if size > limits.output_bytes:
                return f"for_each gives work items of {size} bytes, and the limit is {limits.output_bytes}"
        return None


def start(t: Transition, step_id: str) -> None:
    if not t.flow.is_awake(step_id):
        return
    step, state = t.graph.steps[step_id], t.flow.step(step_id)
    try:
        if state.tested is None:
            given = inputs.gather(t, step)
            t.flow.set_inputs(step_id, given)
            if excess := _Product(step, given).excess(t.world.policy.limits):
                ending.fail(t, step_id, excess)
                return
            if feed_inputs.awaits_own_fold(t, step, given):
                t.must_commit = True
                t.add(Rule.START, step_id)
                return
            if step.feed_inputs:
                t.flow.set_inputs(step_id, _in_order(step, given | feed_inputs.read(t, step, given)))
            state.tested = 0
        product = _Product(step, t.flow.spread_inputs(step_id))
        places = _accepted(t, step, state, product)
    except (ScriptError, BadKey) as error:
        ending.fail(t, step_id, str(error))
        return

    if places is None:
        t.add(Rule.START, step_id)
    elif product.size and not places:
        ending.skip(t, step_id, REJECTED)
    else:
        new = [
            Item(
                t.flow.new_token(step_id, n),
                step_id,
                n,
                product.at(place),
                feed_values=product.feed_values(place),
            )
            for n, place in enumerate(places)
        ]
        try:
            _activate(t, step, state, continuing.continue_items(t, step_id, new))
        except continuing.Unresolved as error:
            ending.fail(t, step_id, str(error))


def _in_order(step: Step, given: JsonObject) -> JsonObject:
    names = (each.invocation_name for each in step.inputs)
    return {name: given[name] for name in names if name in given}


def _accepted(t: Transition, step: Step, state: StepState, product: _Product) -> list[int] | None:
    """The combinations that pass the predicate, or None if time ran out before it had seen them all."""
    if step.predicate_site is None:
        return list(range(product.size))
    shared = t.flow.shared_inputs(step.id)
    for place in range(state.tested or 0, product.size):
        try:
            if t.world.evaluate(step.predicate_site, shared | product.at(place) | product.feed_values(place)):
                state.accepted.append(place)
        except ScriptError as error:
            raise ScriptError(f"predicate: {error}") from None
        state.tested = place + 1
        if state.tested < product.size and t.world.out_of_time():
            return None
    return state.accepted


def _activate(t: Transition, step: Step, state: StepState, items: list[Item]) -> None:
    ending.forget_intake(state)
    state.status, state.started_at, state.work = StepStatus.ACTIVE, t.now, ItemQueue()
    given = t.flow.inputs(step.id)
    t.emit(EventType.STEP_STARTED, step_id=step.id, inputs=given)
    labels.index(
        t,
        {
            each.name: given.get(each.invocation_name)
            for each in step.inputs
            if each.indexed and not each.transform
        },
    )
    carry_over.add_items(t, step.id, items)
    settling.release_leftovers(t, step.id)
    t.add(Rule.RUN if state.unsettled else Rule.REVIEW, step.id)
    t.add(Rule.TALLY, step.id)
