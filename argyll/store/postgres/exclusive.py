"""The queues of exclusive keys in Postgres.

Commits that join or leave a key's queue take turns, by an advisory lock. So a new Flow's position is later
than any in the queue, and a Flow that leaves sees everyone who has joined behind it.
"""

from collections.abc import Collection, Sequence

from argyll.model.flows.due import DueTime
from argyll.model.flows.messages import YourTurn
from argyll.model.values.digests import digest
from argyll.model.waiting.exclusive import KeyMove
from argyll.store.changes import Change
from argyll.store.forms.structs import encode
from argyll.store.postgres import due
from argyll.store.postgres.connections import Connection
from argyll.store.postgres.database import Database

# Keys share these, because Postgres has room for a few thousand locks and one commit may have more keys.
_LOCKS = 1024
_LOCK_CLASS = 0x6B657973  # "keys"

# The transaction's id is what `end_stalled_sessions` knows a frozen holder of these locks by.
_LOCK = (
    "SELECT txid_current(), pg_advisory_xact_lock(%s, number) FROM unnest((SELECT %b::integer[])) AS number"
)
# The subquery hides how many keys there are. Otherwise Postgres plans anew whenever they are few.
_WANTED = "unnest((SELECT %b::text[])) AS wanted"
_FIRST = "SELECT * FROM exclusive WHERE key_digest = wanted ORDER BY position LIMIT 1"

# The name is new each time, or reading an earlier letter could delete this one unread.
# A Flow may also get one when it is no further on, which costs it only a look at its queues.
_WAKE = f"""
    INSERT INTO due (flow, name, at, sweep_at, pooled, letter)
    SELECT DISTINCT flow, 'letter/turn/' || txid_current(), %s::bigint, %s::bigint, false, %s
    FROM {_WANTED}, LATERAL ({_FIRST}) AS first WHERE NOT held
    RETURNING {due.HINT}
"""


def key_digest(key: str) -> str:
    """A key is any text; this is what is indexed."""
    return digest(key)[:32]


def firsts(database: Database, keys: Collection[str]) -> dict[str, str]:
    digests = {key_digest(key): key for key in keys}
    rows = database.rows(
        f"SELECT wanted, flow_id FROM {_WANTED}, LATERAL ({_FIRST}) AS first",
        [list(digests)],
    )
    return {digests[wanted]: flow_id for wanted, flow_id in rows}


def commit_in_turn(
    connection: Connection, changes: Sequence[Change], statement: str, params: dict[str, str]
) -> set[bytes]:
    """Runs the commit statement under the locks, and writes a letter to the Flows that are next."""
    keys = _digests(changes, KeyMove.JOIN, KeyMove.JOIN_IF_FREE, KeyMove.LEAVE)
    left, now = _digests(changes, KeyMove.LEAVE), changes[-1].now
    with connection.one_round_trip():
        connection.execute(
            _LOCK,
            [_LOCK_CLASS, sorted({int(key[:8], 16) % _LOCKS for key in keys})],
        )
        written = connection.execute(statement, params, prepare=True)
        sweep_at = DueTime(now, needs_worker=False).first_sweep(now)
        letters = connection.execute(_WAKE, [now, sweep_at, encode(YourTurn()), left]) if left else None
    won = {key for (key,) in written}
    if letters and (winner := next((each for each in changes if each.flow.key in won), None)):
        winner.woken = due.hints(letters.fetchall())
    return won


def needs_turn(changes: Sequence[Change]) -> bool:
    return any(move is not KeyMove.TAKE for each in changes for move, _ in each.effects.exclusive.values())


def _digests(changes: Sequence[Change], *moves: KeyMove) -> list[str]:
    found = (each for change in changes for each in change.effects.exclusive.values() if each.move in moves)
    return [key_digest(key) for each in found for key in each.keys]
