"""A Flow's head and records, behind names that the rules can read."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from hmac import compare_digest
from typing import Any, Protocol, TypeVar

from argyll.core.state.graph import Graph
from argyll.model.definitions.echoes import Copies
from argyll.model.definitions.sensitive import NOTHING_FOUND, SECRET_MASK, Found, Sensitive, sensitive_among
from argyll.model.definitions.steps import Attribute, Handling, Step
from argyll.model.flows.attention import Unfolded
from argyll.model.flows.leases import Lease
from argyll.model.flows.state import CarryOver, Head, Item, ItemQueue, KeyState, StepState, StepStatus, Supply
from argyll.model.values.digests import digest
from argyll.model.values.json import MISSING, Json, JsonObject, dumps

T = TypeVar("T")

FEEDS = "feeds"
EXCLUSIVE = "exclusive"
FINGERPRINT = "fingerprint"
UNFOLDED = "unfolded"
FOUND = "found"

_MOST_READ_AHEAD = 64


@lru_cache(1024)
def init_record(name: str) -> str:
    return f"init/{dumps(name)}"


@lru_cache(1024)
def _supply_record(name: str) -> str:
    return f"supply/{dumps(name)}"


def carry_over_record(step_id: str) -> str:
    return f"legacy/{step_id}"  # a stored name


def pass_key(place: int) -> str:
    """What a retry finds an earlier pass by. The first has the key of a plain sub-flow's child."""
    return digest({"pass": place} if place else {})


def item_record(token: str) -> str:
    return f"item/{token}"


class Records(Protocol):
    """The stored records, as they were when the head was loaded. Both methods may raise Stale."""

    def read(self, name: str, kind: type[T]) -> T | None: ...

    def prefetch(self, names: Iterable[str]) -> None: ...


