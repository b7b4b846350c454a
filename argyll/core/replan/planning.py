"""The new plan of a Flow under way, and what it is refused for."""

from collections.abc import Container, Iterable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from msgspec.structs import replace

from argyll.core.catalog import references, sensitivity
from argyll.core.planning import planner
from argyll.core.planning.planner import Aim, Need, Planner, Walk
from argyll.core.replan.standing import Standing, definition
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Revision
from argyll.model.definitions.catalog import Catalog, Kind, Ref, output_names
from argyll.model.definitions.plans import Excluded, Plan, PlannedFeed, Trait
from argyll.model.definitions.sensitive import NOTHING, Sensitive, sensitive_among
from argyll.model.definitions.steps import Collect, Handling, Role, Step
from argyll.model.errors import Invalid, NotFound
from argyll.model.flows.replanning import Changes
from argyll.model.flows.state import StepStatus
from argyll.model.limits import Limits


def revise(catalog: Catalog, limits: Limits, standing: Standing, known: Sensitive) -> Revision:
    """`known` is what is sensitive in the Flow's parent."""
    try:
        return _Revising(catalog, limits, standing).revision(known)
    except (Invalid, NotFound) as error:
        return Revision(standing.graph, problems=(str(error),))


class _Revising:
    def __init__(self, catalog: Catalog, limits: Limits, standing: Standing) -> None:
        self.catalog, self.limits, self.standing = catalog, limits, standing
        self.old = old = standing.graph
        self.begun = {each.id: each for each in standing.begun}
        self.supplied = dict(standing.supplied)
        # A child was planned before its optional inputs were known, so their values block none of its Steps.
        absent = {
            name for step in old.steps.values() for name in planner.blockers_of(step, dict(standing.given))
        }
        given = frozenset((name, has_value and name not in absent) for name, has_value in standing.given)
        self.aim = Aim(old.plan.goals, standing.space_id, given)
        self.live = -1 << standing.goal_set
        self.planner = Planner(catalog, limits)
        self.pinned = {
            id: definition(each, old.steps[id], catalog.steps.get(id), standing.is_decided)
            for id, each in self.begun.items()
        }
        for id, step in old.steps.items():  # the goals that have failed ask for nothing any more
            if old.goal_of[id] and not old.serves[id] & self.live:
                self.pinned.setdefault(id, step)

    def revision(self, known: Sensitive) -> Revision:
        old = self.old.plan
        if problems := tuple(self._given_too_late()):
            return Revision(self.old, problems=problems)
        plan = replace(old, steps=old.steps | self.pinned) if self.standing.is_decided else self._plan()
        plan = self._with_sensitive_names(replace(plan, earlier=self._earlier(plan)), known)
        if replace(plan, excluded=old.excluded) == old and not self.standing.gained:
            return Revision(self.old, self._changes(self.old))
        new = Graph(plan)
        changes = self._changes(new)
        problems = (*self._problems(new), *sensitivity.forbidden_in(plan))
        gains = bool(self.standing.gained) or (plan.feeds, plan.sensitive) != (old.feeds, old.sensitive)
        return Revision(new, changes, problems, gains)

    # The plan

    def _plan(self) -> Plan:
        old, within, given = self.old.plan, self.standing.within, dict(self.aim.given)
        catalog = self.catalog.edited({Ref(Kind.STEP, id): step for id, step in self.pinned.items()}, ())
        members = {*self.planner.members(self.aim), *self.pinned}
        goals = Planner(catalog, self.limits).goals(self.aim, members)
        steps, excluded = _WalkAgain(self, catalog, members).back_from(goals)
        steps |= {id: self.pinned[id] for id in self.begun}
        for id, step in steps.items():
            if not steps.keys() >= set(step.after):  # it failed before they could end, and they are dropped
                steps[id] = replace(step, after=tuple(filter(steps.__contains__, step.after)))
        steps = dict(sorted(steps.items()))
        self.planner.count(steps)
        children, detached = dict[str, Plan](), dict[str, Plan]()
        for id, step in steps.items():
            if flow := step.starts:
                (detached if flow.detach else children)[id] = self._started_by(step)
        planner.check_gates_are_heard(steps, children, within)
        # A Step that is gone no longer counts as left out, since its work may be back under another id.
        left_out = (
            {
                id: names
                for id, names in (before | now).items()
                if id not in steps and (id in catalog.steps or id in old.all_goals)
            }
            for before, now in zip(_parts(old.excluded), _parts(excluded), strict=True)
        )
        wires, feeds = planner.wires_of(steps, given), self._feeds(steps)
        return Plan(old.goals, steps, wires, (), children, detached, feeds, Excluded(*left_out))

    def _started_by(self, step: Step) -> Plan:
        """The plan of the Flows that the Step starts from now on."""
        assert step.starts
        begun, before = (
            self.begun.get(step.id),
            (self.old.plan.children | self.old.plan.detached).get(step.id),
        )
        if before and step.id in self.pinned and not self.old.serves[step.id] & self.live:
            return before
        # The retry has checked that this plan repeats none of the earlier children's work, and no other.
        if before and begun and (begun.has_ended or begun.inherits_children):
            return before
        try:
            return self.planner.child(step, step.starts, self.aim, self.standing.within)
        except (Invalid, NotFound):
            if begun and before and not begun.starts_more:
                return before
            raise

    def _feeds(self, steps: Mapping[str, Step]) -> dict[str, PlannedFeed]:
        """What a Step that has begun folds into, stays. So does what has been read, while a Step reads it."""
        fresh = {id: step for id, step in steps.items() if id not in self.begun}
        today = planner.feeds_of(
            self.catalog, {id: self.catalog.steps[id] for id in fresh.keys() - self.pinned}
        )
        wanted = {each.feed_id for step in steps.values() for each in step.having(Role.FEED)}
        read = {feed.id for feed in self.old.feeds_read if feed.id in wanted}
        for id, (feed, sources) in ((id, (p.feed, p.sources)) for id, p in self.old.plan.feeds.items()):
            staying = tuple(each for each in sources if each in self.pinned and each in steps)
            if not (staying or id in read):
                continue
            newest = self.catalog.feeds.get(id, feed)
            is_same_value = (newest.address(), newest.attributes) == (feed.address(), feed.attributes)
            taken = newest if newest.key == feed.key and (is_same_value or not staying) else feed
            today[id] = PlannedFeed(
                taken, tuple(sorted({*staying, *(today[id].sources if id in today else ())}))
            )
        return dict(sorted(today.items()))

    def _earlier(self, plan: Plan) -> dict[str, tuple[Trait, ...]]:
        old, found = self.old, dict(self.old.plan.earlier)
        for id, begun in self.begun.items():
            if not begun.has_worked:
                continue
            if id in old.children and _differences(old.plan.children[id], plan.children[id]).are_any:
                found[id] = tuple(sorted(old.inside(id)))
            step = plan.steps[id]
            if step != old.steps[id] and (step.handling is Handling.MEMOIZED or (step.wait and step.starts)):
                found.setdefault(id, ())
        return found

    def _with_sensitive_names(self, plan: Plan, known: Sensitive) -> Plan:
        steps = [step for each in plan.family() for step in each.steps.values()]
        names = {each.name for step in steps for each in step.attributes}
        given = () if self.standing.within else (name for name, _ in self.aim.given)
        marked = Sensitive(self.catalog.sensitive.renamed((name, name) for name in names).names)
        marked |= self.catalog.sensitive.renamed((name, name) for name in given)
        return planner.throughout(plan, sensitive_among(steps, self.old.plan.sensitive | known | marked))

    def _changes(self, new: Graph) -> Changes:
        old, today = self.old, self.catalog.steps
        quiet = [id for id, each in self.begun.items() if not each.starts_more]
        changes = _differences(old.plan, new.plan, but_not_inside=quiet)
        unneeded = {id for id in self.begun if not new.serves[id]}
        kept = [id for id in self.begun.keys() - unneeded if today.get(id) != new.steps[id] == old.steps[id]]
        for id in (id for id, each in self.begun.items() if each.inherits_children and each.starts_more):
            inside = new.children[id].by_path()
            kept += [f"{id}/{path}" for path, _, step in inside if today.get(step.id) != step]
        removed = changes.removed.union(id for id in unneeded if old.serves[id])
        return Changes(changes.changed - removed, changes.added, removed, frozenset(kept))

    # Refusals

    def _given_too_late(self) -> Iterator[str]:
        gained = self.standing.gained
        if gained and self.standing.is_decided:
            yield "the flow has its outcome, so it has no use for inputs"
            return
        for id in self.begun:
            for name in sorted(gained.intersection(output_names(self.old.steps[id]))):
                if name in self.supplied or not self.begun[id].has_ended:
                    yield f"inputs only add, and {name!r} comes from step {id!r}, which has begun"

    def _problems(self, new: Graph) -> Iterator[str]:
        if self.standing.is_decided:
            return
        try:
            lacking = self._lacking(new, self.standing.given)
        except CycleError as error:
            yield f"the steps that have begun would form a cycle with today's: {' -> '.join(error.args[1])}"
            return
        had = (each for each in self.standing.given if each[0] not in self.standing.gained)
        for id, name in sorted(lacking - self._lacking(self.old, had)):
            yield f"step {id!r} needs {name!r}, which nothing can still give"
        yield from self._gates_got_round(new)
        lost = False
        for id, begun in self.begun.items():
            if problem := begun.has_worked and self._problem_of(id, new):
                lost = True
                yield problem
        if not lost:
            yield from self._replacements(new)
        for id, step in new.steps.items():
            for each in step.feed_inputs:
                if references.key_mismatch(each, new.plan.feeds[each.feed_id or ""].feed):
                    yield f"step {id!r} reads feed {each.feed_id!r}, whose key has changed"

    def _problem_of(self, id: str, new: Graph) -> str | None:
        """Of a Step that has worked."""
        old, current = self.old, 1 << self.standing.goal_set
        before, now = old.serves[id] & self.live, new.serves[id] & self.live
        if self.begun[id].status is StepStatus.PENDING and set(new.upstream[id]) - set(old.upstream[id]):
            return f"step {id!r} has work of an earlier flow, and might do it again after a new provider"
        if now and not before and (id not in old.pure or self.begun[id].status is StepStatus.FAILED):
            return f"it needs step {id!r}, which has been given up"
        if id in old.pure:
            return None
        if (before & current and not now & current) or (before and not now):
            return f"it no longer needs step {id!r}, which has begun, so that work might be done again"
        return None

    def _lacking(self, graph: Graph, given: Iterable[tuple[str, bool]]) -> set[tuple[str, str]]:
        """The inputs for want of which a goal can't be reached, each with its Step."""
        has_value, found = dict(given), dict[str, set[tuple[str, str]]]()
        for id in TopologicalSorter(graph.upstream).static_order():
            found[id] = set()
            if id in self.begun and self.begun[id].status is not StepStatus.PENDING:
                continue
            step = graph.steps[id]
            found[id].update(*(found[earlier] for earlier in step.after))
            for name, each in step.collected.items():
                if each.role is not Role.REQUIRED or not each.receives_value:
                    continue
                providers = graph.providers(each)
                takes_none = each.match or each.collect in (Collect.SOME, Collect.ALL)
                if has_value.get(name) or (name in has_value and takes_none) or (providers and each.match):
                    continue
                if set(providers).isdisjoint(self.supplied.get(name, ())):
                    to_come = [p for p in providers if not (p in self.begun and self.begun[p].has_ended)]
                    if all(found[p] for p in to_come):
                        found[id].update(*(found[p] for p in to_come) if to_come else [{(id, name)}])
        return set[tuple[str, str]]().union(*(found[id] for id in found if graph.goal_of[id] & self.live))

    def _replacements(self, new: Graph) -> Iterator[str]:
        """A Step that has begun may hold another in the plan, although today's has a new one in its place."""
        added = new.work_beyond(self.old)
        worked = {id for id, each in self.begun.items() if each.has_worked}
        done = {path: step for path, step in self.old.work.items() if _outermost(path) in worked}
        if not (added and done):
            return
        try:
            fresh = Graph(Planner(self.catalog, self.limits).plan(self.aim, self.standing.within))
        except (Invalid, NotFound):
            gone = [path for path, step in done.items() if step.id not in self.catalog.steps]
        else:
            wanted = {path for path, _, _ in fresh.by_path()}.union(fresh.plan.excluded.missing)
            gone = [path for path in done if path not in wanted]
        for path in gone:
            # Within one flow Step it is for the child to say, since only it knows what it has begun.
            if other := next((each for each in added if _outermost(each) != _outermost(path)), None):
                yield f"step {path!r} may have worked, and {other!r}, in its place, might do that work again"

    def _gates_got_round(self, new: Graph) -> Iterator[str]:
        """A value that is given spares its providers, and so whatever they were waiting for."""
        standing, ended = self.standing, {id for id, each in self.begun.items() if each.has_ended}
        gates = [
            id for id in self.old.steps if standing.gained and id not in ended and _is_gate(self.old, id)
        ]
        if not gates:
            return
        had = frozenset(each for each in standing.given if each[0] not in standing.gained)
        without_inputs = standing._replace(given=had, gained=frozenset())
        plain = revise(self.catalog, self.limits, without_inputs, NOTHING).graph
        for id in (id for id in gates if plain.serves.get(id, 0) & self.live):
            held = plain.onward([id]) & new.steps.keys()
            if not (new.serves.get(id, 0) & self.live and held <= new.onward([id])):
                yield f"these inputs would get round step {id!r}, which has an assignee or a `require`"


