"""The Celery app, and what any process may ask of its broker."""

from celery import Celery

from argyll.engine.hints import Hint

HANDLE = "argyll.handle"

app = Celery("argyll", config_source="celeryconfig", include=["workers.tasks"])


def publish(hints: list[Hint]) -> None:
    with app.producer_or_acquire() as producer:
        for flow, *rest in hints:
            app.send_task(HANDLE, [flow.hex(), *rest], producer=producer, ignore_result=True)
