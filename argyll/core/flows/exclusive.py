"""When a Flow holds its exclusive keys."""

from typing import NamedTuple

from argyll.core.state.transition import Transition
from argyll.model.flows.state import Head, KeyState
from argyll.model.waiting.exclusive import KeyChange, KeyMove


class Ahead(NamedTuple):
    key: str
    flow_id: str


def is_queued(head: Head) -> bool:
    return head.keys is KeyState.QUEUED and not head.end


def ahead_of(flow_id: str, firsts: dict[str, str]) -> Ahead | None:
    """`firsts` has the first Flow in the queue of each key."""
    return next((Ahead(key, first) for key, first in firsts.items() if first != flow_id), None)


def take_if_first(t: Transition) -> bool:
    """A Flow that is first stays so until it leaves, because others join only at the end."""
    keys = t.flow.exclusive_keys()
    if t.world.first_in_queues(keys) != dict.fromkeys(keys, t.head.id):
        return False
    t.head.keys = KeyState.TAKEN
    t.effects.exclusive[t.head.id] = KeyChange(KeyMove.TAKE, keys)
    return True


def leave(t: Transition) -> None:
    if t.head.keys is not KeyState.NONE and not t.head.parent:
        t.effects.exclusive[t.head.id] = KeyChange(KeyMove.LEAVE, t.flow.exclusive_keys())
