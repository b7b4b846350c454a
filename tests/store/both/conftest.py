"""Every test in this folder runs on both stores, and again in a namespace beside many others.

It uses only their interface.
"""

import secrets
from contextlib import closing

import psycopg
import pytest

from argyll.model.operations.namespaces import Directory, Namespace
from argyll.store.forms.encryption import Keys, new_key
from argyll.store.memory.store import MemoryStore
from argyll.store.postgres.database import Database
from argyll.store.postgres.store import PostgresStore
from tests.store.writer import NOW, Writer


@pytest.fixture(scope="session")
def crowded(postgres):
    """One database for all the tests. They use the same ids, so each would notice the rows of the others."""
    with psycopg.connect(postgres.url, autocommit=True) as connection:
        connection.execute("CREATE DATABASE crowded TEMPLATE migrated")
    with closing(Database(postgres.url_of("crowded"), size=4)) as database:
        yield database


def _new_namespace(database):
    namespaces, id = PostgresStore(database).namespaces, secrets.token_hex(4)
    namespaces.save(namespaces.load(Directory()), Namespace(id, id))
    database.execute("DELETE FROM node")  # which all namespaces share
    return database.of(namespaces.load(Directory()).get(id).number)


@pytest.fixture(params=["memory", "postgres", "namespace"])
def writer(request):
    if request.param == "memory":
        return Writer(store := MemoryStore(NOW), clock=store)
    if request.param == "namespace":
        return Writer.on_postgres(_new_namespace(request.getfixturevalue("crowded")), Keys([new_key()]))
    return Writer.on_postgres(request.getfixturevalue("database"), Keys([new_key()]))


@pytest.fixture
def store(writer):
    return writer.store
