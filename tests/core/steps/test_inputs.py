import pytest

from argyll.model.definitions.steps import Attribute, MetaKey, Role
from tests.core.story import BROKEN, Story, each, optional, output, required, script, service

NO_MATCH = ("skipped", "required match did not match")
UNAVAILABLE = ("failed", "required input no longer available")
NOT_NEEDED = ("skipped", "outputs not needed")


def three_providers(*needs):
    story = Story(*(service(id, gives=["x"]) for id in "abc"), service("use", needs))
    story.start("use")
    return story


@pytest.mark.parametrize(
    ("collect", "match", "received"),
    [
        ("first", None, 1),
        ("first", "value > 1", 2),
        ("last", None, 3),
        ("last", "value < 3", 2),
        ("some", "value != 2", [1, 3]),
        ("all", "value > 0", [1, 2, 3]),
    ],
)
def test_candidates_are_collected_in_order_of_arrival(collect, match, received):
    story = three_providers(required("x", collect, match))
    for value, provider in enumerate("cab", start=1):
        story.answer(provider, x=value)
    assert story.sent("use") == [{"x": received}]


@pytest.mark.parametrize("collect", ["last", "some", "all"])
def test_every_policy_but_first_waits_for_every_provider(collect):
    story = three_providers(required("x", collect))
    story.answer("a", x=1)
    story.answer("b", x=2)
    assert story.step("use").status == "pending"


def test_a_provider_that_fails_or_leaves_the_output_out_supplies_nothing():
    story = three_providers(required("x", "some"))
    story.refuse("a")
    story.answer("b")
    story.answer("c", x=None)
    assert story.sent("use") == [{"x": [None]}]


def test_all_is_impossible_as_soon_as_one_provider_supplies_nothing():
    story = three_providers(required("x", "all"))
    story.answer("a")
    assert (story.end_of("use"), story.step("use").unsatisfied) == (UNAVAILABLE, ("x",))


def test_none_is_met_once_every_provider_has_ended_and_none_passed():
    story = three_providers(required("x", "none", "value > 5"))
    story.answer("a", x=1)
    story.refuse("b")
    assert story.sent("use") == []
    story.answer("c", x=2)
    assert story.sent("use") == [{}]


@pytest.mark.parametrize(("collect", "sent"), [("some", [{"x": []}]), ("all", [{"x": []}]), ("first", [])])
def test_an_empty_init_meets_only_the_policies_that_give_a_list(collect, sent):
    story = Story(service("use", [required("x", collect)]))
    story.start("use", init={"x": []})
    assert story.sent("use") == sent


def test_no_step_adds_to_a_name_in_init():
    story = Story(service("a", gives=["x", "y"]), service("use", [required("x", "some"), "y"]))
    story.start("use", x=1)
    story.answer("a", x=2, y=3)
    assert story.sent("use") == [{"x": [1], "y": 3}]


def test_a_match_sees_each_candidate_once_and_before_its_mapping():
    story = three_providers(required("x", "some", "value > 1", script="len(x)"))
    seen, evaluate = [], story.evaluate
    story.evaluate = lambda site, values: seen.append(values) or evaluate(site, values)
    for value, provider in enumerate("abc", start=1):
        story.answer(provider, x=value)
    assert seen == [{"value": 1}, {"value": 2}, {"value": 3}, {"x": [2, 3]}]


def test_a_match_that_nothing_passes_skips_the_step():
    story = Story(service("use", [required("x", match="value > 1")]))
    story.start("use", x=1)
    assert (story.end_of("use"), story.step("use").unsatisfied) == (NO_MATCH, ("x",))


def test_an_input_whose_provider_was_merely_skipped_fails_the_step():
    story = Story(service("a", gives=["x"], predicate="false"), service("use", ["x"]))
    story.start("use")
    assert story.end_of("use") == UNAVAILABLE


@pytest.mark.parametrize(("y", "end"), [(0, NO_MATCH), (1, UNAVAILABLE)])
def test_a_step_does_not_fail_while_a_match_could_still_skip_it(y, end):
    use = service("use", ["x", required("y", match="value > 0")])
    story = Story(service("a", gives=["x"]), service("b", gives=["y"]), use)
    story.start("use")
    story.refuse("a")
    assert story.step("use").status == "pending"
    story.answer("b", y=y)
    assert story.end_of("use") == end


def with_optional(tip):
    slow = {"max_retries": -1, "init_backoff": 0}
    providers = [service(id, gives=["tip"], **slow) for id in ("tip1", "tip2")]
    story = Story(service("a", gives=["x"], **slow), *providers, service("use", ["x", tip]))
    story.start("use")
    return story


def test_an_optional_input_with_no_deadline_takes_what_is_there_and_does_not_wait():
    early, late = with_optional(optional("tip", "0")), with_optional(optional("tip", "0"))
    early.answer("tip1", tip=5)
    early.answer("a", x=1)
    late.answer("a", x=1)
    late.answer("tip1", tip=5)
    assert (early.sent("use"), late.sent("use")) == ([{"tip": 5, "x": 1}], [{"tip": 0, "x": 1}])
    assert [candidate.value for candidate in late.state.attributes["tip"]] == [5]


