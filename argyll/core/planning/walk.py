"""The walk back from a Flow's goals, which chooses its Steps. It looks only upstream of them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from typing import NamedTuple

from argyll.model.definitions.catalog import Catalog, output_names
from argyll.model.definitions.plans import Excluded
from argyll.model.definitions.steps import Attribute, Collect, Role, Step
from argyll.model.errors import Invalid


class Need(NamedTuple):
    """What an input asks for. Inputs of one name can differ in the providers that they accept."""

    name: str
    providers: tuple[str, ...] = ()  # those that it names, if any


def needs(step: Step) -> Iterator[Need]:
    """The inputs that must have a value for the Step to run."""
    return (Need(name, each.providers) for name, each in step.collected.items() if _is_needed(each))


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
    ) -> None:
        self._needs_of = needs_of
        self._providers = providers
        self._given = given
        self._known = {Need(name): True for name in given}

    def runs(self, step: Step) -> bool:
        return not _blockers(step, self._given) and all(map(self.meets, self._needs_of(step)))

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
    """`given` has the names in `init`, each with whether it holds a value."""

    def __init__(self, catalog: Catalog, members: Container[str], given: Mapping[str, bool]) -> None:
        self._catalog = catalog
        self._members = members
        self._given = given
        self._as_given = _Reach(needs, self._providers, given)
        # A start could give any other input, but never one that names its providers.
        self._with_more_given = _Reach(_pinned_needs, self._providers, given)
        self._planned: dict[str, Step] = {}
        self._wanted: dict[str, Step] = {}  # providers of an input that is not given
        self._spared: dict[str, Step] = {}  # providers of one that is, and goals that are done

    def back_from(self, goals: Iterable[Step]) -> tuple[dict[str, Step], Excluded]:
        """The Steps to plan, by id, and those that were met and left out."""
        waiting = [goal for goal in goals if self._takes_goal(goal)]
        visited: set[tuple[Need, bool]] = set()
        while waiting:
            step = waiting.pop()
            if step.id in self._planned:
                continue
            self._check_pinned_not_given(step)
            self._planned[step.id] = step
            for name, attribute in step.collected.items():
                if (visit := (Need(name, attribute.providers), _is_needed(attribute))) not in visited:
                    visited.add(visit)
                    waiting += self._choose_providers(*visit)
        return dict(sorted(self._planned.items())), self._excluded()

    def _takes_goal(self, goal: Step) -> bool:
        if goal.outputs and all(name in self._given for name in output_names(goal)):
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

    def _why_it_cannot_run(self, step: Step) -> str:
        """Follows the first named provider of each Step, down to the cause."""
        words = []
        while not (blockers := _blockers(step, self._given)):
            need = next(each for each in _pinned_needs(step) if not self._with_more_given.meets(each))
            words.append(f"{step.id!r} takes {need.name!r} only from {_listed(need.providers)}")
            if not (providers := self._providers(need)):
                return f"{'; '.join(words)}, which the space leaves out"
            step = providers[0]
        words.append(f"{step.id!r} is blocked: it runs only when there is no value for {_listed(blockers)}")
        return "; ".join(words)

    def _choose_providers(self, need: Need, needed: bool) -> list[Step]:
        providers = self._providers(need)
        if need.name in self._given:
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
            elif blockers := _blockers(step, self._given):
                excluded.blocked[id] = blockers
            else:
                excluded.missing[id] = tuple(n.name for n in needs(step) if not self._as_given.meets(n))
        return excluded

    def _providers(self, need: Need) -> list[Step]:
        ids = need.providers or self._catalog.providers.get(need.name, ())
        return [self._catalog.steps[id] for id in ids if id in self._members]


def _blockers(step: Step, given: Mapping[str, bool]) -> tuple[str, ...]:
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
