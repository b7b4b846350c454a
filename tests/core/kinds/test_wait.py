import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import OnFailure, StepType, SubFlow, ValueType
from argyll.model.definitions.waits import WaitFor
from argyll.model.errors import Conflict, Invalid, NotFound
from argyll.model.values.instants import rfc3339
from argyll.model.values.json import dumps, loads
from argyll.model.waiting.signals import Address, Content, SignalRequest, WaitQuery
from argyll.schemas.base import read
from argyll.schemas.signals import SignalSchema
from tests.core.story import SYNC, Story, each, optional, output, service, sub_flow
from tests.support.memory import EPOCH

DAY = 86_400_000


def wait(id, needs=(), gives=(), work=None, **block):
    return replace(
        service(id, needs, gives, **work or {}), type=StepType.WAIT, http=None, wait=WaitFor(**block)
    )


def gate(needs=(), **block):
    return wait("gate", needs, [output("n", type=ValueType.NUMBER)], **{"signal": "go", "key": "k"} | block)


def send(story, key="k", id=None, ttl=DAY, fail=None, **values):
    sent = story.engine.signals.send(SignalRequest(Address("go", key), Content(values, fail), id, ttl))
    story.work()
    return sent


def send_undelivered(story, **fields):
    """The signal is accepted, and its letter is left for a worker."""
    story.store.losing_all = True
    sent = story.engine.signals.send(SignalRequest(Address("go", "k"), Content(fields)))
    story.store.losing_all = False
    return sent


def status(story, signal_id):
    return story.engine.signals.get(signal_id).status


def open_waits(story):
    return story.engine.signals.waits(WaitQuery()).waits


def test_a_timer_ends_at_its_time_with_its_inputs_and_when_it_woke():
    story = Story(wait("nap", ["ms"], ["woke_at", output("echo", rename="ms")], duration="{ms}"))
    story.start("nap", ms=3 * DAY)
    story.wait(3 * DAY - 1)
    [waiting] = story.items("nap")[0].waiting_for
    assert (waiting.kind, waiting.until) == ("timer", EPOCH + 3 * DAY)
    story.wait(1)
    assert (story.state.result, story.due) == ({"woke_at": rfc3339(EPOCH + 3 * DAY), "echo": 3 * DAY}, {})


@pytest.mark.parametrize(
    ("at", "ms"),
    [
        ("2001-01-01T00:00:00Z", 0),
        ("2027-01-15t10:00:00.0004+01:00", 3_600_001),
        ("2027-01-15T10:00+01:00[Europe/Paris]", 3_600_000),
    ],
)
def test_a_time_is_read_with_its_offset_and_never_reached_early(at, ms):
    story = Story(wait("alarm", ["at"], until="{at}"))
    story.start("alarm", at=at)
    story.wait(DAY)
    assert story.step("alarm").duration == ms


@pytest.mark.parametrize(
    ("block", "value"),
    [
        *(({"duration": "{x}"}, value) for value in ("soon", -1, True, None, 11 * 366 * DAY)),
        *(({"until": "{x}"}, value) for value in ("tomorrow", "2027-01-01T00:00:00", 5)),
        ({"signal": "go", "key": "{x}"}, [1]),
    ],
)
def test_an_input_that_is_no_duration_time_or_key_is_named_and_quoted(block, value):
    story = Story(wait("w", ["x"], **block))
    story.start("w", x=value)
    assert "input 'x' must be" in story.state.error and story.state.error.endswith(f"not {dumps(value)}")


def test_signals_and_items_pair_off_oldest_first_whichever_come_first():
    story = Story(gate())
    send(story, n=1)
    flows = [story.start("gate") for _ in range(4)]
    for n in (2, 3):
        send(story, n=n)
    assert [story.view(flow).result for flow in flows] == [{"n": 1}, {"n": 2}, {"n": 3}, None]


def test_each_item_waits_under_its_own_key():
    story = Story(gate([each("id")], key="order/{id}", work={"parallelism": 2}))
    story.start("gate", id=[17, "é"])
    assert [(each.key, each.inputs) for each in open_waits(story)] == [
        ("order/17", {"id": 17}),
        ("order/é", {"id": "é"}),
    ]
    send(story, "order/é", n=2)
    send(story, "order/17", n=1)
    assert story.state.result == {"n": [{"id": 17, "n": 1}, {"id": "é", "n": 2}]}


