"""Use cases that move Flows under way to today's catalog, or tell what that would do."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from itertools import islice

from msgspec.structs import replace

from argyll.core.replan import moving, revising
from argyll.core.replan.revising import Reviser
from argyll.engine.outlooks import Outlooks
from argyll.engine.plans import Plans
from argyll.engine.reading import unknown_flow
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.model.answers import ReplanGroup, Replanned
from argyll.model.errors import Conflict, Invalid
from argyll.model.events import flow_key
from argyll.model.flows.replanning import Above, Changes, Replan
from argyll.model.flows.views import FlowQuery
from argyll.model.values.json import JsonObject
from argyll.store.interface import Store

_IDS_IN_A_GROUP = 5


class Replanning:
    def __init__(self, store: Store, plans: Plans, transitions: Transitions) -> None:
        self._plans = plans
        self._outlooks = Outlooks(store, plans)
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
        if not (stored := next(self._outlooks.load([flow_id]), None)):
            raise unknown_flow(flow_id)
        below: dict[str, Changes] = {}
        changes, problems, stores = self._outlooks.of(reviser, stored, request, below)
        if problems:
            raise moving.refusal(problems)
        if stores and not dry_run:
            overtaken: dict[str, Conflict] = {}
            try:
                changes = self._commit(flow_id, request, below, overtaken)
            except NoSuchFlow:
                raise unknown_flow(flow_id) from None
            for child_id, error in overtaken.items():
                raise Conflict(
                    f"the flow was replanned only in part, since its child {child_id!r} went on meanwhile,"
                    f" and keeps its plan: {error}"
                )
        return Replanned(**changes.lists)

    def preview(
        self, query: FlowQuery, most: int, inputs: JsonObject | None = None, force: Collection[str] = ()
    ) -> list[ReplanGroup]:
        """Each distinct answer or refusal among the first `most` active Flows that match, commonest first."""
        reviser, request = self._request(inputs, force)
        counts, samples = Counter[Changes | tuple[str, ...]](), dict[object, list[str]]()
        for _, stored, known in islice(self._outlooks.matching(reviser, query, masked=False), most):
            if not stored:
                continue
            if not known or inputs or force:
                known = self._outlooks.of(reviser, stored, request)
            counts[key := known.problems or known.changes] += 1
            if counts[key] <= _IDS_IN_A_GROUP:
                samples.setdefault(key, []).append(stored.head.id)
        return [
            ReplanGroup(count, samples[key], Replanned(**key.lists))
            if isinstance(key, Changes)
            else ReplanGroup(count, samples[key], refusal=str(moving.refusal(key)))
            for key, count in counts.most_common()
        ]

    def _request(self, inputs: JsonObject | None, force: Collection[str]) -> tuple[Reviser, Replan]:
        reviser = self._plans.reviser()
        for id in force:
            if id.rpartition("/")[2] not in reviser.catalog.steps:
                raise Invalid(f"force: step {id[:200]!r} is not registered")
        return reviser, Replan(inputs or {}, frozenset(force))

    def _commit(
        self, flow_id: str, request: Replan, below: dict[str, Changes], overtaken: dict[str, Conflict]
    ) -> Changes:
        """A parent goes first, so that it can undo whatever its children gain.

        `overtaken` gets each child that has come to object since it was asked.
        """
        message = replace(request, below=below.get(flow_id, Changes()))
        changes = self._transitions.apply(flow_key(flow_id), message).replanned
        if not (flow := self._outlooks.peek(flow_id)):
            return changes
        for child_id, above in revising.children_of(flow, flow.graph, request.above).items():
            if child_id not in below and self._has_its_plan(child_id, above):
                continue  # it is new, and as it would be if it had started just after the replan
            try:
                with suppress(NoSuchFlow):
                    inside = self._commit(
                        child_id, Replan(force=request.force, above=above), below, overtaken
                    )
                    changes = changes.joined(inside.under(above.step_id))
            except Conflict as error:
                overtaken[child_id] = error
        return changes

    def _has_its_plan(self, child_id: str, above: Above) -> bool:
        child = self._outlooks.peek(child_id)
        return child is not None and child.head.plan == above.plan.children[above.step_id].hash
