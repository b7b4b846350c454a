from types import SimpleNamespace

import pytest
from msgspec.structs import replace

from argyll.engine import triggers
from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.triggers import Cause, EventFilter, Scheme, Trigger, TriggerError, Webhook
from argyll.model.errors import NotFound, Outage
from argyll.model.flows.messages import Delivery, NeedsAttention, TriggerFailed
from argyll.model.flows.state import Start
from argyll.store.forms import upgrading
from tests.core.story import BROKEN, SYNC, Story, code, service, sub_flow
from tests.support.catalogs import written

SEEN = "{type, flow_id, goals, tags, result, error, attention}"
PAGE = f'{{start: {{goals: ["page"], inputs: {{seen: {SEEN}}}}}}}'
STEPS = (
    service("hold", gives=["held"], undo=SYNC),
    service("ship", ["held"], ["parcel"]),
    sub_flow("order", "ship"),
    service("page", ["seen"]),
)


def trigger(*types, script=PAGE, id="tell", **narrowed):
    return Trigger(id, code(script), events=EventFilter(tuple(map(Cause, types or Cause)), **narrowed))


def hook(script):
    return Trigger("hook", code(script), Webhook(Scheme.TOKEN, "${ARGYLL_SECRET_HOOK}"))


def fire(story):
    while story.engine.triggers.fire_due():
        story.work()
    return [body["seen"] for body in story.sent("page")]


def complete(story, goal="ship"):
    story.start(goal)
    story.answer("hold", held=1)
    story.answer("ship", parcel=7)


def fail(story, goal="ship"):
    story.start(goal)
    story.answer("hold", held=1)
    story.refuse("ship")


def last_error(story, id="tell"):
    return story.store.triggers.statuses([id])[id].last_error


def test_a_completed_flow_fires_with_its_result():
    story = Story(*STEPS, trigger())
    complete(story)
    about = {"type": "flow_completed", "flow_id": story.flow, "goals": ["ship"], "tags": []}
    assert fire(story) == [about | {"result": {"parcel": 7}, "error": None, "attention": []}]


def test_a_failed_flow_fires_only_once_it_has_rolled_back():
    story = Story(*STEPS, trigger())
    fail(story)
    assert fire(story) == []
    story.answer("hold")
    assert [(seen["type"], seen["error"]) for seen in fire(story)] == [("flow_failed", story.state.error)]


def test_a_child_fires_nothing_but_its_entry_fires_for_the_root_even_once_resolved():
    story = Story(*STEPS, trigger("attention_needed", "flow_failed"))
    fail(story, "order")
    story.refuse("hold")
    [entry] = story.state.attention
    story.resolve(story.flow, "undone")
    seen = {each["type"]: each for each in fire(story)}
    assert [body["seen"]["flow_id"] for body in story.sent("page")] == [story.flow] * 2
    [told] = seen["attention_needed"]["attention"]
    assert (told["flow_id"], told["token"], told["kind"]) == (entry.flow_id, entry.token, "not_undone")


@pytest.mark.parametrize(
    ("narrowed", "fires"),
    [
        ({"tags": ("a", "b")}, True),
        ({"tags": ("a", "c")}, False),
        ({"goals": ("hold", "ship")}, True),
        ({"goals": ("ship",)}, False),
    ],
)
def test_a_flow_needs_all_of_the_tags_and_any_of_the_goals(narrowed, fires):
    story = Story(*STEPS, trigger(**narrowed))
    story.create("tagged", FlowRequest((("hold",),), tags=("a", "b")))
    story.work()
    story.answer("hold", held=1)
    assert len(fire(story)) == fires


def test_a_triggered_flow_and_its_retry_say_so_and_do_not_fire_that_trigger_again():
    story = Story(*STEPS, trigger())
    complete(story)
    fire(story)
    story.flow = first = story.calls("page")[0].flow_id
    story.refuse("page")
    story.start_again()
    story.answer("page")
    assert (story.view(first).metadata, story.store.triggers.owed) == ({"triggered_by": "tell"}, {})
    assert story.state.metadata == {"retry_of": first, "triggered_by": "tell"}


