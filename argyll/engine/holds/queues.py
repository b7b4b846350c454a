"""The one way in which work joins a queue, and the one way in which it leaves."""

from collections.abc import Collection, Iterable, Iterator

from argyll.engine.holds.gates import Gate
from argyll.model.flows.due import Hint
from argyll.model.flows.holds import Hold, HoldKind, Place, Seat, Slot, Work
from argyll.model.waiting.priority import Turns
from argyll.store.interface import Store
from argyll.store.interface.due import DueStore

_ORDER = {kind: number for number, kind in enumerate(HoldKind)}
_MOST_LOOKS = 32  # in one round, since each may take two queries
_CHORES_MS = 25
_LOOK_AGAIN_MS = 100  # for when another worker has the released work, and may not come back for more


class Queues:
    """The queues of held work, as one worker sees them. Only `admit` may be called by several threads."""

    def __init__(self, store: Store, gates: Iterable[Gate], known: dict[Hold, Turns] | None = None) -> None:
        """`known` is for a caller that takes the work out by itself, and keeps this up to date."""
        self._due = store.due
        self._gates = {gate.kind: gate for gate in sorted(gates, key=lambda gate: _ORDER[gate.kind])}
        self._known = {} if known is None else known  # with more work than room, the last to be served last
        self._look_at: dict[Hold, int] = {}

    def admit(self, work: Work, place: Place, released_by: Hold | None) -> Hold | list[Slot | Seat]:
        """The hold that keeps the work back. If there is none, the slots that it must take.

        Work passes no queue, except those at which it has had its turn. If it had to wait there again,
        two queues could send it back and forth for ever.
        """
        turns_had = _ORDER[released_by.kind] if released_by else -1
        slots = []
        for kind, gate in self._gates.items():
            if not (hold := gate.hold_for(work)):
                continue
            is_behind = self._known and _ORDER[kind] > turns_had and hold.queue in self._known
            verdict = hold if is_behind else gate.take(hold, work, place)
            if isinstance(verdict, Hold):
                for each in self._gates.values():
                    each.free([place])
                return verdict
            if verdict:
                slots.append(verdict)
        return slots

    def free(self, places: Collection[Place]) -> None:
        """These attempts are over, or will not be made."""
        for kind, gate in self._gates.items() if places else ():
            if gate.free(places):
                self.look_at(hold for hold in self._known if hold.kind is kind)

    def look_at(self, holds: Iterable[Hold]) -> None:
        """These queues may have gained work or room."""
        self._look_at.update((hold, 0) for hold in holds if hold.kind in self._gates)

    def next_at(self, now: int) -> int | None:
        """When `release` must next be called."""
        chores = [now + _CHORES_MS for gate in self._gates.values() if gate.has_chores()]
        return min([*self._look_at.values(), *chores], default=None)

    def release(self, now: int) -> Iterator[Hint]:
        """The work that there is room for. If this raises, the sweep has that queue looked at again."""
        for gate in self._gates.values():
            if gate.has_chores():
                self.look_at(hold for hold in gate.do_chores() if hold in self._known)
        if holds := [hold for hold, at in self._look_at.items() if at <= now][:_MOST_LOOKS]:
            queues = list(dict.fromkeys([*self._known, *holds]))
            for hold in holds:
                yield from self._release(hold, queues, now)

    def _release(self, hold: Hold, queues: list[Hold], now: int) -> list[Hint]:
        del self._look_at[hold]
        room = self._gates[hold.kind].room(hold, queues)
        turns = self._known.get(hold) or Turns()
        hints, found = self._due.release(hold, room.work) if room.work else ([], 0)
        if found < room.work:  # there is room for all, so new work need not wait
            self._known.pop(hold, None)
            return hints
        if hints:
            self._known.pop(hold, None)
        self._known[hold] = turns
        if wait := _LOOK_AGAIN_MS if room.work else room.ask_again_in:
            self._look_at[hold] = now + wait
        share_next_turns(self._due, hold, turns, hints)
        return hints


def share_next_turns(due: DueStore, hold: Hold, turns: Turns, released: Collection[Hint]) -> None:
    """For a queue with more work than room: lower work, and work with no tenant, must not wait for ever."""
    if of_tenants := sum(1 for hint in released if hint.tenant):
        due.give_turns(hold, of_tenants)
    if for_lower_work := turns.count(len(released)):
        due.promote(hold, for_lower_work)


class Claim:
    """A worker's leave for one transition to begin attempts, and the room that it has taken for them.

    It lasts through all the tries of that transition. So if a commit got no answer, the next try finds the
    attempts that are already its own.
    """

    def __init__(self, id: str, queues: Queues, most: int = 1, for_runners: bool = False) -> None:
        self.id = id
        self.for_runners = for_runners  # it begins no other work
        self.most = most  # attempts
        self.released: dict[str, Hold] = {}  # by token: the queue at whose front some work has come
        self.in_doubt: list[str] = []  # the tokens that an unanswered commit may have claimed
        self._queues = queues
        self._places: set[Place] = set()

    def admit(self, work: Work) -> Hold | list[Slot | Seat]:
        self._places.add(place := Place(self.id, work.token))
        return self._queues.admit(work, place, self.released.get(work.token))

    def lose(self, in_doubt: Iterable[str]) -> None:
        """A try was not committed, or not for certain."""
        self.in_doubt += [token for token in in_doubt if token not in self.in_doubt]
        kept = {Place(self.id, token) for token in self.in_doubt}
        self._queues.free(self._places - kept)
        self._places = kept

    def end(self, renewed: set[Place], to_send: set[Place]) -> None:
        """Frees its own places and those that it was to renew, but for the attempts that will now be made."""
        self._queues.free((self._places | renewed) - to_send)
        if not self.for_runners:
            self._queues.look_at(self.released.values())
