import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.core.catalog import revising as rules
from argyll.model.answers import Applied
from argyll.model.audit import NOBODY
from argyll.model.definitions.catalog import Bundle, Catalog, Kind, Ref, Space
from argyll.model.definitions.scripts import Script, ScriptError
from argyll.model.definitions.steps import Attribute, Role, SubFlow
from argyll.model.errors import Conflict, Invalid, NotFound
from tests.support.catalogs import (
    catalog_of,
    chain,
    feed,
    flow_step,
    reader,
    request,
    schedule,
    space,
    step,
    written,
)

SELECTED = Space("chosen", "Chosen", selector=Script("lua", "return true"))


def deleted(catalog, kind, id):
    return rules.revise(catalog, rules.deleting(catalog, Ref(kind, id)), None, now=2)


def test_registering_the_same_definition_again_edits_nothing_and_another_conflicts():
    catalog = catalog_of(step("a", ["x"]))
    assert rules.registering(catalog, step("a", ["x"])) == {}
    with pytest.raises(Conflict, match="step 'a'"):
        rules.registering(catalog, step("a", ["y"]))


def test_true_and_one_make_different_schedules():
    catalog = catalog_of(step("a"), schedule("s", request("a", n=[1])))
    assert rules.replacing(catalog, schedule("s", request("a", n=[True])))


def test_only_what_is_registered_can_be_replaced_or_deleted():
    catalog = catalog_of(space("a"))
    with pytest.raises(NotFound, match="step 'a'"):
        rules.replacing(catalog, step("a"))
    with pytest.raises(NotFound, match="feed 'a'"):
        rules.deleting(catalog, Ref(Kind.FEED, "a"))


@pytest.mark.parametrize(
    ("definition", "message"),
    [
        (reader("r", "ghost"), "attributes.seen.feed.id: feed 'ghost'"),
        (flow_step("f", ["ghost"]), "flow.goals: step 'ghost'"),
        (step("f", flow=SubFlow((("a",), ("ghost",)))), "flow.goals: step 'ghost'"),
        (flow_step("f", ["a"], space_id="ghost"), "flow.space_id: space 'ghost'"),
        (flow_step("f", ["a"], space_id="eu"), "step 'a' is not in space 'eu'"),
        (feed("f", "x", "ghost"), "output 'ghost'"),
        (feed("f", "x", space_id="ghost"), "space_id: space 'ghost'"),
        (schedule("s", request("ghost")), "flow.goals: step 'ghost'"),
        (schedule("s", request("a", space_id="ghost")), "flow.space_id: space 'ghost'"),
        (schedule("s", request("a", space_id="eu")), "step 'a' is not in space 'eu'"),
    ],
)
def test_a_definition_that_names_something_absent_is_refused(definition, message):
    with pytest.raises(Invalid, match=message):
        catalog_of(step("a", [], ["x"]), space("eu", "eu"), definition)


@pytest.mark.parametrize(
    ("kind", "id", "users"),
    [
        (Kind.STEP, "a", "schedule 'nightly', step 'outer'"),
        (Kind.SPACE, "all", "feed 'total', schedule 'nightly', step 'outer'"),
        (Kind.FEED, "total", "step 'r'"),
    ],
)
def test_a_definition_in_use_stays_and_its_users_are_named(kind, id, users):
    catalog = catalog_of(
        reader("r", "total"),
        feed("total", "x", space_id="all"),
        schedule("nightly", request("a", space_id="all")),
        flow_step("outer", ["a"], space_id="all"),
        space("all"),
        step("a", [], ["x"]),
    )
    with pytest.raises(Conflict, match=f"used by {users}$"):
        deleted(catalog, kind, id)


def test_a_feed_outlives_the_last_provider_of_its_attribute():
    catalog = deleted(catalog_of(step("a", [], ["x"]), feed("total", "x")), Kind.STEP, "a")
    assert (list(catalog.feeds), catalog.providers) == (["total"], {})


@pytest.mark.parametrize("change", [step("a"), space("eu", "us")])
def test_a_later_write_cannot_put_a_goal_outside_its_flow_steps_space(change):
    catalog = catalog_of(step("a", tags=("eu",)), space("eu", "eu"), flow_step("outer", ["a"], space_id="eu"))
    with pytest.raises(Conflict, match=r"'a' outside space 'eu'.*'outer'"):
        written(catalog, change)


