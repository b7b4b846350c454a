"""The Celery app, and what any process may ask of its broker."""

from secrets import token_hex

from celery import Celery

from argyll import process
from argyll.model.due import Hint

HANDLE = "argyll.handle"

process.ignore_celery_variables()
app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])


def publish(hints: list[Hint]) -> None:
    """Sends the least that Celery's task protocol allows, in one round trip; `send_task` costs far more."""
    with app.producer_or_acquire() as producer, producer.batch():
        for flow, key, at, needs_worker in hints:
            producer.publish(
                ([flow.hex(), str(key), at, needs_worker], {}, None),
                headers={"task": HANDLE, "id": token_hex(16)},
                exchange="",
                routing_key=app.conf.task_default_queue,
                serializer="json",
            )
