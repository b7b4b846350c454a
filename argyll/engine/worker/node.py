"""One worker process, put together."""

import os
import secrets
import socket
from collections.abc import Sequence
from contextlib import suppress

from argyll import loops
from argyll.calls import Caller, EventLoop
from argyll.engine.engine import Engine
from argyll.engine.holds.connections import ConnectionGate
from argyll.engine.holds.gates import Admission, HealthGate, common_gates
from argyll.engine.holds.queues import Queues
from argyll.engine.runners.heartbeats import Silences
from argyll.engine.worker.attempts import LoopSender
from argyll.engine.worker.connected import ConnectedCalls
from argyll.engine.worker.polls import Polls
from argyll.engine.worker.rounds import Rounds
from argyll.engine.worker.sweep import sweep
from argyll.model.errors import Unavailable
from argyll.model.flows.due import AnyHint


class Worker:
    def __init__(self, engine: Engine, most_calls: int) -> None:
        settings, store, clock = engine.settings, engine.store, engine.database.guess_now
        self._engine = engine
        self._loop = EventLoop()
        self._caller = Caller(settings.policy.limits, os.environ)
        node_id = f"{socket.gethostname()}-{secrets.token_hex(3)}"  # workers may share a host name
        self.polls = Polls(
            store, engine.catalog, self._loop, self._caller, engine.live.announce, settings, node_id
        )
        self._connections = ConnectionGate(store, engine.connections, engine.pauses)
        gates = common_gates(store, engine.catalog, engine.pauses)
        gates += [HealthGate(lambda: self.polls.failing), self._connections]
        gates.append(Admission(most_calls, settings.step_concurrency, engine.connections.get))
        connected = ConnectedCalls(engine.connections, self._connections, self._caller, clock)
        sender = LoopSender(self._loop, self._caller, connected, engine.metrics, clock)
        self._rounds = Rounds(engine, Queues(store, gates), sender, loops.start, clock, engine.hints.publish)
        self._playing = self._loop.submit(self._play())
        self._silences = Silences(store)
        engine.hints.keep = self._keep

    @property
    def stopping(self) -> bool:
        return self._rounds.stopping

    def handle(self, hints: Sequence[AnyHint]) -> None:
        """The Celery task."""
        self._loop.call(self._rounds.add, hints)

    def sweep(self) -> None:
        store = self._engine.store
        for found in sweep(store.due, store.now(), self._rounds.room_for_sweep):
            self._keep(found)
        self._keep(self._silences.find())

    def stop(self) -> None:
        """Safe in a signal handler."""
        self._engine.hints.keep = None
        self._rounds.stop()

    def close(self) -> None:
        """Waits until the calls under way are settled."""
        self.stop()
        self._loop.call(self._rounds.end)
        self._playing.result()
        with suppress(Unavailable):  # then its grants run out by themselves
            self._connections.close()
        self.polls.close()
        self._loop.close(self._caller.close())

    async def _play(self) -> None:
        await loops.start(self._rounds.run)

    def _keep(self, hints: Sequence[AnyHint]) -> None:
        """Takes hints that came with no message."""
        if hints:
            self._loop.call(self._rounds.add, hints, True)
