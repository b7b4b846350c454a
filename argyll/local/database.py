"""Migrating from the command line, where every failure is one plain line."""

from collections.abc import Mapping

import psycopg
from psycopg.conninfo import conninfo_to_dict

from argyll.local.errors import LocalError
from argyll.model.errors import Unavailable
from argyll.store.postgres.migrate import migrate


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
    except psycopg.Error as error:
        raise LocalError(f"cannot migrate the database: {str(error).splitlines()[0]}") from error


def _is_well_formed(url: str) -> bool:
    try:
        parts = conninfo_to_dict(url)
    except (psycopg.Error, UnicodeError):
        return False
    # An unescaped @ or / in a password spills the rest of it into the host or the port.
    return "@" not in str(parts.get("host", "")) and set(str(parts.get("port", ""))) <= set("0123456789,")
