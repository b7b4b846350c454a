"""Every test in this folder runs on both stores, and uses only their interface."""

import pytest

from argyll.store.forms.encryption import Keys, new_key
from argyll.store.memory.store import MemoryStore
from tests.store.writer import NOW, Writer


@pytest.fixture(params=["memory", "postgres"])
def writer(request):
    if request.param == "memory":
        return Writer(store := MemoryStore(NOW), clock=store)
    return Writer.on_postgres(request.getfixturevalue("database"), Keys([new_key()]))


@pytest.fixture
def store(writer):
    return writer.store
