"""The command that erases Flows."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from argyll.cli.bulk import Bulk, confirm, with_bulk
from argyll.cli.connection import json_option, with_client

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import Client


@click.command()
@click.argument("flow_id", required=False)
@with_bulk
@json_option
@with_client
def erase(client: Client, flow_id: str | None, bulk: Bulk, as_json: bool) -> None:
    """Remove a Flow that has ended, or many, for good.

    \b
        argyll erase order-17
        argyll erase --tag customer:42

    It asks first, with an id too. A Flow goes with its children and events, but without its retries.
    """
    from argyll.cli.views import screen

    def remove(flow_id: str) -> JsonObject:
        client.erase(flow_id)
        return {}

    if bulk.is_meant(flow_id):
        found = list(client.flows(**bulk.filters))
        # An earlier Flow may be refused for as long as its retry rests on it.
        bulk.perform(found, remove, "Erase {flows} for good?", "Erased", as_json, newest_first=True)
    elif flow_id is not None:
        client.status(flow_id)  # a wrong id or address is told before the question
        if not bulk.yes:
            confirm(f"Erase Flow {flow_id} for good?")
        remove(flow_id)
        if as_json:
            screen.print_json({"flow_id": flow_id, "erased": True})
        else:
            screen.say("Erased.")