def test_the_clock_of_an_optional_input_starts_when_the_required_ones_are_met():
    story = with_optional(optional("tip", deadline=100))
    story.wait(500)
    story.answer("a", x=1)
    story.wait(99)
    assert story.sent("use") == []
    story.wait(1)
    assert story.sent("use") == [{"x": 1}]


def test_a_passing_value_restarts_the_clock_and_a_partial_list_is_never_given():
    story = with_optional(optional("tip", "[]", collect="some", deadline=100))
    story.answer("a", x=1)
    story.wait(60)
    story.answer("tip1", tip=5)
    story.wait(99)
    assert story.sent("use") == []
    story.wait(1)
    assert story.sent("use") == [{"tip": [], "x": 1}]


def test_an_optional_input_stops_waiting_once_it_is_impossible():
    story = with_optional(optional("tip", deadline=100))
    story.answer("a", x=1)
    story.refuse("tip1")
    story.answer("tip2")
    assert story.sent("use") == [{"x": 1}]


def test_what_served_only_a_skipped_step_is_pruned_all_the_way_upstream():
    story = Story(
        service("far", gives=["w"]),
        service("near", ["w"], ["x"]),
        service("use", ["x", required("go", match="value")]),
    )
    story.start("use", go=False)
    assert (story.end_of("near"), story.end_of("far"), story.invoked) == (NOT_NEEDED, NOT_NEEDED, [])


def test_the_provider_of_an_optional_input_never_runs_if_its_consumer_is_ready_at_once():
    story = Story(service("a", gives=["tip"]), service("use", [optional("tip")]))
    story.start("use")
    assert (story.end_of("a"), story.invoked) == (NOT_NEEDED, ["use"])


def test_a_step_that_has_started_is_never_pruned():
    story = three_providers("x")
    story.answer("a", x=1)
    story.answer("use")
    assert (story.step("b").status, story.state.status) == ("active", "active")


def test_inputs_are_mapped_then_expanded_then_tested():
    order = each("order", rename="line", script="line.lines")
    least = Attribute("least", Role.CONST, literal="2")
    story = Story(service("use", [order, least], predicate="line >= least", parallelism=9))
    story.start("use", order={"lines": [1, 2, 3]})
    assert story.sent("use") == [{"least": 2, "line": 2}, {"least": 2, "line": 3}]


def test_meta_inputs_name_the_work():
    keys = [MetaKey.FLOW_ID, MetaKey.STEP_ID, MetaKey.RECEIPT_TOKEN, MetaKey.PARENT_FLOW_ID]
    story = Story(service("use", [Attribute(key.value, Role.META, meta_key=key) for key in keys]))
    flow = story.start("use")
    assert story.sent("use") == [{"flow_id": flow, "step_id": "use", "receipt_token": story.tokens("use")[0]}]


def test_outputs_are_renamed_selected_or_left_out_and_undeclared_keys_are_dropped():
    gives = [output("a", rename="A"), output("b", "b.deep.b"), output("c", "c?.absent"), "d"]
    story = Story(service("make", gives=gives))
    story.start("make")
    story.answer("make", A=1, deep={"b": 2}, c=3, other=4)
    assert story.state.result == {"a": 1, "b": 2}


@pytest.mark.parametrize(
    ("step", "place"),
    [
        (service("use", [required("x", match=BROKEN)]), "match of x"),
        (service("use", [required("x", script=BROKEN)]), "mapping of x"),
        (service("use", ["x"], predicate=BROKEN), "predicate"),
        (script("use", BROKEN, ["x"], max_retries=3), "script"),
    ],
)
def test_a_script_error_fails_the_step_for_good_with_no_call(step, place):
    story = Story(step)
    story.start("use", x=1)
    assert story.step("use").error.startswith(f"{place}: ")
    assert (story.state.status, story.invoked) == ("failed", [])


def test_an_output_mapping_error_fails_the_step_but_the_work_has_succeeded():
    story = Story(service("make", gives=[output("x", BROKEN)]))
    story.start("make")
    story.answer("make")
    assert (story.step("make").status, story.statuses("make")) == ("failed", ["succeeded"])


def test_a_step_whose_items_are_all_rejected_is_skipped():
    story = Story(service("use", [each("n")], predicate="n > 5"))
    story.start("use", n=[1, 2])
    assert (story.end_of("use"), story.items("use")) == (("skipped", "predicate returned false"), [])


def test_a_predicate_is_not_run_again_on_a_retry():
    story = Story(service("use", predicate="true", max_retries=1, init_backoff=0))
    story.start("use")
    story.evaluate = None
    story.refuse("use", 503)
    assert story.invoked == ["use", "use"]
