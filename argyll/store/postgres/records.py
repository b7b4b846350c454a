"""The records of a Flow that are not in its own row."""

from argyll.loops import may_take_long
from argyll.store.postgres.database import Database

_SLOW_TO_PARSE_BYTES = 256 * 1024

READ_RECORDS = """
    SELECT (SELECT version FROM flow_state WHERE key = %(key)s),
           ARRAY(SELECT (SELECT body FROM record WHERE flow = %(key)s AND name = wanted)
                 FROM unnest(%(names)s::text[]) AS wanted)
"""


def read_records(database: Database, key: bytes, names: list[str]) -> tuple[int, list[str | None]]:
    [(version, bodies)] = database.rows(READ_RECORDS, {"key": key, "names": names})
    if sum(len(body) for body in bodies if body) > _SLOW_TO_PARSE_BYTES:
        may_take_long()
    return version, bodies
