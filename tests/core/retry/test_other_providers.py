"""A payment is refunded by whoever took it, also when the catalog has another provider by then."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Action, Response, Success
from argyll.model.definitions.steps import Http
from argyll.model.errors import Conflict
from argyll.model.flows.messages import Cancel
from tests.core.recovery import charge, http, not_undone, order
from tests.core.story import SYNC, code

OLD, MENDED, OTHER = SYNC.endpoint, f"{SYNC.endpoint}mended", "http://127.0.0.1:2/"


def at(endpoint):
    return replace(charge(), http=Http(*[replace(SYNC, endpoint=endpoint)] * 2))


def refunds(story):
    return [call.http.endpoint for call in story.calls("charge", Action.COMPENSATE)]


def left_standing(goal):
    story = order()
    story.start(goal, amount=5)
    story.tell(story.flow, Cancel(None, undo=False))
    story.answer("charge", charge_id="c1")
    return story


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize(("today", "refunded_at"), [(MENDED, MENDED), (OTHER, OLD)])
def test_a_retry_has_carried_work_undone_where_it_was_done(goal, today, refunded_at):
    story = left_standing(goal)
    story.redefine(at(today))
    story.try_again()
    story.refuse("ship")
    story.fail("charge", http(422))
    story.try_again()
    story.refuse("ship")
    assert (refunds(story), story.undos()[0][1]) == ([refunded_at] * 2, {"amount": 5, "charge_id": "c1"})


@pytest.mark.parametrize(
    ("today", "force", "refunded_at"), [(MENDED, False, MENDED), (OTHER, False, OLD), (OTHER, True, OTHER)]
)
def test_a_persons_undo_goes_to_another_host_only_if_it_is_forced(today, force, refunded_at):
    story = not_undone()
    story.redefine(at(today))
    story.say("undo", force=force)
    story.fail("charge", http(422))
    story.say("undo")
    assert refunds(story) == [OLD, refunded_at, refunded_at]


def test_a_retry_does_not_ask_another_provider_after_a_job():
    following = replace(SYNC, response=code('{follow: "/job/1"}'), max_follows=1)
    story = order(invoke=following)
    story.start("ship", amount=5)
    for _ in range(2):
        story.report(story.take("charge"), Response(OLD, 200, {}, {}, Success({})))
    story.redefine(charge(invoke=replace(following, endpoint=OTHER)))
    with pytest.raises(Conflict, match="another provider"):
        story.try_again()
