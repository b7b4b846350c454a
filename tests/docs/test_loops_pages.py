from tests.docs.pages import ROOT, blocks


def test_the_examples_hold_what_they_assert():
    examples = blocks(ROOT / "docs/reference/loops.md", "python")
    assert examples and all("\nassert " in each for each in examples)
    for each in examples:
        exec(each, {"__name__": "example"})
