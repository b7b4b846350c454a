"""Single sign-on: whose a JWT is, by the keys of the one issuer that the engine trusts."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import jwt
import requests

from argyll.model.errors import Unavailable
from argyll.model.operations.access import AccessRole, Holder
from argyll.model.values.json import Json, JsonObject
from argyll.settings import SignOn, is_protected
from web.copies import Copy

log = logging.getLogger(__name__)

_ASYMMETRIC = [f"{family}{bits}" for family in ("RS", "PS", "ES") for bits in (256, 384, 512)] + ["EdDSA"]
_ROLES = {str(role): role for role in AccessRole}
_FRESH_SECONDS = 300
_COOL_SECONDS = 3  # however many unknown keys are named, the issuer is asked only so often
_TIMEOUT_SECONDS = 3
_SKEW_SECONDS = 60  # by which the issuer's clock may be ahead
_MOST_VERIFIED = 10_000


class _Published(NamedTuple):
    issuer: str  # as it spells itself, with or without a last slash
    keys: list[jwt.PyJWK]
    verified: dict[bytes, Holder]  # by the hashes of their tokens; they go when the keys do

    def keys_named(self, id: str | None) -> list[jwt.PyJWK]:
        return [key for key in self.keys if id in (None, key.key_id)]


class Issuer:
    """While it is down, the keys that were last read stay good."""

    def __init__(self, settings: SignOn) -> None:
        self._settings = settings
        self._published = Copy("issuer's keys", self._read, _Published("", [], {}))

    async def holder_of(self, token: bytes, hash: bytes) -> Holder | None:
        """It may have expired. Raises Unavailable if only the issuer could tell."""
        published = self._published
        if not (holder := published.value.verified.get(hash)) or self._is_old:
            try:
                holder = await self._verify(token, hash)
            except (jwt.PyJWTError, RecursionError, OverflowError, TypeError) as error:
                log.debug("a JWT was refused: %s", type(error).__name__)
                return None
        published.refresh(_FRESH_SECONDS)
        return holder

    @property
    def _is_old(self) -> bool:
        return time.monotonic() - self._published.tried_at > 2 * _FRESH_SECONDS

    async def _verify(self, token: bytes, hash: bytes) -> Holder:
        published, audience = self._published, self._settings.audience
        # A token that is not even meant for us must cost the issuer nothing.
        checks: Any = {"verify_signature": False, "verify_aud": True, "verify_exp": True}
        unverified = jwt.decode_complete(token, options=checks, audience=audience)
        if str(unverified["payload"].get("iss")).rstrip("/") != self._settings.issuer:
            raise jwt.InvalidIssuerError
        if unverified["header"].get("alg") not in _ASYMMETRIC:
            raise jwt.InvalidAlgorithmError

        if not published.value.keys_named(id := unverified["header"].get("kid")):
            published.refresh(_COOL_SECONDS)
            await published.latest()
        elif self._is_old:  # nobody has come for long, and the key may have been withdrawn
            published.refresh()
            with suppress(Unavailable):
                await published.latest()

        found = published.value
        for key in found.keys_named(id):
            with suppress(jwt.InvalidSignatureError, jwt.InvalidAlgorithmError):
                claims = jwt.decode(
                    token,
                    key,
                    [key.algorithm_name],
                    {"require": ["exp", "sub"]},
                    audience=audience,
                    issuer=found.issuer,
                    leeway=_SKEW_SECONDS,
                )
                if len(found.verified) >= _MOST_VERIFIED:
                    found.verified.clear()
                return found.verified.setdefault(hash, holder_by(claims, self._settings))
        published.refresh(_COOL_SECONDS)  # a new key may have the id of the old one, or none
        raise jwt.InvalidSignatureError

    def _read(self, _: _Published) -> _Published:
        issuer = self._settings.issuer
        try:
            about = _fetch(f"{issuer}/.well-known/openid-configuration")
            if about["issuer"].rstrip("/") != issuer:
                raise ValueError(f"it calls itself {about['issuer']!r}")
            keys = jwt.PyJWKSet.from_dict(_fetch(about["jwks_uri"])).keys
        except (OSError, ValueError, LookupError, TypeError, AttributeError, jwt.PyJWTError) as error:
            log.warning("the keys of ARGYLL_OIDC_ISSUER could not be read: %r", error)
            raise Unavailable("the issuer's keys could not be read; the engine's log has the cause") from None
        signing = [key for key in keys if key.algorithm_name in _ASYMMETRIC and key.public_key_use != "enc"]
        return _Published(about["issuer"], signing, {})


def _fetch(url: str) -> Any:
    if not is_protected(url):
        raise ValueError(f"{url!r} is not an https:// URL")
    response = requests.get(url, timeout=_TIMEOUT_SECONDS, allow_redirects=False)
    if response.status_code != 200:
        raise ValueError(f"{url!r} answered {response.status_code}")
    return response.json()


def holder_by(claims: JsonObject, settings: SignOn) -> Holder:
    """Some issuers let people type any address, so one that is marked as unverified names nobody."""
    email = None if claims.get("email_verified") in (False, "false") else claims.get("email")
    name = email if email and isinstance(email, str) else claims["sub"]
    if not (name and name.isprintable()):
        raise jwt.exceptions.InvalidSubjectError
    words = (word.split(":") for text in _texts(claims, settings.roles_claim) for word in text.split())
    roles = tuple((each[1], _ROLES[each[2]]) for each in words if _is_role(each))
    return Holder(name, roles, tuple(_texts(claims, settings.groups_claim)), int(claims["exp"]) * 1000)


def _is_role(parts: list[str]) -> bool:
    return len(parts) == 3 and parts[0] == "argyll" and parts[2] in _ROLES


def _texts(value: Json, path: str) -> Iterator[str]:
    """A dot reaches into an object, or is part of a name such as https://example.com/roles."""
    for name, inner in value.items() if isinstance(value, dict) else ():
        if name == path:
            yield from (each for each in (inner if isinstance(inner, list) else [inner]) if type(each) is str)
        elif path.startswith(f"{name}."):
            yield from _texts(inner, path[len(name) + 1 :])
