"""Detached Flows and reminders."""

import pytest

from argyll.engine.transitions import Job
from argyll.engine.world import EngineWorld
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import ValueType
from argyll.model.errors import Invalid, Stale
from argyll.model.events import flow_key
from argyll.model.flows.due import DueKey
from argyll.model.flows.messages import Cancel, Due
from argyll.model.flows.views import FlowQuery
from argyll.model.waiting.priority import Priority
from argyll.model.waiting.signals import Address, SignalRequest
from tests.core.recovery import Recovery
from tests.core.shapes import detaching, step
from tests.core.story import SYNC, Story, each, required, service, sub_flow

EACH = {"customer": {"for_each": True}}
BILL = service("bill", ["customer"], undo=SYNC)


def started(story, flow_id=None):
    return [each["detached_flow_id"] for each in story.events("flow_detached", flow_id)]


def billed(story):
    return [body["customer"] for body in story.sent("bill")]


def test_each_item_starts_a_root_flow_and_waits_for_none():
    story = Story(BILL, detaching("all", "bill", EACH, id="bill-{customer}", tags=["for:{customer}"]))
    starter = story.start("all", customer=["a", 7])

    assert story.is_deactivated
    assert story.state.result == {
        "flow_id": [{"customer": "a", "flow_id": "bill-a"}, {"customer": 7, "flow_id": "bill-7"}]
    }
    story.refuse("bill")
    story.answer("bill")
    first, second = story.view("bill-a"), story.view("bill-7")
    assert (first.status, second.status) == ("failed", "completed")
    assert (first.metadata, first.tags) == ({"started_by": starter}, ("for:a",))
    assert [each.head.id for each in story.store.finding.page(FlowQuery(tags=("for:7",))).flows] == ["bill-7"]


def test_the_starter_neither_cancels_nor_undoes_it():
    story = Story(BILL, detaching("all", "bill", EACH), service("report", ["flow_id"]))
    story.start("report", customer=["a", "b"])
    story.answer("bill")
    story.cancel()
    story.refuse("report")
    story.answer("bill")

    assert story.is_deactivated and not story.undone
    assert [story.view(id).status for id in started(story)] == ["completed"] * 2


def test_the_same_request_again_succeeds_and_another_fails_the_item():
    plain = service("bill", ["customer", "month"])
    story = Story(plain, detaching("all", "bill", EACH | {"month": {}}, id="bill-{customer}"))
    story.create("bill-a", FlowRequest((("bill",),), {"customer": ["a"], "month": [1]}))
    story.start("all", customer=["a", "b", "b"], month=1)
    assert (story.state.status, sorted(billed(story))) == ("completed", ["a", "b"])

    story.start("all", customer=["b"], month=2)
    assert (story.state.code, len(billed(story))) == ("bad_input", 2)
    assert "'bill-b' was started with other goals, values" in story.state.error


def test_an_id_that_is_the_starters_own_fails_the_item():
    story = Story(BILL, detaching("one", "bill", ["customer"], id="flow-1"))
    story.start("one", customer="a")
    assert (story.flow, story.state.code) == ("flow-1", "bad_input")


def test_two_starters_in_one_commit_start_one_flow():
    nap = step("nap", ["customer"], ["woke_at"], wait={"for": 10})
    story = Story(BILL, nap, detaching("one", "bill", ["customer", "woke_at"], id="bill-{customer}"))
    flows = [story.start("one", customer="a") for _ in range(2)]
    story.now += 10
    jobs = [Job(flow_key(id), [Due(DueKey.parse(name))]) for id, name in story.due]
    transitions = story.engine.transitions
    transitions.load(jobs)
    for job in jobs:
        transitions.decide(job)
    transitions.write(jobs)
    assert jobs[0].error is None and isinstance(jobs[1].error, Stale)

    story.work()
    assert [story.view(id).result for id in flows] == [{"flow_id": "bill-a"}] * 2
    assert billed(story) == ["a"]


@pytest.mark.parametrize(
    ("customer", "error"),
    [("a@b.c", "an id is 1 to 200 of"), (None, "must be text or a number to make an id"), ({}, "not {}")],
)
def test_a_value_that_makes_no_id_fails_only_its_item_if_failures_are_tolerated(customer, error):
    tolerant = detaching("all", "bill", EACH, work={"on_failure": "continue"}, id="{customer}")
    story = Story(BILL, tolerant)
    story.start("all", customer=[customer, "b"])
    assert error in story.items("all")[0].error
    assert billed(story) == ["b"]


