"""One worker's part of a Connection's rate: the grants that it holds, and any Retry-After."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass, field

from argyll.model.definitions.connections import Connection
from argyll.model.flows.holds import Limit, Place
from argyll.model.waiting import rates
from argyll.model.waiting.rates import Grant, Rate
from argyll.store.interface.due import Traffic, TrafficStore

_IDLE_MS = 100  # then calls that nobody wants go back, for other workers to use


@dataclass(slots=True)
class _OpenGrant:
    rate: Rate
    grant: Grant
    used: int = 0
    last_at: int = 0
    connecting: set[Place] = field(default_factory=set)  # the calls that have begun and not left

    def left(self, now: int) -> int:
        return self.grant.calls - self.used if now <= self.grant.closes_at else 0


class Allowance:
    """Only `begin` keeps the rate. `set_aside` keeps a worker from claiming more than it could begin.

    Any thread may use it. `read`, `take`, `take_one` and `give_back` ask the store, and the rest never waits.
    """

    def __init__(self, store: TrafficStore, connection_id: str) -> None:
        self.read_at = 0
        self.held_until = 0  # by a Retry-After
        self.last_reached = Limit.RATE
        self._stored_until = 0  # `held_until`, as far as the store knows it
        self._store = store
        self._id = connection_id
        self._lock = threading.Lock()
        self._grants: list[_OpenGrant] = []  # in the order in which they open
        self._set_aside: dict[Place, int] = {}  # when the call that is meant for each is lost

    @property
    def has_chores(self) -> bool:
        """While it has, `give_back` must be called many times a second."""
        return bool(self._grants) or self.held_until > self._stored_until

    def read(self, now: int) -> Traffic:
        traffic = self._store.read(self._id)
        self.read_at, self._stored_until = now, traffic.held_until
        self.hold_back(traffic.held_until)
        return traffic

    def hold_back(self, until: int) -> None:
        with self._lock:
            self.held_until = max(self.held_until, until)

    def spare(self, now: int) -> int:
        with self._lock:
            return self._spare(now)

    def set_aside(self, place: Place, now: int) -> bool:
        with self._lock:
            if self._spare(now) > 0:
                self._set_aside[place] = self._grants[-1].grant.closes_at
            return place in self._set_aside

    def forget(self, places: Iterable[Place]) -> None:
        with self._lock:
            for place in places if self._grants or self._set_aside else ():
                self._set_aside.pop(place, None)
                for each in self._grants:
                    each.connecting.discard(place)

    def begin(self, connection: Connection, place: Place, now: int) -> int | None:
        """Counts a call and returns 0, or says how long to wait before asking again. None if it may not."""
        if now < self.held_until:
            return None
        if not connection.rate:
            return 0
        with self._lock:
            if not (each := next((one for one in self._grants if one.left(now)), None)):
                return None
            if now < each.grant.opens_at:
                return each.grant.opens_at - now
            each.used, each.last_at = each.used + 1, now
            each.connecting.add(place)
            self._set_aside.pop(place, None)
            return 0

    def sent(self, place: Place, now: int) -> None:
        """Counts the call from now, or one that had a slow handshake would arrive too close to later ones."""
        with self._lock:
            for each in self._grants:
                if place in each.connecting:
                    each.connecting.remove(place)
                    each.last_at = now

    def take(self, rate: Rate, wanted: int, now: int) -> bool:
        """Adds a grant of at most so many calls, if the rate has room."""
        while True:
            before = self._store.read(self._id).counted
            after, grant = rates.take(rate, before, wanted, now)
            if not grant:
                return False
            if self._store.recount(self._id, before, after):
                with self._lock:
                    self._grants.append(_OpenGrant(rate, grant))
                    self._grants.sort(key=lambda each: each.grant.opens_at)
                return True

    def take_one(self, connection: Connection, now: int) -> bool:
        """For a call that is claimed and whose grant has run out, as after a slow commit."""
        if not connection.rate or now < self.held_until:
            return False
        self.give_back(now)
        return self.take(connection.rate, 1, now)

    def give_back(self, now: int) -> bool:
        """Stores any Retry-After, closes the grants that are of no more use, and returns if there were any.

        After an Outage they are not closed again, since the first try may have been written.
        """
        if (until := self.held_until) > self._stored_until:
            self._store.hold_back(self._id, until)
            self._stored_until = until
        with self._lock:
            self._spare(now)
            done = [each for each in self._grants if self._is_done(each, now)]
            self._grants = [each for each in self._grants if not self._is_done(each, now)]
        while done:
            after = before = self._store.read(self._id).counted
            for each in done:
                last_at = each.grant.counted_at if each.connecting else each.last_at
                after = rates.close(each.rate, after, each.grant, each.used, last_at)
            if self._store.recount(self._id, before, after):
                return True
        return False

    def _is_done(self, each: _OpenGrant, now: int) -> bool:
        if each.connecting:
            return now > each.grant.counted_at
        is_idle = not self._set_aside and now > max(each.grant.opens_at, each.last_at) + _IDLE_MS
        return is_idle or not each.left(now)

    def _spare(self, now: int) -> int:
        self._set_aside = {place: until for place, until in self._set_aside.items() if until >= now}
        return sum(each.left(now) for each in self._grants) - len(self._set_aside)
