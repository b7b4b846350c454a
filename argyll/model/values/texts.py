"""Reading a body from outside as the text that its sender meant, with no character replaced."""

import codecs
import json
from base64 import b64encode
from contextlib import suppress
from email.message import Message
from functools import lru_cache

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)
# Python has these among its codecs. They would rewrite escapes, or take quadratic time.
_NOT_CHARSETS = ("idna", "punycode", "unicode-escape", "raw-unicode-escape")
_BINARY_TYPES = ("image/", "audio/", "video/", "font/", "application/pdf", "application/zip")
_LONGEST_TYPE = 1000


@lru_cache(maxsize=64)
def charset_in(content_type: str) -> str | None:
    """The codec for the charset that a Content-Type declares, if there is one."""
    described = Message()
    described["Content-Type"] = content_type[:_LONGEST_TYPE]
    return codec_for(described.get_content_charset(""))


def codec_for(charset: str) -> str | None:
    with suppress(LookupError, ValueError):
        if (name := codecs.lookup(charset[:50]).name) not in _NOT_CHARSETS and "a".encode(name):
            return name
    return None


def decode(body: bytes, charset: str | None, errors: str = "strict") -> str:
    """By its byte order mark, or else its charset, or else as UTF-8. Raises UnicodeDecodeError."""
    if body.startswith(_MARKS) or charset in ("utf-16", "utf-32"):  # which leave the byte order open
        charset = json.detect_encoding(body)
    return body.decode("utf-8" if charset in (None, "ascii") else str(charset), errors)


def json_source(body: bytes, content_type: str) -> bytes | str:
    """What to give `parse`. With no charset, that tells UTF-8 from UTF-16 by itself."""
    if (charset := charset_in(content_type)) not in (None, "utf-8"):
        with suppress(UnicodeDecodeError):
            return decode(body, charset)
    return body


def is_blank(source: bytes | str) -> bool:
    return not (source.removeprefix(codecs.BOM_UTF8) if isinstance(source, bytes) else source).strip()


def text_or_base64(body: bytes, content_type: str) -> tuple[str, bool]:
    """What a script sees of a body, and whether that is base64."""
    media_type = content_type.partition(";")[0].strip().lower()
    if not media_type.startswith(_BINARY_TYPES) or media_type.endswith("+xml"):
        with suppress(UnicodeDecodeError):
            if "\0" not in (text := decode(body, charset_in(content_type))) or media_type.startswith("text/"):
                return text, False
    return b64encode(body).decode(), bool(body)
