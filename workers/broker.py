"""The Celery app, and the messages that its task takes."""

import json
import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from secrets import token_hex
from typing import Any

import redis
from celery import Celery

from argyll import process
from argyll.model.flows.due import AnyHint, DueKey, Hint
from argyll.model.flows.holds import Hold

HANDLE = "argyll.handle"
HINTS_HEADER = "argyll_hints"
NAMESPACE_HEADER = "argyll_namespace"

_HINTS_IN_A_MESSAGE = 256
_OPTIONS_OF_A_CONNECTION = (
    "socket_timeout",
    "socket_connect_timeout",
    "socket_keepalive",
    "health_check_interval",
)
_FLOOD = 10  # sendings within a second
_SECOND_PRIORITY = "\x06\x161"  # what Kombu adds to the name of a queue for priority 1
_HOLD = "hold"  # in place of a Flow's key

process.ignore_celery_variables()
app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])
_published: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_FLOOD))  # when, by namespace


def publish(hints: list[AnyHint], namespace: int) -> None:
    """Pushes the least that Celery's task protocol allows, in one round trip. Kombu would cost far more."""
    rows = [_row_of(hint) for hint in dict.fromkeys(hints)]
    parts = (rows[first : first + _HINTS_IN_A_MESSAGE] for first in range(0, len(rows), _HINTS_IN_A_MESSAGE))
    queue = app.conf.task_default_queue + (_SECOND_PRIORITY if _is_flooding(namespace) else "")
    try:
        _redis().lpush(queue, *(_message(each, namespace) for each in parts))
    except Exception:
        _redis().connection_pool.disconnect()  # after a failover, only a new connection finds the new primary
        raise


def _is_flooding(namespace: int) -> bool:
    """Its messages then go behind the others', which a busy worker would otherwise be slow to reach."""
    times = _published[namespace]
    times.append(now := time.monotonic())
    has_rivals = namespace != 0 or len(_published) > 1
    return has_rivals and len(times) == _FLOOD and now - times[0] < 1


@cache
def _redis() -> redis.Redis:
    options = app.conf.broker_transport_options
    return redis.Redis.from_url(
        app.conf.broker_url, **{name: options[name] for name in _OPTIONS_OF_A_CONNECTION}
    )


def _message(rows: list[list[object]], namespace: int) -> str:
    id = token_hex(16)
    return json.dumps(
        {
            "body": "[[],{},null]",
            "content-type": "application/json",
            "content-encoding": "utf-8",
            "headers": {"task": HANDLE, "id": id, HINTS_HEADER: rows, NAMESPACE_HEADER: namespace},
            "properties": {"delivery_tag": id, "delivery_info": {}},
        }
    )


def _row_of(hint: AnyHint) -> list[object]:
    if isinstance(hint, Hold):
        return [_HOLD, str(hint)]
    row = [hint.flow.hex(), str(hint.key), hint.at, hint.needs_worker, hint.step_id, hint.rank]
    return [*row, None, hint.tenant] if hint.tenant else row


def read_hints(rows: Sequence[Sequence[Any]]) -> list[AnyHint]:
    hints: list[AnyHint] = []
    for flow, name, *rest in rows:
        with suppress(ValueError):  # a kind of row that only a later release knows
            is_hold = flow == _HOLD
            hints.append(
                Hold.parse(name) if is_hold else Hint(bytes.fromhex(flow), DueKey.parse(name), *rest[:6])
            )
    return hints
