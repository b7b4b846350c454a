"""`pytest --quick` leaves out the tests that need a server, a browser or an installation.

Nothing has to be marked. A test is known by its fixtures, or else is skipped as it starts a server.
"""

import pytest

from argyll.local.servers import Postgres, Redis
from tests.support.stack import Stack

_SLOW_FIXTURES = {"postgres", "redis_server", "rabbitmq", "stack", "terminal", "chromium", "sources"}


class QuickRun:
    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=list(filter(_is_slow, items)))
        items[:] = [item for item in items if not _is_slow(item)]

    @pytest.hookimpl(wrapper=True)
    def pytest_runtestloop(self):
        with pytest.MonkeyPatch.context() as patch:
            for server, start in ((Stack, "__enter__"), (Postgres, "start"), (Redis, "start")):
                patch.setattr(server, start, lambda _: pytest.skip("needs a server"))
            return (yield)


def _is_slow(item):
    return not _SLOW_FIXTURES.isdisjoint(item.fixturenames)
