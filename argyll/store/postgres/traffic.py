"""What all workers share about each Connection: its count of calls, any Retry-After, and its last version."""

from argyll.model.definitions.connections import Connection, Workload, subject_of
from argyll.model.waiting.rates import Counted
from argyll.store.forms import formats
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.due import Traffic
from argyll.store.postgres import database
from argyll.store.postgres.database import HERE, Chapter


class PostgresTraffic(Chapter):
    def last_version(self, connection_id: str) -> Connection:
        [(form, body)] = self._database.rows(
            "SELECT format, last_version FROM connection WHERE id = %s", [connection_id]
        )
        formats.check_format(form)
        return decode(body, Connection)

    def read(self, connection_id: str) -> Traffic:
        [(counted, held_until, slots)] = self._database.rows(
            "SELECT counted, held_until, ARRAY(SELECT number FROM slot WHERE step = %s)"
            " FROM connection WHERE id = %s",
            [subject_of(connection_id), connection_id],
        )
        return Traffic(decode(counted, Counted), held_until, frozenset(slots))

    def recount(self, connection_id: str, before: Counted, after: Counted) -> bool:
        return bool(
            self._database.execute(
                "UPDATE connection SET counted = %s WHERE id = %s AND counted = %s",
                [encode(after), connection_id, encode(before)],
            )
        )

    def hold_back(self, connection_id: str, until: int) -> None:
        self._database.execute(
            "UPDATE connection SET held_until = greatest(held_until, %s) WHERE id = %s",
            [until, connection_id],
        )

    def workloads(self) -> dict[str, Workload]:
        rows = self._database.rows(
            f"""
            SELECT connection, count(*) FILTER (WHERE NOT pooled), count(hold)
            FROM due WHERE {HERE} AND connection IS NOT NULL GROUP BY connection
            """
        )
        return {id: Workload(under_way, waiting) for id, under_way, waiting in rows}


def keep_version(transaction: database.Connection, connection: Connection) -> None:
    transaction.execute(
        """
        INSERT INTO connection (id, format, last_version) VALUES (%s, %s, %s)
        ON CONFLICT (id, namespace) DO UPDATE
            SET (format, last_version) = (excluded.format, excluded.last_version)
        """,
        [connection.id, formats.NEWEST, encode(connection)],
    )
