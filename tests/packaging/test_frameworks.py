"""Follows the page on FastAPI and Django, in a project that has modules named like ours."""

import os
from functools import partial

import pytest

from argyll.local.process import free_port
from argyll.sdk import Client, Fail, Service, step
from tests.packaging.reader import follow

OWN_MODULES = {
    "web.py": "OWNER = 'the shop'",
    "celeryconfig.py": "broker_url = 'memory://'\ntask_default_queue = 'the-shops-queue'",
    "workers.py": "import argyll.sdk, celery\napp = celery.Celery(config_source='celeryconfig')",
}
LOOK = (
    "python manage.py shell -v 0 -c 'import argyll.sdk, web, workers;"
    " print(web.OWNER, workers.app.conf.task_default_queue, Booking.objects.count())'"
)


@step(after="booking_id")
def ship() -> None:
    raise Fail("no carrier")


@pytest.mark.parametrize("environment", ["installed", "installed_from_git"])
def test_the_page_works_as_written(request, environment, pytestconfig, api, sources, terminal):
    for name, text in OWN_MODULES.items():
        (terminal.folder / name).write_text(text)
    page = (pytestconfig.rootpath / "docs/how-to/fastapi-and-django.md").read_text()
    page = page.replace("8001", str(free_port()))
    path = f"{request.getfixturevalue(environment)}:{os.environ['PATH']}"
    shell = partial(terminal.run, "sh", "-c", PATH=path, ARGYLL_URL=api.url, PYTHONUNBUFFERED=1)

    follow(page, shell, terminal.folder)

    with Client(api.url, token="") as engine, Service(ship).working(client=engine):
        [booked] = engine.run("ship", {"customer": "bo", "total": 1}).executions["book"].work_items.values()
    assert booked.status == "compensated"
    shell(LOOK).shows("the shop the-shops-queue 1\n")
    shell("celery --app workers report").shows("the-shops-queue")
