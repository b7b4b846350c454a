"""Batches: fixing the list of Flows, and acting on them one at a time.

Any worker may take a batch's next Flow once `due_at` has come. Taking it puts `due_at` off by a lease, and
saying what came of it sets `due_at` by the rate. So workers share one rate, and one that dies costs a lease.
Whoever takes a Flow over asks the audit log whether the action was committed, since its entry has a fixed id.
"""

import logging
import math
import uuid
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from argyll.engine.deleting import Erasing
from argyll.engine.flows import Flows
from argyll.engine.reading import Reading
from argyll.engine.recovery import Recovery
from argyll.engine.replanning import Replanning
from argyll.model.answers import FlowSummary
from argyll.model.audit import Act, AuditAction, Deed, acting, current_act
from argyll.model.errors import Conflict, Invalid, NotFound, Outage, Refusal, Undecryptable
from argyll.model.events import flow_key
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.batches import (
    FITS,
    MOST_FLOWS,
    Batch,
    BatchAction,
    BatchFlow,
    BatchRequest,
    BatchStatus,
    Progress,
)
from argyll.model.flows.failures import Code
from argyll.model.flows.state import Head
from argyll.model.flows.views import FlowQuery
from argyll.model.limits import ID
from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject, same
from argyll.schemas.base import read
from argyll.schemas.batches import OPTIONS
from argyll.store.interface import Store

log = logging.getLogger(__name__)

LEASE_MS = 5000

_PAGE = 1000
_READ_AHEAD = 100
_REFUSALS_SHOWN = 100
_MAY_BE_SENSITIVE = ("inputs", "note", "reason")  # of the options


class BatchPage(NamedTuple):
    batches: list[JsonObject]
    next_cursor: int | None


class BatchFlowPage(NamedTuple):
    flows: list[JsonObject]
    next_cursor: int | None


@dataclass
class Remembered:
    """What a worker need not read again for a batch's next Flow. Taking that Flow shows if it still holds."""

    batch: Batch | None = None
    options: JsonObject | None = None
    flows: dict[int, BatchFlow] = field(default_factory=dict)  # by place


