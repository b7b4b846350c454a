"""Drives the core with no server: what Postgres would hold is kept here, in the same stored forms."""

from dataclasses import dataclass, field
from json import loads
from typing import NamedTuple

from argyll.core import beginning, folds, heirs, views
from argyll.core.advance import advance
from argyll.core.graph import Graph
from argyll.core.planner import aim_of, make_plan
from argyll.core.planner_checks import check_start
from argyll.core.state import Flow
from argyll.core.transition import Transition
from argyll.model.effects import RESUME, Owed, slot_hold
from argyll.model.feeds import FeedState
from argyll.model.flows import Head
from argyll.model.messages import Delivery, Due, Letter
from argyll.store.forms import decode, encode

EPOCH = 1_800_000_000_000


class Row(NamedTuple):
    owed: Owed
    letter: str | None = None


@dataclass
class Stored:
    """One Flow. `reads` and `writes` name the records that its last transition read and changed."""

    graph: Graph
    head: str = ""
    records: dict = field(default_factory=dict)
    events: list = field(default_factory=list)
    reads: list = field(default_factory=list)
    writes: list = field(default_factory=list)

    def read(self, name, kind):
        self.reads.append(name)
        return decode(self.records[name], kind) if name in self.records else None

    def prefetch(self, names):
        self.reads += names

    def open(self):
        self.reads = []
        return Flow(decode(self.head, Head), self.graph, self)

    def save(self, head, records):
        texts = {name: encode(record) for name, record in records.items()}
        self.writes = [name for name, text in texts.items() if text != self.records.get(name, "{}")]
        self.records.update((name, texts[name]) for name in self.writes)
        self.head = encode(head)


class Memory:
    """It is also the World of every transition. Nothing happens by itself, not even the clock."""

    def __init__(self, catalog, evaluate, policy):
        self.catalog, self.evaluate, self.policy = catalog, evaluate, policy
        self.now = EPOCH
        self.flows = {}
        self.due = {}  # by Flow id and name
        self.slots = set()
        self.memos = {}
        self.feeds = {}  # by id and version
        self.unhealthy = set()
        self._graphs = {}
        self._deciding = None

    # Use cases

    def create(self, flow_id, request):
        new = beginning.root(flow_id, request, self._plan(request), f"seed of {flow_id}", self.now)
        self.add(new)
        self.apply(flow_id, Due(RESUME))

    def retry(self, flow_id, heir_id):
        def hand_down(t):
            request = heirs.request_to_retry(t.flow)
            heir = beginning.root(heir_id, request, self._plan(request), f"seed of {heir_id}", t.now)
            heirs.bequeath(t, heir)

        self.commit(self.decide(flow_id, hand_down))

    def apply(self, flow_id, message, claim=None):
        """Returns the attempt that the claimant must now make, if there is one."""
        t = self.decide(flow_id, lambda t: advance(t, message), claim)
        self.commit(t)
        return t.effects.attempt

    def message_for(self, flow_id, name):
        """What a hint for this due row comes to. None for a letter that has been read."""
        if not name.startswith("letter/"):
            return Due(name)
        row = self.due.get((flow_id, name))
        return row and Delivery(name, decode(row.letter, Letter))

    def view(self, flow_id):
        return views.describe(self.flows[flow_id].open())

    def feed(self, feed):
        seeded = FeedState(feed.id, feed.version, loads(feed.seed), 0, 0)
        return self.feeds.get((feed.id, feed.version), seeded)

    # Load, decide, commit

    def decide(self, flow_id, rule, claim=None):
        self._deciding = flow_id
        t = Transition(self.flows[flow_id].open(), self, claim)
        rule(t)
        return t

    def commit(self, t):
        flow_id, stored, effects = t.head.id, self.flows[t.head.id], t.effects
        stored.save(t.head, t.flow.take_touched())
        stored.events += effects.events
        for name, owed in effects.owed.items():
            if owed:
                self.owe(flow_id, name, Row(owed))
            else:
                self.due.pop((flow_id, name), None)
        for addressee, name, letter in effects.posts:
            self.owe(addressee, name, Row(Owed(t.now, pooled=False), encode(letter)))
        for new in effects.new_flows:
            self.add(new)
            self.owe(new.head.id, RESUME, Row(Owed(t.now, pooled=True)))
        for step_id, number, _ in effects.slots_taken:
            assert (step_id, number) not in self.slots, "a slot was taken twice"
            self.slots.add((step_id, number))
        for step_id, number, _ in effects.slots_freed:
            self.slots.remove((step_id, number))
        self.memos.update((memo.key, (memo.expires_at, encode(memo.outputs))) for memo in effects.memos)
        for each in effects.contributions:
            state, _ = folds.fold(
                self.feed(each.feed), flow_id, each, self.evaluate, self.policy.limits, t.now
            )
            self.feeds[state.id, state.version] = state

    def owe(self, flow_id, name, row):
        self.due[flow_id, name] = row

    def _plan(self, request):
        plan = make_plan(self.catalog, self.policy.limits, aim_of(self.catalog, request))
        check_start(plan, request.init)
        self._graphs.setdefault(plan.hash, Graph(plan))
        return plan

    def add(self, new):
        assert new.head.id not in self.flows, "a Flow was started twice"
        if parent := new.head.parent:
            graph = self.flows[parent.flow_id].graph.children[parent.step_id]
        else:
            graph = self._graphs[new.head.plan]
        self.flows[new.head.id] = Stored(graph)
        self.flows[new.head.id].save(new.head, new.records)

    # The World

    def out_of_time(self):
        return False

    def feed_values(self, feeds):
        return {feed.id: self.feed(feed).value for feed in feeds}

    def recall(self, memo_key):
        expires_at, outputs = self.memos.get(memo_key, (0, None))
        return loads(outputs) if expires_at > self.now else None

    def hold(self, step):
        return f"health/{step.id}" if step.id in self.unhealthy else None

    def free_slot(self, step_id, cap, since, due_name):
        free = [number for number in range(cap) if (step_id, number) not in self.slots]
        ahead = sum(place < (since, self._deciding, due_name) for place in self.line(step_id, cap))
        return free[0] if len(free) > ahead else None

    def amend(self, flow_id, rule):
        if flow_id in self.flows:
            asking = self._deciding
            self.commit(self.decide(flow_id, rule))
            self._deciding = asking

    def line(self, step_id, cap):
        """The time, Flow and name of each due row that waits for one of these slots, oldest first."""
        hold = slot_hold(step_id, cap)
        return sorted((row.owed.at, *key) for key, row in self.due.items() if row.owed.hold == hold)