def test_a_crash_after_the_effect_repeats_nothing_even_if_the_script_has_changed(monkeypatch):
    def crash(*_):
        raise Outage

    story = Story(*STEPS, trigger())
    complete(story)
    with monkeypatch.context() as patch, pytest.raises(Outage):
        patch.setattr(story.store.triggers, "finish", crash)
        fire(story)
    story.catalog = written(story.catalog, trigger(script='{signal: {name: "go", key: "k"}}'))
    story.wait(10_000)
    [seen] = fire(story)
    assert story.store.signals.find(story.calls("page")[0].flow_id) is None
    assert (seen["flow_id"], story.store.triggers.owed, last_error(story)) == (story.flow, {}, None)


@pytest.mark.parametrize(
    ("script", "error"),
    [
        (BROKEN, "script: line 1"),
        ('{start: {goals: ["ghost"]}}', "ghost"),
        ('{start: {goals: ["page"], input: {}}}', "start.input: unknown field; did you mean inputs?"),
        ('{signal: {name: "go"}}', "signal.key: is required"),
        ("{}", "either start or signal"),
        ("7", "must be an object"),
    ],
)
def test_a_failure_shows_on_the_trigger_and_in_the_flow_and_is_not_tried_again(script, error):
    story = Story(*STEPS, trigger(script=script))
    complete(story)
    fire(story)
    assert error in last_error(story)
    assert story.events("trigger_failed") == [{"trigger_id": "tell", "error": last_error(story)}]
    assert (story.store.triggers.owed, story.due) == ({}, {})


def test_the_next_success_clears_the_error():
    story = Story(*STEPS[:2], trigger())
    complete(story)
    fire(story)
    assert last_error(story)
    story.catalog = written(story.catalog, STEPS[-1])
    complete(story)
    assert (len(fire(story)), last_error(story)) == (1, None)


def test_a_deleted_trigger_or_flow_fires_no_more():
    story = Story(*STEPS, trigger(), trigger(id="other"))
    complete(story)
    story.engine.catalog.delete(Kind.TRIGGER, "other")
    story.delete(story.flow)
    assert (fire(story), story.store.triggers.owed) == ([], {})


@pytest.mark.parametrize(
    ("kind", "event"), [(NeedsAttention, "attention_needed"), (TriggerFailed, "trigger_failed")]
)
def test_a_letter_that_two_workers_read_adds_one_event(kind, event, monkeypatch):
    story, told = Story(*STEPS, trigger("flow_failed", script=BROKEN)), []
    apply = story.engine.transitions.apply
    monkeypatch.setattr(
        story.engine.transitions,
        "apply",
        lambda key, *messages, **options: (told.extend(messages), apply(key, *messages, **options))[1],
    )
    fail(story, "order")
    story.refuse("hold")
    fire(story)
    [letter] = [each for each in told if isinstance(each, Delivery) and isinstance(each.letter, kind)]
    story.tell(story.flow, letter)
    assert len(story.events(event)) == 1


def test_a_redelivery_gets_the_first_answer_whatever_it_holds():
    payments = hook('{signal: {name: "paid", key: body.key}}')
    deliver = Story(payments).engine.triggers.deliver
    first = deliver(payments, {"body": {"key": 1}}, "delivery")
    assert deliver(payments, {"body": {"key": 2}}, "delivery") == first
    assert deliver(payments, {"body": {"key": 1}}, "another") != first
    assert deliver(payments, {"body": {"key": 1}}, None) != deliver(payments, {"body": {"key": 1}}, None)


def test_other_content_under_the_scripts_own_id_is_refused():
    payments = hook('{signal: {id: "own", name: "paid", key: body.key}}')
    deliver = Story(payments).engine.triggers.deliver
    assert [deliver(payments, {"body": {"key": 1}}, id).signal_id for id in "ab"] == ["own", "own"]
    with pytest.raises(TriggerError, match="another name, key or content"):
        deliver(payments, {"body": {"key": 2}}, "c")


def test_a_flow_that_a_webhook_started_fires_like_any_other():
    orders = hook('{start: {goals: ["hold"]}}')
    story = Story(*STEPS, orders, trigger())
    flow_id = story.engine.triggers.deliver(orders, {}, None).flow_id
    story.work()
    story.refuse("hold")
    assert [seen["flow_id"] for seen in fire(story)] == [flow_id]


