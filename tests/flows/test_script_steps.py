import pytest

from tests.support import Stack
from tests.support.definitions import script

DOUBLING = {"argyll": "{{{1}: {0} * 2}}", "lua": "return {{{1} = {0} * 2}}", "ale": "{{:{1} (* {0} 2)}}"}


def doubler(language, source, target):
    return script(
        language, DOUBLING[language].format(source, target), language, needs=[source], gives=[target]
    )


def test_a_chain_of_script_steps_in_every_language_needs_no_worker():
    with Stack("web") as alone:
        alone.api.register(doubler("argyll", "a", "b"), doubler("lua", "b", "c"), doubler("ale", "c", "d"))
        assert alone.api.run("ale", a=5)["result"] == {"d": 40}


@pytest.mark.parametrize(("language", "text"), [("argyll", "[n]"), ("lua", "return {n}"), ("ale", "[n]")])
def test_what_is_no_object_becomes_the_output_result(api, language, text):
    api.register(script("wrap", text, language, needs=["n"], gives=["result"]))
    assert api.run("wrap", n=4)["result"] == {"result": [4]}


@pytest.mark.parametrize("language", DOUBLING)
def test_a_script_error_fails_its_own_flow_and_not_the_next(api, language):
    api.register(doubler(language, "a", "b"))

    failed = api.run(language, a={"not": "a number"})

    assert failed["status"] == "failed"
    assert not api.events(failed["id"], "work_retry_scheduled")
    assert api.run(language, a=1)["result"] == {"b": 2}


def test_an_endless_script_is_stopped(api):
    api.register(script("spin", "while true do end", "lua"))
    assert api.run("spin")["status"] == "failed"
