"""Running Triggers: for a webhook's delivery, a row of an outbox or a Flow's event, and again if it failed.

All become a TriggerInput, and take the same path: `_decide` runs the script, and `_carry_out` makes its
effects. An effect's id is fixed by the input, so whatever runs an input again does only what is left to do.
"""

import logging
import re
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple, TypeAlias

from msgspec.structs import replace

from argyll.calls import trace_context
from argyll.core.flows import outcome
from argyll.engine.catalog import CatalogService
from argyll.engine.flows import Flows
from argyll.engine.metrics import Metrics
from argyll.engine.reading import Reading
from argyll.engine.signals import Signals
from argyll.engine.transitions import Transitions
from argyll.model.answers import Attention, Replayed
from argyll.model.audit import acting_as
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.echoes import Echoes, texts_under
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.sensitive import sensitive_among
from argyll.model.definitions.triggers import (
    MOST_FAILURES,
    Cause,
    FailurePage,
    Fired,
    Firing,
    OutboxRow,
    Refused,
    Trigger,
    TriggerError,
    TriggerInput,
    TriggerStatus,
    cause_of,
)
from argyll.model.errors import Invalid, NotFound, Outage, Refusal, TooLarge, Unauthenticated, Unavailable
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.attention import Entry
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import Delivery, TriggerFailed
from argyll.model.flows.state import FlowStatus
from argyll.model.limits import Limits
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject, parse
from argyll.model.waiting.signals import SignalRequest, key_text
from argyll.schemas.answers import view_of
from argyll.schemas.base import write
from argyll.schemas.fields import LimitsInForce
from argyll.schemas.requests import Start
from argyll.schemas.triggers import Effect, read_effects
from argyll.store.changes import DueRow
from argyll.store.interface import Store

log = logging.getLogger(__name__)

