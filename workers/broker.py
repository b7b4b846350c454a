"""The Celery app, and the messages that its task takes."""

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
_HOLD = "hold"  # in place of a Flow's key

process.ignore_celery_variables()
app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])


def publish(hints: list[AnyHint], namespace: int) -> None:
    """Sends the least that Celery's task protocol allows, in one round trip; `send_task` costs far more."""
    rows = [_row_of(hint) for hint in dict.fromkeys(hints)]
    producer = _producer()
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
                )
    except Exception:
        _producer.cache_clear()  # after a failover, only a new connection finds the new primary
        producer.connection.collect()
        raise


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
