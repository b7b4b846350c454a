"""The options that choose Flows, and one action on every Flow that matches them."""

from __future__ import annotations

import math
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import wraps
from http import HTTPStatus
from typing import TYPE_CHECKING, Any

import click

from argyll.cli.arguments import Moment
from argyll.cli.errors import Exit, Failure

if TYPE_CHECKING:
    from argyll.model.values.json import JsonObject
    from argyll.sdk import FlowSummary

_USUAL_RATE = 10
_MOST_PREVIEWED = 10
_AGAIN = "It is safe to run this command again"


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

    def narrowed(self, why: str, **needed: Any) -> dict[str, Any]:
        """The filters, with those that the action needs."""
        for name, value in needed.items():
            given = self.filters.get(name, value)
            if not (set(value) <= set(given) if isinstance(value, tuple) else value == given):
                raise click.UsageError(f"These filters can match nothing: {why}.")
        return self.filters | needed

    def perform(
        self,
        flows: Sequence[FlowSummary],
        action: Callable[[str], JsonObject],
        question: str,
        done: str,
        as_json: bool,
        newest_first: bool = False,
    ) -> None:
        """`flows` is a fixed list, so that the Flows which the action starts never join it."""
        from argyll.cli.views import flow, screen

        if not as_json:
            flow.print_matches(flows, len(flows) if self.dry_run else _MOST_PREVIEWED)
        if self.dry_run or not flows:
            if as_json:
                screen.print_json({"matched": [each.id for each in flows], "done": [], "refused": []})
            elif flows:
                screen.say("This was a dry run: nothing has changed.")
            return
        if not self.yes:
            confirm(question.format(flows=screen.counted(len(flows), "Flow")))
        report: JsonObject = {"matched": [each.id for each in flows], "done": [], "refused": []}
        try:
            self._act(report["matched"][:: 1 if newest_first else -1], report, action, done)
        except KeyboardInterrupt:
            click.echo(f"\nInterrupted. {_AGAIN}.", err=True)
            sys.exit(Exit.INTERRUPTED)
        finally:
            if as_json:
                screen.print_json(report)
            else:
                flow.print_totals(done, len(report["done"]), len(report["refused"]), len(flows))
        if report["refused"]:
            sys.exit(Exit.REFUSED)

    def _act(
        self, ids: list[str], report: JsonObject, action: Callable[[str], JsonObject], done: str
    ) -> None:
        from argyll.cli.views import screen
        from argyll.sdk import EngineError, Unreachable

        with screen.progress(done, len(ids)) as advance:
            for flow_id in _paced(ids, self.rate or _USUAL_RATE):
                try:
                    report["done"].append({"flow_id": flow_id, **action(flow_id)})
                except Unreachable as error:
                    raise Failure(f"{error}. {_AGAIN}") from None
                except EngineError as error:
                    if error.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
                        raise  # the token is at fault, so every other Flow would be refused too
                    report["refused"].append({"flow_id": flow_id, "error": error.message})
                    screen.warn("Refused", f"{flow_id}: {error}")
                advance()


def with_bulk(command: Callable[..., None]) -> Callable[..., None]:
    """Hands the command `bulk`."""

    @with_filters
    @click.option("--yes", "-y", is_flag=True, help="Don't ask first.")
    @click.option("--dry-run", is_flag=True, help="With filters: list the Flows, and change nothing.")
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


def _paced(ids: Sequence[str], rate: float) -> Iterator[str]:
    """Time lost to a slow answer is not made up, since that would be a burst."""
    due = time.monotonic()
    for id in ids:
        time.sleep(max(0, due - time.monotonic()))
        due = time.monotonic() + 1 / rate
        yield id
