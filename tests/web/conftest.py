import pytest

from tests.support import Stack
from tests.web.clients import FRIEND, HOOK_SECRET, TOKENS


@pytest.fixture(scope="session")
def guarded():
    """An engine with tokens and a small body limit. It has no worker, so it calls nothing."""
    with Stack(
        "web",
        ARGYLL_AUTH=None,
        ARGYLL_API_TOKENS=",".join(f"{role}:{token}" for role, token in TOKENS.items()),
        ARGYLL_CORS_ORIGINS=FRIEND,
        ARGYLL_ALLOWED_HOSTS="127.0.0.1,engine.example:8443",
        ARGYLL_SECRET_HOOK=HOOK_SECRET,
        MAX_BODY_BYTES=100_000,
        LOG_LEVEL="debug",
    ) as stack:
        yield stack


@pytest.fixture
def admin(guarded):
    yield guarded.api
    guarded.api.empty_catalog()
