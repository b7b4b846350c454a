"""Use cases that move Flows under way to today's catalog, or tell what that would do."""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from argyll.core.replan import moving, revising
from argyll.core.replan.revising import Reviser
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Revision
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.answers import ReplanGroup, Replanned
from argyll.model.errors import Conflict, Invalid, Stale
from argyll.model.events import flow_key
from argyll.model.flows.replanning import Above, Changes, Replan
from argyll.model.values.json import JsonObject
from argyll.store.forms.flows import StoredFlow
from argyll.store.interface import Store

T = TypeVar("T")

_AT_A_TIME = 500
_IDS_IN_A_GROUP = 5


class Outlook(NamedTuple):
    """What a replan would come to, in a Flow and below it."""

    changes: Changes
    problems: tuple[str, ...]
    stores: bool  # something would change, if not a Step then a Feed, a sensitive name or an input


class Replanning:
    def __init__(self, store: Store, plans: Plans, transitions: Transitions) -> None:
        self._store = store
        self._plans = plans
        self._transitions = transitions

    def replan(
        self,
        flow_id: str,
        inputs: JsonObject | None = None,
        force: Collection[str] = (),
        dry_run: bool = False,
    ) -> Replanned:
        """Each Flow of the family is changed by a commit of its own, once none has been found to object."""
        reviser, request = self._request(inputs, force)
        if not (stored := self._store.load_flow(flow_key(flow_id), whole=True)):
            raise unknown_flow(flow_id)
        below: dict[str, Changes] = {}
        changes, problems, stores = self._outlook_of_root(reviser, stored, request, below)
        if problems:
            raise moving.refusal(problems)
        if stores and not dry_run:
            try:
                changes = self._commit(flow_id, request, below)
            except NoSuchFlow:
                raise unknown_flow(flow_id) from None
        return Replanned(**changes.lists)

    def preview(
        self, flow_ids: Iterable[str], inputs: JsonObject | None = None, force: Collection[str] = ()
    ) -> list[ReplanGroup]:
        """Each distinct answer or refusal, the most common first. It holds few Flows at a time."""
        reviser, request = self._request(inputs, force)
        counts: dict[Changes | tuple[str, ...], int] = {}
        samples: dict[Changes | tuple[str, ...], list[str]] = {}
        for stored in self._load(flow_ids):
            changes, problems, _ = self._outlook_of_root(reviser, stored, request)
            key = problems or changes
            count = counts[key] = counts.get(key, 0) + 1
            if count <= _IDS_IN_A_GROUP:
                samples.setdefault(key, []).append(stored.head.id)
        return [
            ReplanGroup(counts[key], samples[key], Replanned(**key.lists))
            if isinstance(key, Changes)
            else ReplanGroup(counts[key], samples[key], refusal=str(moving.refusal(key)))
            for key in sorted(counts, key=counts.__getitem__, reverse=True)
        ]

    def _request(self, inputs: JsonObject | None, force: Collection[str]) -> tuple[Reviser, Replan]:
        reviser = self._plans.reviser()
        for id in force:
            if id.rpartition("/")[2] not in reviser.catalog.steps:
                raise Invalid(f"force: step {id[:200]!r} is not registered")
        return reviser, Replan(inputs or {}, frozenset(force))

    def _load(self, flow_ids: Iterable[str]) -> Iterator[StoredFlow]:
        keys = map(flow_key, flow_ids)
        while some := list(islice(keys, _AT_A_TIME)):
            found = self._store.load_flows(some)
            yield from (found[key] for key in some if key in found)

    def _outlook_of_root(
        self, reviser: Reviser, stored: StoredFlow, request: Replan, below: dict[str, Changes] | None = None
    ) -> Outlook:
        if stored.head.parent:
            return Outlook(Changes(), (f"it is a child: replan {stored.head.root_id!r} instead",), False)
        if stored.head.deactivated_at is not None:
            return Outlook(Changes(), ("it has deactivated",), False)
        return self._outlook(reviser, stored, request, below)

    def _outlook(
        self, reviser: Reviser, stored: StoredFlow, request: Replan, below: dict[str, Changes] | None
    ) -> Outlook:
        """`below` gets the changes in the children of each Flow, by its id."""

        def look(flow: Flow) -> tuple[Revision, list[tuple[str, str, Above]]]:
            revision = reviser.revise(flow, request, self._peek)
            return revision, list(revising.children_of(flow, revision.graph.plan, request.above))

        (_, changes, problems, gains), children = self._read(stored, look)
        stores, inside = changes.are_any or gains, Changes()
        told = {child_id: (step_id, above) for step_id, child_id, above in children}
        for child in self._load(told) if told else ():
            step_id, above = told[child.head.id]
            if child.head.deactivated_at is None:
                found = self._outlook(reviser, child, Replan(force=request.force, above=above), below)
                inside, stores = inside.joined(found.changes.under(step_id)), stores or found.stores
                problems = tuple(
                    dict.fromkeys((*problems, *(f"in {step_id!r}: {p}" for p in found.problems)))
                )
        if told and below is not None:
            below[stored.head.id] = inside
        return Outlook(changes.joined(inside) if told else changes, problems, stores)

    def _commit(self, flow_id: str, request: Replan, below: dict[str, Changes]) -> Changes:
        """A parent goes first, so that it can undo whatever its children gain."""
        message = replace(request, below=below.get(flow_id, Changes()))
        changes = self._transitions.apply(flow_key(flow_id), message).replanned
        flow = self._peek(flow_id)
        for step_id, child_id, above in (
            revising.children_of(flow, flow.graph.plan, request.above) if flow else ()
        ):
            try:
                with suppress(NoSuchFlow):
                    inside = self._commit(child_id, Replan(force=request.force, above=above), below)
                    changes = changes.joined(inside.under(step_id))
            except Conflict as error:
                if request.above:
                    raise
                raise Conflict(
                    f"a child went on meanwhile, and only the flows before it were replanned: {error}"
                ) from None
        return changes

    def _read(self, stored: StoredFlow, read: Callable[[Flow], T]) -> T:
        """Loads the Flow whole only if it changes while its records are being read."""
        try:
            return read(self._plans.open(stored))
        except Stale:
            if not (flow := self._peek(stored.head.id)):
                raise unknown_flow(stored.head.id) from None
            return read(flow)

    def _peek(self, flow_id: str) -> Flow | None:
        stored = self._store.load_flow(flow_key(flow_id), whole=True)
        return self._plans.open(stored) if stored else None
