"""Fixtures for every test; tests/support shows their use. Each xdist worker has servers of its own."""

import secrets
from contextlib import closing

import hypothesis
import psycopg
import pytest
import redis

from argyll.local.database import migrate
from argyll.local.servers import Postgres, Redis
from argyll.store.postgres.database import Database
from tests.support import Api, Service, Stack
from tests.support.browser import find_chromium
from tests.support.keys import KEY
from tests.support.quick import QuickRun
from tests.support.terminal import Terminal

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[hypothesis.HealthCheck.too_slow],
)
hypothesis.settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the tests that need no server")


def pytest_configure(config):
    if config.getoption("quick"):
        config.pluginmanager.register(QuickRun())


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """The server behind `database_url`, with a migrated database to copy."""
    folder = tmp_path_factory.mktemp("postgres")
    with Postgres(folder / "postgres", folder / "log", durable=False) as server:
        _administer(server, "CREATE DATABASE migrated")
        migrate(server.url_of("migrated"))
        yield server


@pytest.fixture
def database_url(postgres):
    yield from _copy(postgres, "migrated")


@pytest.fixture
def database(database_url):
    with closing(Database(database_url, size=4)) as opened:
        yield opened


@pytest.fixture
def empty_database_url(postgres):
    yield from _copy(postgres, "template0")


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("redis")
    with Redis(folder / "redis", folder / "log") as server:
        yield server


@pytest.fixture
def redis_url(redis_server):
    with redis.Redis.from_url(redis_server.url) as client:
        client.flushall()
    return redis_server.url


@pytest.fixture(scope="session")
def stack():
    """Shared, so never break it: take a Stack of your own for that."""
    with Stack(ARGYLL_SECRET_STRIPE="whsec_of_the_manual", ARGYLL_ENCRYPTION_KEYS=KEY) as running:
        yield running


@pytest.fixture
def api(stack):
    client = Api(stack.url)
    yield client
    client.empty_catalog()


@pytest.fixture
def service():
    with Service() as running:
        yield running


@pytest.fixture
def terminal(tmp_path):
    with Terminal(tmp_path) as opened:
        yield opened


@pytest.fixture(scope="session")
def chromium():
    """The path to give Playwright as `executable_path`."""
    return find_chromium() or pytest.fail("no Chromium: run `make test`, or set CHROMIUM to its path")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    used = item.funcargs.get("stack") if report.when == "call" else None
    if report.failed and isinstance(used, Stack):
        report.sections.append(("The stack's logs", used.log_tails()))
    return report


def _copy(server, template):
    name = f"test_{secrets.token_hex(6)}"
    _administer(server, f"CREATE DATABASE {name} TEMPLATE {template}")
    yield server.url_of(name)
    _administer(server, f"DROP DATABASE {name} WITH (FORCE)")


def _administer(server, statement):
    with psycopg.connect(server.url, autocommit=True) as connection:
        connection.execute(statement)