class _WalkAgain(Walk):
    """A Step that has begun needs nothing any more, and brings along what it was planned with."""

    def __init__(self, revising: _Revising, catalog: Catalog, members: Container[str]) -> None:
        standing, old = revising.standing, revising.old
        around = [each.step_id for each in standing.within]
        super().__init__(catalog, members, dict(revising.aim.given), around, begun=revising.pinned)
        self._pending = {each.id for each in standing.begun if each.status is StepStatus.PENDING}
        self._old, self._gained = old, standing.gained
        # To give one of these again would be to do the same work under another name.
        self._taken = set(revising.supplied).union(
            *(
                output_names(old.steps[each.id])
                for each in standing.begun
                if each.has_worked and each.id not in old.pure
            )
        )

    def _providers(self, need: Need) -> list[Step]:
        found = super()._providers(need)
        return [each for each in found if each.id in self._old.steps] if need.name in self._taken else found

    def _takes_goal(self, goal: Step) -> bool:
        return goal.id in self._begun or super()._takes_goal(goal)

    def _before(self, step: Step) -> Iterable[Step]:
        if step.id not in self._begun:
            return super()._before(step)
        earlier = (self._catalog.steps[id] for id in self._old.upstream[step.id] if id in self._members)
        wanted = step.collected.keys() - self._given.keys()
        return [
            each
            for each in earlier
            if each.id in self._begun
            or (each.id in step.after and step.id in self._pending)
            or (self._as_given.runs(each) and (each.id in step.after or wanted & set(output_names(each))))
        ]

    def _check_answers_for_nobody(self, name: str, providers: Iterable[str]) -> None:
        """A value that the Flow began with, and had a use for, was judged then."""
        wire = self._old.plan.attributes.get(name)
        if name in self._gained or not (wire and wire.consumers):
            super()._check_answers_for_nobody(name, providers)


def _parts(excluded: Excluded) -> tuple[dict[str, tuple[str, ...]], ...]:
    return excluded.missing, excluded.satisfied, excluded.blocked


def _differences(old: Plan, new: Plan, but_not_inside: Container[str] = ()) -> Changes:
    both = old.steps.keys() & new.steps.keys()
    changed = frozenset(id for id in both if old.steps[id] != new.steps[id])
    found = Changes(changed, frozenset(new.steps.keys() - both), frozenset(old.steps.keys() - both))
    before = old.children | old.detached
    for id, inner in (new.children | new.detached).items():
        if id in before and id not in but_not_inside:
            found = found.joined(_differences(before[id], inner).under(id))
    return found


def _outermost(path: str) -> str:
    return path.partition("/")[0]


def _is_gate(graph: Graph, step_id: str) -> bool:
    child = graph.children.get(step_id)
    steps = [graph.steps[step_id], *(step for _, _, step in (child.by_path() if child else ()))]
    return step_id in graph.plan.gates or any(each.wait and each.wait.assignee for each in steps)
