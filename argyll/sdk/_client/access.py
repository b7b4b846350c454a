"""A client's methods for tokens, and for what its own token may do."""

from collections.abc import Iterable
from datetime import UTC, datetime

from argyll.model.answers import Access, NewToken, RoleName, Token
from argyll.sdk._client.exchanges import Engine, Exchange, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method
from argyll.sdk._urls import segment

_Tokens = list[Token]  # inside the class, `list` is a method


class Tokens(Methods[AnyTransport]):
    """Those of the client's namespace. All this needs the role admin."""

    @method
    def create(
        self,
        name: str,
        role: RoleName,
        *,
        groups: str | Iterable[str] = (),
        expires_at: datetime | str | None = None,
    ) -> Exchange[NewToken]:
        """Only this answer has the `token`. A datetime with no zone is local time."""
        body = {"name": name, "role": role, "groups": [groups] if isinstance(groups, str) else [*groups]}
        if isinstance(expires_at, datetime):
            expires_at = expires_at.astimezone(UTC).isoformat()
        if expires_at is not None:
            body["expires_at"] = expires_at
        return typed((yield from self._engine.ask("POST", "/engine/tokens", body)), NewToken)

    @method
    def list(self) -> Exchange[_Tokens]:
        return self._engine.read(_Tokens, "/engine/tokens", "tokens")

    @method
    def delete(self, name: str) -> Exchange[None]:
        """Revokes it within five seconds."""
        yield from self._engine.ask("DELETE", f"/engine/tokens/{segment(name)}")


class AccessMethods(Methods[AnyTransport]):
    def __init__(self, engine: Engine, transport: AnyTransport) -> None:
        super().__init__(engine, transport)
        self.tokens = Tokens(engine, transport)

    @method
    def access(self) -> Exchange[Access]:
        """Who the engine takes this client for."""
        return self._engine.read(Access, "/engine/access")
