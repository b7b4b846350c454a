"""The Celery app, its task and its beat."""

from workers.broker import app, publish

__all__ = ["app", "publish"]