def test_time_runs_out_with_otherwise_or_with_an_error_and_a_later_signal_is_kept():
    lenient, strict = Story(gate(duration=500, otherwise='{"n":0}')), Story(gate(duration=500))
    for story in (lenient, strict):
        story.start("gate")
        story.wait(500)
        assert (status(story, send(story, n=1)), open_waits(story)) == ("kept", [])
    assert (lenient.state.result, strict.step("gate").error) == ({"n": 0}, "no signal go within 500 ms")


@pytest.mark.parametrize(("after", "result"), [(500, {"n": 1}), (501, {"n": 0})])
def test_only_the_time_of_acceptance_decides_between_a_signal_and_the_timeout(after, result):
    story = Story(gate(duration=500, otherwise='{"n":0}'))
    story.start("gate")
    story.now += after
    send_undelivered(story, n=1)
    story.now += 30 * DAY
    story.apply(story.flow, story.message_for(story.flow, f"work/{open_waits(story)[0].token}"))
    assert story.state.result == result


def test_a_signal_on_its_way_to_a_flow_that_is_cancelled_goes_to_the_next():
    story = Story(gate())
    first, second = story.start("gate"), story.start("gate")
    sent = send_undelivered(story, n=1)
    story.engine.flows.cancel(first, None)
    story.work()
    assert (story.state.result, story.engine.signals.get(sent).flow_id) == ({"n": 1}, second)


def test_a_signal_can_fail_its_item():
    story = Story(gate(duration=500, otherwise='{"n":0}'))
    story.start("gate")
    assert status(story, send(story, fail="rejected")) == "used"
    assert story.state.error == "step gate failed: rejected"


def test_a_misfit_is_refused_if_an_item_waits_and_else_passed_over_once():
    story = Story(gate())
    early = send(story, n="one")
    story.start("gate")
    with pytest.raises(Invalid, match="'n' must be of type number, not boolean"):
        send(story, id="misfit", n=True)
    with pytest.raises(NotFound):
        status(story, "misfit")
    send(story, n=1)
    assert [event["signal_id"] for event in story.events("signal_refused")] == [early]
    assert (story.state.result, status(story, early)) == ({"n": 1}, "kept")


def test_an_id_counts_once_and_an_expired_or_withdrawn_signal_not_at_all():
    story = Story(gate())
    expired, withdrawn = send(story, ttl=10, n=1), send(story, id="w", n=2)
    story.engine.signals.withdraw(withdrawn)
    story.wait(10)
    for _ in range(2):
        send(story, id="w", n=2)
        send(story, id="once", n=3)
    with pytest.raises(Conflict):
        send(story, id="once", n=4)
    flows = [story.start("gate") for _ in range(2)]
    assert ([story.view(flow).result for flow in flows], status(story, expired)) == (
        [{"n": 3}, None],
        "expired",
    )
    with pytest.raises(Conflict, match=flows[0]):
        story.engine.signals.withdraw("once")


def test_the_default_key_is_the_id_of_the_first_root_of_the_line_even_in_a_child():
    story = Story(gate(key=None, duration=5), sub_flow("outer", "gate", gives=[output("m", rename="n")]))
    first = story.start("outer")
    for _ in range(2):
        story.wait(5)
        story.start_again()
    send(story, first, n=1)
    assert story.state.result == {"m": 1}


def test_a_retry_carries_a_completed_wait_over():
    story = Story(gate(), service("ship", ["n"]))
    story.start("ship")
    send(story, n=1)
    story.refuse("ship")
    story.start_again()
    assert story.sent("ship") == [{"n": 1}] * 2


@pytest.mark.parametrize("goal", ["gate", "outer"])
@pytest.mark.parametrize("fallbacks", [[], [["mail"]]])
def test_a_wait_ends_at_once_when_its_goals_fail_even_in_a_child(goal, fallbacks):
    tolerant = {"on_failure": OnFailure.CONTINUE}
    steps = [service("hold", gives=["x"], undo=SYNC), service("bad"), service("mail")]
    story = Story(*steps, gate(["x", each("id")], work=tolerant), sub_flow("outer", "gate", ["x", "id"]))
    story.start(goal, "bad", fallbacks=fallbacks, id=[1, 2])
    story.answer("hold", x=1)
    assert len(open_waits(story)) == 1
    story.refuse("bad")
    for step_id in ["hold", *["mail"] * len(fallbacks)]:
        story.answer(step_id)
    assert (story.is_deactivated, open_waits(story), story.due) == (True, [], {})


