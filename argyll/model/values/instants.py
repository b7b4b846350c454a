"""Instants are Unix milliseconds inside the engine, and RFC 3339 text for users."""

from datetime import UTC, datetime, timedelta

from argyll.model.errors import Invalid

_EPOCH = datetime.fromtimestamp(0, UTC)


def rfc3339(unix_ms: int) -> str:
    moment = _EPOCH + timedelta(milliseconds=unix_ms)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")


def parse_rfc3339(text: object) -> int:
    """Rounds up to the millisecond. The error completes a sentence that begins with the field's name."""
    try:
        moment = datetime.fromisoformat(text.upper()) if isinstance(text, str) else None
    except ValueError:
        moment = None
    if moment is None or moment.tzinfo is None:
        raise Invalid("must be an RFC 3339 time with its offset, such as 2027-01-31T09:00:00Z")
    return -((_EPOCH - moment) // timedelta(milliseconds=1))
