"""Plans: the walk back from a Flow's goals that chooses its Steps, and checking a start against one."""

from collections import defaultdict
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog, Kind, output_names
from argyll.model.definitions.plans import Excluded, FlowRequest, Nesting, Plan, PlannedFeed, Wire
from argyll.model.definitions.sensitive import NOTHING, Sensitive, sensitive_among
from argyll.model.definitions.steps import (
    AFTER,
    Attribute,
    Collect,
    GoalSets,
    OnFailure,
    Role,
    Step,
    SubFlow,
    ValueType,
)
from argyll.model.errors import Invalid, NotFound
from argyll.model.limits import Limits
from argyll.model.values.json import Json, dumps

_MOST_REASONS = 5


class Need(NamedTuple):
    """What an input asks for. Inputs of one name can differ in the providers that they accept.

    Each Step in `after` is a need too, named AFTER, which only that Step meets.
    """

    name: str
    providers: tuple[str, ...] = ()  # those that it names, if any


def needs(step: Step) -> Iterator[Need]:
    """What must be met for the Step to run."""
    yield from (Need(name, each.providers) for name, each in step.collected.items() if _is_needed(each))
    yield from (Need(AFTER, (earlier,)) for earlier in step.after)


def _pinned_needs(step: Step) -> Iterator[Need]:
    return (need for need in needs(step) if need.providers)


def _is_needed(attribute: Attribute) -> bool:
    return attribute.role is Role.REQUIRED and attribute.collect is not Collect.NONE


class _Reach:
    """Which needs can be met, and which Steps can run, if each Step needs what `needs_of` gives."""

    def __init__(
        self,
        needs_of: Callable[[Step], Iterable[Need]],
        providers: Callable[[Need], list[Step]],
        given: Mapping[str, bool],
        begun: Container[str],
    ) -> None:
        self._needs_of: Callable[[Step], Iterable[Need]] = lambda step: (
            () if step.id in begun else needs_of(step)
        )
        self._begun = begun
        self._providers = providers
        self._given = given
        self._known = {Need(name): True for name in given}

    def runs(self, step: Step) -> bool:
        if step.id in self._begun:
            return True
        return not blockers_of(step, self._given) and all(map(self.meets, self._needs_of(step)))

    def meets(self, need: Need) -> bool:
        """Whether it is given, or has a provider that can run. Ends, as the catalog has no cycle."""
        known = self._known
        stack = [need]  # and not recursion, which a long chain would overflow
        while stack:
            if stack[-1] in known:
                stack.pop()
                continue
            providers = self._providers(stack[-1])
            if unknown := [each for step in providers for each in self._needs_of(step) if each not in known]:
                stack += unknown
            else:
                known[stack.pop()] = any(map(self.runs, providers))
        return known[need]


