"""`after` in the catalog and in plans, and the check on cycles."""

import pytest
from msgspec.structs import replace

from argyll.core.catalog.revising import applying, deleting, revise
from argyll.core.planning.planner import Aim, make_plan
from argyll.model.definitions.catalog import Catalog, Ref, Space
from argyll.model.errors import Conflict, Invalid
from argyll.model.limits import Limits
from tests.core.story import Story, optional, required, service


def step(id, needs=(), gives=(), **fields):
    return replace(service(id, needs, gives), **fields)


def applied(*definitions, to=None):
    catalog = to or Catalog()
    return revise(catalog, applying(catalog, *definitions), None, 0)


def plan(catalog, goal, space_id=None):
    return make_plan(catalog, Limits(), Aim(((goal,),), space_id, frozenset()))


GATE, SHIP = step("gate", ["amount"]), step("ship", gives=["parcel"], after=("gate",), tags=("open",))


def test_a_step_in_after_must_be_registered_and_stay():
    with pytest.raises(Invalid, match="after: step 'gate' is not registered"):
        applied(SHIP)
    catalog = applied(GATE, SHIP)
    with pytest.raises(Conflict, match="still used by step 'ship'"):
        revise(catalog, deleting(catalog, Ref.to(GATE)), None, 0)


@pytest.mark.parametrize(
    "gate", [step("gate", after=("gate",)), step("gate", after=("ship",)), step("gate", ["parcel"])]
)
def test_after_makes_no_cycle(gate):
    with pytest.raises(Invalid, match="would form a cycle"):
        applied(gate, to=applied(GATE, SHIP))


def test_a_space_that_leaves_out_the_gate_cannot_run_the_step():
    catalog = applied(GATE, SHIP, Space("open", "Open", qbe=(("open",),)))
    with pytest.raises(Invalid, match="'ship' comes after 'gate', which the space leaves out"):
        plan(catalog, "ship", "open")


def test_a_provider_whose_gate_lacks_an_input_is_left_out_for_that():
    made = plan(applied(GATE, SHIP, step("mail", [optional("parcel")])), "mail")
    assert (list(made.steps), made.excluded.missing) == (["mail"], {"ship": ("amount",)})


def test_the_check_on_cycles_heeds_from():
    def critique(*providers):
        return step("critique", [required("text", providers=providers)], ["notes"])

    steps = [step("draft", gives=["text"]), critique("draft"), step("revise", ["notes"], ["text"])]
    for changed in (critique(), critique("draft", "revise")):
        with pytest.raises(Invalid, match=r"would form a cycle: .*attribute 'text'"):
            applied(changed, to=applied(*steps))
    story = Story(*steps)
    story.start("revise")
    story.answer("draft", text="a")
    story.answer("critique", notes="b")
    story.answer("revise", text="c")
    assert story.state.result == {"text": "c"}
