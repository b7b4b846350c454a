"""Publishes the attempts of task Steps to users' Celery brokers."""

import asyncio
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from typing import Any
from urllib.parse import unquote, urlsplit
from uuid import uuid4

from celery import Celery

from argyll import redis_urls
from argyll.calls import answers, contents
from argyll.calls.redaction import Redactor
from argyll.model.calls.attempts import Accepted, Call, FailedAttempt, TaskMessage
from argyll.model.definitions.headers import fill_in
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, LongDecimal, dumps

_PATIENCE_SECONDS = 3
_REST_SECONDS = 1
_IDLE_SECONDS = 1


class Brokers:
    """Kombu blocks, so each broker has a thread of its own. One that hangs holds up no other Step."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._brokers: dict[str, _Broker] = {}

    async def publish(self, call: Call, task: TaskMessage, timeout_ms: int) -> Accepted | FailedAttempt:
        if not (broker := self._brokers.get(task.broker)):
            url = fill_in(task.broker, self._environ)
            broker = self._brokers[task.broker] = _Broker(_checked(task.broker, url))
        expires = datetime.now(UTC) + timedelta(milliseconds=timeout_ms)
        return await asyncio.wrap_future(broker.thread.submit(broker.publish, call, task, expires))

    def close(self) -> None:
        for broker in self._brokers.values():
            broker.thread.submit(broker.disconnect)
            broker.thread.shutdown(wait=False)


class _Broker:
    def __init__(self, url: str) -> None:
        self.thread = ThreadPoolExecutor(1, "argyll-broker")
        self._url = url
        self._celery = Celery(set_as_current=False)
        self._producer: Any = None
        self._last_failure, self._rests_until = "", 0.0
        self._used_at = 0.0

    def publish(self, call: Call, task: TaskMessage, expires: datetime) -> Accepted | FailedAttempt:
        """After a failure, the messages that have lined up fail at once, and do not each wait for it."""
        arguments = _as_celery_reads(call.body)
        if time.monotonic() < self._rests_until:
            return FailedAttempt(self._last_failure, unanswered=True)
        # The arguments are left out of `kwargsrepr`, which Celery logs.
        headers, properties, body, _ = self._celery.amqp.as_task_v2(
            str(uuid4()), task.name, kwargs=arguments, expires=expires, ignore_result=True, kwargsrepr="{...}"
        )
        # A failure on an open connection leaves doubt, and an idle one may have died unnoticed.
        if time.monotonic() > self._used_at + _IDLE_SECONDS:
            self.disconnect()
        try:
            self._producer = self._producer or self._connect()
            self._producer.publish(
                dumps(body).encode(),
                content_type="application/json",
                content_encoding="utf-8",
                routing_key=task.queue,
                headers=headers | contents.engine_headers(call),
                **properties,
            )
        except Exception as error:
            may_have_arrived = self._producer is not None
            self.disconnect()
            self._rests_until = time.monotonic() + _REST_SECONDS
            self._last_failure = self._explain(task, error)
            return FailedAttempt(self._last_failure, unanswered=True, in_doubt=may_have_arrived)
        self._used_at = time.monotonic()
        return Accepted()

    def disconnect(self) -> None:
        if producer := self._producer:
            self._producer = None
            producer.connection.collect()

    def _connect(self) -> Any:
        timeouts = ("socket_connect_timeout", "socket_timeout", "read_timeout", "write_timeout")
        options = dict.fromkeys(timeouts, _PATIENCE_SECONDS) | {"confirm_publish": True}
        connection = self._celery.connection_for_write(
            self._url, connect_timeout=_PATIENCE_SECONDS, transport_options=options
        )
        return self._celery.amqp.Producer(connection.ensure_connection(max_retries=0).channel())

    def _explain(self, task: TaskMessage, error: Exception) -> str:
        password = unquote(urlsplit(self._url).password or "")
        text = Redactor(filter(None, [self._url, password])).error(f"{type(error).__name__}: {error}")
        return answers.shorten(f"the broker {task.broker} did not take the message: {text}")


def _checked(reference: str, url: str) -> str:
    """Kombu would quote a part of a password that it misreads, and look up any other secret as a host."""
    try:
        parts = urlsplit(url)
        is_url = bool(parts.scheme and parts.hostname) and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise Invalid(f"the broker {reference} must be a URL with a host, and any password percent-encoded")
    try:
        return redis_urls.normalise(url) if parts.scheme in ("redis", "rediss") else url
    except ValueError as error:
        raise Invalid(f"the broker {reference} {error}") from None


def _as_celery_reads(value: Json) -> Json:
    """It would round a long decimal to a float, so that goes in its own form for a Decimal."""
    if isinstance(value, LongDecimal):
        return {"__type__": "decimal", "__value__": value.text}
    if isinstance(value, dict) and value.keys() == {"__type__", "__value__"}:
        raise Invalid(
            "an input has just the keys __type__ and __value__, which Celery would not read as data"
        )
    if isinstance(value, dict):
        return {key: _as_celery_reads(each) for key, each in value.items()}
    return [_as_celery_reads(each) for each in value] if isinstance(value, list) else value