class Walk:
    """`given` has the names in `init`, each with whether it holds a value. `around`: the flow Steps above."""

    def __init__(
        self,
        catalog: Catalog,
        members: Container[str],
        given: Mapping[str, bool],
        around: Container[str] = (),
        begun: Container[str] = (),  # in a Flow that is planned again
    ) -> None:
        self._around = around
        self._begun = begun
        self._visited: set[tuple[Need, bool]] = set()
        self._catalog = catalog
        self._members = members
        self._given = given
        self._as_given = _Reach(needs, self._providers, given, begun)
        # A start could give any other input, but never one that names its providers.
        self._with_more_given = _Reach(_pinned_needs, self._providers, given, begun)
        self._planned: dict[str, Step] = {}
        self._wanted: dict[str, Step] = {}  # providers of an input that is not given
        self._spared: dict[str, Step] = {}  # providers of one that is, and goals that are done

    def back_from(self, goals: Iterable[Step]) -> tuple[dict[str, Step], Excluded]:
        """The Steps to plan, by id, and those that were met and left out."""
        waiting = [goal for goal in goals if self._takes_goal(goal)]
        while waiting:
            if (step := waiting.pop()).id not in self._planned:
                self._planned[step.id] = step
                waiting += self._before(step)
        return dict(sorted(self._planned.items())), self._excluded()

    def _before(self, step: Step) -> Iterable[Step]:
        """The Steps to plan for its sake."""
        self._check_pinned_not_given(step)
        found = [self._catalog.steps[earlier] for earlier in step.after]
        for name, attribute in step.collected.items():
            if (visit := (Need(name, attribute.providers), _is_needed(attribute))) not in self._visited:
                self._visited.add(visit)
                found += self._choose_providers(*visit)
        return found

    def _takes_goal(self, goal: Step) -> bool:
        only_asks = goal.require and goal.is_pure  # so a start can't answer in its place
        if goal.outputs and not only_asks and all(name in self._given for name in output_names(goal)):
            for name in output_names(goal):
                self._check_answers_for_nobody(name, [goal.id])
            self._spared[goal.id] = goal
            return False
        self._check_pinned_not_given(goal)
        if not self._with_more_given.runs(goal):
            raise Invalid(f"goal {self._why_it_cannot_run(goal)}")
        return True

    def _check_pinned_not_given(self, step: Step) -> None:
        for name, attribute in step.collected.items():
            if attribute.providers and name in self._given:
                raise Invalid(
                    f"{name!r} can't be given or passed in: step {step.id!r} takes it only from"
                    f" {_listed(attribute.providers)}"
                )

    def _check_answers_for_nobody(self, name: str, providers: Iterable[str]) -> None:
        """A child may be passed the answer that its parent has waited for."""
        if not self._around and (wait := _assigned_wait_behind(self._catalog, name, providers)):
            raise Invalid(
                f"{name!r} can't be given: it is the answer to step {wait!r}, which has an assignee"
            )

    def _why_it_cannot_run(self, step: Step) -> str:
        """Follows the first named provider of each Step, down to the cause."""
        words = []
        while not (blockers := blockers_of(step, self._given)):
            need = next(each for each in _pinned_needs(step) if not self._with_more_given.meets(each))
            how = "comes after" if need.name == AFTER else f"takes {need.name!r} only from"
            words.append(f"{step.id!r} {how} {_listed(need.providers)}")
            if not (providers := self._providers(need)):
                return f"{'; '.join(words)}, which the space leaves out"
            step = providers[0]
        words.append(f"{step.id!r} is blocked: it runs only when there is no value for {_listed(blockers)}")
        return "; ".join(words)

    def why_not_provided(self, names: Iterable[str], space_id: str | None) -> str:
        """Sentences to follow a refusal: one for each of the first few Steps that could give a name."""
        sentences = []
        for name in names:
            for id in self._catalog.providers.get(name, ()):
                if id not in self._members:
                    reason = f"it is not in space {space_id!r}"
                elif not self._with_more_given.runs(step := self._catalog.steps[id]):
                    reason = self._why_it_cannot_run(step)
                else:
                    continue
                sentences.append(f". Step {id!r} gives {name!r}, but was left out: {reason}")
                if len(sentences) == _MOST_REASONS:
                    return "".join(sentences)
        return "".join(sentences)

    def _choose_providers(self, need: Need, needed: bool) -> list[Step]:
        providers = self._providers(need)
        if need.name in self._given:
            # Those outside the Space count too, since the start chooses that as well.
            self._check_answers_for_nobody(need.name, self._catalog.providers.get(need.name, ()))
            self._spared.update((step.id, step) for step in providers)
            return []
        self._wanted.update((step.id, step) for step in providers)
        if needed and not self._as_given.meets(need):
            # Planned all the same, so that `required` names the root inputs that are really missing.
            return [step for step in providers if self._with_more_given.runs(step)]
        return [step for step in providers if self._as_given.runs(step)]

    def _excluded(self) -> Excluded:
        excluded = Excluded()
        for id, step in sorted((self._wanted | self._spared).items()):
            if id in self._planned:
                continue
            if id not in self._wanted:
                excluded.satisfied[id] = tuple(name for name in output_names(step) if name in self._given)
            elif blockers := blockers_of(step, self._given):
                excluded.blocked[id] = blockers
            else:
                excluded.missing[id] = self._missing(step)
        return excluded

    def _missing(self, step: Step) -> tuple[str, ...]:
        """The inputs that it lacks, and those that the Steps which it comes after lack."""
        names, unread, seen = list[str](), [step], {step.id}
        for each in unread:  # it grows as it is read
            for need in (need for need in needs(each) if not self._as_given.meets(need)):
                if need.name != AFTER:
                    names.append(need.name)
                elif seen.isdisjoint(need.providers):
                    seen.update(need.providers)
                    unread += self._providers(need)
        return tuple(dict.fromkeys(names))

    def _providers(self, need: Need) -> list[Step]:
        ids = need.providers or self._catalog.providers.get(need.name, ())
        steps = [self._catalog.steps[id] for id in ids if id in self._members]
        if need.providers or not (loops := [step for step in steps if step.repeat]):
            return steps
        # Outside a loop only the loop gives the name, or a charge in it would also be made once by itself.
        left_out = set[str]()
        for loop in loops:
            left_out |= {loop.id} if loop.id in self._around else _steps_inside(self._catalog, loop)
        return [step for step in steps if step.id not in left_out]


def _assigned_wait_behind(catalog: Catalog, name: str, providers: Iterable[str]) -> str | None:
    """The id of one that gives the name: one of these Steps, or one whose output they bring from a child."""
    outputs = [(id, name) for id in providers]
    for id, output in outputs:  # it grows as it is read
        if (step := catalog.steps[id]).wait and step.wait.assignee:
            return id
        for inner in (each.invocation_name for each in step.outputs if step.flow and each.name == output):
            outputs += [
                (each, inner) for each in catalog.providers.get(inner, ()) if (each, inner) not in outputs
            ]
    return None


