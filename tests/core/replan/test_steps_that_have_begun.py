"""What a Step that has begun takes from today's catalog, and what it keeps."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Action, Response, Success
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import Handling
from argyll.model.definitions.waits import Remind
from argyll.model.waiting.signals import WaitQuery
from tests.core.recovery import SILENCE
from tests.core.replanning import APPROVAL, HOUR, NEW, OLD, SHIP, Mending, charge, order, wait
from tests.core.story import ASYNC, code, each, output, script, service
from tests.support.memory import EPOCH

PATIENT = {"max_retries": 5, "init_backoff": HOUR}


def mail(at=OLD, **options):
    return service("mail", invoke=at, **PATIENT | options)


def test_an_item_that_waits_to_retry_calls_the_mended_url_with_its_token():
    story = Mending(mail())
    story.start("mail")
    story.refuse("mail", 503)
    story.change(mail(NEW))
    assert story.replan() == {"changed": ["mail"]}
    story.wait(2 * HOUR)
    assert (story.called_at("mail")[:2], len(set(story.tokens("mail")))) == (["old", "new"], 1)


@pytest.mark.parametrize("is_in_doubt", [False, True])
def test_work_that_is_under_way_or_in_doubt_stays_with_its_provider_unless_it_is_forced(is_in_doubt):
    story = Mending(mail())
    story.start("mail")
    if is_in_doubt:
        story.report(story.take("mail"), SILENCE)
    story.change(mail(NEW))
    assert story.replan() == {"kept": ["mail"]}
    assert story.replan(force=["mail"]) == {"changed": ["mail"]}
    story.wait(2 * HOUR)
    assert story.called_at("mail")[:2] == ["old", "new"]


def test_a_late_callback_counts_although_the_step_has_been_forced_to_answer_at_once():
    story = Mending(charge(at=ASYNC, **PATIENT), service("ship", ["charge"]))
    story.start("ship")
    attempt = story.take("charge")
    story.wait(HOUR // 4)
    story.change(charge(at=OLD, **PATIENT))
    assert story.replan(force=["charge"]) == {"changed": ["charge"]}
    story.cancel()
    story.call_back(attempt, charge="c1")
    assert story.sent("charge", Action.COMPENSATE) == [{"charge": "c1"}]


def test_held_work_leaves_the_queue_of_the_definition_that_it_has_left():
    story = Mending(mail())
    story.unhealthy.add("mail")
    story.start("mail")
    story.change(mail(NEW))
    story.engine.replanning.replan(story.flow)
    assert [row.owed.hold for row in story.due.values()] == [None]


def test_a_call_under_way_ends_as_it_began_and_is_not_remembered_as_todays():
    def quote(at):
        return service("quote", gives=["price"], invoke=at, handling=Handling.MEMOIZED)

    story = Mending(quote(ASYNC))
    story.start("quote")
    story.change(quote(NEW))
    assert story.replan() == {"changed": ["quote"]}
    story.call_back(story.take("quote"), price=1)
    assert (story.state.result, story.memos) == ({"price": 1}, {})


def test_an_answer_is_judged_by_the_script_of_the_call_that_got_it():
    story = Mending(mail(replace(OLD, response=code('{fail: "declined"}'))))
    story.start("mail")
    story.change(mail(NEW))
    story.replan(force=["mail"])
    story.report(story.take("mail"), Response(OLD.endpoint, 200, {}, {}, Success({})))
    assert story.end_of("mail") == ("failed", "declined")


def test_a_new_require_judges_the_next_call_and_not_the_one_under_way():
    quote = service("quote", [each("n")], ["price"], handling=Handling.PURE)
    story = Mending(quote)
    story.start("quote", n=[1, 2])
    story.change(replace(quote, require=code("price > 0")))
    story.replan()
    story.answer("quote", price=0)
    story.answer("quote", price=0)
    assert story.statuses("quote") == ["succeeded", "failed"]


@pytest.mark.parametrize("answered", [0, 1])
def test_a_retry_judges_by_a_new_require_the_results_that_the_replan_came_too_late_for(answered):
    check = service("check", [each("n")], ["charge"])
    story = Mending(replace(check, handling=Handling.PURE), APPROVAL, SHIP)
    story.start("ship", n=[1, 2])
    charges = [0, 1]
    for _ in range(answered):
        story.answer("check", charge=charges.pop(0))
    story.change(replace(check, handling=Handling.PURE, require=code("charge > 0")))
    story.replan()
    for each_charge in charges:
        story.answer("check", charge=each_charge)
    story.cancel()
    story.start_again()
    assert story.state.code == "unmet"


def test_more_parallelism_is_used_at_once():
    story = Mending(service("quote", [each("n")], handling=Handling.PURE))
    story.start("quote", n=[1, 2, 3])
    story.change(service("quote", [each("n")], handling=Handling.PURE, parallelism=3))
    story.replan()
    assert len(story.sent("quote")) == 3


def test_a_forced_refund_goes_to_todays_url_even_during_the_rollback():
    story = order(charge(**PATIENT))
    story.cancel()
    story.refuse("charge", 503)
    story.change(charge(at=NEW, **PATIENT), service("ship", ["approved", "carrier"]))
    assert story.replan() == {"kept": ["charge"]}
    assert story.replan(force=["charge"]) == {"changed": ["charge"]}
    story.wait(HOUR + HOUR // 10)
    assert story.called_at("charge")[:3] == ["old", "old", "new"]


def test_a_forced_refund_is_sent_what_is_marked_today_and_refused_if_the_item_lacks_it():
    def marking(*names):
        outputs = [output(name, compensated=name in names) for name in ("charge", "fee", "receipt")]
        return service("charge", gives=outputs, undo=OLD)

    story = Mending(marking(), APPROVAL, SHIP)
    story.start("ship")
    story.answer("charge", charge="c1", fee=2)
    story.change(marking("charge", "receipt"))
    assert "needs 'receipt', which its work lacks" in story.refusal(force=["charge"])
    story.change(marking("charge"))
    story.replan(force=["charge"])
    story.cancel()
    assert story.sent("charge", "compensate") == [{"charge": "c1"}]


@pytest.mark.parametrize(
    "today",
    [
        service("charge", ["amount"], [output("charge", compensated=True)], NEW, NEW),
        script("charge", "{charge: 1}", gives=["charge"]),
        service("charge", gives=["charge"], invoke=NEW),
    ],
    ids=["other attributes", "another type", "no compensation"],
)
def test_force_does_not_take_a_definition_that_does_not_fit_the_work(today):
    story = order()
    story.change(today)
    assert story.replan(force=["charge"]) == {"kept": ["charge"]}
    story.cancel()
    assert story.called_at("charge") == ["old", "old"]


def test_work_that_now_changes_something_is_not_begun_as_pure():
    story = Mending(mail(handling=Handling.PURE))
    story.start("mail")
    story.refuse("mail", 503)
    story.change(mail(NEW))
    assert story.replan() == {"kept": ["mail"]}


def test_a_step_that_has_ended_never_runs_again_and_a_retry_still_judges_it_by_a_new_require():
    story = Mending(service("check", gives=["charge"]), APPROVAL, SHIP)
    story.start("ship")
    story.answer("check", charge=0)
    story.change(replace(service("check", gives=["charge"], invoke=NEW), require=code("charge > 0")))
    assert story.replan() == {"changed": ["check"]}
    story.cancel()
    story.start_again()
    assert (story.invoked, story.state.code) == (["check"], "unmet")


# Waits


@pytest.mark.parametrize(("hours", "ends_after"), [(5, 5), (1, 2)])
def test_a_timer_takes_todays_time_from_its_own_start(hours, ends_after):
    story = Mending(wait("nap", duration=3 * HOUR))
    story.start("nap")
    story.wait(2 * HOUR)
    story.change(wait("nap", duration=hours * HOUR))
    story.replan()
    story.wait(9 * HOUR)
    assert story.state.completed_at == EPOCH + ends_after * HOUR


def test_a_wait_takes_todays_signal_key_and_assignee_and_any_signal_that_is_kept_there():
    story = order()
    [token] = story.step("approval").work_items
    story.change(wait("approval", ["charge"], ["approved"], signal="ok", key="{charge}", assignee="ann"))
    story.replan()
    [shown] = story.engine.signals.waits(WaitQuery()).waits
    assert (shown.token, shown.signal, shown.key, shown.assignee) == (token, "ok", "c1", "ann")
    story.send(approved="to the old address")
    story.send("yes", approved="early")
    story.change(wait("approval", ["charge"], ["approved"], signal="yes", key="k"))
    story.replan()
    assert story.sent("ship") == [{"approved": "early"}]


def test_a_signal_on_its_way_to_a_wait_that_moves_goes_to_the_next_in_line():
    story = order()
    first, second = story.flow, story.start("ship")
    story.answer("charge", charge="c2")
    story.work, work = lambda: None, story.work
    story.store.losing_all = True
    story.send(approved=True)
    story.store.losing_all, story.work, story.flow = False, work, first
    story.change(wait("approval", ["charge"], ["approved"], signal="ok", key="k"))
    story.replan()
    assert [call.flow_id for call in story.calls("ship")] == [second]


def test_a_wait_whose_values_make_no_time_today_is_refused():
    story = order()
    story.change(replace(APPROVAL, wait=replace(APPROVAL.wait, duration="{charge}")))
    assert "today's time" in story.refusal()


def test_reminders_that_are_still_to_come_are_todays_and_none_is_repeated():
    def reminding(*hours):
        return wait("ask", signal="go", remind=Remind(tuple(each * HOUR for each in hours), (("nag",),)))

    story = Mending(reminding(1), script("nag", "{}"))
    story.start("ask")
    story.wait(2 * HOUR)
    story.change(reminding(3, 4))
    story.replan()
    story.wait(5 * HOUR)
    assert len({each["detached_flow_id"] for each in story.events("flow_detached")}) == 3


# Retries


def test_the_retry_of_a_replanned_flow_has_its_new_inputs_and_results():
    story = Mending(service("charge", gives=["charge"]), APPROVAL, SHIP)
    story.start("ship")
    story.answer("charge", charge="c1")
    story.change(service("label", ["carrier"], ["label"]), service("ship", ["approved", "label"]))
    story.replan(carrier="post")
    story.answer("label", label="L")
    story.send(approved=True)
    story.refuse("ship")
    story.start_again()
    assert story.invoked == ["charge", "label", "ship", "ship"]


def test_doubt_that_a_retry_has_inherited_stays_with_its_provider():
    def pay(at, id="pay"):
        return service(id, ["go"], [output("paid", compensated=True)], at, at)

    story = Mending(wait("ask", gives=["go"], signal="go", key="k"), pay(OLD), service("ship", ["paid"]))
    story.start("ship")
    story.send(go=1)
    story.report(story.take("pay"), SILENCE)
    story.change(wait("hold", gives=["held"], signal="held", key="k"), replace(pay(OLD), after=("hold",)))
    story.start_again()
    story.change(replace(pay(NEW), after=("hold",)), service("ship", ["paid"], invoke=NEW))
    assert story.replan() == {"changed": ["ship"], "kept": ["pay"]}
    story.change(SHIP, wait("approval", gives=["approved"], signal="ok"))
    assert "no longer needs step 'pay'" in story.refusal()
    story.send("held", held=True)
    story.report(story.take("pay"), Success({"paid": 1}))
    assert (story.called_at("pay"), len(set(story.tokens("pay")))) == (["old", "old"], 1)


def test_a_step_with_inherited_work_does_not_lose_a_gate_that_lacks_an_input():
    def gate(*needs):
        return service("check", ["go", *needs])

    story = Mending(charge())
    story.start("charge")
    story.report(story.take("charge"), SILENCE)
    story.change(wait("ask", gives=["go"], signal="go"), gate(), replace(charge(), after=("check",)))
    story.start_again()
    story.change(gate("limit"))
    assert "step 'check' needs 'limit'" in story.refusal()


def test_a_step_that_worked_before_the_retry_dropped_it_is_not_added_again():
    gift, with_gift = service("gift", gives=["gift"]), service("ship", ["approved", "gift"])
    story = Mending(gift, with_gift, wait("approval", gives=["approved"], signal="go"))
    story.start("ship")
    story.answer("gift", gift=1)
    story.cancel()
    story.change(SHIP)
    story.start_again()
    story.change(with_gift)
    assert "was not handed on" in story.refusal()


@pytest.mark.parametrize("taker", ["a stranger", "the next retry"])
def test_a_flow_that_took_the_id_of_an_erased_one_is_not_an_earlier_flow_of_its_line(taker):
    gift, with_gift = service("gift", gives=["gift"]), service("ship", ["approved", "gift"])
    story = Mending(gift, SHIP, wait("approval", gives=["approved"], signal="go"))
    erased = story.start("ship")
    story.cancel()
    story.start_again()
    story.engine.erasing.erase(erased)
    if taker == "a stranger":
        story.create(erased, FlowRequest((("gift",),), {}))
        story.work()
        story.answer("gift", gift=1)
    else:
        story.cancel()
        story.retry(story.flow, erased)
        story.flow = erased
        story.work()
    story.change(with_gift)
    assert story.replan()["added"] == ["gift"]
