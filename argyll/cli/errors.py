"""How a command ends when it does not succeed."""

from enum import IntEnum

import click

from argyll.cli.escaping import harmless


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
