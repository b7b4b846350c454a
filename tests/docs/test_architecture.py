import re

from tests.docs.diagrams import PAGE, item_states
from tests.docs.pages import ROOT, blocks, prose


def test_the_diagram_of_a_work_item_shows_the_table_of_moves():
    assert item_states() in blocks(PAGE, "mermaid"), "redraw it: .venv/bin/python -m tests.docs.diagrams"


def test_every_file_and_folder_that_the_page_names_exists():
    named = set(re.findall(r"`([\w/]+(?:\.py|/))`", prose(PAGE)))
    found = [
        f"/{path.relative_to(ROOT)}{'/' if path.is_dir() else ''}"
        for top in ("argyll", "web", "workers", "tests")
        for path in (ROOT / top, *(ROOT / top).rglob("*"))
    ]
    assert len(named) > 30
    assert [name for name in named if not any(path.endswith(f"/{name}") for path in found)] == []
