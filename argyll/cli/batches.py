"""Starting a batch and watching it, and the commands that list, show and stop batches."""

from __future__ import annotations

import sys
import time
import uuid
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import with_client
from argyll.cli.errors import Exit, Failure

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import Batch, BatchSummary, Client
    from argyll.sdk._client.batches import BatchAction

_PAUSE_SECONDS = 0.1
_STOPPING_SECONDS = 3
_QUIET_SECONDS = 10


def run_batch(
    client: Client, action: BatchAction, options: JsonObject, done: str, as_json: bool, **request: Any
) -> None:
    """Ctrl-C stops the batch. If this process ends in any other way, the batch goes on."""
    from argyll.sdk import Unreachable

    id, told, is_started = str(uuid.uuid4()), set[str](), False
    start = partial(client.batches.start, action, options, id=id, **request)
    try:
        try:
            is_started = bool(start())
            batch = _watch(client, id, done, told)
        except KeyboardInterrupt:
            if not is_started:  # the request may still arrive, and only a batch that exists can be stopped
                start()
            client.batches.stop(id)
            click.echo("\nInterrupted. It is safe to run this command again.", err=True)
            _report(client, _once_stopped(client, id), done, as_json, told)
            sys.exit(Exit.INTERRUPTED)
        _report(client, batch, done, as_json, told)
    except Unreachable as error:
        if not is_started:
            raise
        raise Failure(f"{error}. The batch may be going on: argyll batches {id}") from None
    if batch.status == "stopped":
        raise Failure(f"the batch was stopped{f': {batch.error}' if batch.error else ' by somebody else'}")
    if batch.refused:
        sys.exit(Exit.REFUSED)


def _watch(client: Client, id: str, done: str, told: set[str]) -> Batch:
    from argyll.cli.views import screen

    batch, warn_at = client.batches.get(id), time.monotonic() + _QUIET_SECONDS
    with screen.progress(done, batch.matched) as show:
        while not batch.ended_at:
            show(batch.done + batch.refused)
            for each in batch.refusals:
                _tell_refusal(each.flow_id, each.error, told)
            if not batch.done + batch.refused and time.monotonic() > warn_at:
                screen.warn("Waiting", "no worker has begun the batch yet. Is one running?")
                warn_at = float("inf")
            time.sleep(_PAUSE_SECONDS + batch.done / 20_000)  # a long batch takes longer to count
            batch = client.batches.get(id)
    return batch


def _once_stopped(client: Client, id: str) -> Batch:
    """A worker may still have one Flow in hand."""
    give_up = time.monotonic() + _STOPPING_SECONDS
    while not (batch := client.batches.get(id)).ended_at and time.monotonic() < give_up:
        time.sleep(_PAUSE_SECONDS)
    return batch


def _report(client: Client, batch: Batch, done: str, as_json: bool, told: set[str]) -> None:
    from argyll.cli.views import flow, screen

    flows = list(client.batches.flows(batch.id))
    for each in flows:
        if each.status == "refused":
            _tell_refusal(each.flow_id, each.error, told)
        elif each.answer and each.answer.get("folded") and not as_json:
            flow.warn_of_folds(each.flow_id, each.answer["folded"])
    if not as_json:
        flow.print_totals(done, batch.done, batch.refused, batch.matched)
        return
    ids = [each.flow_id for each in flows]
    screen.print_json(
        {
            "batch_id": batch.id,
            "matched": ids if batch.action == "erase" else ids[::-1],  # newest first
            "done": [
                {"flow_id": each.flow_id, **(each.answer or {})} for each in flows if each.status == "done"
            ],
            "refused": [{"flow_id": each.flow_id, "error": each.error} for each in flows if each.error],
        }
    )


def _tell_refusal(flow_id: str, error: str | None, told: set[str]) -> None:
    from argyll.cli.views import screen

    if flow_id not in told:
        told.add(flow_id)
        screen.warn("Refused", f"{flow_id}: {error}")


@click.command()
@click.argument("batch_id", required=False)
@click.option("--stop", is_flag=True, help="Stop this batch. What it has done stays done.")
@click.option("--limit", type=click.IntRange(1), default=20, show_default=True, help="How many to list.")
@with_client
def batches(client: Client, batch_id: str | None, stop: bool, limit: int, as_json: bool) -> None:
    """List the actions on many Flows, or show how one has gone."""
    from argyll.cli.views import screen

    if batch_id is not None:
        if stop:
            client.batches.stop(batch_id)
        _show(_once_stopped(client, batch_id) if stop else client.batches.get(batch_id), as_json)
        return
    if stop:
        raise click.UsageError("Give the id of the batch to stop.")
    found = list(islice(client.batches.list(), limit + 1))
    if as_json:
        screen.print_json([each.to_json() for each in found[:limit]])
        return
    titles = ["Batch", "Action", "Status", "Done", "Refused", "By", "Started"]
    screen.print_table(titles, map(_row, found[:limit]), "There are no batches.", len(found) > limit)


def _row(batch: BatchSummary) -> list[str]:
    from argyll.cli.views import screen

    counts = f"{batch.done:,} of {batch.matched:,}", f"{batch.refused:,}" if batch.refused else ""
    return [batch.id, batch.action, batch.status, *counts, batch.actor or "", screen.moment(batch.created_at)]


def _show(batch: Batch, as_json: bool) -> None:
    from argyll.cli.views import flow, screen

    if as_json:
        screen.print_json(batch.to_json())
        return
    screen.say(f"Batch {batch.id}: {batch.action}, {batch.status}", f": {batch.error}" if batch.error else "")
    flow.print_totals("Acted on", batch.done, batch.refused, batch.matched)
    if (since := batch.outcomes).completed + since.failed + since.active:
        kind = "retries" if batch.action == "retry" else "undos"
        screen.say(
            f"Its {kind}: {since.completed:,} completed, {since.failed:,} failed, {since.active:,} active."
        )
    for each in batch.refusals:
        screen.say(("Refused: ", "yellow"), f"{each.flow_id}: {each.error}")
