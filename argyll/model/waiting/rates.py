"""A rate that several workers share. Each takes grants of a few calls from one count.

A grant's calls are counted as if they left at the last moment that it allows. When it is closed, they
are counted at the time that the last one did leave. So no call is counted earlier than it left,
and a worker that dies with a grant can only waste it.
"""

from collections import Counter
from typing import NamedTuple, TypeAlias

from msgspec import Struct

LOOK_AHEAD_MS = 200  # a grant may open this much later, so that its work is claimed in the meantime
OPEN_MS = 1000
CONNECTING_MS = 1000  # for a call that begins at a grant's last moment

_MOST_MARGIN_MS = 250
_ENTRIES_IN_A_WINDOW = 100

Counted: TypeAlias = tuple[tuple[int, int], ...]
"""Instants, oldest first, each with the number of calls that are counted as beginning then."""


class Rate(Struct, frozen=True):
    limit: int
    per: int

    @property
    def window(self) -> int:
        """A little more than `per`, because a service sees some calls sooner after they begin than others."""
        return self.per + min(self.per // 20, _MOST_MARGIN_MS)

    def round_up(self, instant: int) -> int:
        """Keeps the count short, however high the limit."""
        step = max(self.per // _ENTRIES_IN_A_WINDOW, 1)
        return -(-instant // step) * step


class Grant(NamedTuple):
    """Leave to begin this many calls, between two instants."""

    calls: int
    opens_at: int
    counted_at: int

    @property
    def closes_at(self) -> int:
        return self.opens_at + OPEN_MS


def room_at(rate: Rate, counted: Counted, instant: int) -> int:
    return rate.limit - sum(calls for at, calls in counted if at + rate.window > instant)


def next_room(rate: Rate, counted: Counted, now: int, calls: int = 1) -> int:
    """The first instant from now at which so many calls may begin. They must be within the limit."""
    excess = sum(count for _, count in counted) + calls - rate.limit
    for at, count in counted:
        if excess <= 0:
            break
        now, excess = max(now, at + rate.window), excess - count
    return now


def take(rate: Rate, counted: Counted, wanted: int, now: int) -> tuple[Counted, Grant | None]:
    """As many of the wanted calls as may begin now. If none may, as many as may begin very soon."""
    room = room_at(rate, counted, now)
    calls = min(wanted, room if room > 0 else room_at(rate, counted, now + LOOK_AHEAD_MS))
    if calls <= 0:
        return counted, None
    opens_at = next_room(rate, counted, now, calls)
    grant = Grant(calls, opens_at, rate.round_up(opens_at + OPEN_MS + CONNECTING_MS))
    current = Counter({at: count for at, count in counted if at + rate.window > now})
    return _in_order(current + Counter({grant.counted_at: calls})), grant


def close(rate: Rate, counted: Counted, grant: Grant, used: int, last_at: int) -> Counted:
    """Gives back what was not used. A grant must be closed only once."""
    others = Counter(dict(counted)) - Counter({grant.counted_at: grant.calls})
    return _in_order(others + Counter({rate.round_up(last_at): used}))


def _in_order(counts: Counter[int]) -> Counted:
    return tuple(sorted(counts.items()))
