"""A rehearsal finds each kind of bug in a shop that has it, and none in a shop that has none."""

from itertools import count

import pytest

from argyll.sdk import Call, Fail, Service, step
from argyll.testing import NoStub, Stuck, rehearse
from tests.support.definitions import subflow


class Shop:
    """It charges 40, and then ships. Without `bugs` it does all that the guarantees ask of a service."""

    def __init__(self, *bugs, when="attempted", shipping=None, **options):
        self.bugs = bugs
        self.reset()

        @step(output="charge_id", **options)
        def charge(call: Call) -> str:
            token = call.receipt_token
            if token in self.refunded and "forgets refunds" not in bugs:
                raise Fail("called off")
            if token not in self.charges or "charges twice" in bugs:
                self.balance += 40
            self.charges.add(token)
            return token

        @charge.compensator(when=when)
        def refund(call: Call) -> None:
            token = call.receipt_token
            is_charged = token in self.charges or "refunds what was not charged" in bugs
            if is_charged and (token not in self.refunded or "refunds twice" in bugs):
                self.balance -= 40
            self.refunded.add(token)

        @step(**{shipping: True} if shipping else {})
        def ship(charge_id: str) -> None: ...

        self.service = Service(charge, ship)

    def reset(self):
        self.balance, self.charges, self.refunded = 0, set(), set()

    def check(self, flow):
        return self.balance == (40 if flow.status == "completed" else 0)

    def rehearse(self, *more, goal="ship", inputs=None, **options):
        return rehearse(
            [self.service, *more], goal, inputs, **{"reset": self.reset, "check": self.check} | options
        )

    def story(self, *more, **options):
        with pytest.raises(AssertionError) as broken:
            self.rehearse(*more, **options)
        return str(broken.value)


@pytest.mark.parametrize("faults", [1, 2])
@pytest.mark.parametrize("when", ["succeeded", "attempted"])
@pytest.mark.parametrize(
    "options", [{"retries": 2}, {"retries": 0}, {"retries": -1}, {"retries": 2, "mode": "async"}]
)
def test_a_correct_saga_raises_no_alarm(options, when, faults):
    assert Shop(when=when, **options).rehearse(faults=faults).runs > 8 * faults


def test_a_charge_that_is_not_idempotent():
    assert Shop("charges twice").story() == (
        "charge was called twice with one token:\n"
        "  1. charge ran\n"
        "  2. charge ran again with the same token\n"
        "  3. ship ran\n"
        "The Flow completed.\n"
        "The check returned false."
    )


def test_a_refund_that_is_not_idempotent_is_found_though_the_flow_usually_completes():
    assert Shop("refunds twice").story() == (
        "ship was refused, and then refund (the undo of charge) was called twice with one token:\n"
        "  1. charge ran\n"
        "  2. ship was refused, and did nothing\n"
        "  3. refund (the undo of charge) ran\n"
        "  4. refund (the undo of charge) ran again with the same token\n"
        "The Flow failed: step ship failed: HTTP 422: refused in this rehearsal\n"
        "The check returned false."
    )


@pytest.mark.parametrize("retries", [2, -1])
def test_a_charge_that_goes_through_after_its_refund(retries):
    story = Shop("forgets refunds", retries=retries).story()
    assert story.startswith("charge was so slow that its undo overtook it:\n  1. charge timed out")
    assert "refund (the undo of charge) ran\n" in story and "charge arrived at last, and ran\n" in story


def test_no_undo_overtakes_a_step_that_is_undone_only_when_it_succeeded():
    assert Shop("forgets refunds", "refunds what was not charged", when="succeeded").rehearse(faults=2).runs


def test_a_refund_of_money_that_was_never_taken():
    story = Shop("refunds what was not charged", "forgets refunds").story()
    assert story.startswith("charge timed out without ever running, and was undone:\n")
    assert "1. charge timed out, and never arrived (11 times)\n" in story


def test_work_that_nothing_undoes():
    kept = set()

    @step(output="paid")
    def charge(call: Call) -> bool:
        kept.add(call.receipt_token)
        return True

    @step
    def ship(paid: bool) -> None: ...

    def check(flow):
        assert len(kept) == (flow.status == "completed"), "the money was kept"

    with pytest.raises(
        AssertionError, match=r"(?s)^ship was refused:.*raised AssertionError: the money was kept"
    ) as broken:
        rehearse([charge, ship], "ship", reset=kept.clear, check=check)
    assert isinstance(broken.value.__cause__, AssertionError)


