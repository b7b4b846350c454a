"""One change to one Flow, as it is being decided."""

from collections.abc import Callable
from enum import IntEnum
from heapq import heappop, heappush
from itertools import count
from typing import Protocol

from argyll.core.state import Flow
from argyll.model.effects import Effects, Owed, Post
from argyll.model.events import Event
from argyll.model.feeds import Feed
from argyll.model.flows import Item
from argyll.model.messages import Letter
from argyll.model.policy import Policy
from argyll.model.scripts import Site
from argyll.model.steps import Step
from argyll.model.values import Json, JsonObject, Missing


class World(Protocol):
    """All that the rules know beyond the Flow itself."""

    now: int
    policy: Policy

    def evaluate(self, site: Site, values: JsonObject) -> Json | Missing:
        """Raises ScriptError."""

    def out_of_time(self) -> bool:
        """Whether this transition should commit what it has, and leave the rest to another."""

    def feed_values(self, feeds: list[Feed], /) -> JsonObject: ...

    def recall(self, memo_key: str) -> JsonObject | None: ...

    def hold(self, step: Step) -> str | None:
        """Why this worker should not call the Step's service now, if there is a reason."""

    def free_slot(self, step_id: str, cap: int, since: int, due_name: str) -> int | None:
        """A slot that nobody holds, and that is not owed to work which has waited longer."""

    def amend(self, flow_id: str, rule: Callable[["Transition"], None]) -> None:
        """Commits a change to an older Flow, if that still exists, whatever becomes of this transition."""


class Task(IntEnum):
    """What may need another look. The lower number always goes first, and the numbers are stored."""

    REVIEW = 10  # has a Step's work come to an end?
    EXAMINE = 20  # is an input met?
    DECIDE = 30  # is a Step ready?
    PRUNE = 40
    JUDGE = 50  # has the goal set succeeded or failed?
    CARRY = 60
    START = 70
    RUN = 80
    TALLY = 90
    UNDO = 100


class Transition:
    """Rules never call each other across Steps: they put tasks on the agenda, so no chain is too long."""

    def __init__(self, flow: Flow, world: World, claim: str | None = None) -> None:
        self.flow = flow
        self.head = flow.head
        self.graph = flow.graph
        self.world = world
        self.now = max(world.now, flow.head.updated_at)
        self.claim = claim  # given by a worker that is free to make one call
        self.effects = Effects()
        self.claimable: list[Item] = []
        self._agenda: list[tuple[Task, int, str, str]] = []
        self._listed: set[tuple[Task, str, str]] = set()
        self._numbers = count()
        for task, step_id, name in flow.head.agenda:
            self.add(Task(task), step_id, name)

    def add(self, task: Task, step_id: str, name: str = "") -> None:
        if (task, step_id, name) not in self._listed:
            self._listed.add((task, step_id, name))
            heappush(self._agenda, (task, next(self._numbers), step_id, name))

    @property
    def next_task(self) -> Task | None:
        return self._agenda[0][0] if self._agenda else None

    def take(self) -> tuple[Task, str, str]:
        task, _, step_id, name = heappop(self._agenda)
        self._listed.remove((task, step_id, name))
        return task, step_id, name

    def left_over(self) -> tuple[tuple[int, str, str], ...]:
        return tuple((int(task), step_id, name) for task, _, step_id, name in sorted(self._agenda))

    def emit(self, type: str, **data: Json) -> None:
        self.effects.events.append(Event(type, data))

    def emit_for(self, item: Item, type: str, **data: Json) -> None:
        self.emit(type, step_id=item.step, token=item.token, **data)

    def owe(self, name: str, owed: Owed | None) -> None:
        self.effects.owed[name] = owed

    def post(self, flow_id: str, name: str, letter: Letter) -> None:
        self.effects.posts.append(Post(flow_id, f"letter/{name}", letter))
