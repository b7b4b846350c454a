import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.core.planning.planner import aim_of, check_start, make_plan
from argyll.model.definitions.plans import Excluded, FlowRequest, Wire
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Attribute, Collect, Role, ValueType
from argyll.model.errors import Invalid, NotFound
from argyll.model.limits import Limits
from tests.support.catalogs import catalog_of, chain, feed, flow_step, reader, request, space, step


def plan_of(definitions, wanted, **limits):
    catalog = catalog_of(*definitions)
    return make_plan(catalog, Limits(**limits), aim_of(catalog, wanted))


def optional(name, **fields):
    return Attribute(name, Role.OPTIONAL, **fields)


def none_of(name):
    return Attribute(name, Role.REQUIRED, collect=Collect.NONE)


def test_every_satisfiable_provider_is_planned_and_nothing_else():
    providers = [step("a", [], ["x"]), step("b", ["n"], ["x"]), step("c", ["n", "absent"], ["x"])]
    plan = plan_of([*providers, step("goal", ["x"], ["y"]), step("after", ["y"])], request("goal", n=[1]))
    assert (list(plan.steps), plan.required) == (["a", "b", "goal"], ())
    assert plan.excluded == Excluded(missing={"c": ("absent",)})
    assert plan.attributes == {
        "n": Wire((), ("b",)),
        "x": Wire(("a", "b"), ("goal",)),
        "y": Wire(("goal",), ()),
    }


def test_unsatisfiable_providers_are_planned_to_name_the_root_inputs():
    plan = plan_of([step("a", ["root"], ["x"]), step("goal", ["x", "other"])], request("goal"))
    assert (list(plan.steps), plan.required) == (["a", "goal"], ("other", "root"))
    with pytest.raises(Invalid, match="'other', 'root'"):
        check_start(plan, {})


@pytest.mark.parametrize("attribute", [optional("x"), none_of("x")])
def test_an_input_that_may_stay_empty_pulls_in_only_satisfiable_providers(attribute):
    steps = [step("a", ["root"], ["x"]), step("goal", [attribute])]
    plan = plan_of(steps, request("goal"))
    assert (list(plan.steps), plan.required, plan.excluded.missing) == (["goal"], (), {"a": ("root",)})
    assert list(plan_of(steps, request("goal", root=[1])).steps) == ["a", "goal"]


def test_fallback_goals_are_planned_too():
    plan = plan_of([step("a"), step("b", ["x"]), step("c", [], ["x"])], FlowRequest((("a",), ("b",))))
    assert list(plan.steps) == ["a", "b", "c"]


def test_a_name_in_init_is_frozen_even_with_no_values():
    steps = [step("a", [], ["x", "spare"]), step("b", [], ["x", "y"]), step("goal", ["x", "y"])]
    plan = plan_of(steps, request("goal", x=[]))
    assert (list(plan.steps), plan.attributes["x"].providers) == (["b", "goal"], ())
    assert plan.excluded == Excluded(satisfied={"a": ("x",)})


def test_a_goal_with_all_its_outputs_in_init_is_left_out_as_done():
    plan = plan_of([step("a", ["root"], ["x", "y"]), step("b")], request("a", "b", x=[1], y=[2]))
    assert (list(plan.steps), plan.required, plan.excluded.satisfied) == (["b"], (), {"a": ("x", "y")})


def test_a_value_in_init_blocks_a_step_that_collects_none_of_it():
    steps = [step("a", [none_of("veto")], ["x"]), step("goal", ["x"])]
    plan = plan_of(steps, request("goal", veto=[True]))
    assert (list(plan.steps), plan.required, plan.excluded.blocked) == (["goal"], ("x",), {"a": ("veto",)})
    assert list(plan_of(steps, request("goal", veto=[])).steps) == ["a", "goal"]
    with pytest.raises(Invalid, match=r"goal 'a' is blocked.*'veto'"):
        plan_of(steps, request("a", veto=[True]))


def test_what_depends_on_a_blocked_step_gives_way_to_another_provider():
    blocked = [step("a", [none_of("veto")], ["x"]), step("b", ["x"], ["y"])]
    plan = plan_of([*blocked, step("c", [], ["y"]), step("goal", ["y"])], request("goal", veto=[1]))
    assert (list(plan.steps), plan.required, plan.excluded.missing) == (["c", "goal"], (), {"b": ("x",)})


MARKETS = [
    step("eu", [], ["tax"], tags=("eu",)),
    step("us", [], ["tax"], tags=("us",)),
    step("total", ["tax"], tags=("eu", "us")),
    space("eu", "eu"),
    space("us", "us"),
]


def test_a_space_hides_the_steps_outside_it():
    plan = plan_of(MARKETS, request("total", space_id="eu"))
    assert (list(plan.steps), plan.excluded) == (["eu", "total"], Excluded())


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        (request("ghost"), "'ghost' is not a registered step"),
        (request("total", space_id="ghost"), "space 'ghost'"),
        (request("us", space_id="eu"), "'us' is not in space 'eu'"),
    ],
)
def test_an_unknown_goal_or_space_is_not_found(wanted, message):
    with pytest.raises(NotFound, match=message):
        plan_of(MARKETS, wanted)


def test_a_child_is_planned_in_its_steps_space_or_else_its_parents():
    flows = [
        flow_step("own", ["total"], space_id="us", tags=("eu",)),
        flow_step("inner", ["total"], tags=("eu",)),
    ]
    plan = plan_of([*MARKETS, *flows], request("own", "inner", space_id="eu"))
    assert {id: list(child.steps) for id, child in plan.children.items()} == {
        "own": ["total", "us"],
        "inner": ["eu", "total"],
    }


