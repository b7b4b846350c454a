"""Starts the Flows of schedules whose tick has come, and tells how each stands."""

import logging
from collections.abc import Callable, Collection
from typing import TypeAlias

from argyll.engine.catalog import CatalogService
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.schedules import Overlap, Schedule, ScheduleStatus
from argyll.model.errors import Refusal, Unavailable
from argyll.model.events import flow_key
from argyll.model.flows.state import FlowStatus
from argyll.store.postgres import exclusive, schedules
from argyll.store.postgres.database import Database
from argyll.store.postgres.schedules import DueSchedule
from argyll.store.postgres.store import PostgresStore

Start: TypeAlias = Callable[[str, FlowRequest], object]

log = logging.getLogger(__name__)


def statuses(database: Database, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
    return schedules.statuses(database, wanted)


def run_due_schedules(database: Database, catalog_service: CatalogService, start: Start) -> None:
    """Any number of processes may call this at once: a tick's Flow id is fixed, and `start` idempotent."""
    now = database.now()
    if not schedules.due(database, now):
        return
    catalog = catalog_service.current()
    # Read again, so that a row no newer than the catalog is known to belong to the definition in it.
    for due in schedules.due(database, now):
        if due.revision > catalog.revision:
            continue
        try:
            _run_latest_tick(database, catalog.schedules[due.id], due, now, start)
        except Unavailable:
            raise
        except Exception:
            log.exception("schedule %s could not be run, and stays due", due.id)


def _run_latest_tick(
    database: Database, schedule: Schedule, due: DueSchedule, now: int, start: Start
) -> None:
    tick = schedule.latest_tick(now)
    if tick is None or tick <= due.last_tick:
        return
    flow_id = schedule.flow_id(tick)
    if schedule.overlap is not Overlap.ALLOW:
        # The last Flow lacks the key if it began while overlap was allowed, and a retry is not the last Flow.
        was_active = (
            due.last_flow and PostgresStore(database).status(flow_key(due.last_flow)) is FlowStatus.ACTIVE
        )
        holder = exclusive.firsts(database, [schedule.tag]).get(schedule.tag)
        if schedule.overlap is Overlap.SKIP and (holder or was_active) and holder != flow_id:
            schedules.record_skip(database, schedule, due.revision, tick)
            return
        if schedule.overlap is Overlap.QUEUE and was_active and not holder:
            return  # there is no queue to join, so the tick stays due
    try:
        start(flow_id, schedule.request)
    except Unavailable:
        raise
    except Refusal as refusal:
        log.warning("schedule %s could not start its Flow: %r", schedule.id, refusal)
        schedules.record_refusal(database, schedule, due.revision, tick, str(refusal))
    else:
        # After the start, so that a crash between the two repeats the start and never loses it.
        schedules.record_start(database, schedule, due.revision, tick)
