"""Who has been heard of, what they should stop, and who has fallen silent."""

import logging
import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NoReturn

from argyll.engine.holds.runners import Asker
from argyll.model.errors import Unavailable
from argyll.model.flows.due import Hint
from argyll.model.flows.leases import Ask, Lease, Progress, Reported
from argyll.store.interface import Store
from argyll.store.interface.operations import SILENCE_MS
from argyll.store.interface.runners import Heartbeat, Seen

log = logging.getLogger(__name__)

_SEEN_EVERY_MS = 1000
_OUTAGE_MS = 5000
_MOST_SILENT = 2000


class Heartbeats:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: dict[str, Seen] = {}  # as this process last wrote them
        self._told: dict[str, set[str]] = {}  # by runner: the leases that it has been told to stop

    def hear(self, arrived: Collection[Asker], waiting: Collection[Asker]) -> None:
        """One statement records those that have arrived, and fills in `stop` for all."""
        now, askers = self._store.now(), [each for each in (*arrived, *waiting) if each.ask.holding]
        seen = {each.ask.runner: self._as_seen(each.ask, now) for each in arrived}
        changed = [each for each in seen.values() if self._has_changed(each)]
        beats = [beat for each in arrived for beat in _beats(each.ask, now)]
        held = {lease.number for each in askers for lease in each.ask.holding.values() if lease}
        over = self._store.runners.hear(changed, beats, held) if changed or beats or held else set()
        self._seen |= {each.id: each for each in changed}
        for asker in askers:
            ask = asker.ask
            asker.stop = [text for text, lease in ask.holding.items() if not lease or lease.number in over]
            # Only news ends a wait, or a runner whose function can't stop would ask without a pause.
            asker.has_news |= not self._told.get(ask.runner, set()).issuperset(asker.stop)
            self._told[ask.runner] = set(asker.stop)

    def forget_silent(self, now: int) -> None:
        for id in [id for id, seen in self._seen.items() if seen.live_until < now]:
            del self._seen[id]
            self._told.pop(id, None)

    def _as_seen(self, ask: Ask, now: int) -> Seen:
        steps = None if ask.steps is None else tuple(sorted(ask.steps))
        lasts = max(ask.wait + SILENCE_MS, ask.shortest_heartbeat or 0)
        return Seen(ask.runner, steps, len(ask.holding), now, now + lasts)

    def _has_changed(self, seen: Seen) -> bool:
        if not (before := self._seen.get(seen.id)) or before[:3] != seen[:3]:
            return True
        return max(seen.last_seen - before.last_seen, seen.live_until - before.live_until) >= _SEEN_EVERY_MS


def _beats(ask: Ask, now: int) -> Iterator[Heartbeat]:
    """Progress counts as a heartbeat too."""
    reported = [
        each.lease for each in ask.reports if isinstance(each, Reported) and type(each.word) is Progress
    ]
    leases: list[Lease | None] = [*ask.holding.values(), *reported]
    by_length = defaultdict(set)
    for lease in leases:
        if lease and lease.needs_beats_from < now:
            by_length[lease.heartbeat].add(lease.number)
    return (Heartbeat(tuple(sorted(numbers)), now + length) for length, numbers in by_length.items())


def keep_listening(store: Store) -> NoReturn:
    """For a thread of web. By this, workers tell a service that is silent from one that nobody could hear."""
    while True:
        try:
            store.runners.note_listening()
        except Unavailable:
            pass
        except Exception:
            log.exception("web could not note that it listens")
        time.sleep(1)


class Silences:
    """For a worker's sweep. Nobody could be heard during an outage, so runners get a moment after one."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._looked_at = self._trusted_from = 0

    def find(self) -> list[Hint]:
        found, now = self._store.runners.silent(_MOST_SILENT), self._store.now()
        if now - self._looked_at > _OUTAGE_MS:
            self._trusted_from = now + _OUTAGE_MS
        self._looked_at = now
        return found if now >= self._trusted_from else []