def test_a_repeat_that_answers_differently_is_found_by_a_lost_answer():
    charges, numbers = {}, count()

    @step(output="charge_id")
    def charge(call: Call) -> int:
        charges.setdefault(call.receipt_token, number := next(numbers))
        return number

    with pytest.raises(AssertionError, match=r"^charge ran, but its answer was lost:"):
        rehearse(
            charge,
            "charge",
            reset=charges.clear,
            check=lambda flow: flow.error or flow.result["charge_id"] in charges.values(),
        )


def test_runs_with_attention_are_reported_apart_and_fail_only_when_strict(caplog):
    shop = Shop(when="succeeded", shipping="pure")
    assert shop.rehearse().attention == ["charge ran, but every answer was lost: charge is in doubt"]
    assert "charge is in doubt" in caplog.text
    assert "It needs attention: charge is in doubt." in shop.story(strict=True)
    assert Shop(when="attempted", shipping="pure").rehearse(strict=True).attention == []


@pytest.mark.parametrize(
    ("shipping", "lost"), [(None, "ship is in doubt"), ("final", "charge is kept, ship is in doubt")]
)
def test_a_rehearsal_shows_what_a_parcel_that_may_have_left_leaves_for_a_person(shipping, lost):
    left = Shop(shipping=shipping).rehearse().attention
    assert f"ship ran, but every answer was lost: {lost}" in left
    assert "the Flow was cancelled just after ship ran: charge is kept" in left


def test_a_bug_that_takes_two_faults_is_found_only_by_pairs():
    runs = []

    @step(output="a")
    def first() -> int:
        runs.append("first")
        return 1

    @step(retries=0)
    def second(a: int) -> None:
        runs.append("second")

    def check(flow):
        return min(runs.count("first"), runs.count("second")) < 2

    rehearse([first, second], "second", reset=runs.clear, check=check)
    with pytest.raises(
        AssertionError, match=r"^first was called twice with one token, and then second was called"
    ):
        rehearse([first, second], "second", reset=runs.clear, check=check, faults=2)


def test_a_check_that_fails_with_no_fault_says_so():
    assert Shop().story(check=lambda flow: 0).startswith("with no fault at all:\n")
    assert "The check raised Failed: no" in Shop().story(check=lambda flow: pytest.fail("no"))


def test_an_async_check_is_awaited():
    async def check(flow):
        return False

    assert "returned false" in Shop().story(check=check)


def test_it_is_deterministic_and_no_two_runs_share_a_token():
    def tokens():
        shop, seen = Shop(), []
        shop.rehearse(check=lambda flow: seen.extend(shop.charges))
        return seen

    assert (first := tokens()) == tokens()
    assert len(set(first)) == len(first) > 10


def test_faults_reach_into_children_and_name_the_item():
    order = subflow("order", ["ship"], attributes={"n": {"role": "required", "required": {"for_each": True}}})

    def check(flow):
        return shop.balance == (80 if flow.status == "completed" else 0)

    shop = Shop(retries=1)
    assert shop.rehearse(order, goal="order", inputs={"n": [1, 2]}, check=check).runs > 20
    shop = Shop("charges twice", retries=1)
    story = shop.story(order, goal="order", inputs={"n": [1, 2]}, check=check)
    assert story.startswith("item 1 of charge was called twice")


APPROVAL = {
    "id": "approval",
    "type": "wait",
    "wait": {"signal": "ok", "key": "k"},
    "attributes": {"charge_id": {"role": "required"}},
}
NOTIFY = {"id": "notify", "type": "service", "http": {"invoke": {"endpoint": "https://mail.example/"}}}


def test_setup_gives_each_run_its_stubs_and_signals():
    def setup(engine):
        engine.stub("notify")
        engine.signal("ok", "k")

    assert Shop().rehearse(APPROVAL, NOTIFY, goal=["approval", "notify"], setup=setup).runs > 10
    with pytest.raises(Stuck, match="approval waits for the signal ok"):
        Shop().rehearse(APPROVAL, goal="approval")
    with pytest.raises(NoStub):
        Shop().rehearse(NOTIFY, goal="notify")


def test_a_rollback_that_never_ends_is_a_story(monkeypatch):
    monkeypatch.setattr("argyll.testing._engine.MOST_ATTEMPTS", 15)
    story = Shop(retries=-1).story(setup=lambda engine: engine.stub("charge", undo=KeyError("c-1")))
    assert "It never ended: charge has failed" in story and "KeyError: 'c-1'" in story
