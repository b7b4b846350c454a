"""One round: load its Flows with one query, run a transition for each, and commit them together."""

import secrets
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from argyll.core.retry import taking_over
from argyll.engine.commit.committer import Group
from argyll.engine.transitions import LOSSES_BEFORE_RESERVING, Claimant, Decision, Opened
from argyll.engine.use_cases import UseCases
from argyll.engine.worker.gates import Grants, WorkerGates
from argyll.engine.worker.jobs import Job
from argyll.model.definitions.scripts import ScriptError, Site
from argyll.model.errors import Outage, Stale
from argyll.model.flows.messages import Due, Message
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.scripts import Scripts
from argyll.store.forms.flows import StoredFlow

QUICK_SECONDS = 0.05

_SLOW_PLAN_SECONDS = 60
_MOST_CLAIMS = 64  # in one transition; hints offer the rest of a fan-out to every worker
_QUICK_SCRIPT_MS = 5
_SLOW_SECONDS = 0.1  # a helper thread then commits what it has decided


class TooSlow(Exception):
    """The transition may take long, so a helper thread must decide it."""


@dataclass(slots=True)
class Outcome:
    """How far a job has come. With neither a decision nor an error, it had no turn."""

    job: Job
    grants: Grants
    opened: Opened | None = None
    decision: Decision | None = None
    error: Exception | None = None


class Decider:
    """Any number of threads may use it, each for Flows of its own."""

    def __init__(self, engine: UseCases, gates: WorkerGates) -> None:
        self.claims = True
        self._engine = engine
        self._transitions = engine.transitions
        self._gates = gates
        self._slow_until: dict[str, float] = {}  # by plan
        self._quick_scripts = Scripts(replace(engine.policy.limits, script_ms=_QUICK_SCRIPT_MS))

    def decide(self, jobs: Sequence[Job], quickly: bool) -> list[Outcome]:
        outcomes = [
            Outcome(job, Grants(self._gates, job.doubt.claim if job.doubt else secrets.token_hex(8)))
            for job in jobs
        ]
        began = time.monotonic()
        try:
            loaded = self._load([job.flow for job in jobs if not job.kept])
            for outcome in outcomes:
                self._try(outcome, loaded.get(outcome.job.flow), quickly)
                if not quickly and time.monotonic() - began > _SLOW_SECONDS:
                    break
        except Outage as outage:  # each of the others would wait for Postgres in turn
            for outcome in outcomes:
                outcome.decision, outcome.error = None, outage
        return outcomes

    def by_group(self, outcomes: Sequence[Outcome]) -> dict[Group | None, list[Outcome]]:
        """Those that can be committed together. Under None are those with nothing to commit."""
        groups = defaultdict(list)
        for outcome in outcomes:
            change = outcome.decision and outcome.decision.change
            groups[Group.of(change) if change else None].append(outcome)
        return groups

    def commit(self, outcomes: Sequence[Outcome]) -> None:
        """They must be of one group."""
        changes = [each.decision.change for each in outcomes if each.decision and each.decision.change]
        for outcome, error in zip(outcomes, self._engine.committer.commit_all(changes), strict=True):
            outcome.error = error

    def _load(self, keys: list[bytes]) -> dict[bytes, StoredFlow]:
        """If one Flow can't be read, each is left to load by itself, so that only that one fails."""
        try:
            return self._engine.store.load_flows(keys) if keys else {}
        except Outage:
            raise
        except Exception:
            return {}

    def _try(self, outcome: Outcome, stored: StoredFlow | None, quickly: bool) -> None:
        """Of a kept Flow, an error or a decision to change nothing may come from its being out of date."""
        job, began = outcome.job, time.monotonic()
        kept, job.kept = job.kept, None
        try:
            outcome.opened = kept or self._open(job, stored)
            decision = self._decide(outcome, outcome.opened, quickly)
        except Outage:
            raise
        except Exception as error:
            outcome.error = Stale() if kept and not isinstance(error, TooSlow) else error
        else:
            outcome.decision, outcome.error = (
                (None, Stale()) if kept and not decision.change else (decision, None)
            )
        job.last_try_ms = max(job.last_try_ms, int(1000 * (time.monotonic() - began)))

    def _open(self, job: Job, stored: StoredFlow | None) -> Opened:
        if job.losses < LOSSES_BEFORE_RESERVING:
            return self._transitions.open(job.flow, stored=stored)
        if not (reservation := self._transitions.reserve(job.flow, job.last_try_ms)):
            self._transitions.open(job.flow)  # raises NoSuchFlow if that is the reason
            raise Stale
        return self._transitions.open(job.flow, reservation)

    def _decide(self, outcome: Outcome, opened: Opened, quickly: bool) -> Decision:
        job = outcome.job
        if quickly and taking_over.request_of(opened.flow):
            raise TooSlow  # it waits for a commit of another Flow
        plan = opened.flow.head.plan
        if quickly and self._slow_until.get(plan, 0) > time.monotonic():
            raise TooSlow
        messages: list[Message] = [*job.reports, *map(Due, job.doubt.keys if job.doubt else ())]
        messages += filter(None, (self._transitions.message_for(job.flow, key) for key in job.hints))
        room = max(_MOST_CLAIMS, len(messages)) if self.claims else 0
        world = self._engine.world(outcome.grants)
        if quickly:
            world.hurry(self._evaluate_quickly, QUICK_SECONDS)
        claimant = Claimant(outcome.grants.claim, outcome.grants, room)
        began = time.thread_time()
        decision = self._transitions.decide(opened, messages, claimant, world=world)
        # The start of a wide fan-out can't stop half-way, and the plan's next Flow will be alike.
        if time.thread_time() - began > 2 * QUICK_SECONDS:
            self._slow_until[plan] = time.monotonic() + _SLOW_PLAN_SECONDS
        return decision

    def _evaluate_quickly(self, site: Site, values: JsonObject) -> Json | Missing:
        """A failure may be due to the short limit, so it is tried again with the real one."""
        if site.script.language != "lua":  # which runs in another process, and may have to wait for one
            with suppress(ScriptError):
                return self._quick_scripts.evaluate(site, values)
        raise TooSlow
