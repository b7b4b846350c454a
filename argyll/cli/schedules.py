"""Commands that list the schedules, and that run their past ticks."""

from __future__ import annotations

from datetime import datetime
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import Moment, with_client

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import Client


@click.command()
@with_client
def schedules(client: Client, as_json: bool) -> None:
    """List the schedules, with the ticks that they have missed."""
    from argyll.cli.views import screen

    found = client.schedules.list()
    if as_json:
        screen.print_json(found)
    else:
        screen.print_table(
            ["ID", "CRON", "NEXT", "MISSED", "ERROR"], [_row(each) for each in found], "No schedules."
        )


def _row(schedule: JsonObject) -> list[str]:
    missed, behind = schedule.get("missed"), schedule.get("behind_since")
    return [
        schedule["id"],
        f"{schedule['cron']} {schedule['timezone']}",
        f"behind since {behind}" if behind else schedule.get("next_run", "paused"),
        f"{missed['count']:,} from {missed['since']} until {missed['until']}" if missed else "",
        schedule.get("last_error", ""),
    ]


@click.command()
@click.argument("schedule")
@click.option("--since", type=Moment(), required=True, help="Ticks then or later: 3d, or '2030-01-31 09:00'.")
@click.option("--until", type=Moment(), required=True, help="Ticks before then.")
@click.option("--dry-run", is_flag=True, help="Print the ids, but start nothing.")
@with_client
def backfill(
    client: Client, schedule: str, since: datetime, until: datetime, dry_run: bool, as_json: bool
) -> None:
    """Run a schedule's past ticks that have not run, and print the id of each tick's Flow."""
    from argyll.cli.views import screen

    flow_ids = client.schedules.backfill(schedule, since, until, dry_run=dry_run)
    if as_json:
        screen.print_json({"flow_ids": flow_ids})
    else:
        click.echo("\n".join(flow_ids) or f"{schedule} has no tick in that time.", err=not flow_ids)
