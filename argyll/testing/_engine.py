"""The engine's use cases on the memory store. The tests of the rules and the simulation run on it too."""

from collections.abc import Sequence

from argyll.engine.gates import Gate, Gates, SlotGate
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

    def __init__(
        self, store: MemoryStore, scripts: Scripts, policy: Policy, more_gates: Sequence[Gate] = ()
    ) -> None:
        super().__init__(store, scripts, policy, self, seed=lambda flow_id: f"seed of {flow_id}")
        self.slot_gate = SlotGate(store)
        self.gates = Gates([self.pauses, *more_gates, self.slot_gate])

    def world(self, gates: Gates) -> EngineWorld:
        world = super().world(gates)
        world.out_of_time = self.out_of_time  # type: ignore[method-assign]
        return world

    def out_of_time(self) -> bool:
        return False

    def committed(self, change: Change) -> None:
        """Nobody needs waking: whoever runs this engine reads the store's due rows."""
        self.metrics.observe(change.events, change.now - change.flow.head.created_at)

    def announce(self, notices: Sequence[Notice]) -> None:
        """No request waits."""
