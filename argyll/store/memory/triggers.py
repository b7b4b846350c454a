"""Triggers' firings and errors, for the store in memory."""

from collections.abc import Callable, Collection, Iterable

from argyll.model.definitions.triggers import Firing, Trigger
from argyll.store.changes import Change, DueRow
from argyll.store.interface.operations import TRIGGERS_FAILED, MetricStore


class MemoryTriggers:
    def __init__(self, now: Callable[[], int], owe: Callable[[DueRow], None], metrics: MetricStore) -> None:
        self._metrics = metrics
        self._now = now
        self._owe = owe
        self._errors: dict[str, str] = {}
        self.owed: dict[Firing, int] = {}  # when each is due

    def write(self, change: Change, triggers: Iterable[Trigger]) -> None:
        head = change.flow.head
        for trigger in triggers:
            for sequence, cause in change.causes():
                if trigger.events and trigger.events.matches(cause, head.all_tags, change.goals):
                    self.owed[Firing(head.id, sequence, trigger.id)] = change.now

    def take(self, limit: int, until: int) -> list[Firing]:
        due = sorted((at, firing) for firing, at in self.owed.items() if at <= self._now())
        taken = [firing for _, firing in due[:limit]]
        self.owed.update(dict.fromkeys(taken, until))
        return taken

    def finish(self, firing: Firing, report: DueRow | None = None) -> bool:
        was_owed = self.owed.pop(firing, None) is not None
        if was_owed and report:
            self._owe(report)
        return was_owed

    def record_failure(self, trigger_id: str, error: str) -> None:
        self._errors[trigger_id] = error
        self._metrics.add({TRIGGERS_FAILED: 1})

    def forget_error(self, trigger_id: str) -> None:
        self._errors.pop(trigger_id, None)

    def errors(self, ids: Collection[str]) -> dict[str, str]:
        return {id: self._errors[id] for id in ids if id in self._errors}
