"""Runners and their heartbeats, for the store in memory."""

from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING

from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold
from argyll.model.waiting.priority import Rank
from argyll.store.interface.runners import LISTENING_GAP_MS, Heartbeat, Listening, Offered, Seen

if TYPE_CHECKING:
    from argyll.store.memory.store import MemoryStore


class MemoryRunners:
    def __init__(self, store: "MemoryStore") -> None:
        self._store = store
        self._seen: dict[str, Seen] = {}
        self._heard_until: dict[int, int] = {}
        self._listening: Listening | None = None

    def hear(self, seen: Sequence[Seen], beats: Sequence[Heartbeat], held: Collection[int]) -> set[int]:
        for each in seen:
            before = self._seen.get(each.id, each)
            steps = (before.steps or ()) if each.steps is None else each.steps
            self._seen[each.id] = each._replace(
                steps=steps, live_until=max(before.live_until, each.live_until)
            )
        for leases, until in beats:
            self._heard_until |= {lease: max(until, self._heard_until.get(lease, 0)) for lease in leases}
        going_on = (owed.lease for owed, _ in self._store.due.rows.values())
        return set(held).difference(lease.number for lease in going_on if lease and not lease.should_stop)

    def offer(self, rooms: Mapping[Hold, int], most: int, runners: Collection[str]) -> Offered:
        due = self._store.due
        fronts = {hold: due.open_to(hold, runners) for hold in rooms}
        places = [
            (place, turn, hint)
            for turn, (hold, room) in enumerate(rooms.items())
            for place, hint in enumerate(fronts[hold])
            if place < room or hint.rank is Rank.COMPENSATION
        ]
        chosen = [hint for *_, hint in sorted(places)[:most]]
        due.leave_to_taker(chosen)
        return Offered(chosen, {hold for hold, front in fronts.items() if not set(front) <= set(chosen)})

    def is_heard(self, lease: int) -> bool:
        return self._heard_until.get(lease, 0) > self._store.now()

    def note_listening(self) -> None:
        now, last = self._store.now(), self._listening
        self._listening = Listening(last.since if last and now - last.until <= LISTENING_GAP_MS else now, now)

    def listening(self) -> Listening | None:
        return self._listening

    def silent(self, limit: int) -> list[Hint]:
        now = self._store.now()
        self._heard_until = {lease: until for lease, until in self._heard_until.items() if until > now}
        self._seen = {each.id: each for each in self.live()}
        return [hint for hint in self.falling_silent() if hint.at <= now][:limit]

    def falling_silent(self) -> list[Hint]:
        """Each lease, at the time when it does unless it is heard of."""
        due = self._store.due
        return [
            owed.hint(*row)._replace(at=max(lease.silent_at, self._heard_until.get(lease.number, 0)))
            for row, (owed, _) in due.rows.items()
            if (lease := owed.lease) and row not in due.raised
        ]

    def live(self) -> list[Seen]:
        return [each for _, each in sorted(self._seen.items()) if each.live_until > self._store.now()]
