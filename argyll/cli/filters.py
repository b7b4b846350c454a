"""The options that choose Flows, for every command that lists them or acts on many."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import wraps
from typing import Any

import click

_UNITS = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "w": "weeks"}
_AMOUNT = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?([smhdw]) ?")


class _Moment(click.ParamType[datetime]):
    name = "time"

    def convert(self, value: str, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        text = value.strip()
        try:
            if text and not _AMOUNT.sub("", text):
                spans = (timedelta(**{_UNITS[unit]: float(n)}) for n, unit in _AMOUNT.findall(text))
                return datetime.now(UTC) - sum(spans, timedelta())
            return datetime.fromisoformat(text.upper()).astimezone(UTC)
        except (ValueError, OverflowError):
            self.fail(
                f"{value!r} is no time. Say how long ago, as in 90m or 3d, or when, as in '2030-01-31 09:00'",
                param,
                ctx,
            )


# By the names of the SDK's filters.
_OPTIONS = {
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
    "cancelled": click.option(
        "--cancelled/--not-cancelled", default=None, help="Only Flows that were cancelled, or were not."
    ),
    "since": click.option(
        "--since", type=_Moment(), help="Only Flows started then or later: 2h, or '2030-01-31 09:00'."
    ),
    "until": click.option("--until", type=_Moment(), help="Only Flows started before then."),
    "attention": click.option(
        "--attention/--no-attention", default=None, help="Only Flows that need attention, or that need none."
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
