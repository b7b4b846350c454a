"""A Connection's definition, and its status."""

from typing import Any
from urllib.parse import urlsplit

from marshmallow import post_load, pre_dump

from argyll.model.definitions.connections import BASIC, BODY, Connection, ConnectionStatus, OAuth2
from argyll.model.definitions.headers import (
    SECRET_PREFIX,
    check_is_not_hidden,
    check_plain_header,
    is_secret_reference,
    is_template,
)
from argyll.model.definitions.templates import check_url
from argyll.model.values.json import JsonObject
from argyll.model.waiting.rates import Rate
from argyll.schemas.base import Built, DefinitionSchema, Shape, at, mistake, parts
from argyll.schemas.blocks import shown_headers, shown_url, sorted_headers
from argyll.schemas.fields import (
    NOT_EMPTY,
    Choice,
    Count,
    Duration,
    Flag,
    Id,
    Instant,
    Map,
    Object,
    SetOf,
    Text,
    Whole,
)

_REFERENCE = f"${{{SECRET_PREFIX}NAME}}"
_HAVE_OTHER_USES = ("authorization", "host", "content-type", "webhook-signature", "webhook-timestamp")
_STATUS = ("paused", "under_way", "waiting", "held_until")


class OAuth2Schema(Shape):
    token_url = Text(required=True)
    client_id = Text(f"It may hold {_REFERENCE}", required=True, validate=NOT_EMPTY)
    client_secret = Text(f"A reference of the form {_REFERENCE}", required=True)
    scope = Text("Scopes, with spaces between them")
    style = Choice((BASIC, BODY), "Where the id and the secret are sent; basic by default")
    params = Map(Text(), f"More fields of the request for a token; a value may hold {_REFERENCE}")
    renew_on = SetOf(Whole(least=400, most=499), "Statuses besides 401 that call for a new token")

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> OAuth2:
        _check_url(data, "token_url")
        _check_reference(data, "client_secret")
        if not is_template(data["client_id"]):
            raise mistake("client_id", f"must be printable, and may use ${{...}} only as {_REFERENCE}")
        if not data.get("scope", "").isprintable():
            raise mistake("scope", "has a line break or another unprintable character")
        if "@" in urlsplit(data["token_url"].strip()).netloc:
            raise mistake(
                "token_url", "cannot have a user or password: those are client_id and client_secret"
            )
        params = _sorted_params(data.pop("params", {}))
        return OAuth2(scope=data.pop("scope", None) or None, params=params, **data)

    @pre_dump
    def _take_apart(self, oauth2: OAuth2, **_: Any) -> JsonObject:
        style = None if oauth2.style == BASIC else oauth2.style
        return parts(oauth2) | {"style": style, "params": shown_headers(oauth2.params)}


class RateSchema(Built):
    builds = Rate
    limit = Whole("The most calls that begin in any such time, over all workers", least=1, required=True)
    per = Duration("That time", least=1, required=True)


class ConnectionSchema(DefinitionSchema):
    id = Id(required=True)
    base_url = Text("An http(s) URL, to which each Step's path is added", required=True)
    headers = Map(Text(), f"Added to every call, unless the Step sets them; a value may hold {_REFERENCE}")
    oauth2 = Object(OAuth2Schema)
    sign = Text(f"The key for Standard Webhooks signatures, as a reference of the form {_REFERENCE}")
    rate = Object(RateSchema)
    max_concurrency = Whole("A cap on calls under way, over all its Steps", least=1)
    idempotency_header = Text("A header, such as PayPal-Request-Id, that carries the idempotency key as well")

    def respell(self, data: JsonObject) -> None:
        """What was read, status and all, can be sent back. `paused` by itself is a mistake."""
        if "under_way" in data:
            for name in _STATUS:
                data.pop(name, None)

    @post_load
    def _build(self, data: JsonObject, **_: Any) -> Connection:
        _check_url(data, "base_url")
        if "?" in data["base_url"] or "#" in data["base_url"]:
            raise mistake("base_url", "cannot have a query or a fragment, since paths are added to it")
        if "sign" in data:
            _check_reference(data, "sign")
        headers = sorted_headers(data.pop("headers", {}))
        if "oauth2" in data and any(name.lower() == "authorization" for name, _ in headers):
            raise mistake("headers", "the header Authorization cannot be set: it carries the token of oauth2")
        if "idempotency_header" in data:
            _check_idempotency_header(data["idempotency_header"], headers)
        return Connection(headers=headers, **data)

    @pre_dump
    def _take_apart(self, connection: Connection, **_: Any) -> JsonObject:
        return _parts(connection)


class ConnectionWithStatusSchema(ConnectionSchema):
    paused = Flag(required=True)
    under_way = Count("Work Items whose call has begun and has no result yet", required=True)
    waiting = Count("Work Items that are due and held", required=True)
    held_until = Instant("Present while the Retry-After of a 429 holds all calls back")

    @pre_dump
    def _take_apart(self, status: ConnectionStatus, **_: Any) -> JsonObject:
        shown = {"paused": status.paused, "held_until": status.held_until}
        return _parts(status.connection) | status.workload._asdict() | shown


def _parts(connection: Connection) -> JsonObject:
    return parts(connection) | {
        "base_url": shown_url(connection.base_url),
        "headers": shown_headers(connection.headers),
    }


def _sorted_params(params: dict[str, str]) -> tuple[tuple[str, str], ...]:
    for name, value in params.items():
        if name in ("grant_type", "client_id", "client_secret", "scope"):
            raise mistake("params", f"cannot set {name}, which oauth2 sends by itself")
        if not (name and name.isprintable() and is_template(value)):
            raise mistake("params", f"must be printable, and may use ${{...}} only as {_REFERENCE}")
        with at("params"):
            check_is_not_hidden(value)
    return tuple(sorted(params.items()))


def _check_idempotency_header(name: str, headers: tuple[tuple[str, str], ...]) -> None:
    if name.lower() == "idempotency-key":  # it is always sent, so to name it does no harm
        return
    with at("idempotency_header"):
        check_plain_header(name, "")
    if name.lower() in {*_HAVE_OTHER_USES, *(each.lower() for each, _ in headers)}:
        raise mistake("idempotency_header", f"the header {name} already carries something else")


def _check_url(data: JsonObject, field: str) -> None:
    with at(field):
        check_is_not_hidden(data[field])
        check_url(data[field])


def _check_reference(data: JsonObject, field: str) -> None:
    if not is_secret_reference(data[field]):  # not quoted, since it may be the secret itself
        raise mistake(field, f"must name an environment variable, as {_REFERENCE}")
