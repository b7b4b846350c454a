"""Brings a database up to date by running the numbered SQL files that it has not seen."""

from importlib.resources import files

from argyll.store.postgres.database import connect

_LOCK = 0x617267796C6C  # "argyll"


def migrate(url: str) -> list[str]:
    """Returns the names of the migrations it ran. They commit together or not at all."""
    known = sorted(files("argyll.store").joinpath("migrations").iterdir(), key=lambda file: file.name)
    with connect(url) as connection, connection.transaction():
        # A second process waits here, and then finds nothing left to do.
        connection.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK])
        connection.execute("CREATE TABLE IF NOT EXISTS migration (name text PRIMARY KEY)")
        done = {name for (name,) in connection.execute("SELECT name FROM migration")}
        pending = [file for file in known if file.name.endswith(".sql") and file.name not in done]
        for file in pending:
            connection.execute(file.read_bytes())
            connection.execute("INSERT INTO migration VALUES (%s)", [file.name])
    return [file.name for file in pending]
