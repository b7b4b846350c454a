"""Pages that quote the project must quote it as it is."""

import re

from tests.docs.pages import ROOT


def test_the_readme_shows_the_saga_as_it_is_run():
    saga = (ROOT / "examples/saga.py").read_text()
    assert f"```python\n{saga}```" in (ROOT / "README.md").read_text()


def test_every_check_that_the_guarantees_cite_exists():
    cited = set(re.findall(r"`([a-z]+(?:_[a-z0-9]+){3,})`", (ROOT / "docs/guarantees.md").read_text()))
    sources = "".join(path.read_text() for path in (ROOT / "tests").rglob("*.py"))
    assert len(cited) > 15
    assert [name for name in cited if f"def {name}(" not in sources] == []