Map: TypeAlias = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""The built-in `map`, or that of a pool of threads."""

_IN_A_TURN = 100  # firings
_SCRIPT_SECONDS = 0.5  # in a turn
_TAKEN_FOR_MS = 10_000
_LONGEST_REASON = 300
_TRACE_FIELDS = ("traceparent", "tracestate")
_PLAIN_ID = re.compile(r"[ -~]{1,200}")
_CREDENTIAL = re.compile(
    r"token|secret|passw|signature|hmac|jwt|auth(?!or\b)|credential|session|cookie|(api|access|^).?key", re.I
)
_ENTRY = type(view_of(Attention))(only=Entry.__struct_fields__)


class _Decided(NamedTuple):
    """What a script has asked for, or why it failed."""

    given: TriggerInput
    effects: Effect | list[Effect] | TriggerError
    earlier: dict[str, Fired]  # by effect id, what is known to have been done
    source: str = "the script's result"  # or the row, as an error names it


class Triggers:
    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        flows: Flows,
        signals: Signals,
        reading: Reading,
        transitions: Transitions,
        metrics: Metrics,
        evaluate: Evaluate,
        limits: Limits,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._flows = flows
        self._signals = signals
        self._reading = reading
        self._transitions = transitions
        self._metrics = metrics
        self._evaluate = evaluate
        self._limits = limits

    def statuses(self, triggers: Collection[Trigger]) -> dict[str, TriggerStatus]:
        self._metrics.flush()
        return self._store.triggers.statuses([trigger.id for trigger in triggers])

    # Deliveries

    @contextmanager
    def counting_refusals(self, trigger: Trigger, now: int) -> Iterator[None]:
        """Goes round a whole delivery. Anyone can cause a refusal, so it is counted in memory."""
        try:
            yield
        except (Invalid, Unauthenticated, TooLarge) as refusal:
            self._metrics.refused(trigger.id, Refused(1, now, str(refusal)[:_LONGEST_REASON]))
            raise

    def deliver(
        self, trigger: Trigger, values: JsonObject, delivery_id: str | None, likeness: str | None = None
    ) -> Fired:
        """For a sender that has been checked. Returns once the effects are committed, or the failure is.

        A delivery with no id is a new one, unless a failure of the same `likeness` is kept: then it is that
        one, sent again.
        """
        given = _delivered(trigger, values, delivery_id or str(uuid.uuid4()))
        if likeness:
            failed = self._store.triggers.kept(trigger.id, likeness)
            given = replace(given, id=likeness, effect_id=(failed or given).effect_id)
        given = replace(given, needs_id=bool(trigger.delivery_id_site))
        try:
            given = self._with_picked_id(trigger, given)
            return self._run(trigger, given)
        except TriggerError as error:
            self._keep(trigger, replace(given, values=_without_credentials(trigger, values)), error)
            raise

    def _with_picked_id(self, trigger: Trigger, given: TriggerInput) -> TriggerInput:
        """Under the id that the webhook's `delivery_id` script picks, if any. Raises TriggerError."""
        if not (site := trigger.delivery_id_site):
            return given
        try:
            if (picked := self._evaluate(site, given.values)) is None or picked == "":
                return given
            if not (id := key_text(picked)):
                raise ScriptError("it must return a string, a number or null")
        except ScriptError as error:
            raise self._error("delivery_id", error, given) from None
        return _delivered(trigger, given.values, id)

    # Outboxes

    def deliver_rows(
        self, trigger: Trigger, rows: Sequence[OutboxRow], each: Map = map
    ) -> tuple[list[str], dict[str, str]]:
        """The rows that may be deleted, and why others must stay. The script may have no time for all."""
        staying = {id: "it is over MAX_BODY_BYTES, or null" for id, body in rows if body is None}
        inputs = [self._row_as_input(trigger, id, body) for id, body in rows if body is not None]
        earlier = self._earlier(given for given, _ in inputs)
        lines, deadline = defaultdict(list), time.monotonic() + _SCRIPT_SECONDS
        for given, error in inputs:
            staying[given.id] = "of an error that the worker has logged"
            with _left_for_later(trigger):
                decided = _Decided(given, error, earlier) if error else self._decide(trigger, given, earlier)
                lines[_in_order_with(decided)].append(decided)
            if trigger.script and time.monotonic() > deadline:
                break
        ended = [end for line in each(partial(self._in_order, trigger), lines.values()) for end in line]
        if done := [given.id for given, error in ended if not error]:
            self._store.triggers.record_success(trigger.id, done)
        for given, error in ended:
            if error:
                staying[given.id] = f"it fails: {self._keep(trigger, given, error)}"
                done += [given.id] if self._store.triggers.kept(trigger.id, given.id) else []
        return done, {id: why for id, why in staying.items() if id not in done}

    def _row_as_input(self, trigger: Trigger, id: str, body: str) -> tuple[TriggerInput, TriggerError | None]:
        """A body that is not JSON fails. A script that is to mend or drop it in a replay sees its text."""
        try:
            value, error = parse(body, self._limits.json_depth), None
        except Invalid as mistake:
            value, error = body, TriggerError(f"the row's body is {mistake}")
        carried = {
            name: str(value.pop(name)) for name in _TRACE_FIELDS if isinstance(value, dict) and name in value
        }
        given = _delivered(trigger, {"body": value}, id)
        return replace(given, lasts=True, trace=trace_context.from_headers(carried)), error

    def _in_order(
        self, trigger: Trigger, line: list[_Decided]
    ) -> list[tuple[TriggerInput, TriggerError | None]]:
        ended: list[tuple[TriggerInput, TriggerError | None]] = []
        for decided in line:
            with _left_for_later(trigger):
                try:
                    self._carry_out(trigger, decided)
                    ended.append((decided.given, None))
                except TriggerError as error:
                    ended.append((decided.given, error))
        return ended

    # Firings

    def fire_due(self) -> bool:
        """Gives a turn to each Trigger that owes firings. False if none did."""
        turns = [self.take_turn(id) for id in self._store.triggers.owing()]
        return any(turns)

    def take_turn(self, trigger_id: str, each: Map = map) -> bool:
        """Any number of workers may call this at once. False if the Trigger had nothing to fire for."""
        store = self._store
        if firings := store.triggers.take(trigger_id, _IN_A_TURN, store.now() + _TAKEN_FOR_MS):
            self.fire(firings, self._catalog.current().triggers.get(trigger_id), each)
        return bool(firings)

    def fire(self, firings: Sequence[Firing], trigger: Trigger | None, each: Map = map) -> None:
        """They must be of one Trigger. Those for which its script has no time in this turn are put back.

        Scripts run on the calling thread, so that one which runs away takes no more than that.
        """
        store = self._store.triggers
        if not (trigger and trigger.events):
            store.finish(firings)
            return
        inputs = dict(filter(None, each(partial(self._input_of, trigger), firings)))
        owed = [(firing, given) for firing, given in inputs.items() if given]
        earlier = self._earlier(given for _, given in owed)
        decided, deadline = [], time.monotonic() + _SCRIPT_SECONDS
        while owed and time.monotonic() < deadline:
            firing, given = owed.pop(0)
            with _left_for_later(trigger):
                decided.append((firing, self._decide(trigger, given, earlier)))
        if owed:
            store.put_back([firing for firing, _ in owed])
        if done := dict(filter(None, each(lambda both: self._fire_one(trigger, *both), decided))):
            store.record_success(trigger.id, list(done.values()))
        # Only now, so that a crash leads to a repeat and not to a loss.
        store.finish([*done, *(firing for firing, given in inputs.items() if not given)])

    def _input_of(self, trigger: Trigger, firing: Firing) -> tuple[Firing, TriggerInput | None] | None:
        """The firing has no input if its Flow has been deleted. None if that can't be read now."""
        with _left_for_later(trigger):
            try:
                flow = self._reading.flow(firing.flow_id)
            except NotFound:
                return firing, None
            events = self._reading.events(Aggregate("flow", firing.flow_id), firing.sequence, 1)
            if not (events and (cause := cause_of((event := events[0]).type, event.data))):
                return firing, None
            head, entries = flow.head, list[object](self._reading.entries(flow))
            if cause is Cause.ATTENTION_NEEDED:  # the event's own, even if it has been resolved since
                entries = [event.data | {"flow_id": event.data.get("child_flow_id", head.id)}]
            values = {
                "type": str(cause),
                "flow_id": head.id,
                "goals": list(flow.graph.plan.all_goals),
                "tags": list(head.all_tags),
                "result": outcome.result(flow) if head.status is FlowStatus.COMPLETED else None,
                "error": head.error,
                "code": head.code and head.code.value,
                "attention": [write(_ENTRY, entry) for entry in entries],
            }
            # With the time, since a Flow's id can be used again once that Flow is deleted.
            place = (head.id, event.sequence, event.at)
            chain = (*head.start.chain, trigger.id)
            return firing, TriggerInput("/".join(map(str, place)), trigger.effect_id(*place), values, chain)
        return None

    def _fire_one(self, trigger: Trigger, firing: Firing, decided: _Decided) -> tuple[Firing, str] | None:
        """The firing and its input's id, if it has had its effects."""
        with _left_for_later(trigger):
            try:
                self._carry_out(trigger, decided)
            except TriggerError as error:
                self._finish_as_failed(firing, self._keep(trigger, decided.given, error, firing))
            else:
                return firing, decided.given.id
        return None

    def _finish_as_failed(self, firing: Firing, error: str) -> None:
        """The Flow is told by a letter, which the sweep delivers if this process dies first."""
        flow, letter = flow_key(firing.flow_id), TriggerFailed(firing.trigger_id, error)
        key = DueKey(DueKind.LETTER, f"trigger_failed/{firing.trigger_id}/{firing.sequence}")
        report = DueRow(flow, key, DueTime(self._store.now(), needs_worker=False), letter)
        if self._store.triggers.finish_with(firing, report):
            self._transitions.apply(flow, Delivery(key, letter))

    # Failures

    def failures(self, trigger_id: str, limit: int = 100, cursor: int = 0) -> FailurePage:
        self._catalog.current().get(Kind.TRIGGER, trigger_id)
        found = self._store.triggers.failures(trigger_id, cursor, limit + 1)
        next_cursor = found[limit - 1][0] if len(found) > limit else None
        return FailurePage([failure for _, failure in found[:limit]], next_cursor)

    def replay(self, trigger_id: str, ids: Sequence[str] | None = None) -> Replayed:
        """Oldest first, or in the order given. An id that is not kept, or no longer, counts as neither."""
        store, trigger = self._store.triggers, self._catalog.current().get(Kind.TRIGGER, trigger_id)
        assert isinstance(trigger, Trigger)
        if ids is None:
            ids = [failure.id for _, failure in store.failures(trigger_id, 0, 2 * MOST_FAILURES)]
        replayed = failed = 0
        for id in dict.fromkeys(ids):
            # Postgres takes no NUL and no lone surrogate, and no failure's id has either.
            if given := id.isprintable() and store.kept(trigger_id, id):
                try:
                    self._run(trigger, self._for_replay(trigger, given))
                    replayed += 1
                except TriggerError as error:
                    store.record_failure(trigger_id, id, str(error))
                    failed += 1
        return Replayed(replayed, failed)

    def _for_replay(self, trigger: Trigger, given: TriggerInput) -> TriggerInput:
        """If it was `delivery_id` that failed, the sender's tries were kept apart, but are one delivery."""
        if not given.needs_id:
            return given
        return replace(given, effect_id=self._with_picked_id(trigger, given).effect_id)

    def _keep(
        self, trigger: Trigger, given: TriggerInput, error: TriggerError, firing: Firing | None = None
    ) -> str:
        """Returns the error as it was recorded."""
        log.warning("trigger %s failed; its last_error says why", trigger.id)
        store, text = self._store.triggers, str(error)
        is_kept = store.keep(trigger.id, given, text, MOST_FAILURES, firing)
        if not is_kept and store.statuses([trigger.id])[trigger.id].failures >= MOST_FAILURES:
            text += f" (not kept for a replay, because {MOST_FAILURES:,} failures are)"
        store.record_failure(trigger.id, given.id, text)
        return text

    # The path that all take

    def _run(self, trigger: Trigger, given: TriggerInput) -> Fired:
        fired = self._carry_out(trigger, self._decide(trigger, given, self._earlier([given])))
        self._store.triggers.record_success(trigger.id, [given.id])
        return fired

    def _earlier(self, inputs: Iterable[TriggerInput]) -> dict[str, Fired]:
        ids = [id for given in inputs for id in (given.effect_id, given.id_in_list(0))]
        return self._store.triggers.effects(ids)

    def _decide(self, trigger: Trigger, given: TriggerInput, earlier: dict[str, Fired]) -> _Decided:
        """A repeat may differ from the first time, and so may the script. Then the first counts."""
        if given.effect_id in earlier:
            return _Decided(given, None, earlier)
        site = trigger.site
        source = "the script's result" if site else "the row"
        try:
            result = self._evaluate(site, given.values) if site else given.values.get("body")
            with LimitsInForce(self._limits):
                return _Decided(given, read_effects(result), earlier, source)
        except ScriptError as error:
            return _Decided(given, self._error("script", error, given), earlier)
        except Invalid as error:
            return _Decided(given, self._error(f"{source} was refused", error, given), earlier)

    def _carry_out(self, trigger: Trigger, decided: _Decided) -> Fired:
        """Raises TriggerError. A list stops at its first effect that is refused."""
        given, effects, earlier, source = decided
        if isinstance(effects, TriggerError):
            raise effects
        if not isinstance(effects, list):
            first = earlier.get(given.effect_id) or earlier.get(given.id_in_list(0))
            return first or self._make(trigger, effects, given.effect_id, given, source)
        ids = [given.id_in_list(place) for place in range(len(effects))]
        earlier = self._store.triggers.effects(ids)
        owner = source.removesuffix("'s result")
        made = [
            earlier.get(id) or self._make(trigger, effect, id, given, f"{owner}'s effect [{place}]")
            for place, (id, effect) in enumerate(zip(ids, effects, strict=True))
        ]
        return Fired(effects=made)

    def _make(self, trigger: Trigger, effect: Effect, id: str, given: TriggerInput, named: str) -> Fired:
        try:
            if effect is None:
                return Fired()
            with acting_as(f"trigger/{trigger.id}"):
                if isinstance(effect, SignalRequest):
                    return Fired(signal_id=self._signals.send(replace(effect, id=effect.id or id)))
                request = replace(effect.request, chain=given.chain)
                return Fired(flow_id=self._flows.start(effect.flow_id or id, request, given.trace))
        except Unavailable:
            raise
        except Refusal as refusal:
            with suppress(KeyError):  # unless a repeat ran at the same time, and was quicker
                return self._store.triggers.effects([id])[id]
            raise self._error(f"{named} was refused", refusal, given) from None

    def _error(self, what: str, error: Exception, given: TriggerInput) -> TriggerError:
        """A delivery belongs to no Flow yet, so its fields count as sensitive by their names."""
        names = sensitive_among(self._catalog.cached().steps.values()).names
        return TriggerError(f"{what}: {Echoes(texts_under(names, given.values)).masked(str(error))}")


