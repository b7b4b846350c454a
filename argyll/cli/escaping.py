"""Users' text stays text on a terminal."""

import re

# Control codes, what reorders or breaks a line, and halves of characters, which no encoding takes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spells out, as Python would, whatever a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
