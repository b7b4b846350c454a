"""Where a Flow's sensitive values are, and its records with those masked."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from argyll.core.state.flow import FINGERPRINT, Flow
from argyll.model.calls.attempts import Follow, SensitiveInCall
from argyll.model.definitions.echoes import Copies, texts_in
from argyll.model.definitions.sensitive import MASK, Found, Sensitive
from argyll.model.flows.state import CarryOver, EarlierChild, Item, Kept
from argyll.model.values.json import Json, JsonObject, loads


class Masks:
    """`hide` is given each sensitive value, and returns what takes its place."""

    def __init__(self, flow: Flow, hide: Callable[[Json], Json] = lambda _: MASK) -> None:
        self._steps = flow.graph.steps
        self._sensitive = flow.sensitive
        self._hide = hide

    def value(self, name: str, value: Json) -> Json:
        if name in self._sensitive.names:
            return self._hide(value)
        members = self._sensitive.members.get(name)
        return self._members(value, members) if members else value

    def candidates(self, name: str, values: list[Json]) -> list[Json]:
        return [self.value(name, value) for value in values]

    def outputs(self, values: JsonObject) -> JsonObject:
        return {name: self.value(name, value) for name, value in values.items()}

    def inputs(self, step_id: str, values: JsonObject) -> JsonObject:
        """One that the Step does not know comes from an earlier definition, and so may be sensitive."""
        names = {each.invocation_name: each.name for each in self._steps[step_id].inputs}
        return {
            key: self.value(names[key], value) if key in names else self._hide(value)
            for key, value in values.items()
        }

    def progress(self, step_id: str, value: Json) -> Json:
        """No name says what it holds, so it is hidden if the Step has anything sensitive."""
        names, members = self._sensitive.names, self._sensitive.members
        is_hidden = any(
            each.name in names or each.name in members for each in self._steps[step_id].attributes
        )
        return self._hide(value) if is_hidden and value is not None else value

    def item(self, item: Item) -> Item:
        earlier = item.earlier
        masked = replace(
            _without_follow(item),
            elements=self.inputs(item.step, item.elements),
            feed_values=self.inputs(item.step, item.feed_values),
            outputs=item.outputs and self.outputs(item.outputs),
        )
        for name in ("invocation", "compensation"):
            if (action := getattr(masked, name)) and action.progress is not None:
                setattr(masked, name, replace(action, progress=self.progress(item.step, action.progress)))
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
            case _, Found():
                return replace(record, texts=())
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
            upheld_by=record.upheld_by,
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


def masked_forms(flow: Flow, records: Mapping[str, object]) -> dict[str, object]:
    """Of those among the records that have something to hide. The store encrypts these records."""
    if not flow.is_sensitive:
        return {
            name: _without_follow(each)
            for name, each in records.items()
            if type(each) is Item
            and (each.invocation.follow or (each.compensation and each.compensation.follow))
        }
    masks = Masks(flow)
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
    masks = Masks(flow, found.append)
    masks.inputs(item.step, flow.shared_inputs(item.step))
    masks.item(item)
    return SensitiveInCall((*texts_in(found), *flow.found.texts), sensitive_fields(flow, item.step))


def sensitive_fields(flow: Flow, step_id: str) -> tuple[str, ...]:
    """The invocation names of the Step's sensitive outputs."""
    return tuple(
        each.invocation_name
        for each in flow.graph.steps[step_id].outputs
        if each.name in flow.sensitive.names
    )


def texts_of_answer(flow: Flow, step_id: str, answer: Json) -> Iterator[str]:
    """Until its scripts have run, any part of an answer may be a sensitive output.

    A child's answer has all its Attributes, and so also sensitive ones that its parent never takes.
    """
    if sensitive_fields(flow, step_id):
        return texts_in(answer, words=False)
    found: list[Json] = []
    if step_id in flow.graph.plan.children:
        Masks(flow, found.append).outputs(answer)
    return texts_in(found)


def texts_of_flow(flow: Flow, items: Iterable[Item] = ()) -> Iterator[str]:
    """The sensitive texts among the Flow's Attributes, its Steps' inputs and these items."""
    return texts_in(_values(flow, flow.graph.steps, items))


def copies_in(flow: Flow) -> Copies:
    """Finds the Flow's sensitive strings. It reads only the Steps that have a sensitive Attribute."""
    if flow.copies is None:
        names = {*flow.sensitive.names, *flow.sensitive.members}
        step_ids = [
            id for id, step in flow.graph.steps.items() if any(each.name in names for each in step.attributes)
        ]
        flow.copies = Copies(strings_in(flow.sensitive, _values(flow, step_ids)))
    return flow.copies


def strings_in(sensitive: Sensitive, value: Json) -> Iterator[str]:
    """A list counts for its elements, as it does to for_each. An object counts only for sensitive names."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from strings_in(sensitive, each)
    elif isinstance(value, dict):
        for name in sensitive.names:
            yield from strings_in(sensitive, value.get(name))


def _values(flow: Flow, step_ids: Collection[str], items: Iterable[Item] = ()) -> list[Json]:
    found: list[Json] = [*flow.found.texts]
    masks = Masks(flow, found.append)
    flow.prefetch_inputs(step_ids)
    flow.prefetch_outputs(step_ids)
    for name in flow.init_names:
        if name in flow.sensitive.names or name in flow.sensitive.members:
            masks.candidates(name, flow.init(name) or [])
    for step_id in step_ids:
        masks.inputs(step_id, flow.inputs(step_id))
        masks.outputs(flow.outputs(step_id))
    for item in items:
        masks.item(item)
    return found
