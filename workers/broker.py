"""The Celery app, and the messages that its task takes."""

import time
from collections import defaultdict, deque
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from secrets import token_hex
from typing import Any

from celery import Celery

from argyll import process
from argyll.model.flows.due import AnyHint, DueKey, Hint
from argyll.model.flows.holds import Hold

HANDLE = "argyll.handle"
HINTS_HEADER = "argyll_hints"
NAMESPACE_HEADER = "argyll_namespace"

_HINTS_IN_A_MESSAGE = 256
_FLOOD = 10  # sendings within a second
_HOLD = "hold"  # in place of a Flow's key

process.ignore_celery_variables()
app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])
_published: defaultdict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_FLOOD))  # when, by namespace


def publish(hints: list[AnyHint], namespace: int) -> None:
    """Sends the least that Celery's task protocol allows, in one round trip; `send_task` costs far more."""
    rows = [_row_of(hint) for hint in dict.fromkeys(hints)]
    producer, priority = _producer(), int(_is_flooding(namespace))  # Redis gives out 0 first
    try:
        with producer.batch():
            for first in range(0, len(rows), _HINTS_IN_A_MESSAGE):
                some = rows[first : first + _HINTS_IN_A_MESSAGE]
                producer.publish(
                    ((), {}, None),
                    headers={
                        "task": HANDLE,
                        "id": token_hex(16),
                        HINTS_HEADER: some,
                        NAMESPACE_HEADER: namespace,
                    },
                    exchange="",
                    routing_key=app.conf.task_default_queue,
                    serializer="json",
                    priority=priority,
                )
    except Exception:
        _producer.cache_clear()  # after a failover, only a new connection finds the new primary
        producer.connection.collect()
        raise


def _is_flooding(namespace: int) -> bool:
    """Its messages then go behind the others', which a busy worker would otherwise be slow to reach."""
    times = _published[namespace]
    times.append(now := time.monotonic())
    has_rivals = namespace != 0 or len(_published) > 1
    return has_rivals and len(times) == _FLOOD and now - times[0] < 1


@cache
def _producer() -> Any:
    """One thread of a process publishes, so it needs no pool."""
    return app.amqp.Producer(app.connection_for_write(), auto_declare=False)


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
