"""A Django project in one module, which test_django.py runs with database settings and an engine's URL."""

import asyncio
import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import django
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import Client

from argyll.sdk import Client as EngineClient
from argyll.sdk import Fail, Service, outbox, step
from argyll.testing import Sandbox

settings.configure(
    DATABASES={"default": json.loads(sys.argv[1]) | {"ATOMIC_REQUESTS": True}},
    INSTALLED_APPS=["argyll.sdk.django"],
    ROOT_URLCONF=__name__,
    ALLOWED_HOSTS=["testserver"],
    SECRET_KEY="only for tests",
)
django.setup()
seen, sold_out = {}, set()


def column(query, *values):
    with connection.cursor() as cursor:
        cursor.execute(query, values)
        return [row[0] for row in cursor.fetchall()] if cursor.description else []


@step(output="held", once="default")
def reserve(sku: str) -> str:
    column("INSERT INTO hold VALUES (%s)", sku)
    time.sleep(0.1)
    if sku == "commit":
        transaction.commit()
    if sku in sold_out:
        raise Fail("sold out")
    return sku


@reserve.compensator
def release(held: str) -> None:
    column("DELETE FROM hold WHERE sku = %s", held)


@step
def ship(held: str) -> None:
    if held == "lost":
        raise Fail("no carrier")


shop = Service(reserve, ship, public=True)
urlpatterns = shop.urls


def call(sku, action="invoke", attempt=1):
    headers = {"Argyll-Receipt-Token": sku, "Argyll-Attempt": str(attempt), "Argyll-Outcome": "unknown"}
    path = f"/argyll/steps/reserve/{action}"
    return Client().post(path, {"sku": sku}, "application/json", headers=headers).status_code


seen["without tables"] = call("early")
call_command("migrate", verbosity=0)
call_command("makemigrations", "argyll", check=True, verbosity=0)
column("CREATE TABLE hold (sku text)")

with ThreadPoolExecutor(4) as pool:
    seen["repeats"] = list(pool.map(call, ["A"] * 4))
seen["commit"] = call("commit")
seen["undone"] = [call("B"), call("B", "compensate"), call("B")]
sold_out.add("C")
seen["slow"] = [call("C", attempt=2), sold_out.clear(), call("C")]

with transaction.atomic():
    started = [outbox.start("default", "ship", {"sku": sku}) for sku in ("D", "lost")]
with suppress(Fail), transaction.atomic():
    outbox.start("default", "ship", {"sku": "rolled back"})
    raise Fail
started.append(asyncio.run(outbox.astart("default", "ship", {"sku": "E"})))
column("INSERT INTO argyll_outbox (body) VALUES ('null')")
sandbox = Sandbox(shop)
seen["drained"] = sandbox.drain("default")
seen["flows"] = [sandbox.wait(id).status for id in started]

with shop.working(client=EngineClient(sys.argv[2], token="")) as engine:
    flows = [engine.start(ship, {"sku": sku}) for sku in ("F", "G", "lost")]
    seen["on a runner"] = [engine.wait(id, timeout=20).status for id in flows]

seen["pruned"] = [call_command("prune_receipts", days=days) for days in (1, 0)]
seen["after pruning"] = [call("A"), call("A", "compensate")]
seen["held"] = column("SELECT sku FROM hold ORDER BY sku")
print(json.dumps(seen))
