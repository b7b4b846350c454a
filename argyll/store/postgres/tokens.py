"""The tokens that admins have made."""

from typing import Any

from argyll.model.operations.access import AccessRole, Holder, Token
from argyll.store.interface.tokens import Holders
from argyll.store.postgres.database import HERE, Chapter

_FIELDS = "name, role, groups, created_at, expires_at, last_used"
_PART_OF_MARK = "hashtextextended(encode(hash, 'hex'), 0)"
_MARK = f"SELECT coalesce(sum({_PART_OF_MARK}), 0) FROM all_token"
# A token that was made while its namespace was being deleted has no place, and is good nowhere.
_HOLDERS = f"""
    SELECT {_PART_OF_MARK}, hash, CASE WHEN namespace = 0 THEN 'default' ELSE place END, {_FIELDS}
    FROM all_token LEFT JOIN (SELECT number, id AS place FROM namespace) AS _ ON number = namespace
"""


class PostgresTokens(Chapter):
    def add(self, token: Token, hash: bytes) -> bool:
        return bool(
            self._database.execute(
                """
                INSERT INTO token (name, hash, role, groups, created_at, expires_at)
                VALUES (%s, %s, %s, %s, %s, %s) ON CONFLICT DO NOTHING
                """,
                [token.name, hash, str(token.role), list(token.groups), token.created_at, token.expires_at],
            )
        )

    def remove(self, name: str) -> bool:
        return bool(self._database.execute(f"DELETE FROM token WHERE name = %s AND {HERE}", [name]))

    def listed(self) -> list[Token]:
        rows = self._database.rows(f"SELECT {_FIELDS} FROM token WHERE {HERE} ORDER BY name")
        return [_token(*row) for row in rows]

    def holders(self, known: Holders) -> Holders:
        if self._database.rows(_MARK)[0][0] == known.mark:
            return known
        rows = self._database.rows(_HOLDERS)
        by_hash = {hash: Holder.of(_token(*rest), place) for _, hash, place, *rest in rows if place}
        return Holders(by_hash, sum(row[0] for row in rows))

    def note_use(self, hash: bytes) -> None:
        query = "UPDATE all_token SET last_used = greatest(last_used, %s) WHERE hash = %s"
        self._database.execute(query, [self._database.now(), hash])


def _token(name: str, role: str, groups: list[str], *instants: Any) -> Token:
    return Token(name, AccessRole[role.upper()], tuple(groups), *instants)
