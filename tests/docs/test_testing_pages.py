"""The pages about argyll.testing."""

import inspect
import subprocess
import sys

import argyll.testing
from tests.docs.pages import ROOT, apply_diff, blocks, files
from tests.support import clean_environ

HOW_TO = ROOT / "docs/how-to/testing.md"


def run_pytest(folder):
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=native"]
    environ = clean_environ(PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    return subprocess.run(
        command, cwd=folder, env=environ, capture_output=True, text=True, timeout=120
    ).stdout


def test_the_how_to_s_rehearsal_fails_as_shown_until_its_shop_is_mended(tmp_path):
    for name, text in files(HOW_TO):
        (tmp_path / name).write_text(text)
    [story], [fix] = blocks(HOW_TO, "text"), blocks(HOW_TO, "diff")

    printed = run_pytest(tmp_path)
    assert story in printed
    assert "\n1 failed, 2 passed in" in printed

    apply_diff(tmp_path / "shop.py", fix)
    assert "\n3 passed in" in run_pytest(tmp_path)


def test_the_reference_has_every_public_name_and_option():
    page = (ROOT / "docs/reference/testing.md").read_text()
    own = [name for name in vars(argyll.testing.Sandbox) if not name.startswith("_")]
    options = inspect.getfullargspec(argyll.testing.rehearse).kwonlyargs
    assert [name for name in (*argyll.testing.__all__, *own, *options) if f"`{name}" not in page] == []
