"""These hashes are stored. If one changes, Feeds go back to their seeds and repeated starts conflict."""

from hashlib import sha256

import pytest
from msgspec.structs import replace

from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import Excluded, FlowRequest, Plan, PlannedFeed, Wire
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Attribute, Role, Step, StepType, WorkConfig
from argyll.model.values.digests import digest

FOLD = Script("argyll", "feed + tip")
FEED = Feed("tips", "Tips", '{"b":1.5,"a":"\\u00e9"}', ("tip", "bonus"), FOLD, space_id="bar")


def hash_of(text):
    return sha256(text.encode()).hexdigest()


def test_the_bytes_behind_a_feed_version():
    assert FEED.version == hash_of(
        '[{"language":"argyll","text":"feed + tip"},{"a":"\\u00e9","b":1.5},["bonus","tip"],"bar"]'
    )


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        ({"name": "Other", "description": "Other"}, True),
        ({"attributes": ("bonus", "tip")}, True),
        ({"seed": '{"a":"é","b":1.5}'}, True),
        ({"seed": "0"}, False),
        ({"attributes": ("tip",)}, False),
        ({"fold": Script("lua", FOLD.text)}, False),
        ({"space_id": None}, False),
    ],
)
def test_a_feeds_version_follows_only_what_decides_its_value(change, kept):
    assert (replace(FEED, **change).version == FEED.version) is kept


def test_the_bytes_behind_a_starts_fingerprint():
    init = {"z": [True, 1, 1.0, 2**70], "a": [{"y": "\0\ud800", "x": None}]}
    assert FlowRequest((("b", "a"), ("c",)), init, tags=("ignored",)).fingerprint == hash_of(
        '[[["b","a"],["c"]],{"a":[{"x":null,"y":"\\u0000\\ud800"}],"z":[true,1,1.0,1180591620717411303424]},null]'
    )


def test_the_bytes_behind_a_plan_hash():
    plan = Plan(
        goals=(("pay",),),
        steps={"pay": Step("pay", "Pay", StepType.SCRIPT, attributes=(Attribute("tip", Role.OUTPUT),))},
        attributes={"tip": Wire(("pay",), ())},
        required=("card",),
        children={"sub": Plan((("done",),), {}, {})},
        feeds={"tips": PlannedFeed(Feed("tips", "Tips", "0", ("tip",), FOLD), ("pay",))},
        excluded=Excluded(missing={"cash": ("till",)}),
    )
    child = hash_of('[[["done"]],{},{},[],{},{},{"blocked":{},"missing":{},"satisfied":{}}]')
    assert plan.hash == hash_of(
        '[[["pay"]],'
        '{"pay":{"attributes":[{"name":"tip","role":"output"}],"id":"pay","name":"Pay","type":"script"}},'
        '{"tip":{"consumers":[],"providers":["pay"]}},'
        '["card"],'
        f'{{"sub":"{child}"}},'
        '{"tips":{"feed":{"attributes":["tip"],"fold":{"language":"argyll","text":"feed + tip"},'
        '"id":"tips","name":"Tips","seed":"0"},"sources":["pay"]}},'
        '{"blocked":{},"missing":{"cash":["till"]},"satisfied":{}}]'
    )


def test_a_field_that_only_equals_its_default_hashes_as_the_default():
    spelt_out = Step("pay", "Pay", StepType.SCRIPT, work=WorkConfig())
    assert digest(spelt_out) == digest(Step("pay", "Pay", StepType.SCRIPT))
