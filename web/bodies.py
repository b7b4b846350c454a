"""Reading a request's body within its limit, and writing JSON exactly."""

import zlib
from codecs import BOM_UTF8
from contextlib import suppress

from flask import Response, request
from gunicorn.http.errors import ParseException

from argyll.model.errors import Invalid, Refusal, TooLarge
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import Json, dumps, parse

_DISCARD_BYTES = 128 * MIB
_DISCARD_SILENCE = 1  # seconds
_GZIP_OR_ZLIB = zlib.MAX_WBITS | 32


class TooSlow(Refusal):
    status = 408


class LengthRequired(Refusal):
    status = 411


def read_bytes(limit: int) -> bytes:
    return decoded(read_as_sent(limit), limit)


def read_as_sent(limit: int) -> bytes:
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


def decoded(body: bytes, limit: int) -> bytes:
    """Undoes the request's Content-Encoding."""
    encoding = request.environ.get("HTTP_CONTENT_ENCODING", "").lower()
    if encoding in ("gzip", "deflate"):
        body = _inflate(body, limit, encoding)
    if len(body) > limit:
        raise TooLarge(limit)
    return body


def parse_body(body: bytes, limits: Limits, optional: bool) -> Json:
    """Whatever its Content-Type. An optional body that is empty counts as {}."""
    if not body.removeprefix(BOM_UTF8).strip():
        if optional:
            return {}
        raise Invalid("the body is empty; it must be a JSON object")
    try:
        return parse(body, limits.json_depth)
    except Invalid as error:
        raise Invalid(f"the body is {error}") from None


def discard_unread() -> None:
    """Most clients read no answer until they have sent all, and closing on them would lose it."""
    environ = request.environ
    if not (connection := environ.get("gunicorn.socket")):  # another server's reads can't be bounded
        return
    connection.settimeout(_DISCARD_SILENCE)
    with suppress(OSError, ParseException):
        for _ in range(_DISCARD_BYTES // MIB):
            if not environ["wsgi.input"].read(MIB):
                break


def json_response(json: Json, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    return Response(dumps(json) + "\n", status, headers, content_type="application/json")


def _inflate(body: bytes, limit: int, encoding: str) -> bytes:
    inflater = zlib.decompressobj(_GZIP_OR_ZLIB)
    with suppress(zlib.error):
        inflated = inflater.decompress(body, limit + 1)
        if len(inflated) > limit or (inflater.eof and not inflater.unused_data):
            return inflated
    raise Invalid(f"the body is not valid {encoding}, which its Content-Encoding names")
