from contextlib import ExitStack, closing

import pytest

from argyll.model.limits import Limits
from tests.calls.wire import BlockingCaller, Server


@pytest.fixture
def opened():
    with ExitStack() as stack:
        yield lambda thing: stack.enter_context(closing(thing))


@pytest.fixture
def serve(opened):
    return lambda *replies, **options: opened(Server(replies, **options))


@pytest.fixture
def caller_with(opened):
    return lambda environ=None, **limits: opened(BlockingCaller(Limits(**limits), environ or {}))


@pytest.fixture
def caller(caller_with):
    return caller_with()