class Batches:
    def __init__(
        self,
        store: Store,
        reading: Reading,
        flows: Flows,
        recovery: Recovery,
        replanning: Replanning,
        erasing: Erasing,
        seed: Callable[[str], str],
    ) -> None:
        self._store = store
        self._reading = reading
        self._flows = flows
        self._recovery = recovery
        self._replanning = replanning
        self._erasing = erasing
        self._seed = seed

    # Requests

    def preview(self, request: BatchRequest) -> JsonObject:
        matches = self._matches(request)
        sample = list(islice(matches, request.sample))
        if request.action is BatchAction.REPLAN:
            options = read(OPTIONS[request.action], request.options)
            groups = self._replanning.preview(_narrowed(request), MOST_FLOWS + 1, **options)
            _check_not_too_many(matched := sum(each.count for each in groups))
        else:
            groups, matched = None, len(sample) + sum(1 for _ in matches)
        _check_expected(request, matched)
        return {"matched": matched, "sample": sample, "groups": groups}

    def start(self, request: BatchRequest, token_made_at: int | None = None) -> Batch:
        """The same id with the same request again starts nothing."""
        while not (earlier := self._store.batches.find(request.id)):
            if request.action is BatchAction.REPLAN:  # a mistake in `force` would have every Flow refused
                self._replanning.preview(request.query, 0, **read(OPTIONS[request.action], request.options))
            chosen: list[tuple[str, Any]] = [(each.id, each.timestamp) for each in self._matches(request)]
            if self._store.batches.find(request.id):  # and has changed what matches
                continue
            _check_expected(request, len(chosen))
            # An earlier Flow can't be erased while its retry rests on it.
            in_order = chosen if request.action is BatchAction.ERASE else reversed(chosen)
            flows = [BatchFlow(place, *each) for place, each in enumerate(in_order)]
            now, by, seed = self._store.now(), current_act().by, self._seed(f"batch/{request.id}")
            batch = Batch(
                request.id, request.action, _shown(request), request.rate, by, seed, now, len(flows)
            )
            batch = _going_on(replace(batch, token_made_at=token_made_at), now, now)
            if flows and request.action is not BatchAction.ERASE:  # a filter may name a person
                batch = replace(batch, filter=request.filter)
            if self._store.batches.add(batch, request.options, flows):
                return batch
        if not _is_repeat(request, earlier):
            raise Conflict(f"batch {request.id!r} was started with another action, filter or options")
        return earlier

    def stop(self, id: str, error: str | None = None) -> None:
        """A Flow that a worker has in hand may still be acted on, and the batch ends once that is known."""
        while (batch := self._find(id)).status is BatchStatus.RUNNING:
            batch = replace(batch, status=BatchStatus.STOPPED, error=error)
            if self._save(batch if batch.in_hand else _going_on(batch, self._store.now(), None)):
                return

    def state(self, id: str) -> JsonObject:
        batches = self._store.batches
        return _summary(self._find(id)) | {
            "refusals": [_of_flow(each) for each in batches.refusals(id, _REFUSALS_SHOWN)],
            "outcomes": batches.outcomes(id),
        }

    def listed(self, limit: int = 100, cursor: int | None = None) -> BatchPage:
        found = self._store.batches.listed(limit + 1, cursor)
        next_cursor = found[limit - 1][0] if len(found) > limit else None
        return BatchPage([_summary(batch) for _, batch in found[:limit]], next_cursor)

    def flows(self, id: str, limit: int = 100, cursor: int = 0) -> BatchFlowPage:
        next_cursor = cursor + limit if cursor + limit < self._find(id).matched else None
        return BatchFlowPage(
            [_of_flow(each) for each in self._store.batches.flows(id, cursor, limit)], next_cursor
        )

    def _find(self, id: str) -> Batch:
        if not (batch := ID.fullmatch(id) and self._store.batches.find(id)):
            raise NotFound(f"no batch has the id {id[:200]!r}")
        return batch

    def _matches(self, request: BatchRequest) -> Iterator[FlowSummary]:
        """Newest first, and only those that the action is for."""
        query, options, count = _narrowed(request), read(OPTIONS[request.action], request.options), 0
        while True:
            page = self._reading.flows(query)
            for flow in page.flows:
                if self._fits(flow, request.action, options):
                    _check_not_too_many(count := count + 1)
                    yield flow
            if not page.next_cursor:
                return
            query = replace(query, cursor=page.next_cursor)

    def _fits(self, flow: FlowSummary, action: BatchAction, options: Any) -> bool:
        """What no filter can say."""
        if action is BatchAction.CANCEL:  # if it has failed already, only abandoning it changes anything
            return bool(options.get("abandon") or not flow.code)
        if action is BatchAction.RESOLVE and (options.step_id or options.token):
            found = self._erasing.peek(flow.id)
            return bool(found and any(map(options.covers, self._reading.entries(found))))
        return True

    # The workers' part

    def run_due(self) -> bool:
        """Gives a turn to each batch that is due, and says whether any was."""
        due = [id for id, due_at in self._store.batches.due().items() if due_at <= self._store.now()]
        for id in due:
            self.take_turn(id)
        return bool(due)

    def take_turn(self, id: str, kept: Remembered | None = None) -> int | None:
        """Deals with the next Flow if that is due. Returns when to come again, unless the batch has ended."""
        kept = kept or Remembered()
        batch, now = kept.batch or self._store.batches.find(id), self._store.now()
        if not batch or batch.due_at is None or batch.due_at > now:
            return batch.due_at if batch else None
        kept.batch = None
        if batch.status is BatchStatus.RUNNING and self._is_revoked(batch):
            self.stop(id, f"the token {batch.by.actor!r}, which started it, has been revoked")
            return now
        try:
            kept.options = self._store.batches.options(id) if kept.options is None else kept.options
        except Undecryptable as lack:  # another worker may have the key, or this one may be given it
            self._save(replace(batch, error=str(lack), due_at=now + LEASE_MS))
            return now + LEASE_MS
        error = batch.error if batch.status is BatchStatus.STOPPED else None
        taken = self._save(replace(batch, in_hand=True, error=error, due_at=now + LEASE_MS))
        if not taken or kept.options is None:
            kept.options, kept.flows = None, {}
            return now
        if (place := batch.next_place) not in kept.flows:
            kept.flows = {each.place: each for each in self._store.batches.flows(id, place, _READ_AHEAD)}
        flow = self._deal_with(batch, kept.flows[place], kept.options)
        kept.batch = self._record(taken, flow, now + math.ceil(1000 / batch.rate))
        return kept.batch.due_at

    def _is_revoked(self, batch: Batch) -> bool:
        if batch.token_made_at is None:
            return False
        made_at = {each.name: each.created_at for each in self._store.tokens.listed()}
        return made_at.get(batch.by.actor or "") != batch.token_made_at

    def _deal_with(self, batch: Batch, flow: BatchFlow, options: JsonObject) -> BatchFlow:
        """`batch` is as it was before the Flow was taken."""
        was_committed = batch.in_hand and self._is_committed(batch, flow)
        if batch.status is BatchStatus.STOPPED and not was_committed:
            return flow
        tried = self._try(batch, flow, options, was_committed)
        # The refusal may come of what a worker that was only slow has done meanwhile.
        if tried.status is Progress.REFUSED and self._is_committed(batch, flow):
            again = self._try(batch, flow, options, was_committed=True)
            return again if again.status is Progress.DONE else tried
        return tried

    def _is_committed(self, batch: Batch, flow: BatchFlow) -> bool:
        return self._store.batches.is_audited(_fixed_id(batch, flow))

    def _try(self, batch: Batch, flow: BatchFlow, options: JsonObject, was_committed: bool) -> BatchFlow:
        fixed_id = _fixed_id(batch, flow)
        note, answer = options.get("note") or options.get("reason"), None
        deed = Deed(batch.by, AuditAction(batch.action), f"flow/{flow.flow_id}", note, fixed_id)
        try:
            body, stored = read(OPTIONS[batch.action], options), self._store.load_flow(flow_key(flow.flow_id))
            head = stored.head if stored and stored.head.created_at == flow.created_at else None
            if not (head or was_committed):
                raise NotFound(f"flow {flow.flow_id!r} has been deleted")
            if head and (not was_committed or _may_be_half_done(batch.action, head)):
                if was_committed and batch.action is BatchAction.REPLAN:
                    body = body | {"inputs": None}  # the root has them, and would refuse a sensitive one
                with acting(Act(batch.by, deed)):
                    answer = self._act(batch.action, head, body, fixed_id)
            return replace(
                flow,
                status=Progress.DONE,
                answer=answer,
                retry_id=fixed_id if batch.action is BatchAction.RETRY else None,
                other_entries=self._other_entries(batch.action, flow.flow_id, body),
            )
        except Outage:
            raise
        except Refusal as refusal:
            return replace(flow, status=Progress.REFUSED, error=str(refusal))
        except Exception:  # one Flow must not hold up the rest
            log.exception("batch %s raised for flow %s", batch.id, flow.flow_id)
            return replace(flow, status=Progress.REFUSED, error="the engine failed: see a worker's log")

    def _act(self, action: BatchAction, head: Head, body: Any, fixed_id: str) -> JsonObject | None:
        flow_id = head.id
        match action:
            case BatchAction.RETRY:
                self._recovery.retry_itself(head, fixed_id, **body)
            case BatchAction.CANCEL:
                self._flows.cancel(flow_id, **body)
            case BatchAction.RESOLVE:
                return self._recovery.resolve(flow_id, body, once=fixed_id).to_json()
            case BatchAction.REPLAN:
                return self._replanning.replan(flow_id, **body).to_json()
            case BatchAction.ERASE:
                self._erasing.erase(flow_id)
        return None

    def _other_entries(self, action: BatchAction, flow_id: str, body: Any) -> tuple[str, ...] | None:
        """None unless the action undoes work."""
        if action is BatchAction.CANCEL:
            return () if body.get("undo", True) else None
        if not (isinstance(body, Resolution) and body.action is Remedy.UNDO):
            return None
        flow = self._erasing.peek(flow_id)
        return (
            tuple(each.token for each in self._reading.entries(flow) if not body.covers(each)) if flow else ()
        )

    def _record(self, batch: Batch, flow: BatchFlow, due_at: int) -> Batch:
        """Meanwhile the batch may have been stopped, or another worker may have taken the Flow over."""
        while batch.in_hand and batch.next_place == flow.place:
            done, refused = flow.status is Progress.DONE, flow.status is Progress.REFUSED
            counted = replace(batch, done=batch.done + done, refused=batch.refused + refused, in_hand=False)
            if saved := self._save(_going_on(counted, self._store.now(), due_at), flow):
                return saved
            batch = self._find(batch.id)
        # Whoever took it over may have been refused, or stopped, just before this worker's commit.
        while flow.status is Progress.DONE and self._is_committed(batch, flow):
            [listed] = self._store.batches.flows(batch.id, flow.place, 1)
            if listed.status is Progress.DONE:
                break
            refused = listed.status is Progress.REFUSED
            if saved := self._save(
                replace(batch, done=batch.done + 1, refused=batch.refused - refused), flow
            ):
                return saved
            batch = self._find(batch.id)
        return batch

    def _save(self, batch: Batch, flow: BatchFlow | None = None) -> Batch | None:
        """None if it has changed since it was read."""
        batch = replace(batch, version=batch.version + 1)
        return batch if self._store.batches.save(batch, flow) else None


