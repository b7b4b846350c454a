"""The command that tells someone on call what is wrong, as the console's first page does."""

from __future__ import annotations

from datetime import timedelta
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import Length, with_client

if TYPE_CHECKING:
    from argyll.sdk import Client


@click.command()
@click.option("--last", type=Length(), help="Count the failures of this long, such as 2h.  [default: 1d]")
@with_client
def overview(client: Client, last: timedelta | None, as_json: bool) -> None:
    """Tell what is being retried, has failed, or stands still."""
    from argyll.cli.views import screen

    found = client.overview(last or timedelta(days=1))
    if as_json:
        screen.print_json(found.to_json())
        return
    screen.say(
        f"{found.active:,} active, {found.overdue:,} overdue, {found.attention:,} in need of attention, ",
        f"{screen.counted(found.waits, 'open wait')}.",
    )
    if undoing := found.rollbacks:
        since, oldest = screen.moment(undoing.since), ", ".join(undoing.flows)
        screen.say(f"{undoing.count:,} rolling back. The oldest, since {since}: {oldest}")
    screen.say()
    screen.print_table(
        ["RETRYING", "ACTION", "ITEMS", "SINCE", "HTTP", "ERROR"],
        (
            [
                each.step_id,
                each.action,
                f"{each.count:,}",
                screen.moment(each.since),
                str(each.http_status or ""),
                each.error,
            ]
            for each in found.retrying
        ),
        "Nothing is being retried.",
    )
    screen.say()
    screen.print_table(
        ["FAILED AT", "CODE", "FLOWS", "LATEST", "HTTP", "ERROR"],
        (
            [
                each.step_id or "no Step",
                each.code,
                f"{each.count:,}",
                screen.moment(each.latest),
                str(each.http_status or ""),
                each.error,
            ]
            for each in found.failures
        ),
        f"Since {screen.moment(found.periods[0].since)}, no failure is left to retry.",
    )
    screen.say()
    screen.print_table(
        ["QUEUED AT", "FOR", "COUNT", "SINCE"],
        (
            [
                each.step_id or each.connection_id or "keys",
                each.kind,
                f"{each.count:,}",
                screen.moment(each.since),
            ]
            for each in found.queues
        ),
        "No work is queued.",
    )
    if found.incomplete:
        screen.warn("Warning", "there is too much to count, so some figures are too low")
