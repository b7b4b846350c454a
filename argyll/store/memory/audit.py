"""The audit log, for the store in memory."""

from collections.abc import Callable, Collection, Iterable

from msgspec.structs import replace

from argyll.model.audit import AuditEntry, AuditQuery, Deed, current_act


class MemoryAudit:
    def __init__(self, now: Callable[[], int]) -> None:
        self._now = now
        self._entries: dict[str | int, AuditEntry] = {}  # by the ids of their deeds, oldest first

    def entries(self, query: AuditQuery) -> list[tuple[int, AuditEntry]]:
        return [
            (position, each)
            for position, each in reversed(list(enumerate(self._entries.values(), 1)))
            if (query.cursor is None or position < query.cursor)
            and all(
                getattr(query, name) in (None, getattr(each, name)) for name in ("actor", "action", "target")
            )
            and (query.since is None or query.since <= each.at)
            and (query.until is None or each.at < query.until)
        ][: query.limit + 1]

    def add(self, deeds: Iterable[Deed]) -> None:
        for deed in deeds:
            self._entries.setdefault(deed.id or len(self._entries), deed.entry(self._now()))

    def has(self, deed_id: str) -> bool:
        return deed_id in self._entries

    def record_change(self) -> None:
        """This store has no transactions to watch, so a chapter says when it has changed something."""
        self.add(filter(None, [current_act().deed]))

    def blank_notes(self, flow_ids: Collection[str]) -> None:
        targets = {f"flow/{id}" for id in flow_ids}
        self._entries |= {
            id: replace(each, note=None) for id, each in self._entries.items() if each.target in targets
        }
