"""The production commands, which the environment alone sets up."""

import os
from collections import Counter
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
    from argyll.local.database import move_to_first_key

    moved, left = Counter[str](), 0
    for kind, id, error in move_to_first_key(os.environ):
        if error:
            left += 1
            click.echo(f"Not moved: {kind} {id!r}: {error}", err=True)
        else:
            moved[kind] += 1
    if moved:
        counts = ", ".join(f"{count} {kind}{'s' * (count > 1)}" for kind, count in moved.items())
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
