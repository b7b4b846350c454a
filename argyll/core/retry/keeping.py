"""What a retry keeps of each Step and Work Item."""

from collections.abc import Callable, Collection
from enum import Enum, auto

from msgspec import UNSET
from msgspec.structs import replace

from argyll.core.items import doubt, folds, remains
from argyll.core.state.flow import Flow, pass_key
from argyll.model.definitions.steps import OnFailure, Step
from argyll.model.flows.attention import AttentionKind
from argyll.model.flows.failures import Code
from argyll.model.flows.state import (
    CarryOver,
    Doubt,
    EarlierChild,
    Item,
    ItemStatus,
    Kept,
    StepStatus,
)
from argyll.model.values.digests import digest

# Work Items


class Keep(Enum):
    NOTHING = auto()  # unless its Step's whole result is kept, it runs again under a new token
    TOKEN = auto()  # it runs again, under its token if its inputs are the same
    ITEM = auto()  # it is carried over if `is_carried_over`, and otherwise called again with its token


def was_undone(flow: Flow, item: Item) -> bool:
    return item.status is ItemStatus.COMPENSATED


def _has_child_to_take_over_from(flow: Flow, item: Item) -> bool:
    """These same rules then apply to the work inside."""
    is_of_note = item.step in flow.graph.undoable or item.unusable
    return (item.child is not None and is_of_note) or _is_pass(flow, item)


def _is_pass(flow: Flow, item: Item) -> bool:
    return flow.graph.steps[item.step].repeat is not None and not flow.is_leftover(item)


def must_stand(flow: Flow, item: Item) -> bool:
    """It is not done again, whatever runs upstream: it was accepted, or kept, or can't be taken back."""
    return item.stands or item.attention is AttentionKind.KEPT or is_irrevocable(flow, item)


def is_irrevocable(flow: Flow, item: Item) -> bool:
    return remains.is_delivered(flow, item) or remains.has_detached(flow, item)


def needs_attention_or_stands(flow: Flow, item: Item) -> bool:
    return bool(item.attention) or must_stand(flow, item) or item.status is ItemStatus.COMPENSATE_FAILED


def is_in_doubt(flow: Flow, item: Item) -> bool:
    """Or was, until it succeeded late. Also if this Flow had no use for it, since a later one may have."""
    action = item.invocation
    if item.step in flow.graph.pure:
        return action.follow is not None  # it has no doubt, but goes on from its last follow
    if item.status is ItemStatus.SUCCEEDED:
        return has_outputs_to_learn(flow, item)
    return action.in_doubt or (action.doubt is Doubt.ENDED and item.outputs is not None)


def has_outputs_to_learn(flow: Flow, item: Item) -> bool:
    """It succeeded, but with outputs that failed its Step. A tolerant Step's are judged again instead."""
    is_tolerant = flow.graph.steps[item.step].work.on_failure is OnFailure.CONTINUE
    return item.status is ItemStatus.SUCCEEDED and remains.is_unaccounted(flow, item) and not is_tolerant


def _is_success_of_tolerant_step(flow: Flow, item: Item) -> bool:
    was_passed_over = flow.step(item.step).started_at and flow.is_leftover(item)
    is_tolerant = flow.graph.steps[item.step].work.on_failure is OnFailure.CONTINUE
    may_ask_again = item.has_failed and item.step in flow.graph.pure  # it failed its `require`
    return item.status is ItemStatus.SUCCEEDED and is_tolerant and not (was_passed_over or may_ask_again)


def _ran_out_of_retries(flow: Flow, item: Item) -> bool:
    """Or was stopped between them, and perhaps succeeded after all."""
    return item.status is ItemStatus.FAILED and (item.invocation.unanswered or item.outputs is not None)


# The first row that fits an item decides. Of one that fits none, a retry keeps nothing.
_WHAT_A_RETRY_KEEPS: tuple[tuple[Callable[[Flow, Item], bool], Keep, Keep], ...] = (
    # Earlier work, what is kept if its Step runs again, and what if its Step's whole result is kept
    (was_undone, Keep.NOTHING, Keep.NOTHING),
    (_has_child_to_take_over_from, Keep.NOTHING, Keep.NOTHING),
    (needs_attention_or_stands, Keep.ITEM, Keep.ITEM),
    (is_in_doubt, Keep.ITEM, Keep.ITEM),
    (_is_success_of_tolerant_step, Keep.ITEM, Keep.NOTHING),
    (_ran_out_of_retries, Keep.TOKEN, Keep.TOKEN),
)


def of_item(flow: Flow, item: Item, result_is_kept: bool) -> Keep:
    rows = (row for row in _WHAT_A_RETRY_KEEPS if row[0](flow, item))
    return next((with_result if result_is_kept else alone for _, alone, with_result in rows), Keep.NOTHING)


def is_carried_over(flow: Flow, leftover: Item) -> bool:
    """Work that stands is called again only to learn outputs that it lacks."""
    if not flow.graph.steps[leftover.step].item_outputs:
        return leftover.stands or doubt.is_standing(leftover)
    return doubt.is_standing(leftover) and not leftover.unmapped


# Steps


def ran(flow: Flow, step_id: str) -> bool:
    state = flow.step(step_id)
    return bool(state.started_at) and not state.carried


def upstream_ran(flow: Flow, step_id: str) -> bool:
    return any(ran(flow, provider) for provider in flow.graph.upstream[step_id])


def unused_result(flow: Flow, step_id: str) -> Kept | None:
    """What a retry was handed for this Step, unless a person has undone some of that work since."""
    kept = (flow.carry_over(step_id) or CarryOver()).kept
    return kept if kept and all(doubt.is_standing(flow.item(token)) for token in kept.items) else None


