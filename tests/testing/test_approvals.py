"""Gates and decimals, written in Python and run in a Sandbox."""

from decimal import Decimal

import pytest

from argyll.sdk import (
    DefinitionError,
    EngineError,
    Service,
    approval,
    feed,
    repeat,
    script_step,
    sleep,
    step,
    subflow,
    wait_for,
)
from argyll.testing import Sandbox, rehearse


def shop(gate):
    ledger = []

    @step
    def hold() -> None:
        ledger.append("held")

    @hold.compensator
    def release() -> None:
        ledger.append("released")

    review = gate(hold)

    @step(after=review)
    def ship() -> None:
        ledger.append("shipped")

    return Service(hold, review, ship), ledger


def review(hold, **options):
    return approval("review", "order-1", after=hold, timeout=60, **options)


@pytest.mark.parametrize(
    ("values", "code"), [({"approved": True}, None), ({"approved": False}, "unmet"), ({}, "unmet")]
)
def test_only_a_yes_opens_an_approval(values, code):
    service, ledger = shop(review)
    engine = Sandbox(service)
    flow = engine.start("ship", {"approved": True})
    assert engine.state(flow).executions["review"].phase == "waiting"
    engine.signal("review", "order-1", values)
    assert (engine.wait(flow).code, ledger) == (code, ["held", "released" if code else "shipped"])


def test_silence_is_a_no_even_if_the_approval_tolerates_failure():
    service, ledger = shop(lambda hold: review(hold, on_failure="continue"))
    assert (Sandbox(service).run("ship").code, ledger) == ("expired", ["held", "released"])


def test_require_judges_otherwise():
    options = {"outputs": "ok", "timeout": 5, "otherwise": {"ok": False}, "require": "ok"}
    service, ledger = shop(lambda hold: wait_for("review", after=hold, **options))
    assert (Sandbox(service).run("ship").code, ledger) == ("unmet", ["held", "released"])


def test_an_approval_adds_to_a_require_of_its_own():
    service, _ = shop(lambda hold: review(hold, inputs="n", require="n == 1 || n == 2"))
    engine, codes = Sandbox(service), []
    for n, approved in [(2, True), (3, True), (2, False)]:
        flow = engine.start("ship", {"n": n})
        engine.signal("review", "order-1", {"approved": approved})
        codes.append(engine.wait(flow).code)
    assert codes == [None, "unmet", "unmet"]


def test_a_rehearsal_never_passes_a_gate_that_nobody_answers():
    service, ledger = shop(review)
    rehearsal = rehearse(
        service, "ship", reset=ledger.clear, setup=lambda _: None, check=lambda _: "shipped" not in ledger
    )
    assert rehearsal.unreached == ["ship"]
    assert str(rehearsal).endswith("Even with no fault the Flow fails, and no run called ship.")


def test_a_rehearsal_that_forgets_to_answer_a_gate_fails():
    service, _ = shop(review)
    with pytest.raises(AssertionError, match=r"(?s)no run would call ship: .*no signal review.*setup="):
        rehearse(service, "ship", check=lambda _: True)

    def approve(engine):
        engine.signal("review", "order-1", {"approved": True})

    assert rehearse(service, "ship", setup=approve, check=lambda _: True).unreached == []


def test_a_gate_whose_key_lacks_its_braces_is_refused():
    with pytest.raises(DefinitionError, match=r"the text 'order' in every Flow.*'\{order\}'"):
        Sandbox(shop(lambda _: approval("review", "order", inputs="order"))[0])


def warnings_about(*steps):
    engine = Sandbox()
    return [each.text for each in engine.apply(steps=list(steps)).warnings]


def test_a_gate_that_no_step_comes_after_is_warned_of():
    gate = approval("review")
    assert warnings_about(gate, sleep("pay", 1)) == [
        "it holds nothing back, since no step has it in `after` or takes its outputs"
    ]
    assert warnings_about(gate, sleep("pay", 1, after="approved")) == []
    assert warnings_about(gate, subflow("ask", gate)) == []


def test_a_loop_that_a_later_step_would_go_round_is_warned_of():
    quote = script_step("quote", "{price: 1}", outputs="price")
    judge = script_step("judge", "{fits: price < 2}", inputs="price", outputs="fits")
    pay = sleep("pay", 1, inputs="price")

    def fit(**options):
        return repeat("fit", judge, until="price < 2", max=3, **options)

    [warning] = warnings_about(quote, judge, fit(), pay)
    assert "step 'pay' will get that from step 'quote', and the loop will not run" in warning
    assert warnings_about(quote, judge, fit(outputs="price"), pay) == []
    assert warnings_about(quote, judge, fit()) == []


def test_a_flow_prints_as_its_outcome():
    flow = Sandbox(shop(review)[0]).run("ship", id="f-1")
    assert repr(flow) == f"Flow(id='f-1', status='failed', error={flow.error!r}, ...)"


def test_after_takes_steps_and_attributes_together():
    first, second = sleep("first", 1), sleep("second", 1)
    last = sleep("last", 1, after=[first, "second"])
    Service(first, second, last)
    assert (last["after"], sorted(last["attributes"])) == (["first"], ["last", "second"])


def test_a_string_that_can_only_mean_a_step_is_refused():
    @step(after="review")
    def ship() -> None: ...

    with pytest.raises(DefinitionError, match="pass the Step itself"):
        Service(approval("review"), ship)


def test_a_feed_adds_decimals_and_gives_one_on_request():
    @step(output="paid", require="paid == price")
    def charge(price: Decimal) -> Decimal:
        return price

    engine = Sandbox(Service(charge, feed("takings", value=0, attributes="paid", fold="feed + paid")))
    for price in ("0.10", "0.20", "1E+2"):
        assert engine.run(charge, {"price": Decimal(price)}).result == {"paid": price}
    assert engine.feeds.state("takings").value_as(Decimal) == Decimal("100.3")


@pytest.mark.parametrize(
    "mistyped",
    [
        approval("review", when="flagged == true"),
        wait_for("review", outputs="fraud", require="flagged != true"),
        repeat("review", "nap", until="flagged != null", max=3),
    ],
)
def test_a_name_that_a_gate_or_a_loop_is_never_given_is_refused(mistyped):
    with pytest.raises(EngineError, match=r"it is given no .flagged.; declare that"):
        Sandbox(sleep("nap", 1), mistyped)


def test_a_gate_may_use_names_of_its_own_making():
    gate = wait_for("review", outputs="votes", require="let needed = 2: length(votes) >= needed")
    engine = Sandbox(gate)
    flow = engine.start(gate)
    engine.signal("review", flow, {"votes": ["a"]})
    assert engine.wait(flow).code == "unmet"


def test_a_gate_does_not_compare_money_as_text():
    review = approval("review", inputs=["amount", "limit"], when="amount > limit")

    @step(after=review)
    def pay(amount: Decimal, limit: Decimal) -> None: ...

    with pytest.raises(DefinitionError, match="Step review: it tests 'amount', which is a Decimal"):
        Service(review, pay)
