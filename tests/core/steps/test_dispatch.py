"""What spares a call or holds it back, and how a Flow's state explains each wait."""

from msgspec.structs import replace

from argyll.model.definitions.steps import Attribute, Handling, MetaKey, Role
from tests.core.story import ASYNC, SYNC, TIMEOUT, Story, each, optional, service, sub_flow
from tests.support.catalogs import written

META = Attribute("flow", Role.META, meta_key=MetaKey.FLOW_ID)
RATE = service("rate", ["pair", META], ["rate"], handling=Handling.MEMOIZED, memo_ttl=500)


def remembered():
    story = Story(RATE)
    story.start("rate", pair={"from": "usd", "to": "eur"})
    story.answer("rate", rate=2)
    return story


def is_hit(story, pair=None):
    story.start("rate", pair=pair or {"to": "eur", "from": "usd"})
    return story.state.result == {"rate": 2}


def test_a_memo_is_shared_whatever_the_key_order_meta_or_health_until_it_expires():
    story = remembered()
    story.unhealthy.add("rate")
    story.wait(499)
    assert (is_hit(story), is_hit(story, {"to": "gbp"}), story.invoked) == (True, False, ["rate"])
    story.wait(1)
    assert not is_hit(story)


def test_a_memo_outlives_a_new_name_but_not_a_new_definition():
    story = remembered()
    story.catalog = written(
        story.catalog, replace(RATE, name="Rate", description="Of exchange", tags=("fx",))
    )
    assert is_hit(story)
    story.catalog = written(story.catalog, replace(RATE, http=replace(RATE.http, invoke=ASYNC)))
    assert not is_hit(story)


def test_a_failure_is_not_remembered():
    story = Story(RATE)
    for _ in range(2):
        story.start("rate", pair=1)
        story.refuse("rate")
    assert story.invoked == ["rate", "rate"]


def test_work_held_for_health_spends_no_retry_or_timeout_and_is_announced_once():
    story = Story(service("a"))
    story.unhealthy.add("a")
    story.start("a")
    story.wait(100 * TIMEOUT)
    assert (story.invoked, len(story.events("dispatch_deferred"))) == ([], 1)
    story.unhealthy.clear()
    story.work()
    story.answer("a")
    assert story.state.status == "completed"


def test_a_cap_spans_flows_serves_the_oldest_first_and_spares_other_steps():
    story = Story(service("capped", ["n"], max_concurrency=2), service("other"))
    for n in range(4):
        story.start("capped", "other", n=n)
        story.wait(1)
    assert (len(story.sent("capped")), len(story.sent("other"))) == (2, 4)
    story.answer("capped")
    assert [body["n"] for body in story.sent("capped")] == [0, 1, 2]


def test_a_slot_is_freed_however_its_attempt_ends():
    story = Story(service("capped", [each("n")], max_concurrency=1, max_retries=5, init_backoff=0))
    story.start("capped", n=[1, 2])
    story.refuse("capped", 503)
    story.report(story.take("capped"), None)
    story.take("capped")
    story.wait(TIMEOUT + 2000)
    story.answer("capped")
    story.refuse("capped")
    assert (story.is_deactivated, story.slots) == (True, set())


def kinds(story, step_id):
    return [wait.kind for item in story.items(step_id) for wait in item.waiting_for or ()]


def test_a_pending_step_says_which_input_it_awaits_from_which_steps():
    use = service("use", ["x", optional("tip", deadline=70)])
    providers = [service("a", gives=["x"]), service("b", gives=["x"]), service("c", gives=["tip"])]
    story = Story(*providers, use, service("spare"))
    story.start("use", fallbacks=[["spare"]])
    story.refuse("a")
    assert [wait.text for wait in story.step("use").waiting_for] == ["tip from c", "x from b"]
    story.answer("b", x=1)
    [wait] = story.step("use").waiting_for
    assert (wait.attribute, wait.steps, wait.until) == ("tip", ("c",), story.now + 70)
    assert [wait.kind for wait in story.step("spare").waiting_for] == ["goal_set"]


def test_an_item_says_that_it_awaits_a_retry_an_answer_or_its_turn_and_until_when():
    story = Story(service("a", [each("n")], max_retries=1), service("b", invoke=ASYNC))
    story.start("a", "b", n=[1, 2, 3])
    story.refuse("a", 503, retry_after=5000)
    assert kinds(story, "a") + kinds(story, "b") == ["retry", "response", "turn", "callback"]
    untils = [item.waiting_for[0].until for item in story.items("a") + story.items("b")]
    assert untils == [story.now + 5000, story.now + TIMEOUT, None, story.now + TIMEOUT]


def test_an_item_says_that_it_awaits_health_a_slot_or_a_child():
    capped = service("capped", [each("n")], parallelism=2, max_concurrency=1)
    story = Story(service("ill"), capped, sub_flow("outer", "ill"))
    story.unhealthy.add("ill")
    story.start("ill", "capped", "outer", n=[1, 2])
    assert kinds(story, "ill") + sorted(kinds(story, "capped")) == ["health", "response", "slot"]
    [item] = story.items("outer")
    assert [(wait.kind, wait.flow_id) for wait in item.waiting_for] == [("child", item.child_flow_id)]


def test_work_to_be_undone_says_whose_rollback_comes_first():
    story = Story(service("a", gives=["x"], undo=SYNC), service("b", ["x"], undo=SYNC))
    story.start("b")
    story.answer("a", x=1)
    story.cancel()
    assert [(wait.kind, wait.steps) for wait in story.step("a").waiting_for] == [("compensation", ("b",))]
    assert kinds(story, "a") == ["compensation"]
