"""The options that choose Flows, and one action on every Flow that matches them."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import wraps
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import Moment
from argyll.cli.batches import run_batch
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import BatchPreview, Client, ReplanGroup
    from argyll.sdk._client.batches import BatchAction

_USUAL_RATE = 10
_MOST_PREVIEWED = 10
_MILLISECOND = timedelta(milliseconds=1)


# By the names of the SDK's filters.
_OPTIONS = {
    "search": click.option("--search", help="Only Flows with this id, child's id, tag or indexed value."),
    "statuses": click.option(
        "--status",
        "statuses",
        type=click.Choice(["active", "completed", "failed"]),
        multiple=True,
        help="Only Flows with this status. Repeat it for any of several.",
    ),
    "tags": click.option(
        "--tag", "tags", multiple=True, help="Only Flows with this tag. Repeat it for all of several."
    ),
    "id_prefix": click.option("--prefix", "id_prefix", help="Only Flows whose id starts with this."),
    "goals": click.option(
        "--goal",
        "goals",
        metavar="STEP",
        multiple=True,
        help="Only Flows with this Goal. Repeat it for any of several.",
    ),
    "failed_step": click.option("--failed-step", metavar="STEP", help="Only Flows that this Step made fail."),
    "codes": click.option(
        "--code",
        "codes",
        metavar="CODE",
        multiple=True,
        help="Only Flows that failed with this code, such as gave_up. Repeat it for any of several.",
    ),
    "failed": click.option(
        "--failed/--not-failed", default=None, help="Only Flows that have failed or roll back, or the others."
    ),
    "failed_since": click.option(
        "--failed-since", type=Moment(), help="Only Flows that failed then or later."
    ),
    "http_status": click.option(
        "--http-status", type=int, metavar="N", help="Only Flows that this HTTP status made fail; 0 for none."
    ),
    "cancelled": click.option(
        "--cancelled/--not-cancelled", default=None, help="Only Flows that were cancelled, or were not."
    ),
    "since": click.option(
        "--since", type=Moment(), help="Only Flows started then or later: 2h, or '2030-01-31 09:00'."
    ),
    "until": click.option("--until", type=Moment(), help="Only Flows started before then."),
    "attention": click.option(
        "--attention/--no-attention", default=None, help="Only Flows that need attention, or that need none."
    ),
    "overdue": click.option(
        "--overdue/--not-overdue", default=None, help="Only Flows that are past their warn_after, or are not."
    ),
    "outdated": click.option(
        "--outdated/--not-outdated", default=None, help="Only Flows that a replan would change, or would not."
    ),
    "outdated_step": click.option(
        "--outdated-step", metavar="STEP", help="Only active Flows that have another version of this Step."
    ),
    "batch": click.option("--batch", metavar="ID", help="Only Flows that this batch has acted on."),
    "retried": click.option(
        "--retried/--not-retried", default=None, help="Only Flows that have been retried, or have not."
    ),
}


def with_filters(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command `filters`, which holds those that were given, as `Client.flows` takes them."""

    @wraps(command)
    def filtered(**options: Any) -> None:
        chosen = {name: options.pop(name) for name in _OPTIONS}
        command(filters={name: each for name, each in chosen.items() if each not in (None, ())}, **options)

    decorated: Callable[..., None] = filtered
    for option in reversed(_OPTIONS.values()):
        decorated = option(decorated)
    return decorated


