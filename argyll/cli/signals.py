"""Commands that send a signal, and that list what waits for one."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from itertools import islice
from typing import TYPE_CHECKING

import click

from argyll.cli import arguments
from argyll.cli.arguments import with_client

if TYPE_CHECKING:
    from argyll.sdk import Client, OpenWait


@click.command()
@click.argument("name")
@click.argument("key")
@click.argument("words", nargs=-1, metavar="[NAME=VALUE]...")
@arguments.inputs_option
@click.option("--fail", metavar="TEXT", help="Fail the Work Item with this error, instead of giving values.")
@click.option("--token", help="Answer only the wait with this token, and fail if it has ended.")
@click.option("--id", "signal_id", metavar="ID", help="Makes the command safe to repeat.")
@click.option(
    "--ttl",
    type=click.IntRange(1, 10**12),
    metavar="MS",
    help="How long it is kept if nothing waits.  [default: 7 days]",
)
@with_client
def signal(
    client: Client,
    name: str,
    key: str,
    words: tuple[str, ...],
    inputs_file: str | None,
    fail: str | None,
    token: str | None,
    signal_id: str | None,
    ttl: int | None,
    as_json: bool,
) -> None:
    """Send a signal to the Work Item that waits for it, now or later."""
    from argyll.cli.views import screen, waits
    from argyll.sdk import ArgyllError

    wait = next((each for each in client.waits(signal=name, key=key) if token in (None, each.token)), None)
    values = arguments.values(words, inputs_file, _declared_types(client, name, wait) if words else None)
    if fail is None:
        _check_is_an_answer(wait, values)
    signal_id = client.signal(
        name, key, values, fail=fail, id=signal_id, ttl=ttl and timedelta(milliseconds=ttl), token=token
    )
    if as_json:
        screen.print_json({"signal_id": signal_id})
        return
    state = None
    with suppress(ArgyllError):  # the signal is accepted, and an error would invite a second one
        state = client.signal_state(signal_id)
    waits.print_sent(signal_id, state)


@click.command()
@click.option("--signal", "name", metavar="NAME", help="Only those that wait for this signal.")
@click.option("--key", help="Only those with this key.")
@click.option(
    "--limit", type=click.IntRange(1, 10**9), default=20, metavar="N", help="At most N.  [default: 20]"
)
@with_client
def waits(client: Client, name: str | None, key: str | None, limit: int, as_json: bool) -> None:
    """List the Work Items that wait for a signal, oldest first."""
    from argyll.cli.views import screen, waits

    found = client.waits(signal=name, key=key)
    listed = list(islice(found, limit))
    if as_json:
        screen.print_json([each.to_json() for each in listed])
    else:
        waits.print_waits(listed, has_more=next(found, None) is not None, is_filtered=bool(name or key))


def _check_is_an_answer(wait: OpenWait | None, values: Mapping[str, object]) -> None:
    """A gate takes a missing value as a no, so a misspelt `approved=true` would roll its Flow back."""
    if not (wait and wait.require and wait.takes):
        return
    judged = [each.name for each in wait.takes if each.name in re.findall(r"\w+", wait.require)]
    if judged and not any(each in values for each in judged):
        needed = " or ".join(f"{each}=VALUE" for each in judged)
        raise click.UsageError(f"{wait.step_id} in Flow {wait.flow_id} needs {needed}. Nothing was sent.")


def _declared_types(client: Client, signal_name: str, wait: OpenWait | None) -> dict[str, set[str]]:
    """For each of a signal's values, the types that its wait, or else the Steps that may wait, take it as."""
    from argyll.cli.views.waits import signal_of, values_taken
    from argyll.sdk import EngineError

    if wait and wait.takes:
        return {each.name: {each.type} for each in wait.takes}
    try:
        steps = client.steps.list()
    except EngineError as error:
        if error.status != HTTPStatus.FORBIDDEN:
            raise
        steps = []  # an approver may not read the catalog
    types: dict[str, set[str]] = {}
    for step in steps:
        if signal_of(step) == signal_name:
            for name, type in values_taken(step):
                types.setdefault(name, set()).add(type)
    return types
