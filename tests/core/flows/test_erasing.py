import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Attribute, Handling, Role
from argyll.model.definitions.triggers import Cause, EventFilter, Trigger
from argyll.model.errors import Conflict, NotFound
from argyll.model.waiting.signals import Address, Content, SignalRequest
from tests.core.kinds.test_wait import gate
from tests.core.recovery import NEVER_LEFT, Recovery, in_doubt, not_undone, refunding
from tests.core.story import Story, code, each, log_of, required, service, sub_flow


def erase(story, flow_id=None):
    story.engine.erasing.erase(flow_id or story.flow)


def test_a_family_goes_whole_and_what_it_folded_stays():
    feed = log_of("n")
    story = Story(service("count", gives=["n"], handling=Handling.MEMOIZED), sub_flow("outer", "count"), feed)
    first = story.start("outer")
    story.answer("count", n=1)
    second = story.start("count")
    erase(story, first)
    assert (len(story.store.flows), story.memos, story.log) == (1, {}, [1, 1])
    erased, other = (event.data for event in story.engine.reading.events(feed.address().aggregate))
    assert (erased["erased"], "value" in erased) == (True, False)
    assert (other["flow_id"], other["value"]) == (second, [1, 1])
    with pytest.raises(NotFound):
        erase(story, first)


def test_the_events_of_each_key_lose_their_values():
    feed = replace(log_of("n"), key="user")
    story = Story(service("count", [each("users", rename="user")], ["n"]), feed)
    story.start("count", users=["ann", "bob"])
    story.answer("count", n=1)
    story.answer("count", n=2)
    erase(story)
    for user in ("ann", "bob"):
        [event] = story.engine.reading.events(feed.address(user).aggregate)
        assert (event.data["erased"], "value" in event.data) == (True, False)
    assert [each.value for each in story.store.feeds.read([feed.address("ann"), feed.address("bob")])] == [
        [1],
        [2],
    ]


def test_a_child_an_active_flow_and_one_with_attention_are_refused():
    story = refunding("outer")
    with pytest.raises(Conflict, match="is a child: erase its root"):
        erase(story, story.calls()[0].flow_id)
    with pytest.raises(Conflict, match="is active"):
        erase(story)
    story = not_undone("outer")
    with pytest.raises(Conflict, match="needs attention"):
        erase(story)
    story.say("undone")
    erase(story)
    assert not story.store.flows


def test_a_flow_that_undoes_a_late_success_is_refused_until_that_ends():
    story, attempt = in_doubt()
    story.say("undone")
    story.succeed_late(attempt, charge_id="c1")
    with pytest.raises(Conflict, match="is still undoing work"):
        erase(story)
    story.answer("charge")
    erase(story)
    assert (story.undone, story.store.flows) == (["charge"], {})


def test_a_used_signal_keeps_its_id_and_so_is_not_used_twice():
    story = Story(gate())
    story.start("gate")
    signal = SignalRequest(Address("go", "k"), Content({"n": 7}), "s")
    story.engine.signals.send(signal)
    erase(story)  # the wait's closing letter is still unread
    assert story.store.signals.content("s") == Content()
    story.start("gate")
    story.engine.signals.send(signal)
    assert (story.state.status, story.engine.signals.get("s").status) == ("active", "used")


def test_a_trigger_that_is_owed_fires_first():
    script = code('{start: {id: "paged", goals: ["page"]}}')
    story = Story(
        service("ship"), service("page"), Trigger("t", script, events=EventFilter((Cause.FLOW_FAILED,)))
    )
    story.start("ship")
    story.refuse("ship")
    erase(story)
    assert story.view("paged").status == "active"


def line(goal):
    story = Recovery(
        service("mail", gives=["sent"]),
        service("ship", ["sent"]),
        sub_flow("outer", "ship"),
    )
    first = story.start(goal)
    story.answer("mail", sent=1)
    story.fail("ship", NEVER_LEFT)
    return story, first


@pytest.mark.parametrize("goal", ["ship", "outer"])
def test_a_retry_is_whole_without_the_flow_before_it(goal):
    story, first = line(goal)
    story.try_again()
    erase(story, first)
    story.fail("ship", NEVER_LEFT)
    story.try_again()
    story.answer("ship")
    assert (story.state.status, story.invoked) == ("completed", ["mail", "ship", "ship", "ship"])


def test_a_flow_stays_while_its_retry_would_repeat_the_work_of_its_children():
    story, first = line("outer")
    story.pause("outer")
    second = story.try_again()
    story.cancel()
    story.try_again()
    for flow_id in (first, second):
        with pytest.raises(Conflict, match="has yet to take over the work of earlier children"):
            erase(story, flow_id)
    story.pause("outer", False)
    erase(story, first)
    story.answer("ship")
    assert (story.state.status, story.invoked) == ("completed", ["mail", "ship", "ship"])


def test_retention_keeps_a_flow_until_its_retry_has_taken_over_its_child():
    story, first = line("outer")
    story.pause("outer")
    story.try_again()
    story.wait(2000)
    story.engine.retention.expire(keep_ms=1000)
    assert story.view(first).status == "failed"

    story.pause("outer", False)
    story.answer("ship")
    story.wait(2000)
    assert (story.state.status, story.invoked) == ("completed", ["mail", "ship", "ship"])
    story.engine.retention.expire(keep_ms=1000)
    assert not story.store.flows


@pytest.mark.parametrize("inside", ["greet", "inner"])
def test_a_flow_stays_while_a_child_whose_result_was_kept_holds_a_token(inside):
    story = Recovery(
        service("mail", ["to"], ["sent"]),
        service("greet", ["sent"], ["greeted"]),
        sub_flow("inner", "greet", ["to"], ["greeted"]),
        sub_flow("outer", inside, ["to"], ["greeted"]),
        service("ship", [required("greeted", providers=("outer",))]),
    )
    story.start("ship", to="ann")
    story.fail("mail", NEVER_LEFT)
    second = story.try_again(to="bob")
    story.answer("mail", sent=1)
    story.answer("greet", greeted=1)
    story.refuse("ship")
    story.try_again()
    story.refuse("ship")
    with pytest.raises(Conflict, match="has yet to take over the work of earlier children"):
        erase(story, second)
    story.try_again(to="ann")
    assert (len(story.calls("mail")), story.token_count("mail")) == (3, 2)


def test_a_flow_stays_while_its_retry_must_compare_what_a_child_read():
    story = Recovery(
        service("mail", [Attribute("seen", Role.FEED, feed_id="log")], ["sent"]),
        sub_flow("outer", "mail", gives=["sent"]),
        service("ship", [required("sent", providers=("outer",))]),
        service("count", gives=["n"]),
        log_of("n"),
    )
    first = story.start("ship", exclusive=["key"])
    story.answer("mail", sent=1)
    story.fail("ship", NEVER_LEFT)
    story.try_again()
    with pytest.raises(Conflict, match="has yet to take over the work of earlier children"):
        erase(story, first)
    story.fail("ship", NEVER_LEFT)
    story.try_again()
    story.answer("ship")
    assert (story.state.status, story.invoked) == ("completed", ["mail", "ship", "ship", "ship"])
    erase(story, first)


def test_erasing_a_retry_does_not_let_its_work_be_done_again():
    story, first = line("ship")
    story.try_again()
    story.answer("ship")
    before = story.view(first)
    erase(story)
    assert story.view(first) == before
    with pytest.raises(Conflict, match="no longer exists"):
        story.try_again(first)
