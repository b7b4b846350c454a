"""Commands that plan, start and stop Flows."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import inputs_option, values
from argyll.cli.connection import json_option, with_client
from argyll.cli.errors import Exit, Failure

if TYPE_CHECKING:
    from argyll.sdk import Client, Flow

_id_option = click.option("--id", help="The new Flow's id, which makes this command safe to repeat.")
_wait_option = click.option("--no-wait", is_flag=True, help="Print the Flow's id, and leave it to run.")


def _request_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--space", metavar="ID", help="Plan within this Space."),
        click.option(
            "--else", "fallbacks", multiple=True, metavar="GOAL,...", help="Goals for when those before fail."
        ),
        click.option("--init", multiple=True, metavar="NAME=LIST", help="Several values for one name."),
        inputs_option,
        click.argument("words", nargs=-1, required=True, metavar="GOAL... [NAME=VALUE]..."),
    ):
        command = option(command)
    return command


@click.command()
@_request_options
@json_option
@with_client
def plan(client: Client, as_json: bool, **request: Any) -> None:
    """Show the Steps that would run, and the inputs still missing."""
    from argyll.cli.views import plan, screen

    found = client.plan(**_request(client, **request))
    if as_json:
        screen.print_json(found.to_json())
    else:
        plan.print_plan(found)


@click.command()
@_request_options
@_id_option
@click.option("--tag", "tags", multiple=True, help="A tag to find the Flow by. Repeat it for several.")
@_wait_option
@json_option
@with_client
def run(
    client: Client, id: str | None, tags: tuple[str, ...], no_wait: bool, as_json: bool, **request: Any
) -> None:
    """Start a Flow, and follow it to its end.

    \b
        argyll run ship-order sku=teapot amount=40

    It exits with 0 if the Flow completed, 3 if it failed, and 4 if some work could not be undone.
    """
    _attend(client, client.start(**_request(client, **request), id=id, tags=tags), no_wait, as_json)


@click.command()
@click.argument("flow_id")
@_id_option
@_wait_option
@json_option
@with_client
def retry(client: Client, flow_id: str, id: str | None, no_wait: bool, as_json: bool) -> None:
    """Start a new Flow from where one failed, and follow it.

    It exits as `run` does.
    """
    client.status(flow_id)  # a retry is patient, and a wrong address should be told at once
    _attend(client, client.retry(flow_id, id=id), no_wait, as_json)


@click.command()
@click.argument("flow_id")
@click.option("--reason", help="Why, for the Flow's error.")
@json_option
@with_client
def cancel(client: Client, flow_id: str, reason: str | None, as_json: bool) -> None:
    """Fail a Flow, and have it rolled back."""
    from argyll.cli.views import screen

    client.status(flow_id)  # a cancel is patient, and a wrong address should be told at once
    client.cancel(flow_id, reason)
    if as_json:
        screen.print_json({"flow_id": flow_id})
    else:
        screen.say(f"Cancelled. Watch the rollback with: argyll events --follow {flow_id}")


def _request(
    client: Client,
    words: Sequence[str],
    inputs_file: str | None,
    init: Sequence[str],
    fallbacks: Sequence[str],
    space: str | None,
) -> dict[str, Any]:
    first = [word for word in words if "=" not in word]  # no id has an equals sign
    if not first:
        raise click.UsageError("Name a goal: the id of a Step to reach.")
    goals: dict[str, Any] | None = None
    for steps in reversed([first, *(each.replace(",", " ").split() for each in fallbacks)]):
        goals = {"steps": steps, "else": goals}
    texts = _declared_as_text(client)
    inputs = values((word for word in words if "=" in word), inputs_file, texts)
    return {"goals": goals, "inputs": inputs, "init": values(init, texts=texts), "space_id": space}


def _declared_as_text(client: Client) -> set[str]:
    """The inputs that some Step takes as a string, and none as a number or a boolean."""
    types: dict[str, set[str]] = {}
    for step in client.steps.list():
        for name, attribute in step["attributes"].items():
            if attribute["role"] in ("required", "optional"):
                types.setdefault(name, set()).add(attribute.get("type", "any"))
    return {name for name, each in types.items() if each & {"string", "number", "boolean"} == {"string"}}


def _attend(client: Client, flow_id: str, no_wait: bool, as_json: bool) -> None:
    from argyll.cli.views import screen, story
    from argyll.sdk import Unreachable

    if no_wait:
        click.echo(json.dumps({"flow_id": flow_id}) if as_json else flow_id)
        return
    try:
        if not as_json:
            screen.say("Flow ", (flow_id, "bold"))
            with screen.spinner("Ctrl-C stops watching, and the Flow goes on"):
                story.tell(client.follow(flow_id))
        flow = client.wait(flow_id)
    except KeyboardInterrupt:
        click.echo(f"\nThe Flow goes on. To stop it: argyll cancel {flow_id}", err=True)
        sys.exit(Exit.INTERRUPTED)
    except Unreachable as error:
        raise Failure(f"{error}. The Flow has started: look later with `argyll show {flow_id}`") from None
    if as_json:
        screen.print_json(flow.to_json())
    else:
        story.print_outcome(flow)
    sys.exit(_exit_status(flow))


def _exit_status(flow: Flow) -> Exit:
    from argyll.cli.views.flow import not_undone

    if not_undone(flow):
        return Exit.NOT_UNDONE
    return Exit.COMPLETED if flow.status == "completed" else Exit.FAILED
