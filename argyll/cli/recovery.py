"""Commands that stop, repair, retry and erase Flows, and that pause Steps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, cast

import click

from argyll.cli.arguments import declared_types, inputs_option, values, with_client
from argyll.cli.bulk import Bulk, confirm, with_bulk
from argyll.cli.flows import attend, id_option, wait_option

if TYPE_CHECKING:
    from argyll.sdk import Client, Resolution

_SETTLED = {"complete": "Completed.", "fail": "Failed.", "now": "It is due, unless a hold keeps it back."}
_RESOLUTIONS = {
    "undo": "Call the compensations again in {flows}?",
    "undone": "Record the work as undone in {flows}?",
    "stands": "Accept that the work stands in {flows}?",
    "fold": "Make the failed folds again in {flows}?",
}


@click.command()
@click.argument("words", nargs=-1, metavar="[FLOW_ID] [NAME=VALUE]...")
@inputs_option
@id_option
@wait_option
@with_bulk
@with_client
def retry(
    client: Client,
    words: tuple[str, ...],
    inputs_file: str | None,
    id: str | None,
    no_wait: bool,
    bulk: Bulk,
    as_json: bool,
) -> None:
    """Start a new Flow from where one failed, or from many.

    \b
        argyll retry order-17 address=Oban
        argyll retry --failed-step ship --since 2h

    Values add to the Flow's, or replace them. With an id, it follows the new Flow and exits as `run` does.
    With filters, it starts a retry of each failed Flow that has none yet, and follows none.
    It leaves out those that were cancelled, unless the filters ask for them.
    """
    named, ids = [word for word in words if "=" in word], [word for word in words if "=" not in word]
    if len(ids) > 1:
        raise click.UsageError(f"Give one Flow's id, and values as NAME=VALUE. {ids[1]!r} is neither.")
    is_bulk = bulk.is_meant(ids[0] if ids else None)
    if is_bulk and id is not None:
        raise click.UsageError("--id names one new Flow, so it can't go with filters.")
    inputs = values(named, inputs_file, declared_types(client) if named else {})

    if is_bulk:
        bulk.perform(client, "retry", {"inputs": inputs or None}, "Retry {flows}?", "Retried", as_json)
    else:
        client.status(ids[0])  # a retry is patient, and a wrong address should be told at once
        attend(client, client.retry(ids[0], inputs, id=id), no_wait, as_json)


@click.command()
@click.argument("flow_id", required=False)
@click.option("--reason", help="Why, for the Flow's error.")
@click.option("--abandon", is_flag=True, help="Don't wait for callbacks: their work fails now, in doubt.")
@click.option("--no-undo", is_flag=True, help="Undo nothing: the work that was done stands.")
@with_bulk
@with_client
def cancel(
    client: Client,
    flow_id: str | None,
    reason: str | None,
    abandon: bool,
    no_undo: bool,
    bulk: Bulk,
    as_json: bool,
) -> None:
    """Fail a Flow, or many, and have them rolled back.

    \b
        argyll cancel order-17 --reason 'the customer rang'
        argyll cancel --goal encode --until 1d --abandon
    """
    from argyll.cli.views import screen

    if bulk.is_meant(flow_id):
        also = ", and abandon their callbacks" * abandon + ", and undo nothing" * no_undo
        options = {"reason": reason, "abandon": abandon or None, "undo": False if no_undo else None}
        bulk.perform(client, "cancel", options, f"Cancel {{flows}}{also}?", "Cancelled", as_json)
    elif flow_id is not None:
        client.status(flow_id)  # a cancel is patient, and a wrong address should be told at once
        client.cancel(flow_id, reason, abandon=abandon, undo=not no_undo)
        if as_json:
            screen.print_json({"flow_id": flow_id})
        elif no_undo:
            screen.say("Cancelled. Its work stands.")
        else:
            screen.say(f"Cancelled. Watch the rollback with: argyll events --follow {flow_id}")


@click.command()
@click.argument("words", nargs=-1, metavar="[FLOW_ID] undo|undone|stands|fold")
@click.option("--step", "step_id", metavar="STEP", help="Only this Step's work.")
@click.option("--token", metavar="TOKEN", help="Only the Work Item with this receipt token.")
@click.option("--note", help="Why, for the Flow's events.")
@click.option(
    "--output",
    "named",
    multiple=True,
    metavar="NAME=VALUE",
    help="With stands or undo: an output of the work, as its provider has it. May be repeated.",
)
@click.option("--fresh-key", is_flag=True, help="With undo: call under a new idempotency key.")
@click.option("--force", is_flag=True, help="With undo: call today's host, though another did the work.")
@with_bulk
@with_client
def resolve(
    client: Client,
    words: tuple[str, ...],
    step_id: str | None,
    token: str | None,
    note: str | None,
    named: tuple[str, ...],
    fresh_key: bool,
    force: bool,
    bulk: Bulk,
    as_json: bool,
) -> None:
    """Settle the work that needs attention in a Flow, or in many.

    \b
        undo    Call the compensation again
        undone  A person undid the work, or it never happened
        stands  The work stands, and is accepted
        fold    Make a failed fold again, into the Feed as it is defined now

    \b
        argyll resolve order-17 undone --step charge --note 'refunded at the bank'
        argyll resolve order-18 stands --step charge --output charge_id=ch_1
        argyll resolve undo --step charge --since 12h
    """
    from argyll.cli.views import flow, screen

    if not 1 <= len(words) <= 2 or words[-1] not in _RESOLUTIONS:
        raise click.UsageError("Give a Flow's id or filters, and then one of undo, undone, stands and fold.")
    if "" in (step_id, token):
        raise click.UsageError("--step or --token is empty. Is a shell variable unset?")
    flow_id, action = words[0] if len(words) == 2 else None, cast("Resolution", words[-1])
    if flow_id is None and (named or fresh_key):
        raise click.UsageError("--output and --fresh-key need a Flow's id: look each case up first.")
    outputs = values(named, types=_output_types(client, step_id)) if named else None

    if bulk.is_meant(flow_id):
        options = {"action": action, "step_id": step_id, "token": token, "note": note, "force": force or None}
        bulk.perform(client, "resolve", options, _RESOLUTIONS[action], "Resolved", as_json)
    elif flow_id is not None:
        client.status(flow_id)  # resolving is patient, and a wrong address should be told at once
        answer = client.resolve(
            flow_id,
            action,
            step_id=step_id,
            token=token,
            note=note,
            outputs=outputs,
            fresh_key=fresh_key,
            force=force,
        )
        if as_json:
            screen.print_json(answer.to_json())
            return
        if answer.folded:
            flow.warn_of_folds(flow_id, answer.folded)
        flow.print_resolved(flow_id, action, answer.resolved)


@click.command()
@click.argument("flow_id")
@click.argument("step_id", metavar="STEP")
@click.argument("action", type=click.Choice(list(_SETTLED)))
@click.argument("words", nargs=-1, metavar="[NAME=VALUE]...")
@click.option("--token", metavar="TOKEN", help="The Work Item, if several wait.")
@click.option(
    "--compensation/--invocation", default=None, help="Only if the item waits to undo its work, or to do it."
)
@click.option("--note", help="Why, for the Flow's events.")
@with_client
def settle(
    client: Client,
    flow_id: str,
    step_id: str,
    action: Literal["complete", "fail", "now"],
    words: tuple[str, ...],
    token: str | None,
    compensation: bool | None,
    note: str | None,
    as_json: bool,
) -> None:
    """Complete, fail or hasten a Work Item that waits.

    \b
        complete  It succeeds, with the outputs that you give
        fail      It fails for good
        now       Its retry, follow or timer falls due at once

    \b
        argyll settle order-17 charge complete charge_id=ch_1 --note 'paid by phone'
        argyll settle order-18 mail now
    """
    from argyll.cli.views import screen

    if words and action != "complete":
        raise click.UsageError("Outputs go only with complete.")
    outputs = values(words, types=_output_types(client, step_id)) if words else None
    token = client.settle(
        flow_id, step_id, action, outputs=outputs, token=token, note=note, compensation=compensation
    )
    if as_json:
        screen.print_json({"flow_id": flow_id, "step_id": step_id, "token": token})
    else:
        screen.say(f"{_SETTLED[action]} See what follows with: argyll show {flow_id}")


def _output_types(client: Client, step_id: str | None) -> dict[str, set[str]]:
    """So that an id such as 0017 or 17 stays text where its Step says so."""
    types: dict[str, set[str]] = {}
    for step in client.steps.list():
        for name, attribute in step["attributes"].items():
            if attribute["role"] == "output" and step_id in (None, step["id"]):
                types.setdefault(name, set()).add(attribute.get("type", "any"))
    return types


_connection_option = click.option(
    "--connection", is_flag=True, help="The ID is a Connection's, and not a Step's."
)


@click.command()
@click.argument("id")
@_connection_option
@with_client
def pause(client: Client, id: str, connection: bool, as_json: bool) -> None:
    """Hold the calls of a Step or a Connection, in every Flow.

    Held work spends no retry and no timeout.
    """
    from argyll.cli.views import screen

    (client.connections if connection else client).pause(id)
    if as_json:
        screen.print_json({"connection_id" if connection else "step_id": id, "paused": True})
    else:
        screen.say(f"Paused. Its work waits until: argyll resume {'--connection ' * connection}{id}")


@click.command()
@click.argument("id")
@_connection_option
@with_client
def resume(client: Client, id: str, connection: bool, as_json: bool) -> None:
    """Let the work of a paused Step or Connection go on."""
    from argyll.cli.views import screen

    (client.connections if connection else client).resume(id)
    if as_json:
        screen.print_json({"connection_id" if connection else "step_id": id, "paused": False})
    else:
        screen.say("Resumed.")


@click.command()
@click.argument("flow_id", required=False)
@with_bulk
@with_client
def erase(client: Client, flow_id: str | None, bulk: Bulk, as_json: bool) -> None:
    """Remove a Flow that has ended, or many, for good.

    \b
        argyll erase order-17
        argyll erase --tag customer:42

    It asks first, with an id too. A Flow goes with its children and events, but without its retries.
    """
    from argyll.cli.views import screen

    if bulk.is_meant(flow_id):
        bulk.perform(client, "erase", {}, "Erase {flows} for good?", "Erased", as_json)
    elif flow_id is not None:
        client.status(flow_id)  # a wrong id or address is told before the question
        if not bulk.yes:
            confirm(f"Erase Flow {flow_id} for good?")
        client.erase(flow_id)
        if as_json:
            screen.print_json({"flow_id": flow_id, "erased": True})
        else:
            screen.say("Erased.")
