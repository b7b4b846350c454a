"""Where a Flow's sensitive values are, and its records with those masked."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from argyll.core.state.flow import FINGERPRINT, Flow
from argyll.model.calls.attempts import Follow, SensitiveInCall
from argyll.model.definitions.echoes import texts_in
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.sensitive import MASK
from argyll.model.flows.state import CarryOver, EarlierChild, Item, Kept
from argyll.model.values.json import Json, JsonObject, loads


class Masks:
    """`hide` is given each sensitive value, and returns what takes its place."""

    def __init__(self, plan: Plan, hide: Callable[[Json], Json] = lambda _: MASK) -> None:
        self._plan = plan
        self._hide = hide

    def value(self, name: str, value: Json) -> Json:
        if name in self._plan.sensitive.names:
            return self._hide(value)
        members = self._plan.sensitive.members.get(name)
        return self._members(value, members) if members else value

    def candidates(self, name: str, values: list[Json]) -> list[Json]:
        return [self.value(name, value) for value in values]

    def outputs(self, values: JsonObject) -> JsonObject:
        return {name: self.value(name, value) for name, value in values.items()}

    def inputs(self, step_id: str, values: JsonObject) -> JsonObject:
        """One that the Step does not know comes from an earlier definition, and so may be sensitive."""
        names = {each.invocation_name: each.name for each in self._plan.steps[step_id].inputs}
        return {
            key: self.value(names[key], value) if key in names else self._hide(value)
            for key, value in values.items()
        }

    def item(self, item: Item) -> Item:
        earlier = item.earlier
        masked = replace(
            _without_follow(item),
            elements=self.inputs(item.step, item.elements),
            feed_values=self.inputs(item.step, item.feed_values),
            outputs=item.outputs and self.outputs(item.outputs),
        )
        masked.change_earlier(
            inputs=earlier.inputs and self.inputs(item.step, earlier.inputs),
            success=earlier.success and self.outputs(earlier.success),
            child=earlier.child and EarlierChild(earlier.child.flow_id),
        )
        return masked

    def record(self, name: str, record: Any) -> object:
        """The digests of values go too, because guesses could be tried against them."""
        kind, _, subject = name.partition("/")
        match kind, record:
            case "init", list():
                return self.candidates(loads(subject), record)
            case "inputs" | "each", dict():
                return self.inputs(subject, record)
            case "outputs", dict():
                return self.outputs(record)
            case _, Item():
                return self.item(record)
            case _, CarryOver():
                return self._carry_over(subject, record)
        return MASK if name == FINGERPRINT else record

    def _carry_over(self, step_id: str, record: CarryOver) -> CarryOver:
        kept = record.kept and Kept(
            self.inputs(step_id, record.kept.inputs), self.outputs(record.kept.outputs), record.kept.items
        )
        children = [EarlierChild(child.flow_id) for each in record.children.values() for child in each]
        return CarryOver(
            kept,
            children={MASK: children} if children else {},
            handed_to=record.handed_to,
            leftovers=record.leftovers,
            final=record.final,
        )

    def _members(self, value: Json, members: tuple[str, ...]) -> Json:
        """At any depth, since collecting and a further for_each put lists inside others."""
        if isinstance(value, list):
            return [self._members(each, members) for each in value]
        if isinstance(value, dict):
            return {
                key: self._hide(each) if key in members else self._members(each, members)
                for key, each in value.items()
            }
        return value


def masked_forms(plan: Plan, records: Mapping[str, object]) -> dict[str, object]:
    """Of those among the records that have something to hide. The store encrypts these records."""
    if not plan.is_sensitive:
        return {
            name: _without_follow(each)
            for name, each in records.items()
            if type(each) is Item
            and (each.invocation.follow or (each.compensation and each.compensation.follow))
        }
    masks = Masks(plan)
    return {name: masked for name, each in records.items() if (masked := masks.record(name, each)) != each}


def _without_follow(item: Item) -> Item:
    """No name says what a follow's URL and state hold, so they are hidden in every Flow."""
    hidden = {
        name: replace(action, follow=Follow(MASK, None, follow.count, follow.resumed))
        for name, action in (("invocation", item.invocation), ("compensation", item.compensation))
        if action and (follow := action.follow)
    }
    return replace(item, **hidden)


def in_call(flow: Flow, item: Item) -> SensitiveInCall:
    found: list[Json] = []
    masks = Masks(flow.graph.plan, found.append)
    masks.inputs(item.step, flow.shared_inputs(item.step))
    masks.item(item)
    return SensitiveInCall(tuple(texts_in(found)), sensitive_fields(flow.graph.plan, item.step))


def sensitive_fields(plan: Plan, step_id: str) -> tuple[str, ...]:
    """The invocation names of the Step's sensitive outputs."""
    return tuple(
        each.invocation_name for each in plan.steps[step_id].outputs if each.name in plan.sensitive.names
    )


def texts_of_answer(plan: Plan, step_id: str, answer: Json) -> Iterator[str]:
    """Until its scripts have run, any part of an answer may be a sensitive output.

    A child's answer has all its Attributes, and so also sensitive ones that its parent never takes.
    """
    found: list[Json] = []
    if sensitive_fields(plan, step_id):
        found.append(answer)
    elif step_id in plan.children:
        Masks(plan, found.append).outputs(answer)
    return texts_in(found)


def texts_of_flow(flow: Flow, items: Iterable[Item] = ()) -> Iterator[str]:
    """The sensitive texts among the Flow's Attributes, its Steps' inputs and these items."""
    found: list[Json] = []
    masks = Masks(flow.graph.plan, found.append)
    flow.prefetch_inputs(flow.graph.steps)
    flow.prefetch_outputs(flow.graph.steps)
    for name in flow.init_names:
        masks.candidates(name, flow.init(name) or [])
    for step_id in flow.graph.steps:
        masks.inputs(step_id, flow.inputs(step_id))
        masks.outputs(flow.outputs(step_id))
    for item in items:
        masks.item(item)
    return texts_in(found)
