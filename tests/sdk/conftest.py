import pytest

from argyll.sdk import Client


@pytest.fixture
def client(api):
    with Client(api.url, token="") as engine:
        yield engine
