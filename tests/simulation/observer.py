"""Reads a world as a client of the API would, and keeps the record from which the checker judges it."""

from contextlib import contextmanager, suppress

from argyll.model.answers import Flow, Plan, SignalState
from argyll.model.errors import NotFound
from argyll.model.events import Aggregate
from argyll.model.flows.views import FlowQuery
from argyll.model.waiting.signals import WaitQuery
from argyll.schemas.answers import FLOW_PAGE, view_of
from argyll.schemas.base import write
from argyll.schemas.definitions import dump

_STATE, _PLAN, _SIGNAL = type(view_of(Flow))(exclude=["plan"]), view_of(Plan), view_of(SignalState)
_ALL = 10**6


class Observer:
    """`on_flow` hears of each new Flow's id, and `on_event` of each event."""

    def __init__(self, world, ledger, on_flow, on_event):
        self.entries = []  # events and calls, in the order in which they happened
        self.pauses = []  # the tick, the Step, and whether it was paused or resumed
        self.cancelled = []  # the Flows of which a cancel was accepted
        self.abandons = []  # the tick, and the Flow
        self.refusals = []  # the tick and token of each problem callback
        self.fresh_keys = []  # the tick, and the token for which a person asked for one
        self.forced = []  # the tokens that a person had undone by today's provider
        self.told = set()  # the tokens whose success was reported to the engine
        self._world, self._ledger = world, ledger
        self._on_flow, self._on_event = on_flow, on_event
        self._seen = {}  # how many events of each Flow, in the order in which the Flows came to be
        self._ended = set()  # the roots that have deactivated
        self._audits = []
        self._written = {}  # each Flow's latest state with its JSON, which is slow to write
        self._current = {}  # by root: the Flows whose state has been read since that family last changed
        self._plans = {}  # by hash
        self._planned = {}  # by Flow: the tick from which it had each plan, and that one's hash
        self._deleted = {}  # by id: the Flows and signals that retention has taken, as they last were
        self._former_children = {}  # by id: the record's name for each child of a Flow that was set aside
        self._retry_of = {}  # by the retry of such a Flow: the record's name for that Flow

    @property
    def tick(self):
        return len(self.entries)

    def has_begun(self, flow_id):
        return bool(self._seen.get(flow_id))

    def has_children(self, flow_id):
        return any(id.startswith(f"{flow_id}:") for id in self._seen)

    def see(self, flow_id):
        """After each commit that creates or changes this Flow."""
        self._current.pop(flow_id.partition(":")[0], None)  # a state shows the entries of its children
        if flow_id not in self._seen:
            self._seen[flow_id] = 0
            self._planned[flow_id] = [(0, self._plan(flow_id))]
            self._on_flow(flow_id)
        for event in self._world.engine.reading.events(Aggregate("flow", flow_id), self._seen[flow_id]):
            self._seen[flow_id] += 1
            if event.type == "flow_replanned":
                self._planned[flow_id].append((self.tick, self._plan(flow_id)))
            self.entries.append((event.at, flow_id, event.type, event.data))
            if event.type == "flow_deactivated" and is_root(flow_id):
                self._ended.add(flow_id)
                self._world.after(0, self._audit, flow_id)
            self._on_event(flow_id, event.type, event.data)

    def make_way_for(self, flow_id):
        """A deleted Flow's id is free. When a new Flow takes it, the record gives the old one another name.

        Returns the new names of that Flow and its children, by their ids.
        """
        if flow_id not in self._deleted:
            return {}
        name = f"{flow_id}~{self.tick}"
        names = {id: name + id.removeprefix(flow_id) for id in self._seen if id.partition(":")[0] == flow_id}
        if retry_id := self._deleted[flow_id].get("retried_by"):
            self._retry_of[retry_id] = name
        self._former_children |= {id: new for id, new in names.items() if id != flow_id}
        self._seen, self._planned, self._deleted, self._ended = renamed(
            (self._seen, self._planned, self._deleted, self._ended), names
        )
        self.entries, self._audits, self.cancelled, self.abandons, self._ledger.done_by = renamed(
            (self.entries, self._audits, self.cancelled, self.abandons, self._ledger.done_by), names
        )
        self._written.clear()
        self._current.clear()
        self._world.totals["ids used again"] += 1
        return names

    def note(self, call, type, **data):
        about = {"step_id": call.step_id, "token": call.token, "key": call.idempotency_key}
        self.entries.append((self._world.now, call.flow_id, type, about | data))

    def state(self, flow_id):
        """Without its plan."""
        if flow_id in self._deleted:
            return self._deleted[flow_id]
        if flow_id not in (current := self._current.setdefault(flow_id.partition(":")[0], set())):
            view = self._world.view(flow_id)
            if self._written.get(flow_id, [None])[0] != view:
                self._written[flow_id] = view, self._write(flow_id, view)
            current.add(flow_id)
        return self._written[flow_id][1]

    def _write(self, flow_id, view):
        state = write(_STATE, view)
        if name := self._retry_of.get(flow_id):
            state["metadata"] = state["metadata"] | {"retry_of": name}
        return renamed(state, self._former_children) if self._former_children else state

    def family(self, root_id):
        return [self.state(id) for id in self._seen if id.partition(":")[0] == root_id]

    @contextmanager
    def remembering(self, signal_ids):
        """Keeps what is deleted meanwhile, since the promises hold for that too."""
        states = {id: self.state(id) for id in self._seen if id.partition(":")[0] in self._ended}
        signals = {id: self.signal(id) for id in signal_ids}
        yield
        self._deleted |= {id: signal for id, signal in signals.items() if signal and not self.signal(id)}
        for id in states.keys() - self._deleted.keys():
            try:
                self._world.engine.reading.status(id)
            except NotFound:
                self._deleted[id] = states[id]
                self._world.totals["Flows deleted by retention"] += 1

    def waits(self):
        return self._world.engine.signals.waits(WaitQuery(limit=_ALL)).waits

    def signal(self, signal_id):
        """None once it is withdrawn."""
        with suppress(NotFound):
            return write(_SIGNAL, self._world.engine.signals.get(signal_id))
        return self._deleted.get(signal_id)

    def record(self):
        """Once nothing moves any more."""
        world, ledger = self._world, self._ledger
        states = {id: self.state(id) for id in self._seen}
        for id, state in states.items():
            if is_root(id) and "retried_by" not in state:
                self._audit(id, states)
        listed = write(FLOW_PAGE, world.engine.reading.flows(FlowQuery(attention=True, limit=_ALL)))
        return {
            "catalog": {
                "steps": list(world.catalog.steps),
                "feeds": {id: dump(each) for id, each in world.catalog.feeds.items()},
            },
            "is_calm": world.is_calm,
            "max_retries": world.policy.max_retries,
            "entries": self.entries,
            "states": states,
            "plans": self._plans,
            "planned": self._planned,
            "needing_attention": listed["flows"],
            "feeds": {feed.id: self._value(feed) for feed in world.catalog.feeds.values()},
            "audits": self._audits,
            "ledger": {
                name: sorted(each) if isinstance(each, set) else each for name, each in vars(ledger).items()
            },
            "told": sorted(self.told),
            "fresh_keys": self.fresh_keys,
            "forced": self.forced,
            "refusals": self.refusals,
            "pauses": self.pauses,
            "cancelled": self.cancelled,
            "abandons": self.abandons,
        }

    def _plan(self, flow_id):
        plan = self._world.plans[flow_id]
        if plan.hash not in self._plans:
            self._plans[plan.hash] = write(_PLAN, plan)
        return plan.hash

    def _value(self, feed):
        if feed.key:
            return {sku: self._world.feed(feed, sku).value for sku in ("tea", "mug")}
        return self._world.feed(feed).value

    def _audit(self, last_id, states=None):
        """The states of a line of retries, and the ledger at the same moment."""
        ledger, read, line = self._ledger, states.get if states else self.state, [last_id]
        while earlier := read(line[-1])["metadata"].get("retry_of"):
            line.append(earlier)
        self._audits.append(
            {
                "line": line,
                "states": {id: read(id) for id in self._seen if id.partition(":")[0] in line},
                "standing": list(filter(ledger.stands, ledger.done)),
                "accepted": sorted(ledger.accepted),
            }
        )


def is_root(flow_id):
    return ":" not in flow_id


def renamed(value, names):
    """A copy, with each text that is in `names` replaced."""
    if isinstance(value, dict):
        return {names.get(key, key): renamed(each, names) for key, each in value.items()}
    if type(value) in (list, tuple, set):
        return type(value)(renamed(each, names) for each in value)
    return names.get(value, value) if isinstance(value, str) else value
