"""The walk back from a Flow's goals, which chooses its Steps. It looks only upstream of them."""

from collections.abc import Container, Iterable, Iterator, Mapping

from argyll.model.catalog import Catalog, output_names
from argyll.model.errors import Invalid
from argyll.model.plans import Excluded
from argyll.model.steps import Attribute, Collect, Role, Step


def needs(step: Step) -> Iterator[str]:
    """The inputs that must have a value for the Step to run."""
    return (name for name, attribute in step.collected.items() if _is_needed(attribute))


def _is_needed(attribute: Attribute) -> bool:
    return attribute.role is Role.REQUIRED and attribute.collect is not Collect.NONE


class Walk:
    """`frozen` has the names in `init`, each with whether it holds a value."""

    def __init__(self, catalog: Catalog, members: Container[str], frozen: Mapping[str, bool]) -> None:
        self._catalog = catalog
        self._members = members
        self._frozen = frozen
        self._obtainable = dict.fromkeys(frozen, True)
        self._planned: dict[str, Step] = {}
        self._wanted: dict[str, Step] = {}  # providers of an input that is not frozen
        self._spared: dict[str, Step] = {}  # providers of one that is, and goals that are done

    def back_from(self, goals: Iterable[Step]) -> tuple[dict[str, Step], Excluded]:
        """The Steps to plan, by id, and those that were met and left out."""
        waiting = [goal for goal in goals if self._takes_goal(goal)]
        visited: set[tuple[str, bool]] = set()
        while waiting:
            step = waiting.pop()
            if step.id in self._planned:
                continue
            self._planned[step.id] = step
            for name, attribute in step.collected.items():
                if (visit := (name, _is_needed(attribute))) not in visited:
                    visited.add(visit)
                    waiting += self._choose_providers(*visit)
        return dict(sorted(self._planned.items())), self._excluded()

    def _takes_goal(self, goal: Step) -> bool:
        if goal.outputs and all(name in self._frozen for name in output_names(goal)):
            self._spared[goal.id] = goal
            return False
        if blockers := self._blockers(goal):
            names = ", ".join(map(repr, blockers))
            raise Invalid(f"goal {goal.id!r} is blocked: it runs only when there is no value for {names}")
        return True

    def _choose_providers(self, name: str, needed: bool) -> list[Step]:
        providers = self._providers(name)
        if name in self._frozen:
            self._spared.update((step.id, step) for step in providers)
            return []
        self._wanted.update((step.id, step) for step in providers)
        if needed and not self._is_obtainable(name):
            # Planned all the same, so that `required` names the root inputs that are really missing.
            return [step for step in providers if not self._blockers(step)]
        return [step for step in providers if self._is_satisfiable(step)]

    def _excluded(self) -> Excluded:
        excluded = Excluded()
        for id, step in sorted((self._wanted | self._spared).items()):
            if id in self._planned:
                continue
            if id not in self._wanted:
                excluded.satisfied[id] = tuple(name for name in output_names(step) if name in self._frozen)
            elif blockers := self._blockers(step):
                excluded.blocked[id] = blockers
            else:
                excluded.missing[id] = tuple(name for name in needs(step) if not self._is_obtainable(name))
        return excluded

    def _providers(self, name: str) -> list[Step]:
        ids = self._catalog.providers.get(name, ())
        return [self._catalog.steps[id] for id in ids if id in self._members]

    def _blockers(self, step: Step) -> tuple[str, ...]:
        return tuple(
            name
            for name, attribute in step.collected.items()
            if attribute.collect is Collect.NONE
            and attribute.role is Role.REQUIRED
            and self._frozen.get(name)
        )

    def _is_satisfiable(self, step: Step) -> bool:
        return not self._blockers(step) and all(map(self._is_obtainable, needs(step)))

    def _is_obtainable(self, name: str) -> bool:
        """Whether the name is frozen or has a satisfiable provider. Ends, as the catalog has no cycle."""
        known = self._obtainable
        stack = [name]  # and not recursion, which a long chain would overflow
        while stack:
            if stack[-1] in known:
                stack.pop()
                continue
            providers = self._providers(stack[-1])
            if unknown := [need for step in providers for need in needs(step) if need not in known]:
                stack += unknown
            else:
                known[stack.pop()] = any(map(self._is_satisfiable, providers))
        return known[name]
