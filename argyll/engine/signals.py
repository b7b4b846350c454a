"""Use cases for signals and open waits."""

import logging
import uuid
from contextlib import suppress
from functools import cache

from msgspec.structs import replace

from argyll.core.items import pairing
from argyll.engine.reading import Reading
from argyll.engine.transitions import Transitions
from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey, DueKind, DueTime
from argyll.model.flows.messages import Delivery, Pair
from argyll.model.values.digests import digest
from argyll.model.waiting.signals import (
    KeptSignal,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitPage,
    WaitQuery,
    WaitView,
)
from argyll.store.changes import DueRow
from argyll.store.interface import Store

log = logging.getLogger(__name__)


class Signals:
    def __init__(self, store: Store, reading: Reading, transitions: Transitions) -> None:
        self._store = store
        self._reading = reading
        self._transitions = transitions

    def send(self, request: SignalRequest) -> str:
        """Returns the signal's id once it is committed. The same id and content again do nothing more."""
        signal_id = request.id or str(uuid.uuid4())
        row = self._store.signals.accept(
            signal_id, request, pairing.types_of(request.content.values), _letter_for
        )
        if row and row.letter:
            try:
                self._transitions.apply(row.flow, Delivery(row.key, row.letter))
            except Exception as error:  # the signal is accepted all the same
                log.warning("signal %s is left for the sweep to deliver: %r", signal_id, error)
        return signal_id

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
        self._store.signals.withdraw(signal_id)
        with suppress(NotFound):
            if (signal := self.get(signal_id)).status is SignalStatus.USED:
                raise Conflict(f"signal {signal_id!r} has been used by flow {signal.flow_id!r}")

    def waits(self, query: WaitQuery) -> WaitPage:
        found, flow_of, views = self._store.signals.waits(query), cache(self._reading.flow), []
        for _, (flow_id, step_id, token, address, since, until, _) in found[: query.limit]:
            with suppress(NotFound):
                flow = flow_of(flow_id)
                views.append(
                    WaitView(
                        flow_id, step_id, token, *address, since, until, flow.item_inputs(flow.item(token))
                    )
                )
        return WaitPage(views, found[query.limit - 1][0] if len(found) > query.limit else None)


def _letter_for(new: KeptSignal, pending: Pending) -> DueRow | None:
    """Raises Invalid if items are waiting for this signal, and it fits none of them."""
    refusal = None
    for wait, taken, refused in pairing.pair_off(pending):
        if taken and taken.id == new.id:
            key = DueKey(DueKind.LETTER, f"pair/{wait.token}/signal/{digest(new.id)[:16]}")
            return DueRow(
                flow_key(wait.flow_id),
                key,
                DueTime(new.accepted_at, needs_worker=False),
                Pair(wait.token, wait.address.key),
            )
        for signal, problem in refused:
            if signal.id == new.id and not refusal:
                refusal = f"values: {problem}, for step {wait.step_id!r} of flow {wait.flow_id!r}"
    if refusal:
        raise Invalid(refusal)
    return None
