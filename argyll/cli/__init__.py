"""The `argyll` command. Each module has the subcommands of one subject, and `views/` prints their answers.

A subcommand reaches the engine only through the SDK's `Client`, but for those that run or maintain one
(`serve.py`) and `evaluate.py`. It ends badly by raising a Failure, which is printed as one line.
It imports what is heavy only when it runs, so that `--help` is quick.
"""

import io
import os
import sys

import click

from argyll import __version__
from argyll.cli import (
    audit,
    batches,
    catalog,
    evaluate,
    flows,
    namespaces,
    overview,
    recovery,
    replan,
    schedules,
    serve,
    signals,
    tokens,
    triggers,
    work,
)
from argyll.cli.errors import Failure, harmless
from argyll.files import BadFile
from argyll.local.process import LocalError

_SECTIONS: dict[str, list[click.Command]] = {
    "Try it": [serve.dev, evaluate.evaluate],
    "Your Steps": [work.work],
    "The catalog": [
        catalog.apply,
        catalog.delete,
        catalog.export,
        catalog.steps,
        catalog.feeds,
        catalog.connections,
    ],
    "Flows": [flows.plan, flows.run, flows.flows, flows.show, flows.events, recovery.erase],
    "Signals": [signals.signal, signals.waits],
    "Schedules": [schedules.schedules, schedules.backfill],
    "Triggers": [triggers.triggers, triggers.failures, triggers.replay],
    "Recovery": [
        overview.overview,
        recovery.cancel,
        recovery.retry,
        recovery.resolve,
        recovery.settle,
        replan.replan,
        batches.batches,
        recovery.pause,
        recovery.resume,
        audit.audit,
    ],
    "Teams": [tokens.tokens, namespaces.namespaces],
    "Production": [serve.migrate, serve.web, serve.worker, serve.beat, serve.rekey],
}


class _Sectioned(click.Group):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for word in args:
            # Python has put half a character for each byte that it can't read. A file may have any name.
            if any("\ud800" <= each <= "\udfff" for each in word) and not os.path.exists(word):
                shown = harmless(os.fsencode(word).decode(errors="backslashreplace"))
                raise click.UsageError(f"the argument {shown} is not UTF-8 text", ctx)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except BadFile as mistake:
            raise Failure(str(mistake)) from None
        except LocalError as error:  # it may quote lines of a log
            raise click.ClickException(str(error)) from error

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in _SECTIONS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{each.name:<11}", each.get_short_help_str(70)) for each in commands])


@click.group(
    cls=_Sectioned,
    commands=[command for commands in _SECTIONS.values() for command in commands],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__)
def main() -> None:
    """Argyll plans, calls, retries and rolls back the Steps that lead to your goals.

    Commands find the engine at ARGYLL_URL, and give it the token in ARGYLL_TOKEN.
    """
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # either may be closed
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # not every terminal has every character
