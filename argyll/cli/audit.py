"""The command that reads the audit log."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import Moment, with_client

if TYPE_CHECKING:
    from argyll.sdk import Client


@click.command()
@click.argument("target", required=False)
@click.option("--actor", metavar="NAME", help="Only what this caller did.")
@click.option("--action", help="Only this action, such as retry or update.")
@click.option("--since", type=Moment(), help="Only from then on: 2h, or '2030-01-31 09:00'.")
@click.option("--until", type=Moment(), help="Only before then.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.  [default: 20]"
)
@with_client
def audit(client: Client, limit: int, as_json: bool, **filters: Any) -> None:
    """Show who did what, newest first.

    TARGET is such as flow/order-17 or step/charge.
    """
    from argyll.cli.views import screen

    found = client.audit(**filters)
    listed = list(islice(found, limit))
    if as_json:
        screen.print_json([each.to_json() for each in listed])
        return
    rows = (
        [
            screen.moment(each.at),
            each.actor,
            each.on_behalf_of or "",
            each.action,
            each.target,
            each.note or "",
        ]
        for each in listed
    )
    headings = ["AT", "ACTOR", "FOR", "ACTION", "TARGET", "NOTE"]
    screen.print_table(headings, rows, "No entries.", next(found, None) is not None)
