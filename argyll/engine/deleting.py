"""Erasing a Flow, and deleting what has expired: memos, signals, failures, dead nodes, old Flows and events.

Both go by the one rule in `core/retry/deleting.py`.
"""

import logging
import time
from contextlib import suppress
from functools import partial

from argyll.core.retry import deleting
from argyll.core.state.flow import Flow
from argyll.engine.catalog import CatalogService
from argyll.engine.reading import Reading
from argyll.engine.transitions import NoSuchFlow, Transitions
from argyll.engine.triggers import Triggers
from argyll.model.audit import NO_ACT, acting
from argyll.model.definitions.triggers import FAILURES_KEPT_MS
from argyll.model.errors import Conflict, NotFound, Outage
from argyll.model.events import flow_key
from argyll.model.flows.deleting import Family
from argyll.model.waiting.signals import LATE_FOR
from argyll.store.interface import Store
from argyll.store.interface.operations import SIGNALS_EXPIRED

_MOST_TRIES = 20  # a letter may lead to another

log = logging.getLogger(__name__)

_TURN_SECONDS = 1.5
_DEAD_NODE_MS = 600_000
_SUM_UP_MS = 30_000
_DAY_MS = 86_400_000


class Erasing:
    """It needs no encryption key, so a Flow whose key is lost can be erased too."""

    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        reading: Reading,
        transitions: Transitions,
        triggers: Triggers,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._reading = reading
        self._transitions = transitions
        self._triggers = triggers

    def erase(self, flow_id: str) -> None:
        for _ in range(_MOST_TRIES):
            if not (family := self._store.deleting.family(flow_key(flow_id))):
                if (head := self._reading.flow(flow_id).head).parent:
                    raise Conflict(f"flow {flow_id!r} is a child: erase its root, {head.root_id!r}")
                continue  # it has been started just now
            try:
                deleting.check_may_go(family, self.peek)
            except deleting.StillOwed:
                with acting(NO_ACT):  # this is no erasing yet
                    self._finish_what_is_owed(family)
                continue
            if self._store.deleting.erase(
                family, deleting.plan_erasure(self._reading.flow(flow_id), self.peek)
            ):
                return
        raise Conflict(f"flow {flow_id!r} keeps changing; try again")

    def _finish_what_is_owed(self, family: Family) -> None:
        for member in family.members:
            for key in member.due:
                if letter := self._transitions.message_for(member.key, key):
                    with suppress(NoSuchFlow):
                        self._transitions.apply(member.key, letter)
        for firing in family.root.firings:
            self._triggers.fire([firing], self._catalog.current().triggers.get(firing.trigger_id))

    def peek(self, flow_id: str) -> Flow | None:
        try:
            return self._reading.flow(flow_id)
        except NotFound:
            return None


class Retention:
    def __init__(self, store: Store, peek: deleting.Peek) -> None:
        self._store = store
        self._peek = peek
        self._summed_at = 0

    def expire(self, keep_ms: int | None) -> bool:
        """None keeps every Flow. Workers may call this at once. Returns whether it left some."""
        store, now = self._store, self._store.now()
        store.nodes.remove_silent(now - _DEAD_NODE_MS)
        if now - self._summed_at > _SUM_UP_MS:
            self._summed_at = now
            store.finding.sum_up_plans(now)
        batches = [
            partial(store.deleting.delete_memos, now),
            partial(store.triggers.delete_failures, now - FAILURES_KEPT_MS),
            partial(self._expire_signals, now),
            partial(store.signals.forget_failed_waits, now - LATE_FOR),
            # An expired signal can be looked up for a while, so that its sender can learn what became of it.
            partial(store.signals.delete_ended, now - min(keep_ms or _DAY_MS, _DAY_MS)),
        ]
        if keep_ms is not None:
            batches.append(partial(self.delete_families, now - keep_ms))
            batches.append(partial(store.deleting.delete_events, now - keep_ms))
            batches.append(partial(store.batches.delete_ended, now - keep_ms))
        deadline = time.monotonic() + _TURN_SECONDS
        while batches and time.monotonic() < deadline:
            batches = [batch for batch in batches if batch()]
        return bool(batches)

    def delete_families(self, before: int) -> bool:
        """One batch of those that deactivated before then. False once there is nothing to do."""
        going, staying = [], {}
        for family in self._store.deleting.expired(before):
            if self._may_go(family, before):
                going.append(family)
            else:
                staying[family] = _next_look(family, before)
        deleted = going and self._store.deleting.delete(going)
        put_off = staying and self._store.deleting.put_off(staying)
        return bool(deleted or put_off)

    def _may_go(self, family: Family, before: int) -> bool:
        try:
            deleting.check_may_go(family, self._peek)
        except Outage:
            raise
        except Conflict:
            return False
        except Exception:  # one Flow that can't be read must not stop the others from going
            log.exception("flow %s is kept, because it could not be read", family.root.id)
            return False
        # FLOW_RETENTION may have been made longer since the family was put off.
        return (family.root.deactivated_at or before) < before

    def _expire_signals(self, now: int) -> bool:
        if expired := self._store.signals.mark_expired(now, long_ago=now - _DAY_MS):
            self._store.metrics.add({SIGNALS_EXPIRED: expired})
        return bool(expired)


def _next_look(family: Family, before: int) -> int:
    """Ending an entry ends the delay too. Nothing tells of a retry's progress, so other delays grow."""
    if family.needs_attention:
        return before + _DAY_MS
    deactivated_at = family.root.deactivated_at or before
    return max(deactivated_at, before + min((before - deactivated_at) // 4, _DAY_MS))
