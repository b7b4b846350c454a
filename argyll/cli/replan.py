"""The command that moves Flows under way to today's catalog."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import declared_types, inputs_option, values, with_client

if TYPE_CHECKING:
    from argyll.sdk import Client


@click.command()
@click.argument("words", nargs=-1, metavar="FLOW_ID [NAME=VALUE]...")
@inputs_option
@click.option(
    "--force", multiple=True, metavar="STEP", help="Change it although its work is under way, or stands."
)
@click.option("--dry-run", is_flag=True, help="Show what would change, and change nothing.")
@with_client
def replan(
    client: Client,
    words: tuple[str, ...],
    inputs_file: str | None,
    force: tuple[str, ...],
    dry_run: bool,
    as_json: bool,
) -> None:
    """Move a Flow that is under way to today's catalog.

    \b
        argyll replan order-17 --dry-run
        argyll replan order-17 carrier=post

    Values only add to the Flow's. No work is done again.
    """
    from argyll.cli.views import screen

    named, ids = [word for word in words if "=" in word], [word for word in words if "=" not in word]
    if len(ids) != 1:
        raise click.UsageError("Give one Flow's id, and values as NAME=VALUE.")
    inputs = values(named, inputs_file, declared_types(client) if named else {})
    client.status(ids[0])  # a replan is patient, and a wrong address should be told at once
    answer = client.replan(ids[0], inputs, force=force, dry_run=dry_run)
    if as_json:
        screen.print_json(answer.to_json())
        return
    for change, step_ids in answer.to_json().items():
        for step_id in step_ids:
            screen.say(screen.status(change, 9), step_id)
    if dry_run:
        screen.say("This was a dry run: nothing has changed.")
    else:
        screen.say("Replanned." if answer.changed or answer.added or answer.removed else "No Step changes.")
