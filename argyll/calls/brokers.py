"""Publishes the attempts of task Steps to users' Celery brokers."""

import asyncio
import re
import ssl
import time
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple
from urllib.parse import SplitResult, parse_qsl, unquote, urlsplit
from uuid import uuid4

from celery import Celery

from argyll import redis_urls
from argyll.calls import answers, contents
from argyll.calls.redaction import Redactor
from argyll.model.calls.attempts import Accepted, Call, FailedAttempt, TaskMessage
from argyll.model.definitions.headers import fill_in
from argyll.model.definitions.steps import Exchange
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, LongDecimal, dumps

_PATIENCE_SECONDS = 3
_REST_SECONDS = 1
_IDLE_SECONDS = 1

_REDIS, _RABBITMQ = ("redis", "rediss"), ("amqp", "amqps", "pyamqp")
_TLS_FILES = ("ssl_ca_certs", "ssl_certfile", "ssl_keyfile")
_NOT_ROUTED = (312, 403, 404)  # AMQP's codes: no queue took it, no permission, no such exchange
_PERSISTENT = 2


class _Address(NamedTuple):
    url: str
    options: dict[str, Any]  # of the connection


class _NoQueue(Exception):
    """Redis's counterpart of AMQP's returned message."""


class Brokers:
    """Kombu blocks, so each broker has a thread of its own. One that hangs holds up no other Step."""

    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._brokers: dict[str, _Broker] = {}

    async def publish(self, call: Call, task: TaskMessage, timeout_ms: int) -> Accepted | FailedAttempt:
        url = fill_in(task.broker, self._environ)  # each time, since a namespace may lose a secret
        if not (broker := self._brokers.get(task.broker)):
            # Celery's way to list the nodes of a cluster, of which the first that answers is used.
            addresses = [_address(task.broker, each) for each in re.split(r";(?=\w+://)", url)]
            broker = self._brokers[task.broker] = _Broker(addresses)
        expires = datetime.now(UTC) + timedelta(milliseconds=timeout_ms)
        return await asyncio.wrap_future(
            broker.thread.submit(broker.publish, call, task, timeout_ms, expires)
        )

    def close(self) -> None:
        for broker in self._brokers.values():
            broker.thread.submit(broker.disconnect)
            broker.thread.shutdown(wait=False)


