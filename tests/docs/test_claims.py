"""Pages that quote the project must quote it as it is."""

import re
import runpy

import pytest

from tests.docs.pages import ROOT, blocks


def test_the_readme_shows_the_rehearsal_and_the_story_that_it_tells():
    example, readme = ROOT / "examples/rehearsal.py", ROOT / "README.md"
    assert blocks(readme, "python") == [example.read_text()]
    with pytest.raises(AssertionError) as told:
        runpy.run_path(str(example))
    assert f"AssertionError: {told.value}".startswith(blocks(readme, "text")[0])


def test_every_check_that_the_guarantees_cite_exists():
    cited = set(re.findall(r"`([a-z]+(?:_[a-z0-9]+){3,})`", (ROOT / "docs/guarantees.md").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    assert len(cited) > 15
    assert [name for name in cited if f"def {name}(" not in sources] == []
