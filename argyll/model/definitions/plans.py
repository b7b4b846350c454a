"""Plans, and the requests from which they are made."""

from collections.abc import Iterator
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.scripts import Site
from argyll.model.definitions.sensitive import NOTHING, Sensitive
from argyll.model.definitions.steps import GoalSets, Step
from argyll.model.values.digests import digest, rounded_digest
from argyll.model.values.json import Json
from argyll.model.waiting.exclusive import OnConflict
from argyll.model.waiting.priority import Priority

ROUNDED = "~"  # begins a `rounded_fingerprint`


class FlowRequest(Struct, frozen=True, omit_defaults=True):
    """What a Flow is started with. The wire's `inputs` are merged into `init`, as lists of one."""

    goals: GoalSets
    init: dict[str, list[Json]] = {}
    space_id: str | None = None
    tags: tuple[str, ...] = ()  # sorted
    chain: tuple[str, ...] = ()  # of Triggers; never from the wire
    exclusive: tuple[str, ...] = ()  # sorted
    on_conflict: OnConflict | None = None
    priority: Priority | None = None
    started_by: str | None = None  # the Flow that it is detached from; never from the wire
    tenant: str | None = None
    warn_after: int | None = None
    timeout: int | None = None

    @property
    def fingerprint(self) -> str:
        """Equal for two requests that may share a Flow id."""
        return digest(*self._identity)

    @property
    def rounded_fingerprint(self) -> str:
        """The same for a Flow whose long decimals were rounded before they were hashed."""
        return ROUNDED + rounded_digest(*self._identity)

    @property
    def _identity(self) -> list[object]:
        options = (self.tenant, self.warn_after, self.timeout)
        if any(options):
            return [self.goals, self.init, self.space_id, self.exclusive, options]
        return [self.goals, self.init, self.space_id, *([self.exclusive] if self.exclusive else [])]


class Wire(Struct, frozen=True):
    """The Steps at the two ends of an Attribute, sorted."""

    providers: tuple[str, ...]
    consumers: tuple[str, ...]


class PlannedFeed(Struct, frozen=True):
    feed: Feed
    sources: tuple[str, ...]  # the planned Steps that fold into it; none if the plan only reads it


class Excluded(Struct, frozen=True):
    """Steps left out of a plan, each with the Attributes that kept it out."""

    missing: dict[str, tuple[str, ...]] = {}
    satisfied: dict[str, tuple[str, ...]] = {}
    blocked: dict[str, tuple[str, ...]] = {}


class Nesting(NamedTuple):
    """A flow Step, and the Space of its children."""

    step_id: str
    space_id: str | None


class Trait(StrEnum):
    """A kind of Step for which a child's parent must be prepared. A stored form."""

    COMPENSATED = "compensated"
    FINAL = "final"
    IMPURE = "impure"
    WAIT = "wait"
    GATE = "gate"


class Plan(Struct, frozen=True, omit_defaults=True, dict=True):
    """A snapshot of everything that a Flow will run. Only a replan gives a Flow another."""

    goals: GoalSets  # a goal that is not in `steps` was left out as done
    steps: dict[str, Step]
    attributes: dict[str, Wire]  # every collected input and output of `steps`; no provider if in `init`
    required: tuple[str, ...] = ()
    children: dict[str, "Plan"] = {}  # by flow Step
    detached: dict[str, "Plan"] = {}  # by the Step that starts them, as its work or as reminders
    feeds: dict[str, PlannedFeed] = {}  # every Feed that `steps` read or fold into
    excluded: Excluded = Excluded()  # a goal left out as done is in `satisfied`, with all its outputs
    sensitive: Sensitive = NOTHING  # the same throughout a family
    why_required: str = ""  # why Steps that give what is `required` were left out; such a plan never starts
    # Steps that have worked under another version, if that matters, with the traits of their children then.
    earlier: dict[str, tuple[Trait, ...]] = {}

    def had(self, trait: Trait) -> set[str]:
        return {id for id, traits in self.earlier.items() if trait in traits}

    @cached_property
    def all_goals(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(goal for goals in self.goals for goal in goals))

    @cached_property
    def gates(self) -> frozenset[str]:
        """The Steps with a `require`, and the flow Steps that have one somewhere inside."""
        return frozenset(
            id
            for id, step in self.steps.items()
            if step.require or (id in self.children and self.children[id].gates)
        ).union(self.had(Trait.GATE))

    @cached_property
    def is_sensitive(self) -> bool:
        return bool(self.sensitive)

    @cached_property
    def hash(self) -> str:
        children = {step_id: child.hash for step_id, child in (self.children | self.detached).items()}
        parts = (self.goals, self.steps, self.attributes, self.required, children, self.feeds, self.excluded)
        if self.earlier:
            return digest(*parts, self.sensitive, self.earlier)
        return digest(*parts, self.sensitive) if self.sensitive else digest(*parts)

    @cached_property
    def until_sites(self) -> dict[str, Site]:
        """By loop."""
        return {
            id: step.until_site(
                each
                for inner in self.children[id].steps.values()
                for each in (*inner.collected.values(), *inner.outputs)
            )
            for id, step in self.steps.items()
            if step.repeat
        }

    def family(self) -> Iterator["Plan"]:
        """This plan, and those of its children and its detached Flows, at any depth."""
        yield self
        for child in (self.children | self.detached).values():
            yield from child.family()
