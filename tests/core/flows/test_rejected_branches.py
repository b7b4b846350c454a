import pytest

from tests.core.story import Story, required, service

PREDICATE = service("approve", ["score"], ["approval"], predicate="score > 5")
MATCH = service("approve", [required("score", match="value > 5")], ["approval"])


@pytest.mark.parametrize("goal", ["pay", "ship"])
@pytest.mark.parametrize(("step", "reason"), [(PREDICATE, "predicate"), (MATCH, "match on score")])
def test_the_error_names_the_predicate_or_the_match_that_was_false(goal, step, reason):
    story = Story(step, service("pay", ["approval"], ["receipt"]), service("ship", ["receipt"]))
    story.start(goal, score=1)
    assert story.state.error == (
        "step pay failed: required input no longer available (approval);"
        f" step approve was skipped because its {reason} was false"
    )


def test_it_is_named_even_if_the_steps_between_were_skipped_in_turn():
    pay = service("pay", [required("approval", match="value")], ["receipt"])
    story = Story(PREDICATE, pay, service("ship", ["receipt"]))
    story.start("ship", score=1)
    assert "step approve was skipped because its predicate was false" in story.state.error


def test_an_output_that_a_service_left_out_is_blamed_on_no_predicate():
    story = Story(PREDICATE, service("pay", ["approval"]))
    story.start("pay", score=9)
    story.answer("approve")
    assert story.state.error == "step pay failed: required input no longer available (approval)"
