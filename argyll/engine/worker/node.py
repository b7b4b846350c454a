"""One worker process, put together."""

import asyncio
import secrets
import socket
import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from argyll import loops
from argyll.calls import Caller, EventLoop
from argyll.engine.engine import Engine, Process
from argyll.engine.holds.connections import ConnectionGate
from argyll.engine.holds.gates import Admission, AllCalls, HealthGate, common_gates
from argyll.engine.holds.queues import Queues
from argyll.engine.runners.heartbeats import Silences
from argyll.engine.worker.attempts import LoopSender
from argyll.engine.worker.connected import ConnectedCalls
from argyll.engine.worker.polls import Polls
from argyll.engine.worker.rounds import Rounds, Sharing
from argyll.engine.worker.sweep import sweep
from argyll.model.errors import Unavailable
from argyll.model.flows.due import AnyHint
from argyll.model.operations.namespaces import Directory

_RETRY_SECONDS = 0.2


class Worker:
    """A namespace gets its part when its first work comes. An idle part has no thread, and makes no query."""

    def __init__(self, process: Process, most_calls: int) -> None:
        self.process = process
        self.most_calls = most_calls
        self.loop = EventLoop()
        self.node_id = f"{socket.gethostname()}-{secrets.token_hex(3)}"  # workers may share a host name
        self.sharing = Sharing()
        self.all_calls = AllCalls()
        self.stopping = False
        self._lock = threading.Lock()
        self._parts: dict[int, Part] = {}
        self.default = self.part(process.default)
        process.hints.keep = self._keep

    def part(self, engine: Engine) -> "Part":
        with self._lock:
            if not (part := self._parts.get(engine.namespace.number)):
                part = self._parts[engine.namespace.number] = Part(self, engine)
                if self.stopping:
                    part.rounds.stop()
            return part

    def handle(self, hints: Sequence[AnyHint], number: int) -> None:
        """The Celery task. It leaves to the sweep the hints of a namespace that it can't find."""
        with suppress(Unavailable):
            if part := self._find(number) or self._find(number, self.process.namespaces.current()):
                self.loop.call(part.rounds.add, hints)

    def let_go_of_deleted(self, directory: Directory) -> None:
        for number in [each for each in list(self._parts) if each not in directory.by_number]:
            if number not in self.process.namespaces.current().by_number:  # or it has been made since
                self._parts.pop(number).close()

    def stop(self) -> None:
        """Safe in a signal handler."""
        self.stopping = True
        self.process.hints.keep = None
        for part in list(self._parts.values()):
            part.rounds.stop()

    def close(self) -> None:
        """Waits until the calls under way are settled."""
        self.stop()
        for part in list(self._parts.values()):
            part.close()
        self.default.polls.close()
        self.loop.close(asyncio.sleep(0))

    def _find(self, number: int, directory: Directory | None = None) -> "Part | None":
        if part := self._parts.get(number):
            return part
        namespace = (directory or self.process.namespaces.cached()).by_number.get(number)
        return self.part(self.process.engine(namespace)) if namespace else None

    def _keep(self, hints: Sequence[AnyHint], number: int) -> None:
        if hints and (part := self._find(number)):
            part.keep(hints)


class Part:
    """All that a worker keeps for one namespace: its rounds, its gates, its polls and its OAuth2 tokens."""

    def __init__(self, worker: Worker, engine: Engine) -> None:
        settings, store, clock = engine.settings, engine.store, worker.process.database.guess_now
        self._engine = engine
        self._loop = loop = worker.loop
        self._caller = caller = Caller(settings.policy.limits, engine.environ)
        self.polls = Polls(
            store, engine.catalog, loop, caller, engine.live.announce, settings, worker.node_id
        )
        self._connections = ConnectionGate(store, engine.connections, engine.pauses)
        gates = [
            *common_gates(store, engine.catalog, engine.pauses),
            HealthGate(lambda: self.polls.failing),
            self._connections,
            Admission(worker.most_calls, settings.step_concurrency, engine.connections.get, worker.all_calls),
        ]
        connected = ConnectedCalls(engine.connections, self._connections, caller, clock, engine.environ)
        sender = LoopSender(loop, caller, connected, engine.metrics, clock, engine.environ, engine.namespace)
        pass_on = partial(worker.process.hints.publish, namespace=engine.namespace.number)
        self.rounds = Rounds(
            engine, Queues(store, gates), sender, loops.start, clock, pass_on, worker.sharing
        )
        self._playing = loop.submit(self._play())
        self._silences = Silences(store)

    def sweep(self) -> None:
        store = self._engine.store
        for found in sweep(store.due, store.now(), self.rounds.room_for_sweep):
            self.keep(found)
        self.keep(self._silences.find())

    def keep(self, hints: Sequence[AnyHint]) -> None:
        """Takes hints that came with no message."""
        if hints:
            self._loop.call(self.rounds.add, hints, True)

    def close(self) -> None:
        """Waits until the calls under way are settled."""
        self.rounds.stop()
        self._loop.call(self.rounds.end)
        self._playing.result()
        with suppress(Unavailable):  # then its grants run out by themselves
            self._connections.close()
        self.polls.stop()
        self._loop.submit(self._caller.close()).result()

    async def _play(self) -> None:
        await loops.start(self._run)

    def _run(self) -> None:
        """No call is made before the process knows which secrets are whose."""
        while not self.rounds.stopping:
            try:
                self._engine.namespaces.cached()
                break
            except Unavailable:
                loops.sleep(_RETRY_SECONDS)
        self.rounds.run()
