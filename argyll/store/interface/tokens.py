"""The tokens that admins have made."""

from typing import NamedTuple, Protocol

from argyll.model.operations.access import Holder, Token


class Holders(NamedTuple):
    """Those of every namespace, by the hashes of their tokens."""

    by_hash: dict[bytes, Holder]
    mark: int = 0  # it differs for any other set of tokens


class TokenStore(Protocol):
    def add(self, token: Token, hash: bytes) -> bool:
        """False if its name is in use."""

    def remove(self, name: str) -> bool: ...

    def listed(self) -> list[Token]:
        """In the order of their names."""

    # These two reach every namespace, since a token is looked up before it is known to belong anywhere.

    def holders(self, known: Holders) -> Holders:
        """Returns `known` itself if it is up to date."""

    def note_use(self, hash: bytes) -> None: ...
