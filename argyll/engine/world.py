"""What the rules are told of the world outside one Flow, during one transition."""

import time
from collections.abc import Collection
from typing import NamedTuple

from argyll.core.state.flow import Flow
from argyll.core.state.transition import Revision
from argyll.engine.holds.queues import Claim
from argyll.engine.pauses import Pauses
from argyll.engine.plans import Plans
from argyll.loops import may_take_long
from argyll.model.definitions.feeds import FeedAddress
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.scripts import Evaluate, Site
from argyll.model.definitions.sensitive import NOTHING, Sensitive
from argyll.model.definitions.steps import Step
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey
from argyll.model.flows.holds import Hold, Seat, Slot, Work
from argyll.model.flows.replanning import Replan
from argyll.model.operations.policy import Policy
from argyll.model.values.json import Json, JsonObject, Missing
from argyll.model.waiting.signals import Address, Content, Pending, SignalStatus
from argyll.store.interface import Store

_SECONDS = 1


class Hurry(NamedTuple):
    """For a transition that others wait behind."""

    evaluate: Evaluate
    seconds: float


class Known(NamedTuple):
    """What has just been read, so that the rules of one try need not ask the store again."""

    firsts: dict[str, str]  # in the queues of exclusive keys
    pending: dict[Address, Pending]  # without the waits that no signal is for
    contents: dict[str, Content]  # by the signal's id


NOTHING_KNOWN = Known({}, {}, {})


class EngineWorld:
    known = NOTHING_KNOWN

    def __init__(
        self,
        store: Store,
        plans: Plans,
        pauses: Pauses,
        evaluate: Evaluate,
        policy: Policy,
        claim: Claim | None,
    ) -> None:
        self.now = store.now()
        self.policy = policy
        self.can_encrypt = bool(store.encryption)
        self._store = store
        self._plans = plans
        self._pauses = pauses
        self._evaluate = evaluate
        self._claim = claim
        self._ends_at = time.monotonic() + _SECONDS
        self._current: dict[str, Step] = {}

    def hurry(self, hurry: Hurry) -> None:
        self._evaluate, self._ends_at = hurry.evaluate, time.monotonic() + hurry.seconds

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        return self._evaluate(site, values)

    def out_of_time(self) -> bool:
        return time.monotonic() > self._ends_at

    def expect_long_work(self) -> None:
        may_take_long()

    def feed_values(self, addresses: Collection[FeedAddress]) -> dict[FeedAddress, Json]:
        return {state.address: state.value for state in self._store.feeds.read(addresses)}

    def recall(self, memo_key: str) -> JsonObject | None:
        return self._store.recall(memo_key, self.now)

    def current(self, step: Step) -> Step:
        if step.id not in self._current:
            self._current[step.id] = self._plans.current(step)
        return self._current[step.id]

    def admit(self, work: Work) -> Hold | list[Slot | Seat]:
        assert self._claim, "only a claim begins attempts"
        return self._claim.admit(work)

    def is_heard(self, lease: int) -> bool:
        return self._store.runners.is_heard(lease)

    def could_hear(self, sent_at: int, heartbeat: int) -> bool:
        web = self._store.runners.listening()
        return web is None or web.until > max(sent_at, web.since + heartbeat)

    def is_paused(self, step_id: str) -> bool:
        return self._pauses.is_paused(step_id)

    def pending(self, address: Address) -> Pending:
        return self.known.pending.get(address) or self._store.signals.pending(address)

    def signal_content(self, signal_id: str) -> Content:
        return self.known.contents.get(signal_id) or self._store.signals.content(signal_id)

    def signal_status(self, signal_id: str) -> SignalStatus | None:
        return fate.status if (fate := self._store.signals.fate(signal_id)) else None

    def first_in_queues(self, keys: tuple[str, ...]) -> dict[str, str]:
        if all(key in self.known.firsts for key in keys):
            return {key: self.known.firsts[key] for key in keys}
        return self._store.first_in_queues(keys)

    def peek(self, flow_id: str) -> Flow | None:
        stored = self._store.load_flow(flow_key(flow_id), whole=True)
        return self._plans.open(stored) if stored else None

    def has_letter(self, flow_id: str, key: DueKey) -> bool:
        return self._store.due.letter(flow_key(flow_id), key) is not None

    def existing(self, flow_ids: Collection[str]) -> set[str]:
        ids = {flow_key(each): each for each in flow_ids}
        return {ids[key] for key in self._store.load_flows(ids)}

    def plan_to_start(self, request: FlowRequest, sensitive: Sensitive = NOTHING) -> Plan:
        return self._plans.to_start(request, known=sensitive)

    def revise(self, flow: Flow, request: Replan) -> Revision:
        revision = self._plans.reviser().revise(flow, request, self.peek)
        if revision.graph is not flow.graph and not revision.problems:
            self._plans.save(revision.graph.plan)
        return revision
