"""Commands that list, make and revoke a namespace's tokens."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import Moment, with_client

if TYPE_CHECKING:
    from datetime import datetime

    from argyll.model.answers import RoleName
    from argyll.sdk import Client

_ROLES = ["approver", "reader", "operator", "runner", "admin"]


@click.command()
@click.argument("action", type=click.Choice(["list", "create", "delete"]), default="list")
@click.argument("name", required=False)
@click.option("--role", type=click.Choice(_ROLES), help="What a new token may do.")
@click.option("--group", "groups", metavar="NAME", multiple=True, help="A group that it is in. Repeat it.")
@click.option("--expires", type=Moment(is_ahead=True), help="When it ends: 90d, or '2030-01-31 09:00'.")
@with_client
def tokens(
    client: Client,
    action: str,
    name: str | None,
    role: RoleName | None,
    groups: tuple[str, ...],
    expires: datetime | None,
    as_json: bool,
) -> None:
    """List, create or delete the namespace's tokens.

    \b
        ARGYLL_TOKEN=$(argyll tokens create shop --role runner)
        argyll tokens delete shop
    """
    from argyll.cli.views import screen

    if (action == "list") != (name is None):
        raise click.UsageError("Give a NAME to create or delete, and none to list.")
    if (action == "create") != bool(role) or (not role and (groups or expires)):
        raise click.UsageError("create needs --role, and only it takes --role, --group and --expires.")
    if name is None:
        _list(client, as_json)
    elif role:
        made = client.tokens.create(name, role, groups=groups, expires_at=expires)
        if as_json:
            screen.print_json(made.to_json())
        else:
            click.echo(made.token)
            click.echo("Keep it now: it can't be shown again.", err=True)
    else:
        client.tokens.delete(name)
        if as_json:
            screen.print_json({"deleted": name})
        else:
            screen.say(f"Revoked {name}.")


def _list(client: Client, as_json: bool) -> None:
    from argyll.cli.views import screen

    found = client.tokens.list()
    if as_json:
        screen.print_json([each.to_json() for each in found])
        return
    screen.print_table(
        ["TOKEN", "ROLE", "GROUPS", "CREATED", "EXPIRES", "LAST USED"],
        (
            [
                each.name,
                each.role,
                ", ".join(each.groups),
                *map(screen.moment, (each.created_at, each.expires_at, each.last_used)),
            ]
            for each in found
        ),
        "No tokens, besides those in ARGYLL_API_TOKENS.",
    )
