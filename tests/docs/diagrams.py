"""The diagram that is drawn from the code. `python -m tests.docs.diagrams` puts it into its page."""

import re

from argyll.model.flows.state import ITEM_MOVES, ItemStatus
from tests.docs.pages import ROOT

PAGE = ROOT / "docs" / "architecture.md"

_STATES = re.compile(r"^stateDiagram-v2\n(    .*\n)*", re.MULTILINE)


def item_states():
    moves = [f"{old} --> {new}" for old in ItemStatus for new in ItemStatus if new in ITEM_MOVES[old]]
    return "\n    ".join(["stateDiagram-v2", f"[*] --> {ItemStatus.PENDING}", *moves]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(_STATES.sub(item_states(), PAGE.read_text()))
