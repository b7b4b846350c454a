"""Standard Webhooks signatures: https://www.standardwebhooks.com."""

import hmac
from base64 import b64decode, b64encode


def standard_signature(secret: str, id: bytes, timestamp: bytes, body: bytes) -> bytes:
    """As it stands in `webhook-signature`. Raises ValueError unless the secret is a key in base64."""
    encoded = secret.removeprefix("whsec_").rstrip("=")
    if not (key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)):
        raise ValueError("the key is empty")
    return b"v1," + b64encode(hmac.digest(key, b".".join((id, timestamp, body)), "sha256"))
