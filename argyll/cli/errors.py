"""How a command ends when it does not succeed, and how users' text stays text on a terminal."""

import re
from enum import IntEnum

import click

# Control codes, what reorders or breaks a line, and halves of characters, which no encoding takes.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Spells out, as Python would, whatever a terminal would obey instead of showing."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)


class Exit(IntEnum):
    """click has 1 for a Failure, and 2 for a wrong command line."""

    COMPLETED = 0
    REFUSED = 1
    FAILED = 3
    NEEDS_ATTENTION = 4
    INTERRUPTED = 130


class Failure(click.ClickException):
    """One line for each problem, whatever users' text it quotes."""

    def __init__(self, *problems: str) -> None:
        super().__init__("\nError: ".join(map(harmless, problems)))