class Flow:
    """Steps, items and carry-overs are changed in place. All else is replaced, through a `set_` method."""

    def __init__(
        self, head: Head, graph: Graph, records: Records, new: dict[str, object] | None = None
    ) -> None:
        self.head = head
        self.graph = graph
        self._records = records
        self._known: dict[str, Any] = dict(new or {})
        self._touched = dict(self._known)
        self._read_ahead: dict[str, range] = {}  # by Step: the places that were last read
        self._sensitive: Sensitive | None = None
        self.copies: Copies | None = None  # kept for `masking.copies_in`, until the Flow gains a value

    def take_touched(self) -> dict[str, object]:
        """The records that may have changed since this was last asked."""
        touched, self._touched = self._touched, {}
        return touched

    def touched(self) -> list[object]:
        return list(self._touched.values())

    def forget_records(self) -> None:
        """Frees their memory. Those that have been taken are read again when they are asked for."""
        self._known = dict(self._touched)

    def switch_to(self, graph: Graph) -> None:
        self.graph, self.head.plan, self._sensitive, self.copies = graph, graph.plan.hash, None, None

    def touch_values(self) -> None:
        """Has every record that holds users' values stored again."""
        named: dict[str, type] = {init_record(name): list for name in self.init_names}
        named |= {f"{kind}/{id}": dict for id in self.graph.steps for kind in ("inputs", "each", "outputs")}
        self._records.prefetch(named)
        for name, kind in named.items():
            if record := self._get(name, kind):
                self._put(name, record)
        for step_id in self.graph.steps:
            self.all_items(step_id)

    def secret(self, purpose: str) -> str:
        """Unguessable without the Flow's seed, yet the same whenever a transition is decided again."""
        return blake2b(purpose.encode(), key=self.head.seed.encode(), digest_size=16).hexdigest()

    def signature(self, token: str) -> str:
        """For an item's callbacks. It is made from the Flow's own secret, so it outlives any API token."""
        return self.secret(f"callback/{token}")

    def proof(self, lease: Lease) -> str:
        return self.secret(f"lease/{lease.terms}")

    def has_signed(self, token: str, given: str | None) -> bool:
        return bool(given and (given + token).isascii() and compare_digest(given, self.signature(token)))

    def fingerprint(self) -> str:
        """That of a request with sensitive values is a record, so that it is stored encrypted."""
        return self.head.start.fingerprint or self._get(FINGERPRINT, str) or ""

    def exclusive_keys(self) -> tuple[str, ...]:
        return tuple(self._get(EXCLUSIVE, list) or ()) if self.head.keys is not KeyState.NONE else ()

    # Sensitive values

    @property
    def found(self) -> Found:
        return (self.head.found and self._get(FOUND, Found)) or NOTHING_FOUND

    def set_found(self, found: Found) -> None:
        self.head.found, self._sensitive, self.copies = True, None, None
        self._put(FOUND, found)

    @property
    def sensitive(self) -> Sensitive:
        """The plan's names, those that have become sensitive since, and any that they are renamed to."""
        if not self.head.found:
            return self.graph.plan.sensitive
        if self._sensitive is None:
            known = self.graph.plan.sensitive | self.found.sensitive
            self._sensitive = sensitive_among(self.graph.steps.values(), known)
        return self._sensitive

    @property
    def is_sensitive(self) -> bool:
        return self.graph.plan.is_sensitive or (self.head.found and bool(self.sensitive))

    def is_damaged(self, value: Json) -> bool:
        """Whether a mask has taken the place of a secret in it."""
        return self.head.found and self.found.damaged and value is not MISSING and SECRET_MASK in dumps(value)

    # Steps

    def step(self, step_id: str) -> StepState:
        name = f"step/{step_id}"
        state: StepState = self._touched.get(name) or self._put(
            name, self._get(name, StepState) or StepState()
        )
        return state

    def steps(self) -> dict[str, StepState]:
        self._records.prefetch(f"step/{step_id}" for step_id in self.graph.steps)
        return {step_id: self.step(step_id) for step_id in self.graph.steps}

    def order_of_end(self, step_id: str) -> int:
        end = self.step(step_id).end
        return end.order if end else 0

    def shared_inputs(self, step_id: str) -> JsonObject:
        """The mapped inputs that all of the Step's items have in common."""
        return self._get(f"inputs/{step_id}", dict) or {}

    def spread_inputs(self, step_id: str) -> JsonObject:
        """The mapped for_each inputs, whole, and the Feed values that their elements are the keys of."""
        return self._get(f"each/{step_id}", dict) or {} if self.graph.steps[step_id].for_each else {}

    def inputs(self, step_id: str) -> JsonObject:
        return self.shared_inputs(step_id) | self.spread_inputs(step_id)

    def prefetch_inputs(self, step_ids: Iterable[str]) -> None:
        self._records.prefetch(f"{kind}/{step_id}" for step_id in step_ids for kind in ("inputs", "each"))

    def set_inputs(self, step_id: str, inputs: JsonObject) -> None:
        step, self.copies = self.graph.steps[step_id], None
        for_each = (*step.for_each, *step.item_feeds)
        self._put(
            f"inputs/{step_id}", {name: value for name, value in inputs.items() if name not in for_each}
        )
        if for_each:
            self._put(f"each/{step_id}", {name: inputs[name] for name in for_each if name in inputs})

    def outputs(self, step_id: str) -> JsonObject:
        return self._get(f"outputs/{step_id}", dict) or {}

    def prefetch_outputs(self, step_ids: Iterable[str]) -> None:
        self._records.prefetch(f"outputs/{step_id}" for step_id in step_ids)

    def set_outputs(self, step_id: str, outputs: JsonObject) -> None:
        self.copies = None
        self._put(f"outputs/{step_id}", outputs)

    def carry_over(self, step_id: str) -> CarryOver | None:
        name = carry_over_record(step_id)
        found = self._get(name, CarryOver) if self.head.retry_of else None
        return found and self._put(name, found)

    def add_records(self, records: dict[str, object]) -> None:
        for name, record in records.items():
            self._put(name, record)

    # Work Items

    def new_token(self, step_id: str, place: int) -> str:
        return self.secret(f"token/{step_id}/{place}")

    def find_item(self, token: str) -> Item | None:
        name = item_record(token)
        item = self._get(name, Item) if token.isascii() and token.isalnum() else None
        return item and self._put(name, item)

    def item(self, token: str) -> Item:
        item = self.find_item(token)
        assert item, f"no Work Item has the token {token}"
        return item

    def item_at(self, step_id: str, place: int) -> Item:
        return self.item(self._token(step_id, place))

    def items(self, step_id: str, places: slice = slice(None)) -> list[Item]:
        tokens = [self._token(step_id, place) for place in range(self.step(step_id).items)[places]]
        self.prefetch_items(tokens)
        return [self.item(token) for token in tokens]

    def leftovers(self, step_id: str) -> list[Item]:
        """The items that came from an earlier Flow, and that have no place among the Step's own."""
        tokens = (self.carry_over(step_id) or CarryOver()).leftovers
        self.prefetch_items(tokens)
        return [self.item(token) for token in tokens]

    def is_leftover(self, item: Item) -> bool:
        return item.place >= self.step(item.step).items or self._token(item.step, item.place) != item.token

    def all_items(self, step_id: str) -> list[Item]:
        return self.items(step_id) + self.leftovers(step_id)

    def prefetch_items(self, tokens: Iterable[str]) -> None:
        self._records.prefetch(map(item_record, tokens))

    def read_ahead(self, step_id: str, place: int, end: int) -> None:
        """For items that are taken in order. Each read is longer than the last: a callback needs only one."""
        if place not in (last := self._read_ahead.get(step_id, range(0))):
            count = min(8 * len(last), _MOST_READ_AHEAD) or 1
            places = self._read_ahead[step_id] = range(place, min(place + count, end))
            self.prefetch_items(self._token(step_id, each) for each in places)

    def add_item(self, item: Item) -> None:
        self._put(item_record(item.token), item)
        if item.token != self.new_token(item.step, item.place):
            kept = self._put(f"tokens/{item.step}", self.kept_tokens(item.step))
            kept[str(item.place)] = item.token

    def kept_tokens(self, step_id: str) -> dict[str, str]:
        """Those that the Step's items kept from an earlier Flow, by place."""
        return (self.head.retry_of and self._get(f"tokens/{step_id}", dict)) or {}

    def _token(self, step_id: str, place: int) -> str:
        return self.kept_tokens(step_id).get(str(place)) or self.new_token(step_id, place)

    def queued(self, step_id: str, queue: ItemQueue, number: int) -> Item:
        return self.item(self._get(self._queue_record(step_id, queue, number), str) or "")

    def set_queued(self, item: Item, queue: ItemQueue, number: int) -> None:
        """Each place in a queue is a record, so that a long queue makes no transition larger."""
        self._put(self._queue_record(item.step, queue, number), item.token)

    def _queue_record(self, step_id: str, queue: ItemQueue, number: int) -> str:
        return f"line/{step_id}/{'undo' if queue is self.step(step_id).undo else 'work'}/{number}"

    def definition(self, item: Item) -> Step:
        if item.attempt and item.attempt.definition:
            return item.attempt.definition
        if not item.compensation:
            return self.graph.steps[item.step]
        called = self.called_by(item)
        return item.compensation.definition or (
            called if called.handling is Handling.COMPENSATED else self.graph.steps[item.step]
        )

    def called_by(self, item: Item) -> Step:
        """A definition that reaches the provider which has the item's work."""
        return item.earlier.definition or self.graph.steps[item.step]

    def item_inputs(self, item: Item) -> JsonObject:
        return self.shared_inputs(item.step) | item.elements | item.feed_values

    def inputs_of_work(self, item: Item) -> JsonObject:
        """Those with which the item's work was done, if it was."""
        return self.item_inputs(item) if item.earlier.inputs is None else item.earlier.inputs

    def child_id(self, item: Item) -> str:
        return f"{self.head.id}:{item.step}:{item.token}"

    # Attributes

    def init(self, name: str) -> list[Json] | None:
        return self._get(init_record(name), list) if name in self.init_names else None

    @property
    def init_names(self) -> dict[str, int]:
        """How many values each name in `init` has."""
        return self._get("init", dict) or {}

    def supply(self, name: str) -> Supply:
        return self._get(_supply_record(name), Supply) or Supply()

    def set_supply(self, name: str, supply: Supply) -> None:
        self._put(_supply_record(name), supply)

    def supply_for(self, attribute: Attribute) -> Supply:
        """As far as it counts for an input, which may name its providers."""
        supply = self.supply(attribute.name)
        if not attribute.providers:
            return supply
        ended = sum(self.step(each).end is not None for each in self.graph.providers(attribute))
        return Supply(tuple(each for each in supply.steps if each in attribute.providers), ended)

    def candidate(self, name: str, supply: Supply, place: int) -> Json:
        init = self.init(name)
        return self.outputs(supply.steps[place])[name] if init is None else init[place]

    def feeds(self) -> JsonObject:
        return self._get(FEEDS, dict) or {}

    def set_feeds(self, values: JsonObject) -> None:
        self._put(FEEDS, values)

    def unfolded(self) -> Unfolded:
        return (self._get(UNFOLDED, Unfolded) if self.graph.folds_into else None) or Unfolded()

    def set_unfolded(self, record: Unfolded) -> None:
        self._put(UNFOLDED, record)

    # Goal sets

    @property
    def live_sets(self) -> int:
        """The bits of the current goal set, and of those that may yet take over."""
        return 1 << self.head.goal_set if self.head.goals_met else -1 << self.head.goal_set

    def wanted_by(self, step_id: str) -> int:
        gathering = self.step(step_id).gathering
        return self.graph.serves[step_id] & ~(gathering.unwanted if gathering else 0) & self.live_sets

    def is_awake(self, step_id: str) -> bool:
        """Pending, and wanted by the current goal set. None is while that set waits to take over."""
        pending = self.step(step_id).status is StepStatus.PENDING and not self.head.fallback
        return pending and bool(self.wanted_by(step_id) >> self.head.goal_set & 1)

    def _get(self, name: str, kind: type[T]) -> T | None:
        if name not in self._known:
            self._known[name] = self._records.read(name, kind)
        record: T | None = self._known[name]
        return record

    def _put(self, name: str, record: T) -> T:
        self._known[name] = self._touched[name] = record
        return record


def init_records(init: dict[str, list[Json]]) -> dict[str, object]:
    counts = {name: len(values) for name, values in init.items()}
    return {"init": counts, **{init_record(name): values for name, values in init.items()}}
