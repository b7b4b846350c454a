"""Makes the plan of a Flow, and those of its children, from the catalog."""

from collections import defaultdict
from collections.abc import Container, Mapping
from itertools import chain
from typing import NamedTuple

from argyll.core.planning.sensitivity import with_sensitive_names
from argyll.core.planning.walk import Walk, needs
from argyll.model.definitions.catalog import Catalog, Kind, output_names
from argyll.model.definitions.plans import FlowRequest, Plan, PlannedFeed, Wire
from argyll.model.definitions.steps import GoalSets, Role, Step, SubFlow
from argyll.model.errors import Invalid, NotFound
from argyll.model.limits import Limits


class Aim(NamedTuple):
    """All that a plan depends on, besides the catalog. Many requests share one."""

    goals: GoalSets
    space_id: str | None
    given: frozenset[tuple[str, bool]]  # the names in `init`, each with whether it holds a value


def aim_of(catalog: Catalog, request: FlowRequest) -> Aim:
    given = frozenset(
        (name, bool(values))
        for name, values in request.init.items()
        if name in catalog.consumers or name in catalog.providers
    )
    return Aim(request.goals, request.space_id, given)


def make_plan(catalog: Catalog, limits: Limits, aim: Aim) -> Plan:
    return with_sensitive_names(_Planner(catalog, limits).plan(aim, ()), catalog)


class _Nesting(NamedTuple):
    """A flow Step whose child is being planned, and the Space of that child."""

    step_id: str
    space_id: str | None


class _Planner:
    def __init__(self, catalog: Catalog, limits: Limits) -> None:
        self._catalog = catalog
        self._limits = limits
        self._step_count = 0

    def plan(self, aim: Aim, within: tuple[_Nesting, ...]) -> Plan:
        given = dict(aim.given)
        try:
            members = self._members(aim)
            steps, excluded = Walk(self._catalog, members, given).back_from(self._goals(aim, members))
        except (Invalid, NotFound) as error:
            raise type(error)(f"{_place(within)}{error}") from None
        self._count(steps)
        wires = _wires(steps, given)
        lacking = {name for step in steps.values() for name, _ in needs(step) if not wires[name].providers}
        return Plan(
            goals=aim.goals,
            steps=steps,
            attributes=wires,
            required=tuple(sorted(lacking - given.keys())),
            children={
                id: self._child(step, step.flow, aim, within) for id, step in steps.items() if step.flow
            },
            feeds=_feeds(self._catalog, steps),
            excluded=excluded,
        )

    def _members(self, aim: Aim) -> Container[str]:
        if aim.space_id is None:
            return self._catalog.steps
        return self._catalog.members[self._catalog.get(Kind.SPACE, aim.space_id).id]

    def _goals(self, aim: Aim, members: Container[str]) -> list[Step]:
        for goal in chain(*aim.goals):
            if goal not in self._catalog.steps:
                raise NotFound(f"goal {goal!r} is not a registered step")
            if goal not in members:
                raise NotFound(f"goal {goal!r} is not in space {aim.space_id!r}")
        return [self._catalog.steps[goal] for goal in chain(*aim.goals)]

    def _count(self, steps: Mapping[str, Step]) -> None:
        self._step_count += len(steps)
        if self._step_count > self._limits.plan_steps:
            raise Invalid(f"the plan has more than {self._limits.plan_steps} steps, sub-flows included")

    def _child(self, step: Step, flow: SubFlow, parent: Aim, outer: tuple[_Nesting, ...]) -> Plan:
        nesting = _Nesting(step.id, flow.space_id or parent.space_id)
        within = (*outer, nesting)
        if nesting in outer:
            raise Invalid(
                f"a sub-flow contains itself, in the cycle {_path(within[outer.index(nesting) :])}: step"
                f" {step.id!r} outputs something that is needed inside it. Rename that output with a mapping,"
                " or give the step a space that leaves it out"
            )
        if len(within) > self._limits.flow_depth:
            raise Invalid(f"sub-flows are nested past a depth of {self._limits.flow_depth}: {_path(within)}")
        given = frozenset(
            (each.invocation_name, each.role is not Role.OPTIONAL or each.literal is not None)
            for each in step.inputs
        )
        child = self.plan(Aim(flow.goals, nesting.space_id, given), within)
        if child.required:
            names = ", ".join(map(repr, child.required))
            raise Invalid(f"{_place(within)}step {step.id!r} must declare as inputs what it needs: {names}")
        return child


def _wires(steps: Mapping[str, Step], given: Container[str]) -> dict[str, Wire]:
    providers, consumers = defaultdict(list), defaultdict(list)
    for id, step in steps.items():
        for name in output_names(step):
            providers[name].append(id)
        for name in step.collected:
            consumers[name].append(id)
    return {
        name: Wire(() if name in given else tuple(providers[name]), tuple(consumers[name]))
        for name in sorted(providers.keys() | consumers.keys())
    }


def _feeds(catalog: Catalog, steps: Mapping[str, Step]) -> dict[str, PlannedFeed]:
    sources: dict[str, set[str]] = {
        each.feed_id: set() for step in steps.values() for each in step.attributes if each.feed_id
    }
    for id, step in steps.items():
        for name in output_names(step):
            for feed in catalog.watchers.get(name, ()):
                if feed.space_id is None or id in catalog.members[feed.space_id]:
                    sources.setdefault(feed.id, set()).add(id)
    return {id: PlannedFeed(catalog.feeds[id], tuple(sorted(sources[id]))) for id in sorted(sources)}


def _path(within: tuple[_Nesting, ...]) -> str:
    return " -> ".join(repr(nesting.step_id) for nesting in within)


def _place(within: tuple[_Nesting, ...]) -> str:
    return f"in the sub-flow {_path(within)}: " if within else ""