def test_a_child_has_its_steps_inputs_frozen_under_their_invocation_names():
    inputs = [Attribute("outer", Role.REQUIRED, rename="x"), Attribute("y", Role.CONST, literal="1")]
    steps = [step("a", [], ["x"]), step("inner", ["x", "y"]), flow_step("sub", ["inner"], inputs)]
    assert list(plan_of(steps, request("sub", outer=[1])).children["sub"].steps) == ["inner"]


def test_a_child_cannot_need_what_its_step_does_not_declare():
    with pytest.raises(Invalid, match=r"step 'sub' must declare.*'x'"):
        plan_of([step("inner", ["x"]), flow_step("sub", ["inner"])], request("sub", x=[1]))


def test_a_sub_flow_that_would_provide_for_itself_is_refused():
    steps = [step("charge", [], ["paid"]), step("ship", ["paid"]), flow_step("order", ["ship"], [], ["paid"])]
    with pytest.raises(Invalid, match="cycle 'order' -> 'order'"):
        plan_of(steps, request("order"))


def test_depth_and_size_are_limited_with_children_included():
    nested = [step("f0"), *(flow_step(f"f{n}", [f"f{n - 1}"]) for n in range(1, 4))]
    assert plan_of(nested, request("f3"), flow_depth=3, plan_steps=4).children
    with pytest.raises(Invalid, match="depth of 2"):
        plan_of(nested, request("f3"), flow_depth=2)
    with pytest.raises(Invalid, match="more than 3 steps"):
        plan_of(nested, request("f3"), plan_steps=3)


def test_a_plan_holds_the_feeds_that_its_steps_read_or_fold_into():
    feeds = [feed("any", "tax"), feed("europe", "tax", space_id="eu"), feed("read", "z"), feed("other", "z")]
    definitions = [*MARKETS, *feeds, step("unplanned", [], ["z"]), reader("r", "read")]
    plan = plan_of(definitions, request("total", "r"))
    sources = {id: planned.sources for id, planned in plan.feeds.items()}
    assert sources == {"any": ("eu", "us"), "europe": ("eu",), "read": ()}


def test_a_chain_as_long_as_the_limit_is_planned():
    assert len(plan_of(chain(5000), request("s4999", a0=[1])).steps) == 5000


def start_with(values, **fields):
    plan = plan_of([step("a", [Attribute("x", Role.REQUIRED, **fields)])], request("a", x=values))
    check_start(plan, {"x": values, "unused": [1]})
    return plan


@pytest.mark.parametrize(
    ("values", "fields"),
    [
        ([1, 2.5, 2**70, None], {"type": ValueType.NUMBER}),
        ([[1, 2]], {"type": ValueType.ARRAY}),
        ([1, 2], {"type": ValueType.ARRAY, "collect": Collect.ALL}),
        ([1], {"type": ValueType.STRING, "transform": Script("lua", "return tostring(x)")}),
        ([["a", "b"]], {"type": ValueType.STRING, "for_each": True}),
    ],
)
def test_a_value_that_fits_or_is_not_received_as_it_is_starts(values, fields):
    assert list(start_with(values, **fields).steps) == ["a"]


@pytest.mark.parametrize(
    ("values", "fields", "message"),
    [
        ([True], {"type": ValueType.NUMBER}, "'x' of step 'a' must be of type number, not boolean"),
        (["a", 1], {"type": ValueType.STRING, "collect": Collect.LAST}, "string, not number"),
        ([1, 2], {"type": ValueType.ARRAY}, "forget the outer list"),
        ([1, 2], {"type": ValueType.ARRAY, "for_each": True}, "forget the outer list"),
    ],
)
def test_a_value_that_breaks_its_declared_type_is_refused(values, fields, message):
    with pytest.raises(Invalid, match=message):
        start_with(values, **fields)


@st.composite
def layered_steps(draw):
    """Steps that need only names before the one they give, and so form no cycle."""
    gives = draw(st.lists(st.integers(1, 5), min_size=1, max_size=8))
    return [
        step(f"s{n}", sorted(draw(st.sets(st.sampled_from("abcdef"[:output]), max_size=2))), "abcdef"[output])
        for n, output in enumerate(gives)
    ]


@given(layered_steps(), st.sets(st.sampled_from("abcdef")))
def test_nothing_is_required_exactly_when_running_steps_forward_would_reach_the_goal(steps, init):
    reached = set(init)
    for _ in steps:
        reached |= {each.outputs[0].name for each in steps if reached >= each.collected.keys()}
    plan = plan_of([*steps, step("goal", ["f"])], request("goal", **{name: [1] for name in init}))
    assert (plan.required == ()) == ("f" in reached)
    assert plan.required or all(reached >= each.collected.keys() for each in plan.steps.values())


def test_a_start_that_lacks_an_input_says_why_each_step_that_gives_it_was_left_out():
    steps = [step("guess", [none_of("known")], ["x"]), step("goal", ["x"], tags=("shop",))]
    with pytest.raises(Invalid, match=r"Step 'guess' gives 'x', but was left out: .*no value for 'known'"):
        check_start(plan_of(steps, request("goal", known=[1])), {})
    with pytest.raises(Invalid, match="Step 'guess' gives 'x', but was left out: it is not in space 's'"):
        check_start(plan_of([*steps, space("s", "shop")], request("goal", space_id="s")), {})
