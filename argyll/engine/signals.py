"""Use cases for signals and open waits."""

import logging
import uuid
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial

from msgspec.structs import replace

from argyll.core.items import awaiting, pairing
from argyll.engine.reading import Reading
from argyll.engine.transitions import Job, NoSuchFlow, Transitions
from argyll.engine.world import NOTHING_KNOWN, Known
from argyll.model.audit import NO_ACT, current_act
from argyll.model.errors import Conflict, Forbidden, Invalid, NotFound
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import Delivery, Late, Letter, Pair
from argyll.model.operations.access import AccessRole, Caller
from argyll.model.values.digests import digest
from argyll.model.waiting.signals import (
    LATE_FOR,
    Address,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitPage,
    WaitQuery,
    WaitRef,
)
from argyll.store.changes import DueRow
from argyll.store.interface import Store
from argyll.store.interface.flows import Routing

log = logging.getLogger(__name__)


class Signals:
    def __init__(self, store: Store, reading: Reading, transitions: Transitions) -> None:
        self._store = store
        self._reading = reading
        self._transitions = transitions

    def send(self, request: SignalRequest, caller: Caller | None = None) -> str:
        """Returns the signal's id once it is committed. The same id and content again do nothing more.

        A Trigger is no `caller`, and so can answer no assigned wait.
        """
        if caller and not (request.token or caller.role >= AccessRole.OPERATOR):
            raise Forbidden(
                "an approver may only answer a wait that is assigned to it: give the wait's token"
            )
        request = replace(request, content=replace(request.content, sender=current_act().by))
        signal_id = request.id or str(uuid.uuid4())
        if request.written_key:
            request = self._addressed(request, request.written_key)
        known, types = Known({}, {}, {signal_id: request.content}), pairing.types_of(request.content.values)
        row = self._store.signals.accept(signal_id, request, types, partial(_route, known.pending, caller))
        if request.token:
            self._answer(signal_id, request, row)
        elif row:
            self._deliver(row, known)
        return signal_id

    def _addressed(self, request: SignalRequest, written_key: str) -> SignalRequest:
        """To its key as written, if a wait is open there, or if it repeats a signal that went there."""
        written = request.address._replace(key=written_key)
        if known := request.id and self._store.signals.find(request.id):
            goes_there = known.key == written_key
        else:
            waits = self._store.signals.pending(written).waits
            goes_there = any(request.token in (None, each.token) for each in waits)
        return replace(request, address=written) if goes_there else request

    def _answer(self, signal_id: str, request: SignalRequest, row: DueRow | None) -> None:
        """The wait may end before it reads the letter, and then the signal is refused after all."""
        if not row:  # a repeat of a request that may have been cut short
            waits = self._store.signals.pending(request.address).waits
            wait = next((each for each in waits if each.token == request.token), None)
            row = _offer(wait, signal_id, self._store.now()) if wait else None
        if row and row.letter:
            with suppress(NoSuchFlow):
                self._transitions.finish(Job(row.flow, [Delivery(row.key, row.letter)], act=NO_ACT))
        self._store.signals.withdraw(signal_id)
        if not (fate := self._store.signals.fate(signal_id)) or fate.status is not SignalStatus.USED:
            raise _not_open(request.token)

    def _deliver(self, row: DueRow, known: Known = NOTHING_KNOWN) -> None:
        assert row.letter
        try:
            self._transitions.finish(Job(row.flow, [Delivery(row.key, row.letter)], known=known, act=NO_ACT))
        except Exception as error:  # the letter is committed all the same
            log.warning("a letter about a signal is left for the sweep to deliver: %r", error)

    def get(self, signal_id: str) -> SignalView:
        # Postgres takes no NUL and no lone surrogate, and no signal's id has either.
        signal = self._store.signals.find(signal_id) if signal_id.isprintable() else None
        if signal is None or signal.status is SignalStatus.WITHDRAWN:
            raise NotFound(f"no signal has the id {signal_id[:200]!r}")
        if signal.fail and signal.flow_id:
            with suppress(NotFound):
                signal = replace(signal, fail=self._reading.masked(signal.flow_id, signal.fail))
        has_expired = signal.status is SignalStatus.KEPT and signal.expires_at <= self._store.now()
        return replace(signal, status=SignalStatus.EXPIRED) if has_expired else signal

    def withdraw(self, signal_id: str) -> None:
        self.get(signal_id)
        report, fate = None, self._store.signals.fate(signal_id)
        if fate and (wait := fate.meant_for) and self._store.status(flow_key(wait.flow_id)):
            report = _letter(wait, "withdrawn", signal_id, Late(wait.token, signal_id), self._store.now())
        if self._store.signals.withdraw(signal_id, report) and report:
            self._deliver(report)
        with suppress(NotFound):
            if (signal := self.get(signal_id)).status is SignalStatus.USED:
                raise Conflict(f"signal {signal_id!r} has been used by flow {signal.flow_id!r}")

    def waits(self, query: WaitQuery, caller: Caller | None = None) -> WaitPage:
        if caller and caller.role is AccessRole.APPROVER:
            query = replace(query, assignees=(caller.name, *caller.groups))
        found, flow_of, views = self._store.signals.waits(query), cache(self._reading.flow), []
        for _, wait in found[: query.limit]:
            with suppress(NotFound):
                views.append(awaiting.describe(flow_of(wait.flow_id), wait))
        return WaitPage(views, found[query.limit - 1][0] if len(found) > query.limit else None)


