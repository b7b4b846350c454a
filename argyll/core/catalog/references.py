"""What definitions name, and the rules that keep those names from dangling or forming a cycle.

The catalog had no cycle before an edit, so any new one runs through an edited Step.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import TypeAlias

from argyll.model.definitions.catalog import Catalog, Definition, Kind, Ref, output_names
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.steps import AFTER, Attribute, Step, SubFlow
from argyll.model.errors import Conflict, Invalid

_Node: TypeAlias = tuple[
    str, str, str
]  # "step" and an id, or "attribute", a name and any one Step that takes it


def check_references(catalog: Catalog, definition: Definition) -> None:
    """Everything that a new or changed definition names must be there."""
    owner = Ref.to(definition)
    for field, ref in _references(definition):
        if catalog.find(ref) is None:
            raise Invalid(f"{owner}: {field}: {ref} is not registered")
    if isinstance(definition, Step):
        for attribute in definition.attributes:
            if attribute.feed_id and (problem := key_mismatch(attribute, catalog.feeds[attribute.feed_id])):
                raise Invalid(f"{owner}: attributes.{attribute.name}.feed.key: {problem}")
            for id in attribute.providers:
                if id not in catalog.providers.get(attribute.name, ()):
                    problem = f"step {id!r} has no output {attribute.name!r}"
                    raise Invalid(f"{owner}: {_from_field(attribute)}: {problem}")
    if isinstance(definition, Feed):
        for name in definition.attributes:
            if name not in catalog.providers:
                raise Invalid(f"{owner}: attributes: no registered step has the output {name!r}")
    if (flow := _flow_of(definition)) and (goal := _goal_outside_space(catalog, flow)):
        raise Invalid(f"{owner}: flow.goals: step {goal!r} is not in space {flow.space_id!r}")


def check_unused(catalog: Catalog, deleted: Ref) -> None:
    users = [
        str(Ref(kind, id))
        for kind in Kind
        for id, definition in catalog.of_kind(kind).items()
        if any(ref == deleted for _, ref in _references(definition))
    ]
    if users:
        raise Conflict(f"{deleted} is still used by {', '.join(sorted(users))}")


def check_named_providers_stay(before: Catalog, after: Catalog, edited: Iterable[Step]) -> None:
    for step in edited:
        dropped = set(output_names(before.steps.get(step.id, step))) - set(output_names(step))
        for name in sorted(dropped):
            consumers = (after.steps[id] for id in after.consumers.get(name, ()))
            if users := [
                str(Ref.to(each)) for each in consumers if step.id in each.collected[name].providers
            ]:
                raise Conflict(
                    f"step {step.id!r} must keep its output {name!r}:"
                    f" it is named in `from` by {', '.join(users)}"
                )


def check_readers_fit(catalog: Catalog, feed: Feed) -> None:
    readers = [
        str(Ref.to(step))
        for step in catalog.steps.values()
        if any(each.feed_id == feed.id and key_mismatch(each, feed) for each in step.feed_inputs)
    ]
    if readers:
        raise Conflict(
            f"feed {feed.id!r} is read {'without' if feed.key else 'with'} a key"
            f" by {', '.join(sorted(readers))}: change them together, with apply"
        )


def key_mismatch(reader: Attribute, feed: Feed) -> str | None:
    if feed.key and not reader.feed_key:
        return f"is required, because feed {feed.id!r} has a value for each {feed.key!r}"
    return (
        f"does not apply, because feed {feed.id!r} has no key" if reader.feed_key and not feed.key else None
    )


def check_goals_stay_in_spaces(before: Catalog, after: Catalog) -> None:
    if all(before.members.get(id, members) <= members for id, members in after.members.items()):
        return
    for step in after.steps.values():
        if step.flow and (goal := _goal_outside_space(after, step.flow)):
            raise Conflict(
                f"this would put step {goal!r} outside space {step.flow.space_id!r},"
                f" where flow step {step.id!r} has it as a goal"
            )


def _references(definition: Definition) -> Iterator[tuple[str, Ref]]:
    """What the definition names, each with the field that names it."""
    if isinstance(definition, Step):
        for attribute in definition.attributes:
            if attribute.feed_id:
                yield f"attributes.{attribute.name}.feed.id", Ref(Kind.FEED, attribute.feed_id)
            for id in attribute.providers:
                yield _from_field(attribute), Ref(Kind.STEP, id)
        for id in definition.after:
            yield "after", Ref(Kind.STEP, id)
        if definition.connection:
            yield "http.connection", Ref(Kind.CONNECTION, definition.connection)
    if isinstance(definition, Feed) and definition.space_id:
        yield "space_id", Ref(Kind.SPACE, definition.space_id)
    if flow := _flow_of(definition):
        block = "wait.remind" if isinstance(definition, Step) and definition.wait else "flow"
        if flow.space_id:
            yield "flow.space_id", Ref(Kind.SPACE, flow.space_id)
        for goal in chain(*flow.goals):
            yield f"{block}.goals", Ref(Kind.STEP, goal)


def _from_field(attribute: Attribute) -> str:
    return f"attributes.{attribute.name}.{attribute.role}.from"


def _flow_of(definition: Definition) -> SubFlow | FlowRequest | None:
    if isinstance(definition, Step):
        return definition.starts
    return definition.flow if isinstance(definition, Schedule) else None


def _goal_outside_space(catalog: Catalog, flow: SubFlow | FlowRequest) -> str | None:
    if flow.space_id is None:
        return None
    return next((goal for goal in chain(*flow.goals) if goal not in catalog.members[flow.space_id]), None)


def check_attribute_cycles(catalog: Catalog, edited: Sequence[Step]) -> None:
    def downstream(kind: str, name: str, taker: str) -> Iterator[_Node]:
        if kind == "step":
            yield from (("attribute", output, "") for output in output_names(catalog.steps[name]))
            for id, taken in catalog.named_by.get(name, ()):
                yield ("step", id, "") if taken == AFTER else ("attribute", taken, id)
        elif taker:
            yield "step", taker, ""
        else:
            consumers = (catalog.steps[id] for id in catalog.consumers.get(name, ()))
            yield from (("step", each.id, "") for each in consumers if not each.collected[name].providers)

    # Leaving out Steps that nothing feeds lets a long chain grow at either end without being walked.
    fed = [step for step in edited if step.after or any(name in catalog.providers for name in step.collected)]
    if cycle := _find_cycle(fed, downstream):
        path = " -> ".join(f"{kind} {name!r}" for kind, name, _ in cycle)
        what = "attributes" if any(kind == "attribute" for kind, _, _ in cycle) else "steps in `after`"
        raise Invalid(f"the {what} would form a cycle: {path}")


def check_sub_flow_cycles(catalog: Catalog, edited: Sequence[Step]) -> None:
    def goals(kind: str, id: str, _: str) -> Iterable[_Node]:
        flow = catalog.steps[id].starts
        return ((kind, goal, "") for goal in chain(*flow.goals)) if flow else ()

    if cycle := _find_cycle([step for step in edited if step.starts], goals):
        path = " -> ".join(repr(id) for _, id, _ in cycle)
        raise Invalid(f"a sub-flow would contain itself, in the cycle {path}")


def _find_cycle(
    starts: Iterable[Step], successors: Callable[[str, str, str], Iterable[_Node]]
) -> list[_Node]:
    """A cycle that can be reached from `starts`, with its first node again at the end; or nothing."""
    graph = TopologicalSorter[_Node]()
    waiting = [("step", step.id, "") for step in starts]
    seen = set(waiting)
    while waiting:
        node = waiting.pop()
        for successor in successors(*node):
            graph.add(node)
            graph.add(successor, node)
            if successor not in seen:
                seen.add(successor)
                waiting.append(successor)
    try:
        graph.prepare()
    except CycleError as error:
        return list(error.args[1])
    return []