def _steps_inside(catalog: Catalog, loop: Step) -> set[str]:
    """All that a pass may run."""
    assert loop.flow
    given = {each.invocation_name for each in loop.inputs}
    found, unvisited = set[str](), list(chain(*loop.flow.goals))
    while unvisited:
        if (id := unvisited.pop()) not in found and id != loop.id and (step := catalog.steps.get(id)):
            found.add(id)
            unvisited += [*step.after, *chain(*step.flow.goals)] if step.flow else step.after
            for name in step.collected.keys() - given:
                unvisited += step.collected[name].providers or catalog.providers.get(name, ())
    return found


def blockers_of(step: Step, given: Mapping[str, bool]) -> tuple[str, ...]:
    return tuple(
        name
        for name, attribute in step.collected.items()
        if attribute.collect is Collect.NONE
        and attribute.role is Role.REQUIRED
        and not attribute.providers
        and given.get(name)
    )


def _listed(names: Iterable[str]) -> str:
    return ", ".join(map(repr, names))


class Aim(NamedTuple):
    """All that a plan depends on, besides the catalog. Many requests share one."""

    goals: GoalSets
    space_id: str | None
    given: frozenset[tuple[str, bool]]  # the names in `init`, each with whether it holds a value


def aim_of(catalog: Catalog, request: FlowRequest) -> Aim:
    given = frozenset(
        (name, bool(values))
        for name, values in request.init.items()
        if name in catalog.consumers or name in catalog.providers or name in catalog.sensitive.names
    )
    return Aim(request.goals, request.space_id, given)


def make_plan(catalog: Catalog, limits: Limits, aim: Aim) -> Plan:
    given = catalog.sensitive.renamed((name, name) for name, _ in aim.given)
    return with_sensitive_names(Planner(catalog, limits).plan(aim, ()), catalog, given)


class Planner:
    def __init__(self, catalog: Catalog, limits: Limits) -> None:
        self._catalog = catalog
        self._limits = limits
        self._step_count = 0

    def plan(self, aim: Aim, within: tuple[Nesting, ...]) -> Plan:
        given = dict(aim.given)
        try:
            members = self.members(aim)
            walk = Walk(self._catalog, members, given, [each.step_id for each in within])
            steps, excluded = walk.back_from(self.goals(aim, members))
        except (Invalid, NotFound) as error:
            raise type(error)(f"{_place(within)}{error}") from None
        self.count(steps)
        wires = wires_of(steps, given)
        needed = {name for step in steps.values() for name, _ in needs(step)} - {AFTER}
        lacking = {name for name in needed if not wires[name].providers}
        required = tuple(sorted(lacking - given.keys()))
        children, detached = dict[str, Plan](), dict[str, Plan]()
        for id, step in steps.items():
            if flow := step.starts:
                (detached if flow.detach else children)[id] = self.child(step, flow, aim, within)
        check_gates_are_heard(steps, children, within)
        return Plan(
            goals=aim.goals,
            steps=steps,
            attributes=wires,
            required=required,
            why_required=walk.why_not_provided(required, aim.space_id),
            children=children,
            detached=detached,
            feeds=feeds_of(self._catalog, steps),
            excluded=excluded,
        )

    def members(self, aim: Aim) -> Collection[str]:
        if aim.space_id is None:
            return self._catalog.steps
        return self._catalog.members[self._catalog.get(Kind.SPACE, aim.space_id).id]

    def goals(self, aim: Aim, members: Container[str]) -> list[Step]:
        for goal in chain(*aim.goals):
            if goal not in self._catalog.steps:
                raise NotFound(f"goal {goal!r} is not a registered step")
            if goal not in members:
                raise NotFound(f"goal {goal!r} is not in space {aim.space_id!r}")
        return [self._catalog.steps[goal] for goal in chain(*aim.goals)]

    def count(self, steps: Mapping[str, Step]) -> None:
        self._step_count += len(steps)
        if self._step_count > self._limits.plan_steps:
            raise Invalid(f"the plan has more than {self._limits.plan_steps} steps, sub-flows included")

    def child(self, step: Step, flow: SubFlow, parent: Aim, outer: tuple[Nesting, ...]) -> Plan:
        nesting = Nesting(step.id, flow.space_id or parent.space_id)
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
            problem = f"step {step.id!r} must declare as inputs what it needs: {names}{child.why_required}"
            raise Invalid(_place(within) + problem)
        for source, _ in step.carried:
            if source not in child.attributes and source not in dict(given):
                raise Invalid(
                    f"{_place(within)}step {step.id!r} carries {source!r}, which no step of a pass gives"
                )
        return child


