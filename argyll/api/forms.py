"""The fields of a form that a provider has posted, in the charset that it declares."""

from collections.abc import Iterable, Iterator
from urllib.parse import parse_qsl

from werkzeug.sansio import multipart
from werkzeug.sansio.request import Request as Head

from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject
from argyll.model.values.texts import charset_in, codec_for

URL_ENCODED = "application/x-www-form-urlencoded"
TYPES = (URL_ENCODED, "multipart/form-data")

_MOST_FIELDS = 10_000
_MOST_PARTS = 1000
_CHARSET_FIELDS = (b"_charset_", b"charset")  # as browsers declare it, and as PayPal does

_Field = tuple[bytes, bytes, str | None]  # a name, a value, and any charset of its own


def read(head: Head, body: bytes) -> JsonObject:
    """Without its files. Raises Invalid."""
    try:
        boundary = head.mimetype_params.get("boundary", "")
        fields = list(_pairs(body) if head.mimetype == URL_ENCODED else _parts(body, boundary))
        named = (codec_for(value.decode("latin-1")) for name, value, _ in fields if name in _CHARSET_FIELDS)
        charset = charset_in(head.content_type) or next(named, None) or "utf-8"
        return grouped((name.decode(charset), value.decode(own or charset)) for name, value, own in fields)
    except UnicodeDecodeError as error:
        raise Invalid(
            f"the form is not in {error.encoding}: its Content-Type must name its charset"
        ) from None
    except ValueError:
        raise Invalid(f"the body is not valid {head.mimetype}, which its Content-Type names") from None


def grouped(pairs: Iterable[tuple[str, str]]) -> JsonObject:
    """A name that is repeated has a list."""
    lists: dict[str, list[str]] = {}
    for name, value in pairs:
        lists.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in lists.items()}


def _pairs(body: bytes) -> Iterator[_Field]:
    if body.count(b"&") >= _MOST_FIELDS:
        raise Invalid(f"the form has more than {_MOST_FIELDS:,} fields")
    # Latin-1 keeps every byte, until the charset is known.
    for name, value in parse_qsl(body.decode("latin-1"), keep_blank_values=True, encoding="latin-1"):
        yield name.encode("latin-1"), value.encode("latin-1"), None


def _parts(body: bytes, boundary: str) -> Iterator[_Field]:
    """Werkzeug's own FormDataParser knows only UTF-8 and Latin-1, and replaces what is neither."""
    decoder = multipart.MultipartDecoder(boundary.encode("ascii"))
    decoder.receive_data(body)
    decoder.receive_data(None)
    part, data, count = None, b"", 0
    while not isinstance(event := decoder.next_event(), multipart.Epilogue):
        if isinstance(event, multipart.Field | multipart.File):
            part, data, count = event, b"", count + 1
            if count > _MOST_PARTS:
                raise Invalid(f"the form has more than {_MOST_PARTS:,} parts")
        elif isinstance(event, multipart.Data) and isinstance(part, multipart.Field):
            data += event.data
            if not event.more_data:
                yield (part.name or "").encode(), data, charset_in(part.headers.get("Content-Type", ""))
