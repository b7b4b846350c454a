"""The namespaces themselves, and the few statements that look past the views into the tables of all."""

from psycopg import Rollback

from argyll.model.operations.namespaces import Directory, Namespace
from argyll.model.values.json import dumps, loads
from argyll.store.interface.namespaces import Need
from argyll.store.postgres import views
from argyll.store.postgres.database import Chapter


def _having(rows: str, condition: str = "true") -> str:
    """For an index that begins with the namespace: one step through it for each namespace that is in it."""
    return f"""(
        WITH RECURSIVE found (number) AS (
            SELECT -1 UNION ALL
            SELECT (SELECT min(namespace) FROM {rows} AND namespace > number)
            FROM found WHERE number IS NOT NULL)
        SELECT number FROM found
        WHERE number >= 0 AND (SELECT true FROM {rows} AND namespace = number AND {condition} LIMIT 1))"""


_NEEDS = {
    Need.SWEEP: (
        _having("all_due WHERE sweep_at IS NOT NULL", "pooled = ANY('{t,f}') AND sweep_at <= %(instant)s"),
        _having("all_due WHERE hold IS NOT NULL"),
        "SELECT namespace FROM all_due WHERE lease IS NOT NULL",
        "SELECT namespace FROM all_runner",
    ),
    Need.SCHEDULES: ("SELECT namespace FROM all_schedule_tick WHERE next_tick <= %(instant)s",),
    Need.TURNS: (_having("all_firing WHERE true"), "SELECT namespace FROM all_batch WHERE ended_at IS NULL"),
    Need.EXPIRY: (
        "SELECT namespace FROM all_memo WHERE expires_at <= %(instant)s",
        "SELECT namespace FROM all_signal WHERE (status = 'kept') = true AND expires_at <= %(instant)s",
    ),
    Need.RETENTION: (
        _having(
            "all_flow_state WHERE (put_off_to IS NOT NULL OR (key = root AND deactivated_at IS NOT NULL))",
            "coalesce(put_off_to, deactivated_at) < %(instant)s",
        ),
        _having("all_batch WHERE ended_at IS NOT NULL", "ended_at < %(instant)s"),
    ),
    Need.FIGURES: (
        _having("all_metric WHERE true"),
        _having("all_flow_state WHERE key = root"),
        "SELECT namespace FROM all_connection",
        "SELECT namespace FROM all_signal WHERE status = 'kept'",
    ),
}
_LOAD = """
    SELECT revision, id, name, secrets, number
    FROM namespace_revision LEFT JOIN namespace ON revision <> %s ORDER BY id
"""
_CREATE = """
    WITH new AS (INSERT INTO namespace (id, name, secrets) VALUES (%s, %s, %s) RETURNING number)
    INSERT INTO all_catalog (namespace, revision, updated_at) SELECT number, 0, %s FROM new
"""
_IS_IN_USE = """
    SELECT EXISTS (SELECT FROM all_definition WHERE namespace = %(number)s AND body IS NOT NULL)
        OR EXISTS (SELECT FROM all_flow_state WHERE key = root AND namespace = %(number)s)
"""


class PostgresNamespaces(Chapter):
    def load(self, known: Directory) -> Directory:
        rows = self._database.rows(_LOAD, [known.revision])
        if (revision := rows[0][0]) == known.revision:
            return known
        found = (Namespace(id, loads(name), tuple(all), number) for _, id, name, all, number in rows if id)
        return Directory(revision, tuple(found))

    def save(self, known: Directory, namespace: Namespace) -> bool:
        id, name, secrets, now = (
            namespace.id,
            dumps(namespace.name),
            [*namespace.secrets],
            self._database.now(),
        )
        with self._database.transaction() as connection:
            count_up = "UPDATE namespace_revision SET revision = revision + 1 WHERE revision = %s"
            if not connection.execute(count_up, [known.revision]).rowcount:
                return False
            if id in known.by_id:
                connection.execute(
                    "UPDATE namespace SET name = %s, secrets = %s WHERE id = %s", [name, secrets, id]
                )
            else:
                connection.execute(_CREATE, [id, name, secrets, now])
        return True

    def delete(self, namespace: Namespace) -> bool:
        own = {"number": namespace.number}
        with self._database.transaction() as connection:
            connection.execute("UPDATE namespace_revision SET revision = revision + 1")
            # Catalog writes wait for this row, and a start needs a definition.
            connection.execute("SELECT FROM all_catalog WHERE namespace = %(number)s FOR UPDATE", own)
            [(is_in_use,)] = connection.execute(_IS_IN_USE, own)
            if is_in_use:
                raise Rollback
            # Few indexes begin with the namespace, and to read a whole table through another is slower.
            connection.execute("SET LOCAL enable_seqscan = on")
            for name in views.names(connection):
                connection.execute(f"DELETE FROM all_{name} WHERE namespace = %(number)s", own, prepare=False)
            connection.execute("DELETE FROM namespace WHERE number = %(number)s", own)
        return not is_in_use

    def needing(self, need: Need, instant: int) -> set[int]:
        query = f"SELECT DISTINCT * FROM ({' UNION ALL '.join(_NEEDS[need])}) AS _"
        return {number for (number,) in self._database.rows(query, {"instant": instant})}

    def polled(self) -> dict[int, int]:
        return dict(self._database.rows("SELECT namespace, revision FROM all_catalog WHERE is_polled"))
