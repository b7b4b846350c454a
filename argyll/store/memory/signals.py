"""Signals and open waits, for the store in memory."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count

from argyll.model.waiting.signals import (
    Address,
    Content,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitQuery,
    other_content,
)
from argyll.store.changes import Change, DueRow
from argyll.store.interface.flows import Choose


@dataclass
class _Signal:
    request: SignalRequest
    kept: KeptSignal
    status: SignalStatus = SignalStatus.KEPT
    flow_id: str | None = None
    step_id: str | None = None
    is_erased: bool = False


class MemorySignals:
    def __init__(self, now: Callable[[], int], owe: Callable[[DueRow], None]) -> None:
        self._now = now
        self._owe = owe
        self._signals: dict[str, _Signal] = {}
        self.open_waits: dict[tuple[str, str], tuple[int, OpenWait]] = {}  # by Flow id and token
        self._positions = count(1)

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        if known := self._signals.get(signal_id):
            if not known.is_erased and known.request.fingerprint != request.fingerprint:
                raise other_content(signal_id)
            return None
        kept = KeptSignal(signal_id, self._now(), self._now() + request.ttl, types)
        signals, waits = self.pending(request.address)
        row = choose(kept, Pending([*signals, kept], waits))
        self._signals[signal_id] = _Signal(request, kept)
        if row:
            self._owe(row)
        return row

    def pending(self, address: Address) -> Pending:
        waits = [wait for _, wait in self.open_waits.values() if wait.address == address]
        return Pending([each.kept for each in self._kept() if each.request.address == address], waits)

    def content(self, signal_id: str) -> Content:
        return self._signals[signal_id].request.content

    def find(self, signal_id: str) -> SignalView | None:
        if not (found := self._signals.get(signal_id)):
            return None
        (name, key), (_, accepted_at, expires_at, _) = found.request.address, found.kept
        fail = found.request.content.fail
        return SignalView(
            signal_id, name, key, fail, found.status, accepted_at, expires_at, found.flow_id, found.step_id
        )

    def withdraw(self, signal_id: str) -> None:
        if (found := self._signals.get(signal_id)) and found.status is SignalStatus.KEPT:
            found.status = SignalStatus.WITHDRAWN

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        return [
            (position, wait)
            for position, wait in self.open_waits.values()
            if position > query.cursor
            and query.signal in (None, wait.address.name)
            and query.key in (None, wait.address.key)
        ][: query.limit + 1]

    def mark_expired(self, now: int, long_ago: int) -> int:
        def is_awaited(signal: _Signal) -> bool:
            return any(
                wait.since < signal.kept.expires_at for wait in self.pending(signal.request.address).waits
            )

        late = (each for each in self._kept() if each.kept.expires_at <= now)
        expired = [each for each in late if each.kept.expires_at < long_ago or not is_awaited(each)]
        for each in expired:
            each.status = SignalStatus.EXPIRED
        return len(expired)

    def delete_ended(self, before: int) -> bool:
        for id, each in list(self._signals.items()):
            if each.status is not SignalStatus.KEPT and each.kept.expires_at < before:
                del self._signals[id]
        return False

    def count_kept(self) -> int:
        return sum(each.kept.expires_at > self._now() for each in self._kept())

    def _kept(self) -> list[_Signal]:
        return [each for each in self._signals.values() if each.status is SignalStatus.KEPT]

    def erase_used_by(self, flow_id: str) -> None:
        for each in self._signals.values():
            if each.flow_id == flow_id:
                each.request, each.is_erased = SignalRequest(Address(each.request.address.name, "")), True

    def allow(self, changes: Sequence[Change]) -> bool:
        """Whether each signal that these use is kept, and used by only one of them."""
        uses = Counter(use.signal_id for change in changes for use in change.effects.signals_used)
        return all(times == 1 and self._signals[id].status is SignalStatus.KEPT for id, times in uses.items())

    def write(self, change: Change) -> None:
        flow_id = change.flow.head.id
        for token, wait in change.effects.waits.items():
            if wait:
                self.open_waits[flow_id, token] = (next(self._positions), wait)
            else:
                self.open_waits.pop((flow_id, token), None)
        for signal_id, step_id in change.effects.signals_used:
            used = self._signals[signal_id]
            used.status, used.flow_id, used.step_id = SignalStatus.USED, flow_id, step_id
