import pytest

from argyll.core.catalog.revising import revise
from argyll.core.planning.planner import aim_of, make_plan
from argyll.model.definitions.catalog import Kind, Ref
from argyll.model.definitions.plans import Excluded
from argyll.model.definitions.steps import Attribute, Collect, Role
from argyll.model.errors import Conflict, Invalid
from argyll.model.limits import Limits
from tests.support.catalogs import catalog_of, flow_step, request, space, step, written


def pinned(name, *providers, role=Role.REQUIRED, **fields):
    return Attribute(name, role, providers=providers, **fields)


def plan_of(definitions, wanted):
    catalog = catalog_of(*definitions)
    return make_plan(catalog, Limits(), aim_of(catalog, wanted))


APPROVE = step("approve", ["order"], ["ok"])
KYC = step("kyc", [], ["ok"], tags=("eu",))
CHARGE = step("charge", [pinned("ok", "approve")], ["paid"], tags=("eu",))
STEPS = [APPROVE, KYC, CHARGE]


@pytest.mark.parametrize(
    ("provider", "message"),
    [("nobody", "step 'nobody' is not registered"), ("charge", "step 'charge' has no output 'ok'")],
)
def test_a_named_provider_must_be_registered_and_give_the_name(provider, message):
    with pytest.raises(Invalid, match=f"attributes.ok.optional.from: {message}"):
        catalog_of(*STEPS, step("ship", [pinned("ok", "kyc", provider, role=Role.OPTIONAL)]))


def test_a_named_provider_stays_and_keeps_the_output_until_it_is_no_longer_named():
    catalog = catalog_of(*STEPS)
    with pytest.raises(Conflict, match="still used by step 'charge'"):
        revise(catalog, {Ref(Kind.STEP, "approve"): None}, None, 1)
    with pytest.raises(Conflict, match=r"must keep its output 'ok'.*step 'charge'"):
        written(catalog, step("approve", [], ["other"]))
    assert written(catalog, step("kyc")).providers["ok"] == ("approve",)
    assert written(catalog, step("approve"), step("charge", ["ok"])).providers["ok"] == ("kyc",)


def test_only_named_providers_are_planned_and_their_inputs_are_required():
    plan = plan_of(STEPS, request("charge"))
    assert (list(plan.steps), plan.required, plan.excluded) == (["approve", "charge"], ("order",), Excluded())


def test_each_input_of_one_name_is_judged_by_its_own_providers():
    steps = [*STEPS, step("cash", ["ok"], ["paid"]), step("ship", ["paid"])]
    plan = plan_of(steps, request("ship"))
    assert (list(plan.steps), plan.required) == (["cash", "kyc", "ship"], ())
    assert plan.excluded.missing == {"approve": ("order",), "charge": ("ok",)}
    assert plan_of(steps, request("ship", order=[1])).attributes["ok"].providers == ("approve", "kyc")


def test_an_optional_input_does_without_a_named_provider_that_cannot_run():
    plan = plan_of([*STEPS, step("note", [pinned("ok", "approve", role=Role.OPTIONAL)])], request("note"))
    assert (list(plan.steps), plan.required, plan.excluded.missing) == (["note"], (), {"approve": ("order",)})


@pytest.mark.parametrize("values", [[True], []])
@pytest.mark.parametrize("options", [{}, {"role": Role.OPTIONAL}, {"collect": Collect.NONE}])
@pytest.mark.parametrize("goal", ["charge", "ship"])
def test_a_pinned_name_cannot_be_given(values, options, goal):
    steps = [APPROVE, step("charge", [pinned("ok", "approve", **options)], ["paid"]), step("ship", ["paid"])]
    with pytest.raises(Invalid, match=r"'ok' can't be given.*'charge' takes it only from 'approve'"):
        plan_of(steps, request(goal, ok=values, order=[1]))


def test_a_name_may_be_given_when_no_planned_input_pins_it():
    plan = plan_of([*STEPS, step("ship", ["ok", "paid"])], request("ship", ok=[True], paid=[1]))
    assert list(plan.steps) == ["ship"]


def test_a_flow_step_cannot_pass_a_pinned_name_to_its_child():
    with pytest.raises(Invalid, match="in the sub-flow 'outer': 'ok' can't be given or passed in"):
        plan_of([*STEPS, flow_step("outer", ["charge"], ["ok", "order"])], request("outer", order=[1]))


def test_a_goal_whose_named_provider_is_outside_the_space_is_refused_with_the_cause():
    steps = [*STEPS, space("eu", "eu"), step("ship", [pinned("paid", "charge")], tags=("eu",))]
    with pytest.raises(Invalid) as refusal:
        plan_of(steps, request("ship", space_id="eu"))
    assert str(refusal.value) == (
        "goal 'ship' takes 'paid' only from 'charge';"
        " 'charge' takes 'ok' only from 'approve', which the space leaves out"
    )


def test_required_never_asks_for_a_pinned_name():
    plan = plan_of(
        [*STEPS, space("eu", "eu"), step("ship", ["paid"], tags=("eu",))], request("ship", space_id="eu")
    )
    assert (list(plan.steps), plan.required, plan.excluded.missing) == (
        ["ship"],
        ("paid",),
        {"charge": ("ok",)},
    )


def test_a_goal_whose_named_provider_is_blocked_is_refused_with_the_cause():
    approve = step("approve", [Attribute("veto", Role.REQUIRED, collect=Collect.NONE)], ["ok"])
    with pytest.raises(Invalid, match=r"only from 'approve'; 'approve' is blocked.*'veto'"):
        plan_of([approve, KYC, CHARGE], request("charge", veto=[1]))


def test_a_long_chain_of_named_providers_is_planned():
    steps = [step(f"s{n}", [pinned(f"a{n}", f"s{n - 1}")] if n else [], [f"a{n + 1}"]) for n in range(2000)]
    assert len(plan_of(steps, request("s1999")).steps) == 2000
