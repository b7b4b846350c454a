"""Commands that list the Triggers and their failures, and that replay those."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import with_client
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.model.values.json import Json, JsonObject
    from argyll.sdk import Client

_IN_A_REQUEST = 20  # so that even a slow script answers within the client's timeout


@click.command()
@with_client
def triggers(client: Client, as_json: bool) -> None:
    """List the Triggers, with what has failed and what was refused."""
    from argyll.cli.views import screen

    found = client.triggers.list()
    if as_json:
        screen.print_json(found)
        return
    screen.print_table(
        ["TRIGGER", "FIRES ON", "FAILURES", "REFUSED", "LAST ERROR"],
        (
            [
                each["id"],
                _fires_on(each),
                (str(each.get("failures", "")), "red"),
                "{count}: {last_reason}".format_map(each["refused"]) if "refused" in each else "",
                each.get("last_error", ""),
            ]
            for each in found
        ),
        "No Triggers.",
    )


def _fires_on(trigger: JsonObject) -> Json:
    if "outbox" in trigger:
        return f"the outbox in {trigger['outbox']['database']}"
    return trigger["events"]["types"] if "events" in trigger else f"POST /hooks/{trigger['id']}"


@click.command()
@click.argument("trigger")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.  [default: 20]"
)
@with_client
def failures(client: Client, trigger: str, limit: int, as_json: bool) -> None:
    """List a Trigger's failed deliveries or firings, oldest first."""
    from argyll.cli.views import screen

    found = client.triggers.failures(trigger)
    listed = list(islice(found, limit))
    if as_json:
        screen.print_json([each.to_json() for each in listed])
    else:
        rows = ([each.id, screen.moment(each.at), each.error] for each in listed)
        has_more = next(found, None) is not None
        screen.print_table(["ID", "AT", "ERROR"], rows, f"{trigger} has no failures.", has_more)


@click.command()
@click.argument("trigger")
@click.argument("ids", nargs=-1, metavar="[ID]...")
@with_client
def replay(client: Client, trigger: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Run a Trigger's failures again with today's script: all, or those named."""
    from argyll.cli.views import screen

    chosen = list(dict.fromkeys(ids)) or [each.id for each in client.triggers.failures(trigger)]
    answers = [
        client.triggers.replay(trigger, chosen[first : first + _IN_A_REQUEST])
        for first in range(0, len(chosen), _IN_A_REQUEST)
    ]
    replayed, failed = sum(each.replayed for each in answers), sum(each.failed for each in answers)
    if as_json:
        screen.print_json({"replayed": replayed, "failed": failed})
    else:
        others = len(chosen) - replayed - failed
        screen.say(f"Replayed {replayed:,}.", f" {others:,} not among its failures." if others else "")
    if failed:
        raise Failure(f"{failed:,} failed again; `argyll failures {trigger}` says why")
