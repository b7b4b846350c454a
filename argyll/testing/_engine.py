"""The engine's use cases on the memory store."""

from collections.abc import Sequence

from argyll.engine.holds.queues import Claim
from argyll.engine.use_cases import UseCases
from argyll.engine.world import EngineWorld
from argyll.model.events import Notice
from argyll.model.operations.policy import Policy
from argyll.scripts import Scripts
from argyll.store.changes import Change
from argyll.store.memory.store import MemoryStore


class MemoryEngine(UseCases):
    """Nothing happens by itself, and nothing is left to chance or to the machine's clock."""

    store: MemoryStore

    def __init__(self, store: MemoryStore, scripts: Scripts, policy: Policy) -> None:
        super().__init__(store, scripts, policy, self, seed=lambda flow_id: f"seed of {flow_id}")

    def world(self, claim: Claim | None) -> EngineWorld:
        world = super().world(claim)
        world.out_of_time = self.out_of_time  # type: ignore[method-assign]
        return world

    def out_of_time(self) -> bool:
        return False

    def committed(self, change: Change) -> None:
        """Nobody needs waking: whoever runs this engine reads the store's due rows."""
        self.metrics.observe(change.events, change.now - change.flow.head.created_at)

    def announce(self, notices: Sequence[Notice]) -> None:
        """No request waits."""
