"""Triggers' firings and failures, for the store in memory."""

from collections.abc import Collection, Mapping
from itertools import count
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from argyll.model.definitions.triggers import (
    FailedTrigger,
    Fired,
    Firing,
    Refused,
    Trigger,
    TriggerInput,
    TriggerStatus,
)
from argyll.model.events import flow_key
from argyll.store.changes import Change, DueRow
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.operations import TRIGGERS_FAILED

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class _Times(NamedTuple):
    due_at: int
    at: int  # of the event


class _Kept(NamedTuple):
    position: int
    shown: FailedTrigger
    body: str
    lasts: bool


class _Lease(NamedTuple):
    reader: str
    until: int
    trouble: str | None = None


class MemoryTriggers:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._errors: dict[str, str] = {}
        self._refused: dict[str, Refused] = {}
        self._kept: dict[str, dict[str, _Kept]] = {}  # by Trigger and id, for each Trigger that is defined
        self._leases: dict[str, _Lease] = {}
        self._positions = count(1)
        self.owed: dict[Firing, _Times] = {}

    def write(self, change: Change) -> None:
        head = change.flow.head
        for id, trigger in self._store.catalog.latest.triggers.items():
            if trigger.events and id not in head.start.chain:
                for sequence, cause in change.causes():
                    if trigger.events.matches(cause, head.all_tags, change.goals):
                        self.owed[Firing(head.id, sequence, id)] = _Times(change.now, change.now)

    def revise(self, id: str, trigger: Trigger | None) -> None:
        self._errors.pop(id, None)
        if not (trigger and trigger.outbox):
            self._leases.pop(id, None)
        if trigger:
            self._kept.setdefault(id, {})
        else:
            del self._kept[id]
            self._refused.pop(id, None)

    def erase_about(self, flow_id: str) -> None:
        for id, kept in self._kept.items():
            self._kept[id] = {key: each for key, each in kept.items() if each.shown.flow_id != flow_id}

    def owing(self) -> list[str]:
        due = sorted((self.owed[firing].due_at, firing.trigger_id) for firing in self._due())
        return list(dict.fromkeys(id for _, id in due))

    def take(self, trigger_id: str, limit: int, until: int) -> list[Firing]:
        taken = [firing for firing in self._due() if firing.trigger_id == trigger_id][:limit]
        self.owed.update({firing: _Times(until, self.owed[firing].at) for firing in taken})
        return taken

    def _due(self) -> list[Firing]:
        due = sorted((times, each) for each, times in self.owed.items() if times.due_at <= self._store.clock)
        return [firing for _, firing in due]

    def put_back(self, firings: Collection[Firing]) -> None:
        for firing in firings:
            if times := self.owed.get(firing):
                self.owed[firing] = _Times(times.at, times.at)

    def finish(self, firings: Collection[Firing]) -> None:
        for firing in firings:
            self.owed.pop(firing, None)

    def finish_with(self, firing: Firing, report: DueRow) -> bool:
        if was_owed := bool(self.owed.pop(firing, None)):
            self._store.due.owe(report)
        return was_owed

    def effects(self, ids: Collection[str]) -> dict[str, Fired]:
        sent = {id: Fired(signal_id=id) for id in ids if self._store.signals.counts_as_sent(id)}
        return sent | {id: Fired(flow_id=id) for id in ids if flow_key(id) in self._store.flows}

    def record_success(self, trigger_id: str, ids: Collection[str]) -> None:
        self._errors.pop(trigger_id, None)
        for id in ids:
            if self._kept.get(trigger_id, {}).pop(id, None):
                self._store.audit.record_change()

    def record_failure(self, trigger_id: str, id: str, error: str) -> None:
        self._errors[trigger_id] = error
        self._store.audit.record_change()
        if kept := self._kept.get(trigger_id, {}).get(id):
            self._kept[trigger_id][id] = kept._replace(shown=replace(kept.shown, error=error))
        self._store.metrics.add({TRIGGERS_FAILED: 1})

    def keep(
        self, trigger_id: str, given: TriggerInput, error: str, most: int, firing: Firing | None = None
    ) -> bool:
        if (kept := self._kept.get(trigger_id)) is None or (firing and firing not in self.owed):
            return False
        if len(kept) - (given.id in kept) >= most:
            return False
        position = kept[given.id].position if given.id in kept else next(self._positions)
        shown = FailedTrigger(given.id, self._store.clock, error, firing.flow_id if firing else None)
        kept[given.id] = _Kept(position, shown, encode(given), given.lasts)
        return True

    def failures(self, trigger_id: str, after: int, limit: int) -> list[tuple[int, FailedTrigger]]:
        kept = self._kept.get(trigger_id, {}).values()
        return [(each.position, each.shown) for each in kept if each.position > after][:limit]

    def kept(self, trigger_id: str, id: str) -> TriggerInput | None:
        found = self._kept.get(trigger_id, {}).get(id)
        return decode(found.body, TriggerInput) if found else None

    def delete_failures(self, before: int) -> bool:
        for id, kept in self._kept.items():
            self._kept[id] = {
                key: each for key, each in kept.items() if each.lasts or each.shown.at >= before
            }
        return False

    def add_refused(self, refused: Mapping[str, Refused]) -> None:
        for id in refused.keys() & self._kept:
            self._refused[id] = refused[id].with_those(self._refused.get(id))

    def statuses(self, ids: Collection[str]) -> dict[str, TriggerStatus]:
        errors = self._errors | {id: lease.trouble for id, lease in self._leases.items() if lease.trouble}
        return {
            id: TriggerStatus(errors.get(id), len(self._kept.get(id, ())), self._refused.get(id))
            for id in ids
        }

    def lease(self, trigger_id: str, reader: str, until: int) -> bool:
        old = self._leases.get(trigger_id, _Lease(reader, until))
        if is_free := trigger_id in self._kept and (old.reader == reader or old.until <= self._store.clock):
            self._leases[trigger_id] = old._replace(reader=reader, until=until)
        return is_free

    def record_trouble(self, trigger_id: str, trouble: str | None) -> bool:
        if not (old := self._leases.get(trigger_id)):
            return False
        self._leases[trigger_id] = old._replace(trouble=trouble)
        return trouble != old.trouble