@pytest.mark.parametrize(
    ("language", "script"),
    [
        ("argyll", "body.effect ?? null"),
        ("lua", "return body.effect"),
        ("ale", "(:effect body)"),
        ("jpath", "$.body.effect"),
    ],
)
def test_a_script_in_any_language_may_act_or_do_nothing(language, script):
    relay = replace(hook("null"), script=Script(language, script))
    deliver = Story(relay).engine.triggers.deliver
    effect = {"signal": {"id": "own", "name": "go", "key": 1}}
    assert deliver(relay, {"body": {"effect": effect}}, None).signal_id == "own"
    assert deliver(relay, {"body": {"effect": None}}, None).signal_id is None


def test_a_chain_goes_through_triggers_and_retries_and_fires_none_twice():
    bill = trigger(script='{start: {goals: ["hold"]}}', id="bill")
    story = Story(*STEPS, bill, trigger("flow_failed"))
    complete(story)
    fire(story)
    story.flow = story.calls("hold")[-1].flow_id
    story.refuse("hold")
    billed, retried = story.flow, story.start_again()
    story.refuse("hold")
    assert sorted(seen["flow_id"] for seen in fire(story)) == sorted([billed, retried])
    for call in story.calls("page"):
        story.refuse("page")
        assert story.view(call.flow_id).metadata == {"triggered_by": "tell"}
    assert story.store.triggers.owed == {}


# Failures

SHIP = '{start: {goals: ["page"], inputs: {seen: body}}}'
DAY = 86_400_000


def failures(story, id="hook"):
    return story.engine.triggers.failures(id).failures


def deliver(story, id, body=1, **others):
    fired = story.engine.triggers.deliver(story.catalog.triggers["hook"], {"body": body, **others}, id)
    story.work()
    return fired


def fail_to_deliver(story, *ids, **values):
    for id in ids:
        with pytest.raises(TriggerError):
            deliver(story, id, **values)


def replay(story, mended=None, ids=None):
    story.catalog = written(story.catalog, mended) if mended else story.catalog
    answer = story.engine.triggers.replay(mended.id if mended else "hook", ids)
    story.work()
    return answer.replayed, answer.failed


@pytest.mark.parametrize("first", ["replayed", "redelivered"])
def test_a_failed_delivery_is_kept_once_and_takes_effect_once(first):
    story = Story(*STEPS, hook(BROKEN))
    fail_to_deliver(story, "d1", "d1")
    [failure] = failures(story)
    assert (failure.id, failure.at, failure.error) == ("d1", story.now, last_error(story, "hook"))
    story.catalog = written(story.catalog, hook(SHIP))
    if first == "redelivered":
        deliver(story, "d1")
    assert replay(story) == (int(first == "replayed"), 0)
    assert deliver(story, "d1").flow_id == story.calls("page")[0].flow_id
    assert (story.sent("page"), failures(story)) == ([{"seen": 1}], [])


def test_a_replay_takes_those_that_are_named_and_keeps_those_that_fail_again():
    story = Story(*STEPS, hook(BROKEN))
    fail_to_deliver(story, "a", "b", None, "\0" * 300)
    assert replay(story, hook('{start: {goals: ["ghost"]}}'), ["b", "b", "unknown", "\0"]) == (0, 1)
    assert ["ghost" in each.error for each in failures(story)] == [False, True, False, False]
    assert (replay(story, hook(SHIP), []), replay(story), failures(story)) == ((0, 0), (4, 0), [])
    with pytest.raises(NotFound):
        failures(story, "unknown")


def test_a_failed_firing_outlasts_retention_and_is_replayed_in_its_chain():
    story = Story(*STEPS, trigger(script=BROKEN))
    complete(story)
    fire(story)
    assert [each.flow_id for each in failures(story, "tell")] == [story.flow]
    story.wait(1000)
    story.engine.retention.expire(1)
    assert not story.store.flows and replay(story, trigger()) == (1, 0)
    story.answer("page")
    assert [seen["result"] for seen in fire(story)] == [{"parcel": 7}]


