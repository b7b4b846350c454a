"""What an outsider can know of a run: the calls, what services did and said, the events, and the Feeds."""

from collections import defaultdict
from copy import copy
from functools import cached_property
from itertools import pairwise, product
from math import inf
from typing import NamedTuple

from tests.simulation.checker import scripts
from tests.simulation.checker.definitions import Plan


class Entry(NamedTuple):
    """An event, or a worker's `call` or `given_back`. Ticks number all entries of a run."""

    tick: int
    now: int
    flow: str
    type: str
    data: dict


def _told_apart(entry):
    """An item that fails its `require` has done its work, and has had `work_succeeded` if it was called."""
    is_unmet = entry.type == "work_failed" and entry.data["error"].startswith("require")
    return entry._replace(type="work_unmet") if is_unmet else entry


class History:
    def __init__(self, record):
        self.record = record
        self.told = set(record["told"])
        ledger = record["ledger"]
        self.done, self.done_by, self.undone = ledger["done"], ledger["done_by"], ledger["undone"]
        self.accepted, self.undone_by_hand = set(ledger["accepted"]), set(ledger["undone_by_hand"])
        plans = {hash: Plan(each) for hash, each in record["plans"].items()}
        self.steps = {id: step for plan in plans.values() for id, step in plan.steps.items()}  # any version
        self.flows = {}  # in the order in which they came to be
        for id, state in record["states"].items():
            planned = [(tick, plans[hash]) for tick, hash in record["planned"][id]]
            self.flows[id] = Run(state, planned, self.flows)
        self.entries = [_told_apart(Entry(tick, *each)) for tick, each in enumerate(record["entries"])]
        for entry in self.entries:
            self.flows[entry.flow].add(entry)
        for run in self.flows.values():
            run.match_children()
        self.accepted |= self.waived

    @cached_property
    def waived(self):
        """The compensated work that a cancel without an undo left standing, once its Flow knew of it."""
        return {
            token
            for run, step in steps_of(self)
            if step.is_compensated and run.first("undo_waived")
            for token in run.successes(step.id) + run.tokens("work_succeeded_late", step.id)
            if token not in run.tokens("comp_started", step.id)
        }

    def requests(self, type):
        """Those of the operators who mend Flows that were accepted."""
        return [each for each in self.record["requests"] if each["type"] == type and "refusal" not in each]

    def undos_settled(self, flow_id=None):
        """The tokens whose compensation a person has ended, which a hold may have kept from any attempt.

        One that they failed counts only if it is listed.
        """
        return {
            each["token"]
            for each in self.requests("settle")
            if each["compensation"] and flow_id in (None, each["flow_id"])
            if each["action"] == "complete"
            or (each["action"] == "fail" and each["token"] in self.listed("not_undone"))
        }

    @cached_property
    def kept(self):
        return self.listed("kept")

    def listed(self, *kinds):
        """The tokens that have had an entry of such a kind."""
        listed = (each.data for each in self.entries if each.type == "attention_needed")
        return {each["token"] for each in listed if each["kind"] in kinds}

    def tokens(self, *types, resolved=()):
        """Those that have an event of such a type, or were resolved by such an action, in any Flow."""
        return {
            each.data["token"]
            for each in self.entries
            if each.type in types or (each.type == "attention_resolved" and each.data["action"] in resolved)
        }


