"""What a `request` script may return, and how that is encoded."""

from collections.abc import Iterator
from urllib.parse import parse_qsl, quote, unquote_plus

from argyll.model.calls.attempts import Body, Shaped
from argyll.model.definitions.headers import check_plain_header
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import ValueType
from argyll.model.errors import Invalid
from argyll.model.values.json import Json, JsonObject, as_text, dumps

BODY_KEYS = ("json", "form", "text")
PLAIN_TEXT = "text/plain; charset=utf-8"

_KEYS = (*BODY_KEYS, "query", "headers")
_EXPECTED = "an object with any of json, form, text, query and headers"

_Pairs = Iterator[tuple[str, str]]


def read_request(result: Json, most_bytes: int) -> Shaped:
    """Raises ScriptError, which never quotes a value. `most_bytes` bounds a form or a query."""
    if not isinstance(result, dict):
        raise ScriptError(f"the script must return {_EXPECTED}, not {ValueType.of(result)}")
    if unknown := [key for key in result if key not in _KEYS]:
        raise ScriptError(f"the script must return {_EXPECTED}, and gave the key {unknown[0][:100]!r}")
    query = read_query(result, most_bytes)
    return Shaped(query, _headers(_object(result, "headers")), read_body(result, most_bytes))


def read_query(result: JsonObject, most_bytes: int) -> str:
    return _encode("query", _query_pairs(_named(result, "query")), most_bytes)


def with_query(target: str, query: str) -> str:
    """Its parameters replace those of the same name, so a cursor does not pile up from page to page."""
    if not query:
        return target
    path, _, before = target.partition("?")
    names = {name for name, _ in parse_qsl(query, keep_blank_values=True)}
    kept = [pair for pair in before.split("&") if pair and unquote_plus(pair.partition("=")[0]) not in names]
    return f"{path}?{'&'.join([*kept, query])}"


def _object(result: JsonObject, key: str) -> JsonObject:
    if not ValueType.OBJECT.allows(value := result.get(key)):
        raise ScriptError(f"{key} must be an object, not {ValueType.of(value)}")
    return value or {}


def _named(result: JsonObject, key: str) -> list[tuple[str, Json]]:
    """The members of an object, or a list of pairs, in which a name may come again."""
    if not isinstance(pairs := result.get(key), list):
        return list(_object(result, key).items())
    if not all(isinstance(each, list) and len(each) == 2 and isinstance(each[0], str) for each in pairs):
        raise ScriptError(f"{key} must be an object, or a list of pairs such as [name, value]")
    return [(name, value) for name, value in pairs]


def read_body(result: JsonObject, most_bytes: int) -> Body | None:
    given = [key for key in BODY_KEYS if result.get(key) is not None]
    if len(given) > 1:
        raise ScriptError(f"a request has one body: give {given[0]} or {given[1]}, not both")
    if given == ["form"]:
        pairs = (pair for name, value in _named(result, "form") for pair in _spelled_out(name, value))
        return Body("application/x-www-form-urlencoded", _encode("form", pairs, most_bytes))
    if given == ["text"]:
        if not isinstance(text := result["text"], str):
            raise ScriptError(f"text must be a string, not {ValueType.of(text)}")
        return Body(PLAIN_TEXT, text)
    return Body("application/json", dumps(result["json"])) if "json" in result else None


def _query_pairs(query: list[tuple[str, Json]]) -> _Pairs:
    for name, value in query:
        is_plain_list = isinstance(value, list) and not any(isinstance(each, dict | list) for each in value)
        for each in value if is_plain_list else [value]:
            yield from _spelled_out(name, each)


def _spelled_out(name: str, value: Json) -> _Pairs:
    """Nested values are spelled a[b][0], and null is left out."""
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _spelled_out(f"{name}[{key}]", inner)
    elif value is not None:
        yield name, as_text(value)


def _encode(what: str, pairs: _Pairs, most_bytes: int) -> str:
    """Counts as it goes, because a long name is repeated for every value below it."""
    encoded, size = [], 0
    for pair in pairs:
        encoded.append("=".join(quote(part, safe="", errors="surrogatepass") for part in pair))
        if (size := size + len(encoded[-1]) + 1) > most_bytes:
            raise ScriptError(f"the {what} is larger than the limit of {most_bytes} bytes")
    return "&".join(encoded)


def _headers(given: JsonObject) -> dict[str, str]:
    headers = {name: as_text(value) for name, value in given.items() if value is not None}
    seen = set()
    for name, value in headers.items():
        try:
            check_plain_header(name, value)
        except Invalid as error:
            raise ScriptError(str(error)) from None
        if name.lower() == "host":
            raise ScriptError(f"the header {name} cannot be set: only the endpoint says where a call goes")
        if isinstance(given[name], dict | list):
            raise ScriptError(f"the header {name} must be a string, not {ValueType.of(given[name])}")
        if name.lower() in seen:
            raise ScriptError(f"the header {name} is given twice")
        seen.add(name.lower())
    return headers
