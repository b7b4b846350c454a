"""Replanning a Flow with its children."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Success
from argyll.model.definitions.steps import Detach, Handling, SubFlow
from argyll.model.errors import Conflict
from argyll.model.flows.attention import Remedy, Resolution
from argyll.model.flows.due import RESUME
from argyll.model.flows.messages import Due
from argyll.model.flows.settlements import SettleAction, Settlement
from tests.core.recovery import SILENCE
from tests.core.replanning import APPROVAL, HOUR, NEW, SHIP, Mending, charge, order, wait
from tests.core.shapes import loop
from tests.core.story import each, optional, required, script, service, sub_flow
from tests.support.memory import LostCommit

OUTER = sub_flow("outer", "ship")
LABEL = service("label", ["approved"], ["label"])


def child_of(story, step_id="outer"):
    return story.items(step_id)[0].child_flow_id


def test_a_running_child_is_replanned_with_its_root_at_any_depth():
    story = order(OUTER, sub_flow("top", "outer"), goal="top")
    story.change(charge(at=NEW), LABEL, service("ship", ["label"]))
    answer = {"changed": ["top/outer/ship"], "added": ["top/outer/label"], "kept": ["top/outer/charge"]}
    assert story.replan() == answer
    assert story.events("flow_replanned") == [answer | {"removed": []}]
    before = story.versions
    assert (story.replan(), story.versions) == ({"kept": ["top/outer/charge"]}, before)
    assert story.replan(force=["top/outer/charge"]) == {"changed": ["top/outer/charge"]}
    story.send(approved=True)
    story.answer("label", label="L")
    story.refuse("ship")
    assert story.called_at("charge") == ["old", "new"]


def test_a_child_that_objects_stops_the_whole_family_and_is_not_replanned_alone():
    story = order(OUTER, goal="outer")
    story.change(service("ship"), replace(OUTER, name="Outer"))
    assert "in 'outer': it no longer needs step 'charge'" in story.refusal()
    story.flow = child_of(story)
    assert "it is a child" in story.refusal()


def test_a_request_that_was_cut_short_is_finished_by_its_repeat():
    story = order(OUTER, goal="outer")
    story.change(LABEL, service("ship", ["label"]))
    story.store.losing = next(key for key, id in story.ids.items() if id == child_of(story))
    with pytest.raises(LostCommit):
        story.replan()
    story.store.losing = None
    assert story.replan() == {"changed": ["outer/ship"], "added": ["outer/label"]}


def test_a_parent_still_undoes_the_charge_that_its_child_has_kept():
    story = order(OUTER, replace(service("close"), after=("outer",)), goal="close")
    story.change(service("charge", gives=["charge"]), replace(SHIP, name="Ship"))
    story.replan()
    story.send(approved=True)
    story.answer("ship")
    story.refuse("close")
    assert story.undone == ["charge"]


@pytest.mark.parametrize("remedy", ["settle", "resolve"])
def test_the_root_still_leads_to_a_step_that_only_its_child_has_kept(remedy):
    patient = {"max_retries": 1, "init_backoff": HOUR}
    story = Mending(service("pay", gives=["paid"], **patient), service("ship", ["paid"]), OUTER)
    story.start("outer")
    story.report(story.take("pay"), SILENCE)
    story.change(service("pay-v2", gives=["paid"]), service("ship", ["paid"], invoke=NEW), without=["pay"])
    story.replan()
    if remedy == "settle":
        said = Settlement(SettleAction.COMPLETE, "pay", outputs={"paid": 1})
        assert story.engine.recovery.settle(story.flow, said)[0] == child_of(story)
    else:
        story.cancel()
        assert (
            story.engine.recovery.resolve(story.flow, Resolution(Remedy.UNDONE, step_id="pay")).resolved == 1
        )


def test_a_child_that_comes_to_object_meanwhile_is_named_and_its_siblings_are_replanned(monkeypatch):
    pay = service("pay", ["approved"], ["paid"])
    outer = sub_flow("outer", "ship", [each("n")], parallelism=2)
    story = Mending(charge(), APPROVAL, pay, service("ship", ["paid"]), outer)
    story.start("outer", n=[1, 2])
    for _ in range(2):
        story.answer("charge", charge="c")
    story.change(service("ship", ["approved"]))
    transitions = story.engine.transitions
    apply = transitions.apply

    def overtaken(*arguments):
        monkeypatch.undo()
        story.send(approved=True)
        return apply(*arguments)

    monkeypatch.setattr(transitions, "apply", overtaken)
    with pytest.raises(Conflict, match=f"only in part, since its child '{child_of(story)}' went on"):
        story.engine.replanning.replan(story.flow)
    story.send(approved=True)
    assert story.invoked[-2:] == ["pay", "ship"]


def test_a_parent_undoes_what_its_child_has_gained_and_stops_its_new_wait():
    ask = wait("ask", gives=["approved"], signal="go", key="k")
    story = Mending(ask, SHIP, OUTER, service("other"))
    story.start("outer", "other")
    story.change(charge(), service("ship", ["approved", "charge"]))
    story.replan()
    story.answer("charge", charge="c1")
    story.send(approved=True)
    story.answer("ship")
    story.refuse("other")
    assert story.undone == ["charge"]

    story = Mending(service("pack", gives=["box"]), service("ship", ["box"]), OUTER, service("other"))
    story.start("outer", "other")
    story.change(ask, service("ship", ["approved", "box"]))
    story.replan()
    story.answer("pack", box=1)
    story.refuse("other")
    assert story.is_deactivated


def test_children_that_have_yet_to_start_get_todays_plan():
    story = Mending(service("ship", ["n"]), sub_flow("outer", "ship", [each("n")]))
    story.start("outer", n=[1, 2])
    story.change(service("ship", ["n"], invoke=NEW))
    assert story.replan() == {"changed": ["outer/ship"], "kept": ["outer/ship"]}
    story.answer("ship")
    assert story.called_at("ship") == ["old", "new"]


def test_a_loop_goes_on_from_its_pass_with_todays_steps():
    story = Mending(service("ask", gives=["ok"]), loop("loop", ["ask"], until="ok == true", delays=[1000]))
    story.start("loop")
    story.answer("ask", ok=False)
    story.change(service("ask", gives=["ok"], invoke=NEW))
    assert story.replan() == {"changed": ["loop/ask"]}
    story.wait(1000)
    story.answer("ask", ok=True)
    assert (story.called_at("ask"), story.state.status) == (["old", "new"], "completed")


def test_doubt_in_an_earlier_child_is_not_taken_over_by_another_provider():
    story = Mending(charge(), service("ship", ["charge"]), OUTER)
    story.start("outer")
    story.report(story.take("charge"), SILENCE)
    story.change(wait("hold", signal="go", key="k"), replace(OUTER, after=("hold",)))
    story.start_again()
    story.change(charge(at=NEW))
    assert story.replan() == {"kept": ["outer/charge"]}
    story.change(wait("hold", ["who"], signal="go", key="k"), wait("ask", ["what"], ["who"], signal="who"))
    story.replan()
    story.send()
    assert story.called_at("charge") == ["old", "old"]


def retry_until_its_child_is_stored(story):
    """No worker has come to that child yet, so it has taken over nothing."""
    story.retry(story.flow, "again")
    story.flow = "again"
    story.apply("again", Due(RESUME), "claim")
    assert not story.recorded(child_of(story))


def test_a_retrys_child_is_replanned_before_it_starts_any_step():
    story = Mending(charge(), service("ship", ["charge"]), OUTER)
    story.start("outer")
    story.refuse("charge")
    retry_until_its_child_is_stored(story)
    story.change(service("ship"))
    assert story.replan()["removed"] == ["outer/charge"]
    assert story.invoked == ["charge", "ship"]


def test_a_retrys_child_is_judged_with_the_work_that_it_has_yet_to_take_over():
    story = Mending(charge(), service("ship", ["charge"]), OUTER)
    story.start("outer")
    story.report(story.take("charge"), SILENCE)
    retry_until_its_child_is_stored(story)
    story.change(service("ship"))
    assert "in 'outer': it no longer needs step 'charge'" in story.refusal()
    story.change(charge(at=NEW), service("ship", ["charge"], invoke=NEW))
    assert story.replan() == {"changed": ["outer/ship"], "kept": ["outer/charge"]}
    assert story.called_at("charge") == ["old", "old"]


def test_a_retrys_child_that_waits_for_an_undo_stops_only_a_replan_that_would_change_it():
    tell = replace(service("tell"), after=("outer",))
    story = Mending(charge(), service("ship", ["charge"]), OUTER, tell)
    story.start("tell")
    late = story.take("charge")
    story.report(late, SILENCE)
    retry_until_its_child_is_stored(story)
    story.report(late, Success({"charge": "c1"}))
    story.change(replace(tell, name="Tell"))
    assert story.replan() == {"changed": ["tell"]}
    story.change(service("ship", ["charge"], invoke=NEW))
    assert "to undo work; try again" in story.refusal()


def test_a_child_whose_optional_input_has_a_value_is_not_outdated_by_that():
    goals = SubFlow((("approval",), ("guest",)))
    outer = replace(sub_flow("outer", "approval", [optional("member")]), flow=goals)
    story = Mending(charge(), APPROVAL, service("guest", [required("member", "none")]), outer)
    story.start("outer", member=1)
    assert story.replan() == {}


def test_a_charge_that_has_moved_out_of_a_child_is_not_made_again():
    story = order(OUTER, replace(service("close"), after=("outer",)), goal="close")
    story.change(
        sub_flow("outer", "ship", ["charge"]), replace(service("close", ["charge"]), after=("outer",))
    )
    assert "might do that work again" in story.refusal()


def test_a_charge_that_has_moved_into_a_detached_flow_is_not_made_again():
    def bill(goal):
        step = sub_flow("bill", goal, ["approved"])
        return replace(step, flow=replace(step.flow, detach=Detach()))

    story = order(service("note"), bill("note"), goal="bill")
    story.change(bill("charge"), wait("approval", gives=["approved"], signal="go", key="k"))
    assert "'bill/charge', in its place" in story.refusal()


def test_a_step_that_a_child_has_not_begun_may_be_replaced():
    story = order(OUTER, LABEL, service("ship", ["label"]), goal="outer")
    story.change(replace(LABEL, id="label-v2"), without=["label"])
    assert story.replan() == {"added": ["outer/label-v2"], "removed": ["outer/label"]}


def test_a_child_must_go_on_giving_what_its_parent_takes():
    story = order(
        service("ship", ["approved"], ["parcel"]), sub_flow("outer", "ship", gives=["parcel"]), goal="outer"
    )
    story.change(service("ship", ["approved"], ["tracking"]), sub_flow("outer", "ship", gives=["tracking"]))
    assert "no longer give 'parcel'" in story.refusal()


def test_a_detached_flow_is_left_alone_but_one_that_is_yet_to_start_is_todays():
    def later(id, needs):
        return replace(sub_flow(id, "mail", needs), flow=SubFlow((("mail",),), detach=Detach()))

    mail = [wait("pause", gives=["woke_at"], duration=1000), service("mail", ["woke_at"])]
    story = Mending(*mail, later("first", []), later("second", ["approved"]), APPROVAL)
    story.change(script("charge", "{charge: 1}", gives=["charge"]))
    story.start("first", "second")
    story.change(service("mail", ["woke_at"], invoke=NEW))
    assert story.replan() == {"changed": ["second/mail"]}
    story.send(approved=True)
    story.wait(1000)
    assert sorted(story.called_at("mail")) == ["new", "old"]


def test_a_child_that_the_replan_itself_starts_has_the_plan_that_the_answer_told_of():
    story = Mending(OUTER, service("ship", ["paid"]), service("pay", gives=["paid"]))
    story.start("outer")
    story.refuse("pay")
    story.flow = story.retry(story.flow)
    story.change(service("pay", gives=["paid"], handling=Handling.FINAL))
    assert story.replan(note=1) == {"kept": ["outer/pay"]}
    story.answer("pay", paid=1)
    story.answer("ship")
    assert story.state.status == "completed"