def check_gates_are_heard(
    steps: Mapping[str, Step], children: Mapping[str, Plan], within: tuple[Nesting, ...]
) -> None:
    """A child completes although a goal has tolerated a no, so what comes after its flow Step would go on."""
    for step in steps.values():
        for earlier in filter(children.__contains__, step.after):
            if gate := next(_goals_that_tolerate_a_no(children[earlier]), None):
                raise Invalid(
                    f"{_place(within)}step {step.id!r} comes after {earlier!r}, and would go on when"
                    f" {gate!r} inside that says no: take `on_failure: continue` off {gate!r}"
                )


def _goals_that_tolerate_a_no(plan: Plan) -> Iterator[str]:
    for id in filter(plan.steps.__contains__, plan.all_goals):
        if id in plan.gates and plan.steps[id].work.on_failure is OnFailure.CONTINUE:
            yield id
        elif id in plan.children:
            yield from _goals_that_tolerate_a_no(plan.children[id])


def wires_of(steps: Mapping[str, Step], given: Container[str]) -> dict[str, Wire]:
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


def feeds_of(catalog: Catalog, steps: Mapping[str, Step]) -> dict[str, PlannedFeed]:
    sources: dict[str, set[str]] = {
        each.feed_id: set() for step in steps.values() for each in step.attributes if each.feed_id
    }
    for id, step in steps.items():
        for name in output_names(step):
            for feed in catalog.watchers.get(name, ()):
                if feed.space_id is None or id in catalog.members[feed.space_id]:
                    sources.setdefault(feed.id, set()).add(id)
    return {id: PlannedFeed(catalog.feeds[id], tuple(sorted(sources[id]))) for id in sorted(sources)}


def _path(within: tuple[Nesting, ...]) -> str:
    return " -> ".join(repr(nesting.step_id) for nesting in within)


def _place(within: tuple[Nesting, ...]) -> str:
    return f"in the sub-flow {_path(within)}: " if within else ""


def with_sensitive_names(plan: Plan, catalog: Catalog, known: Sensitive = NOTHING) -> Plan:
    """Of the catalog's, those that the plan uses. A Flow with none of them pays nothing for the others."""
    steps = {id: catalog.steps[id] for each in plan.family() for id in _named_steps(each)}
    used = (each.name for part in plan.family() for step in part.steps.values() for each in step.attributes)
    marked = Sensitive(catalog.sensitive.renamed((name, name) for name in used).names)
    sensitive = sensitive_among(steps.values(), known | marked)
    return plan if sensitive == plan.sensitive else throughout(plan, sensitive)


def _named_steps(plan: Plan) -> list[str]:
    return [*plan.steps, *plan.excluded.satisfied, *plan.excluded.missing, *plan.excluded.blocked]


def throughout(plan: Plan, sensitive: Sensitive) -> Plan:
    children = {id: throughout(child, sensitive) for id, child in plan.children.items()}
    detached = {id: throughout(child, sensitive) for id, child in plan.detached.items()}
    return replace(plan, children=children, detached=detached, sensitive=sensitive)


def check_start(plan: Plan, init: Mapping[str, list[Json]]) -> None:
    if plan.required:
        names = ", ".join(map(repr, plan.required))
        raise Invalid(f"missing required inputs: {names}; give them in inputs or init{plan.why_required}")
    for name, values in init.items():
        if wire := plan.attributes.get(name):
            for step_id in wire.consumers:
                check_type(step_id, plan.steps[step_id].collected[name], values)


def check_type(step_id: str, attribute: Attribute, values: list[Json]) -> None:
    received_as_is = attribute.collect in (Collect.FIRST, Collect.LAST) and attribute.transform is None
    if attribute.type is ValueType.ANY or not received_as_is:
        return
    for value in values:
        if not attribute.type.allows(value) and not _elements_fit(value, attribute):
            raise Invalid(
                f"input {attribute.name!r} of step {step_id!r} must be of type {attribute.type},"
                f" not {ValueType.of(value)}{_hint(attribute)}"
            )


def _elements_fit(value: Json, attribute: Attribute) -> bool:
    """With `for_each` it is the elements that are sent, so the type may describe those."""
    return attribute.for_each and isinstance(value, list) and all(map(attribute.type.allows, value))


def _hint(attribute: Attribute) -> str:
    if attribute.type is ValueType.DECIMAL:
        return '. A decimal is a number, or only digits and a point, such as "1019.90"'
    if attribute.type is not ValueType.ARRAY:
        return ""
    name = dumps(attribute.name)
    return (
        ". Did you forget the outer list? init takes a list of values for each name, so one array is"
        f' "init": {{{name}: [[1, 2]]}}, or "inputs": {{{name}: [1, 2]}}'
    )
