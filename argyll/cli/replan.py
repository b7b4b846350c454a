"""The command that moves Flows under way to today's catalog."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import declared_types, inputs_option, values, with_client
from argyll.cli.bulk import Bulk, with_bulk

if TYPE_CHECKING:
    from argyll.sdk import Client


@click.command()
@click.argument("words", nargs=-1, metavar="[FLOW_ID] [NAME=VALUE]...")
@inputs_option
@click.option(
    "--force", multiple=True, metavar="STEP", help="Change it although its work is under way, or stands."
)
@with_bulk
@with_client
def replan(
    client: Client,
    words: tuple[str, ...],
    inputs_file: str | None,
    force: tuple[str, ...],
    bulk: Bulk,
    as_json: bool,
) -> None:
    """Move a Flow that is under way, or many, to today's catalog.

    \b
        argyll replan order-17 --dry-run
        argyll replan order-17 carrier=post
        argyll replan --outdated-step ship --dry-run

    Values only add to the Flow's. No work is done again.
    """
    from argyll.cli.views import screen

    named, ids = [word for word in words if "=" in word], [word for word in words if "=" not in word]
    if len(ids) > 1:
        raise click.UsageError("Give one Flow's id, and values as NAME=VALUE.")
    is_bulk = replace(bulk, dry_run=False).is_meant(ids[0] if ids else None)
    inputs = values(named, inputs_file, declared_types(client) if named else {})
    if is_bulk:
        options = {"inputs": inputs or None, "force": force or None}
        bulk.perform(client, "replan", options, "Replan {flows}?", "Replanned", as_json)
        return
    client.status(ids[0])  # a replan is patient, and a wrong address should be told at once
    answer = client.replan(ids[0], inputs, force=force, dry_run=bulk.dry_run)
    if as_json:
        screen.print_json(answer.to_json())
        return
    for change, step_ids in answer.to_json().items():
        for step_id in step_ids:
            screen.say(screen.status(change, 9), step_id)
    if bulk.dry_run:
        screen.say("This was a dry run: nothing has changed.")
    else:
        screen.say("Replanned." if answer.changed or answer.added or answer.removed else "No Step changes.")
