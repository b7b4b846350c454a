"""The commands that run an engine: those of production, which the environment alone sets up, and `dev`."""

import os
import signal
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import NoReturn

import click

from argyll.local.engine import ROOT, command


@click.command()
def migrate() -> None:
    """Bring the database at DATABASE_URL up to date."""
    from argyll.local.database import bring_up_to_date

    applied = bring_up_to_date(os.environ)
    click.echo(f"Applied {', '.join(applied)}." if applied else "The database is up to date.")


@click.command()
def rekey() -> None:
    """Encrypt what is stored anew, with the first of ARGYLL_ENCRYPTION_KEYS.

    It works on DATABASE_URL, and the engine can run meanwhile. First give every process these same keys.
    """
    from argyll.cli.views import screen
    from argyll.local.database import move_to_first_key

    moved, left = Counter[str](), 0
    for kind, id, error in move_to_first_key(os.environ):
        if error:
            left += 1
            click.echo(f"Not moved: {kind} {id!r}: {error}", err=True)
        else:
            moved[kind] += 1
    if moved:
        counts = ", ".join(screen.counted(count, kind) for kind, count in moved.items())
        click.echo(f"Moved {counts} to the first key.")
    if left:
        raise click.ClickException(f"{left} could not be moved, so keep the other keys")
    if not moved:
        click.echo("Everything is under the first key. Only backups need the others.")


@click.command()
def web() -> None:
    """Serve the API and the console."""
    _become("web")


@click.command()
def worker() -> None:
    """Call services and move Flows on."""
    _become("worker")


@click.command()
def beat() -> None:
    """Drive deadlines, health polls and schedules."""
    _become("beat")


def _become(kind: str) -> NoReturn:
    # gunicorn and Celery import from the current folder first, where a user may have a web.py.
    os.chdir(ROOT)
    arguments = command(kind)
    os.execv(arguments[0], arguments)


@click.command()
@click.option(
    "--port",
    type=click.IntRange(1, 65535),
    default=8080,
    envvar="PORT",
    show_default=True,
    show_envvar=True,
    help="The port of the API and the console.",
)
@click.option(
    "--data",
    type=click.Path(file_okay=False, resolve_path=True, path_type=Path),
    default=".argyll",
    show_default=True,
    help="The folder for the database and the logs.",
)
@click.option("--example", is_flag=True, help="Also open the example shop, and run some orders through it.")
@click.option("--adopt", is_flag=True, help="Use the database at DATABASE_URL although it is in use.")
def dev(port: int, data: Path, example: bool, adopt: bool) -> None:
    """Run an engine on loopback, until Ctrl-C.

    It brings its own Postgres and Redis, unless DATABASE_URL or REDIS_URL names yours.
    """
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            _run(port, data, example, adopt)
    except OSError as error:
        raise click.ClickException(str(error)) from error
    click.echo("\nStopped.")


def _run(port: int, data: Path, example: bool, adopt: bool) -> None:
    from argyll.cli.views.screen import say
    from argyll.local.stack import LocalStack, claim

    _keep_loopback_off_proxies()
    with claim(data), ExitStack() as running:
        say(f"Starting Argyll, with its data in {data}")
        if example:
            from argyll.cli import tour

            stack = running.enter_context(LocalStack(port, data, adopt=adopt, more_settings=tour.settings))
            tour.give(stack, data, running)
        else:
            stack = running.enter_context(LocalStack(port, data, adopt=adopt))
        say()
        say("Console: ", (f"{stack.url}/", "bold"))
        say(f"Logs:    {stack.logs}")
        say("Press Ctrl-C to stop.")
        while True:
            time.sleep(0.2)
            stack.check()


def _keep_loopback_off_proxies() -> None:
    direct = os.environ.get("no_proxy") or os.environ.get("NO_PROXY", "")
    if direct != "*":
        os.environ["no_proxy"] = f"127.0.0.1,localhost,{direct}"
