"""People who cancel, abandon, pause, retry and resolve. They are hasty or slow, but what they say is true."""

from contextlib import suppress

from argyll.model.definitions.scripts import ScriptError
from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.values.json import MISSING
from argyll.schemas.base import read
from argyll.schemas.requests import ResolveSchema
from tests.simulation.editors import LATE_INPUT
from tests.simulation.observer import is_root
from tests.simulation.scripts import evaluate

DAY = 86_400_000

# Each failure brings about one retry. Where all fail and each fires Triggers, that alone would never end.
_MOST_RETRIES = 300
_RESOLVE = ResolveSchema()


class Operators:
    def __init__(self, world, services):
        self._world = world
        self._services = services
        self._retries = 0

    def see_start(self, flow_id):
        world = self._world
        if world.fault("cancels", 0.1 if is_root(flow_id) else 0.02):
            world.after(world.a_while() // 10, self._cancel, flow_id, False)
        if world.fault("abandons", 0.05 if is_root(flow_id) else 0.01):
            for _ in range(world.random.choice([1, 1, 2])):
                world.after(world.a_while() // 10, self._cancel, flow_id, True)

    def see_event(self, flow_id, type, data):
        world = self._world
        if type == "flow_deactivated" and data["status"] == "failed" and is_root(flow_id):
            # Retention can take only an old Flow, and does harm only if a retry needs its children.
            away = self._days_away(0.7 if world.observer.has_children(flow_id) else 0.2)
            for _ in range(world.random.choices([0, 1, 2, 3], weights=[35, 40, 20, 5])[0]):
                world.after(away + world.a_while(), self._retry, flow_id)
        if type == "attention_needed" and world.random.random() < 0.6:
            world.after(self._days_away() + world.a_while(), self._resolve, flow_id, data)

    def see_refused_callback(self, call):
        """Its service will post the same again, so only a cancel ends a Step with no limit on its retries."""
        if self._world.step_of(call).work.max_retries == -1:
            self._world.after(self._world.a_while(), self._cancel, call.flow_id, False)

    def pause(self, step_id, paused):
        with suppress(NotFound):  # it has been removed, which ends a pause
            self._world.engine.pauses.set(step_id, paused)
        self._world.observer.pauses.append((self._world.observer.tick, step_id, paused))

    def _days_away(self, odds=0.2):
        is_away = self._world.fault("people who come back days later", odds)
        return self._world.random.randrange(2 * DAY, 4 * DAY) if is_away else 0

    def _cancel(self, flow_id, abandon):
        tick = self._world.observer.tick
        with suppress(Conflict):
            self._world.engine.flows.cancel(flow_id, None, abandon)
            self._world.observer.cancelled.append(flow_id)
            if abandon:
                self._world.observer.abandons.append((tick, flow_id))

    def _retry(self, flow_id):
        if self._retries == _MOST_RETRIES:
            return
        world = self._world
        new_id = f"retry-{world.number()}"
        inputs = (
            {"a0": world.random.choice([1, 2, [3, 4, 5], [3, 9, 5]])}
            if world.fault("retries with inputs", 0.1)
            else {}
        )
        if any(LATE_INPUT in each.collected for each in world.catalog.steps.values()):
            inputs[LATE_INPUT] = 0
        try:
            world.retry(flow_id, new_id, **inputs)
            self._retries += 1
        except NotFound:
            world.totals["retries of deleted Flows"] += 1
        except (Conflict, Invalid):
            world.totals["retries refused"] += 1
            if world.random.random() < 0.5:
                world.after(world.a_while(), self._resolve_all_and_retry, flow_id)

    def _resolve_all_and_retry(self, flow_id):
        """Work in doubt can stand in a retry's way without being listed, once its key is too old."""
        observer = self._world.observer
        state = observer.state(flow_id)
        while "retried_by" in state:
            state = observer.state(state["retried_by"])
        entries = {entry["token"]: entry for entry in state.get("attention", ())}
        for each in observer.family(state["id"]) if "deactivated_at" in state else ():
            for step_id, execution in each["executions"].items():
                for token, item in execution["work_items"].items():
                    if item.get("in_doubt"):
                        entries.setdefault(token, {"step_id": step_id, "token": token})
        for entry in entries.values():
            self._resolve(state["id"], entry)
        self._world.after(self._world.a_while(), self._retry, flow_id)

    def _resolve(self, flow_id, entry):
        if entry.get("kind") == "late_signal":
            self._say(flow_id, entry, "stands")
        elif entry.get("kind") != "not_folded":  # the Feed's keepers see to that
            self._resolve_work(flow_id, entry)

    def _say(self, flow_id, entry, action, **more):
        """Returns whether it was accepted."""
        world, body = self._world, {"action": action, "step_id": entry["step_id"], "token": entry["token"]}
        # It is Invalid to give outputs of which the service has left one out.
        with suppress(Conflict, NotFound, *[Invalid] * ("outputs" in more)):
            if world.engine.recovery.resolve(flow_id, read(_RESOLVE, body | more)).resolved:
                world.totals.update(
                    [f"entries resolved by {action}", *(f"entries given {each}" for each in more)]
                )
                return True
        return False

    def _resolve_work(self, flow_id, entry):
        world, ledger, token = self._world, self._services.ledger, entry["token"]
        is_sure = ledger.stands(token) and not self._services.travelling[token]
        action = world.random.choice(["undo", "undone", *["stands"] * 2 * is_sure])
        more, tick = {}, world.observer.tick
        if is_sure and action != "undone" and world.random.random() < 0.5:
            if entry.get("kind") == "not_undone" and action == "undo":
                more["fresh_key"] = True
            elif entry.get("kind", "in_doubt") == "in_doubt" and self.can_read(
                self._step_with(token, entry["step_id"]), ledger.done[token]
            ):
                more["outputs"] = ledger.done[token]
        if (
            action == "undo"
            and world.editors.has_only_moved(entry["step_id"])
            and world.random.random() < 0.5
        ):
            more["force"] = True
        if not self._say(flow_id, entry, action, **more):
            return
        if "outputs" in more:
            world.observer.told.add(token)
        if "force" in more:
            world.observer.forced.append(token)
        if "fresh_key" in more:
            world.observer.fresh_keys.append((tick, token))
        if action == "undone":
            ledger.undo_by_hand(token, tick)
        elif action == "stands":
            ledger.accepted.add(token)

    def _step_with(self, token, step_id):
        return self._world.plans[self._services.ledger.done_by[token][1]].steps[step_id]

    def can_read(self, step, answer):
        """Where a mapping finds nothing in the provider's answer, a person has no output to give."""
        outputs = step.item_outputs
        with suppress(ScriptError):
            mapped = (evaluate(each.mapping_site, {each.name: answer}) for each in outputs if each.transform)
            return MISSING not in mapped
        return False
