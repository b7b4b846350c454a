"""Instants are Unix milliseconds inside the engine, and RFC 3339 text for users."""

from datetime import timedelta

from argyll.model.errors import Invalid
from argyll.model.values.times import EPOCH, MILLISECOND, read

LATEST = 253_402_214_400_000  # the last day of the year 9999, after which no instant can be written


def rfc3339(unix_ms: int) -> str:
    moment = EPOCH + timedelta(milliseconds=unix_ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_rfc3339(text: object) -> int:
    """Rounds up to the millisecond. The error completes a sentence that begins with the field's name."""
    try:
        moment, _ = read(text)
    except ValueError as error:
        raise Invalid(str(error)) from None
    return -((EPOCH - moment) // MILLISECOND)
