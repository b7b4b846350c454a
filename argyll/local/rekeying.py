"""Rekeying from the command line, where every failure is one plain line."""

from collections.abc import Iterator, Mapping

import psycopg

from argyll import settings
from argyll.local.database import database_url
from argyll.local.errors import LocalError
from argyll.model.definitions.sensitive import HOW_TO_MAKE_ONE, KEYS_VARIABLE
from argyll.model.errors import Unavailable
from argyll.store.forms.encryption import Keys
from argyll.store.postgres.database import connect
from argyll.store.postgres.rekeying import Moved, rekey


def move_to_first_key(environ: Mapping[str, str]) -> Iterator[Moved]:
    if not (keys := Keys(settings.encryption_keys(environ))):
        raise LocalError(f"{KEYS_VARIABLE} is not set, so there is no key to move to: {HOW_TO_MAKE_ONE}")
    try:
        with connect(database_url(environ)) as connection:
            yield from rekey(connection, keys)
    except (Unavailable, psycopg.Error) as error:
        raise LocalError(f"{str(error).splitlines()[0]}. It is safe to run this command again") from error
