import pytest

from tests.simulation.world import World


@pytest.fixture
def unmended(monkeypatch):
    """For a broken rule that has nothing to do with mending, whose breach such worlds show sooner."""
    monkeypatch.setattr(World, "may_be_mended", False)
