"""The production commands, which the environment alone sets up."""

import os
from typing import NoReturn

import click

from argyll.local.commands import ROOT, command


@click.command()
def migrate() -> None:
    """Bring the database at DATABASE_URL up to date."""
    from argyll.local.database import bring_up_to_date
    from argyll.local.errors import LocalError

    try:
        applied = bring_up_to_date(os.environ)
    except LocalError as error:
        raise click.ClickException(str(error)) from error
    click.echo(f"Applied {', '.join(applied)}." if applied else "The database is up to date.")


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
