"""A Flow as it is stored: its row, and its records, which are read when the rules ask for them."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TypeAlias, TypeVar

from argyll.model.errors import Stale
from argyll.model.events import flow_key
from argyll.model.flows import Head
from argyll.store import formats
from argyll.store.database import Database
from argyll.store.formats import check_format
from argyll.store.forms import decode, encode

T = TypeVar("T")

# Up to this size the records stay in the Flow's own row, so that one read and one write do for all of them.
_INLINE_BYTES = 6000
_UNWRITTEN = "{}"  # a record that is all defaults reads the same as none

_ROW = "format, root, version, next_sequence, reserved_until, head, records"
_LOAD = f"SELECT {_ROW}, NULL FROM flow WHERE key = %s"
_LOAD_WHOLE = rf"""
    SELECT {_ROW},
           CASE WHEN records IS NULL THEN ARRAY(SELECT name || E'\t' || body FROM record WHERE flow = key) END
    FROM flow WHERE key = %s
"""
_READ_RECORDS = """
    SELECT (SELECT version FROM flow WHERE key = %(key)s),
           ARRAY(SELECT (SELECT body FROM record WHERE flow = %(key)s AND name = wanted)
                 FROM unnest(%(names)s::text[]) AS wanted)
"""


Fetch: TypeAlias = Callable[[bytes, list[str]], tuple[int, list[str | None]]]
"""Gives a Flow's version, and the text of each named record at that version."""


class StoredFlow:
    """Staging changes it in place, so drop it if the commit fails. With no `fetch`, it has every record."""

    def __init__(
        self, head: Head, root: bytes | None = None, inline: bool = True, fetch: Fetch | None = None
    ) -> None:
        self.head = head
        self.key = flow_key(head.id)
        self.root = root or self.key
        self.version = 0  # until it is first committed
        self.next_sequence = 0
        self.reserved_until = 0
        self.format = formats.FIRST
        self.head_text = ""
        self._fetch = fetch
        self._texts: dict[str, str | None] = {}
        self._inline = inline

    def read(self, name: str, kind: type[T]) -> T | None:
        if self._fetch:
            self.prefetch([name])
        text = self._texts.get(name)
        return None if text is None else decode(text, kind)

    def prefetch(self, names: Iterable[str]) -> None:
        if not self._fetch or not (unread := [name for name in names if name not in self._texts]):
            return
        version, bodies = self._fetch(self.key, unread)
        if version != self.version:
            raise Stale
        self._texts.update(zip(unread, bodies, strict=True))

    def stage(self, records: Mapping[str, object]) -> dict[str, str] | None:
        """Takes in the head and these records. Returns the rows to write, or None if nothing changed."""
        texts = ((name, encode(record)) for name, record in records.items())
        changed = {name: text for name, text in texts if text != (self._texts.get(name) or _UNWRITTEN)}
        head_text = encode(self.head)
        if not changed and head_text == self.head_text:
            return None
        self.head_text = head_text
        if self.format < formats.NEWEST:
            self.format = max(self.format, *map(formats.of_record, (self.head, *map(records.get, changed))))
        self._texts.update(changed)
        if not self._inline:
            return changed
        held = {name: text for name, text in self._texts.items() if text}
        self._inline = sum(map(len, held)) + sum(map(len, held.values())) <= _INLINE_BYTES
        return {} if self._inline else held

    @property
    def inline_records(self) -> str | None:
        return "\n".join([f"{name}\t{text}" for name, text in self._texts.items()]) if self._inline else None


def load(database: Database, key: bytes, whole: bool = False) -> StoredFlow | None:
    if not (rows := database.rows(_LOAD_WHOLE if whole else _LOAD, [key])):
        return None
    [(form, root, version, next_sequence, reserved_until, head_text, inline, spilled)] = rows
    check_format(form)
    fetch = None if whole or inline is not None else partial(_fetch, database)
    stored = StoredFlow(decode(head_text, Head), root, inline is not None, fetch)
    stored.version, stored.next_sequence, stored.head_text = version, next_sequence, head_text
    stored.format, stored.reserved_until = form, reserved_until or 0
    stored._texts = dict(line.split("\t") for line in (inline.split("\n") if inline else spilled or ()))
    return stored


def _fetch(database: Database, key: bytes, names: list[str]) -> tuple[int, list[str | None]]:
    [(version, bodies)] = database.rows(_READ_RECORDS, {"key": key, "names": names})
    return version, bodies


def reserve(database: Database, key: bytes, now: int, until: int) -> bool:
    return bool(
        database.execute(
            """
            UPDATE flow SET reserved_until = %s, version = version + 1
            WHERE key = %s AND coalesce(reserved_until, 0) <= %s
            """,
            [until, key, now],
        )
    )
