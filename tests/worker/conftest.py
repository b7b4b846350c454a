import pytest

from argyll.engine.worker import helpers


@pytest.fixture(autouse=True)
def unhurried(monkeypatch):
    """What a round decides must not depend on how busy the machine is."""
    monkeypatch.setattr(helpers, "QUICK_SECONDS", 60)
