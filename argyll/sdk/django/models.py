"""The same tables as `argyll.sdk.sqlalchemy.add_tables` makes."""

from typing import Any

from django.db import models
from django.db.models.functions import Now


class NewId(models.Func):  # type: ignore[misc]
    template = "gen_random_uuid()"
    output_field = models.UUIDField()

    def as_sqlite(self, compiler: Any, connection: Any, **_: Any) -> Any:
        return self.as_sql(compiler, connection, template="lower(hex(randomblob(16)))")


class Receipt(models.Model):  # type: ignore[misc]
    digest = models.TextField(primary_key=True)
    token = models.TextField(null=True)
    step_id = models.TextField()
    status = models.TextField()
    inputs = models.TextField(null=True)
    outputs = models.TextField(null=True)
    created_at = models.DateTimeField(db_default=Now())


class Outbox(models.Model):  # type: ignore[misc]
    id = models.UUIDField(primary_key=True, db_default=NewId())
    body = models.TextField()
    created_at = models.DateTimeField(db_default=Now())

    class Meta:
        indexes = (models.Index(fields=["created_at", "id"], name="argyll_outbox_order"),)
