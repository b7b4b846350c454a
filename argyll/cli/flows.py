"""Commands that plan, start and read Flows."""

from __future__ import annotations

import json
import sys
from collections.abc import Callable, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import Length, declared_types, inputs_option, values, with_client
from argyll.cli.bulk import with_filters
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
@click.option("--tenant", help="Whose work it is. Tenants take turns in queues.")
@click.option("--warn-after", type=Length(), help="Mark it overdue after this long, such as 90m.")
@click.option("--timeout", "timeout_after", type=Length(), help="Cancel it after this long, such as 3d.")
@click.option(
    "--exclusive", multiple=True, metavar="KEY", help="Take turns with Flows that have this key. Repeatable."
)
@click.option(
    "--on-conflict", type=click.Choice(["queue", "reject"]), help="What to do if such a key is taken."
)
@wait_option
@with_client
def run(client: Client, no_wait: bool, as_json: bool, **request: Any) -> None:
    """Start a Flow, and follow it to its end.

    \b
        argyll run ship-order sku=teapot amount=40

    It exits with 0 if the Flow completed, 3 if it failed, and 4 if some work needs attention.
    """
    names = ("id", "tags", "priority", "tenant", "warn_after", "timeout_after", "exclusive", "on_conflict")
    options = {name: request.pop(name) for name in names}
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


@click.command()
@with_filters
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.  [default: 20]"
)
@with_client
def flows(client: Client, filters: dict[str, Any], limit: int, as_json: bool) -> None:
    """List Flows, newest first."""
    from argyll.cli.views import flow, screen

    found = client.flows(**filters)
    listed = list(islice(found, limit))
    if as_json:
        screen.print_json([each.to_json() for each in listed])
    else:
        flow.print_flows(listed, has_more=next(found, None) is not None, is_filtered=bool(filters))


@click.command()
@click.argument("flow_id")
@click.option("--reveal", is_flag=True, help="Show sensitive values too. It needs an admin, and is recorded.")
@with_client
def show(client: Client, flow_id: str, reveal: bool, as_json: bool) -> None:
    """Show what a Flow needs, and what each Step gave or waits for."""
    from argyll.cli.views import flow, screen, waits

    state = client.state(flow_id, reveal=reveal)
    if as_json:
        screen.print_json(state.to_json())
    else:
        flow.print_flow(state)
        waits.print_commands_of_children(state, client.state)


@click.command()
@click.argument("flow_id")
@click.option("--follow", "-f", is_flag=True, help="Go on until the Flow has deactivated.")
@with_client
def events(client: Client, flow_id: str, follow: bool, as_json: bool) -> None:
    """List a Flow's events, one a line."""
    from argyll.cli.views import screen, story

    client.status(flow_id)  # following is patient, and a wrong address should be told at once
    for event in client.follow(flow_id) if follow else client.events(flow_id):
        if as_json:
            screen.print_json(event.to_json(), indent=None)
        else:
            story.print_event(event)
