"""Connections: what all the Steps of one service share. A plan has only their ids."""

from collections.abc import Iterable
from http import HTTPStatus
from typing import NamedTuple

from msgspec import Struct

from argyll.model.definitions.headers import merged
from argyll.model.waiting.rates import Rate

BASIC, BODY = "basic", "body"

_SUBJECT = "connection:"  # no Step's id has a colon


class OAuth2(Struct, frozen=True, omit_defaults=True):
    """The client credentials grant of RFC 6749."""

    token_url: str
    client_id: str
    client_secret: str  # a secret's reference
    scope: str | None = None
    style: str = BASIC  # where the id and the secret are sent
    params: tuple[tuple[str, str], ...] = ()  # more fields of the request for a token, sorted by name
    renew_on: tuple[int, ...] = ()  # besides 401

    def is_refusal(self, status: int | None) -> bool:
        """Whether a call that gets this status needs a new token."""
        return status == HTTPStatus.UNAUTHORIZED or status in self.renew_on


class Connection(Struct, frozen=True, omit_defaults=True):
    id: str
    base_url: str
    headers: tuple[tuple[str, str], ...] = ()  # sorted by name
    oauth2: OAuth2 | None = None
    sign: str | None = None  # a secret's reference
    rate: Rate | None = None
    max_concurrency: int | None = None
    idempotency_header: str | None = None  # the provider's own name for Idempotency-Key

    def url_of(self, path: str) -> str:
        return self.base_url.strip().rstrip("/") + path.strip()

    def headers_with(self, steps: Iterable[tuple[str, str]]) -> tuple[tuple[str, str], ...]:
        """A Step's headers win over the Connection's."""
        return tuple(merged(dict(self.headers), dict(steps)).items())


class Workload(NamedTuple):
    """How many of a Connection's Work Items have a call under way, and how many are held."""

    under_way: int = 0
    waiting: int = 0


class ConnectionStatus(NamedTuple):
    connection: Connection
    paused: bool
    workload: Workload
    held_until: int | None  # by a Retry-After that has yet to run out


def subject_of(connection_id: str) -> str:
    """What holds, pauses and slots call a Connection, beside Steps."""
    return _SUBJECT + connection_id


def connection_in(subject: str) -> str | None:
    """None if the subject is a Step."""
    return subject.removeprefix(_SUBJECT) if subject.startswith(_SUBJECT) else None
