"""Starts the Flows of schedules whose tick has come, and tells how each stands."""

import logging
from collections.abc import Callable, Collection
from typing import TypeAlias

from argyll.engine.catalog import CatalogService
from argyll.model.errors import Refusal, Unavailable
from argyll.model.plans import FlowRequest
from argyll.model.schedules import Schedule, ScheduleStatus
from argyll.store import schedules
from argyll.store.database import Database
from argyll.store.schedules import DueSchedule

Start: TypeAlias = Callable[[str, FlowRequest], object]

log = logging.getLogger(__name__)


def statuses(database: Database, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
    now = database.now()
    errors = schedules.errors(database, [schedule.id for schedule in wanted])
    return {each.id: ScheduleStatus(each.next_run(now), errors.get(each.id)) for each in wanted}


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
    error = None
    try:
        start(schedule.flow_id(tick), schedule.flow)
    except Unavailable:
        raise
    except Refusal as refusal:
        log.warning("schedule %s could not start its Flow: %r", schedule.id, refusal)
        error = str(refusal)
    # After the start, so that a crash between the two repeats the start and never loses it.
    schedules.record(database, schedule, due.revision, tick, error)