def test_its_inputs_are_checked_as_a_starts_are():
    typed = service("bill", [required("customer", type=ValueType.STRING)])
    story = Story(typed, detaching("all", "bill", EACH))
    story.start("all", customer=[1])
    assert "must be of type string" in story.state.error and not story.calls()


def test_those_with_one_exclusive_key_take_turns_behind_their_starter():
    story = Story(BILL, detaching("all", "bill", EACH, exclusive=["ledger"]), service("report", ["flow_id"]))
    story.start("report", exclusive=["ledger"], customer=["a", "b"])
    assert not billed(story)
    story.answer("report")
    assert billed(story) == ["a"]
    story.answer("bill")
    assert billed(story) == ["a", "b"]


@pytest.mark.parametrize("inside", [False, True], ids=["at the top", "in a sub-flow"])
def test_a_retry_starts_only_those_for_new_elements_whatever_runs_again(inside):
    listing = service("list", gives=["customer", "batch"], undo=SYNC)
    detach = detaching("all", "bill", EACH | {"batch": {}}, gives=["flow_id"])
    wrapper = sub_flow("wrap", "all", ["customer", "batch"], ["flow_id"])
    report = service("report", [required("flow_id", providers=("wrap" if inside else "all",))])
    story = Story(listing, BILL, detach, wrapper, report)
    story.start("report")
    for batch, customers in enumerate((["a", "b"], ["c", "b"], ["a", "b", "c", "d"])):
        story.answer("list", customer=customers, batch=batch)
        story.refuse("report")
        story.answer("list")
        story.start_again()

    assert billed(story) == ["a", "b", "c", "d"]
    first, _, last = ([each["flow_id"] for each in body["flow_id"]] for body in story.sent("report"))
    assert last[:2] == first


def test_a_retry_does_not_repeat_what_follows_a_step_that_it_carries_over():
    story = Story(
        BILL,
        detaching("all", "bill", EACH),
        service("report", ["flow_id"], ["sent"]),
        service("close", ["sent"]),
    )
    story.start("close", customer=["a"])
    story.answer("report", sent=True)
    story.refuse("close")
    story.start_again()
    assert sorted(story.invoked) == ["bill", "close", "close", "report"]


def test_it_has_the_chain_and_priority_of_the_root_above_its_starter_and_is_retried_by_itself():
    story = Story(
        BILL, detaching("one", "bill", ["customer"]), sub_flow("wrap", "one", ["customer"], ["flow_id"])
    )
    request = FlowRequest((("wrap",),), {"customer": ["a"]}, chain=("nightly",), priority=Priority.LOW)
    story.create("root", request)
    story.work()
    story.refuse("bill")
    retry = story.view(story.retry(story.view("root").result["flow_id"]))

    assert (retry.priority, retry.metadata["triggered_by"]) == ("low", "nightly")
    assert retry.metadata["started_by"].startswith("root:wrap:")


def test_a_sensitive_name_stays_so_under_its_invocation_name():
    card = {"card": {"role": "required", "sensitive": True, "required": {"mapping": {"name": "customer"}}}}
    story = Story(BILL, detaching("one", "bill", card))
    story.start("one", card="4242424242424242")
    [flow_id] = started(story)

    assert billed(story) == ["4242424242424242"]
    assert "4242" not in repr((story.view(flow_id), story.recorded(flow_id), story.flows[flow_id]))


def test_a_copy_of_a_sensitive_value_stays_hidden_in_it_and_makes_no_tag():
    copy = service("copy", [required("card", sensitive=True)], ["customer"])
    story = Story(
        copy,
        BILL,
        detaching("one", "bill", ["customer"]),
        detaching("tagged", "bill", ["customer"], tags=["{customer}"]),
    )
    story.start("one", card="4242424242424242")
    story.answer("copy", customer="has 4242424242424242")
    [flow_id] = started(story)
    assert "4242" not in repr((story.view(flow_id), story.recorded(flow_id), story.flows[flow_id]))

    story.start("tagged", card="4242424242424242")
    story.answer("copy", customer="has 4242424242424242")
    assert "holds a secret or a copy" in story.state.error and not started(story)