def check_may_answer(caller: Caller | None, assignee: str | None) -> None:
    """A reader is refused by the route, unless it is an approver too."""
    if assignee:
        if not (caller and (caller.role is AccessRole.ADMIN or assignee in (caller.name, *caller.groups))):
            raise Forbidden("only its assignee or an admin may answer this wait")
    elif caller and caller.role < AccessRole.OPERATOR:
        raise Forbidden("an approver may only answer a wait that is assigned to it, and this one is not")


def _route(
    seen: dict[Address, Pending],
    caller: Caller | None,
    new: KeptSignal,
    pending: Pending,
    last_failed: Callable[[int], WaitRef | None],
) -> Routing:
    """Raises Invalid if it fits none of the items that wait for it, and Conflict if none has its `token`.

    If the first wait simply takes it, that pair is put in `seen`, and the delivery need not look again. Its
    commit fails if the signal has gone meanwhile, and a wait that has closed writes itself another letter.
    """
    refusal = last = assigned = None
    for place, (last, taken, refused) in enumerate(pairing.pair_off(pending)):
        if new.token == last.token:
            check_may_answer(caller, last.assignee)
        assigned = assigned or last.assignee
        if taken and taken.id == new.id:
            meant_for = None if new.token else last.ref
            if not (place or refused):
                seen[last.address] = Pending([new._replace(meant_for=meant_for)], [last])
            return Routing(meant_for, _offer(last, new.id, new.accepted_at))
        for signal, problem in refused:
            if signal.id == new.id and not refusal:
                refusal = f"values: {problem}, for step {last.step_id!r} of flow {last.flow_id!r}"
    if refusal:
        raise Invalid(refusal)
    if new.token:
        raise _not_open(new.token)
    if assigned:  # kept, it would look like an answer and never be one
        raise Forbidden("the wait for this name and key has an assignee, who must answer with its token")
    if last:  # it has run out of time, or takes another signal. If it fails, it will find this one
        return Routing(last.ref)
    if failed := last_failed(new.accepted_at - LATE_FOR):
        late = Late(failed.token, new.id, is_left=True)
        return Routing(failed, _letter(failed, "late", new.id, late, new.accepted_at))
    return Routing()


def _offer(wait: OpenWait, signal_id: str, now: int) -> DueRow:
    return _letter(wait.ref, "pair", signal_id, Pair(wait.token, wait.address.key), now)


def _letter(to: WaitRef, why: str, signal_id: str, letter: Letter, now: int) -> DueRow:
    key = DueKey(DueKind.LETTER, f"{why}/{to.token}/signal/{digest(signal_id)[:16]}")
    return DueRow(flow_key(to.flow_id), key, DueTime(now, needs_worker=False), letter)


def _not_open(token: str | None) -> Conflict:
    return Conflict(
        f"no open wait for this name and key has the token {token!r}: it has ended, or has been answered"
    )