def test_the_wait_that_loses_a_race_does_not_hold_the_flow():
    story = Story(
        gate(), wait("nap", gives=[output("n", rename="woke_at")], duration=DAY), service("next", ["n"])
    )
    story.start("next")
    send(story, n=1)
    story.answer("next")
    assert (story.state.status, story.is_deactivated, story.due) == ("completed", True, {})


@pytest.mark.parametrize("loser", ["outer", "outermost"])
@pytest.mark.parametrize("on_failure", OnFailure)
def test_nor_does_one_that_loses_it_in_a_child_even_one_that_has_yet_to_start(loser, on_failure):
    racing = {"needs": [each("id")], "gives": [output("first", rename="n")], "on_failure": on_failure}
    children = {
        "outer": [sub_flow("outer", "gate", **racing)],
        "outermost": [sub_flow("outer", "gate"), sub_flow("outermost", "outer", **racing)],
    }
    story = Story(
        service("hold", gives=["x"], undo=SYNC),
        gate(["x"]),
        *children[loser],
        wait("nap", gives=[output("first", rename="woke_at")], duration=DAY),
        service("next", ["first"]),
    )
    story.start("next", id=[1, 2])
    story.answer("hold", x=1)
    story.wait(DAY)
    story.answer("next")
    while story.unanswered:
        story.answer("hold", x=1)
    assert (story.state.status, story.is_deactivated, open_waits(story)) == ("completed", True, [])
    assert story.undone == ["hold"] * story.invoked.count("hold")


@pytest.mark.parametrize("has_begun", [True, False])
@pytest.mark.parametrize("way_on", ["a fallback", "a default", "a tolerated failure"])
def test_a_child_whose_wait_is_stopped_does_not_go_on_as_if_time_had_run_out(way_on, has_begun):
    to_fine = {
        "a fallback": [
            service("fine"),
            replace(sub_flow("outer", "gate"), flow=SubFlow((("gate",), ("fine",)))),
        ],
        "a default": [service("fine", [optional("n", deadline=DAY)]), sub_flow("outer", "fine")],
        "a tolerated failure": [
            sub_flow("inner", "gate", gives=["failures"], on_failure=OnFailure.CONTINUE),
            service("fine", ["failures"]),
            sub_flow("outer", "fine"),
        ],
    }
    story = Story(service("hold", gives=["x"], undo=SYNC), gate(["x"]), service("bad"), *to_fine[way_on])
    story.start("outer", "bad")
    if has_begun:
        story.answer("hold", x=1)
    story.refuse("bad")
    while story.unanswered:
        story.answer(story.unanswered[0].call.step_id, x=1)
    assert (story.sent("fine"), story.undone, story.is_deactivated) == ([], ["hold"], True)


def test_a_child_that_waits_is_stopped_when_two_goal_sets_fail_at_once():
    story = Story(gate(), sub_flow("outer", "gate"), service("bad"), service("last"))
    story.start("outer", "bad", fallbacks=[["bad"], ["last"]])
    assert open_waits(story)
    story.refuse("bad")
    story.answer("last")
    assert (story.state.status, story.is_deactivated, open_waits(story)) == ("completed", True, [])


def post(story, key, **fields):
    sent = story.engine.signals.send(
        read(SignalSchema(), {"name": "go", "key": key, "values": {"n": 1}, **fields})
    )
    story.work()
    return sent


@pytest.mark.parametrize(
    "pair",
    [
        "[19, 19.0]",
        '["19", 1.9e1]',
        "[0, -0.0]",
        f"[1e21, {10**21}]",
        "[0.1234567890123456789, 0.12345678901234567890]",
    ],
)
@pytest.mark.parametrize("order", [1, -1])
def test_equal_numbers_are_one_key(pair, order):
    waited, sent = loads(pair)[::order]
    story = Story(gate(["order"], key="{order}"))
    story.start("gate", order=waited)
    post(story, sent)
    assert story.state.result == {"n": 1}


def test_a_wait_stored_under_a_number_as_written_is_met_by_it_and_the_signal_may_be_repeated():
    story = Story(gate(key="19.0"))
    story.start("gate")
    post(story, 19)
    assert len(open_waits(story)) == 1
    assert post(story, 19.0, id="s") == post(story, 19.0, id="s")
    assert story.state.result == {"n": 1}


def test_a_signal_stored_under_a_number_as_written_is_found_by_a_later_wait():
    story = Story(gate(["order"], key="{order}"))
    send(story, "19.0", n=1)
    story.start("gate", order=19.0)
    assert story.state.result == {"n": 1}
