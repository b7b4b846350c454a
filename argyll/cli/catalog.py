"""Commands that read and write the catalog."""

from __future__ import annotations

from http import HTTPStatus
from itertools import islice
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import with_client
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.sdk import Applied, Client
    from argyll.sdk._client.catalog import FeedChoice

feeds_option = click.option(
    "--feeds",
    type=click.Choice(["keep", "reset"]),
    help="For a Feed that has changed: go on from its value, or start from its seed.",
)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(allow_dash=True))
@click.option("--dry-run", is_flag=True, help="Check and report, but store nothing.")
@click.option("--strict", is_flag=True, help="Store nothing if there is a warning.")
@click.option("--owner", metavar="ID", help="Mark them as this owner's, so that no other replaces them.")
@click.option("--prune", is_flag=True, help="Delete the owner's definitions that the files lack.")
@click.option("--take-over", is_flag=True, help="Replace even what another owner has marked.")
@feeds_option
@with_client
def apply(
    client: Client,
    paths: tuple[str, ...],
    dry_run: bool,
    strict: bool,
    owner: str | None,
    prune: bool,
    take_over: bool,
    feeds: FeedChoice | None,
    as_json: bool,
) -> None:
    """Create or replace the definitions in YAML or JSON files.

    PATHS are files, folders, or - for standard input. Either all is applied, or nothing is.
    """
    from argyll.cli.views import catalog, screen
    from argyll.files.reading import Definitions
    from argyll.sdk import EngineError

    if prune and not owner:
        raise click.UsageError("--prune needs --owner, since it deletes only what that owner has marked.")
    definitions = Definitions(paths)

    def send(dry_run: bool) -> Applied:
        try:
            applied = client.apply(
                **definitions.bundle(),
                dry_run=dry_run,
                feed_values=feeds,
                owner=owner,
                prune=prune,
                take_over=take_over,
            )
        except EngineError as error:
            if error.status in (HTTPStatus.BAD_REQUEST, HTTPStatus.CONFLICT):
                raise Failure(*definitions.locate(as_options(error.message))) from None
            raise
        for warning in applied.warnings:
            screen.warn("Warning", f"{warning.id}: {as_options(warning.text)}")
        return applied

    applied = send(dry_run or strict)
    if strict and applied.warnings:
        raise Failure(
            f"--strict found {screen.counted(len(applied.warnings), 'warning')}, so nothing is stored"
        )
    if strict and not dry_run:
        applied = send(dry_run=False)
    if as_json:
        screen.print_json(applied.to_json())
    else:
        catalog.print_applied(applied, dry_run)


def as_options(text: str) -> str:
    text = text.replace(" take_over=true", " --take-over")
    return text.replace(" feeds=keep", " --feeds=keep").replace(" feeds=reset", " --feeds=reset")


@click.command()
@click.argument("names", nargs=-1, required=True, metavar="KIND/ID...")
@with_client
def delete(client: Client, names: tuple[str, ...], as_json: bool) -> None:
    """Delete definitions, named like step/charge.

    They may be given in any order. One that is still in use stays, and the command fails.
    """
    from argyll.cli.views import screen
    from argyll.model.definitions.catalog import Kind
    from argyll.sdk._client.catalog import delete_all

    for name in names:
        kind, _, id = name.partition("/")
        if not id or kind not in list(Kind):
            raise click.UsageError(
                f"{name!r} is not KIND/ID, such as step/charge. The kinds are {', '.join(Kind)}."
            )
    refused = delete_all(client, names)
    deleted = [name for name in dict.fromkeys(names) if name not in refused]
    if as_json:
        screen.print_json({"deleted": deleted})
    for name in () if as_json else deleted:
        screen.say(screen.status("deleted", 11), name)
    if refused:
        raise Failure("; ".join(each.message for each in refused.values()))


@click.command()
@with_client
def export(client: Client, as_json: bool) -> None:
    """Print the whole catalog, as YAML that `apply` reads."""
    from argyll.cli.views import screen
    from argyll.files.yaml_text import write_yaml

    bundle = client.export()
    if as_json:
        screen.print_json(bundle)
    else:
        click.echo(write_yaml(bundle).encode(), nl=False)  # a file's encoding must not follow the locale


@click.command()
@click.option("--space", metavar="ID", help="Only the Steps of this Space.")
@click.option("--timing", metavar="STEP", help="Show one Step's timeouts and retries instead.")
@with_client
def steps(client: Client, space: str | None, timing: str | None, as_json: bool) -> None:
    """List the Steps, with what each needs and gives."""
    from argyll.cli.views import catalog, screen

    if timing is not None:
        if space:
            raise click.UsageError("Give --space or --timing, not both.")
        figures = client.steps.timing(timing)
        if as_json:
            screen.print_json(figures.to_json())
        else:
            catalog.print_timing(figures)
        return
    found = client.spaces.steps(space) if space else client.steps.list()
    if as_json:
        screen.print_json(found)
    else:
        catalog.print_steps(found, client.cluster().values(), client.paused(), client.connections.list())


@click.command()
@click.argument("ids", nargs=-1)
@click.option("--key", help="Show one key's value, in a keyed Feed.")
@click.option("--prefix", help="List the keys that begin with this, in a keyed Feed.")
@click.option("--limit", type=click.IntRange(1), default=50, show_default=True, help="The most keys to list.")
@with_client
def feeds(
    client: Client, ids: tuple[str, ...], key: str | None, prefix: str | None, limit: int, as_json: bool
) -> None:
    """List the Feeds, or those named, with their values. One keyed Feed is listed key by key."""
    from argyll.cli.views import catalog, screen

    if key is not None and prefix is not None:
        raise click.UsageError("Give --key or --prefix, not both.")
    if (key is not None or prefix is not None) and len(ids) != 1:
        raise click.UsageError("--key and --prefix need the id of one Feed.")
    definitions = [client.feeds.get(id) for id in ids] or client.feeds.list()
    if len(ids) == 1 and key is None and (prefix is not None or "key" in definitions[0]):
        values = list(islice(client.feeds.values(ids[0], prefix=prefix), limit + 1))
        if as_json:
            screen.print_json(
                {"values": [each.to_json() for each in values[:limit]], "has_more": len(values) > limit}
            )
        else:
            catalog.print_feed_values(values[:limit], has_more=len(values) > limit)
        return
    found = [(feed, client.feeds.state(feed["id"], key)) for feed in definitions]
    if as_json:
        screen.print_json([{"feed": feed, "state": state.to_json()} for feed, state in found])
    else:
        catalog.print_feeds(found)


@click.command()
@click.argument("ids", nargs=-1)
@with_client
def connections(client: Client, ids: tuple[str, ...], as_json: bool) -> None:
    """List the Connections, with their work under way and waiting."""
    from argyll.cli.views import catalog, screen

    found = [client.connections.get(id) for id in ids] or client.connections.list()
    if as_json:
        screen.print_json(found)
    else:
        catalog.print_connections(found)