def _narrowed(request: BatchRequest) -> FlowQuery:
    query, fit = request.query, FITS[request.action]
    if fit.contradicts(asdict(query)):
        raise Invalid(f"filter: it can match nothing, since {fit.why}")
    # A retry would do the work that the cancel was meant to stop.
    if request.action is BatchAction.RETRY and not (query.cancelled or Code.CANCELLED in query.codes):
        query = replace(query, cancelled=False)
    return replace(query, limit=_PAGE, **fit.filters)


def _fixed_id(batch: Batch, flow: BatchFlow) -> str:
    return str(uuid.UUID(digest(batch.seed, flow.place)[:32], version=4))


def _may_be_half_done(action: BatchAction, head: Head) -> bool:
    """Of an action that has been committed. These two make a commit for each child."""
    may_be_replanned = action is BatchAction.REPLAN and head.deactivated_at is None
    return bool(head.children) and (may_be_replanned or action is BatchAction.RESOLVE)


def _is_repeat(request: BatchRequest, earlier: Batch) -> bool:
    """As far as what is shown of the earlier request can tell, so that no guess at the rest can be tried."""
    return (
        request.action is earlier.action
        and (earlier.filter is None or same(request.filter, earlier.filter))
        and _shown(request) == earlier.options
    )


def _check_not_too_many(matched: int) -> None:
    if matched > MOST_FLOWS:
        raise Invalid(f"filter: more than {MOST_FLOWS:,} Flows match; divide them by since and until")


