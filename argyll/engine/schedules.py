"""Starts the Flows of schedules whose tick has come, and tells how each stands."""

import logging
from collections.abc import Callable, Collection

from argyll.engine.catalog import CatalogService
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.schedules import Overlap, Schedule, ScheduleStatus
from argyll.model.errors import Refusal, Unavailable
from argyll.model.events import flow_key
from argyll.model.flows.state import FlowStatus
from argyll.model.operations.audit import acting_as
from argyll.store.interface import Store
from argyll.store.interface.definitions import Ticks

log = logging.getLogger(__name__)


class Schedules:
    def __init__(
        self, store: Store, catalog: CatalogService, start: Callable[[str, FlowRequest], object]
    ) -> None:
        self._store = store
        self._catalog = catalog
        self._start = start

    def statuses(self, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
        now, ticks = self._store.now(), self._store.schedules.find([each.id for each in wanted])
        found = {each.id: (each.error, each.last_skipped) for each in ticks}
        return {
            each.id: ScheduleStatus(each.next_run(now), *found.get(each.id, (None, None))) for each in wanted
        }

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
                self._run_latest_tick(catalog.schedules[due.id], due, now)
            except Unavailable:
                raise
            except Exception:
                log.exception("schedule %s could not be run, and stays due", due.id)

    def _run_latest_tick(self, schedule: Schedule, due: Ticks, now: int) -> None:
        store, tick = self._store, schedule.latest_tick(now)
        if tick is None or tick <= due.last_tick:
            return
        flow_id = schedule.flow_id(tick)
        if schedule.overlap is not Overlap.ALLOW:
            # The last Flow lacks the key if it began while overlap was allowed, and a retry is another Flow.
            was_active = due.last_flow and store.status(flow_key(due.last_flow)) is FlowStatus.ACTIVE
            holder = store.first_in_queues([schedule.tag]).get(schedule.tag)
            if schedule.overlap is Overlap.SKIP and (holder or was_active) and holder != flow_id:
                store.schedules.record_miss(schedule, due.revision, tick)
                return
            if schedule.overlap is Overlap.QUEUE and was_active and not holder:
                return  # there is no queue to join, so the tick stays due
        try:
            with acting_as(f"schedule/{schedule.id}"):
                self._start(flow_id, schedule.request)
        except Unavailable:
            raise
        except Refusal as refusal:
            log.warning("schedule %s could not start its Flow: %r", schedule.id, refusal)
            store.schedules.record_miss(schedule, due.revision, tick, str(refusal))
        else:
            # After the start, so that a crash between the two repeats the start and never loses it.
            store.schedules.record_start(schedule, due.revision, tick)
