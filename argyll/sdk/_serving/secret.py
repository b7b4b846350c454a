"""Telling the engine's calls from other people's."""

import hmac
import os
from collections.abc import Mapping

from standardwebhooks import Webhook, WebhookVerificationError

from argyll.model.definitions.headers import signing_key
from argyll.sdk._errors import ArgyllError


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
        """Within five minutes of now."""
        try:
            Webhook(signing_key(self._value)).verify(body, dict(headers), json_parse=False)
        except (ValueError, WebhookVerificationError):
            return False
        return _names_this_work(headers["webhook-id"], headers, action)


def _names_this_work(id: str, headers: Mapping[str, str], action: str) -> bool:
    """A signature covers no other header, so a copy of a call could otherwise pass for new work."""
    token = headers.get("argyll-receipt-token", "")
    fits_action = id == token if action == "invoke" else id.startswith(f"{token}:compensate")
    return fits_action and id == headers.get("idempotency-key", token)
