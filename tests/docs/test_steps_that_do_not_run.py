"""Each row of the reference's table, tried on the Step `it`."""

import re

import pytest

from argyll.sdk import script_step, sleep
from argyll.testing import Sandbox
from tests.docs.pages import ROOT

_SECTION = (ROOT / "docs/reference/flows.md").read_text().split("## When a Step does not run")[1]
ROWS = re.findall(r"^\| (.*) \| (.*) \| ?`?(\w*)`? \| `(\w+)` \|$", _SECTION.split("\n## ")[0], re.MULTILINE)[
    1:
]


def gives_x(script="{x: 1}", **options):
    return script_step("first", script, outputs="x", **options)


def it(**options):
    return script_step("it", "{y: 1}", outputs="y", **options)


BROKEN = gives_x('{x: number("one")}')
LATER = sleep("later", 60)
OTHER_WAY = script_step("other", "{y: 2}", outputs="y")
GOAL = script_step("goal", "{z: y}", inputs="y", outputs="z")
MANY = list(range(1000))

# In the table's order: the Steps, the goals and the inputs.
CASES = [
    ([gives_x(), it(inputs="x", when="x > 1")], "it", {}),
    ([gives_x(), it(inputs="x", match={"x": "value > 1"})], "it", {}),
    ([BROKEN, it(inputs="x", match={"x": "value > 1"})], "it", {}),
    ([gives_x(when="false"), it(inputs="x")], "it", {}),
    ([BROKEN, it(inputs="x")], "it", {}),
    ([BROKEN, it(after=BROKEN)], "it", {}),
    ([gives_x(), it(inputs="x", when='number("one") > x')], "it", {}),
    ([it(inputs=["a", "b"], for_each=["a", "b"])], "it", {"a": MANY, "b": MANY}),
    ([LATER, it(after=LATER), OTHER_WAY, GOAL], "goal", {}),
    ([gives_x(), it()], {"steps": ["first"], "else": ["it"]}, {}),
    ([BROKEN, LATER, it(after=LATER)], ["first", "it"], {}),
]


@pytest.mark.parametrize("row, case", list(zip(ROWS, CASES, strict=True)), ids=[row[0][:40] for row in ROWS])
def test_the_step_ends_as_its_row_says(row, case):
    (_, ending, code, phase), (steps, goals, inputs) = row, case
    engine = Sandbox(steps)
    flow = engine.run(goals, inputs)
    step = flow.executions["it"]

    assert (step.status, step.code or "", step.phase) == (
        "failed" if ending == "Fails" else "skipped",
        code,
        phase,
    )
    reasons = [each.data.get("reason") for each in engine.events(flow.id) if each.data.get("step_id") == "it"]
    assert ("outputs not needed" in reasons) == (ending == "Is pruned")
    if "counts as failed" in ending:
        assert flow.status == "failed"
