"""Named values on a command line: `sku=A amount=40 items=[1,2]`."""

import re
from collections.abc import Collection, Iterable
from typing import Any

import click

from argyll.cli.errors import Failure

_NUMBER_OR_FLAG = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?|true|false")

file_type = click.Path(exists=True, dir_okay=False, allow_dash=True)
inputs_option = click.option(
    "--inputs", "inputs_file", type=file_type, help="Values in YAML or JSON. NAME=VALUE wins over them."
)


def values(words: Iterable[str], file: str | None = None, texts: Collection[str] = ()) -> dict[str, Any]:
    """A value is JSON if it looks like JSON, except that a name in `texts` takes 1001 as "1001"."""
    from argyll.cli.files.reading import named_values

    given: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not (name and equals):
            raise Failure(f"expected NAME=VALUE, and got {word!r}")
        if name in given:
            raise Failure(f"{name} is given twice; a list is written {name}='[1, 2]'")
        is_typed = name not in texts and _NUMBER_OR_FLAG.fullmatch(text)
        is_json = is_typed or text == "null" or text.startswith(("[", "{", '"'))
        given[name] = _json(name, text) if is_json else text
    return (named_values(file) if file else {}) | given


def _json(name: str, text: str) -> Any:
    from argyll.cli.files.json_text import read_json

    try:
        first, *others = read_json(name, text)
    except Failure as mistake:
        raise Failure(f"{mistake.message} (to give it as text, put it in double quotes)") from None
    except RecursionError:
        raise Failure(f"{name}: its values are nested too deeply") from None
    if others:
        raise Failure(f"{others[0].place}: not valid JSON: more follows the value")
    return first.json()
