import pytest
from click.testing import CliRunner

from argyll.cli import main


@pytest.fixture
def offline(tmp_path, monkeypatch):
    """Runs the command in this process, in an empty folder. A traceback fails the test."""
    monkeypatch.chdir(tmp_path)
    for name in ("ARGYLL_URL", "ARGYLL_TOKEN", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("no_proxy", "*")

    def invoke(*arguments, input=None, **environ):
        return CliRunner().invoke(main, list(map(str, arguments)), input, environ, catch_exceptions=False)

    return invoke


@pytest.fixture
def argyll(offline, api, monkeypatch):
    """The same, on the shared engine."""
    monkeypatch.setenv("ARGYLL_URL", api.url)
    return offline
