"""Format numbers. Every row is written in the newest, and `upgrading.py` reads the earlier ones."""

from argyll.model.errors import NewerFormat

NEWEST = 3


def check_format(number: int) -> None:
    """Keeps this release from reading, and so from rewriting, what a later one stored."""
    if number > NEWEST:
        raise NewerFormat(f"this was stored in format {number} by a newer release of Argyll")
