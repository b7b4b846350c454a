"""Starting a ready Step: its inputs are mapped, expanded and tested, and become Work Items."""

from math import prod

from argyll.core.items import copies, settling
from argyll.core.state import labels
from argyll.core.state.transition import Rule, Transition
from argyll.core.steps import after, ending, feed_inputs, inputs
from argyll.model.definitions.feeds import BadKey
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import Step
from argyll.model.events import EventType
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import Gathering, Item, ItemStatus, Skip, StepStatus, StepWork
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps

_MANY_ITEMS = 500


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


def new_items(t: Transition, step_id: str) -> list[Item] | None:
    """None if the Step has ended instead, or will be looked at again."""
    if not t.flow.is_awake(step_id):
        return None
    step, gathering = t.graph.steps[step_id], t.flow.step(step_id).gather()
    try:
        if gathering.tested is None and not _take_inputs(t, step, gathering):
            return None
        product = _Product(step, t.flow.spread_inputs(step_id))
        places = _accepted(t, step, gathering, product)
    except (ScriptError, BadKey) as error:
        code = Code.BAD_INPUT if isinstance(error, BadKey) else Code.SCRIPT
        ending.fail(t, step_id, Failure(code, str(error)))
        return None

    if places is None:
        t.add(Rule.START, step_id)
        return None
    if product.size and not places:
        tested = filter(step.predicate_reads, step.collected.values())
        ending.skip(t, step_id, Skip.REJECTED, starved_by=after.starved_by(t.flow, step_id, tested))
        return None
    if len(places) > _MANY_ITEMS:
        t.world.expect_long_work()
    return [
        Item(
            t.flow.new_token(step_id, number), step_id, number, product.at(place), product.feed_values(place)
        )
        for number, place in enumerate(places)
    ]


def all_elements(step: Step, given: JsonObject) -> list[JsonObject]:
    """Those of each item that these inputs make, before any predicate."""
    product = _Product(step, given)
    return [product.at(place) for place in range(product.size)]


def _take_inputs(t: Transition, step: Step, gathering: Gathering) -> bool:
    given = inputs.gather(t, step)
    t.flow.set_inputs(step.id, given)
    if problem := _damage(t, step) or _Product(step, given).excess(t.world.policy.limits):
        ending.fail(t, step.id, Failure(Code.BAD_INPUT, problem))
        return False
    if feed_inputs.awaits_own_fold(t, step, given):
        t.must_commit = True
        t.add(Rule.START, step.id)
        return False
    if step.feed_inputs:
        t.flow.set_inputs(step.id, _in_order(step, given | feed_inputs.read(t, step, given)))
    gathering.tested = 0
    return True


def _damage(t: Transition, step: Step) -> str | None:
    """It looks at the inputs before their mappings, which could cut the mask out."""
    if not t.flow.found.damaged:
        return None
    damaged = (each for each in step.inputs if t.flow.is_damaged(inputs.collected(t.flow, step.id, each)))
    return next((f"input {copies.is_damaged(each.name)}" for each in damaged), None)


def _in_order(step: Step, given: JsonObject) -> JsonObject:
    names = (each.invocation_name for each in step.inputs)
    return {name: given[name] for name in names if name in given}


def _accepted(t: Transition, step: Step, gathering: Gathering, product: _Product) -> list[int] | None:
    """The combinations that pass the predicate, or None if time ran out before it had seen them all."""
    if step.predicate_site is None:
        return list(range(product.size))
    shared = t.flow.shared_inputs(step.id)
    for place in range(gathering.tested or 0, product.size):
        try:
            if t.world.evaluate(step.predicate_site, shared | product.at(place) | product.feed_values(place)):
                gathering.accepted.append(place)
        except ScriptError as error:
            raise ScriptError(f"predicate: {error}") from None
        gathering.tested = place + 1
        if gathering.tested < product.size and t.world.out_of_time():
            return None
    return gathering.accepted


def activate(t: Transition, step_id: str, items: list[Item]) -> None:
    step, state = t.graph.steps[step_id], t.flow.step(step_id)
    state.status, state.started_at, state.gathering = StepStatus.ACTIVE, t.now, None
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
    add_items(t, step_id, items)
    settling.release_leftovers(t, step_id)
    t.add(Rule.RUN if items else Rule.REVIEW, step_id)
    t.add(Rule.TALLY, step_id)


def add_items(t: Transition, step_id: str, items: list[Item]) -> None:
    """Those that a retry has carried over have succeeded already."""
    t.flow.step(step_id).work = StepWork(items=len(items), unsettled=len(items))
    for item in items:
        t.flow.add_item(item)
        if item.status is ItemStatus.SUCCEEDED:
            settling.count_success(t, item)
