"""The reference page's examples are true, and cover the whole language."""

import json
import re
from pathlib import Path

import pytest

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.scripts.ale import compile_script
from argyll.scripts.ale.compiler import SPECIAL_FORMS
from argyll.scripts.ale.library import BUILTINS

PAGE = (Path(__file__).parents[2] / "docs/reference/ale.md").read_text(encoding="utf-8")
LINES = [line for block in re.findall(r"```ale\n(.*?)```", PAGE, re.DOTALL) for line in block.splitlines()]
EXAMPLES = [tuple(part.strip() for part in line.split("; =>")) for line in LINES]
ROWS = re.findall(r"^\| `(.*)` \| `(.*)` \| `(.*)` \|$", PAGE, re.MULTILINE)


def evaluate(text, values):
    return compile_script(Site(Script("ale", text), Use.STEP, tuple(values)), Limits())(values)


@pytest.mark.parametrize(("text", "printed"), EXAMPLES)
def test_an_example_gives_what_the_page_says(text, printed):
    if printed.startswith("error: "):
        with pytest.raises(ScriptError, match=re.escape(printed.removeprefix("error: "))):
            evaluate(text, {})
    else:
        assert evaluate(f"(str! {text})", {}) == printed


@pytest.mark.parametrize(("text", "inputs", "result"), ROWS)
def test_a_script_gives_the_json_that_the_page_says(text, inputs, result):
    assert json.dumps(evaluate(text, json.loads(inputs))) == result


def test_every_name_has_an_example():
    shown = {word for text, _ in EXAMPLES for word in re.split(r"[\s()\[\]{}]+", text)}
    twins = {name for name in BUILTINS if name.startswith("!") and name.endswith("?")}
    assert {*BUILTINS, *SPECIAL_FORMS} - twins - shown == set()
