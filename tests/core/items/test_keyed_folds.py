import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import OnFailure
from tests.core.stock import LEFT, STOCK, left
from tests.core.story import SYNC, Story, code, each, output, required, script, service


def test_a_key_is_part_of_the_version():
    assert len({replace(STOCK, key=key).version for key in (None, "sku", "shelf")}) == 3


def test_each_item_folds_its_own_outputs_into_its_own_key():
    story = Story(service("take", [each("skus", rename="sku")], ["taken"]), STOCK)
    story.start("take", skus=["tea", 17, "tea", "17", 17.0])
    for n in (1, 2, 3, 4, 1):
        story.answer("take", taken=n)
    assert left(story, "tea", "17", "mug") == [6, 3, 10]


def test_items_that_failed_or_were_undone_do_not_fold():
    take = service("take", [each("sku")], ["taken"], undo=SYNC, on_failure=OnFailure.CONTINUE)
    story = Story(take, service("ship", ["taken"]), STOCK)
    for ends in (story.answer, story.refuse):
        story.start("ship", sku=["tea", "mug"])
        story.answer("take", taken=1)
        story.refuse("take")
        ends("ship")
    story.answer("take")
    assert (story.is_deactivated, left(story, "tea", "mug")) == (True, [9, 10])


@pytest.mark.parametrize(
    ("needs", "gives", "key"),
    [
        ([required("other", rename="sku")], ["sku"], "answered"),
        ([required("sku", rename="code")], [output("echo", rename="sku")], "answered"),
        ([required("sku", rename="code"), required("other", rename="sku")], [], "by name"),
        ([required("other", rename="sku")], [], "by invocation name"),
        ([required("sku", script='"mapped"')], [], "mapped"),
    ],
)
def test_the_key_is_an_output_or_else_an_input(needs, gives, key):
    story = Story(service("take", needs, ["taken", *gives]), STOCK)
    given = {"sku": "by name", "other": "by invocation name"}
    story.start("take", **{each.name: given[each.name] for each in needs})
    story.answer("take", taken=1, sku="answered")
    assert left(story, key) == [9]


def test_the_fold_sees_the_key_as_text():
    feed = replace(STOCK, fold=code("[key, taken]"))
    story = Story(script("take", "{taken: 1}", ["sku"], ["taken"]), feed)
    story.start("take", sku=17)
    assert story.feed(feed, "17").value == ["17", 1]


BAD_KEYS = [
    (None, "must be text or an integer, and is of type null"),
    (True, "must be text or an integer, and is of type boolean"),
    (1.5, "must be text or an integer, and is of type number"),
    (["tea"], "must be text or an integer, and is of type array"),
    ("", "must have 1 to 500 characters, and has 0"),
    ("x" * 501, "must have 1 to 500 characters, and has 501"),
]


@pytest.mark.parametrize(("given", "problem"), [({}, "is missing"), *(({"sku": a}, b) for a, b in BAD_KEYS)])
def test_a_fold_with_a_bad_key_fails_and_the_flow_goes_on(given, problem):
    story = Story(service("take", gives=["taken", "sku"]), STOCK)
    story.start("take")
    story.answer("take", taken=1, **given)
    [event] = story.engine.reading.events(STOCK.address().aggregate)
    assert (event.type, event.data["error"]) == ("feed_fold_failed", f"the key 'sku' {problem}")
    assert (story.state.status, len(story.events("feed_fold_failed"))) == ("completed", 1)


@pytest.mark.parametrize(("sku", "problem"), BAD_KEYS)
def test_a_step_that_would_read_a_bad_key_fails_uncalled(sku, problem):
    story = Story(service("look", ["sku", LEFT], ["taken"]), STOCK)
    story.start("look", sku=sku)
    assert (story.end_of("look"), story.invoked) == (
        ("failed", f"feed input left: the key 'sku' {problem}"),
        [],
    )


def test_each_item_and_its_predicate_read_the_key_of_their_element():
    take = service("take", [each("sku"), LEFT], ["taken"], predicate="left > 0")
    story = Story(take, STOCK)
    story.start("take", sku=["tea", "mug"])
    story.answer("take", taken=10)
    story.answer("take", taken=3)
    story.start("take", sku=["tea", "mug", 5])
    story.answer("take", taken=1)
    story.answer("take", taken=1)
    assert story.sent("take")[2:] == [{"sku": "mug", "left": 7}, {"sku": 5, "left": 10}]
    assert story.state.feeds == {"stock": {"tea": 0, "mug": 7, "5": 10}}
    assert story.state.result == {"taken": [{"sku": "mug", "taken": 1}, {"sku": 5, "taken": 1}]}


def test_a_key_is_read_when_first_needed_and_then_stays_the_same():
    story = Story(
        script("take", "{taken: 1}", ["sku"], ["taken"]),
        service("first", gives=["a"]),
        service("second", ["a", "sku", LEFT], ["b"]),
        service("third", ["b", "sku", LEFT]),
        STOCK,
    )
    story.start("third", sku="tea")
    story.start("take", sku="tea")
    story.answer("first", a=1)
    story.start("take", sku="tea")
    story.answer("second", b=1)
    assert [story.sent(id)[0]["left"] for id in ("second", "third")] == [9, 9]


def test_a_first_reading_includes_what_the_step_before_has_folded():
    take = script("take", "{taken: 1}", ["sku"], ["taken"])
    story = Story(take, script("look", "{seen: left}", ["taken", "sku", LEFT], ["seen"]), STOCK)
    story.start("look", sku="tea")
    assert story.state.result == {"seen": 9}