def _in_order_with(decided: _Decided) -> object:
    """Equal for rows that must take effect in their order: signals for one key, or starts that may queue."""
    effect = decided.effects
    if isinstance(effect, SignalRequest):
        return effect.address
    is_free = isinstance(effect, Start) and not effect.request.exclusive
    return decided.given.id if is_free else None


def _delivered(trigger: Trigger, values: JsonObject, delivery_id: str) -> TriggerInput:
    id = delivery_id if _PLAIN_ID.fullmatch(delivery_id) else digest(delivery_id)
    return TriggerInput(id, trigger.effect_id(delivery_id), values)


@contextmanager
def _left_for_later(trigger: Trigger) -> Iterator[None]:
    """One firing that raises must not stop the others. It stays owed, and falls due again."""
    try:
        yield
    except Outage:
        raise
    except Exception:
        log.exception("trigger %s could not fire, and will be tried again", trigger.id)


def _without_credentials(trigger: Trigger, values: JsonObject) -> JsonObject:
    """A header or query field that is named like a credential is kept only if the script names it."""
    text = "".join(site.script.text for site in (trigger.site, trigger.delivery_id_site) if site)
    return values | {
        part: {
            name: value
            for name, value in values[part].items()
            if name in text or not _CREDENTIAL.search(name)
        }
        for part in ("headers", "query")
        if part in values
    }
