"""Items that pass through a retry: how they are judged, and that none is lost on the way."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import ValueType
from tests.core.recovery import SILENCE, TOLERANT, Recovery, http
from tests.core.story import BROKEN, SYNC, code, each, output, service

NUMBER = output("taken", type=ValueType.NUMBER)


def taking(taken=NUMBER, strict=True, **options):
    return replace(service("take", [each("sku")], [taken], **options), strict=strict)


def took_badly(take):
    story = Recovery(take, service("ship", ["taken"]))
    story.start("ship", sku=["mug"])
    story.answer("take", taken="many")
    return story


def test_a_retry_judges_the_success_of_a_tolerant_step_as_the_first_flow_did():
    story = took_badly(taking(**TOLERANT))
    error = story.state.error
    story.try_again()
    assert (story.state.error, story.state.code, story.invoked) == (error, "bad_output", ["take"])


def test_work_with_unusable_outputs_fails_a_retry_though_a_person_said_that_it_stands():
    story = took_badly(taking(undo=SYNC))
    story.fail("take", http(403))
    story.say("stands")
    story.try_again()
    assert (story.state.code, story.invoked, story.undone) == ("bad_output", ["take"], ["take", "take"])


@pytest.mark.parametrize("options", [TOLERANT, {"undo": SYNC}])
def test_work_whose_mapping_raised_is_called_again_with_its_token_for_the_mended_mapping(options):
    story = took_badly(taking(output("taken", BROKEN), strict=False, **options))
    if "undo" in options:
        story.fail("take", http(403))
        story.say("stands")
    story.redefine(taking(output("taken", "1"), strict=False, **options))
    story.try_again()
    story.answer("take", taken="many")
    assert (story.sent("ship"), story.token_count("take")) == ([{"taken": [{"sku": "mug", "taken": 1}]}], 1)


def test_work_whose_mapping_raised_is_undone_if_the_retry_cannot_call_it_again():
    story = took_badly(taking(output("taken", BROKEN), strict=False, undo=SYNC))
    story.fail("take", http(403))
    story.say("stands")
    story.try_again()
    story.fail("take", http(401))
    assert story.undone == ["take", "take"]


def test_a_retry_carries_over_what_a_mended_definition_accepts():
    story = took_badly(taking(**TOLERANT))
    story.redefine(taking(output("taken", type=ValueType.STRING), **TOLERANT))
    story.try_again()
    assert story.sent("ship") == [{"taken": [{"sku": "mug", "taken": "many"}]}]
    assert story.invoked == ["take", "ship"]


def test_work_in_doubt_keeps_its_token_through_retries_that_lack_its_element():
    story = Recovery(
        service("list", gives=["sku"], undo=SYNC),
        service("ship", [each("sku")], ["parcel"]),
        service("end", ["parcel"]),
    )
    story.start("end")
    story.answer("list", sku=["A"])
    story.refuse("ship", 502)
    story.answer("list")
    for _ in range(2):
        story.try_again()
        story.answer("list", sku=[])
        story.refuse("end")
        story.answer("list")
    story.try_again()
    story.answer("list", sku=["A"])
    assert (len(story.tokens("ship")), story.token_count("ship")) == (2, 1)


def test_a_step_is_carried_over_though_it_holds_an_entry_for_work_that_it_did_not_use():
    story = Recovery(
        service("list", ["n"], ["sku"]),
        service("hold", [each("sku")], ["held"], undo=SYNC),
        service("mail", ["held"], ["sent"]),
        service("end", ["sent"]),
    )
    story.start("end", n=1)
    story.answer("list", sku=["A"])
    story.refuse("hold", 502)
    story.try_again(n=2)
    story.answer("list", sku=[])
    story.answer("mail", sent=True)
    for _ in range(2):
        story.refuse("end")
        story.try_again()
    assert story.invoked == ["list", "hold", "list", "mail", "end", "end", "end"]
    assert story.entries() == [("in_doubt", "hold")]


@pytest.mark.parametrize("retries", [1, 2])
def test_accepted_work_that_a_retry_has_no_element_for_stands_when_that_retry_fails(retries):
    story = Recovery(taking(undo=SYNC), service("ship", ["taken"]))
    story.start("ship", sku=["mug"])
    story.answer("take", taken=1)
    story.refuse("ship")
    story.fail("take", http(403))
    story.say("stands")
    for _ in range(retries):
        story.try_again(sku=[])
        story.refuse("ship")
    assert (story.undone, story.entries(), story.is_deactivated) == (["take"], [], True)

    story.try_again(sku=["mug"])
    story.answer("ship")
    assert (story.state.status, story.invoked.count("take")) == ("completed", 1)


def test_carried_items_that_fail_their_require_again_are_undone_one_at_a_time():
    def take(**options):
        return replace(service("take", [each("sku")], ["ok"], undo=SYNC, **options), require=code("ok"))

    story = Recovery(take(parallelism=3, **TOLERANT), service("ship"))
    story.start("take", "ship", sku=["mug", "tea", "pot"])
    for _ in range(3):
        story.answer("take", ok=False)
    for _ in range(3):
        story.refuse("take", 403)
    story.refuse("ship")
    assert story.entries() == [("not_undone", "take")] * 3
    story.say("stands")
    story.redefine(take(**TOLERANT))
    story.try_again()
    for undos in (4, 5, 6):
        assert len(story.undos("take")) == undos
        story.answer("take")


def test_an_empty_result_is_carried_over_though_older_work_of_its_step_is_undone():
    story = Recovery(taking(strict=False, undo=SYNC), service("ship", ["taken"]))
    story.start("ship", sku=["mug"])
    story.fail("take", SILENCE)
    story.say("stands")
    story.try_again(sku=[])
    story.refuse("ship")
    assert story.say("undo", step_id="take", outputs={"taken": 1}).resolved == 1
    story.answer("take")
    story.try_again()
    assert (story.invoked, story.sent("ship")[-1]) == (["take", "ship", "ship"], {"taken": []})
