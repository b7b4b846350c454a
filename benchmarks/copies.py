"""Makes very many Flows in seconds, by copying the rows of a real one."""

import psycopg

from argyll.model.events import flow_key

_FLOWS = """
    CREATE TEMPORARY TABLE copy ON COMMIT DROP AS
    WITH added AS (
        INSERT INTO flow_state (key, root, id, created_at, deactivated_at, version, next_sequence, format,
                                status, head, records)
        SELECT new.key, new.key, new.id, created_at, deactivated_at, version, next_sequence, format, status,
               replace(head, '"id":' || to_json(model.id), '"id":' || to_json(new.id)), records
        FROM unnest(%(keys)s::bytea[], %(ids)s::text[]) AS new (key, id), flow_state AS model
        WHERE model.key = %(model)s
        RETURNING key, position
    ) TABLE added
"""
_BY_KEY = {
    "record": "name, body",
    "due": "name, at, sweep_at, pooled, hold, step, rank, connection, retrying",
}
_BY_POSITION = {"label": "name", "failure": "at, step, code, status"}


def copy_flow(connection: psycopg.Connection, flow_id: str, count: int) -> None:
    """The copies are named ID-0, ID-1 and so on. It copies no children, events, waits or attention."""
    ids, model = [f"{flow_id}-{number}" for number in range(count)], flow_key(flow_id)
    with connection.transaction():
        connection.execute(_FLOWS, {"keys": list(map(flow_key, ids)), "ids": ids, "model": model})
        for table, columns in _BY_KEY.items():
            connection.execute(
                f"""INSERT INTO {table} (flow, {columns})
                SELECT key, {columns} FROM copy, {table} WHERE flow = %s""",
                [model],
            )
        for table, columns in _BY_POSITION.items():
            connection.execute(
                f"""INSERT INTO {table} (position, {columns})
                SELECT copy.position, {columns} FROM copy, {table}
                WHERE {table}.position = (SELECT position FROM flow_state WHERE key = %s)""",
                [model],
            )
