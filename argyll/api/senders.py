"""Checks the sender of a webhook, by its Trigger's scheme. Each check reads only headers and raw bytes."""

import hmac
import os
import re
from collections.abc import Callable
from hashlib import sha256

import standardwebhooks
from werkzeug.sansio.request import Request as Head

from argyll.model.definitions.headers import signing_key
from argyll.model.definitions.triggers import Scheme, Webhook
from argyll.model.errors import Unauthenticated, Unavailable
from argyll.model.values.json import Json
from argyll.model.waiting.signals import key_text

_TOLERANCE_SECONDS = 300
_SECONDS = re.compile(rb"[0-9]{1,12}")
_SIGNATURE_HEADERS = {
    Scheme.STANDARD: "webhook-signature",
    Scheme.STRIPE: "Stripe-Signature",
    Scheme.GITHUB: "X-Hub-Signature-256",
}
_DELIVERY_HEADERS = {
    Scheme.STANDARD: "webhook-id",
    Scheme.GITHUB: "X-GitHub-Delivery",
    Scheme.TOKEN: "Idempotency-Key",
}


def secret_of(webhook: Webhook) -> str:
    # A secret that was read from a file usually ends in a newline.
    if not (secret := os.environ.get(webhook.variable, "").strip()):
        raise Unavailable(f"the secret {webhook.variable} is not set in the web process's environment")
    return secret


def check_head(head: Head, scheme: Scheme, secret: str) -> None:
    """As much as can be checked before the body is read: a token, or that there is a signature."""
    if scheme is Scheme.TOKEN:
        _token(head, secret, b"")
    else:
        _header(head, _SIGNATURE_HEADERS[scheme])


def check_sender(head: Head, scheme: Scheme, secret: str, body: bytes, now: int) -> None:
    """Raises Unauthenticated. `now` is in Unix milliseconds."""
    if (signed_at := _CHECKS[scheme](head, secret, body)) is None:
        return
    if not _SECONDS.fullmatch(signed_at) or abs(int(signed_at) - now // 1000) > _TOLERANCE_SECONDS:
        raise Unauthenticated("the signature's timestamp is not within five minutes of now")


def delivery_id(head: Head, scheme: Scheme, secret: str, raw: bytes, body: Json) -> str | None:
    """A signed delivery that lacks its id goes by its bytes, so that a replay of it does nothing more.

    Their hash is keyed, or guesses at a sensitive value could be tried against the id of the Flow.
    """
    if scheme is Scheme.STRIPE:
        given = key_text(body.get("id")) if isinstance(body, dict) else None
    else:
        given = head.headers.get(_DELIVERY_HEADERS[scheme])
    return given or (None if scheme is Scheme.TOKEN else _hex_mac(secret, b"delivery/" + raw).decode())


def _standard(head: Head, secret: str, body: bytes) -> None:
    names = ("webhook-id", "webhook-timestamp", "webhook-signature")
    headers = {name: _header(head, name).decode(errors="replace") for name in names}
    try:
        key = signing_key(secret)
    except ValueError:
        raise Unavailable("the Trigger's secret is not a key in base64, as `standard` needs") from None
    try:
        standardwebhooks.Webhook(key).verify(body, headers, json_parse=False)
    except standardwebhooks.WebhookVerificationError as error:
        raise Unauthenticated(
            f"the signature is not valid, or not dated within five minutes of now ({error})"
        ) from None


def _stripe(head: Head, secret: str, body: bytes) -> bytes:
    parts = [part.strip().partition(b"=") for part in _header(head, "Stripe-Signature").split(b",")]
    timestamp = next((value for name, _, value in parts if name == b"t"), b"")
    given = [value for name, _, value in parts if name == b"v1"]
    _insist(_hex_mac(secret, timestamp + b"." + body), given, "signature")
    return timestamp


def _github(head: Head, secret: str, body: bytes) -> None:
    _insist(b"sha256=" + _hex_mac(secret, body), [_header(head, "X-Hub-Signature-256")], "signature")


def _token(head: Head, secret: str, body: bytes) -> None:
    scheme, _, bearer = head.headers.get("Authorization", "").partition(" ")
    given = [token.encode() for token in head.args.getlist("token")]
    if scheme.lower() == "bearer":
        given.append(bearer.strip().encode("latin-1"))
    if not given:
        raise Unauthenticated("a token is needed: send Authorization: Bearer SECRET, or ?token=SECRET")
    _insist(os.fsencode(secret), given, "token")


_CHECKS: dict[Scheme, Callable[[Head, str, bytes], bytes | None]] = {
    Scheme.STANDARD: _standard,
    Scheme.STRIPE: _stripe,
    Scheme.GITHUB: _github,
    Scheme.TOKEN: _token,
}
"""Each returns the timestamp that was signed, if that has yet to be checked."""


def _header(head: Head, name: str) -> bytes:
    """The bytes that were sent, which the server has read as Latin-1."""
    if not (value := head.headers.get(name)):
        raise Unauthenticated(f"the header {name} is missing")
    return value.encode("latin-1")


def _hex_mac(secret: str, message: bytes) -> bytes:
    return hmac.digest(os.fsencode(secret), message, "sha256").hex().encode()


def _insist(expected: bytes, given: list[bytes], noun: str) -> None:
    """Digests have one length, so the time taken does not even tell how long a token is."""
    wanted = sha256(expected).digest()
    if not any(hmac.compare_digest(wanted, sha256(each).digest()) for each in given):
        raise Unauthenticated(f"the {noun} is not valid")
