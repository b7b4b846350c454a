"""Deleting, for the store in memory. All that is found is one batch."""

from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING

from argyll.model.events import CLUSTER, Aggregate
from argyll.model.flows.deleting import Erasure, Family, Member

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryDeleting:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store

    def family(self, root: bytes) -> Family | None:
        members = [self._member(key) for key, row in self._store.flows.items() if row.root == root]
        return Family(members[0], tuple(sorted(members[1:], key=lambda each: each.id))) if members else None

    def expired(self, before: int) -> list[Family]:
        roots = set()
        for key, row in self._store.flows.items():
            if (since := row.put_off_to) is None and key == row.root:
                since = self._store.head(key).deactivated_at
            if since is not None and since < before:
                roots.add(row.root)
        return list(filter(None, map(self.family, sorted(roots))))

    def put_off(self, families: Mapping[Family, int]) -> int:
        for family in (unchanged := self._unchanged(families)):
            for each in family.members:
                self._store.flows[each.key].put_off_to = families[family]
        return len(unchanged)

    def delete(self, families: Collection[Family]) -> int:
        for family in (unchanged := self._unchanged(families)):
            for each in family.members:
                del self._store.flows[each.key]
                self._store.signals.forget_waits_of(each.id)
                self._store.events.logs.pop(Aggregate("flow", each.id), None)
        return len(unchanged)

    def erase(self, family: Family, erasure: Erasure) -> bool:
        if not self.delete([family]):
            return False
        for each in family.members:
            self._store.signals.erase_used_by(each.id)
        self._store.audit.blank_notes([each.id for each in family.members])
        self._store.audit.record_change()
        self._store.triggers.erase_about(family.root.id)
        self._store.batches.erase_about(family.root.id)
        for memo_key in erasure.memo_keys:
            self._store.memos.pop(memo_key, None)
        for log in erasure.feeds:
            for commit in self._store.events.logs.get(log, ()):
                commit.events[:] = map(erasure.without_values, commit.events)
        return True

    def delete_events(self, before: int) -> bool:
        for aggregate, log in self._store.events.logs.items():
            if aggregate.kind == "feed" or aggregate == CLUSTER:
                log[:-1] = [commit for commit in log[:-1] if commit.at >= before]
        return False

    def delete_memos(self, before: int) -> bool:
        for key in [key for key, (expires_at, _) in self._store.memos.items() if expires_at <= before]:
            del self._store.memos[key]
        return False

    def _unchanged(self, families: Collection[Family]) -> list[Family]:
        return [family for family in families if self.family(family.root.key) == family]

    def _member(self, key: bytes) -> Member:
        store, head = self._store, self._store.head(key)
        return Member(
            key,
            head.id,
            store.flows[key].version,
            head.listed_status,
            head.deactivated_at,
            any(flow_id == head.id for flow_id, _ in store.finding.attention),
            tuple(sorted((name for flow, name in store.due.rows if flow == key), key=str)),
            tuple(sorted(firing for firing in store.triggers.owed if firing.flow_id == head.id)),
        )
