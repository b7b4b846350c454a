"""The two pages on the application's database, as written."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from argyll.local.process import free_port
from tests.docs.pages import ROOT, blocks
from tests.packaging.reader import follow
from tests.support import Stack


def test_the_reference_begins_with_a_program_that_runs(tmp_path):
    [program] = blocks(ROOT / "docs/reference/database.md", "python")
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)


def test_the_how_to_goes_from_a_request_to_its_rollback(empty_database_url, terminal):
    page = (ROOT / "docs/how-to/database.md").read_text().replace("8001", str(free_port()))
    secret = {"ARGYLL_SECRET_SHOP_DB": empty_database_url}
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    with Stack("web", "worker", **secret) as stack:
        follow(
            page,
            partial(terminal.run, "sh", "-c", PATH=path, ARGYLL_URL=stack.url, **secret),
            terminal.folder,
        )
        flow = stack.api.deactivated("order-2")
    assert ("no carrier" in flow["error"], flow.get("attention")) == (True, None)
