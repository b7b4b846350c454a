"""What an outsider can know of a run: the calls, what services did and said, the events, and the Feeds."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import NamedTuple

from argyll.model.definitions.steps import Handling
from tests.simulation import scripts


class Entry(NamedTuple):
    """An event, or a worker's `call` or `given_back`. Ticks number all entries of a run."""

    tick: int
    now: int
    flow: str
    type: str
    data: dict


@dataclass
class History:
    entries: list = field(default_factory=list)
    flows: dict = field(default_factory=dict)
    ledger: object = None
    signals: dict = field(default_factory=dict)  # by id: what was sent, and what became of it
    fired: dict | None = None  # how often a Trigger did, by Flow and type of event; None with no Trigger
    audits: list = field(default_factory=list)
    entries_listed: dict = field(default_factory=dict)  # the store's index of what needs attention
    pauses: list = field(default_factory=list)  # the tick, the Step, and whether it was paused or resumed
    abandons: list = field(default_factory=list)  # the tick, and the Flow
    told: set = field(default_factory=set)  # the tokens whose success was reported to the engine
    feeds: list = field(default_factory=list)  # each with its final value
    stock: dict = field(default_factory=dict)  # what is left of each product, in a world that has stock
    leftovers: list = field(default_factory=list)  # due rows and slots

    def note(self, now, flow_id, type, data):
        entry = Entry(len(self.entries), now, flow_id, type, data)
        self.entries.append(entry)
        self.flows[flow_id].add(entry)


class Run:
    """One Flow's part of the history."""

    def __init__(self, id, plan, parent=None, retry_of=None):
        self.id, self.plan, self.retry_of = id, plan, retry_of
        self.parent = parent  # its Run, Step id and token
        self.children = defaultdict(list)  # by Step
        self.retries = []
        self.state = None  # as a client reads it in the end
        self.waits_stopped = False  # its parent no longer wanted its result
        self.by_step = defaultdict(list)
        self._by_type = defaultdict(list)
        if parent:
            parent[0].children[parent[1]].append(self)
        if retry_of:
            retry_of.retries.append(self)

    def add(self, entry):
        step_id = entry.data.get("step_id")
        self.by_step[step_id].append(entry)
        self._by_type[entry.type, step_id].append(entry)

    @cached_property
    def carried(self):
        return {id for id, execution in self.state.executions.items() if execution.carried_over}

    def items(self, step_id):
        return self.state.executions[step_id].work_items

    def elements(self, step_id):
        """Each item's share of the for_each inputs, by token and in order."""
        spread = self.plan.steps[step_id].for_each
        items = self.items(step_id).items()
        return {
            token: {name: item.inputs[name] for name in spread if name in item.inputs}
            for token, item in items
        }

    def successes(self, step_id):
        """The tokens of the items that succeeded in time, here or in the Flow that they came from."""
        if not self.first("step_started", step_id):
            return []
        own, failed = set(self.tokens("work_succeeded", step_id)), self.tokens("work_failed", step_id)
        items = list(self.items(step_id).items())[: self._places(step_id)]
        return [token for token, item in items if token in own or (item.carried_over and token not in failed)]

    def _places(self, step_id):
        """The state lists a Step's own items first, and then any that it took over and had no place for."""
        if step_id in self.carried:
            return None
        return len(self.expected_inputs(self.plan.steps[step_id]))

    def expected_inputs(self, step):
        """Those of each item of a Step that has started."""
        inputs = self.first("step_started", step.id).data["inputs"]
        spread = {name: inputs[name] for name in step.for_each if name in inputs}
        lists = [value if isinstance(value, list) else [value] for value in spread.values()]
        every = (inputs | dict(zip(spread, elements, strict=True)) for elements in product(*lists))
        if step.item_feeds:
            every = (each | {"left": inputs["left"][each["sku"]]} for each in every)
        return [item for item in every if scripts.passes(step.predicate, item)]

    def resolved(self, step_id, *actions):
        return [each for each in self.all("attention_resolved", step_id) if each.data["action"] in actions]

    def all(self, type, step_id=None):
        return self._by_type.get((type, step_id), [])

    def first(self, type, step_id=None):
        return next(iter(self.all(type, step_id)), None)

    def tokens(self, type, step_id):
        return [entry.data["token"] for entry in self.all(type, step_id)]

    def calls(self, step_id, action):
        return [entry for entry in self.all("call", step_id) if entry.data["action"] == action]

    def ends(self, step_id):
        return [
            each for end in ("completed", "failed", "skipped") for each in self.all(f"step_{end}", step_id)
        ]

    @cached_property
    def init(self):
        return self.first("flow_started").data["init"]

    def providers(self, attribute):
        steps = {} if attribute.name in self.init else self.plan.steps
        giving = [
            id for id, step in steps.items() if any(each.name == attribute.name for each in step.outputs)
        ]
        return [id for id in giving if id in (attribute.providers or giving)]

    def candidates(self, attribute, tick):
        name = attribute.name
        ends = sorted(end for id in self.providers(attribute) for end in self.all("step_completed", id))
        outputs = [end.data["outputs"] for end in ends if end.tick < tick]
        return self.init.get(name, [each[name] for each in outputs if name in each])

    @cached_property
    def upstream(self):
        """Every Step that each Step depends on, however indirectly."""
        found = {}

        def of(id):
            if id not in found:
                direct = {
                    each for one in self.plan.steps[id].collected.values() for each in self.providers(one)
                }
                found[id] = direct.union(*map(of, direct))
            return found[id]

        return {id: of(id) for id in self.plan.steps}

    @cached_property
    def winning_goals(self):
        """The first goal set that did not fail, if any."""
        for number, goals in enumerate(self.plan.goals, start=1):
            planned = [goal for goal in goals if goal in self.plan.steps]
            unmatched = number < len(self.plan.goals) and all(map(self._missed_match, goals))
            if not unmatched and not any(map(self._fails_its_set, planned)):
                return planned
        return None

    def _missed_match(self, goal):
        skip = self.first("step_skipped", goal)
        return skip if skip and skip.data["reason"] == "required match did not match" else None

    def _fails_its_set(self, goal):
        if not (skip := self._missed_match(goal)):
            return bool(self.first("step_failed", goal))
        return any(
            failure.tick < skip.tick and not self.candidates(attribute, skip.tick)
            for attribute in map(self.plan.steps[goal].collected.get, skip.data["unsatisfied"])
            for provider in self.providers(attribute)
            for failure in self.all("step_failed", provider)
        )

    def must_undo(self, step_id):
        if self.first("flow_failed") or self.first("step_failed", step_id):
            return True
        if not any(step_id == goal or step_id in self.upstream[goal] for goal in self.winning_goals):
            return True
        return bool(self.parent) and self.parent[0].must_undo(self.parent[1])

    def all_descendants(self):
        return (each for step_id in self.plan.children for each in self.descendants(step_id))

    def descendants(self, step_id):
        for child in self.children[step_id]:
            yield child
            for inner in child.plan.children:
                yield from child.descendants(inner)


def can_be_undone(plan, step_id):
    if child := plan.children.get(step_id):
        return any(can_be_undone(child, inner) for inner in child.steps)
    return plan.steps[step_id].handling is Handling.COMPENSATED
