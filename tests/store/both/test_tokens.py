import secrets

import pytest

from argyll.model.operations.access import AccessRole, Holder, Token
from argyll.store.interface.tokens import Holders

APP = Token("app", AccessRole.RUNNER, ("shop", "it's {odd}, "), 5, 9)
LEAD = Token("Lead", AccessRole.ADMIN, (), 6)


@pytest.fixture
def hashes():
    """Other namespaces may have tokens too, and no two share a hash."""
    return [secrets.token_bytes(32) for _ in range(3)]


def test_a_name_is_taken_until_its_token_is_removed(store, hashes):
    assert [store.tokens.add(APP, hashes[0]), store.tokens.add(LEAD, hashes[1])] == [True, True]
    assert not store.tokens.add(APP, hashes[2])
    assert store.tokens.listed() == [LEAD, APP]
    assert [store.tokens.remove("app"), store.tokens.remove("app")] == [True, False]
    assert store.tokens.add(APP, hashes[2])


def test_holders_are_read_again_only_when_the_tokens_have_changed(store, hashes):
    old, new, _ = hashes
    store.tokens.add(APP, old)
    first = store.tokens.holders(Holders({}))
    [(namespace, _)] = first.by_hash[old].roles
    assert first.by_hash[old] == Holder(
        "app", ((namespace, AccessRole.RUNNER),), APP.groups, 9, APP.created_at
    )

    store.tokens.note_use(old)
    assert store.tokens.listed()[0].last_used == store.now()
    assert store.tokens.holders(first) is first

    store.tokens.remove("app")
    store.tokens.add(APP, new)
    assert store.tokens.holders(first).by_hash.keys() & hashes == {new}
