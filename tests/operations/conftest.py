from contextlib import closing

import pytest

from argyll.store.database import Database


@pytest.fixture
def database(database_url):
    with closing(Database(database_url, size=4)) as opened:
        yield opened
