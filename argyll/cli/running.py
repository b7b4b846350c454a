"""Commands that plan and start Flows."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import declared_types, inputs_option, values
from argyll.cli.connection import json_option, with_client
from argyll.cli.errors import Exit, Failure

if TYPE_CHECKING:
    from argyll.sdk import Client, Flow

id_option = click.option("--id", help="The new Flow's id, which makes this command safe to repeat.")
wait_option = click.option("--no-wait", is_flag=True, help="Print the Flow's id, and leave it to run.")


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
    from argyll.cli.views import catalog, screen

    found = client.plan(**_request(client, **request))
    if as_json:
        screen.print_json(found.to_json())
    else:
        catalog.print_plan(found)


@click.command()
@_request_options
@id_option
@click.option("--tag", "tags", multiple=True, help="A tag to find the Flow by. Repeat it for several.")
@click.option("--priority", type=click.Choice(["high", "normal", "low"]), help="Its place in queues.")
@click.option(
    "--exclusive", multiple=True, metavar="KEY", help="Take turns with Flows that have this key. Repeatable."
)
@click.option(
    "--on-conflict", type=click.Choice(["queue", "reject"]), help="What to do if such a key is taken."
)
@wait_option
@json_option
@with_client
def run(client: Client, no_wait: bool, as_json: bool, **request: Any) -> None:
    """Start a Flow, and follow it to its end.

    \b
        argyll run ship-order sku=teapot amount=40

    It exits with 0 if the Flow completed, 3 if it failed, and 4 if some work needs attention.
    """
    options = {name: request.pop(name) for name in ("id", "tags", "priority", "exclusive", "on_conflict")}
    attend(client, client.start(**_request(client, **request), **options), no_wait, as_json)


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
    types = declared_types(client)
    inputs = values((word for word in words if "=" in word), inputs_file, types)
    lists = values(init, types=types, are_lists=True)
    return {"goals": goals, "inputs": inputs, "init": lists, "space_id": space}


def attend(client: Client, flow_id: str, no_wait: bool, as_json: bool) -> None:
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

    if flow.attention or not_undone(flow):
        return Exit.NEEDS_ATTENTION
    return Exit.COMPLETED if flow.status == "completed" else Exit.FAILED
