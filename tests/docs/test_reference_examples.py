import pytest

from tests.docs.pages import ROOT, blocks


@pytest.mark.parametrize("page", ["connections", "loops", "privacy", "triggers", "waiting"])
def test_the_examples_hold_what_they_assert(page):
    examples = blocks(ROOT / f"docs/reference/{page}.md", "python")
    assert examples and all("\nassert " in each for each in examples)
    for each in examples:
        exec(each, {"__name__": "example"})
