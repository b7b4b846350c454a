import pytest

from tests.local.terminal import Terminal


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path) as opened:
        yield opened
