"""Checks the sender of a webhook, by its Trigger's scheme. Each check reads only headers and raw bytes."""

import hmac
import os
import re
from base64 import b64encode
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
_ID_HEADERS = {
    Scheme.GITHUB: ("X-GitHub-Delivery",),
    Scheme.SHOPIFY: ("X-Shopify-Webhook-Id", "Shopify-Webhook-Id"),
}

SIGNATURE_HEADERS = {
    Scheme.STANDARD: ("webhook-signature", "svix-signature"),
    Scheme.STRIPE: ("Stripe-Signature",),
    Scheme.GITHUB: ("X-Hub-Signature-256",),
    Scheme.SHOPIFY: ("X-Shopify-Hmac-Sha256", "Shopify-Hmac-Sha256"),
    Scheme.SLACK: ("X-Slack-Signature",),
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
        _header(head, *SIGNATURE_HEADERS[scheme])


def check_sender(head: Head, scheme: Scheme, secret: str, body: bytes, now: int) -> None:
    """Raises Unauthenticated. `now` is in Unix milliseconds."""
    if (signed_at := _CHECKS[scheme](head, secret, body)) is None:
        return
    if not _SECONDS.fullmatch(signed_at) or abs(int(signed_at) - now // 1000) > _TOLERANCE_SECONDS:
        raise Unauthenticated("the signature's timestamp is not within five minutes of now")


def challenge(scheme: Scheme, body: Json) -> str | None:
    """What Slack wants back before it accepts a URL."""
    is_asked = scheme in (Scheme.SLACK, Scheme.TOKEN) and _field(body, "type") == "url_verification"
    return _field(body, "challenge") if is_asked else None


def delivery_id(head: Head, scheme: Scheme, secret: str, raw: bytes, body: Json) -> str | None:
    """A signed delivery that lacks its provider's id goes by its bytes, so that a repeat does nothing more.

    Their hash is keyed, or guesses at a sensitive value could be tried against the id of the Flow.
    """
    if scheme is not Scheme.TOKEN:
        return _providers_id(head, scheme, body) or _hash_of(secret, raw)
    providers = [*_ID_HEADERS, *(each for each, names in SIGNATURE_HEADERS.items() if _first(head, *names))]
    if _field(body, "type") == "event_callback":
        providers.append(Scheme.SLACK)
    ids = (_providers_id(head, each, body) for each in providers)
    return head.headers.get("Idempotency-Key") or next(filter(None, ids), None)


def likeness(head: Head, secret: str, raw: bytes) -> str | None:
    """What the tries of a delivery with no id share. With no body, its headers may be all that it says."""
    return _hash_of(secret, b"%r/%s" % (head.query_string, raw)) if raw else None


def _hash_of(secret: str, sent: bytes) -> str:
    return _hex_mac(secret, b"delivery/" + sent).decode()


def _providers_id(head: Head, scheme: Scheme, body: Json) -> str | None:
    match scheme:
        case Scheme.STANDARD:
            return head.headers.get(f"{_standard_prefix(head)}-id")
        case Scheme.STRIPE:
            return _field(body, "id")
        case Scheme.SLACK:
            return _field(body, "event_id")
    return _first(head, *_ID_HEADERS[scheme])


def _field(body: Json, name: str) -> str | None:
    return key_text(body.get(name)) if isinstance(body, dict) else None


def _standard_prefix(head: Head) -> str:
    """One choice for all three headers, so that the id which counts is the one that was signed."""
    return "webhook" if head.headers.get("webhook-signature") else "svix"


def _standard(head: Head, secret: str, body: bytes) -> None:
    headers = {
        f"webhook-{name}": _header(head, f"{_standard_prefix(head)}-{name}").decode(errors="replace")
        for name in ("id", "timestamp", "signature")
    }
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


def _shopify(head: Head, secret: str, body: bytes) -> None:
    expected = b64encode(hmac.digest(os.fsencode(secret), body, "sha256"))
    _insist(expected, [_header(head, *SIGNATURE_HEADERS[Scheme.SHOPIFY])], "signature")


def _slack(head: Head, secret: str, body: bytes) -> bytes:
    timestamp = _header(head, "X-Slack-Request-Timestamp")
    expected = b"v0=" + _hex_mac(secret, b"v0:" + timestamp + b":" + body)
    _insist(expected, [_header(head, "X-Slack-Signature")], "signature")
    return timestamp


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
    Scheme.SHOPIFY: _shopify,
    Scheme.SLACK: _slack,
    Scheme.TOKEN: _token,
}
"""Each returns the timestamp that was signed, if that has yet to be checked."""


def _first(head: Head, *names: str) -> str | None:
    return next(filter(None, map(head.headers.get, names)), None)


def _header(head: Head, *names: str) -> bytes:
    """The bytes that were sent, which the server has read as Latin-1."""
    if not (value := _first(head, *names)):
        raise Unauthenticated(f"the header {names[0]} is missing")
    return value.encode("latin-1")


def _hex_mac(secret: str, message: bytes) -> bytes:
    return hmac.digest(os.fsencode(secret), message, "sha256").hex().encode()


def _insist(expected: bytes, given: list[bytes], noun: str) -> None:
    """Digests have one length, so the time taken does not even tell how long a token is."""
    wanted = sha256(expected).digest()
    if not any(hmac.compare_digest(wanted, sha256(each).digest()) for each in given):
        raise Unauthenticated(f"the {noun} is not valid")
