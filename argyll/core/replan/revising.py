"""What a replan would make of one Flow, and every reason to refuse it. It changes nothing."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice

from argyll.core.items import copies, doubt, remains, requests
from argyll.core.planning import planner
from argyll.core.replan import planning
from argyll.core.replan.standing import Standing, standing_of
from argyll.core.retry import refusing
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.core.state.transition import Revision
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.plans import Nesting, Plan
from argyll.model.definitions.sensitive import NOTHING, Sensitive
from argyll.model.definitions.steps import Step
from argyll.model.definitions.templates import placeholders
from argyll.model.errors import Invalid
from argyll.model.flows.replanning import Above, Replan
from argyll.model.flows.state import Item, ItemStatus, Stage, StepStatus
from argyll.model.limits import Limits
from argyll.model.values.json import JsonObject, same

_KEPT = 256


class Reviser:
    """For one revision of the catalog. Flows that stand alike cost one plan between them."""

    def __init__(self, catalog: Catalog, limits: Limits, check_scripts: Callable[[Plan], None]) -> None:
        self.catalog = catalog
        self._limits = limits
        self._check_scripts = check_scripts
        self._differing = lru_cache(_KEPT)(self._find_differing)
        self._revision = lru_cache(_KEPT)(self._revise)

    def revise(self, flow: Flow, request: Replan, peek: remains.Peek) -> Revision:
        above, old = request.above, flow.graph
        known = above.plan.sensitive if above else NOTHING
        standing = standing_of(flow, request, self._differing(old))
        revision = self._revision(standing, known.names, tuple(known.members.items()))
        new, problems = revision.graph, [*_replaced_inputs(flow, request.inputs)]
        if new is not old:
            problems += _ill_typed(flow, new, request.inputs)
            for each in standing.begun:
                if each.has_worked and each.id in revision.changes.changed:
                    problems += _unfit_items(flow, new.steps[each.id])
            problems += _done_before(flow, new, peek) if flow.head.retry_of or old.plan.earlier else ()
            problems += _unfit_for_parent(old, new, above) if above else ()
        return revision._replace(problems=(*revision.problems, *problems)) if problems else revision

    def is_current(self, plan: Plan) -> bool:
        """True only if no Flow of this plan has anything to take, however far it has come."""
        return all(self._is_current(part) for part in plan.family())

    def _is_current(self, plan: Plan) -> bool:
        catalog, ids, goals = self.catalog, plan.steps.keys(), set(plan.all_goals)
        given = {name for names in plan.excluded.satisfied.values() for name in names}
        wanted = [name for name, wire in plan.attributes.items() if wire.consumers and name not in given]
        names = {each.name for step in plan.steps.values() for each in step.attributes}
        return (
            not plan.earlier
            and goals <= ids
            and all(catalog.steps.get(id) == step for id, step in plan.steps.items())
            and all(id in ids for name in wanted for id in catalog.providers.get(name, ()))
            and all(ids <= members for members in catalog.members.values() if goals <= members)
            and plan.feeds == planner.feeds_of(catalog, plan.steps)
            and names.intersection(catalog.sensitive.names).issubset(plan.sensitive.names)
        )

    def _find_differing(self, graph: Graph) -> dict[str, Step]:
        today = self.catalog.steps
        return {id: today[id] for id, step in graph.steps.items() if today.get(id, step) != step}

    def _revise(
        self, standing: Standing, names: tuple[str, ...], members: tuple[tuple[str, tuple[str, ...]], ...]
    ) -> Revision:
        revision = planning.revise(self.catalog, self._limits, standing, Sensitive(names, dict(members)))
        try:
            if revision.graph is not standing.graph:
                self._check_scripts(revision.graph.plan)
        except Invalid as error:
            return revision._replace(problems=(*revision.problems, str(error)))
        return revision


def children_of(flow: Flow, graph: Graph, above: Above | None) -> dict[str, Above]:
    """What to tell each child that has not deactivated, by its id. `graph` is the Flow's new one."""
    head, found = flow.head, dict[str, Above]()
    if not (head.children and head.children.live):
        return found
    within = above.within if above else ()
    space_id = within[-1].space_id if within else head.start.space_id
    is_decided = bool(head.end or head.goals_met or head.waits_stopped or (above and above.is_decided))
    line_id, chain = (above.line_id, above.chain) if above else (head.line_id, head.start.chain)
    for id in flow.graph.children:
        items = [item for item in flow.items(id) if item.child not in (None, Stage.DEACTIVATED)]
        if not (items and (sub_flow := graph.steps[id].flow)):
            continue
        is_wanted = flow.step(id).status is StepStatus.ACTIVE and graph.serves[id] & flow.live_sets
        nesting = Nesting(id, sub_flow.space_id or space_id)
        told = Above(graph.plan, (*within, nesting), is_decided or not is_wanted, line_id, chain)
        found |= dict.fromkeys(map(flow.child_id, items), told)
    return found


