"""Operators who mend Flows under way: they replan, settle work by hand, and cancel without an undo.

Like the others, they say only what is true. Work that they complete has been done at its provider.
"""

from argyll.model.audit import Act, Actor, acting
from argyll.model.definitions.steps import Handling
from argyll.model.errors import Conflict, Forbidden, Invalid, NotFound
from argyll.model.operations.access import AccessRole, Caller
from argyll.schemas.base import read
from argyll.schemas.requests import SettleSchema
from tests.simulation.editors import LATE_INPUT
from tests.simulation.observer import is_root

_SETTLE = SettleSchema()
_CALLERS = [
    Caller("ops", AccessRole.OPERATOR),
    Caller("ann", AccessRole.OPERATOR, ("finance",)),
    Caller("lead", AccessRole.ADMIN),
]
_ODDS_OF_SETTLING = {  # after such an event
    "work_started": 0.05,
    "comp_started": 0.05,
    "work_retry_scheduled": 0.2,
    "comp_retry_scheduled": 0.1,
    "work_follow_scheduled": 0.1,
    "comp_follow_scheduled": 0.2,
    "dispatch_deferred": 0.2,
}


class Menders:
    def __init__(self, world, services, operators):
        self.requests = []  # each with what was asked, what was answered, and what it changed
        self._world, self._services, self._operators = world, services, operators
        self._active = {}  # the roots that have not deactivated, as an ordered set

    def see_event(self, flow_id, type, data):
        world = self._world
        if type == "flow_started" and is_root(flow_id):
            self._active[flow_id] = None
            if world.fault("cancels without an undo", 0.15):
                world.after(world.a_while() // 10, self._waive, flow_id)
        elif type == "flow_deactivated":
            self._active.pop(flow_id, None)
        elif type == "step_completed" and is_root(flow_id) and self._is_compensated(data["step_id"]):
            if world.fault("replans to a Step that has lost its compensation", 0.08):
                world.after(0, self._replan_without_undo, flow_id, data["step_id"])
        elif odds := _ODDS_OF_SETTLING.get(type):
            step = world.plans[flow_id].steps[data["step_id"]]
            if world.fault("tries at settling", (0.7 if step.wait.assignee else 0.2) if step.wait else odds):
                world.after(world.a_while() // 100, self._settle, flow_id, step.id, data["token"])

    def see_edit(self):
        world = self._world
        for flow_id in self._active:
            if world.random.random() < 0.8:
                world.after(world.random.choice([0, world.a_while() // 50]), self._replan, flow_id)

    def _ask(self, about, request):
        """Makes the request, notes it, and returns whether it was accepted."""
        world = self._world
        tick, commits = world.observer.tick, world.totals["transitions"]
        try:
            about["answer"] = request()
        except (Conflict, Forbidden, Invalid, NotFound) as refusal:
            about["refusal"] = str(refusal)
        changes = {
            "now": world.now,
            "tick": tick,
            "until": world.observer.tick,
            "commits": world.totals["transitions"] - commits,
        }
        self.requests.append(about | changes)
        return "refusal" not in about

    def _waive(self, flow_id):
        world, abandon = self._world, self._world.random.random() < 0.3
        tick, about = world.observer.tick, {"type": "cancel", "flow_id": flow_id}
        if self._ask(about, lambda: world.engine.flows.cancel(flow_id, None, abandon, undo=False)):
            world.observer.cancelled.append(flow_id)
            world.observer.abandons += [(tick, flow_id)] * abandon

    # Replanning

    def _replan(self, flow_id):
        world, random = self._world, self._world.random
        inputs = {LATE_INPUT: world.number()} if random.random() < 0.4 else {}
        force = [id for id in world.catalog.steps if world.editors.has_one_provider(id)]
        force = [id for id in force if random.random() < 0.6] if random.random() < 0.3 else []
        for place, dry_run in enumerate(
            random.choice([[False], [False], [True, False], [False, False], [True]])
        ):
            about = {
                "type": "replan",
                "flow_id": flow_id,
                "inputs": inputs,
                "force": force,
                "dry_run": dry_run,
            }
            about |= {"is_repeat": bool(place), "versions": len(world.editors.versions)}
            if not self._ask(about, lambda dry_run=dry_run: self._changes(flow_id, inputs, force, dry_run)):
                world.totals["replans refused"] += 1
            elif not dry_run:
                world.totals.update(
                    f"replans with Steps {how}" for how, ids in about["answer"].items() if ids
                )
                world.totals["replans with force"] += bool(force)

    def _is_compensated(self, step_id):
        return (step := self._world.catalog.steps.get(step_id)) and step.handling is Handling.COMPENSATED

    def _replan_without_undo(self, flow_id, step_id):
        if self._is_compensated(step_id):
            with self._world.editors.without_compensation(step_id):
                self._replan(flow_id)

    def _changes(self, flow_id, inputs, force, dry_run):
        answer = self._world.engine.replanning.replan(flow_id, inputs, force, dry_run)
        return {how: getattr(answer, how) for how in ("changed", "added", "removed", "kept")}

    # Settling

    def _settle(self, flow_id, step_id, token):
        world, ledger = self._world, self._services.ledger
        step = world.plans[flow_id].steps[step_id]
        item = world.observer.state(flow_id)["executions"][step_id]["work_items"][token]
        is_undo = item["status"].startswith("compensat")
        body = {"action": world.random.choice(["complete", "fail", "now"]), "compensation": is_undo}
        if completes := body["action"] == "complete" and not is_undo:
            made_up = {each.name: world.number() for each in step.item_outputs}
            body["outputs"] = ledger.done.get(token, made_up)
            if step.http and not self._may_complete(step, token, body["outputs"]):
                return
        caller = world.random.choice(_CALLERS)
        about = {"type": "settle", "flow_id": flow_id, "step_id": step_id, "token": token, **body}
        about |= {"caller": (caller.name, str(caller.role), caller.groups), "item": item}
        said, tick = read(_SETTLE, body | {"step_id": step_id, "token": token}), world.observer.tick
        asked = world.random.choice([flow_id, flow_id.partition(":")[0]])
        with acting(Act(Actor(caller.name))):
            if not self._ask(about, lambda: world.engine.recovery.settle(asked, said, caller)):
                world.totals["settlements refused"] += 1
                return
        world.totals[f"{'compensations' if is_undo else 'invocations'} settled by {body['action']}"] += 1
        if completes and step.http:
            self._services.do_by_hand(flow_id, step, token, body["outputs"], tick)
            world.observer.told.add(token)
        elif body["action"] == "complete" and is_undo:
            ledger.undo_by_hand(token, tick)

    def _may_complete(self, step, token, outputs):
        return token not in self._services.ledger.undone and self._operators.can_read(step, outputs)
