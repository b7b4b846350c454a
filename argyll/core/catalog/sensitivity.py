"""The uses to which a sensitive name can't be put, because they would show or share its values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from argyll.model.definitions.catalog import Catalog, Definition, Ref
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.sensitive import Sensitive
from argyll.model.definitions.steps import Handling, Role, Step, called
from argyll.model.errors import Conflict, Invalid


class _Use(NamedTuple):
    name: str
    what: str  # completes "it can't ..."
    takes_elements: bool = False  # it would also show the sensitive elements that a for_each output lists


def check_sensitive_uses(catalog: Catalog) -> None:
    """Looks at the whole catalog, so it refuses whichever of two definitions comes last."""
    if not (sensitive := catalog.sensitive):
        return
    definitions: list[Definition] = [*catalog.steps.values(), *catalog.feeds.values()]
    for owner, use in _forbidden([*definitions, *catalog.schedules.values()], sensitive):
        raise Invalid(f"{use.name!r} {_reason(catalog, use.name, sensitive)}, so {owner} can't {use.what}")


def check_retry_keeps_them(plan: Plan) -> None:
    """A retry's names stay sensitive, although the catalog may have dropped their marks since."""
    for problem in forbidden_in(plan, "in its retry "):
        raise Conflict(f"{problem}: start a new flow instead")


def forbidden_in(plan: Plan, where: str = "") -> Iterator[str]:
    """Of a plan whose sensitive names, or whose Steps, are not all today's."""
    steps: list[Definition] = [step for each in plan.family() for step in each.steps.values()]
    feeds = [planned.feed for each in plan.family() for planned in each.feeds.values() if planned.sources]
    for owner, use in _forbidden([*steps, *feeds], plan.sensitive):
        yield f"{use.name!r} is sensitive in this flow, so {where}{owner} can't {use.what}"


def _forbidden(definitions: Sequence[Definition], sensitive: Sensitive) -> Iterator[tuple[Ref, _Use]]:
    steps = [each for each in definitions if isinstance(each, Step)]
    for definition in definitions:
        for use in _uses(definition, steps):
            if use.name in sensitive.names or (use.takes_elements and use.name in sensitive.members):
                yield Ref.to(definition), use


def _uses(definition: Definition, steps: Sequence[Step]) -> Iterator[_Use]:
    if isinstance(definition, Step):
        yield from _uses_in_step(definition)
    elif isinstance(definition, Feed):
        yield from (_Use(name, "fold it") for name in definition.attributes)
        yield from (_Use(name, "have it as its key") for name in _key_names(definition, steps))
    elif isinstance(definition, Schedule):
        yield from (_Use(name, "hold a value of it") for name, given in definition.flow.init.items() if given)


def _key_names(feed: Feed, steps: Sequence[Step]) -> Iterator[str]:
    """A Step that folds may have the key under that name, or under that invocation name."""
    if feed.key:
        yield feed.key
        for step in steps:
            if any(each.name in feed.attributes for each in step.outputs):
                yield from (each.name for each in called(feed.key, step.attributes))


def _uses_in_step(step: Step) -> Iterator[_Use]:
    for each in step.attributes:
        if each.indexed:
            yield _Use(each.name, "have it indexed")
        if step.handling is Handling.MEMOIZED:
            yield _Use(each.name, "have it and be memoized", takes_elements=True)
        if each.role is Role.CONST:
            yield _Use(each.name, "have it as a const, which whoever reads the definition sees")
        if each.role is Role.FEED:
            yield _Use(each.name, "take it from a feed, whose value every reader sees")
        if each in step.shown_inputs:
            where = "the id, tags or keys of a detached flow" if step.detach else "a signal's key or assignee"
            yield _Use(each.name, f"use it in {where}")
        if each.feed_key and (source := step.key_input(each)):
            yield _Use(source.name, "read a feed with it as the key")


def _reason(catalog: Catalog, name: str, sensitive: Sensitive) -> str:
    if name in sensitive.members:
        return "lists the sensitive elements of a for_each step"
    if marking := sorted(id for id, step in catalog.steps.items() if name in step.marked_sensitive):
        return f"is sensitive in step {marking[0]!r}"
    return "is sensitive through the mapping of a flow step or a timer"
