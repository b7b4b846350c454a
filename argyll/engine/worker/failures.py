"""What becomes of a job whose transition was not committed, or not for certain."""

import logging
from contextlib import suppress

from argyll.engine.transitions import LOSSES_BEFORE_RESERVING, NoSuchFlow
from argyll.engine.worker.deciding import Outcome, TooSlow
from argyll.engine.worker.jobs import Doubt, Job
from argyll.model.errors import NewerFormat, Outage, Stale, Undecryptable
from argyll.model.flows.due import DueKey
from argyll.scripts.language import RunnerUnavailable
from argyll.store.interface import Store

log = logging.getLogger(__name__)

PAUSE_MS = 200

_LONGEST_RACE_PAUSE_MS = 50
_MOST_RUNNER_FAILURES = 25  # it may never recover here; a deadline then gives the work to any worker


def retry_in(outcome: Outcome, store: Store) -> int | None:
    """Readies the job for another try, after so many milliseconds. None leaves its rows for the sweep."""
    job = outcome.job
    match outcome.error:
        case None:
            return 0
        case TooSlow() if outcome.opened:
            job.plan_if_slow = outcome.opened.flow.head.plan
            return 0
        case Stale():
            job.losses += 1
            return min(2 * max(job.losses - LOSSES_BEFORE_RESERVING, 0), _LONGEST_RACE_PAUSE_MS)
        case Outage():
            for attempt in outcome.decision.effects.attempts if outcome.decision else ():
                job.doubt = job.doubt or Doubt(outcome.grants.claim, set())
                job.doubt.keys.add(DueKey.work(attempt.call.token))
            return PAUSE_MS
        case RunnerUnavailable() if job.runner_failures < _MOST_RUNNER_FAILURES:
            job.runner_failures += 1
            return PAUSE_MS
        case NewerFormat():
            log.warning("flow_key=%s is left for the sweep: %s", job.flow.hex(), outcome.error)
        case NoSuchFlow():
            with suppress(Exception):
                store.due.drop_orphans(job.flow)
        case _ if len(job) > 1:
            job.singly = True
            return 0
        case error:
            _record(job, error, store)
    return None


def _record(job: Job, error: Exception, store: Store) -> None:
    is_held = isinstance(error, Undecryptable)  # the Flow's state shows this error
    for key in [*job.hints, *(DueKey.work(report.token) for report in job.reports)]:
        if is_held:
            log.warning("flow_key=%s due=%s: %s", job.flow.hex(), key, error)
        else:
            log.error(
                "flow_key=%s due=%s raised, and will be tried again", job.flow.hex(), key, exc_info=error
            )
        with suppress(Exception):
            store.due.record_error(job.flow, key, str(error) if is_held else repr(error))
