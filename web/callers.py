"""Whose a token is: a root token's, one that an admin has made, or the issuer's JWT.

All three are looked up in memory. A token that is refused learns nothing but where its own roles are.
"""

import asyncio
import hmac
import time
from base64 import urlsafe_b64decode
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress

from argyll.engine.engine import Engine
from argyll.engine.tokens import hash_of, made_at
from argyll.model.errors import Conflict, Forbidden, Unauthenticated, Unavailable
from argyll.model.operations.access import ANONYMOUS, Caller, Holder
from argyll.store.interface.tokens import Holders
from web.copies import Copy

_TOKEN_PROTOCOL = "bearer."
_FRESH_SECONDS = 1
_STALE_SECONDS = 3  # with a look each second at what is held open, a revocation takes less than five
_LOOK_SECONDS = 1
_COMMIT_MS = 15_000  # within which a new token is stored
_NOTE_USE_SECONDS = 60
_MOST_REFUSED = 10_000


class Callers:
    def __init__(self, engine: Engine) -> None:
        settings = engine.settings
        self._is_open = settings.auth_off
        self._roots = [(hash_of(token.encode()), caller) for token, caller in settings.tokens.items()]
        self._stored = _StoredTokens(engine)
        self._issuer = None
        if settings.sign_on:
            from web.sign_on import Issuer  # its libraries would slow every other engine's start

            self._issuer = Issuer(settings.sign_on)
        self._held_open: dict[tuple[bytes, str], set[Callable[[], None]]] = {}
        self._looks: set[asyncio.Task[None]] = set()

    async def identify(self, environ: Mapping[str, str], namespace: str) -> Caller:
        return ANONYMOUS if self._is_open else await self._caller(_token(environ), namespace)

    def check_new_token(self, name: str) -> None:
        if self._is_open:
            raise Conflict(
                "access control is off, so anybody could make a token that would still be good once it is on:"
                " set ARGYLL_API_TOKENS first"
            )
        if any(caller.name == name for _, caller in self._roots):
            raise Conflict(f"a root token is named {name!r}; choose another name")

    @contextmanager
    def ending_with_token(
        self, environ: Mapping[str, str], namespace: str, end: Callable[[], None]
    ) -> Iterator[None]:
        """For a request that stays open on the loop. It is ended if its token expires or is revoked."""
        if self._is_open:
            yield
            return
        if (ends := self._held_open.get(key := (_token(environ), namespace))) is None:
            ends = self._held_open[key] = set()
            self._looks.add(task := asyncio.create_task(self._keep_looking(key)))
            task.add_done_callback(self._looks.discard)
        ends.add(end)
        try:
            yield
        finally:
            ends.discard(end)

    async def _keep_looking(self, key: tuple[bytes, str]) -> None:
        ends = self._held_open[key]
        try:
            while ends:
                await asyncio.sleep(_LOOK_SECONDS)
                with suppress(Unavailable):  # then nothing can be read for it either
                    await self._caller(*key)
        except (Unauthenticated, Forbidden):
            for end in list(ends):
                end()
        finally:
            del self._held_open[key]

    async def _caller(self, token: bytes, namespace: str) -> Caller:
        hash = hash_of(token)
        # Hashes have one length, and all are compared, so the time taken tells nothing.
        if roots := [caller for known, caller in self._roots if hmac.compare_digest(known, hash)]:
            return roots[0]
        holder = None
        if (made := made_at(token)) is not None:
            holder = await self._stored.holder_of(hash, made)
        elif self._issuer:
            holder = await self._issuer.holder_of(token, hash)
        if not holder or (holder.expires_at is not None and holder.expires_at <= time.time() * 1000):
            raise Unauthenticated("the token is not valid")
        if not (caller := holder.caller_in(namespace)):
            own = ", ".join(sorted({place for place, _ in holder.roles}))  # the console links to these
            raise Forbidden("the token has no role in this namespace" + (own and f", only in: {own}"))
        if made is not None:
            self._stored.note_use(hash)
        return caller


class _StoredTokens:
    """Those of all namespaces. While they are in use, one query a second asks whether they have changed."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._copy = Copy("tokens", self._read, Holders({}))
        self._as_of = 0  # by the store's clock
        self._refused: set[bytes] = set()
        self._noted_at: dict[bytes, float] = {}

    async def holder_of(self, hash: bytes, made: int) -> Holder | None:
        copy = self._copy
        if hash in self._refused:
            return None
        holder, age = copy.value.by_hash.get(hash), time.monotonic() - copy.read_at
        may_be_new = -_COMMIT_MS < made - self._as_of < age * 1000 + _COMMIT_MS
        if age < _STALE_SECONDS and (holder or not may_be_new):
            copy.refresh(_FRESH_SECONDS)
            return holder
        copy.refresh()
        if not (holder := (await copy.latest()).by_hash.get(hash)):
            # Nobody has a token before it is stored, so this one will never be good.
            if len(self._refused) >= _MOST_REFUSED:
                self._refused.clear()
            self._refused.add(hash)
        return holder

    def note_use(self, hash: bytes) -> None:
        now = time.monotonic()
        if hash not in self._noted_at or now - self._noted_at[hash] > _NOTE_USE_SECONDS:
            self._noted_at[hash] = now
            self._copy.thread.submit(self._engine.store.tokens.note_use, hash)  # a failure costs nothing

    def _read(self, known: Holders) -> Holders:
        store = self._engine.store
        as_of, holders = store.now(), store.tokens.holders(known)
        self._as_of = as_of
        return holders


def _token(environ: Mapping[str, str]) -> bytes:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    if scheme.lower() == "bearer":
        return token.strip().encode()
    # A browser can't set a WebSocket's headers, but it can offer subprotocols.
    for offer in map(str.strip, environ.get("HTTP_SEC_WEBSOCKET_PROTOCOL", "").split(",")):
        if offer.startswith(_TOKEN_PROTOCOL):
            try:
                return urlsafe_b64decode(offer.removeprefix(_TOKEN_PROTOCOL) + "==")
            except ValueError:
                raise Unauthenticated("the token in the subprotocol must be in base64url") from None
    raise Unauthenticated("a token is needed: send the header Authorization: Bearer TOKEN")