def test_a_cycle_through_an_optional_input_is_named_without_its_bystanders():
    catalog = catalog_of(step("a", ["x"], ["y"]), step("bystander", ["y"], ["z"]))
    with pytest.raises(Invalid) as refusal:
        written(catalog, step("b", [Attribute("y", Role.OPTIONAL)], ["x"]))
    assert str(refusal.value).endswith("step 'b' -> attribute 'x' -> step 'a' -> attribute 'y' -> step 'b'")


def test_two_steps_can_swap_direction_in_one_write():
    catalog = catalog_of(step("a", ["x"], ["y"]), step("b", ["x"], ["y"]))
    assert written(catalog, step("a", ["y"], ["x"]), step("b", ["y"], ["x"])).providers == {"x": ("a", "b")}


def test_a_sub_flow_cannot_contain_itself():
    catalog = catalog_of(step("a"), flow_step("b", ["a"]))
    with pytest.raises(Invalid, match="'a' -> 'b' -> 'a'"):
        written(catalog, flow_step("a", ["b"]))
    with pytest.raises(Invalid, match="'c' -> 'c'"):
        written(catalog, flow_step("c", ["c"]))


def test_a_cycle_of_thousands_of_steps_is_found():
    catalog = catalog_of(*chain(5000))
    with pytest.raises(Invalid, match="step 's4999' -> attribute 'a5000' -> step 'back'"):
        written(catalog, step("back", ["a5000"], ["a0"]))


def test_qbe_takes_a_step_with_every_tag_of_any_one_list():
    steps = [step("ab", tags=("a", "b")), step("a", tags=("a",)), step("c", tags=("c", "d"))]
    assert catalog_of(*steps, Space("s", "S", qbe=(("a", "b"), ("c",)))).members == {"s": {"ab", "c"}}


def test_a_selector_sees_the_outline_of_only_the_step_that_is_written():
    seen = []
    catalog = catalog_of(step("old"), SELECTED, evaluate=lambda site, values: True)
    new = step("new", ["x"], tags=("t",))
    catalog = written(catalog, new, evaluate=lambda site, values: seen.append(values["value"]) or False)
    attributes = {"x": {"role": "required", "compensated": False}}
    outline = {"id": "new", "name": "new", "type": "service", "handling": "standard", "tags": ["t"]}
    assert seen == [{**outline, "attributes": attributes}]
    assert catalog.members == {"chosen": {"old"}}


@pytest.mark.parametrize(("first", "second"), [(step("a"), SELECTED), (SELECTED, step("a"))])
def test_a_selector_that_fails_refuses_the_write(first, second):
    def fail(site, values):
        raise ScriptError("line 1: boom")

    with pytest.raises(Invalid, match="space 'chosen' fails on step 'a': line 1: boom"):
        written(catalog_of(first), second, evaluate=fail)


def test_a_bundle_tells_what_became_of_each_definition():
    catalog = catalog_of(step("same"), step("changed"))
    bundle = Bundle(steps=(step("same"), step("changed", ["x"]), step("same")), spaces=(space("new"),))
    edits = rules.applying(catalog, *bundle.definitions())
    assert rules.applied(catalog, bundle.definitions(), edits) == Applied(
        ["space/new"], ["step/changed"], ["step/same"]
    )
    edits = {**edits, Ref(Kind.STEP, "same"): None}
    after = rules.revise(catalog, edits, None, now=2)
    events, _ = rules.records(catalog, after, edits, NOBODY, lambda each: {"id": each.id})
    assert events == [
        ("step_updated", {"step": {"id": "changed"}}),
        ("space_registered", {"space": {"id": "new"}}),
        ("step_unregistered", {"step_id": "same"}),
    ]


def test_a_bundle_cannot_define_one_id_in_two_ways():
    with pytest.raises(Invalid, match="step 'a' is given twice"):
        rules.applying(Catalog(), step("a"), step("a", ["x"]))


def some(letters):
    return st.sets(st.sampled_from(letters)).map(sorted).map(tuple)


ids = st.sampled_from("abc")
steps = st.builds(step, ids, some("wx"), some("yz"), tags=some("pq"))
spaces = st.builds(space, ids, st.sampled_from("pq"))


@given(st.lists(st.tuples(steps | spaces, st.booleans()), max_size=12))
def test_indexes_and_membership_depend_only_on_the_definitions_that_are_left(writes):
    catalog = Catalog()
    for definition, kept in writes:
        catalog = written(catalog, definition)
        if not kept:
            catalog = deleted(catalog, *Ref.to(definition))
    fresh = catalog_of(*catalog.steps.values(), *catalog.spaces.values())
    assert (catalog.members, catalog.providers) == (fresh.members, fresh.providers)
    assert catalog.consumers == fresh.consumers