class _Broker:
    def __init__(self, addresses: list[_Address]) -> None:
        self.thread = ThreadPoolExecutor(1, "argyll-broker")
        self._addresses = addresses
        self._celery = Celery(set_as_current=False)
        self._producer: Any = None
        self._last_failure, self._rests_until = "", 0.0
        self._used_at = 0.0

    def publish(
        self, call: Call, task: TaskMessage, timeout_ms: int, expires: datetime
    ) -> Accepted | FailedAttempt:
        """After a failure, the messages that have lined up fail at once, and do not each wait for it."""
        arguments = _as_celery_reads(call.body)
        if time.monotonic() < self._rests_until:
            return FailedAttempt(self._last_failure, unanswered=True)
        # The arguments are left out of `kwargsrepr`, which Celery logs.
        headers, properties, body, _ = self._celery.amqp.as_task_v2(
            str(uuid4()), task.name, kwargs=arguments, expires=expires, ignore_result=True, kwargsrepr="{...}"
        )
        headers |= contents.engine_headers(call) | {"Argyll-Timeout": str(timeout_ms)}
        if task.output:
            headers["Argyll-Output"] = task.output
        # A failure on an open connection leaves doubt, and an idle one may have died unnoticed.
        if time.monotonic() > self._used_at + _IDLE_SECONDS:
            self.disconnect()
        try:
            self._producer = self._producer or self._connect()
            self._producer.publish(
                dumps(body).encode(),
                content_type="application/json",
                content_encoding="utf-8",
                headers=headers,
                delivery_mode=_PERSISTENT,
                mandatory=True,  # or RabbitMQ would confirm a message that no queue took
                confirm_timeout=_PATIENCE_SECONDS,
                **self._route(task.to),
                **properties,
            )
        except Exception as error:
            may_have_arrived = self._producer is not None
            self.disconnect()
            # The broker is well, so other Steps' messages go on.
            if may_have_arrived and (isinstance(error, _NoQueue) or _code(error) in _NOT_ROUTED):
                return FailedAttempt(self._explain(task, error), unanswered=True)
            self._rests_until = time.monotonic() + _REST_SECONDS
            self._last_failure = self._explain(task, error)
            return FailedAttempt(self._last_failure, unanswered=True, in_doubt=may_have_arrived)
        self._used_at = time.monotonic()
        return Accepted()

    def disconnect(self) -> None:
        if producer := self._producer:
            self._producer = None
            producer.connection.collect()

    def _route(self, to: str | Exchange) -> dict[str, Any]:
        """Nothing is declared on RabbitMQ: the app's workers would be refused if their settings differed."""
        if isinstance(to, str):
            return {"routing_key": to}
        if self._producer.connection.transport.driver_type == "redis":  # where the sender does the routing
            channel = self._producer.channel
            channel.exchange_declare(to.name, to.type.value)
            if not channel.typeof(to.name).lookup(channel.get_table(to.name), to.name, to.routing_key, None):
                raise _NoQueue
        return {"exchange": to.name, "routing_key": to.routing_key}

    def _connect(self) -> Any:
        for address in self._addresses[:-1]:
            with suppress(Exception):
                return self._connect_to(address)
        return self._connect_to(self._addresses[-1])

    def _connect_to(self, address: _Address) -> Any:
        timeouts = ("socket_connect_timeout", "socket_timeout", "read_timeout", "write_timeout")
        options = dict.fromkeys(timeouts, _PATIENCE_SECONDS) | {"confirm_publish": True}
        connection = self._celery.connection_for_write(
            address.url, connect_timeout=_PATIENCE_SECONDS, transport_options=options, **address.options
        )
        return self._celery.amqp.Producer(connection.ensure_connection(max_retries=0).channel())

    def _explain(self, task: TaskMessage, error: Exception) -> str:
        if isinstance(error, _NoQueue) or _code(error) == _NOT_ROUTED[0]:
            to = task.to
            place = to if isinstance(to, str) else f"for the key {to.routing_key} of the exchange {to.name}"
            return f"the broker {task.broker} has no queue {place}: a Celery worker makes it when it starts"
        urls = [each.url for each in self._addresses]
        secrets = [*urls, *(unquote(urlsplit(url).password or "") for url in urls)]
        text = Redactor(filter(None, secrets)).error(f"{type(error).__name__}: {error}")
        return answers.shorten(
            f"the broker {task.broker} did not take the message: {text}"
        ) + redis_urls.advice(error)


def _code(error: Exception) -> object:
    return getattr(error, "reply_code", None)


def _address(reference: str, url: str) -> _Address:
    """Kombu would quote a part of a password that it misreads, and look up any other secret as a host."""
    if (scheme := re.match(r"([\w+]{1,30})://", url)) and scheme[1].lower() not in _REDIS + _RABBITMQ:
        raise Invalid(
            f"the broker {reference} is {scheme[0]}, which the engine can't publish to:"
            " it takes redis://, rediss://, amqp:// and amqps://"
        )
    try:
        parts = urlsplit(url)
        is_url = bool(scheme and parts.hostname) and parts.port != 0
    except ValueError:
        is_url = False
    if not is_url:
        raise Invalid(f"the broker {reference} must be a URL with a host, and any password percent-encoded")
    try:
        return _Address(redis_urls.normalise(url), {}) if parts.scheme in _REDIS else _of_rabbitmq(parts)
    except ValueError as error:
        raise Invalid(f"the broker {reference} {error}") from None


def _of_rabbitmq(parts: SplitResult) -> _Address:
    """Kombu checks no host name unless it is given one, and hands py-amqp a URL's ssl_ options misnamed."""
    query = dict(parse_qsl(parts.query))
    options: dict[str, Any] = {"login_method": query.get("login_method")}
    if parts.scheme == "amqps" or any(name.startswith("ssl") for name in query):
        tls = redis_urls.with_verification(query)
        options["ssl"] = {name.removeprefix("ssl_"): tls.get(name) for name in _TLS_FILES}
        if tls["ssl_check_hostname"] == "true":
            options["ssl"]["server_hostname"] = parts.hostname
        options["ssl"]["cert_reqs"] = ssl.CERT_NONE if tls["ssl_cert_reqs"] == "none" else ssl.CERT_REQUIRED
    return _Address(f"{parts.scheme}://{parts.netloc}{parts.path}".replace(";", "%3B"), options)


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
