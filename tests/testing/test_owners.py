"""Owners of definitions, in a Sandbox. tests/web/test_audit.py has them on Postgres."""

import pytest

from argyll.sdk import DefinitionError, EngineError, Service, step
from argyll.testing import Sandbox
from tests.support.definitions import code, script

A, B, C = (script(id, "{n: 1}", gives=["n"]) for id in "abc")
TOTAL = {"id": "total", "value": 0, "attributes": ["n"], "fold": code("feed + n")}


def refusal(call, *arguments, **options):
    with pytest.raises(EngineError) as raised:
        call(*arguments, **options)
    return raised.value.status, raised.value.message


@pytest.fixture
def engine():
    (engine := Sandbox()).apply(steps=[A, B], owner="shop")
    return engine


@pytest.mark.parametrize("owner", ["billing", None])
def test_nobody_else_replaces_what_an_owner_has_marked_without_taking_it_over(engine, owner):
    mine = A | {"name": "Mine"}
    for status, message in (
        refusal(engine.apply, steps=[C, mine], owner=owner),
        refusal(engine.apply, steps=[mine], owner=owner, dry_run=True),
        refusal(engine.steps.replace, mine, owner=owner),
    ):
        assert status == 409 and "step 'a' belongs to the owner 'shop'" in message
    assert [each["id"] for each in engine.steps.list()] == ["a", "b"]

    assert engine.apply(steps=[mine], owner=owner, take_over=True).updated == ["step/a"]
    assert engine.steps.get("a").get("owner") == owner
    assert next(engine.audit("step/a")).note == "taken over from shop"


def test_two_owners_may_list_the_same_definition_and_it_stays_the_first_one_s(engine):
    assert engine.apply(steps=[A, C], owner="billing").unchanged == ["step/a"]
    assert engine.apply(owner="billing", prune=True).deleted == ["step/c"]
    assert engine.catalog().owners == {"step/a": "shop", "step/b": "shop"}


def test_a_definition_that_was_there_before_gets_the_mark_and_is_unchanged(engine):
    engine.apply(steps=[C])
    assert engine.apply(steps=[C], owner="shop", dry_run=True).changes == {"step/c": ["owner"]}
    assert engine.apply(steps=[C], owner="shop").unchanged == ["step/c"]
    assert engine.steps.get("c")["owner"] == "shop"


def test_the_mark_is_no_part_of_what_is_read_or_exported(engine):
    schedule = {"id": "daily", "cron": "@daily", "flow": {"goals": ["a"]}}
    engine.apply(feeds=[TOTAL], schedules=[schedule], owner="shop")
    assert engine.request("GET", "/engine/feeds/total")["owner"] == "shop"
    read = {kind: getattr(engine, kind).list() for kind in ("steps", "feeds", "schedules")}
    assert {each["owner"] for some in read.values() for each in some} == {"shop"}
    assert len(engine.apply(**read).unchanged) == 4
    assert "owner" not in str(engine.export())


def test_pruning_is_all_or_nothing(engine):
    engine.apply(schedules=[{"id": "daily", "cron": "@daily", "flow": {"goals": ["b"]}}])
    status, message = refusal(engine.apply, steps=[A, C], owner="shop", prune=True)
    assert status == 409 and "daily" in message
    engine.schedules.delete("daily")
    assert engine.apply(steps=[A, C], owner="shop", prune=True, dry_run=True).deleted == ["step/b"]
    assert [each["id"] for each in engine.steps.list()] == ["a", "b"]

    engine.apply(steps=[A, C], owner="shop", prune=True)
    assert [each["id"] for each in engine.steps.list()] == ["a", "c"]
    assert engine.apply(steps=[A, C], owner="shop", prune=True).deleted == []
    assert engine.apply(steps=[B]).created == ["step/b"] and "owner" not in engine.steps.get("b")


def test_pruning_needs_an_owner(engine):
    assert refusal(engine.apply, steps=[A], prune=True)[0] == 400


@pytest.mark.parametrize("feed", [TOTAL, TOTAL | {"key": "n"}])
def test_a_feed_that_has_folded_is_pruned_only_with_reset(engine, feed):
    engine.apply(feeds=[feed], owner="sums")
    assert engine.apply(owner="sums", prune=True, dry_run=True).deleted == ["feed/total"]
    engine.start("a")
    for choice in (None, "keep"):
        status, message = refusal(engine.apply, owner="sums", prune=True, feed_values=choice)
        assert status == 409 and "feeds=reset" in message
    assert engine.apply(owner="sums", prune=True, feed_values="reset").deleted == ["feed/total"]


def test_a_service_marks_its_own(engine):
    @step(id="a")
    def charge() -> None: ...

    assert "shop" in refusal(Service(charge, owner="billing").register, client=engine)[1]
    assert Service(charge, owner="shop").register(client=engine).updated == ["step/a"]
    with pytest.raises(DefinitionError, match="owner"):
        Service(charge, owner="my shop!")
