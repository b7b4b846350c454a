"""Pages that quote the project must quote it as it is."""

import os
import re
from functools import partial

import pytest

from argyll.example.shop import create_shop
from argyll.sdk import Client
from argyll.testing import Sandbox
from tests.docs.pages import ROOT, blocks
from tests.packaging.reader import follow
from tests.support.terminal import ARGYLL


def test_the_readme_works_as_written(api, terminal):
    path = f"{ARGYLL.parent}:{os.environ['PATH']}"
    shell = partial(terminal.run, "sh", "-c", PATH=path, ARGYLL_URL=api.url)

    follow((ROOT / "README.md").read_text(), shell, terminal.folder)

    with Client(api.url, token="") as client:
        assert client.state(next(client.flows(goals=["ship"])).id).executions["charge"].phase == "undone"


@pytest.mark.parametrize("page", ["README.md", "docs/tutorial.md"])
def test_a_readers_first_shop_gets_no_warning_beside_the_example(page, caplog):
    exec(blocks(ROOT / page, "python")[0], program := {})

    program["shop"].register(client=Sandbox(create_shop("https://payments.example")))

    assert caplog.messages == []


def test_every_check_that_the_guarantees_cite_exists():
    cited = set(re.findall(r"`([a-z]+(?:_[a-z0-9]+){3,})`", (ROOT / "docs/guarantees.md").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    assert len(cited) > 15
    assert [name for name in cited if f"def {name}(" not in sources] == []
