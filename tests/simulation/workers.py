"""Workers that take batches through the engine's own steps, and the broker that brings them hints."""

from argyll.engine.holds.queues import Claim
from argyll.engine.transitions import Job, NoSuchFlow
from argyll.engine.worker.sweep import sweep
from argyll.model.errors import Outage
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Delivery


class Workers:
    """`send` is given each attempt that is claimed."""

    def __init__(self, world, send):
        self._world = world
        self._workers = [_Worker(world, send) for _ in range(world.random.randint(1, 3))]

    def _any(self):
        return self._world.random.choice(self._workers)

    def sweep(self):
        for found in sweep(self._world.store.due, self._world.now, 1000):
            self.hint(found)

    def hint(self, hints):
        world = self._world
        for hint in hints:
            if world.fault("hints lost", 0.04):
                continue
            delay = world.a_while() if world.fault("hints delayed", 0.05) else world.random.randrange(20)
            world.after(max(getattr(hint, "at", 0) - world.now, 0) + delay, self._deliver, hint)
            if world.fault("hints repeated", 0.04):
                world.after(world.a_while(), self._any().hear, hint)

    def _deliver(self, hint):
        # Nearly every deadline is met. Only repeats try rows that are gone, which keeps the run quick.
        if isinstance(hint, Hold) or hint[:2] in self._world.store.due.rows:
            self._any().hear(hint)


class _Worker:
    def __init__(self, world, send):
        self._world, self._send, self._transitions = world, send, world.engine.transitions
        self._queues = world.new_queues()
        self._gathers_ms = world.random.choice([1, 30, 100])
        self._jobs = {}  # for the next round
        self._kept = {}
        self._plays_at = None

    def hear(self, hint):
        if isinstance(hint, Hold):
            self._queues.look_at([hint])
        else:
            self._job(hint.flow).hints[hint.key] = hint
        self._play_soon()

    def report(self, flow, message):
        self._job(flow).messages.append(message)
        self._play_soon()

    def _job(self, flow):
        return self._jobs.setdefault(flow, Job(flow))

    def _play_soon(self, at=0):
        world = self._world
        at = max(at, world.now + world.random.randrange(self._gathers_ms))
        if self._plays_at is None or at < self._plays_at - self._gathers_ms:
            self._plays_at = at
            world.after(at - world.now, self._play)

    def _play(self):
        world, self._plays_at = self._world, None
        for hint in self._queues.release(world.now):
            world.totals["held work released"] += 1
            self._job(hint.flow).hints[hint.key] = hint
        jobs, self._jobs = list(self._jobs.values()), {}
        for job in jobs:
            job.kept = self._kept.pop(job.flow, None)
            job.claim = Claim(f"claim-{world.number()}", self._queues, world.random.choice([0, 1, *[64] * 8]))
        while jobs:
            self._try(jobs)
            jobs = [job for job in jobs if self._must_go_again(job)]
        if (at := self._queues.next_at(world.now)) is not None:
            self._play_soon(at)

    def _try(self, jobs):
        world = self._world
        self._transitions.load(jobs)
        for job in jobs:
            self._transitions.decide(job)
            world.totals["transitions of several messages"] += len(job.messages) + len(job.due) > 1
        for group, members in self._transitions.by_group(jobs).items():
            if group:
                world.totals["commits of several Flows"] += len(members) > 1
                world.risk_commit([job.flow for job in members])
            self._transitions.write(members)

    def _must_go_again(self, job):
        world = self._world
        if self._transitions.settle(job) is not None:
            world.totals["races lost"] += 1
            return True
        if isinstance(job.error, Outage):
            world.totals["claims in doubt"] += bool(job.claim.in_doubt)
            return True
        if isinstance(job.error, NoSuchFlow):
            world.store.due.drop_orphans(job.flow)
            return False  # retention took it. If a success is lost with it, the checker objects
        if job.error:
            raise job.error
        world.check_claims(job)
        for message in job.due:
            if isinstance(message, Delivery) and world.fault("letters read twice", 0.08):
                world.after(world.a_while(), self.report, job.flow, message)
        if attempts := job.decision.effects.attempts:
            self._kept[job.flow] = job.opened if world.workers_keep_flows else None
            self._queues.free([attempt.place for attempt in attempts])
        for attempt in attempts:
            self._send(attempt, self)
        return False
