import pytest
from msgspec.structs import replace

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.triggers import Cause, EventFilter, Scheme, Trigger, TriggerError, Webhook
from argyll.model.errors import Outage
from argyll.model.flows.messages import Delivery, NeedsAttention, TriggerFailed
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
    return story.store.triggers.errors([id]).get(id)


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


def test_a_triggered_flow_and_its_retry_say_so_and_fire_nothing():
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
