"""What becomes of a Feed's value when its definition changes."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.feeds import Feed, OnChange
from argyll.model.errors import Conflict, Invalid
from tests.core.story import Story, code, service

TOTAL = Feed("total", "Total", "0", ("n",), code("feed + n"))
DOUBLED = replace(TOTAL, fold=code("feed + 2 * n"))


class Shop(Story):
    def __init__(self, feed=TOTAL):
        super().__init__(service("sell", ["sku"], ["n"]), feed)

    def sell(self, n, sku="tea"):
        self.start("sell", sku=sku)
        self.answer("sell", -1, n=n)

    def change(self, feed, asked="refuse", dry_run=False):
        return self.engine.catalog.apply(Bundle(feeds=(feed,)), dry_run, OnChange(asked))

    def value(self, key=""):
        return self.engine.feeds.with_state("total", key)[1].value


@pytest.mark.parametrize("key", [None, "sku"])
@pytest.mark.parametrize("dry_run", [False, True])
def test_a_change_that_would_lose_a_value_is_refused(key, dry_run):
    shop = Shop(old := replace(TOTAL, key=key))
    shop.sell(5)
    with pytest.raises(Conflict, match=r"feed 'total'.*feeds=keep.*feeds=reset"):
        shop.change(replace(DOUBLED, key=key), dry_run=dry_run)
    assert shop.catalog.feeds["total"] == old


def test_keep_goes_on_from_the_current_value_and_counts_the_flows_under_way():
    shop = Shop()
    shop.sell(5)
    shop.start("sell", sku="tea")
    assert shop.change(DOUBLED, "keep").warnings == []
    shop.sell(10)
    shop.answer("sell", n=1)
    assert shop.value() == 26

    assert shop.change(DOUBLED).unchanged == ["feed/total"]
    shop.change(replace(DOUBLED, name="Renamed"), "reset")
    assert shop.value() == 26


def test_keep_does_not_bring_back_the_value_of_an_earlier_definition():
    shop = Shop()
    shop.sell(5)
    shop.change(DOUBLED, "reset")
    shop.sell(1)
    shop.change(TOTAL, "keep")
    shop.sell(1)
    assert shop.value() == 3


def test_reset_starts_from_the_seed_even_with_an_earlier_definition():
    shop = Shop()
    shop.sell(5)
    shop.change(DOUBLED, "keep")
    shop.start("sell", sku="tea")
    shop.change(TOTAL, "reset")
    shop.answer("sell", n=1)
    assert shop.value() == 0


def test_keep_gives_a_new_seed_only_to_new_keys():
    shop = Shop(replace(TOTAL, key="sku"))
    shop.sell(5)
    shop.change(replace(DOUBLED, key="sku", seed="100"), "keep")
    shop.sell(1), shop.sell(1, "mug")
    assert [shop.value(each) for each in ("tea", "mug", "pot")] == [7, 102, 100]


def test_a_value_cannot_be_kept_under_another_key():
    shop, keyed = Shop(), replace(TOTAL, key="sku")
    shop.sell(5)
    with pytest.raises(Invalid, match="key: it has changed"):
        shop.change(keyed, "keep")
    with pytest.raises(Conflict, match="give feeds=reset"):
        shop.change(keyed)


@pytest.mark.parametrize(("is_first", "value"), [(True, 5), (False, 105)])
def test_a_first_fold_that_races_with_a_change_counts(monkeypatch, is_first, value):
    shop = Shop()
    shop.start("sell", sku="tea")
    revise = shop.store.catalog.revise

    def fold_after_the_check(*arguments):
        shop.answer("sell", n=5)
        return revise(*arguments)

    if is_first:
        monkeypatch.setattr(shop.store.catalog, "revise", fold_after_the_check)
    shop.change(replace(DOUBLED, seed="100"))
    if not is_first:
        shop.answer("sell", n=5)
    assert shop.value() == value


def test_a_write_is_judged_again_if_another_has_changed_the_feed_meanwhile(monkeypatch):
    shop = Shop()
    revise = shop.store.catalog.revise

    def let_another_in(*arguments):
        monkeypatch.undo()
        shop.catalog = replace(shop.catalog, feeds={"total": replace(TOTAL, seed="7")}, revision=9)
        shop.sell(1)
        return revise(*arguments)

    monkeypatch.setattr(shop.store.catalog, "revise", let_another_in)
    with pytest.raises(Conflict):
        shop.change(DOUBLED)
