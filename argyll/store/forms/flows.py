"""A Flow as it is stored: its row, and its records, which are read when the rules ask for them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from types import MappingProxyType
from typing import Any, TypeAlias, TypeVar

from argyll.model.definitions.plans import Plan
from argyll.model.errors import Stale
from argyll.model.events import Event, flow_key
from argyll.model.flows.state import Head
from argyll.model.limits import MIB
from argyll.store.forms import large_values, upgrading
from argyll.store.forms.encryption import NO_KEYS, Keys, is_encrypted, masked_form
from argyll.store.forms.formats import check_format
from argyll.store.forms.large_values import Packer, Unpacker
from argyll.store.forms.structs import encode, from_json

T = TypeVar("T")

# Up to this size the records stay in the Flow's own row, so that one read and one write do for all of them.
_INLINE_BYTES = 6000
_HELD_BYTES = 4 * MIB  # of large values that a Flow may take in before it lets go of them
_UNWRITTEN = "{}"  # a record that is all defaults reads the same as none


Fetch: TypeAlias = Callable[[bytes, list[str]], tuple[int, list[str | None]]]
"""Gives a Flow's version, and the text of each named record at that version."""


class StoredFlow:
    """Staging changes it in place, so drop it if the commit fails. A new one needs no `fetch`."""

    def __init__(
        self,
        head: Head,
        root: bytes | None = None,
        inline: bool = True,
        fetch: Fetch | None = None,
        keys: Keys = NO_KEYS,
    ) -> None:
        self.head = head
        self.key = flow_key(head.id)
        self.root = root or self.key
        self.version = 0  # until it is first committed
        self.next_sequence = 0
        self.reserved_until = 0
        self.head_text = ""
        self.keys = keys
        self.is_masked = False  # it gives the masked forms of its records, and so needs no key
        self.plan: Plan | None = None  # set before its records are read, since old ones are upgraded by it
        self._decrypted: dict[str, str] = {}
        self._fetch = fetch
        self._texts: dict[str, str] = {}  # empty for a record that was asked for, and is not there
        self._inline = inline
        self._has_all = fetch is None
        self._packer = Packer()
        self._unpacker = Unpacker(partial(_fetch_large, fetch, self.key))
        self._large_names: set[str] = set()  # that it has staged
        self._large_bytes = 0

    def hold_all(self, lines: Iterable[str]) -> None:
        """Takes in every record, each as its name, a tab and its text."""
        self._has_all = True
        for name, text in (line.split("\t") for line in lines):
            if name.startswith(large_values.PREFIX):
                self._unpacker.add({name: text})
            else:
                self._texts[name] = text

    def read(self, name: str, kind: type[T]) -> T | None:
        if not self._has_all:
            self.prefetch([name])
        if not (text := self._texts.get(name)):
            return None
        if is_encrypted(text):
            text = masked_form(text) if self.is_masked else self._decrypt(name, text)
        return from_json(upgrading.record(name, self._unpacker.unpack(text), kind, self.plan), kind)

    def prefetch(self, names: Iterable[str]) -> None:
        if self._has_all or not self._fetch:
            return
        if not (unread := [name for name in names if name not in self._texts]):
            return
        version, bodies = self._fetch(self.key, unread)
        if version != self.version:
            raise Stale
        self._texts.update((name, body or "") for name, body in zip(unread, bodies, strict=True))
        self._unpacker.prefetch(filter(None, bodies))

    def stage(
        self, records: Mapping[str, object], masked: Mapping[str, object] = MappingProxyType({})
    ) -> dict[str, str] | None:
        """Takes in the head and these records. Returns the rows to write, or None if nothing changed.

        A record that has a masked form is encrypted.
        """
        self._packer, changed = Packer(), {}
        for name, record in records.items():
            text = self._encrypt(name, record, masked[name]) if name in masked else self._packer.pack(record)
            if text != (self._texts.get(name) or _UNWRITTEN):
                changed[name] = text
        head_text = encode(self.head)
        if not changed and head_text == self.head_text:
            return None
        self.head_text = head_text
        self._texts.update(changed)
        large = self._stage_large()
        if not self._inline:
            return changed | large
        self._inline = sum(map(len, self._texts)) + sum(map(len, self._texts.values())) <= _INLINE_BYTES
        return large if self._inline else self._texts | large

    def pack_events(self, events: Sequence[Event]) -> str:
        """For those of the transition that was staged last. Write `unstaged_large_values` with them."""
        return self._packer.pack(events)

    def unstaged_large_values(self) -> dict[str, str]:
        return {
            name: text
            for name, text in self._packer.records.items()
            if name not in self._large_names and name not in self._unpacker
        }

    def let_go_of_large_values(self) -> bool:
        """Does so once it has staged many, or a chain of Steps would gather a copy at each."""
        if self._large_bytes < _HELD_BYTES or not self._fetch:
            return False
        self._large_bytes = 0
        self._unpacker.keep_only()
        return True

    def _decrypt(self, name: str, text: str) -> str:
        if name not in self._decrypted:
            self._decrypted[name] = self.keys.decrypt(text, self.key)
        return self._decrypted[name]

    def _encrypt(self, name: str, record: object, masked: object) -> str:
        """The record is kept whole, because a large value's name is a hash of it."""
        plain, known = encode(record), self._texts.get(name)
        if known and is_encrypted(known) and plain == self._decrypt(name, known):
            return known
        self._decrypted[name] = plain
        if self.keys.first_id not in self.head.key_ids:
            self.head.key_ids += (self.keys.first_id,)
        return f"{self.keys.encrypt(plain, self.key)} {self._packer.pack(masked)}"

    def _stage_large(self) -> dict[str, str]:
        if not self._packer.records:
            return {}
        new = self.unstaged_large_values()
        self._large_names.update(self._packer.records)
        self._large_bytes += sum(map(len, self._packer.records.values()))
        self._unpacker.add(new)
        return new

    @property
    def inline_records(self) -> str | None:
        return "\n".join(map("\t".join, self._texts.items())) if self._inline else None


def from_row(row: tuple[Any, ...], whole: bool, fetch: Fetch, keys: Keys) -> StoredFlow:
    form, root, version, next_sequence, reserved_until, head_text, inline, spilled = row
    check_format(form)
    stored = StoredFlow(upgrading.head(head_text), root, inline is not None, fetch, keys)
    stored.version, stored.next_sequence, stored.head_text = version, next_sequence, head_text
    stored.reserved_until = reserved_until or 0
    if whole or inline is not None:
        stored.hold_all([*(inline.split("\n") if inline else ()), *(spilled or ())])
    return stored


def _fetch_large(fetch: Fetch | None, key: bytes, names: list[str]) -> list[str | None]:
    """A large value never changes, so the Flow's version does not matter."""
    assert fetch, "a new Flow holds all of its large values"
    return fetch(key, names)[1]


def large_values_of(fetch: Fetch, key: bytes) -> Unpacker:
    return Unpacker(partial(_fetch_large, fetch, key))