def items_of_result(flow: Flow, step_id: str) -> list[Item]:
    if flow.step(step_id).started_at:
        return flow.items(step_id)
    kept = unused_result(flow, step_id)
    return [flow.item(token) for token in kept.items] if kept else []


class Results:
    """Which of a failed Flow's results still hold for its retry.

    `changed` names the values that the retry replaces. With `afresh`, all that it is given may be new.
    """

    def __init__(self, flow: Flow, changed: Collection[str] = (), afresh: bool = False) -> None:
        self._flow = flow
        self._afresh = afresh
        self.changed = {
            id for id, step in flow.graph.steps.items() if any(name in changed for name in step.collected)
        }
        self.affected = flow.graph.onward(self.changed)
        self._outdated = flow.graph.onward(
            id for id in flow.steps() if afresh or id in self.changed or self._fell_short(id)
        )
        self._ran = flow.graph.onward(id for id in flow.graph.steps if ran(flow, id))

    def holds(self, step_id: str) -> bool:
        """The usual rule: it had completed, was not undone, and nothing upstream of it runs again."""
        was_completed = self._flow.step(step_id).status is StepStatus.COMPLETED
        is_current = step_id not in self._outdated and (was_completed or step_id not in self._ran)
        return is_current and self._result(step_id) is not None

    def kept(self, step_id: str) -> Kept | None:
        """The Step's whole result, if the usual rule holds, or all of its work must stand."""
        items = items_of_result(self._flow, step_id)
        accepted = bool(items) and all(must_stand(self._flow, item) for item in items)
        # Each detached Flow stands by itself, so new elements may add to them.
        accepted = accepted and step_id not in self.changed and not self._flow.graph.steps[step_id].detach
        return self._result(step_id) if self.holds(step_id) or accepted else None

    def has_other_shape(self, today: Step) -> bool:
        """Whether the result that is kept was made by other for_each inputs than these."""
        kept = self.kept(today.id)
        return bool(kept and is_regrouped(self._flow, today, kept))

    def children(self, step_id: str) -> dict[str, list[EarlierChild]]:
        """Those that the retry's children take over from. Where this Flow started none, earlier ones do."""
        flow, found = self._flow, dict[str, list[EarlierChild]]()
        upstream = flow.graph.upstream[step_id]
        is_outdated = self._afresh or step_id in self.changed or not self._outdated.isdisjoint(upstream)

        def add(elements: str, child: EarlierChild, stands: bool) -> None:
            found.setdefault(elements, []).append(child if stands else replace(child, stands_for=None))

        for item in flow.items(step_id):
            if child := _as_earlier(flow, item) if item.child else item.earlier.child:
                add(
                    pass_key(item.place) if _is_pass(flow, item) else digest(item.elements),
                    child,
                    not is_outdated,
                )
        for elements, unused in (flow.carry_over(step_id) or CarryOver()).children.items():
            for child in unused:
                add(elements, child, not is_outdated and self._ran.isdisjoint(upstream))
        return found

    def _result(self, step_id: str) -> Kept | None:
        """What the Step gave, in this Flow or in an earlier one, if all of that work stands."""
        flow, state = self._flow, self._flow.step(step_id)
        if state.status is StepStatus.COMPLETED and not self._fell_short(step_id):
            require = None if state.work and state.work.require_changed else flow.graph.steps[step_id].require
            return Kept(
                flow.inputs(step_id), flow.outputs(step_id), met=digest(require) if require else UNSET
            )
        return None if state.started_at else unused_result(flow, step_id)

    def _fell_short(self, step_id: str) -> bool:
        """It completed, but an item failed or was undone. A child that undid or kept work counts too."""
        flow, state = self._flow, self._flow.step(step_id)
        if state.status is not StepStatus.COMPLETED:
            return False
        if (state.must_undo or state.kept) and step_id in flow.graph.plan.children:
            return True
        return any(item.has_failed or was_undone(flow, item) for item in flow.items(step_id))


def _as_earlier(flow: Flow, item: Item) -> EarlierChild:
    delivered = remains.is_delivered(flow, item) or bool(item.earlier.child and item.earlier.child.delivered)
    folded = folds.has_folded_earlier(item) or (folds.has_folded(flow, item) and not was_undone(flow, item))
    child = EarlierChild(flow.child_id(item), digest(flow.item_inputs(item)), item.remains, delivered, folded)
    child = replace(child, for_each=flow.graph.steps[item.step].for_each)
    if not (repeat := flow.graph.steps[item.step].repeat):
        return child
    went_on = item.place + 1 < flow.step(item.step).items or is_exhausted(flow, item.step)
    signalled = {name: value for name, value in item.elements.items() if name not in dict(repeat.carry)}
    return replace(child, went_on=went_on, signalled=signalled)


def is_exhausted(flow: Flow, step_id: str) -> bool:
    """The loop itself, and not one inside it."""
    failure = flow.step(step_id).failure
    return failure is not None and failure.code is Code.EXHAUSTED and not failure.steps


def for_each_of(flow: Flow, work: Item | EarlierChild | Kept, step_id: str) -> tuple[str, ...]:
    """The inputs by which its Step made it, perhaps in an earlier Flow that had another definition."""
    recorded = (work.earlier if isinstance(work, Item) else work).for_each
    return flow.graph.steps[step_id].for_each if recorded is None or recorded is UNSET else recorded


def is_regrouped(flow: Flow, today: Step, work: Item | EarlierChild | Kept) -> bool:
    """Its Step has other for_each inputs today."""
    return set(for_each_of(flow, work, today.id)) != set(today.for_each)
