"""What a Connection adds to a request at the moment that it is sent: its URL, token and signature."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from msgspec.structs import replace
from standardwebhooks import Webhook

from argyll.calls.transport import Request
from argyll.model.calls.attempts import Call
from argyll.model.definitions.connections import Connection
from argyll.model.definitions.headers import fill_in, merged, secrets_in, signing_key
from argyll.model.errors import Invalid

_SIGNED = ("webhook-id", "webhook-timestamp", "webhook-signature")


class Credentials(NamedTuple):
    connection: Connection
    token: str | None

    @property
    def header_names(self) -> set[str]:
        """In lower case."""
        return {*(("authorization",) if self.token else ()), *(_SIGNED if self.connection.sign else ())}

    def complete(self, call: Call) -> Call:
        """The call with a whole URL, and with all its headers."""
        http = replace(call.http, endpoint=self.connection.url_of(call.http.endpoint))
        name = self.connection.idempotency_header
        # It wins over a Step's header of that name, whose fixed value would make all its calls one.
        headers = merged(dict(call.headers), {name: call.idempotency_key} if name else {})
        return replace(call, http=http, headers=self.connection.headers_with(headers.items()))

    def secrets(self, environ: Mapping[str, str]) -> list[str]:
        """Those that an answer could echo. The service may be the one that issues the tokens."""
        oauth2 = self.connection.oauth2
        references = [("", each) for each in (self.connection.sign, oauth2 and oauth2.client_secret) if each]
        references += oauth2.params if oauth2 else ()
        return secrets_in(references, environ) + ([self.token] if self.token else [])

    def with_token(self, request: Request) -> Request:
        return _with(request, {"Authorization": f"Bearer {self.token}"}) if self.token else request

    def signed(self, request: Request, id: str, environ: Mapping[str, str]) -> Request:
        if not (reference := self.connection.sign):
            return request
        secret = fill_in(reference, environ)
        try:
            key = signing_key(secret)
        except ValueError:
            raise Invalid(f"the secret {reference[2:-1]} must be a key in base64, after any whsec_") from None
        now = datetime.now(UTC)
        values = id, str(int(now.timestamp())), Webhook(key).sign(id, now, request.body or b"")
        return _with(request, dict(zip(_SIGNED, values, strict=True)))


def _with(request: Request, added: dict[str, str]) -> Request:
    return replace(request, headers=merged(request.headers, added))
