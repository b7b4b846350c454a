"""The threads on which a worker reads outboxes: one for each whose lease it has, and a few for their starts.

The lease only spares the application's database. Two readers at once would do no harm.
"""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

from argyll.engine.engine import Engine
from argyll.engine.outbox import OutboxReader
from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.headers import fill_in, variables_in
from argyll.model.definitions.triggers import Outbox, OutboxTrouble
from argyll.model.errors import Invalid, Unavailable
from argyll.store.interface.operations import TRIGGERS_FAILED

log = logging.getLogger(__name__)

_LEASE_MS = 700  # with one renewal's time on top, another worker takes over within a second
RENEW_SECONDS = 0.15
_REST_SECONDS = 2  # after trouble
_POLL_SECONDS = 0.04
_ROWS_AT_ONCE = 8  # of all outboxes. Their starts share commits
_POOL = ThreadPoolExecutor(_ROWS_AT_ONCE, "outbox-row")


class Outboxes:
    """Those of one namespace."""

    def __init__(self, engine: Engine, is_stopping: Callable[[], bool]) -> None:
        self._engine = engine
        self._is_stopping = is_stopping
        self._name = secrets.token_hex(8)
        self._leases: dict[tuple[str, Outbox], float] = {}  # when each ends, by this process's clock
        self._threads: dict[str, threading.Thread] = {}
        self._rests_until: dict[str, float] = {}

    def look(self, catalog: Catalog) -> bool:
        """Takes or renews the leases, and says if there is an outbox. It asks no application's database."""
        outboxes = {id: each.outbox for id, each in catalog.triggers.items() if each.outbox}
        for id, outbox in outboxes.items():
            self._lease(id, outbox)
        return bool(outboxes)

    def _lease(self, id: str, outbox: Outbox) -> None:
        store, now = self._engine.store, time.monotonic()
        if now >= self._rests_until.get(id, 0) and store.triggers.lease(
            id, self._name, store.now() + _LEASE_MS
        ):
            self._leases[id, outbox] = now + _LEASE_MS / 1000
            if not ((thread := self._threads.get(id)) and thread.is_alive()):
                thread = threading.Thread(target=self._read, args=[id, outbox], name="outbox", daemon=True)
                self._threads[id] = thread
                thread.start()

    def _read(self, id: str, outbox: Outbox) -> None:
        store = self._engine.store
        with suppress(Unavailable):  # the lease then ends by itself
            try:
                self._read_while_leased(id, outbox)
                return
            except (OutboxTrouble, Invalid) as trouble:
                self._report(id, f"the outbox can't be read: {trouble}")
                store.metrics.add({TRIGGERS_FAILED: 1})
            except Unavailable:
                raise
            except Exception:
                log.exception("the outbox of trigger %s could not be read, and will be tried again", id)
            # Another worker may have the secret, or a route, that this one lacks.
            self._rests_until[id] = time.monotonic() + _REST_SECONDS

    def _read_while_leased(self, id: str, outbox: Outbox) -> None:
        engine = self._engine
        if why := engine.environ.refusal(*variables_in(outbox.database)):
            raise Invalid(why)
        name = f"{engine.namespace.id}/{id}" if engine.namespace.number else id
        with closing(engine.open_outbox(fill_in(outbox.database, engine.environ), name)) as table:
            reader = OutboxReader(self._engine, id, table)
            reported: object = object()
            while not self._is_stopping() and (began := time.monotonic()) < self._leases[id, outbox]:
                has_more = reader.take_turn(_POOL.map)
                if (trouble := reader.trouble) != reported:
                    self._report(id, trouble and f"the outbox is not emptied: {trouble}")
                    reported = trouble
                if not has_more:  # a database that is slow to answer is asked less often
                    time.sleep(max(_POLL_SECONDS, min(time.monotonic() - began, 1)))

    def _report(self, id: str, trouble: str | None) -> None:
        if self._engine.store.triggers.record_trouble(id, trouble) and trouble:
            log.warning("trigger %s: %s", id, trouble)