class Run:
    """One Flow's part of the history. Its `plan` is the last, which has each Step in the shape it ran in."""

    def __init__(self, state, planned, earlier_runs):
        self.id, self.state, self.planned, self.plan = state["id"], state, planned, copy(planned[-1][1])
        self.plan.earlier = [plan for _, plan in planned[:-1]]
        self._until = inf
        self.parent = None  # its Run, Step id and token
        self.children = defaultdict(list)  # by Step
        self.retry_of, self.retries = None, []
        self.by_step = defaultdict(list)
        self._by_type = defaultdict(list)
        self._children_to_hand_over = {}  # by Step: each with its item's elements
        about = state["metadata"]
        if parent := earlier_runs.get(about.get("parent_flow_id")):
            self.parent = parent, about["parent_step_id"], about["parent_work_item_token"]
            parent.children[about["parent_step_id"]].append(self)
        elif "retry_of" in about:
            self._retries(earlier_runs[about["retry_of"]])

    def _retries(self, earlier):
        self.retry_of = earlier
        earlier.retries.append(self)

    def match_children(self):
        """No state says which child a new one takes over from, so this works out which it must be.

        It is the first of the same Step and elements. Where a Flow started none, one from before it serves.
        """
        for step_id in self.plan.children:
            unused = list(self.retry_of._children_to_hand_over.get(step_id, ()) if self.retry_of else ())
            started, own = {child.parent[2]: child for child in self.children[step_id]}, []
            for token in self.own_tokens(step_id):
                if self.items(step_id)[token].get("carried_over"):
                    continue
                elements = self.elements(step_id)[token]
                earlier = next((child for theirs, child in unused if theirs == elements), None)
                if earlier:
                    unused.remove((elements, earlier))
                if earlier and token in started:
                    started[token]._retries(earlier)
                if child := started.get(token, earlier):
                    own.append((elements, child))
            self._children_to_hand_over[step_id] = own + unused

    def at(self, tick):
        """With the plan and the inputs that it had then."""
        if self.planned[-1][0] <= tick:
            return self
        then = copy(self)
        then.plan, then._until = next(plan for since, plan in reversed(self.planned) if since <= tick), tick
        for name in ("init", "upstream", "winning_goals"):
            vars(then).pop(name, None)
        return then

    def versions(self, step_id):
        return [plan.steps[step_id] for _, plan in self.planned if step_id in plan.steps]

    def could_undo(self, step_id):
        """Of a Step that has started. A plan that was replaced before it had begun does not count."""
        began = 0 if self.last_to_start(step_id) else self.first("step_started", step_id).tick
        replaced = [plan for (_, plan), (until, _) in pairwise(self.planned) if until > began]
        return any(
            plan.can_undo(step_id) for plan in (*replaced, self.planned[-1][1]) if step_id in plan.steps
        )

    def add(self, entry):
        step_id = entry.data.get("step_id")
        if entry.type in ("step_started", "step_skipped", "step_failed"):
            self._forget_pruning(step_id)
        self.by_step[step_id].append(entry)
        self._by_type[entry.type, step_id].append(entry)

    def _forget_pruning(self, step_id):
        """A Step that was pruned has not begun, so a replan may have a use for it again."""
        skip = self.first("step_skipped", step_id)
        is_pruned = skip and skip.data["reason"] == "outputs not needed"
        if is_pruned and any(skip < each for each in self.all("flow_replanned")):
            self.by_step[step_id].remove(skip)
            self._by_type["step_skipped", step_id].remove(skip)

    @cached_property
    def carried(self):
        return {id for id, execution in self.state["executions"].items() if execution.get("carried_over")}

    @property
    def was_cancelled(self):
        return self.state.get("code") in ("cancelled", "timed_out")

    def items(self, step_id):
        return self.state["executions"][step_id]["work_items"]

    def elements(self, step_id):
        """Each item's share of the for_each inputs, by token and in order."""
        spread = self.plan.steps[step_id].for_each
        return {
            token: {name: item["inputs"][name] for name in spread if name in item["inputs"]}
            for token, item in self.items(step_id).items()
        }

    def own_tokens(self, step_id):
        """The state lists a Step's own items first, and then any that it took over and had no place for."""
        if not self.first("step_started", step_id):
            return []
        if step_id not in self.carried:
            return list(self.items(step_id))[: len(self.expected_inputs(self.plan.steps[step_id]))]
        earlier = self.last_to_start(step_id)
        theirs = earlier.own_tokens(step_id) if earlier else self.items(step_id)
        return [token for token in self.items(step_id) if token in theirs]

    def last_to_start(self, step_id):
        """Of the Flows that this one retries."""
        earlier = self.retry_of
        while earlier and not earlier.first("step_started", step_id):
            earlier = earlier.retry_of
        return earlier

    def successes(self, step_id):
        """The tokens of the items that succeeded in time, here or in the Flow that they came from."""
        here, failed = set(self.tokens("work_succeeded", step_id)), self.tokens("work_failed", step_id)
        return [
            token
            for token in self.own_tokens(step_id)
            if token in here or (self.items(step_id)[token].get("carried_over") and token not in failed)
        ]

    def results(self, step_id):
        """The successes that met the Step's `require`."""
        return [each for each in self.successes(step_id) if each not in self.tokens("work_unmet", step_id)]

    def failures(self, step_id):
        return self.all("work_failed", step_id) + self.all("work_unmet", step_id)

    def expected_inputs(self, step):
        """Those of each item of a Step that has started."""
        inputs = self.first("step_started", step.id).data["inputs"]
        spread = {name: inputs[name] for name in step.for_each if name in inputs}
        lists = [value if isinstance(value, list) else [value] for value in spread.values()]
        every = (inputs | dict(zip(spread, elements, strict=True)) for elements in product(*lists))
        for feed in (each for each in step.feed_inputs if each.key in spread):
            every = [each | {feed.name: inputs[feed.name][each[feed.key]]} for each in every]
        return [item for item in every if scripts.passes(step.predicate, item)]

    def own_entries(self, step_id):
        return [each for each in self.all("attention_needed", step_id) if "child_flow_id" not in each.data]

    def tryings(self, step_id):
        """Each time in which a compensation was listed and still tried: its token, first and last entry.

        One begins with a `comp_failed` whose item is then given a retry, and lasts until that compensation
        ends or a person speaks.
        """
        for failure in self.all("comp_failed", step_id):
            token = failure.data["token"]
            later = [
                each for each in self.by_step[step_id] if each > failure and each.data.get("token") == token
            ]
            if [each.type for each in later[:2]] == ["attention_needed", "comp_retry_scheduled"]:
                ends = ("comp_succeeded", "comp_failed", "attention_resolved")
                yield token, failure, next(each for each in later if each.type in ends)

    def is_trying(self, step_id, token, entry):
        return any(token == theirs and first < entry <= last for theirs, first, last in self.tryings(step_id))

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
        given = (each for each in self.all("flow_started") + self.all("flow_replanned"))
        return {
            name: values
            for each in given
            if each.tick <= self._until or each.type == "flow_started"
            for name, values in each.data.get("init", {}).items()
        }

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
                direct.update(self.plan.steps[id].after)
                found[id] = direct.union(*map(of, direct))
            return found[id]

        return {id: of(id) for id in self.plan.steps}

    def serves(self, step_id, goals):
        return any(step_id == goal or step_id in self.upstream.get(goal, ()) for goal in goals)

    def live_goals(self, tick=inf):
        """The goal sets from the first that had not failed by then."""
        for place, goals in enumerate(self.plan.goals):
            ended = [goal for goal in goals if self.had_ended(goal, tick)]
            has_else = place + 1 < len(self.plan.goals)
            unmatched = has_else and ended == goals and all(map(self._missed_match, goals))
            if not unmatched and not any(map(self.fails_its_set, ended)):
                return self.plan.goals[place:]
        return []

    @cached_property
    def winning_goals(self):
        return next(iter(self.live_goals()), None)

    def wants(self, step_id, tick):
        """Whether the Step's result could still matter, to this Flow and to those above it."""
        if any(each.tick < tick for each in self.all("flow_failed") + self.all("step_failed", step_id)):
            return False
        live = self.live_goals(tick)
        is_met = live and all(goal not in self.plan.steps or self.had_ended(goal, tick) for goal in live[0])
        return not is_met and any(self.serves(step_id, goals) for goals in live) and self.is_wanted(tick)

    def has_effects(self, step):
        """Nothing has that runs inside a pure Step."""
        run = self
        while run.parent and not run.parent[0].plan.is_pure(run.parent[1]):
            run = run.parent[0]
        return step.has_effects and not run.parent

    def is_wanted(self, tick):
        return not self.parent or self.parent[0].wants(self.parent[1], tick)

    def had_ended(self, step_id, tick):
        return any(end.tick < tick for end in self.ends(step_id))

    def _missed_match(self, goal):
        """No other skip names an input."""
        skip = self.first("step_skipped", goal)
        return skip if skip and skip.data["unsatisfied"] else None

    def fails_its_set(self, goal):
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
        if not self.serves(step_id, self.winning_goals):
            return True
        if not self.parent:
            return False
        parent, outer, token = self.parent
        return parent.must_undo(outer) or token in parent.tokens("work_unmet", outer)

    def all_descendants(self):
        return (each for step_id in self.plan.children for each in self.descendants(step_id))

    def descendants(self, step_id):
        for child in self.children[step_id]:
            yield child
            for inner in child.plan.children:
                yield from child.descendants(inner)


def steps_of(history):
    return ((run, step) for run in history.flows.values() for step in run.plan.steps.values())
