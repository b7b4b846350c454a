"""`argyll eval`: a script, run as the engine would run it, with no server."""

from __future__ import annotations

from contextlib import closing
from pathlib import PurePath
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import file_type, inputs_option, values
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.model.values.json import Json, JsonObject

_USES = (
    "step",
    "predicate",
    "require",
    "match",
    "input-mapping",
    "output-mapping",
    "fold",
    "request",
    "response",
    "trigger",
)
_EMPTY_ANSWER: JsonObject = {
    "status": 200,
    "headers": {},
    "body": None,
    "inputs": {},
    "state": None,
    "links": {},
    "binary": False,
}


@click.command("eval")
@click.argument("words", nargs=-1, metavar="SCRIPT [NAME=VALUE]...")
@click.option("--file", "-f", type=file_type, help="Read the script from here, and leave out SCRIPT.")
@click.option("--language", "-l", help="argyll, ale, lua or jpath.  [default: the file's suffix, or argyll]")
@click.option("--use", type=click.Choice(_USES), default="step", show_default=True, help="What it is for.")
@inputs_option
@click.option("--json", "as_json", is_flag=True, help="Print the result as one line of ASCII, for programs.")
def evaluate(
    words: tuple[str, ...],
    file: str | None,
    language: str | None,
    use: str,
    inputs_file: str | None,
    as_json: bool,
) -> None:
    """Try a script, with no server.

    \b
        argyll eval 'price * count' price=0.1 count=3
    """
    from argyll.cli.views import screen
    from argyll.files.reading import text_of
    from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
    from argyll.model.errors import Invalid, Unavailable
    from argyll.model.limits import Limits
    from argyll.model.values.json import MISSING
    from argyll.scripts import LANGUAGES, Scripts

    if not (file or words):
        raise click.UsageError("Give a script, or a --file that holds one.")
    text, *named = (text_of(file), *words) if file else words
    suffix = PurePath(file or "").suffix[1:].lower()
    script = Script(language or (suffix if suffix in LANGUAGES else "argyll"), text)
    given = values(named, inputs_file)
    if use == "response":
        given = _as_answer(given)
    try:
        with closing(Scripts(Limits())) as scripts:
            result = scripts.evaluate(Site(script, Use(use.replace("-", "_")), tuple(given)), given)
        _check_result(use, result)
    except (ScriptError, Invalid, Unavailable) as error:
        raise Failure(f"{file}: {error}" if file else str(error)) from None
    if result is MISSING:
        click.echo("No value: the output would be left out.", err=True)
    elif as_json:
        screen.print_json(result, indent=None)
    else:
        screen.say(screen.value(result))


def _as_answer(given: JsonObject) -> JsonObject:
    """What a response script sees. The headers may be typed as the service spells them."""
    if unknown := [name for name in given if name not in _EMPTY_ANSWER]:
        raise click.UsageError(f"A response script sees {', '.join(_EMPTY_ANSWER)}, and not {unknown[0]}.")
    answer = _EMPTY_ANSWER | given
    if not isinstance(headers := answer["headers"], dict):
        raise click.UsageError(
            """Give the headers as an object, such as headers='{"Location": "/jobs/1"}'."""
        )
    return answer | {"headers": {name.lower(): value for name, value in headers.items()}}


def _check_result(use: str, result: Json) -> None:
    """Raises what the engine would, for the uses whose results have a fixed form."""
    from argyll.model.calls.shaping import read_request
    from argyll.model.calls.verdicts import read_verdict
    from argyll.model.limits import Limits

    if use == "request":
        read_request(result, Limits().body_bytes)
    elif use == "response":
        read_verdict(result, Limits().body_bytes)
    elif use == "trigger" and result is not None:
        from argyll.schemas.fields import LimitsInForce
        from argyll.schemas.triggers import read_effects

        with LimitsInForce(Limits()):
            read_effects(result, "the script's result")
