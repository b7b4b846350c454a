"""Firing Triggers, for a webhook's delivery and for the events of Flows."""

import logging
from collections.abc import Collection
from contextlib import suppress

from msgspec.structs import replace

from argyll.engine.catalog import CatalogService
from argyll.engine.flows import Flows
from argyll.engine.reading import Reading
from argyll.engine.signals import Signals
from argyll.engine.transitions import Transitions
from argyll.model.answers import Attention
from argyll.model.definitions.echoes import Echoes, texts_under
from argyll.model.definitions.scripts import Evaluate, ScriptError
from argyll.model.definitions.sensitive import sensitive_among
from argyll.model.definitions.triggers import Cause, Fired, Firing, Trigger, TriggerError, cause_of
from argyll.model.errors import NotFound, Outage, Refusal, Unavailable
from argyll.model.events import Aggregate, RecordedEvent, flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import Delivery, TriggerFailed
from argyll.model.limits import Limits
from argyll.model.values.json import JsonObject
from argyll.model.waiting.signals import SignalRequest
from argyll.schemas.answers import view_of
from argyll.schemas.base import read, write
from argyll.schemas.fields import LimitsInForce
from argyll.schemas.requests import Start
from argyll.schemas.triggers import EffectSchema
from argyll.store.changes import DueRow
from argyll.store.interface import Store

log = logging.getLogger(__name__)

_AT_A_TIME = 20
_TAKEN_FOR_MS = 10_000
_EFFECT, _ENTRY = EffectSchema(), view_of(Attention)


class Triggers:
    """An effect gets an id from what caused it, so that firing again after a crash does nothing more."""

    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        flows: Flows,
        signals: Signals,
        reading: Reading,
        transitions: Transitions,
        evaluate: Evaluate,
        limits: Limits,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._flows = flows
        self._signals = signals
        self._reading = reading
        self._transitions = transitions
        self._evaluate = evaluate
        self._limits = limits

    def errors(self, triggers: Collection[Trigger]) -> dict[str, str]:
        """By id, for those whose last delivery or firing failed."""
        return self._store.triggers.errors([trigger.id for trigger in triggers])

    def deliver(self, trigger: Trigger, values: JsonObject, delivery_id: str | None) -> Fired:
        """For a webhook whose sender has been checked. Returns once the effect is committed."""
        try:
            return self._act(trigger, values, trigger.effect_id(delivery_id) if delivery_id else None)
        except TriggerError as error:
            self._record_failure(trigger, error)
            raise

    def fire_due(self) -> bool:
        """Any number of workers may call this at once. Returns whether it is worth calling again now."""
        if not (firings := self._store.triggers.take(_AT_A_TIME, self._store.now() + _TAKEN_FOR_MS)):
            return False
        triggers = self._catalog.current().triggers
        for firing in firings:
            try:
                self.fire(firing, triggers.get(firing.trigger_id))
            except Outage:
                raise
            except Exception:
                log.exception("trigger %s could not fire, and will be tried again", firing.trigger_id)
        return True

    def fire(self, firing: Firing, trigger: Trigger | None) -> None:
        """The firing is finished only after its effect, so that a crash between the two loses nothing."""
        try:
            with suppress(NotFound):  # the Flow has been deleted
                if trigger and trigger.events and (event := self._event(firing)):
                    # With the time, since a Flow's id can be used again once that Flow is deleted.
                    effect_id = trigger.effect_id(firing.flow_id, event.sequence, event.at)
                    self._act(trigger, self._values_of(event), effect_id)
        except TriggerError as error:
            assert trigger
            self._record_failure(trigger, error)
            self._finish_as_failed(firing, str(error))
        else:
            self._store.triggers.finish(firing)

    def _event(self, firing: Firing) -> RecordedEvent | None:
        found = self._reading.events(Aggregate("flow", firing.flow_id), firing.sequence, 1)
        return next((event for event in found if cause_of(event.type, event.data)), None)

    def _values_of(self, event: RecordedEvent) -> JsonObject:
        flow, _ = self._reading.state(event.aggregate.id)
        cause = cause_of(event.type, event.data)
        entries: list[object] = list(flow.attention or ())
        if cause is Cause.ATTENTION_NEEDED:  # the event's own, even if it has been resolved since
            entries = [event.data | {"flow_id": event.data.get("child_flow_id", flow.id)}]
        return {
            "type": str(cause),
            "flow_id": flow.id,
            "goals": list(flow.plan.all_goals),
            "tags": list(flow.tags),
            "result": flow.result,
            "error": flow.error,
            "code": flow.code and flow.code.value,
            "attention": [write(_ENTRY, entry) for entry in entries],
        }

    def _act(self, trigger: Trigger, values: JsonObject, effect_id: str | None) -> Fired:
        """Raises TriggerError. A repeat may differ from the first time, and then the first counts."""
        if earlier := self._earlier(effect_id):
            return earlier
        try:
            fired = self._carry_out(trigger, self._effect(trigger, values), effect_id)
        except Unavailable:
            raise
        except ScriptError as error:
            raise TriggerError(f"script: {self._masked(error, values)}") from None
        except Refusal as refusal:
            if earlier := self._earlier(effect_id):  # a repeat ran at the same time, and was quicker
                return earlier
            raise TriggerError(f"the script's result was refused: {self._masked(refusal, values)}") from None
        self._store.triggers.forget_error(trigger.id)
        return fired

    def _masked(self, error: Exception, values: JsonObject) -> str:
        """A delivery belongs to no Flow yet, so its fields count as sensitive by their names."""
        names = sensitive_among(self._catalog.cached().steps.values()).names
        return Echoes(texts_under(names, values)).masked(str(error))

    def _earlier(self, effect_id: str | None) -> Fired | None:
        if effect_id and self._store.status(flow_key(effect_id)):
            return Fired(flow_id=effect_id)
        if effect_id and self._store.signals.find(effect_id):
            return Fired(signal_id=effect_id)
        return None

    def _effect(self, trigger: Trigger, values: JsonObject) -> Start | SignalRequest | None:
        if (result := self._evaluate(trigger.site, values)) is None:
            return None
        with LimitsInForce(self._limits):
            effect: Start | SignalRequest = read(_EFFECT, result, "it")
        return effect

    def _carry_out(
        self, trigger: Trigger, effect: Start | SignalRequest | None, effect_id: str | None
    ) -> Fired:
        if effect is None:
            return Fired()
        if isinstance(effect, SignalRequest):
            return Fired(signal_id=self._signals.send(replace(effect, id=effect.id or effect_id)))
        request = replace(effect.request, triggered_by=trigger.id if trigger.events else None)
        return Fired(flow_id=self._flows.start(effect.flow_id or effect_id, request))

    def _record_failure(self, trigger: Trigger, error: TriggerError) -> None:
        log.warning("trigger %s failed; its last_error says why", trigger.id)
        self._store.triggers.record_failure(trigger.id, str(error))

    def _finish_as_failed(self, firing: Firing, error: str) -> None:
        """The Flow is told by a letter, which the sweep delivers if this process dies first."""
        flow, letter = flow_key(firing.flow_id), TriggerFailed(firing.trigger_id, error)
        key = DueKey(DueKind.LETTER, f"trigger_failed/{firing.trigger_id}/{firing.sequence}")
        report = DueRow(flow, key, DueTime(self._store.now(), needs_worker=False), letter)
        if self._store.triggers.finish(firing, report):
            self._transitions.apply(flow, Delivery(key, letter))
