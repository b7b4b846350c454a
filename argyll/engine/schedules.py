"""Starts the Flows of schedules whose tick has come, and tells how each stands."""

import logging
from collections.abc import Callable, Collection
from itertools import islice

from msgspec.structs import replace

from argyll.engine.catalog import CatalogService
from argyll.model.audit import acting_as
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.schedules import Overlap, Schedule, ScheduleStatus
from argyll.model.errors import Conflict, Invalid, Refusal, Unavailable
from argyll.model.events import flow_key
from argyll.model.flows.state import FlowStatus
from argyll.model.values.instants import rfc3339
from argyll.store.interface import Store
from argyll.store.interface.definitions import Ticks

log = logging.getLogger(__name__)

MOST_CAUGHT_UP = 100
MOST_BACKFILLED = 1000

_ON_TIME_MS = 60_000


class Schedules:
    def __init__(
        self,
        store: Store,
        catalog: CatalogService,
        start: Callable[[str, FlowRequest], object],
        retention: int | None = None,
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._start = start
        self._retention = retention

    def statuses(self, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
        now, ticks = self._store.now(), self._store.schedules.find([each.id for each in wanted])
        found = {each.id: each for each in ticks}
        return {each.id: _status(each, found.get(each.id), now) for each in wanted}

    def run_due(self) -> None:
        """Several processes may call this at once: a tick's Flow id is fixed, and a start idempotent."""
        now = self._store.now()
        if not self._store.schedules.due(now):
            return
        catalog = self._catalog.current()
        # Read again, so that a row no newer than the catalog is known to belong to the definition in it.
        for due in self._store.schedules.due(now):
            if due.revision > catalog.revision:
                continue
            try:
                self._run_ticks(catalog.schedules[due.id], due, now)
            except Unavailable:
                raise
            except Exception:
                log.exception("schedule %s could not be run, and stays due", due.id)

    def backfill(self, id: str, since: int, until: int, dry_run: bool = False) -> list[str]:
        """The ids of the ticks' Flows, oldest first. It starts those that don't exist."""
        catalog, now = self._catalog.current(), self._store.now()
        catalog.get(Kind.SCHEDULE, id)
        if not (schedule := catalog.schedules[id]).tick_input:
            raise Invalid(f"schedule {id!r} has no tick_input, so its Steps can't tell one tick from another")
        if until > now:
            raise Invalid(f"until: is in the future; it is now {rfc3339(now)}")
        ticks = list(islice(schedule.ticks(since - 1, until - 1), MOST_BACKFILLED + 1))
        if len(ticks) > MOST_BACKFILLED:
            raise Invalid(f"a backfill takes at most {MOST_BACKFILLED} ticks: stop at {rfc3339(ticks[-1])}")
        if ticks and self._retention and ticks[0] < now - self._retention:
            raise Conflict(
                f"the tick of {rfc3339(ticks[0])} is older than FLOW_RETENTION, so its Flow may have run and"
                " been deleted"
            )
        if not dry_run:
            for tick in ticks:
                self._start_late(schedule, tick)
            self._store.schedules.clear_missed(id, since, until)
        return [schedule.flow_id(tick) for tick in ticks]

    def _run_ticks(self, schedule: Schedule, due: Ticks, now: int) -> None:
        ticks = list(schedule.ticks(due.last_tick, now))
        most = MOST_CAUGHT_UP if schedule.tick_input else 1
        if missed := ticks[:-most]:
            if not self._store.schedules.add_missed(schedule, due.revision, schedule.missed(missed, now)):
                return  # another process has got further
            log.warning("schedule %s missed %d ticks", schedule.id, len(missed))
        if not ticks:
            return
        is_late = bool(schedule.tick_input) and (len(ticks) > 1 or now - ticks[0] > _ON_TIME_MS)
        if self._may_start(schedule, due, ticks[-1], is_late):
            for tick in ticks[-most:]:
                self._run(schedule, due.revision, tick, is_late)

    def _may_start(self, schedule: Schedule, due: Ticks, tick: int, is_late: bool) -> bool:
        if schedule.overlap is Overlap.ALLOW:
            return True
        store = self._store
        # The last Flow lacks the key if it began while overlap was allowed, and a retry is another Flow.
        was_active = due.last_flow and store.status(flow_key(due.last_flow)) is FlowStatus.ACTIVE
        holder = store.first_in_queues([schedule.tag]).get(schedule.tag)
        if schedule.overlap is Overlap.QUEUE or is_late:
            return bool(holder or not was_active)  # with no queue to join, the ticks stay due
        if (holder or was_active) and holder != schedule.flow_id(tick):
            store.schedules.record_miss(schedule, due.revision, tick)
            return False
        return True

    def _run(self, schedule: Schedule, revision: int, tick: int, is_late: bool) -> None:
        store = self._store.schedules
        try:
            with acting_as(f"schedule/{schedule.id}"):
                if is_late:
                    self._start_late(schedule, tick)
                else:
                    self._start(schedule.flow_id(tick), schedule.request(tick))
        except Unavailable:
            raise
        except Refusal as refusal:
            log.warning("schedule %s could not start its Flow: %r", schedule.id, refusal)
            if schedule.tick_input:  # no later tick does this one's work
                store.add_missed(schedule, revision, schedule.missed([tick], tick), str(refusal))
            else:
                store.record_miss(schedule, revision, tick, str(refusal))
        else:
            # After the start, so that a crash between the two repeats the start and never loses it.
            store.record_start(schedule, revision, tick)

    def _start_late(self, schedule: Schedule, tick: int) -> None:
        """Its Flow may be from an earlier definition. It queues, or such ticks would reject each other."""
        if self._store.status(flow_key(flow_id := schedule.flow_id(tick))) is None:
            self._start(flow_id, replace(schedule.request(tick), on_conflict=None))


def _status(schedule: Schedule, ticks: Ticks | None, now: int) -> ScheduleStatus:
    if not ticks:
        return ScheduleStatus(schedule.next_run(now))
    due = schedule.next_run(ticks.last_tick)
    behind_since = due if due and now - due > _ON_TIME_MS else None
    return ScheduleStatus(schedule.next_run(now), ticks.error, ticks.last_skipped, ticks.missed, behind_since)
