"""The `argyll` command. Each subcommand imports what is heavy only when it runs."""

import click

from argyll.cli import dev, serve


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="argyll")
def main() -> None:
    """Argyll plans, calls, retries and rolls back the Steps that lead to your goals."""


main.add_command(dev.dev)
main.add_command(serve.migrate)
main.add_command(serve.web)
main.add_command(serve.worker)
main.add_command(serve.beat)
