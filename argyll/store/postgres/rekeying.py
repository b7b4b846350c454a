"""Moving every encrypted text to the first key, a row at a time, while the engine runs."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

from argyll.model.errors import NewerFormat, Undecryptable
from argyll.store.forms import upgrading
from argyll.store.forms.encryption import MARK, Keys, is_encrypted
from argyll.store.forms.formats import NEWEST, check_format
from argyll.store.forms.structs import encode
from argyll.store.postgres import batches
from argyll.store.postgres.connections import Connection
from argyll.store.postgres.signals import ERASED
from argyll.store.postgres.triggers import owner_of_failure

Id = TypeVar("Id", bytes, str, int)

# Each finds the next rows that need another key than the first, after a given one.
_FLOWS = """
    SELECT key, id FROM flow_state WHERE key > %(after)s
        AND strpos(head, ',"key_ids":[') > 0 AND strpos(head, ',"key_ids":["' || %(first)s || '"]') = 0
    ORDER BY key LIMIT 1000
"""
_LETTERS = f"""
    SELECT DISTINCT flow, (SELECT id FROM flow_state WHERE key = due.flow) FROM due WHERE flow > %(after)s
        AND starts_with(letter, '{MARK}') AND NOT starts_with(letter, '{MARK}' || %(first)s)
    ORDER BY flow LIMIT 1000
"""
# A signal that was sent before any key was set is encrypted now.
_SIGNALS = f"""
    SELECT id, id FROM signal WHERE id > %(after)s
        AND fingerprint <> '{ERASED}' AND NOT starts_with(fingerprint, '{MARK}' || %(first)s)
    ORDER BY id LIMIT 1000
"""
# So is a failure that was kept then.
_FAILURES = f"""
    SELECT position, trigger || '/' || id FROM trigger_failure
    WHERE position > %(after)s::bigint AND NOT starts_with(body, '{MARK}' || %(first)s)
    ORDER BY position LIMIT 1000
"""
_BATCHES = f"""
    SELECT id, id FROM batch WHERE id > %(after)s AND NOT starts_with(options, '{MARK}' || %(first)s)
    ORDER BY id LIMIT 1000
"""


class Moved(NamedTuple):
    kind: str  # flow, letter, signal, failure or batch
    id: str
    error: str | None  # why it stays as it was


def rekey(connection: Connection, keys: Keys) -> Iterator[Moved]:
    """Each is moved whole or not at all, so this can be stopped and run again."""
    rekeying = _Rekeying(connection, keys)
    for number, id in [(0, ""), *connection.execute("SELECT number, id FROM namespace ORDER BY id")]:
        connection.enter(number)
        for moved in rekeying.everything():
            yield moved._replace(id=f"{moved.id} in {id}") if id else moved


class _Rekeying:
    def __init__(self, connection: Connection, keys: Keys) -> None:
        self._connection = connection
        self._execute = connection.execute
        self._keys = keys

    def everything(self) -> Iterator[Moved]:
        yield from self.each("flow", _FLOWS, b"", self.flow)
        yield from self.each("letter", _LETTERS, b"", self.letters)
        yield from self.each("signal", _SIGNALS, "", self.signal)
        yield from self.each("failure", _FAILURES, 0, self.failure)
        yield from self.each("batch", _BATCHES, "", self.batch)

    def each(self, kind: str, query: str, after: Id, move: Callable[[Id], None]) -> Iterator[Moved]:
        while rows := self._execute(query, {"after": after, "first": self._keys.first_id}).fetchall():
            for key, id in rows:
                try:
                    with self._connection.bounded_transaction():
                        move(key)
                except (Undecryptable, NewerFormat) as error:
                    yield Moved(kind, id, str(error))
                else:
                    yield Moved(kind, id, None)
            after = rows[-1][0]

    def flow(self, key: bytes) -> None:
        """The new version makes any transition that is under way load the Flow again."""
        found = self._execute("SELECT format, head, records FROM flow_state WHERE key = %s FOR UPDATE", [key])
        for form, head_text, inline in found.fetchall():
            check_format(form)
            head = upgrading.head(head_text)
            head.key_ids = (self._keys.first_id,)
            records = inline and "\n".join(self._line(key, line) for line in inline.split("\n"))
            self._execute(
                "UPDATE flow_state SET version = version + 1, format = %s, head = %s, records = %s"
                " WHERE key = %s",
                [NEWEST, encode(head), records, key],
            )
            self._texts(key, "record", "body")

    def letters(self, flow: bytes) -> None:
        self._texts(flow, "due", "letter")

    def signal(self, id: str) -> None:
        found = self._execute(
            "SELECT fingerprint, content FROM signal WHERE id = %s AND fingerprint <> %s FOR UPDATE",
            [id, ERASED],
        )
        for texts in found.fetchall():
            self._execute(
                "UPDATE signal SET fingerprint = %s, content = %s WHERE id = %s",
                [*(self._keys.under_first(text, id.encode()) for text in texts), id],
            )

    def failure(self, position: int) -> None:
        found = self._execute(
            "SELECT trigger, id, body FROM trigger_failure WHERE position = %s FOR UPDATE", [position]
        )
        for trigger_id, id, body in found.fetchall():
            self._execute(
                "UPDATE trigger_failure SET body = %s WHERE position = %s",
                [self._keys.under_first(body, owner_of_failure(trigger_id, id)), position],
            )

    def batch(self, id: str) -> None:
        found = self._execute(
            "SELECT options FROM batch WHERE id = %s AND options IS NOT NULL FOR UPDATE", [id]
        )
        for (options,) in found.fetchall():
            moved = self._keys.under_first(options, batches.owner_of(id))
            self._execute("UPDATE batch SET options = %s WHERE id = %s", [moved, id])

    def _line(self, flow: bytes, line: str) -> str:
        name, text = line.split("\t")
        return f"{name}\t{self._keys.under_first(text, flow)}" if is_encrypted(text) else line

    def _texts(self, flow: bytes, table: str, column: str) -> None:
        """Moves those of a table whose rows go by Flow and name."""
        rows = self._execute(
            f"SELECT name, {column} FROM {table} WHERE flow = %s AND starts_with({column}, %s) FOR UPDATE",
            [flow, MARK],
        ).fetchall()
        self._connection.cursor().executemany(
            f"UPDATE {table} SET {column} = %s WHERE flow = %s AND name = %s",
            ([self._keys.under_first(text, flow), flow, name] for name, text in rows),
        )
