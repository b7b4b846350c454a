from msgspec.structs import replace

from argyll.model.definitions.steps import Handling
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, output, required, service


def test_work_is_undone_in_reverse_order_through_uncompensated_steps_too():
    story = Story(
        service("reserve", gives=["hold"], undo=SYNC),
        service("price", ["hold"], ["amount"]),
        service("charge", ["amount"], ["txn"], undo=SYNC),
        service("ship", ["txn"], undo=SYNC),
    )
    story.start("ship")
    story.answer("reserve", hold=1)
    story.answer("price", amount=5)
    story.answer("charge", txn=2)
    story.refuse("ship")
    assert (story.undone, story.statuses("reserve")) == (["charge"], ["compensate_pending"])
    story.answer("charge")
    assert (story.undone, story.is_deactivated) == (["charge", "reserve"], False)
    story.answer("reserve")
    assert story.is_deactivated


def test_independent_steps_are_undone_side_by_side_and_items_by_their_parallelism():
    story = Story(service("a", [each("n")], undo=SYNC, parallelism=2), service("b", undo=SYNC), service("c"))
    story.start("a", "b", "c", n=[1, 2, 3])
    for step_id in "aaab":
        story.answer(step_id)
    story.refuse("c")
    assert sorted(story.undone) == ["a", "a", "b"]
    story.answer("a")
    assert sorted(story.undone) == ["a", "a", "a", "b"]


def test_the_succeeded_items_of_a_failed_step_are_undone_even_if_the_flow_survives():
    book = service("book", [each("seat", compensated=True)], ["x"], undo=SYNC)
    story = Story(book, service("other", gives=["x"]), service("goal", ["x"]))
    story.start("goal", seat=["a", "b", "c"])
    story.answer("book")
    story.refuse("book")
    assert (story.sent("book", "compensate"), story.state.status) == ([{"seat": "a"}], "active")
    story.answer("other", x=1)
    story.answer("goal")
    assert (story.state.status, story.is_deactivated) == ("completed", False)
    story.answer("book")
    assert story.is_deactivated


def test_work_that_succeeds_after_the_failure_is_undone_before_what_it_depends_on():
    story = Story(service("base", gives=["x"], undo=SYNC), service("slow", ["x"], undo=SYNC))
    story.start("slow")
    story.answer("base", x=1)
    story.cancel()
    assert story.undone == []
    story.answer("slow")
    story.answer("slow")
    assert story.undone == ["slow", "base"]


def test_a_pure_step_downstream_holds_nothing_up():
    story = Story(service("base", gives=["x"], undo=SYNC), service("slow", ["x"], handling=Handling.PURE))
    story.start("slow")
    story.answer("base", x=1)
    story.cancel()
    assert story.undone == ["base"]


def test_a_failed_set_loses_what_no_later_set_needs_and_a_successful_one_what_was_kept_for_those():
    story = Story(
        *(service(id, gives=[id], undo=SYNC) for id in ("shared", "only1", "for3")),
        service("first", ["shared", "only1", "for3"]),
        service("second", ["shared"]),
        service("third", ["for3"]),
    )
    story.start("first", fallbacks=[["second"], ["third"]])
    for id in ("shared", "only1", "for3"):
        story.answer(id, **{id: 1})
    story.refuse("first")
    story.answer("only1")
    assert (story.undone, story.step("second").status) == (["only1"], "active")
    story.answer("second")
    assert (story.undone, story.state.status) == (["only1", "for3"], "completed")


def cancelled_after_a_charge(undo=SYNC, **options):
    needs = [required("amount", rename="cents", script="cents * 100", compensated=True), "card"]
    gives = [output("txn", rename="id", compensated=True), "receipt"]
    charge = service("charge", needs, gives, undo=undo, init_backoff=0, **options)
    story = Story(service("price", gives=["amount"], undo=SYNC), charge, service("ship", ["txn"]))
    story.start("ship", card="visa")
    story.answer("price", amount=5)
    for _ in range(charge.work.max_retries):
        story.refuse("charge", 503)
    story.answer("charge", id="t1", receipt="r")
    story.cancel()
    story.refuse("ship")
    return story


def test_a_compensation_carries_the_token_and_the_marked_attributes_as_sent_and_produced():
    story = cancelled_after_a_charge()
    [undo] = story.calls("charge", "compensate")
    assert (undo.token, undo.body) == (story.tokens("charge")[0], {"cents": 500, "id": "t1"})


def test_an_envelope_carries_every_input_and_output():
    story = cancelled_after_a_charge(replace(SYNC, envelope=True))
    envelope = {"input": {"cents": 500, "card": "visa"}, "output": {"id": "t1", "receipt": "r"}}
    assert story.sent("charge", "compensate") == [envelope]


def test_a_compensation_retries_with_a_fresh_count_and_its_failure_stops_nothing():
    story = cancelled_after_a_charge(max_retries=2)
    for _ in range(3):
        story.refuse("charge", 503)
    story.answer("price")
    assert story.statuses("charge") + story.statuses("price") == ["compensate_failed", "compensated"]
    assert (story.state.error, story.is_deactivated) == ("cancelled", True)


def test_an_async_compensation_with_no_timeout_takes_that_of_the_invocation():
    story = cancelled_after_a_charge(replace(ASYNC, timeout=None), max_retries=1)
    story.wait(TIMEOUT)
    assert story.undone == ["charge", "charge"]
    story.call_back(story.take("charge"))
    story.call_back(story.take("charge"), "too late")
    assert story.statuses("charge") == ["compensated"]
