"""Telling the engine's calls from other people's."""

import hmac
import os
import time
from collections.abc import Mapping

from argyll.model.calls.signatures import standard_signature
from argyll.sdk._errors import ArgyllError

_TOLERANCE_SECONDS = 300


class Secret:
    """A call either bears the secret or is signed with it. The headers' names are in lower case."""

    def __init__(self, variable: str) -> None:
        self._value = os.environ.get(variable, "").strip()
        if not self._value:
            raise ArgyllError(f"{variable} is not set")

    def is_borne(self, headers: Mapping[str, str]) -> bool:
        return hmac.compare_digest(
            headers.get("authorization", "").encode(), f"Bearer {self._value}".encode()
        )

    def has_signed(self, headers: Mapping[str, str], body: bytes, action: str) -> bool:
        id, timestamp = headers.get("webhook-id", ""), headers.get("webhook-timestamp", "")
        try:
            is_recent = abs(time.time() - float(timestamp)) <= _TOLERANCE_SECONDS
            expected = standard_signature(self._value, id.encode(), timestamp.encode(), body)
        except ValueError:
            return False
        sent = headers.get("webhook-signature", "").encode().split()
        is_genuine = any(hmac.compare_digest(each, expected) for each in sent)
        return is_genuine and is_recent and _names_this_work(id, headers, action)


def _names_this_work(id: str, headers: Mapping[str, str], action: str) -> bool:
    """A signature covers no other header, so a copy of a call could otherwise pass for new work."""
    token = headers.get("argyll-receipt-token", "")
    fits_action = id == token if action == "invoke" else id.startswith(f"{token}:compensate")
    return fits_action and id == headers.get("idempotency-key", token)
