"""The command that runs an application's Steps."""

from __future__ import annotations

import logging
import os
import signal
import subprocess
import sys
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

import click

from argyll.cli.arguments import client_at, url_option
from argyll.cli.catalog import as_options, feeds_option
from argyll.cli.errors import Failure

if TYPE_CHECKING:
    from argyll.sdk import Service
    from argyll.sdk._client.catalog import FeedChoice


@click.command()
@click.argument("target", metavar="MODULE:SERVICE")
@click.option("--concurrency", type=click.IntRange(1), help="How many calls run at once.  [default: 40]")
@click.option("--reload", is_flag=True, help="Start anew when a Python file below this folder changes.")
@click.option("--register/--no-register", default=True, help="Whether to register the Service first.")
@feeds_option
@url_option
def work(
    target: str,
    concurrency: int | None,
    reload: bool,
    register: bool,
    feeds: FeedChoice | None,
    url: str | None,
) -> None:
    """Run the functions of a Service, as a runner.

    For `shop = Service(...)` in shop.py, give shop:shop. At Ctrl-C or SIGTERM it finishes the work in hand.
    """
    from argyll.sdk import DefinitionError, EngineError
    from argyll.sdk._options import given

    if reload:
        _rerun_at_changes([sys.executable, *(each for each in sys.orig_argv[1:] if each != "--reload")])
        return
    try:
        service = _load(target)
        # After the import, so that the application's own settings for logging win.
        logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
        if not (log := logging.getLogger("argyll.sdk")).level:
            log.setLevel(logging.INFO)
        with client_at(url) as client:
            try:
                service.work(client=client, register=register, feeds=feeds, **given(concurrency=concurrency))
            except EngineError as refusal:
                raise EngineError(as_options(refusal.message), refusal.status) from None
    except DefinitionError as mistake:
        raise Failure(str(mistake)) from None


def _load(target: str) -> Service:
    """An error inside the module keeps its traceback."""
    from argyll.sdk import Service

    path, _, name = target.partition(":")
    path = path.removesuffix(".py").removeprefix("./").replace("/", ".")
    if not all(path.split(".")):
        raise Failure(f"expected MODULE:SERVICE, such as shop:shop, and got {target!r}")
    sys.path.insert(0, os.getcwd())
    if os.environ.get("DJANGO_SETTINGS_MODULE"):
        import_module("django").setup()
    try:
        module = import_module(path)
    except ModuleNotFoundError as error:
        if not f"{path}.".startswith(f"{error.name}."):
            raise
        raise Failure(f"there is no module {path!r} in this folder, or on Python's path") from None
    services = {each: value for each, value in vars(module).items() if isinstance(value, Service)}
    if not name and len(services) == 1:
        [name] = services
    if name not in services:
        choices = " or ".join(f"{path}:{each}" for each in services)
        raise Failure(f"{target} names no Service: " + (f"try {choices}" if choices else f"{path} has none"))
    return services[name]


def _rerun_at_changes(command: list[str]) -> None:
    """A process that ends by itself, as on a syntax error, is started again at the next change."""
    from watchfiles import PythonFilter, watch

    def start() -> subprocess.Popen[bytes]:
        # Python would take a cached module for a file that has changed within the same second.
        return subprocess.Popen(command, env=os.environ | {"PYTHONDONTWRITEBYTECODE": "1"})

    def finish(process: subprocess.Popen[bytes]) -> None:
        process.terminate()
        process.wait()

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    process = start()
    with suppress(KeyboardInterrupt):
        try:
            for _ in watch(".", watch_filter=PythonFilter(), ignore_permission_denied=True):
                click.echo("A file has changed, so the runner starts anew.", err=True)
                finish(process)
                process = start()
        finally:
            finish(process)
