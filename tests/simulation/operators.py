"""People who cancel, abandon, pause, retry and resolve. They are hasty or slow, but what they say is true."""

from contextlib import suppress

from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.schemas.base import read
from argyll.schemas.requests import ResolveSchema
from tests.simulation.observer import is_root
from tests.support.unbuilt import as_built

DAY = 86_400_000

_RESOLVE = ResolveSchema()


class Operators:
    def __init__(self, world, services):
        self._world = world
        self._services = services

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
            away = self._days_away()
            for _ in range(world.random.choices([0, 1, 2, 3], weights=[35, 40, 20, 5])[0]):
                world.after(away + world.a_while(), self._retry, flow_id)
        if type == "attention_needed" and world.random.random() < 0.6:
            world.after(self._days_away() + world.a_while(), self._resolve, flow_id, data)

    def pause(self, step_id, paused):
        self._world.engine.pauses.set(step_id, paused)
        self._world.observer.pauses.append((self._world.observer.tick, step_id, paused))

    def _days_away(self):
        is_away = self._world.fault("people who come back days later", 0.2)
        return self._world.random.randrange(2 * DAY, 4 * DAY) if is_away else 0

    def _cancel(self, flow_id, abandon):
        tick = self._world.observer.tick
        with suppress(Conflict):
            self._world.engine.flows.cancel(flow_id, None, abandon)
            self._world.observer.cancelled.append(flow_id)
            if abandon:
                self._world.observer.abandons.append((tick, flow_id))

    def _retry(self, flow_id):
        world = self._world
        new_id = f"retry-{world.number()}"
        inputs = (
            {"a0": world.random.choice([1, 2, [3, 4, 5], [3, 9, 5]])}
            if world.fault("retries with inputs", 0.1)
            else {}
        )
        try:
            world.retry(flow_id, new_id, **inputs)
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
        world, ledger, token = self._world, self._services.ledger, entry["token"]
        is_sure = ledger.stands(token) and not self._services.travelling[token]
        action = world.random.choice(["undo", "undone", *["stands"] * 2 * is_sure])
        body = {"action": action, "step_id": entry["step_id"], "token": token}
        if is_sure and action != "undone" and world.random.random() < 0.5:
            if entry.get("kind") == "not_undone" and action == "undo":
                body["fresh_key"] = True
            elif entry.get("kind", "in_doubt") == "in_doubt":
                body["outputs"] = ledger.done[token]
        tick, sent = world.observer.tick, as_built(body)
        # It is Invalid to give outputs of which the service has left one out.
        with suppress(Conflict, NotFound, *[Invalid] * ("outputs" in sent)):
            if not world.engine.recovery.resolve(flow_id, read(_RESOLVE, sent)).resolved:
                return
            world.totals[f"entries resolved by {action}"] += 1
            if "outputs" in sent:
                world.observer.told.add(token)
            if "fresh_key" in body:
                world.observer.fresh_keys.append((tick, token))
            if action == "undone" and token not in ledger.undone:
                ledger.undone[token] = tick
                ledger.undone_by_hand.add(token)
            elif action == "stands":
                ledger.accepted.add(token)