def test_erasing_a_flow_takes_its_failed_firings_with_it_even_those_still_owed():
    story = Story(*STEPS, trigger(script=BROKEN))
    for _ in range(2):
        complete(story)
    story.engine.erasing.erase(story.flow)
    fire(story)
    assert [each.flow_id for each in failures(story, "tell")] == ["flow-1"]


def test_failures_are_kept_for_thirty_days_and_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(triggers, "MOST_FAILURES", 2)
    story = Story(hook(BROKEN))
    fail_to_deliver(story, "a", "b", "c")
    assert "not kept for a replay" in last_error(story, "hook")
    for ms, kept in (30 * DAY, ["a", "b"]), (1, []):
        story.wait(ms)
        story.engine.retention.expire(None)
        assert [each.id for each in failures(story)] == kept


def test_what_is_named_like_a_credential_is_kept_only_if_the_script_names_it():
    story = Story(hook('headers["x-shop-token"] / 0'))
    needed = dict.fromkeys(["x-shop-token", "x-event", "idempotency-key", "x-author"], "1")
    others = dict.fromkeys(["x-auth", "x-gitlab-token", "x-goog-api-key", "x-shopify-hmac-sha256"], "1")
    fail_to_deliver(story, "d", headers=needed | others, query={"key": "1", "apiKey": "1", "order": "1"})
    assert story.store.triggers.kept("hook", "d").values == {
        "body": 1,
        "headers": needed,
        "query": {"order": "1"},
    }


# Lists of effects


def pages(*goals):
    return [goal and {"start": {"goals": [goal], "inputs": {"seen": n}}} for n, goal in enumerate(goals)]


def test_each_effect_of_a_list_happens_once():
    story = Story(*STEPS, hook("body"))
    effects = [*pages("page", None, "page"), {"signal": {"name": "go", "key": 1}}]
    first = deliver(story, "d", effects)
    assert [(bool(each.flow_id), bool(each.signal_id)) for each in first.effects] == [
        (1, 0),
        (0, 0),
        (1, 0),
        (0, 1),
    ]
    assert (deliver(story, "d", effects), story.sent("page")) == (first, [{"seen": 0}, {"seen": 2}])
    assert deliver(story, "d", effects[0]) == first.effects[0]


def test_a_list_stops_at_an_effect_that_is_refused_and_a_replay_makes_the_rest():
    story = Story(*STEPS, hook("body"))
    fail_to_deliver(story, "d", body=pages("page", "later", "page"))
    story.work()
    assert "effect [1] was refused" in last_error(story, "hook") and story.invoked == ["page"]
    story.catalog = written(story.catalog, service("later", ["seen"]))
    assert (replay(story), sorted(story.invoked)) == ((1, 0), ["later", "page", "page"])


@pytest.mark.parametrize(
    ("effects", "error"),
    [([*pages("page"), {}], r"\[1\]: it: must have"), (pages("page") * 101, "at most 100")],
)
def test_a_list_that_is_not_well_formed_does_nothing(effects, error):
    story = Story(*STEPS, hook("body"))
    with pytest.raises(TriggerError, match=error):
        deliver(story, "d", effects)
    assert not story.store.flows


def test_a_slow_script_has_one_turn_and_then_the_other_triggers_have_theirs(monkeypatch):
    story = Story(*STEPS, trigger(script=BROKEN, id="slow"), trigger())
    for _ in range(3):
        complete(story)
    evaluate, spent = story.evaluate, []

    def slowly(site, values):
        spent.append(site.script.text == BROKEN)
        return evaluate(site, values)

    story.evaluate = slowly
    monkeypatch.setattr(triggers, "time", SimpleNamespace(monotonic=lambda: sum(spent)))
    story.wait(5000)
    story.engine.triggers.fire_due()
    assert [firing.trigger_id for firing in story.store.triggers.owed] == ["slow", "slow"]
    assert (story.store.triggers.owing(), story.store.metrics.gauges().overdue_ms) == (["slow"], 5000)


def test_a_flow_that_a_trigger_started_in_format_2_has_that_trigger_as_its_chain():
    old = '{"id":"f","plan":"p","seed":"s","created_at":1,"updated_at":1,"tags":["a"],"triggered_by":"tell"}'
    assert upgrading.head(old).start == Start(tags=("a",), chain=("tell",))
