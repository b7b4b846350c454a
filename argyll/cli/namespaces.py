"""Commands that list, make, change and delete namespaces."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import with_client
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import Client

_NAME = click.option("--name", help="For people to read.")


@click.group(invoke_without_command=True)
@with_client
def namespaces(client: Client, as_json: bool) -> None:
    """List the namespaces, or make, change or delete one. It needs a root admin."""
    context = click.get_current_context()
    if command := context.invoked_subcommand:  # these options may stand before its name too
        context.default_map = {command: {"url": client.url, "as_json": as_json}}
    else:
        _print(client.namespaces.list(), as_json)


@namespaces.command()
@click.argument("id")
@_NAME
@click.option(
    "--secret", "secrets", multiple=True, metavar="VARIABLE", help="That it may name. May end in *."
)
@with_client
def create(client: Client, id: str, name: str | None, secrets: tuple[str, ...], as_json: bool) -> None:
    """Make a namespace, which is then served below /ns/ID."""
    _print_one(client.namespaces.register({"id": id, "name": name or id, "secrets": list(secrets)}), as_json)


@namespaces.command()
@click.argument("id")
@_NAME
@click.option("--add-secret", "added", multiple=True, metavar="VARIABLE", help="May end in *.")
@click.option("--remove-secret", "removed", multiple=True, metavar="VARIABLE", help="As it is listed.")
@with_client
def update(
    client: Client, id: str, name: str | None, added: tuple[str, ...], removed: tuple[str, ...], as_json: bool
) -> None:
    """Change a namespace's name or secrets."""
    old = client.namespaces.get(id)
    listed = old.get("secrets", [])
    if unknown := [each for each in removed if each not in listed]:
        raise Failure(f"namespace {id!r} does not list {unknown[0]}")
    secrets = [each for each in (*listed, *added) if each not in removed]
    _print_one(
        client.namespaces.replace({"id": id, "name": name or old["name"], "secrets": secrets}), as_json
    )


@namespaces.command()
@click.argument("id")
@with_client
def delete(client: Client, id: str, as_json: bool) -> None:
    """Delete a namespace that has no definitions and no Flows."""
    from argyll.cli.views import screen

    client.namespaces.delete(id)
    if as_json:
        screen.print_json({"deleted": id})
    else:
        click.echo(f"Deleted namespace {id}.")


def _print_one(namespace: JsonObject, as_json: bool) -> None:
    from argyll.cli.views import screen

    if as_json:
        screen.print_json(namespace)
    else:
        _print([namespace], as_json)


def _print(found: list[JsonObject], as_json: bool) -> None:
    from argyll.cli.views import screen

    if as_json:
        screen.print_json(found)
        return
    rows = ([each["id"], each["name"], ", ".join(each.get("secrets", ()))] for each in found)
    screen.print_table(["NAMESPACE", "NAME", "SECRETS"], rows, "No namespaces.")