@dataclass(frozen=True)
class Bulk:
    filters: dict[str, Any]
    yes: bool
    dry_run: bool
    rate: float | None

    def is_meant(self, flow_id: str | None) -> bool:
        """Whether filters choose the Flows, and not an id. Whatever could act on unmeant Flows is refused."""
        if flow_id is not None:
            if self.filters or self.dry_run or self.rate:
                raise click.UsageError(
                    "Filters, --dry-run and --rate go in place of a Flow's id, not with one."
                )
            return False
        if not self.filters:
            raise click.UsageError("Give a Flow's id, or a filter such as --failed-step or --since.")
        if any(each == "" or (isinstance(each, tuple) and "" in each) for each in self.filters.values()):
            raise click.UsageError("A filter is empty. Is a shell variable unset?")
        return True

    def perform(
        self,
        client: Client,
        action: BatchAction,
        options: JsonObject,
        question: str,
        done: str,
        as_json: bool,
    ) -> None:
        """Shows what matches, asks, and has the engine run the action as a batch."""
        from argyll.cli.views import screen
        from argyll.model.flows import batches

        if (fit := batches.FITS[batches.BatchAction(action)]).contradicts(self.filters):
            raise click.UsageError(f"These filters can match nothing: {fit.why}.")
        lists_all = self.dry_run and (as_json or action != "replan")
        filters, sample = self.filters, batches.MOST_FLOWS if lists_all else _MOST_PREVIEWED
        preview = client.batches.preview(action, options, sample=sample, **filters)
        if action == "retry":
            self._warn_of_cancelled(client)
        if not as_json:
            _print_matches(preview)
            _print_groups(preview.groups)
        if self.dry_run or not preview.matched:
            if as_json:
                report: JsonObject = {
                    "matched": [each.id for each in preview.sample],
                    "done": [],
                    "refused": [],
                }
                groups = {"groups": [each.to_json() for each in preview.groups]} if action == "replan" else {}
                screen.print_json(report | groups)
            elif preview.matched:
                screen.say("This was a dry run: nothing has changed.")
            return
        agreed = 0
        while not self.yes and preview.matched > agreed:
            confirm(question.format(flows=screen.counted(agreed := preview.matched, "Flow")))
            # A yes does not cover the Flows that have been started, or have come to match, since.
            filters = filters | {"until": max(each.timestamp for each in preview.sample) + _MILLISECOND}
            preview = client.batches.preview(action, options, **filters)
        run_batch(client, action, options, done, as_json, rate=self.rate, **filters)

    def _warn_of_cancelled(self, client: Client) -> None:
        from argyll.cli.views import screen

        if not self.filters.keys() & {"cancelled", "codes"} and (
            count := client.batches.preview("retry", sample=0, cancelled=True, **self.filters).matched
        ):
            screen.warn("Left out", f"{screen.counted(count, 'cancelled Flow')}, which --cancelled chooses")


def _print_matches(preview: BatchPreview) -> None:
    from argyll.cli.views import flow, screen

    if not (count := preview.matched):
        screen.say("No Flow matches, so there is nothing to do.")
        return
    flow.print_flows(preview.sample)
    if count > len(preview.sample):
        hint = "" if preview.groups else ", which --dry-run lists"
        screen.say((f"and {count - len(preview.sample):,} more{hint}", "dim"))
    screen.say(("1 Flow matches." if count == 1 else f"{count:,} Flows match.", "bold"))


def _print_groups(groups: list[ReplanGroup]) -> None:
    from argyll.cli.views import screen

    for group in groups:
        some = ", ".join(group.flow_ids) + (", ..." if group.count > len(group.flow_ids) else "")
        if group.answer:
            parts = (f"{what} {', '.join(ids)}" for what, ids in group.answer.to_json().items() if ids)
            fate: screen.Part = "; ".join(parts) or "nothing to change"
        else:
            fate = f"refused: {group.refusal}", "yellow"
        screen.say((f"{screen.counted(group.count, 'Flow')}: ", "bold"), fate, (f"  ({some})", "dim"))


def with_bulk(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command `bulk`."""

    @with_filters
    @click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
    @click.option("--dry-run", is_flag=True, help="Show what it would act on, and change nothing.")
    @click.option(
        "--rate",
        type=float,
        metavar="N",
        help=f"With filters: at most N Flows a second.  [default: {_USUAL_RATE}]",
    )
    @wraps(command)
    def gathered(
        filters: dict[str, Any], yes: bool, dry_run: bool, rate: float | None, **options: Any
    ) -> None:
        if rate is not None and not 0.001 <= rate < math.inf:
            raise click.BadParameter("it must be a number, and at least 0.001", param_hint="--rate")
        command(bulk=Bulk(filters, yes, dry_run, rate), **options)

    return gathered


def confirm(question: str) -> None:
    try:
        if sys.stdin is None:  # it is closed
            raise click.Abort
        is_agreed = click.confirm(question, err=True)
    except click.Abort:
        click.echo(err=True)
        raise Failure(
            "no answer, so nothing has changed. To go ahead without a question, add --yes"
        ) from None
    if not is_agreed:
        raise Failure("not confirmed, so nothing has changed")
