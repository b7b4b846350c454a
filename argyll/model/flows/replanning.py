"""The message that moves a Flow to today's catalog, and what it comes to."""

from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.plans import Nesting, Plan
from argyll.model.values.json import JsonObject


class Changes(NamedTuple):
    """The ids of Steps. One inside a flow Step is written FLOW_STEP/STEP."""

    changed: frozenset[str] = frozenset()
    added: frozenset[str] = frozenset()
    removed: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()  # its definition differs today, and was not taken

    @property
    def are_any(self) -> bool:
        return bool(self.changed or self.added or self.removed)

    @property
    def lists(self) -> dict[str, list[str]]:
        return {name: sorted(ids) for name, ids in self._asdict().items()}

    def joined(self, other: "Changes") -> "Changes":
        return Changes(*(own | more for own, more in zip(self, other, strict=True)))

    def under(self, step_id: str) -> "Changes":
        return Changes(*(frozenset(f"{step_id}/{id}" for id in ids) for ids in self))


class Above(Struct, frozen=True):
    """What a child must know of the Flows above it, once they have been replanned."""

    plan: Plan  # its parent's
    within: tuple[Nesting, ...]  # from the root down
    is_decided: bool  # nothing above can use other results of it any more
    line_id: str | None
    chain: tuple[str, ...]

    @property
    def step_id(self) -> str:
        return self.within[-1].step_id


class Replan(Struct, frozen=True):
    inputs: JsonObject = {}  # they only add
    force: frozenset[str] = frozenset()
    above: Above | None = None  # in a child
    below: Changes = Changes()  # what is about to change in the Flow's children, for its event
