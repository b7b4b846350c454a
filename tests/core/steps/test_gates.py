"""`after` and `require`: no Step passes a gate that said no."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Handling
from argyll.model.errors import Invalid
from tests.core.recovery import SILENCE, TOLERANT, Recovery
from tests.core.story import BROKEN, SYNC, code, each, optional, output, required, service, sub_flow
from tests.support.catalogs import catalog_of


def after(step, *earlier):
    return replace(step, after=earlier)


def requiring(step, text="ok == true", language="argyll"):
    return replace(step, require=Script(language, text))


def gate(needs=(), text="ok == true", language="argyll", **options):
    return requiring(service("gate", needs, ["ok"], **options), text, language)


def pure_gate(needs=(), **options):
    return gate(needs, handling=Handling.PURE, **options)


SHIP = after(service("ship"), "gate")


def phases(story):
    return {id: each.phase for id, each in story.state.executions.items()}


def assert_barred(story, code="unmet", root="gate"):
    assert (story.state.code, story.state.failed_step) == (code, root)
    assert "ship" not in story.invoked and phases(story)["ship"] == "not_run"


def test_a_step_waits_for_its_gate_although_the_start_gives_the_answer():
    story = Recovery(gate(), SHIP)
    story.start("ship", ok=True)
    assert [(each.kind, each.steps) for each in story.step("ship").waiting_for] == [("after", ("gate",))]
    assert phases(story) == {"gate": "working", "ship": "waiting"}
    story.answer("gate", ok=True)
    story.answer("ship")
    assert phases(story) == {"gate": "done", "ship": "done"}


def test_a_gate_that_its_predicate_skips_lets_the_step_go_on():
    story = Recovery(gate(["amount"], predicate="amount > 500"), SHIP)
    story.start("ship", amount=5)
    assert (story.invoked, phases(story)["gate"]) == (["ship"], "skipped")


def test_a_start_must_give_what_the_gate_needs():
    with pytest.raises(Invalid, match="missing required inputs: 'amount'"):
        Recovery(gate(["amount"]), SHIP).start("ship")


def test_a_no_undoes_the_gate_and_then_what_came_before():
    story = Recovery(service("hold", undo=SYNC), after(gate(undo=SYNC), "hold"), SHIP)
    story.start("ship")
    story.answer("hold")
    story.answer("gate", ok=False)
    assert_barred(story)
    assert story.state.error == "step gate failed: require is false: ok == true"
    assert (story.undone, phases(story)["hold"]) == (["gate"], "undoing")
    story.answer("gate")
    story.answer("hold")
    assert phases(story) == {"hold": "undone", "gate": "undone", "ship": "not_run"}


@pytest.mark.parametrize(
    ("language", "text", "outputs", "expected"),
    [
        ("argyll", "ok == true", {}, "unmet"),
        ("argyll", "ok", {"ok": "no"}, "script"),
        ("argyll", BROKEN, {"ok": True}, "script"),
        ("ale", "ok", {"ok": "no"}, "script"),
        ("ale", "ok", {"ok": False}, "unmet"),
        ("lua", "return ok", {"ok": 0}, "script"),
        ("jpath", "$.ok", {"ok": False}, "unmet"),
        ("jpath", "$.ok == true", {}, "unmet"),
    ],
)
@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_only_true_opens_a_gate(language, text, outputs, expected, options):
    story = Recovery(pure_gate(text=text, language=language, **options), SHIP)
    story.start("ship")
    story.answer("gate", **outputs)
    assert_barred(story, expected)
    assert [(item.status, item.code) for item in story.items("gate")] == [("failed", expected)]


def test_an_input_never_stands_in_for_a_missing_output():
    story = Recovery(pure_gate([required("claim", rename="ok")]), SHIP)
    story.start("ship", claim=True)
    story.answer("gate")
    assert_barred(story)


def test_a_goal_that_only_asks_is_not_answered_by_its_start():
    story = Recovery(pure_gate())
    story.start("gate", ok=True)
    assert story.invoked == ["gate"]


def test_a_tolerated_no_is_listed_and_undone_alone():
    hold = service("hold", [each("sku", compensated=True)], ["ok", "failures"], undo=SYNC, **TOLERANT)
    story = Recovery(requiring(hold))
    story.start("hold", sku=["a", "b"])
    story.answer("hold", ok=False)
    while story.unanswered:
        story.answer("hold", ok=True)
    assert story.state.result == {
        "ok": [{"sku": "b", "ok": True}],
        "failures": [{"sku": "a", "error": "require is false: ok == true"}],
    }
    assert (story.statuses("hold"), phases(story)) == (["compensated", "succeeded"], {"hold": "done"})
    assert story.is_deactivated


def test_a_tolerated_failure_of_a_step_that_requires_nothing_lets_the_next_go_on():
    story = Recovery(service("gate", **TOLERANT), SHIP)
    story.start("ship")
    story.refuse("gate")
    assert story.invoked == ["gate", "ship"]


def test_a_gate_that_tolerates_a_refusal_stays_shut_and_is_asked_again_in_a_retry():
    story = Recovery(gate(**TOLERANT), SHIP)
    story.start("ship")
    story.refuse("gate")
    assert_barred(story, "refused")
    story.try_again()
    story.answer("gate", ok=True)
    assert story.invoked == ["gate", "gate", "ship"]


def test_a_gate_that_tolerates_an_outage_stays_shut():
    story = Recovery(pure_gate(**TOLERANT), SHIP)
    story.start("ship")
    story.fail("gate", SILENCE)
    assert_barred(story, "gave_up")


@pytest.mark.parametrize("refused", ["score", "gate"])
def test_a_tolerated_child_that_never_had_a_yes_bars_what_comes_after(refused):
    checks = sub_flow("checks", "gate", **TOLERANT)
    score = service("score", gives=["risk"])
    story = Recovery(score, pure_gate(["risk"]), checks, after(service("ship"), "checks"))
    story.start("ship")
    if refused == "gate":
        story.answer("score", risk=1)
    story.refuse(refused)
    assert_barred(story, "refused", "checks")


@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_a_no_in_a_child_bars_what_comes_after_the_flow_step(options):
    story = Recovery(pure_gate(), sub_flow("checks", "gate", **options), after(service("ship"), "checks"))
    story.start("ship")
    story.answer("gate", ok=False)
    assert_barred(story, root="checks")


@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_a_child_whose_result_is_a_no_is_rolled_back(options):
    inner = service("hold", gives=["ok"], undo=SYNC)
    story = Recovery(inner, requiring(sub_flow("gate", "hold", gives=["ok"], **options)), SHIP)
    story.start("ship")
    story.answer("hold", ok=False)
    story.answer("hold")
    assert_barred(story)
    assert (story.undone, story.is_deactivated) == (["hold"], True)


@pytest.mark.parametrize("earlier", ["checks", "outer"])
def test_no_step_may_come_after_a_child_that_would_complete_on_a_no(earlier):
    wrappers = sub_flow("checks", "gate"), sub_flow("outer", "checks")
    story = Recovery(pure_gate(**TOLERANT), *wrappers, after(service("ship"), earlier))
    with pytest.raises(Invalid, match="would go on when 'gate' inside that says no"):
        story.start("ship")


RISKY = {"match": "value > 5"}


@pytest.mark.parametrize(
    "others",
    [
        [gate([required("risk", **RISKY)])],
        [gate([required("risk", "all", **RISKY)]), service("other", gives=["risk"])],
        [gate([required("band", match="true")]), service("grade", [required("risk", **RISKY)], ["band"])],
        [gate([optional("risk", "0", deadline=60_000)], predicate="risk > 5")],
    ],
)
@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_a_gate_that_a_failure_kept_from_asking_stays_shut(others, options):
    story = Recovery(service("score", gives=["risk"], **options), *others, SHIP)
    story.start("ship")
    if "other" in story.invoked:
        story.answer("other", risk=9)
    story.refuse("score")
    assert_barred(story, "refused", "score")


def test_a_gate_that_its_match_skips_lets_the_step_go_on():
    story = Recovery(service("score", gives=["risk"]), gate([required("risk", **RISKY)]), SHIP)
    story.start("ship")
    story.answer("score", risk=1)
    assert story.invoked == ["score", "ship"]


def test_a_gate_is_not_pruned_when_another_step_gives_its_output():
    slow = service("slow", gives=["x"])
    ship = after(service("ship", ["ok"]), "gate")
    story = Recovery(slow, pure_gate(["x"]), service("guess", gives=["ok"]), ship)
    story.start("ship")
    story.answer("guess", ok=True)
    story.answer("slow", x=1)
    story.answer("gate", ok=False)
    assert_barred(story)


def test_a_fallback_does_not_pass_the_gate_that_barred_the_first_goal():
    story = Recovery(pure_gate(), after(service("express"), "gate"), SHIP)
    story.start("express", fallbacks=[["ship"]])
    story.answer("gate", ok=False)
    assert_barred(story)


def test_final_work_keeps_what_it_came_after():
    ship = after(service("ship", gives=["sent"], handling=Handling.FINAL), "gate")
    story = Recovery(gate(undo=SYNC), ship, service("mail", ["sent"]))
    story.start("mail")
    story.answer("gate", ok=True)
    story.answer("ship", sent=1)
    story.refuse("mail")
    assert (story.entries(), story.undone) == ([("kept", "gate")], [])


def test_a_no_is_not_memoized():
    story = Recovery(gate(handling=Handling.MEMOIZED), SHIP)
    story.start("ship")
    story.answer("gate", ok=False)
    story.start("ship")
    assert story.invoked == ["gate", "gate"]


@pytest.mark.parametrize("options", [{}, TOLERANT])
def test_a_retry_asks_a_pure_gate_again(options):
    story = Recovery(pure_gate(**options), SHIP)
    story.start("ship")
    story.answer("gate", ok=False)
    story.try_again()
    story.answer("gate", ok=True)
    assert story.invoked == ["gate", "gate", "ship"]


@pytest.mark.parametrize("options", [{"handling": Handling.FINAL}, TOLERANT])
def test_a_no_that_a_retry_carries_over_is_still_a_no(options):
    story = Recovery(gate(**options), SHIP)
    story.start("ship")
    story.answer("gate", ok=False)
    story.try_again()
    assert_barred(story)
    assert story.invoked == ["gate"]


@pytest.mark.parametrize(("text", "passes"), [("ok == sku", True), ("ok == 1", False)])
@pytest.mark.parametrize("skus", [2, [1, 2]])
def test_a_retry_judges_a_kept_result_by_a_new_require(text, passes, skus):
    check = service("gate", [each("sku") if skus != 2 else "sku"], [output("ok")])
    story = Recovery(check, SHIP)
    story.start("ship", sku=skus)
    for sku in [2] if skus == 2 else skus:
        story.answer("gate", ok=sku)
    story.refuse("ship")
    story.catalog = catalog_of(replace(check, require=code(text)), SHIP)
    story.try_again()
    assert (story.invoked.count("ship"), story.state.code) == ((2, None) if passes else (1, "unmet"))


def test_phases_tell_doubt_and_a_failed_undo():
    story = Recovery(gate(undo=SYNC), SHIP)
    story.start("ship")
    story.answer("gate", ok=True)
    story.fail("ship", SILENCE)
    story.refuse("gate")
    assert phases(story) == {"gate": "not_undone", "ship": "in_doubt"}
