"""Making and revoking a namespace's tokens.

A token's text has the time when it was made, and a checksum. So whoever has lately read all the tokens can
refuse nearly any other text without reading them again.
"""

import re
import secrets
from hashlib import sha256
from zlib import crc32

from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.limits import ID
from argyll.model.operations.access import AccessRole, Token
from argyll.model.values.instants import rfc3339
from argyll.store.interface import Store

_TEXT = re.compile(rb"(argyll_([0-9a-f]{12})[0-9a-f]{48})([0-9a-f]{8})")


class Tokens:
    def __init__(self, store: Store) -> None:
        self._store = store

    def create(
        self, name: str, role: AccessRole, groups: tuple[str, ...] = (), expires_at: int | None = None
    ) -> tuple[Token, str]:
        """Returns it with its text, which is kept nowhere."""
        token = Token(name, role, groups, now := self._store.now(), expires_at)
        if expires_at is not None and expires_at <= now:
            raise Invalid(f"expires_at: {rfc3339(expires_at)} has passed")
        start = b"argyll_%012x%s" % (now, secrets.token_hex(24).encode())
        text = b"%s%08x" % (start, crc32(start))
        if not self._store.tokens.add(token, hash_of(text)):
            raise Conflict(f"there is a token named {name!r} already; delete it, or choose another name")
        return token, text.decode()

    def revoke(self, name: str) -> None:
        if not (ID.fullmatch(name) and self._store.tokens.remove(name)):
            raise NotFound(f"there is no token named {name[:200]!r}")


def hash_of(text: bytes) -> bytes:
    return sha256(text).digest()


def made_at(text: bytes) -> int | None:
    """None if `create` can't have made this text."""
    found = _TEXT.fullmatch(text)
    return int(found[2], 16) if found and crc32(found[1]) == int(found[3], 16) else None
