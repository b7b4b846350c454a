"""When a retry is refused, because it could do work twice. Replans and deleting use `left_behind` too."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import NamedTuple

from msgspec.structs import replace

from argyll.core.items import doubt, keys, remains
from argyll.core.items.remains import Peek
from argyll.core.retry import keeping, line
from argyll.core.retry.keeping import Keep, Results
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.transition import World
from argyll.model.calls.attempts import Action
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.steps import Step
from argyll.model.errors import Conflict
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.state import (
    BEING_UNDONE,
    UNSETTLED,
    EarlierChild,
    Item,
    StepStatus,
)


def check_nothing_final_changes(world: World, flow: Flow, plan: Plan, changed: Collection[str]) -> None:
    """Final and kept work is carried over as it is, so new values that lead to it would be ignored."""
    graph, results = flow.graph, Results(flow, changed)
    for step_id in sorted(results.affected.intersection(plan.steps)):
        items = [item for item in flow.all_items(step_id) if not item.handed_to]
        children = [each for found in results.children(step_id).values() for each in found]
        is_kept = any(item.attention is AttentionKind.KEPT for item in items)
        is_delivered = any(remains.is_delivered(flow, item) for item in items)
        if is_kept or is_delivered or any(each.delivered for each in children):
            what = "was kept" if is_kept else "is final"
            raise Conflict(
                f"the work of step {step_id!r} in flow {flow.head.id!r} {what},"
                " and the new inputs would change it: retry without them"
            )
        inner_changed = [
            each.invocation_name
            for name, each in graph.steps[step_id].collected.items()
            if name in changed or not results.affected.isdisjoint(graph.providers(each))
        ]
        for earlier in children if step_id in plan.children else ():
            if earlier.remains and (child := world.peek(earlier.flow_id)):
                check_nothing_final_changes(world, child, plan.children[step_id], inner_changed)


def check_nothing_repeats(
    world: World,
    flow: Flow,
    plan: Plan,
    changed: Collection[str],
    afresh: bool,
    is_run: bool = True,
    added_outside: Sequence[str] = (),
) -> None:
    """`plan` is that of the Flow which would take over from this one, unless its whole result is kept."""
    results = Results(flow, changed, afresh)
    # A Step that was pure and no longer is has kept its id, so it takes no other's place.
    added = [path for path in Graph(plan).work_beyond(flow.graph) if is_run and path not in flow.graph.steps]
    for problem in repeats_of_work_left_behind(world.peek, flow, plan, [*added, *added_outside]):
        raise Conflict(f"{problem}: have it undone, or retry without that step")
    runs = flow.graph.onward(id for id in _sure_to_run(flow, plan, results) if id in plan.steps)
    for step_id in sorted(flow.graph.steps.keys() - flow.graph.pure):
        is_kept = results.holds(step_id) and step_id not in runs
        others = [*(path for path in added if not path.startswith(f"{step_id}/")), *added_outside]
        for path in _lost_work(world.peek, flow, step_id, plan) if others else ():
            if successor := _successor(path, plan, others):
                _check_is_not_replaced(world, flow, step_id, successor)
        is_planned = step_id in plan.steps
        if is_run and is_planned:
            _check_has_same_items(world, flow, results, plan.steps[step_id], is_kept)
        for item in flow.all_items(step_id):
            is_own = not (item.handed_to or item.child)
            if is_own and (is_planned or item.status in BEING_UNDONE):
                _check_item(flow, item, is_kept, step_id in results.changed)
                if is_run and not is_kept and _is_called_again(flow, item):
                    _check_key(world, flow, item, plan.steps[step_id], step_id in results.changed)
        if step_id in flow.graph.plan.children and (inner_plan := plan.children.get(step_id)):
            inputs = flow.graph.steps[step_id].collected
            inner_changed = [each.invocation_name for name, each in inputs.items() if name in changed]
            upstream_runs = not runs.isdisjoint(flow.graph.upstream[step_id])
            for earlier in (each for found in results.children(step_id).values() for each in found):
                if child := world.peek(earlier.flow_id):
                    is_afresh = (upstream_runs or not earlier.stands_for) and not earlier.delivered
                    check_nothing_repeats(
                        world, child, inner_plan, inner_changed, is_afresh, is_run and not is_kept, others
                    )


def check_may_be_undone(flow: Flow, item: Item, retry: Flow) -> None:
    """Of a retry that was given results without their entries, and so may rest on the item's work."""
    state = retry.step(item.step) if item.step in retry.graph.steps else None
    has_result = state and (
        state.carried or (not state.started_at and keeping.unused_result(retry, item.step))
    )
    if flow.head.parent or has_result:
        raise Conflict(
            f"flow {retry.head.id!r} may rest on the work of step {item.step!r}"
            " and so it is not undone; say undone or stands"
        )


