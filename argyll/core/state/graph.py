"""What the rules need to know about a plan's wiring, worked out once for all Flows that share it."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from msgspec.structs import replace

from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import Plan, Trait
from argyll.model.definitions.steps import AFTER, Attribute, Handling, Role, Step
from argyll.model.values.digests import digest


class Graph:
    """Goal sets are held as bit masks: bit n stands for `plan.goals[n]`."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.steps = dict(sorted(plan.steps.items()))
        self.supplies: dict[str, list[str]] = {id: [] for id in self.steps}
        self.consumers: dict[str, list[tuple[str, str]]] = {id: [] for id in self.steps}
        self.upstream: dict[str, list[str]] = {}
        for name, wire in sorted(plan.attributes.items()):
            for provider in wire.providers:
                self.supplies[provider].append(name)
                self.consumers[provider] += [
                    (consumer, name)
                    for consumer in wire.consumers
                    if self._counts(provider, self.steps[consumer].collected[name])
                ]
        for id, step in self.steps.items():
            self.upstream[id] = sorted(
                set(step.after).union(*(self.providers(attribute) for attribute in step.collected.values()))
            )
            for earlier in step.after:
                self.consumers[earlier].append((id, AFTER))
        self.has_after = any(step.after for step in self.steps.values())

        self.goal_of = dict.fromkeys(self.steps, 0)
        self.serves = dict.fromkeys(self.steps, 0)
        for number, goals in enumerate(plan.goals):
            self._mark([goal for goal in goals if goal in self.steps], 1 << number)

        self.folds_into: dict[str, list[Feed]] = {}
        for _, planned in sorted(plan.feeds.items()):
            for source in planned.sources:
                self.folds_into.setdefault(source, []).append(planned.feed)

    def providers(self, attribute: Attribute) -> tuple[str, ...]:
        """The planned Steps whose values count for this input."""
        planned = self.plan.attributes[attribute.name].providers
        return (
            tuple(each for each in planned if self._counts(each, attribute))
            if attribute.providers
            else planned
        )

    @staticmethod
    def _counts(provider: str, attribute: Attribute) -> bool:
        return not attribute.providers or provider in attribute.providers

    @cached_property
    def indexed(self) -> frozenset[str]:
        return frozenset(
            each.name for step in self.steps.values() for each in step.attributes if each.indexed
        )

    @cached_property
    def children(self) -> dict[str, "Graph"]:
        return {id: Graph(plan) for id, plan in self.plan.children.items()}

    @cached_property
    def undoable(self) -> frozenset[str]:
        """The compensated Steps, and the flow Steps that have one somewhere inside."""
        return frozenset(
            id
            for id, step in self.steps.items()
            if step.handling is Handling.COMPENSATED or (id in self.children and self.children[id].undoable)
        ).union(self.plan.had(Trait.COMPENSATED))

    @cached_property
    def final(self) -> frozenset[str]:
        """The final Steps, and the flow Steps that have one somewhere inside."""
        return frozenset(
            id
            for id, step in self.steps.items()
            if step.handling is Handling.FINAL or (id in self.children and self.children[id].final)
        ).union(self.plan.had(Trait.FINAL))

    @cached_property
    def pure(self) -> frozenset[str]:
        """The Steps that change nothing. No flow Step with compensated or final Steps inside is one."""
        found = {id for id, step in self.steps.items() if step.is_pure}
        found.update(id for id in self.children if Trait.IMPURE not in self.inside(id))
        return frozenset(found - self.undoable - self.final)

    @cached_property
    def has_waits(self) -> bool:
        return any(step.awaits for step in self.steps.values()) or any(
            Trait.WAIT in self.inside(id) for id in self.children
        )

    @cached_property
    def traits(self) -> frozenset[Trait]:
        has = {
            Trait.COMPENSATED: self.undoable,
            Trait.FINAL: self.final,
            Trait.IMPURE: self.pure != self.steps.keys(),
            Trait.WAIT: self.has_waits,
            Trait.GATE: self.plan.gates,
        }
        return frozenset(trait for trait in has if has[trait])

    def inside(self, step_id: str) -> frozenset[Trait]:
        """Those of any child of this flow Step, whichever plan it began with."""
        return self.children[step_id].traits.union(self.plan.earlier.get(step_id, ()))

    def by_path(self) -> Iterator[tuple[str, "Graph", Step]]:
        """Its Steps and those inside them, each with the graph that it is in. Reminders are left out."""
        yield from ((id, self, step) for id, step in self.steps.items())
        detached = {id: Graph(plan) for id, plan in self.plan.detached.items() if self.steps[id].detach}
        for id, child in (self.children | detached).items():
            yield from ((f"{id}/{path}", its, step) for path, its, step in child.by_path())

    @cached_property
    def work(self) -> dict[str, Step]:
        """Those of them that are not pure, by path."""
        return {path: step for path, its, step in self.by_path() if step.id not in its.pure}

    def work_beyond(self, other: "Graph") -> list[str]:
        """No name tells what work a Step does, so any of these may do that of one which only `other` has."""
        return [path for path in self.work if path not in other.work]

    @cached_property
    def detaches(self) -> bool:
        """Whether it may start a detached Flow, itself or in a sub-flow."""
        return bool(self.plan.detached) or any(child.detaches for child in self.children.values())

    @cached_property
    def may_need_key(self) -> bool:
        """Whether it has sensitive values, or may get a signal or a follow."""
        steps = self.steps.values()
        return self.plan.is_sensitive or any(
            step.awaits or step.response_site or step.undo_response_site for step in steps
        )

    @cached_property
    def memoized(self) -> dict[str, str]:
        """A digest of each memoized definition. Only pure work is shared, and only that of one version."""
        return {
            id: _memo_digest(step, self.plan.children.get(id))
            for id, step in self.steps.items()
            if step.handling is Handling.MEMOIZED and id in self.pure and id not in self.plan.earlier
        }

    @cached_property
    def feeds_read(self) -> list[Feed]:
        read = {attribute.feed_id for step in self.steps.values() for attribute in step.having(Role.FEED)}
        return [planned.feed for id, planned in sorted(self.plan.feeds.items()) if id in read]

    @cached_property
    def all_feeds_read(self) -> frozenset[str]:
        """Their ids, with those that are read in sub-flows."""
        inside = (child.all_feeds_read for child in self.children.values())
        return frozenset(feed.id for feed in self.feeds_read).union(*inside)

    def folded_within(self, step_id: str) -> set[str]:
        """The ids of the Feeds that the Step folds into, or any Step inside it."""
        found = {feed.id for feed in self.folds_into.get(step_id, ())}
        child = self.children.get(step_id)
        return found.union(*map(child.folded_within, child.steps)) if child else found

    def onward(self, step_ids: Iterable[str]) -> set[str]:
        """These Steps, and all that is downstream of them."""
        found, unvisited = set(), list(step_ids)
        while unvisited:
            if (step_id := unvisited.pop()) not in found:
                found.add(step_id)
                unvisited += [consumer for consumer, _ in self.consumers[step_id]]
        return found

    def _mark(self, goals: list[str], bit: int) -> None:
        for goal in goals:
            self.goal_of[goal] |= bit
        while goals:
            if not self.serves[id := goals.pop()] & bit:
                self.serves[id] |= bit
                goals += self.upstream[id]


def _memo_digest(step: Step, child: Plan | None) -> str:
    """A flow Step's covers the Steps inside it."""
    inner = (
        [_memo_digest(child.steps[id], child.children.get(id)) for id in sorted(child.steps)] if child else ()
    )
    return digest(replace(step, name="", description="", tags=()), *inner)
