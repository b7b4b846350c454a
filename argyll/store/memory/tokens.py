"""Tokens, for the store in memory."""

from collections.abc import Callable

from msgspec.structs import replace

from argyll.model.operations.access import Holder, Token
from argyll.store.interface.tokens import Holders
from argyll.store.memory.audit import MemoryAudit


class MemoryTokens:
    def __init__(self, now: Callable[[], int], audit: MemoryAudit) -> None:
        self._now = now
        self._audit = audit
        self._by_hash: dict[bytes, Token] = {}

    def add(self, token: Token, hash: bytes) -> bool:
        if is_free := all(each.name != token.name for each in self._by_hash.values()):
            self._by_hash[hash] = token
            self._audit.record_change()
        return is_free

    def remove(self, name: str) -> bool:
        for hash in (found := [hash for hash, each in self._by_hash.items() if each.name == name]):
            del self._by_hash[hash]
            self._audit.record_change()
        return bool(found)

    def listed(self) -> list[Token]:
        return sorted(self._by_hash.values(), key=lambda each: each.name)

    def holders(self, known: Holders) -> Holders:
        if (mark := sum(map(int.from_bytes, self._by_hash))) == known.mark:
            return known
        return Holders({hash: Holder.of(each, "default") for hash, each in self._by_hash.items()}, mark)

    def note_use(self, hash: bytes) -> None:
        if token := self._by_hash.get(hash):
            self._by_hash[hash] = replace(token, last_used=self._now())