def _sure_to_run(flow: Flow, plan: Plan, results: Results) -> Iterator[str]:
    """The Steps that failed, those with a new provider or Step in `after`, and pure ones of another shape."""
    for id, step in plan.steps.items():
        if id in flow.graph.pure and results.has_other_shape(step):
            yield id
        if id in flow.graph.steps and any(each not in flow.graph.steps for each in step.after):
            yield id
    yield from (id for id, state in flow.steps().items() if state.status is StepStatus.FAILED)
    for wire in plan.attributes.values():
        if any(provider not in flow.graph.steps for provider in wire.providers):
            yield from (consumer for consumer in wire.consumers if consumer in flow.graph.steps)


def _lost_work(peek: Peek, flow: Flow, step_id: str, plan: Plan) -> list[str]:
    """The paths of the Step's work that the plan lacks. A child is asked itself, unless it was deleted."""
    if step_id not in plan.steps:
        return [step_id]
    old = flow.graph.plan
    before = old.detached[step_id] if old.steps[step_id].detach else old.children.get(step_id)
    now = plan.detached.get(step_id) or plan.children.get(step_id)
    if not before or before == now:
        return []
    lost = Graph(before).work_beyond(Graph(now)) if now else list(Graph(before).work)
    if lost and step_id in old.children and step_id in plan.children:
        children = chain(*Results(flow).children(step_id).values())
        if all(peek(each.flow_id) for each in children):
            return []
    return [f"{step_id}/{path}" for path in lost]


def _successor(path: str, plan: Plan, added: Iterable[str]) -> str | None:
    """A new Step that might do this one's work. If its outputs are given, only it can be that Step."""
    *around, step_id = path.split("/")
    part: Plan | None = plan
    for id in around:
        part = part and (part.children.get(id) or part.detached.get(id))
    is_satisfied = part and step_id in part.excluded.satisfied
    return next((each for each in added if not is_satisfied or each.rpartition("/")[2] == step_id), None)


def _check_is_not_replaced(world: World, flow: Flow, step_id: str, added: str) -> None:
    if _may_stand(world.peek, flow, step_id):
        raise Conflict(
            f"the work of step {step_id!r} in flow {flow.head.id!r} may stand, and the new step {added!r}"
            " might do it again: retry with the old step in the catalog, and not the new"
        )


class LeftBehind(NamedTuple):
    """Work that may stand, and for which a later plan had no Step."""

    flow_id: str
    step_id: str
    path: str  # from the Flow that was asked
    may_return: bool  # to that path, where it would be carried over with the flow Step around it

    def under(self, step_id: str, is_planned: bool) -> "LeftBehind":
        return self._replace(path=f"{step_id}/{self.path}", may_return=self.may_return and is_planned)


def repeats_of_work_left_behind(peek: Peek, flow: Flow, plan: Plan, added: Sequence[str]) -> Iterator[str]:
    """`plan` is that of a retry or a replan, and `added` has the paths of its new work."""
    for work in left_behind(peek, flow) if added else ():
        if work.may_return and work.path in Graph(plan).work:
            continue
        if successor := _successor(work.path, plan, added):
            yield (
                f"the work of step {work.step_id!r} in flow {work.flow_id!r} may stand and was not handed on,"
                f" so the step {successor!r} might do it again"
            )


def left_behind(peek: Peek, flow: Flow, plan: Plan | None = None) -> Iterator[LeftBehind]:
    """In its children, and in the Flows that it or they retry. `plan` is what its parent has for it now."""
    yield from _left_in_children(peek, flow, flow.graph.plan.children, plan or flow.graph.plan)
    in_each_later = set(flow.graph.steps)
    while earlier := flow.head.retry_of and peek(flow.head.retry_of):
        if not (flow.head.parent or line.is_retry_of(flow.head, earlier.head)):
            return  # that Flow was deleted, and another has its id
        later = flow.graph.plan
        in_each_later &= later.steps.keys()
        for id, path in _lacked(peek, earlier, later):
            yield LeftBehind(earlier.head.id, id, path, may_return=id in in_each_later)
        yield from _left_in_children(
            peek, earlier, sorted(earlier.graph.steps.keys() - later.children), later
        )
        flow = earlier


def _left_in_children(peek: Peek, flow: Flow, step_ids: Iterable[str], plan: Plan) -> Iterator[LeftBehind]:
    """A child may have Steps that its parent's plan for it has lost since."""
    for step_id in filter(flow.graph.plan.children.__contains__, step_ids):
        inner = plan.children.get(step_id, flow.graph.plan.children[step_id])
        for child in _children(peek, flow, [step_id]):
            own = (LeftBehind(child.head.id, id, path, True) for id, path in _lacked(peek, child, inner))
            for work in chain(own, left_behind(peek, child, inner)):
                yield work.under(step_id, step_id in plan.children)


def _lacked(peek: Peek, flow: Flow, plan: Plan) -> Iterator[tuple[str, str]]:
    """Each Step whose work may stand, with each path of that work which the plan lacks."""
    for id in sorted(flow.graph.steps.keys() - flow.graph.pure):
        lost = _lost_work(peek, flow, id, plan)
        if lost and (_may_stand(peek, flow, id) or _has_work_not_to_repeat(peek, flow, id)):
            yield from ((id, path) for path in lost)


