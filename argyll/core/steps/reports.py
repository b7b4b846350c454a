"""What a runner's report means for its Work Item. Under a lease that has ended, only a success counts."""

from hmac import compare_digest

from argyll.core.items import parallelism, settling
from argyll.core.kinds import kind_of
from argyll.core.state.transition import Transition
from argyll.core.steps import attempts
from argyll.model.calls.attempts import FailedAttempt, Success
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.leases import Failed, NotBegun, Progress, Reported
from argyll.model.flows.messages import Ended
from argyll.model.flows.state import WAITING, Item, Released

_NOT_OFFERED_MS = 30_000
_ONLY_RELEASES_MS = 3_600_000


def hear(t: Transition, report: Reported) -> None:
    lease = report.lease
    if not (compare_digest(lease.proof, t.flow.proof(lease)) and (item := t.flow.find_item(lease.token))):
        t.effects.unknown_leases.append(lease)
        return
    if is_current := bool(item.attempt and item.attempt.lease and item.attempt.lease.number == lease.number):
        t.effects.heard.append(report)
        if not isinstance(report.word, NotBegun):
            item.current.released = None
    match report.word:
        case Success() as success:
            claim = item.claim if is_current else None
            attempts.ended(t, Ended(item.token, lease.action, claim or "", success, late=lease.late))
        case _ if not is_current:
            pass
        case Progress() as progress:
            attempts.note_progress(t, item, progress)
        case Failed(text, is_final=True):
            attempts.refused(t, item, lease.action, FailedAttempt(text, is_problem=True))
        case Failed(text, in_doubt=False):
            attempts.failed(t, item, FailedAttempt(text, status=503, is_problem=True))
        case Failed(text):
            attempts.failed(t, item, FailedAttempt(text, status=500))
        case NotBegun(reason):
            _take_back(t, item, reason)


def _take_back(t: Transition, item: Item, reason: str | None) -> None:
    assert item.attempt and item.attempt.runner
    action = item.current
    if reason is not None:
        before = action.released or Released("", t.now)
        if t.now - before.since >= _ONLY_RELEASES_MS:
            action.released = None
            failure = Failure(Code.BAD_INPUT, f"runners have released it for an hour: {reason}")
            settling.fail_action(t, item, failure, settling.is_left_open(item))
            return
        shunned = {runner: until for runner, until in before.not_to.items() if until > t.now}
        shunned[item.attempt.runner] = t.now + _NOT_OFFERED_MS
        action.released = Released(t.masked(reason), before.since, shunned)
    attempts.give_back(t, item, token_refused_at=None)
    if item.status in WAITING:
        parallelism.set_due(t, item, item.due_at, kind_of(t.flow.definition(item)).first_hold(t, item))
        t.claimable.append(item)
