"""Today's engine on the database that a release left."""

import json
import re
import time
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path

import psycopg

from argyll.local.database import migrate
from argyll.model.values.instants import rfc3339
from tests.support import Stack

_DOWNTIME = 120_000  # long enough for retries, timers and the schedule's tick to fall due
_A_WEEK = 7 * 86_400_000


class Dump:
    def __init__(self, number):
        self.sql = Path(__file__).with_name(f"format_{number}.sql").read_text()
        self.record = json.loads(Path(__file__).with_name(f"format_{number}.json").read_text())

    def restore(self, url):
        """Returns by how much its instants were moved."""
        shift = int(time.time() * 1000) - _DOWNTIME - self.record["made_at"]
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
            connection.execute(self._moved(self.sql, shift))
        return shift

    @contextmanager
    def upgraded(self, *kinds, **settings):
        """A stack on the migrated dump. Its `answers` are what that release gave."""
        with Stack(None, **settings) as stack:
            shift = self.restore(stack.database_url)
            migrate(stack.database_url)
            for kind in kinds:
                stack.start(kind)
            stack.answers = json.loads(self._moved(json.dumps(self.record["answers"]), shift))
            yield stack

    def _moved(self, text, shift):
        """With every instant later by `shift`, so that the dump never grows old."""

        def milliseconds(found):
            is_an_instant = abs(int(found[0]) - self.record["made_at"]) < _A_WEEK
            return str(int(found[0]) + shift * is_an_instant)

        def written(found):
            return rfc3339(round(datetime.fromisoformat(found[0]).timestamp() * 1000) + shift)

        return re.sub(r"\d{4}-\d\d-\d\dT[\d:.]+Z", written, re.sub(r"\b\d{13}\b", milliseconds, text))


def found(api, **query):
    return " ".join(flow["id"] for flow in api.post("/engine/flows/query", query).json()["flows"])


def only(new, old):
    """What `new` has at the places where `old` has something."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: only(new[key], old[key]) for key in old if key in new}
    if isinstance(new, list) and isinstance(old, list) and len(new) == len(old):
        return list(map(only, new, old))
    return new
