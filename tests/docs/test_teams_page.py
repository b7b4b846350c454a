from tests.docs.pages import ROOT, blocks


def test_the_examples_in_a_sandbox_hold_what_they_assert():
    examples = [each for each in blocks(ROOT / "docs/teams.md", "python") if "Sandbox(" in each]
    assert len(examples) >= 2
    for each in examples:
        exec(each, {"__name__": "example"})
