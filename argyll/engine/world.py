"""What the rules are told of the world outside one Flow, during one transition."""

import time
from collections.abc import Callable
from typing import TypeAlias

from argyll.core.transition import Transition
from argyll.model.feeds import Feed
from argyll.model.policy import Policy
from argyll.model.scripts import Evaluate, Site
from argyll.model.steps import Step
from argyll.model.values import Json, JsonObject, Missing
from argyll.store import feeds, memos, slots
from argyll.store.database import Database

Gate: TypeAlias = Callable[[Step], str | None]
Rule: TypeAlias = Callable[[Transition], None]

_SECONDS = 1


class RealWorld:
    def __init__(
        self,
        database: Database,
        evaluate: Evaluate,
        policy: Policy,
        gate: Gate | None,
        flow: bytes,
        amend: Callable[[str, Rule], None],
    ) -> None:
        self.now = database.now()
        self.policy = policy
        self._database = database
        self._evaluate = evaluate
        self._gate = gate
        self._flow = flow
        self._amend = amend
        self._began = time.monotonic()

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        return self._evaluate(site, values)

    def out_of_time(self) -> bool:
        return time.monotonic() - self._began > _SECONDS

    def feed_values(self, read: list[Feed], /) -> JsonObject:
        states = feeds.read(self._database, [(feed.id, feed.version) for feed in read])
        return {state.id: state.value for state in states}

    def recall(self, memo_key: str) -> JsonObject | None:
        return memos.recall(self._database, memo_key, self.now)

    def hold(self, step: Step) -> str | None:
        return self._gate(step) if self._gate else None

    def free_slot(self, step_id: str, cap: int, since: int, due_name: str) -> int | None:
        return slots.find_free(self._database, step_id, cap, (since, self._flow, due_name))

    def amend(self, flow_id: str, rule: Rule) -> None:
        self._amend(flow_id, rule)
