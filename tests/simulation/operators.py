"""People who cancel, abandon, pause, retry and resolve. They are hasty, but what they say is true."""

from contextlib import suppress

from argyll.model.errors import Conflict, Invalid
from tests.simulation.observer import is_root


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
            for _ in range(world.random.choices([0, 1, 2, 3], weights=[35, 40, 20, 5])[0]):
                world.after(world.a_while(), self._retry, flow_id)
        if type == "attention_needed" and world.random.random() < 0.6:
            world.after(world.a_while(), self._resolve, flow_id, data["token"])

    def pause(self, step_id, paused):
        self._world.engine.pauses.set(step_id, paused)
        self._world.observer.pauses.append((self._world.observer.tick, step_id, paused))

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
        except (Conflict, Invalid):
            world.totals["retries refused"] += 1
            if world.random.random() < 0.5:
                world.after(world.a_while(), self._resolve_all_and_retry, flow_id)

    def _resolve_all_and_retry(self, flow_id):
        state = self._world.view(flow_id)
        while state.retried_by:
            state = self._world.view(state.retried_by)
        for entry in state.attention or ():
            self._resolve(state.id, entry.token)
        self._world.after(self._world.a_while(), self._retry, flow_id)

    def _resolve(self, flow_id, token):
        world, ledger = self._world, self._services.ledger
        may_stand = ledger.stands(token) and not self._services.travelling[token]
        action = world.random.choice(["undo", "undone", *["stands"] * 2 * may_stand])
        with suppress(Conflict):
            if world.resolve(flow_id, action, token=token).resolved:
                world.totals[f"entries resolved by {action}"] += 1
                if action == "undone":
                    ledger.undone.add(token)
                elif action == "stands":
                    ledger.accepted.add(token)
