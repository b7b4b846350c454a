"""What a worker does with a job whose try has ended in an error."""

import logging
from contextlib import suppress

from argyll.engine.transitions import NoSuchFlow
from argyll.engine.worker.helpers import SlowPlan
from argyll.engine.worker.jobs import RoundJob
from argyll.loops import TooSlow
from argyll.model.errors import NewerFormat, Outage, Undecryptable
from argyll.model.flows.due import DueKey
from argyll.model.flows.messages import Ended, Renew
from argyll.scripts.language import RunnerUnavailable
from argyll.store.interface import Store

log = logging.getLogger(__name__)

PAUSE_MS = 200

_MOST_RUNNER_FAILURES = 25  # it may never recover here; a deadline then gives the work to any worker


def retry_in(job: RoundJob, store: Store, is_stopping: bool) -> int | None:
    """Readies the job for another try, after so many milliseconds. None leaves its rows for the sweep."""
    match job.error:
        case TooSlow() if job.opened:
            job.plan_if_slow = job.opened.flow.head.plan
            job.stays_slow = isinstance(job.error, SlowPlan)
            return 0
        case Outage():  # a result in hand, or a claim that may have been committed, is never dropped
            if not is_stopping or job.messages or (job.claim and job.claim.in_doubt):
                return PAUSE_MS
        case RunnerUnavailable() if job.runner_failures < _MOST_RUNNER_FAILURES:
            job.runner_failures += 1
            return PAUSE_MS
        case NoSuchFlow():
            with suppress(Exception):
                store.due.drop_orphans(job.flow)
        case _ if len(job) > 1:
            job.singly = True
            return 0
        case error:
            _record(job, error, store)
    return None


def _record(job: RoundJob, error: Exception | None, store: Store) -> None:
    is_explained = isinstance(error, Undecryptable | NewerFormat)  # its text says what the work waits for
    reported = [DueKey.work(each.token) for each in job.messages if isinstance(each, Ended | Renew)]
    for key in [*job.hints, *reported]:
        if is_explained:
            log.warning("flow_key=%s due=%s: %s", job.flow.hex(), key, error)
        else:
            log.error(
                "flow_key=%s due=%s raised, and will be tried again", job.flow.hex(), key, exc_info=error
            )
        awaits = error.awaited if isinstance(error, Undecryptable) else None
        with suppress(Exception):
            store.due.record_error(job.flow, key, str(error) if is_explained else repr(error), awaits)