def test_one_query_looks_up_the_ids_of_many(monkeypatch):
    story = Story(BILL, detaching("all", "bill", EACH, id="bill-{customer}"))
    story.start("all", customer=[70])
    asked, existing = [], EngineWorld.existing
    monkeypatch.setattr(EngineWorld, "existing", lambda *given: asked.append(given[1]) or existing(*given))
    story.start("all", customer=list(range(100)))
    assert [len(ids) for ids in asked] == [64, 36]
    assert sorted(billed(story)) == list(range(100))


def test_retention_keeps_a_child_that_detached_until_no_retry_can_need_it():
    wrapper = sub_flow("wrap", "all", ["customer"], ["flow_id"])
    detach = detaching("all", "bill", EACH, gives=["flow_id"])
    report = service("report", [required("flow_id", providers=("wrap",))])
    story = Recovery(service("bill", ["customer"]), detach, wrapper, report)
    story.start("report", customer=["a"])
    story.answer("bill")
    story.refuse("report")
    story.try_again()  # which carries `wrap` over, and so has no child of its own
    story.wait(2000)
    story.refuse("report")
    story.engine.retention.expire(keep_ms=1000)

    story.try_again(customer=["a", "b"])
    assert billed(story) == ["a", "b"]
    story.answer("bill")
    story.answer("report")
    story.wait(2000)
    story.engine.retention.expire(keep_ms=1000)
    assert not story.store.flows


def test_a_wide_fan_out_goes_on_over_several_commits():
    story = Story(service("bill", [each("customer")]), detaching("all", "bill", EACH))
    story.out_of_time = lambda: True
    story.start("all", customer=list(range(30)))
    assert sorted(billed(story)) == list(range(30))


@pytest.mark.parametrize(
    ("detach", "error"),
    [
        ({"id": "bill {customer}"}, "flow.detach.id: 'bill x' is not valid"),
        ({"tags": ["{month}"]}, "flow.detach.tags: the placeholder {month} is not"),
        ({"exclusive": ["{customer"]}, "flow.detach.exclusive: has a brace"),
        ({"tag": ["a"]}, "did you mean tags"),
    ],
)
def test_a_mistake_in_detach_is_named(detach, error):
    with pytest.raises(Invalid, match=error):
        detaching("all", "bill", EACH, **detach)


# Reminders


def reminded(**wait):
    block = {"signal": "ok", "key": "k", "remind": {"after": [100, 200, 300], "goals": ["nudge"]}, **wait}
    story = Story(service("nudge", ["order"]), step("approval", ["order"], wait=block))
    story.start("approval", order=7)
    return story


def numbers(story):
    return [each["reminder"] for each in story.events("flow_detached")]


def test_each_reminder_starts_once_and_its_failure_changes_nothing():
    story = reminded()
    story.wait(250)
    story.refuse("nudge")
    assert (story.sent("nudge"), story.state.status) == ([{"order": 7}] * 2, "active")
    assert story.items("approval")[0].waiting_for[0].until is None

    story.engine.signals.send(SignalRequest(Address("ok", "k")))
    story.wait(100)
    assert (numbers(story), story.state.status) == ([1, 2], "completed")


def test_of_several_that_fall_due_together_only_the_last_starts():
    story = reminded()
    story.now += 250
    story.work()
    story.wait(1000)
    assert numbers(story) == [2, 3]


def test_none_starts_once_time_has_run_out():
    story = reminded(**{"for": 200})
    assert story.items("approval")[0].waiting_for[0].until == story.now + 200
    story.wait(1000)
    assert (numbers(story), story.state.code) == ([1], "expired")

    late = reminded(**{"for": 200})
    late.now += 500
    late.work()
    assert not numbers(late) and "within 200 ms" in late.state.error


def test_a_cancel_ends_them_and_a_timer_has_them_too():
    story = reminded()
    story.tell(story.flow, Cancel(None))
    assert not story.due

    timer = reminded(signal=None, key=None, **{"for": 250})
    timer.wait(1000)
    assert (numbers(timer), timer.state.status) == ([1, 2], "completed")
