"""One stack that these tests may break. What a test leaves dead or frozen is restored for the next."""

import pytest

from argyll.local.engine import is_healthy
from tests.faults.sagas import WORKER_THREADS
from tests.support import Api, Stack, until
from tests.support.balancer import Balancer
from tests.support.proxy import PostgresProxy


@pytest.fixture(scope="session")
def breakable():
    with Stack(None, WORKER_THREADS=WORKER_THREADS) as stack, PostgresProxy(stack.database_url) as proxy:
        stack.environ["DATABASE_URL"] = proxy.url
        for kind in ("worker", "beat", "web"):
            stack.start(kind)
        yield stack, proxy


@pytest.fixture
def stack(breakable):
    stack, _ = breakable
    until(lambda: is_healthy(stack.port), 60)
    yield stack
    for name, process in stack.processes.items():
        stack.thaw(name)
        if not process.pid:
            stack.start(name)
    Balancer(stack.url).empty_catalog()


@pytest.fixture
def proxy(breakable):
    return breakable[1]


@pytest.fixture
def api(stack):
    return Api(stack.url)
