"""The catalog: every definition at one revision, indexed for planning."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple, TypeAlias, TypeVar

from msgspec import Struct

from argyll.model.definitions.connections import Connection
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.definitions.sensitive import Sensitive, sensitive_among
from argyll.model.definitions.steps import AFTER, Step
from argyll.model.definitions.triggers import Trigger
from argyll.model.errors import NotFound


class Space(Struct, frozen=True, omit_defaults=True):
    """Selects Steps by `selector` if it has one, and otherwise by `qbe`."""

    id: str
    name: str
    description: str = ""
    selector: Script | None = None
    qbe: tuple[tuple[str, ...], ...] = ()  # a Step is in when it has every tag of any one list

    @property
    def selector_site(self) -> Site | None:
        return Site(self.selector, Use.MATCH, ("value",)) if self.selector else None


Definition: TypeAlias = Step | Space | Feed | Schedule | Trigger | Connection

Index: TypeAlias = dict[str, tuple[str, ...]]
"""Sorted ids by Attribute name. A name with none has no entry."""

D = TypeVar("D", bound=Definition)


class Kind(StrEnum):
    STEP = "step"
    SPACE = "space"
    FEED = "feed"
    SCHEDULE = "schedule"
    TRIGGER = "trigger"
    CONNECTION = "connection"

    @property
    def plural(self) -> str:
        return f"{self}s"

    @property
    def model(self) -> type[Definition]:
        return _MODELS[self]


_MODELS: dict[Kind, type[Definition]] = dict(
    zip(Kind, (Step, Space, Feed, Schedule, Trigger, Connection), strict=True)
)
_KINDS = {model: kind for kind, model in _MODELS.items()}


def kind_of(definition: Definition) -> Kind:
    return _KINDS[type(definition)]


class Ref(NamedTuple):
    """Names a definition."""

    kind: Kind
    id: str

    @classmethod
    def to(cls, definition: Definition) -> "Ref":
        return cls(kind_of(definition), definition.id)

    @property
    def path(self) -> str:
        return f"{self.kind}/{self.id}"

    def __str__(self) -> str:
        return f"{self.kind} {self.id!r}"


Edits: TypeAlias = Mapping[Ref, Definition | None]
"""Definitions to create or replace, and None for those to delete."""

Marks: TypeAlias = Mapping[Ref, str | None]
"""The owners that definitions get."""


class Bundle(Struct, frozen=True):
    """Definitions that are created or replaced together, or not at all."""

    steps: tuple[Step, ...] = ()
    spaces: tuple[Space, ...] = ()
    feeds: tuple[Feed, ...] = ()
    schedules: tuple[Schedule, ...] = ()
    triggers: tuple[Trigger, ...] = ()
    connections: tuple[Connection, ...] = ()

    def definitions(self) -> tuple[Definition, ...]:
        return (*self.steps, *self.spaces, *self.feeds, *self.schedules, *self.triggers, *self.connections)


class Catalog(Struct, frozen=True, dict=True):
    """Shared between threads, so never mutated. Its maps are in no particular order."""

    revision: int = 0
    updated_at: int = 0
    steps: dict[str, Step] = {}
    spaces: dict[str, Space] = {}
    feeds: dict[str, Feed] = {}
    schedules: dict[str, Schedule] = {}
    triggers: dict[str, Trigger] = {}
    connections: dict[str, Connection] = {}
    members: dict[str, frozenset[str]] = {}  # the ids of each Space's Steps
    providers: Index = {}
    consumers: Index = {}  # by required and optional inputs
    owners: dict[Ref, str] = {}

    @property
    def is_polled(self) -> bool:
        """Whether workers have a health URL or an outbox of it to poll."""
        has_health = any(step.http and step.http.health for step in self.steps.values())
        return has_health or any(trigger.outbox for trigger in self.triggers.values())

    def of_kind(self, kind: Kind) -> Mapping[str, Definition]:
        definitions: Mapping[str, Definition] = getattr(self, kind.plural)
        return definitions

    def find(self, ref: Ref) -> Definition | None:
        return self.of_kind(ref.kind).get(ref.id)

    def get(self, kind: Kind, id: str) -> Definition:
        if (definition := self.of_kind(kind).get(id)) is None:
            raise NotFound(f"{Ref(kind, id)} is not registered")
        return definition

    @cached_property
    def watchers(self) -> dict[str, list[Feed]]:
        """The Feeds that fold each Attribute."""
        watchers = defaultdict(list)
        for feed in self.feeds.values():
            for name in feed.attributes:
                watchers[name].append(feed)
        return dict(watchers)

    @cached_property
    def named_by(self) -> dict[str, list[tuple[str, str]]]:
        """The Steps that name each Step, with the input that has it in `from`, or with AFTER."""
        found = defaultdict(list)
        for id, step in self.steps.items():
            for earlier in step.after:
                found[earlier].append((id, AFTER))
            for name, attribute in step.collected.items():
                for provider in attribute.providers:
                    found[provider].append((id, name))
        return dict(found)

    @cached_property
    def sensitive(self) -> Sensitive:
        return sensitive_among(self.steps.values())

    def edited(
        self, edits: Edits, joined: Iterable[tuple[str, str]], marks: Marks | None = None
    ) -> "Catalog":
        """The catalog after these edits, unchecked and with the same revision.

        `joined` has a (Space id, Step id) for every membership of an edited Space or Step.
        """
        step_ids = {id for kind, id in edits if kind is Kind.STEP}
        old = [self.steps[id] for id in step_ids if id in self.steps]
        new = [step for step in edits.values() if isinstance(step, Step)]
        spaces = _edited(self.spaces, Space, edits)
        members = {
            id: set() if Ref(Kind.SPACE, id) in edits else set(self.members[id] - step_ids) for id in spaces
        }
        for space_id, step_id in joined:
            members[space_id].add(step_id)
        owners = {**self.owners, **(marks or {})} | {ref: None for ref, new in edits.items() if new is None}
        return Catalog(
            self.revision,
            self.updated_at,
            _edited(self.steps, Step, edits),
            spaces,
            _edited(self.feeds, Feed, edits),
            _edited(self.schedules, Schedule, edits),
            _edited(self.triggers, Trigger, edits),
            _edited(self.connections, Connection, edits),
            {id: frozenset(step_ids) for id, step_ids in members.items()},
            _reindexed(self.providers, old, new, output_names),
            _reindexed(self.consumers, old, new, lambda step: step.collected),
            {ref: owner for ref, owner in owners.items() if owner},
        )


def output_names(step: Step) -> Iterator[str]:
    return (output.name for output in step.outputs)


def _edited(definitions: dict[str, D], model: type[D], edits: Edits) -> dict[str, D]:
    result = dict(definitions)
    for (kind, id), definition in edits.items():
        if isinstance(definition, model):
            result[id] = definition
        elif kind.model is model:
            result.pop(id, None)
    return result


def _reindexed(
    index: Index, old: list[Step], new: list[Step], names: Callable[[Step], Iterable[str]]
) -> Index:
    touched = {name for step in old + new for name in names(step)}
    old_ids = {step.id for step in old}
    ids = {name: set(index.get(name, ())) - old_ids for name in touched}
    for step in new:
        for name in names(step):
            ids[name].add(step.id)
    result = index | {name: tuple(sorted(ids[name])) for name in touched}
    for name in touched:
        if not ids[name]:
            del result[name]
    return result
