"""Folds that fail are listed, and a person has them made again."""

import pytest
from msgspec.structs import replace

from argyll.core.retry import deleting
from argyll.engine.commit.committer import Folding
from argyll.model.definitions.catalog import Bundle, Kind
from argyll.model.definitions.feeds import Feed, OnChange
from argyll.model.errors import Conflict
from argyll.model.events import flow_key
from argyll.model.flows.views import FlowQuery
from tests.core.recovery import Recovery, charge, http
from tests.core.story import SYNC, Story, code, each, log_of, output, service, sub_flow

TOTAL = Feed("total", "Total", "0", ("n",), code("feed + n"))
MENDED = replace(TOTAL, fold=code("feed + number(n)"))
SELL = service("sell", gives=["n"])


def sold(*others, goal="sell", step=SELL):
    story = Story(step, TOTAL, *others)
    story.start(goal)
    story.answer("sell", n="5")
    return story


def mend(story, feed=MENDED, asked=OnChange.KEEP):
    story.engine.catalog.apply(Bundle(feeds=(feed,)), feeds=asked)


def value(story, key=""):
    return story.feed(story.catalog.feeds["total"], key).value


def listed(story, flow_id=None):
    entries = story.view(flow_id or story.flow).attention or []
    needy = story.engine.reading.flows(FlowQuery(attention=True)).flows
    assert sum(each.attention for each in needy) == len(entries)
    return [(each.kind, each.step_id) for each in entries]


def test_a_failed_fold_is_listed_before_the_flow_deactivates():
    story = sold()
    assert (story.state.status, listed(story)) == ("completed", [("not_folded", "sell")])
    assert story.state.attention[0].error.startswith("feed total: ")
    types = [each.type for each in story.recorded(story.flow)]
    assert types[-3:] == ["feed_fold_failed", "attention_needed", "flow_deactivated"]


def test_it_stays_listed_until_it_folds_and_then_counts_once():
    story = sold()
    assert (story.resolve(story.flow, "fold").resolved, len(listed(story))) == (0, 1)
    assert [len(story.events(each)) for each in ("attention_needed", "attention_resolved")] == [1, 0]
    mend(story)
    assert [story.resolve(story.flow, "fold").resolved for _ in range(2)] == [1, 0]
    assert (value(story), listed(story)) == (5, [])


def test_only_stands_dismisses_it():
    story = sold()
    assert [story.resolve(story.flow, each).resolved for each in ("undo", "undone", "stands")] == [0, 0, 1]
    mend(story)
    assert (story.resolve(story.flow, "fold").resolved, value(story), listed(story)) == (0, 0, [])


def test_it_is_not_folded_into_a_feed_that_is_gone():
    story = sold()
    story.engine.catalog.delete(Kind.FEED, "total")
    assert (story.resolve(story.flow, "fold").resolved, len(listed(story))) == (0, 1)


def test_each_key_and_each_feed_has_an_entry_of_its_own():
    other = replace(TOTAL, id="other")
    story = Story(service("sell", [each("sku")], ["n"]), replace(TOTAL, key="sku"), other)
    story.start("sell", sku=["tea", "mug", "pot"])
    for n in ("1", 2, "3"):
        story.answer("sell", n=n)
    assert len({each.token for each in story.state.attention}) == len(listed(story)) == 3

    mend(story, replace(MENDED, key="sku"))
    assert story.resolve(story.flow, "fold").resolved == 2
    assert ([value(story, sku) for sku in ("tea", "mug", "pot")], len(listed(story))) == ([1, 2, 3], 1)


def test_a_fold_that_lacked_its_key_gets_that_of_todays_feed_and_can_be_erased_there():
    story = Story(service("sell", ["sku"], ["n"]), replace(TOTAL, key="shelf"))
    story.start("sell", sku="tea")
    story.answer("sell", n=5)
    mend(story, replace(TOTAL, key="sku"), OnChange.RESET)
    assert (story.resolve(story.flow, "fold").resolved, value(story, "tea")) == (1, 5)
    erasure = deleting.plan_erasure(story.engine.reading.flow(story.flow), lambda _: None)
    assert story.catalog.feeds["total"].address("tea").aggregate in erasure.feeds


def test_a_childs_is_listed_and_resolved_at_its_root():
    story = sold(sub_flow("outer", "sell"), goal="outer")
    assert (listed(story), len(story.events("attention_needed"))) == ([("not_folded", "sell")], 1)
    mend(story)
    assert (story.resolve(story.flow, "fold").resolved, value(story), listed(story)) == (1, 5, [])


def test_a_retry_leaves_it_with_the_failed_flow_which_cannot_be_deleted():
    story = sold(service("ship", ["n"]), goal="ship")
    story.refuse("ship")
    failed = story.flow
    mend(story)
    story.start_again()
    story.answer("ship")
    assert (value(story), listed(story, failed)) == (0, [("not_folded", "sell")])
    with pytest.raises(Conflict, match="needs attention"):
        deleting.check_may_go(story.store.deleting.family(flow_key(failed)), lambda _: None)
    assert (story.resolve(failed, "fold").resolved, value(story)) == (1, 5)


def test_work_that_has_been_undone_since_is_not_folded():
    story = sold(service("ship", ["n"]), goal="ship", step=service("sell", gives=["n"], undo=SYNC))
    story.refuse("ship")
    story.refuse("sell")
    assert listed(story) == [("not_undone", "sell"), ("not_folded", "sell")]
    mend(story)
    assert story.resolve(story.flow, "undo").folded == []
    assert story.resolve(story.flow, "fold").resolved == 0
    story.work()
    story.answer("sell")
    assert (story.resolve(story.flow, "fold").resolved, value(story), listed(story)) == (1, 0, [])


def test_only_the_last_folding_of_a_change_counts(monkeypatch):
    fold = Folding.fold

    def fail_first(folding, change):
        states = [replace(state, value=None) for state in folding._states.values()]
        fold(Folding(states, folding._evaluate, folding._limits), change)
        fold(folding, change)

    monkeypatch.setattr(Folding, "fold", fail_first)
    story = Story(SELL, TOTAL)
    story.start("sell")
    story.answer("sell", n=5)
    assert (value(story), listed(story), story.events("feed_fold_failed")) == (5, [], [])


PAY = sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")])


def not_refunded(name, *beside):
    """The Feed watches the charge, or the flow Step around it."""
    story = Recovery(charge(), PAY, service("send", [name]), service("slow"), log_of(name))
    story.start("send", *beside, amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("send")
    story.fail("charge", http(403))
    return story


@pytest.mark.parametrize(("name", "step_id"), [("charge_id", "charge"), ("paid", "pay")])
@pytest.mark.parametrize("is_accepted", [False, True])
def test_folded_work_that_a_retry_undoes_is_listed(name, step_id, is_accepted):
    story = not_refunded(name)
    if is_accepted:
        story.say("stands")
    story.try_again()
    story.refuse("send")
    story.answer("charge")
    assert (story.log, story.entries()) == (["c1"], [("not_folded", step_id)])


@pytest.mark.parametrize("beside", [(), ("slow",)], ids=["after it folds", "before it folds"])
def test_a_flow_step_that_folds_is_listed_when_the_work_inside_it_is_undone(beside):
    story = not_refunded("paid", *beside)
    story.say("undone")
    if beside:
        story.answer("slow")
    assert (story.log, story.entries()) == (["c1"], [("not_folded", "pay")])
