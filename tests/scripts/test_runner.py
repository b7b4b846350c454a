import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, dumps
from argyll.scripts import Scripts

REFERENCE = Path(__file__).parents[2] / "docs/reference"

scripts = Scripts(Limits(script_bytes=200))


def site(language, text, use=Use.FOLD):
    return Site(Script(language, text), use, ("n",))


@pytest.mark.parametrize(
    "language, text", [("argyll", "n"), ("ale", "n"), ("lua", "return n"), ("jpath", "$.n")]
)
def test_a_script_saved_with_a_byte_order_mark_and_crlf_runs_the_same(language, text):
    assert scripts.evaluate(site(language, f"\ufeff\r\n{text}\r\n"), {"n": 2}) == 2


@pytest.mark.parametrize(
    "refused, message",
    [
        (site("cobol", "1"), "unknown script language 'cobol': use one of argyll, ale, lua, jpath"),
        (site("lua", "--" + "é" * 100), "longer than 200 bytes"),
        (site("jpath", "$.n", Use.STEP), "jpath can't be the language of a script Step"),
    ],
)
def test_a_script_that_cannot_run_is_refused(refused, message):
    with pytest.raises(ScriptError, match=message):
        scripts.check(refused)


def test_a_script_of_exactly_the_limit_runs():
    assert scripts.evaluate(site("lua", "return n".ljust(200)), {"n": 1}) == 1


def test_only_an_output_mapping_may_give_no_value():
    assert scripts.evaluate(site("argyll", "n", Use.OUTPUT_MAPPING), {}) is MISSING
    with pytest.raises(ScriptError, match="missing"):
        scripts.evaluate(site("argyll", "n"), {})


def test_a_language_is_not_loaded_before_it_is_used():
    program = "import sys, argyll.scripts; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"lark", "lupa", "jsonpath_ng"} & set(loaded)


def examples(page, **defaults):
    """The rows of the page's tables that have a column `Gives`."""
    found = []
    for table in re.findall(r"(?:^\|.*\n)+", (REFERENCE / page).read_text(), re.MULTILINE):
        header, _, *rows = (
            [cell.strip(" `").replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for line in table.splitlines()
        )
        if "Gives" in header:
            found += [defaults | dict(zip(header, row, strict=True)) for row in rows]
    assert found, page
    return found


@pytest.mark.parametrize(
    "example",
    [
        *examples("scripts.md"),
        *examples("lua.md", Language="lua", Use="step", Sees="{}"),
        *examples("jpath.md", Language="jpath", Use="input mapping"),
    ],
    ids=lambda example: example["Script"],
)
def test_the_reference_examples_give_what_they_say(example):
    values = (
        {"value": json.loads(example["Document"])} if "Document" in example else json.loads(example["Sees"])
    )
    use = Use(example["Use"].replace(" ", "_"))
    result = scripts.evaluate(
        Site(Script(example["Language"], example["Script"]), use, tuple(values)), values
    )
    assert dumps(result) == dumps(json.loads(example["Gives"]))