def _replaced_inputs(flow: Flow, inputs: JsonObject) -> Iterator[str]:
    for name, value in inputs.items():
        if (given := flow.init(name)) is None:
            continue
        if flow.sensitive.covers(name):
            yield f"inputs only add, and the flow has a value for {name!r}, which is sensitive: leave it out"
        elif not same(given, [value]):
            yield f"inputs only add, and the flow has another value for {name!r}"


def _ill_typed(flow: Flow, new: Graph, inputs: JsonObject) -> Iterator[str]:
    """As a start would find it."""
    for name in new.plan.attributes.keys() & (flow.init_names.keys() | inputs.keys()):
        for id in new.plan.attributes[name].consumers:
            attribute, before = new.steps[id].collected[name], flow.graph.steps.get(id)
            if name in inputs or not before or before.collected.get(name) != attribute:
                try:
                    planner.check_type(
                        id, attribute, [inputs[name]] if name in inputs else flow.init(name) or []
                    )
                except Invalid as error:
                    yield str(error)


def _unfit_items(flow: Flow, step: Step) -> Iterator[str]:
    """Of a Step that has worked, and would take this definition."""
    if step.wait and step.wait != flow.graph.steps[step.id].wait:
        found = (_cannot_wait(flow, step, each) for each in flow.items(step.id))
    elif step.id in flow.graph.undoable and step.actions:
        found = (_cannot_be_undone(flow, step, each) for each in flow.all_items(step.id))
    else:
        return
    yield from dict.fromkeys(filter(None, found))


def values_of(flow: Flow, item: Item) -> JsonObject:
    return flow.inputs_of_work(item) | requests.meta_inputs(flow, item)


def _cannot_wait(flow: Flow, step: Step, item: Item) -> str | None:
    assert step.wait
    if item.status is not ItemStatus.ACTIVE:
        return None
    try:
        if problem := copies.why_no_key(flow, step.shown_inputs):
            raise Invalid(problem)
        values = values_of(flow, item)
        step.wait.filled_key(values, flow.head.root_id)
        step.wait.filled_assignee(values)
    except Invalid:
        return f"the wait of step {step.id!r} has no value that fits today's key or assignee"
    try:
        step.wait.ends_at(values, item.started_at or 0)
    except Invalid:  # its text quotes the value, which may be sensitive
        return f"the wait of step {step.id!r} has no value that fits today's time"
    return None


def _cannot_be_undone(flow: Flow, step: Step, item: Item) -> str | None:
    undo = step.actions and step.actions.compensate
    if not undo or item.outputs is None or not (doubt.is_standing(item) or doubt.may_be_undone(item)):
        return None
    sent = [each for each in step.item_outputs if each.compensated or undo.envelope]
    known = {*values_of(flow, item), *(each.invocation_name for each in sent if each.name in item.outputs)}
    lacking = [each.name for each in sent if each.name not in item.outputs]
    lacking += [name for name in placeholders(undo.endpoint) if name not in known]
    names = ", ".join(map(repr, dict.fromkeys(lacking)))
    return names and f"today's compensation of step {step.id!r} needs {names}, which its work lacks"


def _done_before(flow: Flow, new: Graph, peek: remains.Peek) -> Iterable[str]:
    """The old plan does not show work whose Step a retry lacked, or an earlier replan left to a child."""
    added = [path for path in new.work_beyond(flow.graph) if path not in flow.graph.steps]
    return islice(refusing.repeats_of_work_left_behind(peek, flow, new.plan, added), 1)


def _unfit_for_parent(old: Graph, new: Graph, above: Above) -> Iterator[str]:
    step = above.plan.steps[above.step_id]
    parent = Graph(above.plan)
    if more := new.traits - parent.inside(step.id):
        yield f"it would have {' and '.join(sorted(more))} steps, of which its parent's plan knows nothing"
    # Only the parent can tell whether new work repeats some that was done outside the child.
    for path in (each for each in new.work_beyond(parent.children[step.id]) if each not in old.work):
        yield f"it would gain the step {path!r}, of which its parent's plan knows nothing"
    taken = [each.invocation_name for each in step.outputs if not each.transform]
    for name in dict.fromkeys([*taken, *(source for source, _ in step.carried)]):
        before, now = (each.plan.attributes.get(name) for each in (old, new))
        if before and before.providers and not (now and now.providers):
            yield f"it would no longer give {name!r}, which step {step.id!r} takes from it"