def _children(peek: Peek, flow: Flow, step_ids: Iterable[str]) -> Iterator[Flow]:
    """Those of these Steps that a retry would take over from."""
    for step_id in filter(flow.graph.plan.children.__contains__, step_ids):
        earlier = chain(*Results(flow).children(step_id).values())
        yield from filter(None, (peek(each.flow_id) for each in earlier))


def _check_has_same_items(world: World, flow: Flow, results: Results, today: Step, is_kept: bool) -> None:
    """Earlier work is recognized only by its for_each elements, which also give a result its shape."""
    has_other_shape = results.has_other_shape(today)
    is_carried = is_kept if today.id in flow.graph.plan.children else results.kept(today.id)
    if is_carried and not has_other_shape:
        return
    is_regrouped = partial(keeping.is_regrouped, flow, today)
    items = filter(is_regrouped, flow.all_items(today.id))
    children = filter(is_regrouped, chain(*results.children(today.id).values()))
    if (is_kept and has_other_shape) or _must_not_repeat(world.peek, flow, items, children):
        raise Conflict(
            f"the work of step {today.id!r} in flow {flow.head.id!r} may stand, and would be done again"
            " since the step has other for_each inputs today: retry with the old step in the catalog"
        )


def _must_not_repeat(peek: Peek, flow: Flow, items: Iterable[Item], children: Iterable[EarlierChild]) -> bool:
    """Standard work that is known to be done may run again."""
    for item in items:
        is_of_note = keeping.needs_attention_or_stands(flow, item) or keeping.is_in_doubt(flow, item)
        if is_of_note and (keeping.is_irrevocable(flow, item) if item.child else _may_item_stand(flow, item)):
            return True
    return any(
        _has_work_not_to_repeat(peek, child, id)
        for child in filter(None, (peek(each.flow_id) for each in children))
        for id in child.graph.steps.keys() - child.graph.pure
    )


def _has_work_not_to_repeat(peek: Peek, flow: Flow, step_id: str) -> bool:
    children = chain(*Results(flow).children(step_id).values())
    return _must_not_repeat(peek, flow, flow.all_items(step_id), children)


def _may_item_stand(flow: Flow, item: Item) -> bool:
    may_be_done = item.outputs is not None or item.invocation.in_doubt or item.status in UNSETTLED
    return may_be_done and not keeping.was_undone(flow, item)


def _may_stand(peek: Peek, flow: Flow, step_id: str) -> bool:
    if (flow.step(step_id).carried and not flow.items(step_id)) or keeping.unused_result(flow, step_id):
        return True
    items = (item for item in flow.all_items(step_id) if not item.child)
    return any(_may_item_stand(flow, item) for item in items) or any(
        _may_stand(peek, child, id)
        for child in _children(peek, flow, [step_id])
        for id in child.graph.steps.keys() - child.graph.pure
    )


def _check_item(flow: Flow, item: Item, is_kept: bool, inputs_changed: bool) -> None:
    if item.status in BEING_UNDONE:
        problem = "is being undone: wait for that to end, or resolve it"
    elif doubt.may_be_undone(item):
        problem = "may or may not have been undone: find out, and resolve it"
    elif not item.attention:
        return
    elif doubt.is_standing(item) and not (
        is_kept or keeping.must_stand(flow, item) or item.step not in flow.graph.undoable
    ):
        problem = "could not be undone, and would be done twice: resolve it first"
    elif item.outputs is None and inputs_changed:
        problem = "is in doubt, and the new inputs would change it: resolve it first"
    else:
        return
    raise Conflict(f"the work of step {item.step!r} in flow {flow.head.id!r} {problem}")


def _is_called_again(flow: Flow, item: Item) -> bool:
    """Whether a retry resumes the item's follow, or repeats its request and counts on its key."""
    if keeping.of_item(flow, item, result_is_kept=False) is not Keep.ITEM:
        return False
    leftover = replace(item, stands=item.stands or keeping.is_irrevocable(flow, item))
    return keeping.has_outputs_to_learn(flow, item) or not keeping.is_carried_over(flow, leftover)


def _check_key(world: World, flow: Flow, item: Item, step: Step, inputs_changed: bool) -> None:
    """`step` is the definition by which the item would be called."""
    resumes_follow = item.invocation.follow and (item.step in flow.graph.undoable or not inputs_changed)
    if keys.provider_of(step) != keys.provider_of(flow.called_by(item)):
        problem = "the step now calls another provider, which never saw its key"
    elif not resumes_follow and keys.is_forgotten(
        step, _as_first_sent(world, flow, item), Action.INVOKE, world.now
    ):
        problem = "its service may have forgotten its key"
    else:
        return
    raise Conflict(
        f"the work of step {item.step!r} in flow {flow.head.id!r} could be done twice, since {problem}:"
        " find out what became of it, and resolve that step, with its outputs if it stands"
    )


def _as_first_sent(world: World, flow: Flow, item: Item) -> Item:
    """Where the item does not record when an earlier Flow sent its token, that Flow's own item tells."""
    earlier = not item.invocation.first_sent_at and flow.head.retry_of and world.peek(flow.head.retry_of)
    if earlier and (before := earlier.find_item(item.token)) and before.invocation.in_doubt:
        return _as_first_sent(world, earlier, before)
    return item
