import pytest
import sqlalchemy as sql

from tests.database.shop import Shop
from tests.sdk.conftest import client  # noqa: F401


@pytest.fixture(params=["postgres", "sqlite"])
def url(request, tmp_path):
    if request.param == "sqlite":
        return sql.make_url(f"sqlite:///{tmp_path}/shop.db")
    return sql.make_url(request.getfixturevalue("empty_database_url")).set(drivername="postgresql+psycopg")


@pytest.fixture
def shop(url):
    with Shop(url) as made:
        yield made