def _check_expected(request: BatchRequest, matched: int) -> None:
    if request.expect not in (None, matched):
        raise Conflict(
            f"expect: it is {request.expect:,}, but {matched:,} match, so nothing has been started"
        )


def _going_on(batch: Batch, now: int, due_at: int | None) -> Batch:
    """With no Flow in hand: it is due again then, or it ends now."""
    if batch.next_place == batch.matched:
        return replace(batch, status=BatchStatus.FINISHED, error=None, due_at=None, ended_at=now)
    if batch.status is BatchStatus.STOPPED:
        return replace(batch, due_at=None, ended_at=now)
    return replace(batch, due_at=due_at)


def _shown(request: BatchRequest) -> JsonObject:
    return {name: value for name, value in request.options.items() if name not in _MAY_BE_SENSITIVE}


def _summary(batch: Batch) -> JsonObject:
    return asdict(batch) | {"actor": batch.by.actor, "on_behalf_of": batch.by.on_behalf_of}


def _of_flow(flow: BatchFlow) -> JsonObject:
    error = flow.error or "it has been erased since" if flow.status is Progress.REFUSED else None
    answer = {"retried_by": flow.retry_id} if flow.retry_id else flow.answer
    return {"flow_id": flow.flow_id, "status": flow.status, "error": error, "answer": answer}
