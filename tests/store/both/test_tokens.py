from argyll.model.operations.access import AccessRole, Holder, Token
from argyll.store.interface.tokens import Holders

APP = Token("app", AccessRole.RUNNER, ("shop", "it's {odd}, "), 5, 9)
LEAD = Token("Lead", AccessRole.ADMIN, (), 6)


def test_a_name_is_taken_until_its_token_is_removed(store):
    assert [store.tokens.add(APP, b"1"), store.tokens.add(LEAD, b"2")] == [True, True]
    assert not store.tokens.add(APP, b"3")
    assert store.tokens.listed() == [LEAD, APP]
    assert [store.tokens.remove("app"), store.tokens.remove("app")] == [True, False]
    assert store.tokens.add(APP, b"3")


def test_holders_are_read_again_only_when_the_tokens_have_changed(store):
    store.tokens.add(APP, b"1")
    first = store.tokens.holders(Holders({}))
    assert first.by_hash == {b"1": Holder("app", (("default", AccessRole.RUNNER),), APP.groups, 9)}

    store.tokens.note_use(b"1")
    assert store.tokens.listed()[0].last_used == store.now()
    assert store.tokens.holders(first) is first

    store.tokens.remove("app")
    store.tokens.add(APP, b"2")
    assert list(store.tokens.holders(first).by_hash) == [b"2"]
