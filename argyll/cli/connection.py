"""What every command that asks the engine shares."""

import logging
from collections.abc import Callable
from functools import wraps
from http import HTTPStatus
from typing import Any

import click

from argyll.cli.errors import Failure

_SILENT = logging.NullHandler()  # the command prints warnings itself, so the SDK's log must not repeat them

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command a Client as its first argument, and turns the client's errors into one line."""

    @click.option("--url", metavar="URL", help="The engine.  [default: ARGYLL_URL, or http://localhost:8080]")
    @wraps(command)
    def connected(url: str | None, **options: Any) -> None:
        from argyll.sdk import ArgyllError, Client

        logging.getLogger("argyll.sdk").addHandler(_SILENT)
        try:
            with Client(url) as client:
                command(client, **options)
        except ArgyllError as error:
            raise Failure(f"{error}{_advice(error)}") from None

    return connected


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
