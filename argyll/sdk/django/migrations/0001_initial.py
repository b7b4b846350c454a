from django.db import migrations, models
from django.db.models.functions import Now

from argyll.sdk.django.models import NewId


class Migration(migrations.Migration):  # type: ignore[misc]
    initial = True

    operations = (
        migrations.CreateModel(
            "Receipt",
            [
                ("digest", models.TextField(primary_key=True, serialize=False)),
                ("token", models.TextField(null=True)),
                ("step_id", models.TextField()),
                ("status", models.TextField()),
                ("inputs", models.TextField(null=True)),
                ("outputs", models.TextField(null=True)),
                ("created_at", models.DateTimeField(db_default=Now())),
            ],
        ),
        migrations.CreateModel(
            "Outbox",
            [
                ("id", models.UUIDField(primary_key=True, serialize=False, db_default=NewId())),
                ("body", models.TextField()),
                ("created_at", models.DateTimeField(db_default=Now())),
            ],
            {"indexes": [models.Index(fields=["created_at", "id"], name="argyll_outbox_order")]},
        ),
    )
