"""Migrating and rekeying from the command line, where every failure is one plain line."""

from collections.abc import Callable, Iterator, Mapping

import psycopg
from psycopg.conninfo import conninfo_to_dict

from argyll import settings
from argyll.core.items import attention
from argyll.core.state.flow import Flow
from argyll.core.state.graph import Graph
from argyll.local.process import LocalError
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.sensitive import HOW_TO_MAKE_ONE, KEYS_VARIABLE
from argyll.model.errors import Unavailable
from argyll.model.flows.attention import Entry
from argyll.store.forms.encryption import Keys
from argyll.store.forms.flows import StoredFlow
from argyll.store.postgres import migrate as migrations
from argyll.store.postgres.database import NOT_MIGRATED, connect, is_migrated
from argyll.store.postgres.rekeying import Moved, rekey


def database_url(environ: Mapping[str, str]) -> str:
    url = environ.get("DATABASE_URL", "").strip()
    if not url.startswith(("postgresql://", "postgres://")):
        raise LocalError("DATABASE_URL must be set to a postgresql:// URL")
    if not _is_well_formed(url):
        # The driver's own complaint would quote the password.
        raise LocalError("DATABASE_URL is not a valid URL: percent-encode any special characters")
    return url


def bring_up_to_date(environ: Mapping[str, str]) -> list[str]:
    try:
        return migrate(database_url(environ))
    except Unavailable as error:
        raise LocalError(str(error).splitlines()[0]) from error
    except (psycopg.Error, migrations.UnreadableFlow) as error:
        raise LocalError(f"cannot migrate the database: {str(error).splitlines()[0]}") from error


def is_in_use(environ: Mapping[str, str]) -> bool:
    """Whether it has Flows, definitions or namespaces, or else another program's tables."""
    try:
        with connect(database_url(environ)) as connection:
            found = connection.execute(
                "SELECT table_name FROM information_schema.tables WHERE table_schema = current_schema()"
            )
            if not (tables := {name for (name,) in found}) >= {"flow_state", "definition"}:
                return bool(tables)
            kept = tables & {"flow_state", "definition", "namespace"}
            return any(connection.execute(f"SELECT FROM {name} LIMIT 1").rowcount for name in kept)
    except (Unavailable, psycopg.Error) as error:
        raise LocalError(str(error).splitlines()[0]) from error


def move_to_first_key(environ: Mapping[str, str]) -> Iterator[Moved]:
    if not (keys := Keys(settings.encryption_keys(environ))):
        raise LocalError(f"{KEYS_VARIABLE} is not set, so there is no key to move to: {HOW_TO_MAKE_ONE}")
    try:
        with connect(database_url(environ)) as connection:
            if not is_migrated(connection):
                raise LocalError(NOT_MIGRATED)
            connection.set_up()  # so that it can enter each namespace, behind a pooler too
            yield from rekey(connection, keys)
    except (Unavailable, psycopg.Error) as error:
        raise LocalError(f"{str(error).splitlines()[0]}. It is safe to run this command again") from error


def migrate(url: str) -> list[str]:
    """Returns the names of the migrations it ran. They commit together or not at all."""
    return migrations.run(url, _entries_under)


def _entries_under(plan: Plan) -> Callable[[StoredFlow], Iterator[Entry]]:
    graph = Graph(plan)

    def entries(stored: StoredFlow) -> Iterator[Entry]:
        stored.plan = plan
        return (entry for entry, _ in attention.entries(Flow(stored.head, graph, stored)))

    return entries


def _is_well_formed(url: str) -> bool:
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        return False
    # An unescaped @ or / in a password spills the rest of it into the host or the port.
    return "@" not in str(parts.get("host", "")) and set(str(parts.get("port", ""))) <= set("0123456789,")
