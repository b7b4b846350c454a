"""Follows docs/tutorial.md, outside the checkout. Only its port is changed."""

import os
import re
from functools import partial

import pytest

from argyll.local.process import free_port
from tests.packaging.reader import follow


@pytest.mark.parametrize("environment", ["installed", "installed_from_git"])
def test_the_tutorial_works_as_written(request, environment, pytestconfig, database_url, redis_url, terminal):
    installed, port = request.getfixturevalue(environment), free_port()
    page = (pytestconfig.rootpath / "docs/tutorial.md").read_text()
    page = page.replace("8080", str(port))
    settings = {"PORT": port, "ARGYLL_URL": f"http://127.0.0.1:{port}", "PYTHONUNBUFFERED": 1}
    settings |= {"DATABASE_URL": database_url, "REDIS_URL": redis_url}
    shell = partial(terminal.run, "sh", "-c", PATH=f"{installed}:{os.environ['PATH']}", **settings)

    _, shop = follow(page, shell, terminal.folder)

    assert re.findall("refunded .*", shop.output) == [
        "refunded c-42 60",
        "refunded c-42 24",
        "refunded c-7 12",
    ]
