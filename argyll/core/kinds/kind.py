"""All that a type of Step decides for itself. The defaults suit work that ends within its transition."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from argyll.core.items import parallelism, rollback, settling
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.steps import Step
from argyll.model.flows.effects import Attempt
from argyll.model.flows.failures import Failure
from argyll.model.flows.holds import Hold
from argyll.model.flows.messages import Abandon, Report
from argyll.model.flows.state import WAITING, Item
from argyll.model.flows.views import Wait
from argyll.model.operations.health import Probe
from argyll.model.values.json import JsonObject

GIVEN_UP = "its goals were given up"
OUTLIVED = "the goals were met without it"


class StepKind(ABC):
    makes_calls = False
    """Whether an attempt must be claimed by a worker, which then makes its call, or for a runner."""

    # An attempt

    def first_hold(self, t: Transition, item: Item) -> Hold | None:
        """The queue that an item joins when it has its turn, if no worker need look at it first."""
        return None

    def held_as(self, hold: Hold) -> Hold:
        return hold

    def prepare(self, t: Transition, item: Item) -> bool:
        """Comes before `attempt`, and before any gate is asked. False if it has ended the item instead."""
        return True

    @abstractmethod
    def begin(self, t: Transition, item: Item) -> None:
        """Sets an item to work, or to undoing its work, whichever its `action` is."""

    def cap(self, step: Step) -> int | None:
        """How many of the Step's invocations may be under way, over all Flows."""
        return None

    def attempt(self, t: Transition, item: Item) -> Attempt:
        """The call for an item that a worker has claimed."""
        raise NotImplementedError

    def set_deadline(self, t: Transition, item: Item, sent_at: int) -> None:
        """When a call that was sent then is given up for lost."""
        raise NotImplementedError

    def hear(self, t: Transition, item: Item, within: int) -> None:
        """A callback says that the attempt goes on, and may ask for so long until the next."""
        raise NotImplementedError

    def is_silent(self, t: Transition, item: Item) -> bool:
        """Whether an attempt is overdue before its due time."""
        return False

    def overdue(self, t: Transition, item: Item) -> FailedAttempt | None:
        """An item under way has reached the due time that `begin` set. None if this has settled it."""
        raise NotImplementedError

    def takes_callback(self, step: Step, action: Action) -> bool:
        return False

    def headers(self, step: Step) -> tuple[tuple[str, str], ...]:
        """Those that the Step's calls carry. An answer may echo the secrets in them."""
        return ()

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        """What an item that has begun is waiting for."""
        return None

    def take_signal(self, t: Transition, item: Item) -> object:
        """There may be one now for an item that awaits it."""
        raise NotImplementedError

    def hear_child(self, t: Transition, item: Item, report: Report) -> None:
        """From the item's child."""
        raise NotImplementedError

    # By hand

    def end_by_hand(self, t: Transition, item: Item, result: JsonObject | Failure) -> None:
        """Ends the action that an item waits in, with a failure or with outputs that have been checked."""
        if isinstance(result, Failure):
            item.current.released = None
            settling.fail_action(t, item, result, settling.is_left_open(item))
        elif item.action is Action.INVOKE:
            settling.succeed_by_hand(t, item, result)
        else:
            rollback.finish(t, item, None)

    def hasten(self, t: Transition, item: Item) -> None:
        """The time that the item waits for has come."""
        parallelism.set_due(t, item, t.now)

    # Stopping

    def halt(self, t: Transition, item: Item, because: str) -> None:
        """The item's Step or Flow has failed. By default, what is under way may still report."""
        if item.status in WAITING:
            settling.stop(t, item, because, f"not called because {because}", settling.is_left_open(item))

    def hear_flow_failed(self, t: Transition, item: Item) -> None:  # noqa: B027
        """After `halt`, for an item that is still unsettled."""

    def give_up(self, t: Transition, item: Item, because: str) -> None:  # noqa: B027
        """Nothing wants the unsettled item's result any more. By default it runs to its end all the same."""

    def abandon(self, t: Transition, item: Item, abandon: Abandon) -> None:  # noqa: B027
        """Nobody wants to wait for a callback any longer."""

    # Health

    def probe(self, step: Step) -> Probe | None:
        """What workers poll to learn whether they should hold the Step's work back."""
        return None

    def health_rests_on(self, step: Step, plan: Callable[[FlowRequest], Plan]) -> list[Step]:
        """The Steps whose probes tell this Step's health. With none, it is always healthy."""
        return []
