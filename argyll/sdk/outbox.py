"""Starts and signals that happen if, and only if, the application's transaction commits.

    with Sessions.begin() as session:
        session.add(order)
        outbox.start(session, "ship", {"order": 17})

Each inserts a row into `argyll_outbox`, which a Trigger with `outbox` has the workers read. `connection` is a
SQLAlchemy session or connection, a psycopg connection, or the alias of a Django database.
"""

import secrets
import time
import uuid
from typing import Any, TypedDict, Unpack

from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from argyll.model.values.json import JsonObject
from argyll.sdk._client.bodies import Goals, StartOptions, Values, signal_request, start_request
from argyll.sdk._client.exchanges import encode
from argyll.sdk._databases import execute_async, executor, naming_missing_tables
from argyll.sdk._options import Duration

__all__ = ["asignal", "astart", "signal", "start"]

_INSERT = "INSERT INTO argyll_outbox (id, body) VALUES (:id, :body)"


class _SignalOptions(TypedDict, total=False):
    fail: str | None
    id: str | None
    ttl: Duration | None
    token: str | None


def start(
    connection: Any, goals: Goals, inputs: Values | None = None, **options: Unpack[StartOptions]
) -> str:
    """Returns the id that the Flow will have."""
    return _insert(connection, "start", _start(goals, inputs, options))


async def astart(
    connection: Any, goals: Goals, inputs: Values | None = None, **options: Unpack[StartOptions]
) -> str:
    return await _insert_async(connection, "start", _start(goals, inputs, options))


def signal(
    connection: Any,
    name: str,
    key: str | float,
    values: Values | None = None,
    **options: Unpack[_SignalOptions],
) -> str:
    """Returns the id that the signal will have."""
    return _insert(connection, "signal", signal_request(name, key, values, **options))


async def asignal(
    connection: Any,
    name: str,
    key: str | float,
    values: Values | None = None,
    **options: Unpack[_SignalOptions],
) -> str:
    return await _insert_async(connection, "signal", signal_request(name, key, values, **options))


def _start(goals: Goals, inputs: Values | None, options: StartOptions) -> JsonObject:
    id = options.get("id")
    return start_request(goals, inputs, options) | {"id": str(uuid.uuid4()) if id is None else id}


def _insert(connection: Any, effect: str, body: JsonObject) -> str:
    with naming_missing_tables():
        executor(connection)(_INSERT, _row(effect, body))
    return str(body["id"])


async def _insert_async(connection: Any, effect: str, body: JsonObject) -> str:
    with naming_missing_tables():
        await execute_async(connection, _INSERT, _row(effect, body))
    return str(body["id"])


def _row(effect: str, body: JsonObject) -> dict[str, str]:
    """The rows of one transaction have one `created_at`, so their ids keep them in order."""
    fields: JsonObject = {effect: body}
    TraceContextTextMapPropagator().inject(fields)  # adds nothing unless a span is current
    return {"id": f"{time.time_ns():016x}{secrets.token_hex(8)}", "body": encode(fields).decode()}
