"""Reading a request's body from its connection, within its limit."""

from contextlib import suppress

from flask import Request
from gunicorn.http.errors import ParseException

from argyll.model.errors import Invalid, Refusal, TooLarge
from argyll.model.limits import MIB

_DISCARD_BYTES = 128 * MIB
_DISCARD_SILENCE = 1  # seconds


class TooSlow(Refusal):
    status = 408


class LengthRequired(Refusal):
    status = 411


def read_as_sent(request: Request, limit: int) -> bytes:
    environ = request.environ
    declared = request.content_length or 0  # a chunked body declares nothing
    ends_by_itself = environ.get("wsgi.input_terminated")
    if "HTTP_TRANSFER_ENCODING" in environ and not declared and not ends_by_itself:
        raise LengthRequired("this server reads no chunked body: send a Content-Length")
    if declared > limit:
        raise TooLarge(limit)
    try:
        body: bytes = environ["wsgi.input"].read(limit + 1 if ends_by_itself else declared)
    except TimeoutError:
        raise TooSlow("the body came too slowly; send it again") from None
    except (OSError, ParseException):
        raise Invalid("the body was cut short, or its chunks are malformed") from None
    if len(body) < declared:  # or a callback that lost its body would count as an empty success
        raise Invalid("the body was cut short")
    if len(body) > limit:
        raise TooLarge(limit)
    return body


def discard_unread(request: Request) -> None:
    """Most clients read no answer until they have sent all, and closing on them would lose it."""
    environ = request.environ
    if not (connection := environ.get("gunicorn.socket")):  # another server's reads can't be bounded
        return
    connection.settimeout(_DISCARD_SILENCE)
    with suppress(OSError, ParseException):
        for _ in range(_DISCARD_BYTES // MIB):
            if not environ["wsgi.input"].read(MIB):
                break
