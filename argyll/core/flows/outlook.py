"""Which of a failed Flow's results still hold for its retry."""

from collections.abc import Collection

from argyll.core.items import doubt
from argyll.core.state.flow import Flow
from argyll.core.steps.carry_over import ran
from argyll.model.flows.state import CarryOver, EarlierChild, ItemStatus, Kept, StepStatus
from argyll.model.values.digests import digest


class Outlook:
    """`changed` names the values that the retry replaces. With `afresh`, all that it is given may be new."""

    def __init__(self, flow: Flow, changed: Collection[str] = (), afresh: bool = False) -> None:
        self._flow = flow
        self._afresh = afresh
        self.changed = {
            id for id, step in flow.graph.steps.items() if any(name in changed for name in step.collected)
        }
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
        """The Step's whole result, if the usual rule holds, or a person has said that all its work stands."""
        items = self._flow.all_items(step_id)
        accepted = bool(items) and all(item.stands for item in items) and step_id not in self.changed
        return self._result(step_id) if self.holds(step_id) or accepted else None

    def children(self, step_id: str) -> dict[str, list[EarlierChild]]:
        """Those that the retry's children take over from. Where this Flow started none, earlier ones do."""
        flow, found = self._flow, dict[str, list[EarlierChild]]()
        upstream = flow.graph.upstream[step_id]
        is_outdated = self._afresh or step_id in self.changed or not self._outdated.isdisjoint(upstream)

        def add(elements: str, child: EarlierChild, stands: bool) -> None:
            found.setdefault(elements, []).append(child if stands else EarlierChild(child.flow_id))

        for item in flow.items(step_id):
            own = item.child and EarlierChild(flow.child_id(item), digest(flow.item_inputs(item)))
            if child := own or item.earlier_child:
                add(digest(item.elements), child, not is_outdated)
        for elements, unused in (flow.carry_over(step_id) or CarryOver()).children.items():
            for child in unused:
                add(elements, child, not is_outdated and self._ran.isdisjoint(upstream))
        return found

    def _result(self, step_id: str) -> Kept | None:
        """What the Step gave, in this Flow or in an earlier one, if all of that work stands."""
        flow, state = self._flow, self._flow.step(step_id)
        if state.status is StepStatus.COMPLETED:
            has_other_work = any(item.attention or item.stands for item in flow.leftovers(step_id))
            is_whole = not (self._fell_short(step_id) or has_other_work)
            return Kept(flow.inputs(step_id), flow.outputs(step_id)) if is_whole else None
        if state.started_at or not all(map(doubt.is_standing, flow.leftovers(step_id))):
            return None
        return (flow.carry_over(step_id) or CarryOver()).kept

    def _fell_short(self, step_id: str) -> bool:
        """It completed, but an item failed or was undone. A child's partial rollback counts too."""
        flow, state = self._flow, self._flow.step(step_id)
        if state.status is not StepStatus.COMPLETED:
            return False
        if state.must_undo and step_id in flow.graph.plan.children:
            return True
        return any(item.has_failed or item.status is ItemStatus.COMPENSATED for item in flow.items(step_id))
