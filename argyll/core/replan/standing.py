"""How far a Flow has come, and which definition each Step that has begun goes on with."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from msgspec.structs import replace

from argyll.core.items import doubt, keys, remains
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.model.definitions.plans import Nesting
from argyll.model.definitions.steps import Handling, Step
from argyll.model.flows.replanning import Replan
from argyll.model.flows.state import BEING_UNDONE, UNDER_WAY, Doubt, Item, Skip, StepState, StepStatus

_NOT_BEGUN = (Skip.NOT_NEEDED, Skip.FLOW_FAILED)


class Begun(NamedTuple):
    """A Step that has begun. One that is pending did so in the Flow that this one retries."""

    id: str
    status: StepStatus
    has_worked: bool  # it got as far as its items
    keeps: bool  # its whole definition
    starts_more: bool  # it may yet start a child, a detached Flow or a reminder
    inherits_children: bool  # from the Flow that this one retries, and has yet to take over from them

    @property
    def has_ended(self) -> bool:
        return self.status not in (StepStatus.PENDING, StepStatus.ACTIVE)


class Standing(NamedTuple):
    """All of a Flow that its new plan depends on. It has no value and no id, so many Flows share one."""

    graph: Graph
    space_id: str | None
    within: tuple[Nesting, ...]
    given: frozenset[tuple[str, bool]]  # as in an Aim
    gained: frozenset[str]  # the names that the request adds
    goal_set: int
    is_decided: bool  # its outcome is known, so no Step is added or dropped
    begun: tuple[Begun, ...]
    supplied: tuple[tuple[str, tuple[str, ...]], ...]  # each name that Steps have given a value, with those


def standing_of(flow: Flow, request: Replan, differing: Mapping[str, Step]) -> Standing:
    """`differing` has today's definition of each of its Steps that has another one."""
    head, graph, above = flow.head, flow.graph, request.above
    is_decided = bool(head.end or head.goals_met or head.waits_stopped or (above and above.is_decided))
    within = above.within if above else ()
    begun, names = [], set[str]()
    for id, state in flow.steps().items():
        if state.status is StepStatus.PENDING:
            if not (has_worked := bool(head.retry_of) and _has_inherited(flow, id)) and not is_decided:
                continue
        elif not (has_worked := bool(state.started_at) or _has_inherited(flow, id)):
            if state.end and state.end.skip in _NOT_BEGUN:
                continue
        elif state.status is StepStatus.COMPLETED:
            names.update(graph.supplies[id])
        today = differing.get(id)
        keeps = bool(today and _keeps(flow, id, state, today, _is_forced(request.force, within, id)))
        starts_more = bool(graph.steps[id].starts) and _starts_more(flow, id, state)
        inherits = bool(head.retry_of and remains.earlier_children(flow, id))
        begun.append(Begun(id, state.status, has_worked, keeps, starts_more, inherits))
    gained = frozenset(request.inputs.keys() - flow.init_names.keys())
    given = frozenset(
        [*((name, count > 0) for name, count in flow.init_names.items()), *((name, True) for name in gained)]
    )
    supplied = tuple((name, steps) for name in sorted(names) if (steps := flow.supply(name).steps))
    space_id = within[-1].space_id if within else head.start.space_id
    return Standing(graph, space_id, within, given, gained, head.goal_set, is_decided, tuple(begun), supplied)


def _has_inherited(flow: Flow, step_id: str) -> bool:
    found = flow.carry_over(step_id)
    return bool(found and (found.kept or found.leftovers or found.children))


def _is_forced(force: Collection[str], within: tuple[Nesting, ...], step_id: str) -> bool:
    return bool(force) and (step_id in force or "/".join((*(id for id, _ in within), step_id)) in force)


def _starts_more(flow: Flow, step_id: str, state: StepState) -> bool:
    step = flow.graph.steps[step_id]
    if state.end or not state.work:
        return not state.end
    return bool(step.repeat or step.wait or state.work.unsettled > state.work.under_way)


def _keeps(flow: Flow, step_id: str, state: StepState, today: Step, is_forced: bool) -> bool:
    """The rows of the manual's table that say "keeps its whole definition"."""
    old = flow.graph.steps[step_id]
    if _shape(old) != _shape(today):
        return True
    if old.handling is Handling.COMPENSATED and today.handling is not Handling.COMPENSATED:
        return True  # it has no way to undo its work today
    has_results = bool(state.work and state.work.standing)
    if replace(today, handling=old.handling).is_pure and not (
        today.is_pure and (old.is_pure or not has_results)
    ):
        return True  # work that changes something would count as pure
    return not is_forced and _is_bound(flow, step_id, state, today)


def _shape(step: Step) -> object:
    """Its type and its Attributes. Which of those a compensation is sent is part of its way of calling."""
    attributes = [replace(each, compensated=False, sensitive=False) for each in step.attributes]
    loop = step.repeat and (step.repeat.carry, step.repeat.signal, step.repeat.key)
    return step.type, attributes, loop, step.detach is None


def _is_bound(flow: Flow, step_id: str, state: StepState, today: Step) -> bool:
    """Whether it has work that only the provider which it has called can go on with, or undo."""
    graph = flow.graph
    if step_id in graph.pure:
        old = graph.steps[step_id]
        can_follow = today.response_site and keys.provider_of(today) == keys.provider_of(old)
        return bool(old.response_site and not can_follow and any(i.is_following for i in flow.items(step_id)))
    is_undoable = step_id in graph.undoable
    if (is_undoable and state.work and state.work.standing) or remains.earlier_children(flow, step_id):
        return True
    return any(
        _is_open(flow, item) or (is_undoable and _may_be_undone(item))
        for item in remains.items_of_note(flow, step_id)
    )


def _is_open(flow: Flow, item: Item) -> bool:
    is_at_work = item.status in UNDER_WAY or item.status in BEING_UNDONE
    return is_at_work or item.invocation.doubt is not Doubt.NONE or remains.is_unaccounted(flow, item)


def _may_be_undone(item: Item) -> bool:
    may_stand = doubt.is_standing(item) or doubt.may_be_undone(item) or remains.may_succeed_late(item)
    return may_stand or item.attention is not None or item.earlier.success is not None


def definition(begun: Begun, old: Step, today: Step | None, is_decided: bool) -> Step:
    """The one with which the Step goes on."""
    if begun.keeps or today is None or today == old:
        return old
    if not begun.has_worked and not begun.has_ended and today.handling is not old.handling:
        return old  # it would begin today's work without today's undo
    new = replace(today, after=old.after, handling=old.handling)
    if today.handling is Handling.COMPENSATED and old.handling is not Handling.COMPENSATED:
        http = new.http and replace(new.http, compensate=None)
        task = new.task and replace(new.task, compensate=None)
        new = replace(new, attributes=old.attributes, http=http, task=task)
    if is_decided or begun.has_ended:  # the plans of what it starts stay as they are
        new = replace(new, wait=old.wait, flow=old.flow)
    if not begun.has_ended:
        return new
    # A retry believes that the results have met what the plan says, and would not judge them again.
    work = replace(new.work, on_failure=old.work.on_failure)
    return replace(new, require=old.require, strict=old.strict, work=work)
