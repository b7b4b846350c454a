import pytest

from tests.docs.pages import ROOT, blocks


@pytest.mark.parametrize(
    "page", ["how-to/billing.md", "how-to/dunning.md", "how-to/revise.md", "reference/loops.md"]
)
def test_the_examples_hold_what_they_assert(page):
    examples = blocks(ROOT / "docs" / page, "python")
    assert examples and all("\nassert " in each for each in examples)
    for each in examples:
        exec(each, {"__name__": "example"})
