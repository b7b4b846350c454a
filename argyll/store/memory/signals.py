"""Signals and open waits, for the store in memory."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count
from typing import NamedTuple

from argyll.model.waiting.signals import (
    Address,
    Content,
    Fate,
    KeptSignal,
    OpenWait,
    Pending,
    SignalRequest,
    SignalStatus,
    SignalView,
    WaitQuery,
    WaitRef,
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


class _FailedWait(NamedTuple):
    since: int
    at: int
    wait: WaitRef
    address: Address


class MemorySignals:
    def __init__(self, now: Callable[[], int], owe: Callable[[DueRow], None]) -> None:
        self._now = now
        self._owe = owe
        self._signals: dict[str, _Signal] = {}
        self.open_waits: dict[tuple[str, str], tuple[int, OpenWait]] = {}  # by Flow id and token
        self._failed: list[_FailedWait] = []
        self._positions = count(1)

    def accept(
        self, signal_id: str, request: SignalRequest, types: dict[str, str], choose: Choose
    ) -> DueRow | None:
        if known := self._signals.get(signal_id):
            if not known.is_erased and known.request.fingerprint != request.fingerprint:
                raise other_content(signal_id)
            return None
        kept = KeptSignal(signal_id, self._now(), self._now() + request.ttl, types, request.token)
        signals, waits = self.pending(request.address)
        last_failed = partial(self._last_failed, request.address)
        meant_for, row = choose(kept, Pending([*signals, kept], waits), last_failed)
        self._signals[signal_id] = _Signal(request, kept._replace(meant_for=meant_for))
        if row:
            self._owe(row)
        return row

    def _last_failed(self, address: Address, since: int) -> WaitRef | None:
        last = max((each for each in self._failed if each.address == address), default=None)
        return last.wait if last and last.at > since else None

    def pending(self, address: Address) -> Pending:
        waits = [wait for _, wait in self.open_waits.values() if wait.address == address]
        return Pending([each.kept for each in self._kept() if each.request.address == address], waits)

    def without_signals(self, addresses: Collection[Address]) -> set[Address]:
        return set(addresses) - {each.request.address for each in self._kept()}

    def content(self, signal_id: str) -> Content:
        return self._signals[signal_id].request.content

    def find(self, signal_id: str) -> SignalView | None:
        if not (found := self._signals.get(signal_id)):
            return None
        (name, key), (_, accepted_at, expires_at, *_) = found.request.address, found.kept
        fail = found.request.content.fail
        return SignalView(
            signal_id, name, key, fail, found.status, accepted_at, expires_at, found.flow_id, found.step_id
        )

    def fate(self, signal_id: str) -> Fate | None:
        return Fate(found.status, found.kept.meant_for) if (found := self._signals.get(signal_id)) else None

    def withdraw(self, signal_id: str, report: DueRow | None = None) -> bool:
        found = self._signals.get(signal_id)
        if not found or found.status not in (SignalStatus.KEPT, SignalStatus.EXPIRED):
            return False
        found.status = SignalStatus.WITHDRAWN
        if report:
            self._owe(report)
        return True

    def waits(self, query: WaitQuery) -> list[tuple[int, OpenWait]]:
        return [
            (position, wait)
            for position, wait in self.open_waits.values()
            if position > query.cursor
            and query.signal in (None, wait.address.name)
            and query.key in (None, wait.address.key)
            and (query.assignees is None or wait.assignee in query.assignees)
        ][: query.limit + 1]

    def mark_expired(self, now: int, long_ago: int) -> int:
        def is_awaited(signal: _Signal) -> bool:
            return bool(signal.kept.meant_for) or any(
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

    def forget_failed_waits(self, before: int) -> bool:
        self._failed = [each for each in self._failed if each.at >= before]
        return False

    def forget_waits_of(self, flow_id: str) -> None:
        self._failed = [each for each in self._failed if each.wait.flow_id != flow_id]

    def counts_as_sent(self, signal_id: str) -> bool:
        found = self._signals.get(signal_id)
        return found is not None and (not found.kept.token or found.status is SignalStatus.USED)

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
                position, _ = self.open_waits.get((flow_id, token)) or (next(self._positions), wait)
                self.open_waits[flow_id, token] = (position, wait)
            else:
                self.open_waits.pop((flow_id, token), None)
        for token, address, since, has_failed in change.effects.waits_ended:
            if has_failed:
                self._failed.append(_FailedWait(since, change.now, WaitRef(flow_id, token), address))
            else:
                self._failed = [
                    each for each in self._failed if each.address != address or each.since > since
                ]
        for signal_id, step_id in change.effects.signals_used:
            used = self._signals[signal_id]
            used.status, used.flow_id, used.step_id = SignalStatus.USED, flow_id, step_id
