"""What the commands share: the client, and named values such as `sku=A amount=40 items=[1,2]`."""

from __future__ import annotations

import logging
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import wraps
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.errors import Failure
from argyll.files import BadFile
from argyll.model.values.times import read as read_time

if TYPE_CHECKING:
    from argyll.sdk import Client

_SILENT = logging.NullHandler()  # the command prints warnings itself, so the SDK's log must not repeat them


_NUMBER_OR_FLAG = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false")
_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AMOUNT = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([smhdw]) ?")

file_type = click.Path(exists=True, dir_okay=False, allow_dash=True)
url_option = click.option(
    "--url", metavar="URL", help="The engine.  [default: ARGYLL_URL, or http://localhost:8080]"
)
inputs_option = click.option(
    "--inputs", "inputs_file", type=file_type, help="Values in YAML or JSON. NAME=VALUE wins over them."
)


class Moment(click.ParamType[datetime]):
    name = "time"

    def __init__(self, is_ahead: bool = False) -> None:
        self._sign, self._span = (1, "in how long") if is_ahead else (-1, "how long ago")

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        text = value.strip()
        try:
            if (length := _length(text)) is not None:
                return datetime.now(UTC) + self._sign * length
            return (read_time(text)[0] if "[" in text else datetime.fromisoformat(text.upper())).astimezone(
                UTC
            )
        except (ValueError, OverflowError):
            self.fail(
                f"{value!r} is no time. Say {self._span}, as in 90m or 3d, or when, as in '2030-01-31 09:00'",
                param,
                ctx,
            )


class Length(click.ParamType[timedelta]):
    name = "duration"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        try:
            length = _length(value.strip())
        except OverflowError:
            length = None
        return length or self.fail(
            f"{value!r} is no duration. Give one with its unit, as in 30s or 3d", param, ctx
        )


def _length(text: str) -> timedelta | None:
    if not text or _AMOUNT.sub("", text):
        return None
    return sum((timedelta(**{_UNITS[unit]: float(n)}) for n, unit in _AMOUNT.findall(text)), timedelta())


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command a Client first, and `as_json`."""

    @click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")
    @url_option
    @wraps(command)
    def connected(url: str | None, **options: Any) -> None:
        logging.getLogger("argyll.sdk").addHandler(_SILENT)
        with client_at(url) as client:
            command(client, **options)

    return connected


@contextmanager
def client_at(url: str | None) -> Iterator[Client]:
    """It turns the client's errors into one line."""
    from argyll.sdk import ArgyllError, Client

    try:
        with Client(url) as client:
            yield client
    except ArgyllError as error:
        raise Failure(f"{error}{_advice(error)}") from None


def _advice(error: Exception) -> str:
    from argyll.sdk import EngineError, Unreachable

    match error:
        case Unreachable(flow_id=str(flow_id)):
            return f". It may have started: it is safe to repeat this with --id {flow_id}"
        case Unreachable(signal_id=str(signal_id)):
            return f". It may have been accepted: it is safe to repeat this with --id {signal_id}"
        case Unreachable():
            return ". Check ARGYLL_URL, or start an engine with `argyll dev`"
        case EngineError(status=HTTPStatus.UNAUTHORIZED):
            return ". Check ARGYLL_TOKEN"
    return ""


def declared_types(client: Client) -> dict[str, set[str]]:
    """For each input, the types that the catalog's Steps take it as."""
    types: dict[str, set[str]] = {}
    for step in client.steps.list():
        for name, attribute in step["attributes"].items():
            if (role := attribute["role"]) in ("required", "optional"):
                found = types.setdefault(name, set())
                found.add(attribute.get("type", "any"))
                options = attribute.get(role, {})
                if options.get("for_each") or options.get("mapping", {}).get("script"):
                    found.add("any")  # the Step gets a part of the value, so the whole may be a list
    return types


def values(
    words: Iterable[str],
    file: str | None = None,
    types: Mapping[str, set[str]] | None = None,
    are_lists: bool = False,
) -> dict[str, Any]:
    """A value is JSON if it looks like JSON, unless `types` says that its name is taken as a string."""
    from argyll.files.reading import named_values

    given: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (name and equals):
            raise Failure(f"expected NAME=VALUE, and got {word!r}")
        if name in given:
            raise Failure(f"{name} is given twice; a list is written {name}='[1, 2]'")
        is_list = are_lists and text.startswith("[")
        given[name] = _json(name, text) if is_list else _value(name, text, (types or {}).get(name, set()))
    return (named_values(file) if file else {}) | given


def _value(name: str, text: str, types: set[str]) -> Any:
    if _NUMBER_OR_FLAG.fullmatch(text):
        is_text = types & {"string", "decimal"} and not types & {"number", "boolean"}
        return text if is_text else _json(name, text)
    if text != "null" and not text.startswith(("[", "{", '"')):
        return text
    if types == {"string"} and text.startswith(("[", "{")):
        return text
    try:
        return _json(name, text)
    except Failure:
        if "string" in types:
            return text
        raise


def _json(name: str, text: str) -> Any:
    from argyll.files.reading import read_json

    try:
        first, *others = read_json(name, text)
    except BadFile as mistake:
        raise Failure(f"{mistake} (to give it as text, put it in double quotes)") from None
    except RecursionError:
        raise Failure(f"{name}: its values are nested too deeply") from None
    if others:
        raise Failure(f"{others[0].place}: not valid JSON: more follows the value")
    return first.json()
