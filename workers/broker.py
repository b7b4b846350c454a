"""The Celery app, and the messages that its task takes."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from secrets import token_hex
from typing import Any

from celery import Celery

from argyll import process
from argyll.model.flows.due import DueKey, Hint

HANDLE = "argyll.handle"
HINTS_HEADER = "argyll_hints"

_HINTS_IN_A_MESSAGE = 256

process.ignore_celery_variables()
app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])


def publish(hints: list[Hint]) -> None:
    """Sends the least that Celery's task protocol allows, in one round trip; `send_task` costs far more.

    The list goes in a header, and its first hint also in the arguments. A worker of the first release
    reads only those, and leaves the rest to the sweep.
    """
    rows = [[flow.hex(), str(key), *rest] for flow, key, *rest in hints]
    producer = _producer()
    try:
        with producer.batch():
            for first in range(0, len(rows), _HINTS_IN_A_MESSAGE):
                some = rows[first : first + _HINTS_IN_A_MESSAGE]
                producer.publish(
                    (some[0][:4], {}, None),
                    headers={"task": HANDLE, "id": token_hex(16), HINTS_HEADER: some},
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


def read_hints(rows: Sequence[Sequence[Any]]) -> list[Hint]:
    hints = []
    for flow, name, *rest in rows:
        with suppress(ValueError):  # a kind of row that only a later release knows
            hints.append(Hint(bytes.fromhex(flow), DueKey.parse(name), *rest[:4]))
    return hints
