"""Loops, detached Flows and reminders, written in Python and run in a Sandbox."""

from datetime import timedelta

import pytest

from argyll.sdk import DefinitionError, EngineError, Service, repeat, step, subflow, wait_for
from argyll.testing import Sandbox, rehearse


@step(output="score")
def judge(text: str) -> int:
    return len(text)


def test_at_calls_each_function_at_its_own_time_in_the_order_given():
    engine, seen = Sandbox(), []
    began = engine.now
    for name, seconds in (("late", 9), ("first", 5), ("second", 5)):
        engine.at(seconds, lambda name=name: seen.append((name, (engine.now - began).seconds)))
    engine.advance(8)
    assert seen == [("first", 5), ("second", 5)]


def test_a_rehearsal_approves_after_a_reminder_and_strikes_that_too():
    nudges = []

    @step
    def nudge(order: int) -> None:
        nudges.append(order)

    def approve_later(engine):
        engine.at(timedelta(hours=2), lambda: engine.signal("signed", 7))

    service = Service(nudge, wait_for("signed", "{order}", remind=([3600, 86400], nudge)))
    with pytest.raises(AssertionError, match="nudge was called twice"):
        rehearse(
            service,
            "signed",
            {"order": 7},
            setup=approve_later,
            reset=nudges.clear,
            check=lambda _: len(nudges) < 2,
        )


def test_a_rehearsal_follows_detached_flows_to_their_end_and_reports_their_attention():
    billed = set()

    @step(after="pause", final=True)
    def bill(customer: str) -> None:
        billed.add(customer)

    pause = wait_for("never", id="pause", timeout=60, otherwise={})
    month = subflow("month", bill, for_each="customer", detach={"tags": "for:{customer}"})
    done = rehearse(
        Service(pause, bill, month),
        month,
        {"customer": ["a", "b"]},
        reset=billed.clear,
        check=lambda _: billed,
    )
    assert any("bill is in doubt" in line for line in done.attention)


def test_a_rehearsal_strikes_each_pass():
    loop = repeat("loop", judge, until="pass == 2", max=2, inputs="text")
    with pytest.raises(AssertionError, match="item 2 of judge"):
        rehearse(
            Service(judge, loop),
            loop,
            {"text": "a"},
            check=lambda flow: flow.status == "completed" or len(flow.executions["loop"].work_items) == 1,
        )


def test_definitions_read_back_as_they_were_written():
    steps = [
        repeat(
            "loop",
            judge,
            until="score > 1",
            max=2,
            carry={"text": "score"},
            delays=1,
            signal="s",
            on_max="continue",
        ),
        subflow("plain", judge, inputs="text", detach=True),
        subflow("named", judge, detach={"id": "j-{text}", "exclusive": "k", "priority": "low"}),
    ]
    engine = Sandbox(Service(judge, *steps))
    for each in steps:
        assert engine.steps.get(each["id"])["flow"] == each["flow"] | {"goals": {"steps": ["judge"]}}


def test_a_mistake_in_until_is_refused_as_early_as_it_can_be():
    def loop(language, text):
        definition = repeat("loop", judge, until=text, max=2, inputs="text")
        definition["flow"]["repeat"]["until"]["language"] = language
        return definition

    for mistake in (loop("argyll", "score >"), loop("ale", "(> scor 1)")):
        with pytest.raises(EngineError, match=r"flow\.repeat\.until: "):
            Sandbox(Service(judge, mistake))
    engine = Sandbox(Service(judge, wait_for("other", outputs="stars"), loop("ale", "(> stars 1)")))
    with pytest.raises(EngineError, match=r"flow\.repeat\.until: .*stars"):
        engine.start("loop", {"text": "a"})


def test_a_sensitive_input_fills_no_placeholder_and_a_reminders_goal_stays_registered():
    for each in (
        subflow("one", judge, detach={"tags": "{text}"}, sensitive="text"),
        repeat("loop", judge, until="true", max=1, signal="s", key="{text}", sensitive="text"),
    ):
        with pytest.raises(EngineError, match="'text' is sensitive"):
            Sandbox(Service(judge, each))
    engine = Sandbox(Service(judge, wait_for("signed", "{text}", remind=(1, judge))))
    with pytest.raises(EngineError, match="still used by"):
        engine.steps.delete("judge")


def test_mistakes_are_found_as_the_step_is_made():
    with pytest.raises(DefinitionError, match="gives flow_id but no 'score'"):
        subflow("one", judge, outputs="score", detach=True)
    with pytest.raises(DefinitionError, match="remind= is a pair"):
        wait_for("signed", remind=60)
