"""People who change Feeds while Flows are under way, and see to the folds that fail."""

from contextlib import suppress

from msgspec.structs import replace

from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.feeds import OnChange
from argyll.model.errors import NotFound
from tests.simulation.scripts import named

_OTHER_FOLD = {"append": "append anything", "less one": "one less"}
_OTHER_FOLD |= {other: fold for fold, other in _OTHER_FOLD.items()}


class Keepers:
    def __init__(self, world):
        self._world = world

    def begin(self):
        world = self._world
        for feed_id in world.catalog.feeds:
            for _ in range(world.random.choice([0, 0, 1, 3])):
                world.after(world.a_while(), self._change, feed_id)

    def see_failed_fold(self, flow_id, entry):
        world = self._world
        for _ in range(world.random.choice([0, 1, 2, 2])):
            world.after(world.a_while(), self._resolve, flow_id, entry)

    def _change(self, feed_id):
        world = self._world
        feed = world.catalog.feeds[feed_id]
        changed = replace(feed, fold=named(_OTHER_FOLD[feed.fold.text]), home="")
        world.engine.catalog.apply(Bundle(feeds=(changed,)), feeds=OnChange.KEEP)
        world.totals["Feeds changed and kept"] += 1

    def _resolve(self, flow_id, entry):
        """Where items have been undone, a fold would have only the others, which the checker can't tell."""
        world = self._world
        if world.random.random() < 0.5:
            self._change(entry["error"].split()[1].removesuffix(":"))
        state = world.observer.state(entry.get("child_flow_id", flow_id))
        items = state["executions"][entry["step_id"]]["work_items"]
        may_fold = all(item["status"] != "compensated" for item in items.values())
        action = "fold" if may_fold and world.random.random() < 0.8 else "stands"
        with suppress(NotFound):  # once it was resolved, retention may have taken it
            resolved = world.resolve(flow_id, action, token=entry["token"]).resolved
            world.totals[f"failed folds resolved by {action}"] += resolved
