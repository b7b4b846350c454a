from datetime import timedelta
from typing import Any

from django.core.management.base import BaseCommand
from django.db import DEFAULT_DB_ALIAS
from django.db.models.functions import Now

from argyll.sdk.django.models import Receipt


class Command(BaseCommand):  # type: ignore[misc]
    help = "Drops the results of old receipts. That work can't be repeated or undone afterwards."

    def add_arguments(self, parser: Any) -> None:
        parser.add_argument("--days", type=float, required=True, help="how old a receipt must be")
        parser.add_argument("--database", default=DEFAULT_DB_ALIAS)

    def handle(self, *, days: float, database: str, **_: Any) -> str:
        old = Receipt.objects.using(database).filter(created_at__lte=Now() - timedelta(days=days))
        return f"Receipts pruned: {old.filter(outputs__isnull=False).update(inputs=None, outputs=None)}"
