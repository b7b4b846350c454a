"""Commands that read Flows."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.connection import json_option, with_client
from argyll.cli.filters import with_filters

if TYPE_CHECKING:
    from argyll.sdk import Client


@click.command()
@with_filters
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.  [default: 20]"
)
@json_option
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
@json_option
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
@json_option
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
